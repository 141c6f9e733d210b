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
func (r *run) offer(ctx context.Context, courier Courier) (Delivery, error) {
	if collector, collects := courier.(Collector); collects && !collector.Collected() {
		release, err := r.claimDelivery(ctx)
		if err != nil {
			return Delivery{}, err
		}
		defer release()
	}
	delivery, err := courier.Deliver(ctx, r.trace, r.state)
	if delivery.Reply != (Reply{}) && delivery.Reply != r.state.Reply {
		r.saveReply(ctx, delivery.Reply)
	}
	return delivery, err
}

// claimDelivery waits until no other caller is asking for this request's goods,
// and then reads what the last one got. It is apart from the request's own claim,
// which is held until the payment is final.
func (r *run) claimDelivery(ctx context.Context) (release func(), err error) {
	key := Key{Agent: r.state.Key.Agent, ID: r.state.Key.ID + " delivery"} // no id has a space
	wait := Waiter{Poll: r.Poll / 4}
	for {
		release, err = r.Journal.Claim(key)
		if err != nil {
			return nil, text.Private(err)
		}
		if release != nil {
			break
		}
		r.trace.Note("waiting for the answer that another caller of %s is getting", r.state.Key)
		if !wait.Pause(ctx) {
			return nil, ctx.Err()
		}
	}
	last, err := r.Journal.Latest(ctx, r.state.Key)
	if err != nil {
		release()
		return nil, err
	}
	if last.Seq == r.state.Seq {
		r.state.Reply = last.Reply
	}
	return release, nil
}

// saveReply writes nothing else, since the request's claim may be another caller's.
func (r *run) saveReply(ctx context.Context, reply Reply) {
	next, err := r.Journal.Apply(ctx, r.state.Key, Replied{r.state.Attempt, reply})
	if err != nil {
		r.trace.Warn("the seller's reply is not saved: %v", err)
		return
	}
	r.state = next
}

// redeliver gets the goods of an earlier run's payment, if the request repeats
// it and it may have paid. That can cost nothing more, so it needs neither a node
// nor the request's claim.
func (r *run) redeliver(ctx context.Context) error {
	if r.collector == nil || r.collector.Collected() {
		return nil
	}
	last, err := r.Journal.Latest(ctx, r.state.Key)
	if err != nil {
		return err
	}
	mayHavePaid := last.Paid() || last.Phase() == PhaseReleased
	if !mayHavePaid || r.state.Asked.spelledAs(last.Asked) != last.Asked {
		return nil
	}
	earlier := &run{Engine: r.Engine, state: last, trace: r.trace}
	_, _ = earlier.offer(ctx, r.collector) // the chain decides, whatever came of it
	return nil
}

// collected reports whether this run has asked for its goods.
func (r *run) collected() bool { return r.collector != nil && r.collector.Collected() }
