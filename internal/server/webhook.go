package server

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/rs/zerolog"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/remote"
	"github.com/pinbuy/pinbuy/internal/text"
)

const (
	webhookTimeout      = 20 * time.Second // for one try; Standard Webhooks asks for 15 to 30 s
	webhookBatch        = 16               // events in flight at once
	webhookPoll         = time.Second      // for events that other processes record
	firstWebhookPause   = time.Second
	longestWebhookPause = 5 * time.Minute
	longestRetryAfter   = 24 * time.Hour
	webhookGrace        = 2 * time.Second // for the last events, when the server stops
)

// A message is an event as it is posted. Its id is the same whenever it is sent again.
type message struct {
	id   string
	body []byte
}

// A webhookSender posts the journal's outbox to the operator's receiver, in the
// form of Standard Webhooks. An event leaves the outbox only after the receiver
// has taken it, so it may arrive twice but is never lost.
type webhookSender struct {
	settings config.Settings
	journal  *journal.Journal
	log      zerolog.Logger
	// encode returns the zero message for an event that needs no delivery.
	encode func(context.Context, journal.Event) (message, error)

	client    *http.Client
	lock      *flock.Flock // of the servers of one home, only its holder sends
	wake      chan struct{}
	recording atomic.Bool // the journal is known to record events
	delivered recentSet   // ids of messages

	receiver receiver
}

// A receiver is the schedule of deliveries to one URL.
type receiver struct {
	config.Webhook
	gone      bool      // it answered 410
	notBefore time.Time // it sent Retry-After

	tried     uint64 // the highest event number that has had its first try
	retried   uint64 // the event number after which the next retries start
	nextRetry time.Time
	pause     time.Duration
}

func (r *receiver) listening() bool { return !r.gone && !time.Now().Before(r.notBefore) }

func newWebhookSender(o Options, j *journal.Journal, encode func(context.Context, journal.Event) (message, error)) *webhookSender {
	return &webhookSender{
		settings: o.Settings, journal: j, log: o.Log, encode: encode,
		client: &http.Client{
			Timeout:       webhookTimeout,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		lock: flock.New(filepath.Join(o.Settings.Home, "webhook.lock")),
		wake: make(chan struct{}, 1),
	}
}

// prepare has the journal record events before a call can cause one, in case
// the webhook has only just been added to config.toml.
func (w *webhookSender) prepare(ctx context.Context, to config.Webhook) error {
	if to.URL == "" || w.recording.Load() {
		return nil
	}
	_, err := w.matchRecording(ctx, to)
	return err
}

// matchRecording makes the journal record events exactly while there is a webhook.
func (w *webhookSender) matchRecording(ctx context.Context, to config.Webhook) (journal.OutboxStatus, error) {
	wanted := to.URL != ""
	status, err := w.journal.Outbox(ctx)
	if err == nil && status.Recording != wanted {
		err = w.journal.RecordEvents(ctx, wanted)
	}
	w.recording.Store(wanted && err == nil)
	return status, err
}

// start sends events in the background, until stop has given the last ones a moment.
func (w *webhookSender) start() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	stopping := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		defer w.lock.Close()
		var lastError string // only to log a lasting fault once
		for last := false; ; {
			err := w.sendDue(ctx)
			if err != nil && ctx.Err() == nil && err.Error() != lastError {
				lastError = err.Error()
				w.log.Error().Str("error", text.Line(lastError)).Msg("webhook")
			}
			if last {
				return
			}
			select {
			case <-stopping:
				last = true
			case <-w.wake:
			case <-time.After(webhookPoll):
			}
		}
	})
	return func() {
		close(stopping)
		timer := time.AfterFunc(webhookGrace, cancel)
		running.Wait()
		timer.Stop()
		cancel()
	}
}

// sendDue tries again what has failed, if that is due, and gives new events their first try.
func (w *webhookSender) sendDue(ctx context.Context) error {
	settings, err := w.settings.Reload()
	if err != nil {
		return nil //nolint:nilerr // events wait until the file is mended, and each request reports it
	}
	if settings.Webhook.URL == "" && w.receiver.Webhook == settings.Webhook && !w.receiver.nextRetry.IsZero() {
		return nil
	}
	status, err := w.matchRecording(ctx, settings.Webhook)
	if err != nil {
		return err
	}
	if w.receiver.Webhook != settings.Webhook || w.receiver.nextRetry.IsZero() {
		w.receiver = receiver{Webhook: settings.Webhook, nextRetry: time.Now()}
	}
	if settings.Webhook.URL == "" || status.Waiting == 0 {
		w.receiver.pause = 0
		return nil
	}
	if held, err := w.lock.TryLock(); !held {
		return err
	}
	if err := w.retryFailed(ctx); err != nil {
		return err
	}
	return w.sendNew(ctx)
}

// sendNew stops at a batch of which nothing is taken, so that a long queue
// reaches a receiver that is down at only one batch a second.
func (w *webhookSender) sendNew(ctx context.Context) error {
	r := &w.receiver
	for r.listening() && ctx.Err() == nil {
		events, err := w.journal.Events(ctx, r.tried, webhookBatch)
		if err != nil || len(events) == 0 {
			return err
		}
		r.tried = events[len(events)-1].Number
		taken, err := w.sendBatch(ctx, events)
		if taken < len(events) && r.pause == 0 {
			r.backOff()
		}
		if err != nil || taken == 0 {
			return err
		}
	}
	return nil
}

// retryFailed goes round the events that have failed. It takes up where it left
// off, so that events which the receiver always rejects cannot block the others.
func (w *webhookSender) retryFailed(ctx context.Context) error {
	r := &w.receiver
	for r.listening() && !time.Now().Before(r.nextRetry) && ctx.Err() == nil {
		events, err := w.journal.Events(ctx, r.retried, webhookBatch)
		if err != nil {
			return err
		}
		events = slices.DeleteFunc(events, func(e journal.Event) bool { return e.Number > r.tried })
		if len(events) == 0 && r.retried == 0 {
			r.pause = 0
			return nil
		}
		if len(events) == 0 {
			r.retried = 0
			continue
		}
		r.retried = events[len(events)-1].Number
		taken, err := w.sendBatch(ctx, events)
		if taken == 0 || err != nil {
			r.backOff()
			return err
		}
	}
	return nil
}

func (r *receiver) backOff() {
	r.pause = min(max(2*r.pause, firstWebhookPause), longestWebhookPause)
	r.nextRetry = time.Now().Add(r.pause)
}

// sendBatch posts events side by side, and removes those that were taken.
func (w *webhookSender) sendBatch(ctx context.Context, events []journal.Event) (taken int, _ error) {
	failures := make([]error, len(events))
	var posts sync.WaitGroup
	for i, event := range events {
		posts.Go(func() { failures[i] = w.deliver(ctx, event) })
	}
	posts.Wait()

	var done []uint64
	var failure error
	for i, err := range failures {
		if err == nil {
			done = append(done, events[i].Number)
			continue
		}
		failure = err
		if answer, ok := errors.AsType[*webhookRejection](err); ok {
			w.heed(answer)
		}
	}
	if failure != nil && ctx.Err() == nil {
		w.log.Warn().Int("events", len(events)-len(done)).Str("error", text.Line(failure.Error())).
			Msg("the webhook's receiver did not take some events; they wait in the journal")
	}
	return len(done), w.journal.RemoveEvents(context.WithoutCancel(ctx), done)
}

func (w *webhookSender) heed(answer *webhookRejection) {
	r := &w.receiver
	if until := time.Now().Add(min(answer.retryAfter, longestRetryAfter)); until.After(r.notBefore) {
		r.notBefore = until
	}
	if answer.status == http.StatusGone && !r.gone {
		r.gone = true
		w.log.Error().Msg("the webhook's receiver answered 410 Gone; nothing more is sent until [webhook] changes or the server restarts")
	}
}

func (w *webhookSender) deliver(ctx context.Context, event journal.Event) error {
	m, err := w.encode(ctx, event)
	if err != nil || m.id == "" || w.delivered.has(m.id) {
		return err
	}
	err = post(ctx, w.client, w.receiver.Webhook, m)
	if err == nil {
		w.delivered.add(m.id)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err // the URL may hold a secret
	}
	return err
}

// A webhookRejection is any answer but a 2xx.
type webhookRejection struct {
	status     int
	retryAfter time.Duration
}

func (r *webhookRejection) Error() string { return fmt.Sprint("the receiver answered HTTP ", r.status) }

func post(ctx context.Context, client *http.Client, to config.Webhook, m message) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(to.URL), bytes.NewReader(m.body))
	if err != nil {
		return err
	}
	now := strconv.FormatInt(time.Now().Unix(), 10)
	mac := hmac.New(sha256.New, to.Key())
	fmt.Fprintf(mac, "%s.%s.%s", m.id, now, m.body)
	request.Header.Set("Content-Type", jsonType)
	request.Header.Set("Webhook-Id", m.id)
	request.Header.Set("Webhook-Timestamp", now)
	request.Header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return &webhookRejection{response.StatusCode, remote.RetryAfter(response.Header)}
	}
	return nil
}

// A recentSet remembers at least the latest 10,000 keys, and at most twice as many.
type recentSet struct {
	mu            sync.Mutex
	recent, older map[string]bool
}

func (s *recentSet) has(key string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.recent[key] || s.older[key]
}

// add reports whether the key is new.
func (s *recentSet) add(key string) bool {
	const remembered = 10_000
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.recent[key] || s.older[key] {
		return false
	}
	if s.recent == nil || len(s.recent) >= remembered {
		s.recent, s.older = map[string]bool{}, s.recent
	}
	s.recent[key] = true
	return true
}

// signal leaves a value in a channel of one place, unless one is already there.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
