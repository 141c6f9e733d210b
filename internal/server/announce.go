package server

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/pin"
)

// An eventType names a kind of webhook event.
type eventType string

const (
	outcomeEvent           eventType = "purchase.outcome"
	approvalRequestedEvent eventType = "approval.requested"
	approvalDecidedEvent   eventType = "approval.decided"
)

// An announcement is the data of an event about an outcome.
type announcement struct {
	Request   string            `json:"request"` // as the operator's commands name it
	ID        string            `json:"id"`
	Agent     string            `json:"agent"`
	Kind      buyer.Kind        `json:"kind"`
	Money     string            `json:"money"`
	Ask       string            `json:"ask"`
	Pin       *buyer.Pinned     `json:"pin"`
	PaidRaw   uint64            `json:"paid_raw"`
	Signature *solana.Signature `json:"signature"`
	Refusal   *pin.Refusal      `json:"refusal"`
	Detail    string            `json:"detail"`
}

// encodeEvent turns an event of the journal into what the receiver gets.
func (s *service) encodeEvent(ctx context.Context, event journal.Event) (message, error) {
	if d := event.Decision; d != nil {
		return newMessage(eventID(fmt.Sprintln(*d, event.Number)), approvalDecidedEvent, event.At, d)
	}
	attempt := event.Attempt
	if attempt.Attempt == 0 || event.Open && attempt.End != nil { // another event tells of it
		return message{}, nil
	}
	o := new(call).disclose(buyer.OutcomeOf(payment.Result{State: attempt}))
	id, err := s.outcomeID(ctx, o)
	if err != nil {
		return message{}, err
	}
	kind := outcomeEvent
	if o.Kind == buyer.AwaitingApproval {
		kind = approvalRequestedEvent
	}
	return newMessage(id, kind, event.At, announcement{
		Request: o.Name(), ID: o.ID, Agent: o.Agent, Kind: o.Kind, Money: o.AboutMoney(), Ask: o.Ask,
		Pin: o.Pin, PaidRaw: o.PaidRaw(), Signature: o.Signature, Refusal: o.Refusal, Detail: o.Detail,
	})
}

func newMessage[Data any](id string, kind eventType, at time.Time, data Data) (message, error) {
	body, err := json.Marshal(struct {
		ID   string    `json:"id"`
		Type eventType `json:"type"`
		At   time.Time `json:"timestamp"`
		Data Data      `json:"data"`
	}{id, kind, at, data})
	return message{id, body}, err
}

func eventID(identity string) string {
	return fmt.Sprintf("evt_%.16x", sha256.Sum256([]byte(identity)))
}

// outcomeID is the same in every process that sees an attempt reach a kind.
func (s *service) outcomeID(ctx context.Context, o buyer.Outcome) (string, error) {
	if o.Kind == buyer.AwaitingApproval {
		// Each retry is a new attempt, under the same call for approval.
		c, err := policy.CasesIn(s.journal).Latest(ctx, keyOf(o))
		if err != nil || c.Exists() {
			return eventID(string(c.Digest)), err
		}
	}
	return attemptID(o, o.Label()), nil
}

func attemptID(o buyer.Outcome, label string) string {
	return eventID(fmt.Sprintln(o.Name(), o.Attempt, o.At.UnixMicro(), label))
}

func pendingID(o buyer.Outcome) string { return attemptID(o, string(buyer.Pending)) }

// observe takes note of an outcome that this process has brought about. The
// journal has already recorded the event of any that has ended.
func (s *service) observe(ctx context.Context, o buyer.Outcome) {
	defer signal(s.webhook.wake)
	if o.Kind == buyer.Delivered { // its end is the news
		s.observed.add(pendingID(o))
		return
	}
	if !s.isNews(ctx, o) {
		return
	}
	s.counters.outcomes.WithLabelValues(string(o.Kind)).Inc()
	if o.Kind == buyer.Pending && s.webhook.recording.Load() {
		if err := s.journal.AnnounceOpen(ctx, keyOf(o)); err != nil {
			s.logError("webhook", err)
		}
	}
}

// isNews remembers an outcome. A stored one is an old outcome told again, unless
// this process last saw the purchase pending.
func (s *service) isNews(ctx context.Context, o buyer.Outcome) bool {
	if o.Attempt == 0 { // the call was turned away, and says nothing of its id's purchase
		return !o.Stored
	}
	id, _ := s.outcomeID(ctx, o) // at worst, one outcome is counted twice
	if o.Stored && !s.observed.has(pendingID(o)) {
		return false
	}
	return s.observed.add(id)
}
