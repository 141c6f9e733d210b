package chain

import (
	"encoding/binary"
	"errors"
	"math/big"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
)

// A Landed is a transaction's record, decoded with no pin to compare it with.
// It says what anyone's transaction did, for a merchant or an instructor.
type Landed struct {
	Entry
	Calls []Call         // its own instructions, and not those that they invoke
	Sales []program.Sale // as the store's program logged them; a node may cut the log short

	signed *solana.Transaction
}

// A Call is an instruction with its addresses looked up.
type Call struct {
	Program  solana.PublicKey
	Accounts []solana.PublicKey
	Data     []byte
}

// ErrWrongRecord says that a node's record cannot be the transaction that was asked for.
var ErrWrongRecord = errors.New("the node's record is not the signed transaction")

// Decode reads the record's bytes and its log.
func (e Entry) Decode() (*Landed, error) {
	signed, err := solana.TransactionFromBytes(e.Bytes)
	if err != nil {
		return nil, ErrWrongRecord
	}
	l := &Landed{Entry: e, Sales: program.LoggedSales(e.Logs), signed: signed}
	for _, compiled := range signed.Message.Instructions {
		var keys []solana.PublicKey
		for _, index := range append([]uint16{compiled.ProgramIDIndex}, compiled.Accounts...) {
			if int(index) >= len(e.Keys) {
				return nil, ErrWrongRecord
			}
			keys = append(keys, e.Keys[index])
		}
		l.Calls = append(l.Calls, Call{Program: keys[0], Accounts: keys[1:], Data: compiled.Data})
	}
	return l, nil
}

// SignedAs reports whether the bytes are those that the signature names. That
// proves the calls. The slot, the balances and the log rest on the node's word alone.
func (l *Landed) SignedAs(signature solana.Signature) bool {
	return len(l.signed.Signatures) > 0 && l.signed.Signatures[0] == signature && l.signed.VerifySignatures() == nil
}

// Delta returns the change to a token account's balance.
func (l *Landed) Delta(account solana.PublicKey) *big.Int {
	balance := l.Tokens[account]
	return new(big.Int).Sub(new(big.Int).SetUint64(balance.After), new(big.Int).SetUint64(balance.Before))
}

// A Purchase is one call of make_purchase, which buys one unit. The bytes hold no price.
type Purchase struct {
	PurchaseAccounts
	Store, Product string
	Table          uint8
}

// PurchaseAccounts say who paid whom, and in what. The program pays whichever
// wallet it is given, so Payee need not own the store.
type PurchaseAccounts struct {
	StoreAddress, Buyer, Payee, Mint solana.PublicKey
	Source, Destination              solana.PublicKey // token accounts
}

// Purchases returns the transaction's own purchases, at any store, in order.
func (l *Landed) Purchases() []Purchase {
	var purchases []Purchase
	for _, c := range l.Calls {
		if c.Program != program.LetMeBuy || len(c.Accounts) < program.PurchaseAccounts {
			continue
		}
		args, err := program.DecodeStoreCall(c.Data)
		if err != nil || args.Op != program.MakePurchase {
			continue
		}
		accounts := PurchaseAccounts{
			StoreAddress: c.Accounts[program.AtStore], Mint: c.Accounts[program.AtMint],
			Buyer: c.Accounts[program.AtBuyer], Source: c.Accounts[program.AtSource],
			Payee: c.Accounts[program.AtAuthority], Destination: c.Accounts[program.AtDestination],
		}
		purchases = append(purchases, Purchase{accounts, args.Store, args.Text, args.Table})
	}
	return purchases
}

// A Transfer is one call of a token program's Transfer or TransferChecked.
type Transfer struct {
	Program             solana.PublicKey
	Buyer, Payee        solana.PublicKey // who signed for Source, and who owns Destination
	Source, Destination solana.PublicKey // token accounts
	AmountRaw           uint64
	Memo                string             // the one just before it
	References          []solana.PublicKey // the accounts after those that the program reads
}

// Transfers returns the transaction's own transfers, in order. It returns none
// if a token program is also called for anything else.
func (l *Landed) Transfers() []Transfer {
	const tagTransfer, tagTransferChecked, amountEnd = 3, 12, 9
	var transfers []Transfer
	for i, c := range l.Calls {
		var rest []solana.PublicKey // from the destination on
		switch {
		case !program.IsTokenProgram(c.Program):
			continue
		case len(c.Data) >= amountEnd && c.Data[0] == tagTransfer && len(c.Accounts) >= 3:
			rest = c.Accounts[1:]
		case len(c.Data) >= amountEnd && c.Data[0] == tagTransferChecked && len(c.Accounts) >= 4:
			rest = c.Accounts[2:] // after the mint
		default:
			return nil
		}
		t := Transfer{
			Program: c.Program, Buyer: rest[1], Payee: l.Ownership[rest[0]].Owner,
			Source: c.Accounts[0], Destination: rest[0],
			AmountRaw: binary.LittleEndian.Uint64(c.Data[1:]), References: rest[2:],
		}
		if i > 0 && l.Calls[i-1].Program == solana.MemoProgramID {
			t.Memo = string(l.Calls[i-1].Data)
		}
		transfers = append(transfers, t)
	}
	return transfers
}
