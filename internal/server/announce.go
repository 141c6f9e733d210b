package server

import (
	"crypto/sha256"
	"fmt"
	"sync"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/rs/zerolog"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// An announcement is the data of a webhook's event.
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

// An announcer tells the metrics and the webhook of each outcome, once.
type announcer struct {
	counters *counters
	webhook  *webhookSender[announcement]

	mu            sync.Mutex
	recent, older map[string]bool // the ids of the latest events
}

func newAnnouncer(log zerolog.Logger) *announcer {
	a := &announcer{counters: newCounters(), recent: map[string]bool{}}
	a.webhook = newWebhookSender[announcement](func(id string, cause error) {
		a.counters.EventLost()
		log.Error().Str("event", id).Str("error", text.Line(cause.Error())).Msg("webhook")
	})
	return a
}

// announce does not wait for the receiver.
func (a *announcer) announce(settings config.Settings, o buyer.Outcome) {
	if o.Attempt == 0 { // the call was turned away, and says nothing of its id's purchase
		if !o.Stored {
			a.counters.Outcome(o.Kind)
		}
		return
	}
	event := webhookEvent[announcement]{ID: eventID(o, o.Kind), Type: outcomeEvent, At: time.Now().UTC()}
	if o.Kind == buyer.AwaitingApproval {
		event.Type = approvalRequestedEvent
		// Each retry is a new attempt, under the same call for approval.
		if waiting, err := policy.NewDesk(settings).WaitingFor(nameOf(o)); err == nil {
			event.ID = fmt.Sprintf("evt_%.16x", sha256.Sum256([]byte(waiting.Digest)))
		}
	}
	if !a.isNews(event.ID, o) {
		return
	}
	a.counters.Outcome(o.Kind)
	if settings.Webhook.URL == "" {
		return
	}
	o.Stored = false
	event.Data = announcement{nameOf(o), o.ID, o.Agent, o.Kind, AnswerOf(o).Money, o.Ask, o.Pin, o.PaidRaw(), o.Signature, o.Refusal, o.Detail}
	a.webhook.Send(settings.Webhook, event)
}

// eventID is the same in every process that sees an attempt reach a kind.
func eventID(o buyer.Outcome, kind buyer.Kind) string {
	return fmt.Sprintf("evt_%.16x", sha256.Sum256(fmt.Appendln(nil, nameOf(o), o.Attempt, o.At.UnixMicro(), kind)))
}

// isNews remembers an event. A stored outcome is an old one told again, unless
// this process last saw the purchase pending.
func (a *announcer) isNews(id string, o buyer.Outcome) bool {
	const remembered = 10_000
	a.mu.Lock()
	defer a.mu.Unlock()
	told := func(id string) bool { return a.recent[id] || a.older[id] }
	if told(id) || o.Stored && !told(eventID(o, buyer.Pending)) {
		return false
	}
	if len(a.recent) >= remembered {
		a.recent, a.older = map[string]bool{}, a.recent
	}
	a.recent[id] = true
	return true
}
