package audit

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

// A Payment is what a transaction did. Its JSON has a receipt's names, and a
// receipt's field is compared with the one of the same name here.
type Payment struct {
	Program       solana.PublicKey `json:"program"`
	Rail          pin.Rail         `json:"rail,omitempty"`
	Store         string           `json:"store,omitempty"`
	Product       string           `json:"product,omitempty"`
	Quantity      uint64           `json:"quantity"`
	PriceRaw      uint64           `json:"price_raw"`
	Items         pin.Items        `json:"items,omitzero"`
	Mint          solana.PublicKey `json:"mint"`
	Decimals      *uint8           `json:"decimals,omitempty"`
	Buyer         solana.PublicKey `json:"buyer"`
	Payee         solana.PublicKey `json:"payee"` // the wallet that was really paid
	Destination   solana.PublicKey `json:"destination"`
	Table         uint8            `json:"table"`
	BuyerDeltaRaw *big.Int         `json:"buyer_delta_raw"`
	StoreDeltaRaw *big.Int         `json:"store_delta_raw"` // of Destination
	FeeLamports   uint64           `json:"fee_lamports"`    // that the buyer paid
	RentLamports  uint64           `json:"rent_lamports"`
	Slot          uint64           `json:"slot"`
	TokenProgram  solana.PublicKey `json:"token_program,omitzero"`
	Splits        pin.Splits       `json:"splits,omitzero"`

	legs   []leg // of a transfer
	tx     *transaction
	terms  program.Terms // of a transfer
	priced bool          // the chain gave each item's own price
	mixed  bool          // it holds purchases that one receipt cannot describe
}

// Summary returns what was paid for, safe to print.
func (p Payment) Summary() string {
	switch p.Rail {
	case pin.RailX402:
		return "a token transfer with its fee paid by another, as in x402"
	case pin.RailMPP:
		if len(p.legs) > 1 {
			return fmt.Sprintf("%d token transfers, as in MPP with splits", len(p.legs))
		}
		return "a token transfer, as in MPP"
	case pin.RailTransfer:
		return "a token transfer"
	default:
		return p.order().Summary() + " from " + name(p.Store).String()
	}
}

func (p Payment) order() pin.Pin {
	return pin.Pin{Product: p.Product, Quantity: p.Quantity, PriceRaw: p.PriceRaw, Items: p.Items}
}

// A transaction is the chain's record with its instructions' addresses looked up.
type transaction struct {
	chain.Entry
	calls []call
	sales []program.Sale // as the store's program announced them
}

type call struct {
	program  solana.PublicKey
	accounts []solana.PublicKey
	data     []byte
}

var errWrongRecord = errors.New("the node's record is not the signed transaction; name another node with --rpc")

// fetch returns nil if the node has no finalized record. The signatures vouch
// for the bytes; for the slot, the balances and the log there is only the node.
func fetch(ctx context.Context, node *chain.Client, signature solana.Signature) (*transaction, error) {
	entry, found, err := node.Lookup(ctx, signature)
	if !found {
		return nil, err
	}
	signed, err := solana.TransactionFromBytes(entry.Bytes)
	if err != nil || len(signed.Signatures) == 0 || signed.Signatures[0] != signature || signed.VerifySignatures() != nil {
		return nil, errWrongRecord
	}
	tx := &transaction{Entry: entry, sales: program.LoggedSales(entry.Logs)}
	for _, compiled := range signed.Message.Instructions {
		var keys []solana.PublicKey
		for _, index := range append([]uint16{compiled.ProgramIDIndex}, compiled.Accounts...) {
			if int(index) >= len(entry.Keys) {
				return nil, errWrongRecord
			}
			keys = append(keys, entry.Keys[index])
		}
		tx.calls = append(tx.calls, call{keys[0], keys[1:], compiled.Data})
	}
	return tx, nil
}

func (tx *transaction) programs() string {
	var programs []string
	for _, c := range tx.calls {
		if program := c.program.String(); !slices.Contains(programs, program) {
			programs = append(programs, program)
		}
	}
	return strings.Join(programs, ", ")
}

// payment returns nil if the transaction is no payment on any rail.
func (tx *transaction) payment() (*Payment, error) {
	p, source := tx.purchase()
	if p == nil && len(tx.sales) == 0 {
		p, source = tx.transfer()
	}
	if p == nil {
		return nil, nil
	}
	holder, known := tx.Ownership[p.Destination]
	if _, reported := tx.Tokens[source]; !reported || p.Rail != pin.RailStore && !known {
		return nil, errors.New("the node's record lacks the token balances; name another node with --rpc")
	}
	if known {
		p.Decimals = &holder.Decimals
	}
	p.tx, p.Slot, p.BuyerDeltaRaw, p.StoreDeltaRaw = tx, tx.Slot, tx.delta(source), tx.delta(p.Destination)
	if tx.Keys[0] == p.Buyer {
		spent := tx.Payer.Before - min(tx.Payer.Before, tx.Payer.After)
		p.FeeLamports, p.RentLamports = tx.FeeLamports, spent-min(spent, tx.FeeLamports)
	}
	return p, nil
}

func (tx *transaction) delta(account solana.PublicKey) *big.Int {
	change := tx.Tokens[account]
	return new(big.Int).Sub(new(big.Int).SetUint64(change.After), new(big.Int).SetUint64(change.Before))
}

// purchase reads the calls to make_purchase, each of which buys one unit. It
// also returns the token account that paid.
func (tx *transaction) purchase() (_ *Payment, source solana.PublicKey) {
	var p *Payment
	var first []solana.PublicKey
	var units []string
	for _, c := range tx.calls {
		args, err := program.DecodeStoreCall(c.data)
		if c.program != program.LetMeBuy || err != nil || args.Op != program.MakePurchase || len(c.accounts) < program.PurchaseAccounts {
			continue
		}
		accounts := c.accounts[:program.PurchaseAccounts]
		if p == nil {
			first, p = accounts, &Payment{
				Program: c.program, Store: args.Store, Table: args.Table, Buyer: accounts[program.AtBuyer],
				Payee: accounts[program.AtAuthority], Mint: accounts[program.AtMint], Destination: accounts[program.AtDestination],
			}
		}
		p.mixed = p.mixed || !slices.Equal(accounts, first)
		units = append(units, args.Text)
	}
	if p == nil {
		return nil, source
	}

	// The bytes hold no price. The log does, unless the node has cut it short.
	p.priced = slices.EqualFunc(units, tx.sales, func(product string, s program.Sale) bool { return product == s.Product })
	var lines []pin.Item
	for i, product := range units {
		line := pin.Item{Product: product}
		if p.priced {
			line.PriceRaw = tx.sales[i].Price
		}
		at := slices.IndexFunc(lines, func(l pin.Item) bool { return l.Product == line.Product && l.PriceRaw == line.PriceRaw })
		if at < 0 {
			at, lines = len(lines), append(lines, line)
		}
		lines[at].Quantity++
	}
	order := pin.Pin{}.WithLines(lines...)
	p.Product, p.Quantity, p.PriceRaw, p.Items = order.Product, order.Quantity, order.PriceRaw, order.Items
	if received := tx.delta(p.Destination); !p.priced && received.IsUint64() {
		p.PriceRaw = received.Uint64() / p.Quantity
	}
	return p, first[program.AtSource]
}

// received returns what the transaction put into a wallet's associated token account.
func (p Payment) received(wallet solana.PublicKey) *big.Int {
	return p.tx.delta(program.ATA(wallet, p.Mint))
}
