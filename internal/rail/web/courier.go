package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/rail"
	"github.com/pinbuy/pinbuy/internal/text"
)

var errSellerHoldsIt = errors.New("the node has not seen it, but the seller can send it until its blockhash expires")

// A Courier presents one payment's header, and hands the seller's answer to the caller.
type Courier struct {
	rail.Receipts

	// Seller is nil when the request is not at hand, as in a resume: the journal
	// holds only its hash. Then OnAnswer and Retry are not used.
	Seller *Seller
	Bodies Bodies
	Retry  Retry
	// OnAnswer is called at most once, as soon as the answer for the caller begins.
	// The state is zero if nothing was signed. The caller must close the answer.
	OnAnswer func(payment.State, *Answer)

	// What came of the run. Read them after the answer, or the run, has ended.
	Demand  *Demand // the seller's 402 to the unpaid request
	Lost    error   // why goods that the journal records are not on disk
	Trouble error   // why the seller's goods did not come, or were not kept

	collected atomic.Bool
	gap       error
}

// A Demand is a 402 before any payment. It has only its status if it made offers.
type Demand struct {
	Head
	Body []byte
}

var _ payment.Collector = (*Courier)(nil)

// Collected reports whether this run has asked for the goods. Any goroutine may ask.
func (c *Courier) Collected() bool { return c.collected.Load() }

// Deliver gets a payment's goods: from disk, or else by presenting the saved header,
// which can cost nothing more. It does so once in a run. A request may have effects
// of its own, so repeating it is the caller's decision.
func (c *Courier) Deliver(ctx context.Context, t *payment.Trace, s payment.State) (payment.Delivery, error) {
	if c.collected.Swap(true) {
		return payment.Delivery{}, c.gap
	}
	p := &presentation{Courier: c, trace: t, state: s, reply: s.Reply}
	if p.fromDisk() {
		return payment.Delivery{Reply: p.reply}, nil
	}
	p.recallOther()
	defer p.replaceOther(stored{})
	if c.Seller != nil {
		p.fromSeller(ctx)
	}
	if p.reply.Goods == "" {
		c.gap = errSellerHoldsIt
	}
	return payment.Delivery{Reply: p.reply}, c.gap
}

// Cause tells what the seller had said of a payment that did not go through.
func (*Courier) Cause(_ context.Context, s payment.State) string {
	if s.Reply.Code == 0 {
		return "no answer from the seller is on record"
	}
	return "the seller had answered " + statusText(s.Reply.Code)
}

// passOnFree hands over an answer that asks for no payment. Its error says why the
// body is only a part.
func (c *Courier) passOnFree(in *incoming, wanted bool) error {
	in.Kind = rejection
	if wanted {
		in.Kind = Goods
	}
	d := c.Bodies.beginFree(in)
	c.OnAnswer(payment.State{}, d.Answer)
	cut := in.copyTo(d, c.Seller.maxBody())
	d.end(cut)
	return cut
}

// A presentation is one run's attempt to get a payment's goods.
type presentation struct {
	*Courier
	trace *payment.Trace
	state payment.State
	reply payment.Reply // for the journal
	other stored        // the most useful answer so far that is not the goods; may be zero

	protocol     protocol
	envelope     json.RawMessage
	header       http.Header // carries the payment
	settled      bool        // the seller's latest answer says so
	offerExpired bool        // likewise
}

func (p *presentation) handOver(a *Answer) {
	p.Retry.follow(a, p.state.Key.ID)
	s := p.state
	s.Reply = p.reply
	p.OnAnswer(s, a)
}

// handOverKept gives the caller the kept answer, if there is one.
func (p *presentation) handOverKept() {
	if p.other.Answer != nil {
		p.handOver(p.other.Answer)
		p.other = stored{}
	}
}

func (p *presentation) warn(trouble error) {
	p.Trouble = trouble
	cause, _ := text.Explain(trouble)
	p.trace.Warn("%s", cause)
}

// fromSeller presents the payment, and hands over the best answer that there is.
func (p *presentation) fromSeller(ctx context.Context) {
	if deadline, has := ctx.Deadline(); has {
		// A seller that stalls must leave some time for asking the chain.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)*3/4)
		defer cancel()
	}
	if err := p.Retry.note(p.state.Key.ID); err != nil {
		p.trace.Warn("a retry without an id may not find this payment: %v", err)
	}
	in, polled, err := p.present(ctx)
	if err != nil {
		p.warn(err)
		p.handOverKept()
		return
	}
	defer in.close()
	if in.Kind != Goods {
		p.warn(notGoods(in.Head))
	}
	// A job's own error is news. Any other is most likely about a payment that is spent.
	jobFailed := polled && !refusesPolling(in.Status)
	if p.keptIsBetter(in.Kind) && !jobFailed {
		p.handOverKept()
		return
	}
	if jobFailed && !isTemporary(in.Status) {
		p.replaceOther(stored{})
	}
	in.dropOffers()
	d := p.Bodies.begin(p.state, in)
	p.handOver(d.Answer)
	d.end(p.store(d, in))
}

// present sends the request with the payment. If the answer is a job, or an earlier
// run's was, it polls that instead, and returns the job's result.
func (p *presentation) present(ctx context.Context) (in *incoming, polled bool, err error) {
	if err := p.unseal(); err != nil {
		return nil, false, err
	}
	request := p.Seller.Request
	if p.other.Answer == nil || p.other.Kind != job {
		in, err = p.send(ctx, request)
		if err != nil && ctx.Err() == nil && p.protocol.expectsRepeat(p.envelope) {
			in, err = p.send(ctx, request)
		}
		if err == nil && p.offerExpired {
			in, err = p.renew(ctx, in)
		}
		if err != nil || p.settled || !p.startsJob(in) {
			return in, false, err
		}
		if err := p.keepJob(in); err != nil {
			return nil, false, err
		}
	}
	in, err = p.awaitJob(ctx)
	return in, true, err
}

func (p *presentation) unseal() (err error) {
	p.protocol, err = protocolOf(p.state.Pin.Rail)
	if err != nil {
		return err
	}
	p.envelope, err = p.Seller.Request.unseal(p.state.Signed.Envelope)
	if err != nil {
		return err
	}
	p.header, err = p.protocol.header(p.envelope, p.state.Signed.Bytes)
	return err
}

// send makes one request with the payment, and reads what its answer says of that.
func (p *presentation) send(ctx context.Context, r Request) (*incoming, error) {
	in, err := p.Seller.send(ctx, r, p.header)
	if err != nil {
		return nil, err
	}
	d := p.Seller.demandIn(in, p.state.Asked)
	said := p.protocol.report(d)
	p.settled, p.offerExpired = said.settled, said.offerExpired
	p.reply.Signature = cmp.Or(p.reply.Signature, said.signature)
	in.Reason = text.Cut(d.hide(said.reason), maxReason)
	switch status := in.Status; {
	case status >= http.StatusBadRequest:
		in.Kind = rejection
	case status < http.StatusMultipleChoices || status == http.StatusSeeOther || said.settled:
		in.Kind = Goods // those of a redirect are its address
	default:
		in.Kind = redirect
	}
	return in, nil
}

const maxReason = 1000 // characters

// notGoods explains an answer to a payment. It is recorded, so of the seller's words
// it holds only the protocol's reason, without the request's secrets.
func notGoods(head Head) error {
	said := "the seller answered the payment with " + statusText(head.Status)
	switch {
	case head.Kind == redirect:
		return errors.New(said + ", and no redirect is followed with one")
	case head.Status < http.StatusBadRequest:
		return errors.New(said + ", saying that its job has failed")
	case head.Reason != "":
		return errors.New(said + ": " + text.Quote(head.Reason))
	default:
		return errors.New(said)
	}
}
