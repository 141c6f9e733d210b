package buyer

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

// A Request asks for one purchase. Nothing in it can loosen what Config and
// config.toml allow, so it may come from a caller who is not the operator.
type Request struct {
	Ask string // in plain words

	// ID names the request: up to 128 letters, digits and any of ._:@+=-. Reuse
	// it on every retry, and the request pays at most once. Without one, a
	// request that is identical to a pending one settles that one instead.
	ID string
	// Agent is the [[agent]] of config.toml who asks; "" is the operator. The
	// caller must have authenticated it.
	Agent string

	Store     string  // "" is the default store
	BudgetRaw *uint64 // can only lower the operator's cap
	Table     uint8
	DryRun    bool // stop after the check

	Progress
}

// Progress lets a caller follow a purchase. Either function may be nil.
type Progress struct {
	OnStep func(Step)
	OnNote func(note string) // what is being waited for, or a warning
}

// Buy runs a request to its outcome. A refusal, an outage and a doubt are all
// outcomes; an error means bad configuration or a journal that cannot be used,
// and that this call sent nothing.
func (b *Buyer) Buy(ctx context.Context, req Request) (Outcome, error) {
	go warmTables()
	ctx, cancel := context.WithTimeout(ctx, b.config.Timeout)
	defer cancel()
	r, err := b.newRun(ctx, req)
	if err == nil {
		err = r.adoptPending()
	}
	if err != nil {
		return r.turnAway(err)
	}
	return r.request(ctx)
}

func (b *Buyer) newRun(ctx context.Context, req Request) (*run, error) {
	r := b.resumed(ctx, journal.Record{
		Key: journal.Key{Agent: req.Agent, ID: req.ID}, At: time.Now(),
		Source: receipt.Source(b.settings.Network), Out: b.config.Out, Locked: b.settings.Local,
		Asked: journal.Asked{
			// The reader refuses an ask that either change would affect.
			Ask:     text.Cut(strings.ToValidUTF8(req.Ask, "\ufffd"), 2000),
			Store:   text.Cut(strings.ToValidUTF8(cmp.Or(req.Store, b.settings.Store), "\ufffd"), 100),
			Network: b.settings.Network, Mint: b.settings.Mint, Table: req.Table, Budget: b.askedBudget(req),
		},
	}, req.Progress)
	r.req = req
	if b.config.Recorded {
		r.record.Source = receipt.Recorded
	}
	err := cmp.Or(checkID(req.ID), b.checkAgent(req.Agent))
	if err != nil {
		return r, err
	}
	// What the id has already signed can be reported and settled with no key.
	if r.signer, r.noKey = b.signer(); r.noKey == nil {
		r.record.Asked.Buyer = r.signer.Address()
	}
	return r, nil
}

func checkID(id string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._:@+=-"
	if len(id) <= 128 && strings.Trim(id, allowed) == "" && id != "." && id != ".." {
		return nil
	}
	return &pin.Refusal{
		Field: pin.FieldRequest, Asked: pin.Text("an id of at most 128 letters, digits and ._:@+=-"),
		Found: pin.Name(text.Cut(id, 200)), Where: pin.InSigner, Note: "choose another id",
	}
}

// adoptPending gives a request with no id that of a signed twin which is still
// open, since it is most likely a retry. Otherwise it makes an id up.
func (r *run) adoptPending() error {
	if r.record.Key.ID != "" {
		return nil
	}
	r.record.Key.ID = strings.ToLower(rand.Text()[:12])
	open, err := r.journal.Open()
	for _, other := range open {
		twin := r.record.Asked
		twin.Budget = other.Asked.Budget
		if other.Signed != nil && !r.req.DryRun && other.Key.Agent == r.req.Agent && alike(twin, other.Asked) == other.Asked {
			r.note("the same request is still pending as %s; settling that one instead of buying again", other.Key)
			r.record.Key, r.record.Asked, r.adopted = other.Key, other.Asked, true
			break
		}
	}
	return err
}

// alike returns a as b wrote it, where the two differ in nothing that counts.
// Calling a retry "another request" would invite a second payment.
func alike(a, b journal.Asked) journal.Asked {
	plain := func(ask string) string { return strings.TrimRight(strings.Join(strings.Fields(ask), " "), ".! ") }
	if strings.EqualFold(plain(a.Ask), plain(b.Ask)) {
		a.Ask = b.Ask
	}
	a.Buyer = cmp.Or(a.Buyer, b.Buyer) // zero without a key
	return a
}

// request decides what the id's history allows: its stored outcome, carrying
// on, or a new attempt.
func (r *run) request(ctx context.Context) (Outcome, error) {
	release, waited, err := r.claim(ctx)
	if err != nil {
		return Outcome{}, err
	}
	if release != nil {
		defer release()
	}
	last, err := r.journal.Latest(r.record.Key)
	if err = cmp.Or(err, sameRequest(last, alike(r.record.Asked, last.Asked))); err != nil {
		return r.turnAway(err)
	}
	switch {
	case release == nil:
		return r.held(last), nil
	case last.End != nil && (r.adopted || paid(last) || waited && last.Signed != nil && last.End.At.After(r.record.At)):
		r.record, r.stored = last, true
		return r.conclude(), nil
	case last.End == nil && last.Signed != nil:
		r.record, r.stored = last, true
		if r.req.DryRun {
			return r.pending("a dry run settles nothing"), nil
		}
		return r.settle(ctx, false), nil
	case last.End == nil && last.Attempt > 0:
		if err := r.journal.Finish(&last, stopped()); err != nil {
			return r.turnAway(err)
		}
	}
	if r.noKey != nil {
		return r.turnAway(r.noKey)
	}
	r.record.Attempt = last.Attempt + 1
	return r.attempt(ctx)
}

func paid(r journal.Record) bool { return r.End.Receipt != nil }

// stopped ends an unsigned attempt whose process is gone.
func stopped() journal.End {
	return journal.End{Kind: string(Unavailable), At: time.Now(), Detail: "its process stopped before any signed bytes were saved or sent"}
}

// sameRequest refuses to let an id stand for two things, or return once retired.
func sameRequest(last journal.Record, asked journal.Asked) error {
	refusal := &pin.Refusal{Field: pin.FieldRequest, Where: pin.InSigner}
	switch {
	case last.Attempt > 0 && last.Asked != asked:
		refusal.Asked, refusal.Found = differences(asked, last.Asked), differences(last.Asked, asked)
		refusal.Note = fmt.Sprintf("the id %s names another request, which is %s; repeat that one exactly, or take a new id for a separate purchase",
			last.Key.ID, outcomeOf(last).Kind)
	case last.End != nil && last.End.Abandoned:
		refusal.Asked, refusal.Found = pin.Name(last.Key.ID), pin.Text("an abandoned purchase")
		refusal.Note = fmt.Sprintf("it may have paid; look up %s on chain before you ask again under a new id", last.Signed.Signature)
	default:
		return nil
	}
	return refusal
}

// differences describes those parts of a that are not as in b.
func differences(a, b journal.Asked) pin.Value {
	parts := func(x journal.Asked) []string {
		return []string{
			x.Ask, "store " + x.Store, "network " + string(x.Network), "buyer " + x.Buyer.String(),
			"mint " + x.Mint.String(), fmt.Sprint("table ", x.Table), "budget " + cmp.Or(x.Budget, "default"),
		}
	}
	var own []string
	for i, part := range parts(a) {
		if part != parts(b)[i] {
			own = append(own, part)
		}
	}
	return pin.Name(strings.Join(own, ", "))
}

// turnAway answers a request that never became an attempt, and so leaves the
// journal as it was.
func (r *run) turnAway(err error) (Outcome, error) {
	if errors.Is(err, journal.ErrLost) {
		last, err := r.journal.Latest(r.record.Key)
		return r.held(last), err
	}
	refusal, refused := errors.AsType[*pin.Refusal](err)
	if !refused {
		return Outcome{}, err
	}
	r.record.End = &journal.End{Kind: string(Refused), Mismatches: []pin.Refusal{*refusal}}
	r.step(StepPin, false, refusal.Error())
	return r.outcome(), nil
}

// held reports a request that another caller is working on.
func (r *run) held(last journal.Record) Outcome {
	r.stored = true
	if last.End != nil && paid(last) {
		r.record = last
		return r.outcome()
	}
	if last.Attempt > 0 && last.End == nil {
		r.record = last
	}
	r.record.End = nil
	return r.pending("another process holds this request")
}
