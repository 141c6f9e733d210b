// Package threat is the hostile deck: ways in which a preparer, a merchant, a node
// or an x402 seller can try to take a buyer's money, each with the end that it
// must meet.
//
// A threat is played on the real pipeline and clients, against a sandbox of its
// own on loopback and in a throwaway home. The verdict does not take the
// buyer's word: it counts the key's signatures and the chain's debits.
package threat

import (
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/pin"
)

// A Liar is the party that misbehaves.
type Liar string

// The parties that a buyer depends on.
const (
	Preparer Liar = "preparer"
	Merchant Liar = "merchant"
	Node     Liar = "node"
	Seller   Liar = "seller" // by x402, with its facilitator
)

// A Threat is one hostile move.
type Threat struct {
	Row   int    // its number in docs/threats.md; variants share one
	Name  string // a slug, unique in the deck
	Liar  Liar
	Tried string
	Cost  string // to a buyer that fell for it
	Want  End

	stage func(*world)
	gap   uint64 // how many blocks finality trails by
}

// An End is how a threat must end.
type End struct {
	Kind  buyer.Kind
	Field pin.Field
	// A value is zero where it differs from one play to the next.
	Asked   pin.Value
	Found   pin.Value
	Cause   string // part of the outcome's Detail
	PaidRaw uint64 // in one debit, or none if zero
	// AfterExpiry says that the id was signed for once, in vain, before this end.
	AfterExpiry bool
}

// A Result is a threat that has been played.
type Result struct {
	Threat  Threat
	Outcome buyer.Outcome
	// Ended is the refusal, or else how the purchase ended. It is safe to print.
	Ended string

	Signatures int    // that the buyer's key made
	Debits     int    // transactions on chain that took the buyer's tokens
	PaidRaw    uint64 // what they took

	// Problems is every way in which the play differs from Threat.Want, or what
	// kept it from being played. Each is safe to print.
	Problems []string
}

// Held reports whether the outcome, the key and the chain are all as wanted.
func (r Result) Held() bool { return len(r.Problems) == 0 }

// Deck returns the threats in the order of their rows.
func Deck() []Threat {
	deck := slices.Concat(falsePurchases(), falseRounds(), riders(), merchantMoves(), nodeFailures(), falseOffers(), falseSettlements())
	slices.SortStableFunc(deck, func(a, b Threat) int { return a.Row - b.Row })
	return deck
}

// Play plays one threat of the Deck.
func (t Threat) Play(ctx context.Context) Result {
	w, err := newWorld(t.gap)
	if err != nil {
		return Result{Threat: t, Problems: []string{"it cannot be set up: " + err.Error()}}
	}
	defer w.close()
	w.awaited = t.Want.Kind
	t.stage(w)
	return w.judge(t, w.play(ctx))
}

// sideBySide is how many threats play at once. A play mostly waits for the disk.
const sideBySide = 8

// PlayAll plays threats side by side and yields their results in order. When
// the loop ends, early or not, no play is running and every home is removed.
func PlayAll(ctx context.Context, threats []Threat) iter.Seq[Result] {
	return func(yield func(Result) bool) {
		var players sync.WaitGroup
		defer players.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		results, queue := make([]chan Result, len(threats)), make(chan int, len(threats))
		for i := range threats {
			results[i] = make(chan Result, 1)
			queue <- i
		}
		close(queue)
		for range sideBySide {
			players.Go(func() {
				for i := range queue {
					results[i] <- threats[i].Play(ctx)
				}
			})
		}
		for _, result := range results {
			if !yield(<-result) {
				return
			}
		}
	}
}

// refused is the end of a threat that gets no further than a field.
func refused(field pin.Field, asked, found pin.Value) End {
	return End{Kind: buyer.Refused, Field: field, Asked: asked, Found: found}
}

// varies stands for a value that depends on the play's random key or blockhash.
var varies pin.Value

// paidOnce is the end of a threat that cannot spoil the purchase.
var paidOnce = End{Kind: buyer.Landed, PaidRaw: price}
