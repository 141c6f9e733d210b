// Package server lets other agents check and buy without holding the wallet's
// key: MCP tools over stdio and HTTP, and a small HTTP API. Over HTTP, whatever
// spends or reads purchases needs the signature or token of a trusted agent.
package server

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/rail/web"
	"github.com/pinbuy/pinbuy/internal/text"
)

// Options are the operator's choices, whatever the transport.
type Options struct {
	Buyer      *buyer.Buyer
	Settings   config.Settings // Buyer's, as config.toml stood at the start
	Cap        policy.Request  // Buyer's cap on one purchase, if flags set one
	AllowBuy   bool
	AllowFetch bool           // the fetch tool and the proxy pay for URLs at the listed origins
	Catalog    string         // the URL of the catalogue to search; "" leaves that tool out
	Full       bool           // the tools give long results
	Guard      URLGuard       // for the nodes and sellers that callers name
	Log        zerolog.Logger // gets one line a request
	Version    string

	receiptGrace time.Duration // replaces the usual wait for receipts at a stop
}

func (o Options) spends() bool { return o.AllowBuy || o.AllowFetch }

// usesStores reports whether the tools for stores apply. A server that spends
// nothing has them too, to check purchases and read menus.
func (o Options) usesStores() bool { return o.AllowBuy || !o.AllowFetch }

// A service is what the tools and the routes do, for a caller already known.
type service struct {
	Options
	guarded   *http.Client // reaches the nodes that callers name
	sellers   sellerTransports
	journal   *journal.Journal // no attempt is changed through it
	webhook   *webhookSender
	counters  counters
	observed  recentSet // the outcomes that have been counted
	throttle  throttle
	receipts  receipts
	unsettled chan struct{} // holds a value once a purchase has been left pending
}

func newService(o Options) *service {
	s := &service{
		Options: o, guarded: o.Guard.Client(), sellers: o.Guard.sellers(), journal: o.Buyer.Home().Journal,
		counters: newCounters(), unsettled: make(chan struct{}, 1),
	}
	s.receipts.patience, s.receipts.giveUp = context.WithCancel(context.Background())
	s.webhook = newWebhookSender(o, s.journal, s.encodeEvent)
	return s
}

// start begins the work that no request waits for. It goes on until stop.
func (s *service) start(ctx context.Context, settle bool) (stop func()) {
	if err := s.webhook.prepare(ctx, s.localCall().settings.Webhook); err != nil {
		s.logError("webhook", err)
	}
	stopSending, stopSettling := s.webhook.start(), func() {}
	stopTidying := s.keepTidying(ctx)
	if settle {
		stopSettling = s.keepSettling(ctx)
	}
	return func() {
		stopSettling()
		s.awaitReceipts()
		stopTidying()
		stopSending()
	}
}

// keepTidying removes what has been kept for long enough, even while no request comes:
// what approvers were to see, and sellers' answers.
func (s *service) keepTidying(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var work sync.WaitGroup
	work.Go(func() {
		for ctx.Err() == nil {
			policy.ForgetExpired(s.Settings.Home)
			if settings, err := s.Settings.Reload(); err == nil { // the usual limits may be lower than the file's
				web.BodiesOf(settings.Home).Prune(settings.KeepBodies.MaxAge(), settings.KeepBodies.MaxBytes())
			}
			waitFor(ctx, time.After(time.Minute))
		}
	})
	return func() { cancel(); work.Wait() }
}

func (s *service) logError(task string, err error) {
	s.Log.Error().Str("error", text.Line(err.Error())).Msg(task)
}

// keepSettling settles what an earlier process left open, and later whatever
// stays pending, so that none waits for its caller to come back. It delays
// nobody, and stopping it loses nothing.
func (s *service) keepSettling(ctx context.Context) (stop func()) {
	const firstPause, longestPause = 5 * time.Second, 10 * time.Minute
	ctx, cancel := context.WithCancel(ctx)
	var work sync.WaitGroup
	work.Go(func() {
		for pause := firstPause; ctx.Err() == nil; {
			if s.resume(ctx) {
				pause = firstPause
				waitFor(ctx, s.unsettled)
			} else {
				pause = min(2*pause, longestPause)
			}
			waitFor(ctx, time.After(pause))
		}
	})
	return func() { cancel(); work.Wait() }
}

func waitFor[T any](ctx context.Context, event <-chan T) {
	select {
	case <-ctx.Done():
	case <-event:
	}
}

// resume reports whether it left nothing that another try could settle.
func (s *service) resume(ctx context.Context) (settled bool) {
	outcomes, err := s.Buyer.Settle(ctx, nil)
	if err != nil {
		s.logError("resume", err)
	}
	settled = err == nil
	for _, o := range outcomes {
		s.Log.Info().Str("agent", o.Agent).Str("id", o.ID).Str("kind", string(o.Kind)).Msg("resume")
		o.Stored = false // this process is the first to see how it ends
		s.observe(ctx, asDelivered(o))
		settled = settled && (o.Kind != buyer.Pending || o.Network != s.Buyer.Network())
	}
	return settled
}

// localCall starts a call by the operator, under config.toml as it now stands.
func (s *service) localCall() *call {
	c := &call{local: true}
	c.settings, c.broken = s.Settings.Reload()
	if c.broken != nil {
		c.settings = s.Settings
	}
	return c
}
