package payment

import (
	"context"
	"time"

	"github.com/pinbuy/pinbuy/internal/text"
)

// A Delivery is what came of offering the signed bytes once.
type Delivery struct {
	Reply   Reply     // what the seller said; zero if it said nothing
	RetryAt time.Time // when to offer the bytes again; zero is not in this run
}

// RetryIn is a Delivery with no reply, to be made again after a pause.
func RetryIn(pause time.Duration) Delivery { return Delivery{RetryAt: time.Now().Add(pause)} }

// A Collector is a Courier whose seller answers the signed bytes with the goods.
// Each repeat of its request asks for them once, even if the payment has landed
// or another caller is following it. Any other Courier delivers only while the
// chain has not seen the payment.
type Collector interface {
	Courier
	// Collected reports whether this run has asked for the goods.
	Collected() bool
}

// offer delivers the signed bytes once, and saves the seller's reply.
func (w *work) offer(ctx context.Context, courier Courier) (Delivery, error) {
	if collector, collects := courier.(Collector); collects && !collector.Collected() {
		release, err := w.claimDelivery(ctx)
		if err != nil {
			return Delivery{}, err
		}
		defer release()
	}
	delivery, err := courier.Deliver(ctx, w.trace, w.state)
	if delivery.Reply != (Reply{}) && delivery.Reply != w.state.Reply {
		w.saveReply(ctx, delivery.Reply)
	}
	return delivery, err
}

// claimDelivery waits until no other caller is asking for this request's goods,
// and then reads what the last one got. It is apart from the request's own claim,
// which is held until the payment is final.
func (w *work) claimDelivery(ctx context.Context) (release func(), err error) {
	key := Key{Agent: w.state.Key.Agent, ID: w.state.Key.ID + " delivery"} // no id has a space
	wait := Waiter{Poll: w.Poll / 4}
	for {
		release, err = w.Journal.Claim(key)
		if err != nil {
			return nil, text.Private(err)
		}
		if release != nil {
			break
		}
		w.trace.Note("waiting for the answer that another caller of %s is getting", w.state.Key)
		if !wait.Pause(ctx) {
			return nil, ctx.Err()
		}
	}
	last, err := w.Journal.Latest(ctx, w.state.Key)
	if err != nil {
		release()
		return nil, err
	}
	if last.Seq == w.state.Seq {
		w.state.Reply = last.Reply
	}
	return release, nil
}

// saveReply writes nothing else, since the request's claim may be another caller's.
func (w *work) saveReply(ctx context.Context, reply Reply) {
	next, err := w.Journal.Apply(ctx, w.state.Key, Replied{w.state.Attempt, reply})
	if err != nil {
		w.trace.Warn("the seller's reply is not saved: %v", err)
		return
	}
	w.state = next
}

// redeliver gets the goods of an earlier run's payment, if the request repeats
// it and it may have paid. That can cost nothing more, so it needs neither a node
// nor the request's claim.
func (w *work) redeliver(ctx context.Context) error {
	if w.collector == nil || w.collector.Collected() {
		return nil
	}
	last, err := w.Journal.Latest(ctx, w.state.Key)
	if err != nil {
		return err
	}
	mayHavePaid := last.Paid() || last.Phase() == PhaseReleased
	if !mayHavePaid || w.state.Asked.spelledAs(last.Asked) != last.Asked {
		return nil
	}
	earlier := &work{Engine: w.Engine, state: last, trace: w.trace}
	_, _ = earlier.offer(ctx, w.collector) // the chain decides, whatever came of it
	return nil
}

// collected reports whether this run has asked for its goods.
func (w *work) collected() bool { return w.collector != nil && w.collector.Collected() }
