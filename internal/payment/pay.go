package payment

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pinbuy/pinbuy/pin"
)

// A Request asks for one payment.
type Request struct {
	// Key may lack an ID. Then a request that repeats a released and still open
	// one settles that one, and any other gets an id of its own.
	Key Key
	// Adopt, if set, says that Key's ID is made up, and which signed payments for
	// the same request this one is a retry of. It is asked about the open ones,
	// and about Unanswered, the ids whose callers may not have had their goods.
	Adopt      func(State) bool
	Unanswered []string
	Order
	DryRun bool // stop before the signature
	// NoWait ends the run once the bytes are delivered. Resume finishes it.
	NoWait   bool
	Progress Progress

	Policy Policy
	// Collector, if the rail has one, is the Courier of Rail.
	Collector Collector
	// These are asked for only when they are needed, so that an id's stored
	// outcome can be had with no key and no network.
	Rail   func() (Rail, error)
	Signer func() (Signer, error)
}

// A Result is how a request stands.
type Result struct {
	State
	Stored  bool   // it is an earlier run's attempt, and this one signed nothing
	Gap     string // why it is still open
	Remedy  string // what the operator can do about Gap
	Private bool   // Gap is for the operator alone
	Need    Need   // what it lacks, if no waiting can close Gap
}

// Pay runs a request as far as it can go. Refusals, outages and doubts are all
// results. An error is a fault of this machine, and means that this call sent nothing.
func (e *Engine) Pay(ctx context.Context, req Request) (Result, error) {
	r := e.runFor(req)
	defer r.trace.mute()
	if !req.DryRun {
		r.collector, r.noWait = req.Collector, req.NoWait
	}
	adopted, err := r.chooseID(ctx, req)
	if err != nil {
		return r.reject(ctx, err)
	}
	release, awaited, err := r.claim(ctx)
	if err != nil {
		return Result{}, err
	}
	if release != nil {
		defer release()
	}
	last, err := e.Journal.Latest(ctx, r.state.Key)
	if err != nil {
		return Result{}, err
	}
	r.state.Asked = r.state.Asked.spelledAs(last.Asked)
	if refusal := r.refuseReuse(last); refusal != nil {
		return r.reject(ctx, refusal)
	}
	if r.collector != nil && last.Signed != nil {
		if err := r.redeliver(ctx); err != nil {
			return Result{}, err
		}
		last, err = e.Journal.Latest(ctx, r.state.Key)
		if err != nil {
			return Result{}, err
		}
	}
	// A caller who waited for an attempt wants its result, not another try.
	endedWhileWaiting := awaited != nil && last.Signed != nil && (awaited.End == nil || awaited.Seq != last.Seq)
	waitedForIt := endedWhileWaiting || r.collected()
	phase := last.Phase()
	switch {
	case release == nil:
		return r.heldElsewhere(last), nil
	case last.Paid(), last.End != nil && (adopted || waitedForIt):
		r.takeOver(last)
		return r.conclude(), nil
	case phase == PhaseReleased:
		r.takeOver(last)
		if req.DryRun {
			return r.pending("a dry run settles nothing"), nil
		}
		rail, err := req.Rail()
		if err != nil {
			return r.pendingOnFault(err), nil // once bytes are released, every doubt is pending
		}
		return r.removeLeftover(ctx, r.settle(ctx, rail, false), req.Signer), nil
	case r.collected(): // it has had an earlier attempt's answer, and a run has only one
		return r.heldElsewhere(last), nil
	case phase > PhaseUnused && phase < PhaseReleased:
		if _, err := e.Journal.Apply(ctx, last.Key, orphaned(last)); err != nil {
			return r.reject(ctx, err)
		}
	}
	r.state.Attempt, r.state.FirstPin = last.Attempt+1, last.firstPin()
	return (&attempt{run: r, req: req}).start(ctx)
}

func (e *Engine) runFor(req Request) *run {
	return e.newRun(State{Key: req.Key, Order: req.Order, Place: Place{At: time.Now()}}, req.Progress)
}

// NewID makes up an id for a request that has none.
func NewID() string { return strings.ToLower(rand.Text()[:12]) }

// chooseID gives a request that has no id the one of an identical payment which is
// still in flight, since it is most likely a retry. Otherwise it makes an id up.
func (r *run) chooseID(ctx context.Context, req Request) (adopted bool, _ error) {
	if req.Key.ID != "" && req.Adopt == nil {
		return false, nil
	}
	r.state.Key.ID = cmp.Or(req.Key.ID, NewID())
	if req.DryRun {
		return false, nil
	}
	earlier, err := r.Journal.Open(ctx)
	if err != nil {
		return false, err
	}
	for _, id := range req.Unanswered {
		last, err := r.Journal.Latest(ctx, Key{Agent: req.Key.Agent, ID: id})
		if err != nil {
			return false, err
		}
		earlier = append([]State{last}, earlier...)
	}
	for _, other := range earlier {
		asked := req.Asked
		asked.Budget = other.Asked.Budget
		same := other.Key.Agent == req.Key.Agent && asked.spelledAs(other.Asked) == other.Asked
		if !same || other.Signed == nil || req.Adopt != nil && !req.Adopt(other) {
			continue
		}
		if other.End == nil {
			r.trace.Inform("the same request is still pending as %s; settling that one instead of paying again", other.Key)
		} else {
			r.trace.Inform("the same request was paid as %s and its answer did not arrive; taking that one over", other.Key)
		}
		r.state.Key, r.state.Asked = other.Key, other.Asked
		return true, nil
	}
	return false, nil
}

// spelledAs returns a in b's spelling, where the two differ in nothing that
// counts. Calling a retry "another request" would invite a second payment.
// A rail for which letter case does count binds that in Binding.
func (a Asked) spelledAs(b Asked) Asked {
	plain := func(ask string) string { return strings.TrimRight(strings.Join(strings.Fields(ask), " "), ".! ") }
	if b.Ask != "" && strings.EqualFold(plain(a.Ask), plain(b.Ask)) {
		a.Ask = b.Ask
	}
	a.Buyer = cmp.Or(a.Buyer, b.Buyer) // zero without a key
	return a
}

// refuseReuse returns a refusal if the id belongs to another request or was
// abandoned. Next enforces that; this explains it.
func (r *run) refuseReuse(last State) *pin.Refusal {
	refusal := &pin.Refusal{Field: pin.FieldRequest, Where: pin.InSigner}
	asked := r.state.Asked
	switch {
	case last.Attempt > 0 && last.Asked != asked:
		kind := Pending
		if last.End != nil {
			kind = last.End.Kind
		}
		refusal.Asked, refusal.Found = r.difference(asked, last.Asked), r.difference(last.Asked, asked)
		refusal.Note = fmt.Sprintf("the id %s names another request, which is %s; "+
			"repeat that one exactly, or take a new id for a separate purchase", last.Key.ID, kind)
	case last.Phase() == PhaseAbandoned:
		refusal.Asked, refusal.Found = pin.Name(last.Key.ID), pin.Text("an abandoned purchase")
		refusal.Note = "it may have paid, and then resuming gives it a receipt; resume before you ask again under a new id"
	default:
		return nil
	}
	return refusal
}

// difference describes those parts of a that are not as in b.
func (e *Engine) difference(a, b Asked) pin.Value {
	if e.Describe == nil {
		return pin.Name(a.Ask)
	}
	var differing []string
	others := e.Describe(b)
	for i, part := range e.Describe(a) {
		if part != others[i] {
			differing = append(differing, part)
		}
	}
	return pin.Name(strings.Join(differing, ", "))
}

// orphaned closes an unsigned attempt whose process is gone.
func orphaned(s State) Closed {
	return Closed{s.Attempt, End{
		Kind: Unavailable, At: time.Now(), Public: true,
		Detail: "its process stopped before any signed bytes were saved or sent",
	}}
}

// reject answers a request that this call has not recorded.
func (r *run) reject(ctx context.Context, cause error) (Result, error) {
	if errors.Is(cause, ErrOutOfOrder) || errors.Is(cause, ErrUsedUp) || errors.Is(cause, ErrOtherRequest) {
		last, err := r.Journal.Latest(ctx, r.state.Key)
		if refusal := r.refuseReuse(last); refusal != nil {
			return r.reject(ctx, refusal)
		}
		return r.heldElsewhere(last), err
	}
	refusal, refused := errors.AsType[*pin.Refusal](cause)
	if !refused {
		return Result{}, cause
	}
	r.failStep(StepPin, refusal.Error())
	end := End{Kind: Refused, Mismatches: []pin.Refusal{*refusal}}
	r.state = State{Key: r.state.Key, Order: r.state.Order, Place: Place{At: r.state.At}, End: &end}
	return r.result(), nil
}

// Refuse answers a request that is not fit to be recorded.
func (e *Engine) Refuse(ctx context.Context, req Request, cause error) (Result, error) {
	return e.runFor(req).reject(ctx, cause)
}

// heldElsewhere reports a request that another caller is working on.
func (r *run) heldElsewhere(last State) Result {
	r.stored = true
	if last.Paid() || last.Attempt > 0 && last.End == nil {
		r.takeOver(last)
	}
	if last.Paid() {
		return r.result()
	}
	return r.pending("another process holds this request")
}
