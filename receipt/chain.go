package receipt

import (
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/pin"
)

// A Read is the buyer, the store and its sales counter at one slot. What is
// absent on chain is zero.
type Read struct {
	Slot           uint64           `json:"slot"`
	BuyerRaw       uint64           `json:"buyer_raw"`
	StoreRaw       uint64           `json:"store_raw"`
	TotalPurchases uint64           `json:"total_purchases"`
	Authority      solana.PublicKey `json:"store_authority"`
	Sales          []Sale           `json:"-"` // the latest that the store still lists
	// AllowanceRaw is what the buyer may still spend as its own delegate: zero if
	// it is not, and nil if the reader did not look.
	AllowanceRaw *uint64 `json:"-"`
}

// A Sale is one entry in a store's list of sales.
type Sale struct {
	ID      uint64
	Buyer   solana.PublicKey
	Product string
	Table   uint8
}

// rulesOut reports whether r lists every sale from the id first onwards, and
// none can be p's. A sale holds no signature, so any like it could be.
func (r Read) rulesOut(p pin.Pin, first uint64) bool {
	if r.TotalPurchases < first || r.TotalPurchases-first > uint64(len(r.Sales)) {
		return false
	}
	for id := first; id < r.TotalPurchases; id++ {
		i := slices.IndexFunc(r.Sales, func(s Sale) bool { return s.ID == id })
		if i < 0 || r.Sales[i].Fits(p) {
			return false
		}
	}
	return true
}

// Fits reports whether the sale could be a unit of any of the pin's items.
func (s Sale) Fits(p pin.Pin) bool {
	return s.Buyer == p.Buyer && s.Table == p.Table &&
		slices.ContainsFunc(p.Lines(), func(item pin.Item) bool { return item.Product == s.Product })
}

// A Status is a node's answer about a signature.
type Status struct {
	NodeSlot  uint64 // how far the answering node had come
	Seen      bool   // false for an explicit null, which alone proves nothing
	Confirmed bool   // by most validators, or final
	Final     bool
	Slot      uint64
	Error     string // empty if the transaction ran cleanly
}

// A Transaction is the chain's record of a transaction that is in a block.
type Transaction struct {
	Bytes       []byte
	Slot        uint64
	Error       string // empty if it ran cleanly
	FeeLamports uint64
	Payer       Change                      // in lamports
	Tokens      map[solana.PublicKey]Change // by token account
	BlockTime   time.Time                   // zero if the node does not know it
}

// A Change is one balance before and after a transaction.
type Change struct{ Before, After uint64 }

// A Horizon is how far a node's finalized chain and its history reach.
type Horizon struct {
	Height, Slot uint64 // of one finalized block
	FirstSlot    uint64 // the oldest for which the node has history
}

// MaxPage is the most transactions that a node lists in one call.
const MaxPage = 1000

// A Page selects part of the listing of an address's transactions, which runs
// from the newest to the oldest. The zero Page is the newest MaxPage that are confirmed.
type Page struct {
	Final   bool             // list finalized transactions only
	MinSlot uint64           // a node that has not reached this slot must fail, not answer
	Before  solana.Signature // start after this one, the last of the page before
	Until   solana.Signature // stop short of this one
	Limit   int              // zero is MaxPage
}

// A Mention is one entry of that listing: a transaction that named the address.
type Mention struct {
	Signature solana.Signature // the transaction's first
	Slot      uint64
	BlockTime time.Time // zero if the node does not know it
	Memo      string    // as nodes write it, "[5] hello; [2] hi"; empty if there is none
	Error     string    // empty if it ran cleanly
}
