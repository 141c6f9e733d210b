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

	legs   []chain.Transfer // of a transfer
	tx     *chain.Landed
	terms  program.Invoice // of a transfer
	priced bool            // the chain gave each item's own price
	mixed  bool            // it holds purchases that one receipt cannot describe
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

// fetch returns nil if the node has no finalized record.
func fetch(ctx context.Context, node *chain.Client, signature solana.Signature) (*chain.Landed, error) {
	entry, found, err := node.Lookup(ctx, signature)
	if !found {
		return nil, err
	}
	tx, err := entry.Decode()
	if err != nil || !tx.SignedAs(signature) {
		return nil, fmt.Errorf("%w; name another node with --rpc", chain.ErrWrongRecord)
	}
	return tx, nil
}

func programsOf(tx *chain.Landed) string {
	var programs []string
	for _, c := range tx.Calls {
		if id := c.Program.String(); !slices.Contains(programs, id) {
			programs = append(programs, id)
		}
	}
	return strings.Join(programs, ", ")
}

// paymentIn returns nil if the transaction is no payment on any rail.
func paymentIn(tx *chain.Landed) (*Payment, error) {
	p, source := purchaseIn(tx)
	if p == nil && len(tx.Sales) == 0 {
		p, source = transferIn(tx)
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
	p.tx, p.Slot, p.BuyerDeltaRaw, p.StoreDeltaRaw = tx, tx.Slot, tx.Delta(source), tx.Delta(p.Destination)
	if tx.Keys[0] == p.Buyer {
		spent := tx.Payer.Before - min(tx.Payer.Before, tx.Payer.After)
		p.FeeLamports, p.RentLamports = tx.FeeLamports, spent-min(spent, tx.FeeLamports)
	}
	return p, nil
}

// purchaseIn sums up a transaction's purchases. It also returns the token account that paid.
func purchaseIn(tx *chain.Landed) (_ *Payment, source solana.PublicKey) {
	units := tx.Purchases()
	if len(units) == 0 {
		return nil, source
	}
	first := units[0]
	p := &Payment{
		Program: program.LetMeBuy, Store: first.Store, Table: first.Table,
		Buyer: first.Buyer, Payee: first.Payee, Mint: first.Mint, Destination: first.Destination,
		mixed: slices.ContainsFunc(units, func(u chain.Purchase) bool { return u.PurchaseAccounts != first.PurchaseAccounts }),
	}

	// The bytes hold no price. The log does, unless the node has cut it short.
	p.priced = slices.EqualFunc(units, tx.Sales,
		func(u chain.Purchase, s program.Sale) bool { return u.Product == s.Product })
	var lines []pin.Item
	for i, unit := range units {
		line := pin.Item{Product: unit.Product}
		if p.priced {
			line.PriceRaw = tx.Sales[i].Price
		}
		at := slices.IndexFunc(lines, func(l pin.Item) bool { return l.Product == line.Product && l.PriceRaw == line.PriceRaw })
		if at < 0 {
			at, lines = len(lines), append(lines, line)
		}
		lines[at].Quantity++
	}
	order := pin.Pin{}.WithLines(lines...)
	p.Product, p.Quantity, p.PriceRaw, p.Items = order.Product, order.Quantity, order.PriceRaw, order.Items
	if received := tx.Delta(p.Destination); !p.priced && received.IsUint64() {
		p.PriceRaw = received.Uint64() / p.Quantity
	}
	return p, first.Source
}

// received returns what the transaction put into a wallet's associated token account.
func (p Payment) received(wallet solana.PublicKey) *big.Int {
	return p.tx.Delta(program.ATA(wallet, p.Mint))
}
