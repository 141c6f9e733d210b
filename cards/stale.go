package cards

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

const (
	blockhashLife = 150 // blocks
	// staleTimeout is how long a slow cluster takes over that many.
	staleTimeout = 3 * time.Minute
	stalePoll    = 2 * time.Second
)

// An acceptance is a blockhash that the node has been seen to accept.
type acceptance struct {
	blockhash solana.Hash
	lastValid uint64 // no block after this one can hold it
}

// acceptanceOf returns zero unless the facts show that the node accepts the bytes' blockhash.
func acceptanceOf(unsigned []byte, facts verify.Facts) acceptance {
	tx, err := solana.TransactionFromBytes(unsigned)
	if err != nil || !facts.BlockhashValid {
		return acceptance{}
	}
	return acceptance{tx.Message.RecentBlockhash, facts.LastValidHeight}
}

// agedBytes are a stale card's bytes, prepared before its turn so that they
// grow old while other cards play. They stand in for the preparer.
type agedBytes struct {
	acceptance
	unsigned []byte
}

func (a *agedBytes) Prepare(context.Context, pin.Pin) ([]byte, error) { return a.unsigned, nil }

// prepareAhead starts a stale card's wait. After any trouble it returns nil,
// and the card meets that trouble in its own turn.
func prepareAhead(ctx context.Context, c buyer.Config, ask string) *agedBytes {
	const patience = 20 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	b, err := buyer.Open(c)
	if err != nil {
		return nil
	}
	defer b.Close()
	p, err := b.Quote(ctx, buyer.Request{Ask: ask})
	if err != nil {
		return nil
	}
	unsigned, err := c.Preparer.Prepare(ctx, p)
	if err != nil {
		return nil
	}
	facts, err := c.Chain.Facts(ctx, p, unsigned)
	accepted := acceptanceOf(unsigned, facts)
	if err != nil || accepted == (acceptance{}) {
		return nil
	}
	return &agedBytes{accepted, unsigned}
}

// A movableClock is a sandbox's node. With any other node, a stale card on the
// sandbox cannot be played.
type movableClock interface {
	Advance(ctx context.Context, blocks uint64) error
}

// outwait returns the node's own facts once the accepted bytes have expired. It
// makes up no verdict, so a buyer that ignores expiry is found out.
func (w *watch) outwait(ctx context.Context, p pin.Pin, unsigned []byte, facts verify.Facts) (verify.Facts, error) {
	// Both heights are bounds, so a node that still accepts the bytes gets some slack.
	const slack = blockhashLife / 5
	for facts.BlockhashValid && facts.Height() <= w.accepted.lastValid+slack {
		left := w.accepted.lastValid - min(w.accepted.lastValid, facts.Height())
		err := w.letPass(ctx, left+1)
		if err == nil {
			facts, err = w.Chain.Facts(ctx, p, unsigned)
		}
		if err != nil {
			return facts, err
		}
	}
	if height := facts.Height(); !facts.BlockhashValid && height > 0 {
		facts.Expiry = &verify.Expiry{LastValid: min(w.accepted.lastValid, height-1), Height: height}
	}
	return facts, nil
}

// letPass moves a sandbox on by so many blocks, or waits a moment for a cluster.
func (w *watch) letPass(ctx context.Context, blocks uint64) error {
	if w.simulated {
		clock, ok := w.Chain.(movableClock)
		if !ok {
			return errors.New("the stale card needs a sandbox's node, whose clock it can move")
		}
		w.say(buyer.NoteInfo, "stale: the sandbox jumps past the bytes' last block; live, that takes a minute")
		return clock.Advance(ctx, blocks)
	}
	const step = 30 // of the countdown, so that a log gets only a few lines of it
	about := max(blocks/step, 1) * step
	w.say(buyer.NoteWait, fmt.Sprintf("the stale card holds the bytes; they expire in about %d blocks", about))
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(stalePoll):
		return nil
	}
}
