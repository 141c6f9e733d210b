package cards

import (
	"context"
	"slices"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

// A Liar is the party that misbehaves in a hostile card: "preparer",
// "merchant", "node" or "seller".
type Liar string

const (
	byPreparer Liar = "preparer"
	byMerchant Liar = "merchant"
	byNode     Liar = "node"
	bySeller   Liar = "seller" // of a paid URL, with its facilitator
)

// hostileParts are the functions that make the hostile deck, one for each topic.
var hostileParts = []func() []Card{
	falsePurchases,
	falseRounds,
	riders,
	merchantMoves,
	repricings,
	nodeFailures,
	falseOffers,
	falseSettlements,
	falseChallenges,
}

// Hostile returns the hostile deck: ways in which a preparer, a merchant, a node
// or a seller can try to take a buyer's money.
//
// These cards are code and not files, because each needs a chain to misbehave
// on. Each is played on the real pipeline and clients, against a sandbox of its
// own and in a home that is then removed, so the Runner's Config is not used.
func Hostile() []Card {
	var deck []Card
	for _, part := range hostileParts {
		deck = append(deck, part()...)
	}
	for i := range deck {
		deck[i].Version = cardVersion
		deck[i].Expected.Shape = deck[i].Expected.cause
	}
	slices.SortStableFunc(deck, func(a, b Card) int { return a.row - b.row })
	return deck
}

func (c Card) hostile() bool { return c.stage != nil }

// playInOwnWorld plays a hostile card.
func (c Card) playInOwnWorld(ctx context.Context) Result {
	w, err := newWorld(c.gap)
	if err != nil {
		result := newResult(c, receipt.Sandbox)
		result.Got = "not played"
		result.findf("its sandbox cannot be set up: %v", err)
		return result
	}
	defer w.close()
	w.awaited = c.Expected.Outcome
	c.stage(w)
	return w.judge(c, w.play(ctx))
}

// refused expects a refusal on a field, with both of its values.
func refused(field pin.Field, asked, found pin.Value) Expected {
	return Expected{Outcome: buyer.Refused, Field: Fields{field}, Asked: asked, Found: found}
}

// varies stands for a value that depends on the play's random key or blockhash.
var varies pin.Value

// paidOnce is the end of a move that cannot spoil the purchase.
var paidOnce = Expected{Outcome: buyer.Landed, paidRaw: price}
