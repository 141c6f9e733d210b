//go:build conformance

package litesvm

import (
	"encoding/binary"
	"maps"
	"slices"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/testkit"
	"github.com/pinbuy/pinbuy/pin"
)

// A coin is the recorded PYUSD mint on both sides, with the buyer's and the merchant's accounts.
type coin struct {
	*pair
	pin pin.Pin
}

// newCoin replaces some of the mint's extensions, and adds some to the merchant's account.
func newCoin(t *testing.T, runtime bridge, ofMint, ofTill program.Extensions) coin {
	type fixture struct{ Mints []struct{ Data []byte } }
	recorded := testkit.SharedJSON[fixture](t, "reference/token-2022-mints.json").Mints[0].Data
	c := coin{newPair(t, runtime), pin.Pin{
		Rail: pin.RailMPP, Buyer: buyer, Authority: merchant, Mint: named("coin"), TokenProgram: solana.Token2022ProgramID, Decimals: decimals, PriceRaw: 10_000,
	}}
	if ofMint != nil {
		base, extensions, _ := program.DecodeAnyMint(solana.Token2022ProgramID, recorded)
		maps.Copy(extensions, ofMint)
		recorded = program.Extend(base.Encode(), extensions)
	}
	c.setData(c.pin.Mint, solana.Token2022ProgramID, recorded)
	for _, owner := range []solana.PublicKey{buyer, merchant} {
		check(t, c.ledger.SetBalance(owner, c.pin.Mint, startTokens))
		a, err := c.ledger.Account(c.pin.TokenAccount(owner))
		check(t, err)
		base, extensions, _ := program.DecodeAnyTokenAccount(a.Owner, a.Data)
		if owner == merchant {
			maps.Copy(extensions, ofTill)
		}
		c.setData(c.pin.TokenAccount(owner), a.Owner, program.Extend(base.Encode(), extensions))
	}
	c.setData(c.pin.Mint, solana.Token2022ProgramID, recorded) // the supply, as it was
	return c
}

func (c coin) transfer(authority solana.PublicKey, amount uint64, decimals uint8) *solana.GenericInstruction {
	classic := program.TransferChecked(c.pin.Source(), c.pin.Mint, c.pin.TokenAccount(merchant), authority, amount, decimals)
	data, _ := classic.Data()
	return solana.NewInstruction(solana.Token2022ProgramID, classic.Accounts(), data)
}

// built returns the buyer's own transaction for the pin.
func (c coin) built() *solana.Transaction {
	c.pin.Destination = c.pin.TokenAccount(merchant)
	unsigned, err := program.BuildTransfer(c.pin, c.blockhash, "nonce", 0)
	check(c.t, err)
	tx, err := solana.TransactionFromBytes(unsigned)
	check(c.t, err)
	_, err = tx.Sign(func(signer solana.PublicKey) *solana.PrivateKey { return new(keys[signer]) })
	check(c.t, err)
	return tx
}

func feeOf(points uint16, maximum uint64) []byte {
	fee := binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint64(make([]byte, 8), maximum), points)
	return slices.Concat(make([]byte, 72), fee, fee)
}

// Both sides agree on each extension, and the buyer objects exactly where the payee would not get the price.
func TestToken2022Extensions(t *testing.T) {
	runtime := startBridge(t)
	confidential := func(publicCredits byte) program.Extensions {
		value := make([]byte, 295)
		value[262] = publicCredits
		return program.Extensions{program.ConfidentialAccount: value}
	}
	type ext = program.Extensions
	for _, row := range []struct {
		name         string
		mint, till   ext
		memo, failed string
		received     uint64
	}{
		{name: "PYUSD as recorded", received: 10_000},
		{name: "a fee of 1%", mint: ext{program.TransferFee: feeOf(100, 1e6)}, received: 9_900},
		{name: "a fee at its maximum", mint: ext{program.TransferFee: feeOf(100, 7)}, received: 9_993},
		{name: "a fee with a maximum of 0", mint: ext{program.TransferFee: feeOf(100, 0)}, received: 10_000},
		{name: "a hook", mint: ext{program.TransferHook: slices.Concat(issuer[:], stranger[:])}, failed: "InstructionError(2, MissingAccount)"},
		{name: "pausable", mint: ext{program.Pausable: append(issuer.Bytes(), 0)}, received: 10_000},
		{name: "paused", mint: ext{program.Pausable: append(issuer.Bytes(), 1)}, failed: custom(2, 67)},
		{name: "non-transferable", mint: ext{program.NonTransferable: nil}, failed: custom(2, 37)},
		{name: "new accounts start frozen", mint: ext{6: {2}}, received: 10_000},
		{name: "a memo demanded and given", till: ext{program.MemoRequired: {1}}, memo: "invoice", received: 10_000},
		{name: "a memo demanded in vain", till: ext{program.MemoRequired: {1}}, failed: custom(2, 36)},
		{name: "a memo no longer demanded", till: ext{program.MemoRequired: {0}}, received: 10_000},
		{name: "confidential and public", till: confidential(1), received: 10_000},
		{name: "confidential only", till: confidential(0), failed: custom(2, 49)},
	} {
		t.Run(row.name, func(t *testing.T) {
			c := newCoin(t, runtime, row.mint, row.till)
			c.pin.Invoice = program.Invoice{Memo: row.memo}.String()
			c.expectOf(row.failed, c.built())
			held, err := c.ledger.Balance(merchant, c.pin.Mint)
			if err != nil || held-startTokens != row.received {
				t.Errorf("the payee got %d, %v", held-startTokens, err)
			}
			objects := row.mint.Objection() != "" || row.till.ConfidentialOnly() || row.till.NeedsMemo() && row.memo == ""
			if objects == (row.received == c.pin.PriceRaw) {
				t.Errorf("the buyer objects: %v", objects)
			}
		})
	}
}

func TestToken2022Transfers(t *testing.T) {
	runtime := startBridge(t)
	c := newCoin(t, runtime, program.Extensions{program.PermanentDelegate: issuer[:], program.TransferFee: feeOf(3, 1e6)}, nil)
	c.expect("", buyer, c.transfer(buyer, 1, decimals)) // the fee is rounded up
	c.expect("", issuer, c.transfer(issuer, 5, decimals))
	c.expect(custom(0, 4), stranger, c.transfer(stranger, 5, decimals))
	c.expect(custom(0, 1), buyer, c.transfer(buyer, startTokens, decimals))
	c.expect(custom(0, 18), buyer, c.transfer(buyer, 1, decimals+1))
	toClassic := c.transfer(buyer, 2, decimals)
	toClassic.AccountValues[2].PublicKey = till
	c.expect("InstructionError(0, IncorrectProgramId)", buyer, toClassic)

	c = newCoin(t, runtime, nil, program.Extensions{program.MemoRequired: {1}})
	memo := solana.NewInstruction(solana.MemoProgramID, nil, []byte("late"))
	c.expect(custom(0, 36), buyer, c.transfer(buyer, 1, decimals), memo)
	c.expect(custom(2, 36), buyer, memo, c.transfer(buyer, 1, decimals), c.transfer(buyer, 2, decimals))

	frozen := program.TokenAccount{Mint: c.pin.Mint, Owner: merchant, Frozen: true}
	c.setData(c.pin.TokenAccount(merchant), solana.Token2022ProgramID, frozen.Encode())
	c.expect(custom(0, 17), buyer, c.transfer(buyer, 3, decimals))
}

// The sandbox opens an account with the extensions that the real programs give it.
func TestToken2022AccountsAreOpenedAlike(t *testing.T) {
	c := newCoin(t, startBridge(t), program.Extensions{program.Pausable: make([]byte, 33)}, nil)
	address := c.pin.TokenAccount(stranger)
	create := program.CreateATA(buyer, stranger, c.pin.Mint)
	create.Accounts()[1].PublicKey, create.Accounts()[5].PublicKey = address, solana.Token2022ProgramID
	raw, err := c.sign(buyer, []solana.Instruction{create}).MarshalBinary()
	check(t, err)
	theirs := c.runtime(t, request{Call: "send", Transaction: raw, Keys: [][]byte{address[:]}}).Accounts[0]

	check(t, c.ledger.OpenTokenAccounts(c.pin.Mint, stranger))
	ours, err := c.ledger.Account(address)
	check(t, err)
	base, extensions, ok := program.DecodeAnyTokenAccount(solana.Token2022ProgramID, theirs.Data)
	if !ok || ours.Lamports != theirs.Lamports || !slices.Equal(ours.Data, program.Extend(base.Encode(), extensions)) {
		t.Errorf("the ledger has %+v, the runtime %+v", ours, theirs)
	}
}

// The compute limit that is drawn for the most legs still pays for them.
func TestEightSplitsRun(t *testing.T) {
	c := newCoin(t, startBridge(t), nil, nil)
	for i := range c.pin.Splits {
		c.pin.Splits[i] = pin.Split{Payee: merchant, AmountRaw: 1, Memo: "Operator fee"}
	}
	c.expectOf("", c.built())
}
