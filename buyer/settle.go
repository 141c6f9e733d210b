package buyer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/receipt"
)

const (
	// freshFor is how long a check vouches for the price. A later send, as
	// after a slow signer, reads the store again first.
	freshFor = 2 * time.Second
	// resendPolls spaces resends and attempts to prove expiry: 2 s on a cluster.
	resendPolls = 8
)

// errUnprovable is a doubt that more waiting on these nodes cannot lift.
var errUnprovable = errors.New("its blockhash has expired, but nothing proves that it did not land")

// A settlement follows committed bytes to their end. It can send those bytes,
// and has no way to sign others.
type settlement struct {
	*run
	signed  journal.Signed
	second  Chain // the witness, or nil
	confirm bool  // the node's cluster is still to be confirmed
	nextTry time.Time
	trouble error // of the last send
}

// settle never returns an error: once bytes are committed, any doubt is pending.
// With justChecked, the bytes come straight from the check.
func (r *run) settle(ctx context.Context, justChecked bool) Outcome {
	s := &settlement{run: r, signed: *r.record.Signed, confirm: !justChecked}
	if network := r.record.Asked.Network; network != r.settings.Network {
		return r.pending(fmt.Sprintf("it was signed for %s, and this buyer is on %s", network, r.settings.Network))
	}
	var noNode, noWitness error
	r.node, noNode = r.chain()
	s.second, noWitness = r.witness()
	if err := cmp.Or(noNode, noWitness); err != nil {
		return r.pending(err.Error())
	}
	if r.pauses = 0; justChecked && time.Since(r.checkedAt) < freshFor {
		s.trouble, s.nextTry = s.firstSend(ctx), time.Now().Add(resendPolls*r.config.Poll)
	}
	doubt := errors.New("no answer yet")
	for {
		end, err := s.look(ctx)
		if err == nil {
			return s.finish(end)
		}
		if ctx.Err() == nil { // else err says only that the time is up
			doubt = err
		}
		hopeless := errors.Is(err, errUnprovable) || s.confirm && !errors.Is(err, ErrUnavailable)
		if !hopeless {
			r.note("waiting: %v", doubt)
		}
		if hopeless || !r.pause(ctx) {
			why := cut(ctx) + doubt.Error()
			r.step(StepSubmit, false, why)
			return r.pending(why)
		}
	}
}

func (s *settlement) firstSend(ctx context.Context) error {
	if gecko, ok := s.proposer.(relayer); ok && s.settings.Relay {
		// Gecko waits for a block, and must leave us time to ask our own node.
		ctx, cancel := context.WithTimeout(ctx, s.config.Timeout/3)
		defer cancel()
		err := gecko.Relay(ctx, s.signed.Bytes, s.signed.LastValidHeight)
		if err != nil {
			s.warn("Gecko's relay did not confirm (%v); the node decides", err)
		}
		return err
	}
	return s.node.Send(ctx, s.signed.Bytes)
}

// look asks the chain once. It returns the purchase's end, or the doubt.
func (s *settlement) look(ctx context.Context) (journal.End, error) {
	if s.looks != nil {
		s.looks <- struct{}{} // whoever has a place leaves it when the shared time is up
		defer func() { <-s.looks }()
	}
	if s.confirm {
		if err := confirm(ctx, s.node, s.record.Asked.Network); err != nil {
			return journal.End{}, err
		}
		s.confirm = false
	}
	status, err := s.node.Status(ctx, s.signed.Signature)
	switch {
	case err == nil && status.Seen && status.Final:
		end, doubt := s.final(ctx, s.node, status)
		if doubt != nil && s.second != nil && confirm(ctx, s.second, s.record.Asked.Network) == nil {
			return s.final(ctx, s.second, status)
		}
		return end, doubt
	case err == nil && status.Seen:
		return journal.End{}, errors.New("it is in a block that is not final yet")
	case time.Now().After(s.nextTry):
		s.nextTry = time.Now().Add(resendPolls * s.config.Poll)
		horizon, noHorizon := s.node.Horizon(ctx)
		if noHorizon == nil && s.past(horizon) {
			end, doubt := s.expiry(ctx, horizon)
			s.trouble = doubt
			return end, doubt
		}
		s.trouble = s.resend(ctx)
	}
	return journal.End{}, cmp.Or(s.trouble, err, errors.New("the node has not seen it yet"))
}

// resend sends the same bytes again, unless the store has changed: the bytes
// name no price, so they would pay the new one.
func (s *settlement) resend(ctx context.Context) error {
	p := s.record.Pin
	menu, err := s.node.Menu(ctx, p.Store, p.Mint)
	product, listed := menu.Product(p.Product)
	switch {
	case err != nil:
	case menu.Authority != p.Authority:
		err = fmt.Errorf("the store's authority is now %s, not %s", menu.Authority, p.Authority)
	case !listed || product.Mint != p.Mint:
		err = fmt.Errorf("%s is no longer sold in mint %s", text.Quote(p.Product), p.Mint)
	case product.PriceRaw != p.PriceRaw:
		err = fmt.Errorf("the price is now %d, not %d", product.PriceRaw, p.PriceRaw)
	default:
		return s.node.Send(ctx, s.signed.Bytes)
	}
	return fmt.Errorf("the bytes are held back: %w", err)
}

// final reads a finalized transaction. A status alone decides nothing: the
// chain must show our very bytes.
func (s *settlement) final(ctx context.Context, node Chain, status receipt.Status) (journal.End, error) {
	if s.record.Step() != string(StepSubmit) {
		s.step(StepSubmit, true, fmt.Sprintf("final in slot %d", status.Slot))
	}
	var (
		reads  sync.WaitGroup
		after  receipt.Read
		noRead error
	)
	reads.Go(func() { after, noRead = node.Read(ctx, *s.record.Pin, status.Slot) })
	tx, err := node.Transaction(ctx, s.signed.Signature)
	reads.Wait()
	if err == nil && tx.Error != "" && status.Error != "" && bytes.Equal(tx.Bytes, s.signed.Bytes) {
		return journal.End{Kind: string(Failed), FeeLamports: tx.FeeLamports, Detail: "it failed on chain: " + tx.Error}, nil
	}
	if err = cmp.Or(err, noRead); err != nil {
		return journal.End{}, fmt.Errorf("it is final, but its record cannot be read: %w", err)
	}
	made, err := receipt.New(receipt.Purchase{
		Pin: *s.record.Pin, PinnedAt: s.record.At, Source: s.record.Source, Signed: s.signed.Bytes,
	}, s.signed.Before, after, tx)
	if err != nil {
		return journal.End{}, err
	}
	end := journal.End{Kind: string(Landed), Receipt: &made, FeeLamports: made.FeeLamports, SpentRaw: made.PaidRaw()}
	if !made.Reconciled {
		end.Kind, end.Detail = string(Mismatch), strings.Join(made.Findings, "; ")
	}
	return end, nil
}

// finish records the end. Until the journal has it, the purchase is pending.
func (s *settlement) finish(end journal.End) Outcome {
	if made := end.Receipt; made != nil {
		s.step(StepReceipt, made.Reconciled, fmt.Sprintf("buyer %+d, store %+d, sales %d to %d",
			made.BuyerDeltaRaw, made.StoreDeltaRaw, made.TotalPurchasesBefore, made.TotalPurchasesAfter))
	} else {
		s.step(StepSubmit, false, end.Detail)
	}
	end.At = time.Now()
	if err := s.journal.Finish(&s.record, end); err != nil {
		return s.pending(fmt.Sprintf("the chain says %s, but that cannot be recorded: %v", end.Kind, err))
	}
	return s.conclude()
}
