// Package receipt turns the chain's record of a purchase into a receipt. The
// reply to a send is never an input. It touches no network, disk or clock.
package receipt

import (
	"bytes"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

const formatVersion = 1

// A Source says where a purchase ran, so that a rehearsal cannot pass for a payment.
type Source string

// The sources of a receipt. Only Devnet and Mainnet have an explorer.
const (
	Sandbox  Source = "sandbox"
	Recorded Source = "recorded"
	Devnet   Source = "devnet"
	Mainnet  Source = "mainnet"
)

// Live reports whether the source is a public cluster.
func (s Source) Live() bool { return s == Devnet || s == Mainnet }

// Place names the source as a sentence would, such as "the sandbox".
func (s Source) Place() string {
	switch s {
	case Sandbox:
		return "the sandbox"
	case Recorded:
		return "a recorded chain"
	default:
		return string(s)
	}
}

// Explorer returns the link to a transaction, or "" if it is on no public cluster.
func (s Source) Explorer(signature solana.Signature) string {
	link := "https://explorer.solana.com/tx/" + signature.String()
	switch s {
	case Mainnet:
		return link
	case Devnet:
		return link + "?cluster=devnet"
	default:
		return ""
	}
}

// A Purchase is the buyer's own record of what it signed.
type Purchase struct {
	Pin      pin.Pin
	PinnedAt time.Time
	Source   Source
	Signed   []byte // the whole transaction
}

// A Receipt is what a purchase did on chain. It shows payment, not delivery.
type Receipt struct {
	Ask       string           `json:"ask"`
	Network   pin.Network      `json:"network"`
	Store     string           `json:"store"`
	Product   string           `json:"product"`
	Signature solana.Signature `json:"signature"`
	Explorer  string           `json:"explorer"` // empty unless the source is a public cluster
	Slot      uint64           `json:"slot"`
	PriceRaw  uint64           `json:"price_raw"` // of one unit, as pinned
	Mint      solana.PublicKey `json:"mint"`
	Buyer     solana.PublicKey `json:"buyer"`

	// The transaction's own changes to the two token accounts. The difference
	// of two uint64 balances does not fit an int64.
	BuyerDeltaRaw *big.Int `json:"buyer_delta_raw"`
	StoreDeltaRaw *big.Int `json:"store_delta_raw"`

	TotalPurchasesBefore uint64 `json:"total_purchases_before"`
	TotalPurchasesAfter  uint64 `json:"total_purchases_after"`
	PinnedAt             Time   `json:"intent_pinned_at"`
	Source               Source `json:"source"`

	// Reconciled is true exactly when there are no Findings: ways in which the
	// purchase differs from its pin. Notes are about other traffic.
	Reconciled bool     `json:"reconciled"`
	Findings   []string `json:"findings"`
	Notes      []string `json:"notes"`

	Quantity     uint64           `json:"quantity"`
	Table        uint8            `json:"table"`
	Decimals     uint8            `json:"decimals"`
	Destination  solana.PublicKey `json:"destination"`
	FeeLamports  uint64           `json:"fee_lamports"`
	RentLamports uint64           `json:"rent_lamports"` // all the SOL spent besides the fee
	Before       Read             `json:"before"`
	After        Read             `json:"after"`
	PinDigest    pin.Digest       `json:"pin_digest"`
	Version      int              `json:"version"` // of this format

	// Items is set for an order of several products. Product, Quantity and
	// PriceRaw then describe it as one unit at the total price, as in the pin.
	Items pin.Items `json:"items,omitzero"`

	// These are set for a payment for a URL or a Solana Pay link.
	// Store then names the seller, and Invoice is the pin's.
	Rail    pin.Rail         `json:"rail,omitempty"`
	Payee   solana.PublicKey `json:"payee,omitzero"`
	Invoice string           `json:"terms,omitempty"`

	// These are the pin's. StoreDeltaRaw is of Payee's account alone.
	TokenProgram solana.PublicKey `json:"token_program,omitzero"`
	Splits       pin.Splits       `json:"splits,omitzero"`
}

// New writes the receipt of a purchase from a read before signing, a read after
// landing and the chain's record of the transaction. An error means that this
// evidence is unusable, not that the purchase failed.
func New(p Purchase, before, after Read, tx Transaction) (Receipt, error) {
	signed, err := solana.TransactionFromBytes(p.Signed)
	if err != nil || len(signed.Signatures) == 0 {
		return Receipt{}, errors.New("the purchase holds no signed transaction")
	}
	sponsored := p.Pin.Rail.IsWeb() && len(signed.Signatures) == 2
	if sponsored && len(tx.Bytes) == len(p.Signed) {
		// The seller's fee payer filled in the first signature, which names the transaction.
		signed.Signatures[0] = solana.SignatureFromBytes(tx.Bytes[1:program.MessageOffset])
		p.Signed = slices.Concat(p.Signed[:1], signed.Signatures[0][:], p.Signed[program.MessageOffset:])
	}
	source, reported := tx.Tokens[p.Pin.Source()]
	switch {
	case !bytes.Equal(tx.Bytes, p.Signed):
		return Receipt{}, errors.New("the node returned other bytes than the signed ones; ask another node")
	case tx.Error != "":
		return Receipt{}, fmt.Errorf("the transaction failed, so it bought nothing: %s", text.Line(tx.Error))
	case after.Slot < tx.Slot:
		return Receipt{}, fmt.Errorf("the second read is from slot %d, before the landing at %d; read again", after.Slot, tx.Slot)
	case !reported:
		// Taking silence for zero would release the budget of a purchase that was paid.
		return Receipt{}, errors.New("the node's record lacks the buyer's token balances; ask another node")
	}

	r := Receipt{
		Ask: strings.ToValidUTF8(p.Pin.Ask, "\uFFFD"), Network: p.Pin.Network, Store: p.Pin.Store, Product: p.Pin.Product,
		Signature: signed.Signatures[0], Explorer: p.Source.Explorer(signed.Signatures[0]), Slot: tx.Slot,
		PriceRaw: p.Pin.PriceRaw, Mint: p.Pin.Mint, Buyer: p.Pin.Buyer,
		BuyerDeltaRaw: source.delta(), StoreDeltaRaw: tx.Tokens[p.Pin.Destination].delta(),
		TotalPurchasesBefore: before.TotalPurchases, TotalPurchasesAfter: after.TotalPurchases,
		PinnedAt: Time{p.PinnedAt.UTC().Truncate(time.Microsecond)}, Source: p.Source,
		Findings: []string{}, Notes: []string{},
		Quantity: p.Pin.Quantity, Table: p.Pin.Table, Decimals: p.Pin.Decimals, Destination: p.Pin.Destination,
		FeeLamports: tx.FeeLamports, RentLamports: less(less(tx.Payer.Before, tx.Payer.After), tx.FeeLamports),
		Before: before, After: after, PinDigest: p.Pin.Digest(), Version: formatVersion, Items: p.Pin.Items,
	}
	r.reconcileTokens(p.Pin)
	if p.Pin.Rail == pin.RailStore {
		r.reconcileStore(p.Pin)
	} else {
		r.describeTransfer(p.Pin, tx, sponsored)
	}
	r.Reconciled = len(r.Findings) == 0
	r.Before.Sales, r.After.Sales = nil, nil // other buyers' orders do not belong on this receipt
	return r, nil
}

// Lines returns what was bought, whether that is one item or several.
func (r Receipt) Lines() []pin.Item { return r.order().Lines() }

// Units returns the sum of the counts.
func (r Receipt) Units() uint64 { return r.order().Units() }

// Summary returns what was bought, safe to print: 2 × "Tea", 1 × "Cookie".
func (r Receipt) Summary() string { return r.order().Summary() }

// Changes describes what the transaction changed, such as "buyer -5, store +5, sales 0 to 1".
func (r Receipt) Changes() string {
	changes := fmt.Sprintf("buyer %+d, store %+d", r.BuyerDeltaRaw, r.StoreDeltaRaw)
	if r.TotalPurchasesAfter > 0 {
		changes += fmt.Sprintf(", sales %d to %d", r.TotalPurchasesBefore, r.TotalPurchasesAfter)
	}
	return changes
}

func (r Receipt) order() pin.Pin {
	return pin.Pin{Product: r.Product, Quantity: r.Quantity, PriceRaw: r.PriceRaw, Items: r.Items}
}

// PaidRaw returns what left the buyer's token account, whatever was pinned.
func (r Receipt) PaidRaw() uint64 {
	if r.BuyerDeltaRaw == nil || r.BuyerDeltaRaw.Sign() >= 0 {
		return 0
	}
	return new(big.Int).Neg(r.BuyerDeltaRaw).Uint64()
}

func (r *Receipt) reconcileTokens(p pin.Pin) {
	total := new(big.Int).Mul(new(big.Int).SetUint64(r.PriceRaw), new(big.Int).SetUint64(r.Quantity))
	share := total
	if p.Splits != (pin.Splits{}) {
		share = new(big.Int).SetUint64(p.ShareRaw(p.Authority))
	}
	for _, side := range []struct {
		whose         string
		pinned, moved *big.Int
		reads         Change
	}{
		{"buyer", new(big.Int).Neg(total), r.BuyerDeltaRaw, Change{r.Before.BuyerRaw, r.After.BuyerRaw}},
		{"store", share, r.StoreDeltaRaw, Change{r.Before.StoreRaw, r.After.StoreRaw}},
	} {
		if side.moved.Cmp(side.pinned) != 0 {
			r.Findings = append(r.Findings, fmt.Sprintf("the %s's balance moved by %+d, not the pinned %+d",
				side.whose, side.moved, side.pinned))
		}
		if other := new(big.Int).Sub(side.reads.delta(), side.moved); other.Sign() != 0 {
			r.Notes = append(r.Notes, fmt.Sprintf("other transactions moved the %s's balance by %+d between the reads",
				side.whose, other))
		}
	}
}

func (r *Receipt) reconcileStore(p pin.Pin) {
	owner, sold := r.After.Authority, less(r.After.TotalPurchases, r.Before.TotalPurchases)
	switch {
	case owner.IsZero():
		r.Notes = append(r.Notes, "the store was closed after the purchase")
	case owner != p.Authority && r.After.rulesOut(p, 0):
		r.Notes = append(r.Notes, fmt.Sprintf("the store passed to %s after the purchase", owner))
	case owner != p.Authority:
		// The bytes pay the pinned owner, who may never have seen the order.
		r.Findings = append(r.Findings,
			fmt.Sprintf("%s was paid, but the sale may be recorded under the store's new owner %s", p.Authority, owner))
	case sold < p.Units():
		r.Notes = append(r.Notes,
			"the sales counter does not show this purchase; the store may have been closed and opened again")
	case sold > p.Units():
		r.Notes = append(r.Notes, fmt.Sprintf("other sales raised the counter by %d between the reads", sold-p.Units()))
	}
}

func (c Change) delta() *big.Int {
	return new(big.Int).Sub(new(big.Int).SetUint64(c.After), new(big.Int).SetUint64(c.Before))
}

func less(a, b uint64) uint64 { return a - min(a, b) }

// describeTransfer completes the receipt of a payment that no store program
// records. What a seller spent on the fee is no cost of the buyer's.
func (r *Receipt) describeTransfer(p pin.Pin, tx Transaction, sponsored bool) {
	r.Rail, r.Payee, r.Invoice, r.TokenProgram, r.Splits = p.Rail, p.Authority, p.Invoice, p.TokenProgram, p.Splits
	if sponsored {
		r.FeeLamports, r.RentLamports = 0, 0
	}
	// The chain records balances, so legs to one wallet are compared as their sum.
	for _, payee := range p.Payees()[1:] {
		pinned, moved := new(big.Int).SetUint64(p.ShareRaw(payee)), tx.Tokens[p.TokenAccount(payee)].delta()
		if moved.Cmp(pinned) != 0 {
			r.Findings = append(r.Findings,
				fmt.Sprintf("the balance of %s moved by %+d, not the pinned %+d", payee, moved, pinned))
		}
	}
}

// Legs returns each transfer that paid for a URL or a link, as pin.Pin.Legs does.
func (r Receipt) Legs() []pin.Split {
	return pin.Pin{Authority: r.Payee, PriceRaw: r.PriceRaw, Splits: r.Splits}.Legs()
}
