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

// A Budget is what one daily total covers.
type Budget struct {
	Network pin.Network
	Mint    solana.PublicKey
	Agent   string // empty covers everyone
}

// Budgets returns those that an attempt counts against: everyone's, and its agent's.
func (s State) Budgets() []Budget {
	all := []Budget{{Network: s.Asked.Network, Mint: s.Asked.Mint}}
	if s.Key.Agent != "" {
		all = append(all, Budget{Network: s.Asked.Network, Mint: s.Asked.Mint, Agent: s.Key.Agent})
	}
	return all
}

// A Limit is a daily total.
type Limit struct {
	Budget   Budget
	TotalRaw uint64
}

// Usage is how much of a daily total is gone.
type Usage struct {
	SpentRaw    uint64 // within the Window
	ReservedRaw uint64 // by open attempts, however old
}

// Left returns what a total still allows.
func (u Usage) Left(total uint64) uint64 { return total - min(total, add(u.SpentRaw, u.ReservedRaw)) }

// Reserve returns u with one more open amount.
func (u Usage) Reserve(amountRaw uint64) Usage {
	u.ReservedRaw = add(u.ReservedRaw, amountRaw)
	return u
}

// A Reservation is the terms on which an amount may be set aside.
type Reservation struct {
	Limits []Limit
	// ChainTime places the Window. Only if it is zero does the machine's clock.
	ChainTime time.Time
	// Settled is Wallet.Settled from before the balances were read. If it has
	// moved, locked bytes name balances that are out of date.
	Settled uint64
}

// An OverError says that a payment does not fit a Limit.
type OverError struct {
	Limit
	Usage
	AmountRaw uint64
}

func (*OverError) Error() string { return "over the daily total" }

// A Wallet is what one attempt needs to know of the others that share its key.
type Wallet struct {
	// Blocking holds the open requests that cannot be in flight beside it,
	// because they or it are Locked.
	Blocking []Key
	// Settled counts the wallet's released payments that have ended.
	Settled uint64
}

// Reasons to check a payment again rather than refuse it.
var (
	// ErrWalletBusy means that the wallet has, or has just had, another payment
	// in flight, and that one of the two is Locked.
	ErrWalletBusy = errors.New("the wallet has another payment in flight")
	// ErrSameBytes means that another request has this very transaction. The
	// chain would run the two as one.
	ErrSameBytes = errors.New("another request has signed identical bytes")
)

// add saturates, so an overflow exceeds every limit instead of wrapping under it.
func add(a, b uint64) uint64 { return a + min(b, math.MaxUint64-a) }
