package buyer

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/rail/web"
	"github.com/pinbuy/pinbuy/internal/text"
)

var (
	// ErrPartial is wrapped by the error that ends a body which is only a part.
	ErrPartial = web.ErrPartial
	// ErrClosed is the error of a Call that was closed before its answer began.
	ErrClosed = errors.New("the caller stopped waiting for the answer")
)

// A Call is a fetch that is under way. It passes three points, and has a method
// that waits for each:
//
//	Answer  the seller's status and headers have come, and Read gives the body as it arrives
//	Stored  the body is on disk
//	Wait    the chain has said what became of the payment
//
// A request that gets no answer, such as a refused one, passes all three at once.
// The body is stored whether or not anyone reads it. The methods may be called
// from any goroutine, and the caller must call Close.
type Call struct {
	courier *web.Courier
	cancel  context.CancelFunc

	begun  chan struct{} // closed once answer and state are set, or there is none
	answer *web.Answer
	state  payment.State // as the answer began
	repeat bool          // an earlier run signed it

	done    chan struct{} // closed once outcome and err are set
	outcome Outcome
	err     error

	mu     sync.Mutex
	closed chan struct{}
}

// Start begins a request as Fetch would, and returns at once. An error means that
// the request is malformed. ctx bounds the whole of it, up to the receipt; a caller
// that only stops listening calls Close instead.
func (b *Buyer) Start(ctx context.Context, req FetchRequest) (*Call, error) {
	courier, err := b.courierFor(req)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(req.Timeout, b.fetchTimeout))
	c := &Call{
		courier: courier, cancel: cancel,
		begun: make(chan struct{}), done: make(chan struct{}), closed: make(chan struct{}),
	}
	b.background.Go(func() {
		defer cancel()
		c.outcome, c.err = c.run(ctx, b, req)
		close(c.done)
		if c.answer == nil {
			close(c.begun)
		} else {
			b.pruneBodies()
		}
	})
	return c, nil
}

func (c *Call) run(ctx context.Context, b *Buyer, req FetchRequest) (Outcome, error) {
	c.repeat = true
	onPin := req.OnPin
	req.OnPin = func(p Pinned) {
		c.repeat = false
		if onPin != nil {
			onPin(p)
		}
	}
	order, err := b.fetchOrder(ctx, req, c.courier)
	if err != nil {
		return Outcome{}, err
	}
	c.courier.OnAnswer = func(s payment.State, answer *web.Answer) {
		if s.Signed == nil {
			s, c.repeat = payment.State{Key: order.Key, Order: order.Order}, false
		}
		c.begin(s, answer)
	}
	outcome, err := b.pay(ctx, order)
	if err != nil {
		return Outcome{}, err
	}
	if trouble := c.courier.Trouble; trouble != nil {
		cause, remedy := text.Explain(trouble)
		if !slices.Contains(outcome.Warnings, cause) { // a repeat's is not in the journal
			outcome.Warnings = append(slices.Clip(outcome.Warnings), cause)
		}
		if outcome.Kind == Undelivered {
			outcome.Remedy = remedy
		}
	}
	return c.withAnswer(outcome, req.NoWait), nil
}

func (c *Call) begin(s payment.State, answer *web.Answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.state, c.answer = s, answer
	close(c.begun)
	if isClosed(c.closed) {
		_ = answer.Close()
	}
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// Answered reports whether the seller's answer has begun, so that there is a status
// to pass on and a body to read. A 402 that was not paid does not count.
func (c *Call) Answered() bool { return isClosed(c.begun) && c.answer != nil }

// Lost reports whether the goods were delivered once and are no longer stored, so that
// the answer is only what the seller says to a payment that it has already taken.
func (c *Call) Lost() bool {
	return c.Answered() && c.courier.Lost != nil && c.answer.Kind != web.Goods
}

// awaitAnswer reports whether there is an answer, once that is known.
func (c *Call) awaitAnswer() (answered bool, _ error) {
	select {
	case <-c.begun:
	case <-c.closed:
	}
	switch {
	case isClosed(c.closed):
		return false, ErrClosed
	case c.answer == nil:
		return false, nil
	}
	c.answer.MarkSeen()
	return true, nil
}

// Answer waits until the seller's answer begins, and returns how the request then
// stands. Its kind is what it will be if the body arrives whole.
func (c *Call) Answer() (Outcome, error) {
	answered, err := c.awaitAnswer()
	if err != nil {
		return Outcome{}, err
	}
	if !answered {
		return c.Wait()
	}
	return c.soFar(), nil
}

// Read gives the answer's body as it arrives. A part ends in ErrPartial.
func (c *Call) Read(p []byte) (int, error) {
	answered, err := c.awaitAnswer()
	if err != nil {
		return 0, err
	}
	if !answered {
		return 0, io.EOF
	}
	return c.answer.Read(p)
}

// Stored waits until the answer is on disk. If it is the goods, and their receipt is
// still to come, the kind is Delivered.
func (c *Call) Stored() (Outcome, error) {
	<-c.begun
	if c.answer == nil || c.state.Signed == nil {
		return c.Wait()
	}
	<-c.answer.Ended()
	return c.soFar(), nil
}

// Wait returns the request's outcome, as Fetch does but without the body.
func (c *Call) Wait() (Outcome, error) {
	<-c.done
	outcome := c.outcome
	if outcome.Response != nil {
		outcome.Response = new(*outcome.Response) // the caller may add the body
	}
	return outcome, c.err
}

// Close says that the caller wants no more of the answer. A request that has not been
// signed stops. One that has goes on until its answer is stored and its payment has
// ended, and Buyer.Close waits for that.
func (c *Call) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if isClosed(c.closed) {
		return nil
	}
	close(c.closed)
	if !c.courier.Collected() {
		c.cancel()
	}
	if c.answer != nil {
		return c.answer.Close()
	}
	return nil
}

// soFar returns how a request stands whose answer has begun.
func (c *Call) soFar() Outcome {
	s := c.state
	if s.Signed == nil {
		s.End = &payment.End{Kind: Free}
		if c.answer.Kind != web.Goods {
			s.End.Kind = Unavailable
		}
	}
	return c.withAnswer(OutcomeOf(payment.Result{State: s, Stored: c.repeat}), true)
}

// withAnswer completes an outcome from the journal with what this run has in hand.
// early says that nobody has waited for the receipt.
func (c *Call) withAnswer(o Outcome, early bool) Outcome {
	switch demand := c.courier.Demand; {
	case c.answer != nil:
		o.Response = responseOf(c.answer)
	case demand != nil && !o.Sent:
		o.Response = &Response{Status: demand.Status, Header: demand.Header, Body: demand.Body, At: demand.At}
	case o.Response != nil && c.courier.Lost != nil:
		o.Response.Delivered = false
	}
	delivered := c.answer != nil && o.Response.Delivered
	paid := o.Kind == Landed || o.Kind == Undelivered
	switch {
	case delivered && paid:
		o.Kind, o.Detail, o.Remedy = Landed, "", ""
	case delivered && o.Kind == Pending && early:
		o.Kind, o.Detail, o.Remedy = Delivered, "", ""
	case paid && c.courier.Lost != nil:
		o.Kind, o.Detail = Undelivered, "the seller was paid and delivered, but "+c.courier.Lost.Error()
		if errors.Is(c.courier.Lost, web.ErrRemoved) {
			o.Remedy = keepLonger
		} else {
			o.Private = true
		}
	case paid && c.answer != nil:
		o.Kind, o.Detail = Undelivered, whyUndelivered(o.Response)
	case o.Kind == Pending && o.Detail == "" && c.answer != nil:
		o.Detail = "the seller has the payment, and the chain has yet to say whether it was taken"
	}
	return o
}
