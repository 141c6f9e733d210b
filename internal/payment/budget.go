package payment

import (
	"errors"
	"math"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/pin"
)

// Window is how long a payment counts against a daily total, on the chain's time.
const Window = 24 * time.Hour

// A DailyScope says which payments one daily total covers: all of a mint on a
// network or, if Agent or Seller is set, that one's alone. Never set both.
type DailyScope struct {
	Network pin.Network
	Mint    solana.PublicKey
	Agent   string
	Seller  string // as in Asked
}

// SellerScope returns the scope of all payments to the request's seller.
func (a Asked) SellerScope() DailyScope {
	return DailyScope{Network: a.Network, Mint: a.Mint, Seller: a.Seller}
}

// DailyScopes returns those that an attempt counts against: everyone's, its
// agent's and its seller's. It counts whether or not they have a limit, so that
// a limit which is set later covers the day so far.
func (s State) DailyScopes() []DailyScope {
	all := []DailyScope{{Network: s.Asked.Network, Mint: s.Asked.Mint}}
	if s.Key.Agent != "" {
		all = append(all, DailyScope{Network: s.Asked.Network, Mint: s.Asked.Mint, Agent: s.Key.Agent})
	}
	if s.Asked.Seller != "" {
		all = append(all, s.Asked.SellerScope())
	}
	return all
}

// A DailyLimit is the most that the payments of a scope may total within the Window.
type DailyLimit struct {
	Scope    DailyScope
	TotalRaw uint64
}

// Usage is how much of a daily total is gone.
type Usage struct {
	SpentRaw    uint64 // within the Window
	ReservedRaw uint64 // by open attempts, until they lapse
}

// Left returns what a total still allows.
func (u Usage) Left(total uint64) uint64 { return total - min(total, add(u.SpentRaw, u.ReservedRaw)) }

// Reserve returns u with one more open amount.
func (u Usage) Reserve(amountRaw uint64) Usage {
	u.ReservedRaw = add(u.ReservedRaw, amountRaw)
	return u
}

// A Reservation is the conditions on which an amount may be set aside.
type Reservation struct {
	Limits []DailyLimit
	// ChainTime places the Window. Only if it is zero does the machine's clock.
	ChainTime time.Time
	// LastValidHeight is that of a fresh blockhash, which shows how far the chain has come.
	LastValidHeight uint64
	// Settled is Wallet.Settled from before the balances were read, and ReadSlot the
	// slot of that read. They show whether another payment has made it out of date.
	Settled, ReadSlot uint64
}

// A Life is when signed bytes could land.
type Life struct {
	From            time.Time `json:"from"` // by the chain's clock; zero until a node has told that
	At              time.Time `json:"at"`   // by the machine's
	LastValidHeight uint64    `json:"last_valid_height"`
}

// Life returns that of a signed attempt.
func (s State) Life() Life {
	return Life{From: s.Signed.ChainTime, At: s.At, LastValidHeight: s.Signed.LastValidHeight}
}

// Lapsed reports whether a pending payment no longer counts against a daily total:
// even if it landed at the last moment, that is more than a Window ago. A chain that
// stands still keeps a blockhash alive, so the height must agree, unless it is zero.
func (l Life) Lapsed(chainTime time.Time, freshLastValidHeight uint64) bool {
	const longestLife = 2 * time.Minute // 150 blocks take one on the slowest cluster
	hasMovedOn := freshLastValidHeight > add(l.LastValidHeight, blockhashLife+expiryMargin)
	return !l.From.IsZero() && chainTime.Sub(l.From) > longestLife+Window && (hasMovedOn || freshLastValidHeight == 0)
}

// An OverError says that a payment does not fit a DailyLimit.
type OverError struct {
	DailyLimit
	Usage
	AmountRaw uint64
}

func (*OverError) Error() string { return "over the daily total" }

// ErrSameBytes means that another request has this very transaction, and the chain
// would run the two as one. It is a reason to check a payment again, not to refuse it.
var ErrSameBytes = errors.New("another request has signed identical bytes")

// add saturates, so an overflow exceeds every limit instead of wrapping under it.
func add(a, b uint64) uint64 { return a + min(b, math.MaxUint64-a) }
