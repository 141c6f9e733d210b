package server

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
)

const webhookSecret = "sixteen or more bytes"

func webhookTable(url string) string {
	return fmt.Sprintf("[webhook]\nurl = '%s'\nsecret = '%s'\n", url, webhookSecret)
}

// listen names a receiver in config.toml. It checks each signature, and passes
// on the events that it takes, which is all of them unless down says otherwise.
func (w *world) listen(down func() bool) <-chan document {
	events := make(chan document, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mac := hmac.New(sha256.New, []byte(webhookSecret))
		fmt.Fprintf(mac, "%s.%s.%s", r.Header.Get("Webhook-Id"), r.Header.Get("Webhook-Timestamp"), body)
		if r.Header.Get("Webhook-Signature") != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) {
			w.Error("a bad signature on", string(body))
		}
		if down != nil && down() {
			out.WriteHeader(http.StatusBadGateway)
			return
		}
		events <- document(body)
	}))
	w.Cleanup(receiver.Close)
	w.configure(func(s string) string { return s + webhookTable(receiver.URL) })
	return events
}

func (w *world) awaitEmptyOutbox() {
	for must(journal.New(w.config.Home).Outbox(w.Context())).Waiting > 0 {
		time.Sleep(20 * time.Millisecond)
	}
}

func TestTheWebhookHearsOfEachThingOnce(t *testing.T) {
	w := newWorld(t).start()
	events := w.listen(nil)
	first := w.expect(order(w.alice, "a"), 200, "kind=landed")
	(<-events).has(t, "type=purchase.outcome", "data.request=alice/a", "data.paid_raw=1000000", "data.signature="+first.at("signature"))
	w.expect(order(w.alice, "a"), 200, "stored=true")
	w.expect(request(w.alice, "POST", "/v1/purchases", `{"id": "a", "ask": "beans"}`), 200, "kind=refused")
	w.withRoles()
	for range 2 {
		w.expect(order(w.bob, "b"), 200, "kind=awaiting-approval")
		w.awaitEmptyOutbox()
	}
	(<-events).has(t, "type=approval.requested", "data.request=bob/b")
	if len(events) > 0 {
		t.Error(<-events)
	}
}

func TestEventsOutlastTheServerAndADeadReceiver(t *testing.T) {
	var up atomic.Bool
	w := newWorld(t)
	events := w.listen(func() bool { return !up.Load() })
	w.start()
	for _, id := range []string{"a", "b", "c"} {
		w.expect(order(w.alice, id), 200, "kind=landed")
	}
	w.stop()
	must(w.options.Buyer.Buy(t.Context(), buyer.Request{ID: "no-server", Ask: "one espresso"}))
	up.Store(true)
	w.start()
	heard := map[string]bool{}
	for len(heard) < 4 {
		heard[(<-events).has(t, "data.kind=landed").at("data.request")] = true
	}
	w.awaitEmptyOutbox()
}

func TestAPendingPurchaseSettlesWithNoCallerAndIsAnnounced(t *testing.T) {
	var sent, mended atomic.Bool
	w := newWorld(t,
		fault.On(fault.Payments(), fault.Before(func(fault.Call) { sent.Store(true) })),
		fault.On(func(c fault.Call) bool { return sent.Load() && !mended.Load() && c.Method != "sendTransaction" }, fault.HTTPStatus(503, "")))
	w.config.Timeout = 3 * time.Second
	events := w.listen(nil)
	w.start()
	for kind := "unavailable"; kind == "unavailable"; { // a slow machine may run out of time before it signs
		kind = w.expect(order(w.alice, "a"), 200).at("kind")
	}
	for _, want := range []string{"pending", "landed"} {
		for (<-events).at("data.kind") != want {
			continue
		}
		mended.Store(true)
	}
	w.expectSales(1)
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// A schedule runs a sender on a fake clock, against a receiver with no address.
type schedule struct {
	*testing.T
	home    string
	journal *journal.Journal
	log     strings.Builder

	mu    sync.Mutex
	tries map[string][]time.Duration // by the event's id, since the start
}

func onSchedule(t *testing.T, answer func(id string, try int, r *http.Request) (int, http.Header), test func(*schedule)) {
	synctest.Test(t, func(t *testing.T) {
		s := &schedule{T: t, home: t.TempDir(), tries: map[string][]time.Duration{}}
		s.journal = journal.New(s.home)
		s.point("https://receiver.invalid/SECRET")
		options := Options{Settings: must(config.Load(config.Options{Home: s.home})), Log: zerolog.New(&s.log)}
		sender := newWebhookSender(options, s.journal, func(_ context.Context, e journal.Event) (message, error) {
			return message{id: e.Decision.Request}, nil
		})
		start := time.Now()
		sender.client.Transport = roundTripFunc(func(r *http.Request) (*http.Response, error) {
			id := r.Header.Get("Webhook-Id")
			s.mu.Lock()
			s.tries[id] = append(s.tries[id], time.Since(start))
			try := len(s.tries[id])
			s.mu.Unlock()
			status, header := answer(id, try, r)
			if err := r.Context().Err(); err != nil {
				return nil, err
			}
			return &http.Response{StatusCode: status, Header: header, Body: http.NoBody}, nil
		})
		must(0, sender.prepare(t.Context(), options.Settings.Webhook))
		stop := sender.start()
		test(s)
		stop()
		if strings.Contains(s.log.String(), "SECRET") {
			t.Error(s.log.String())
		}
	})
}

func (s *schedule) point(url string) {
	must(0, os.WriteFile(filepath.Join(s.home, config.FileName), []byte(webhookTable(url)), 0o600))
}

// after records events, lets time pass, and demands how many then wait.
func (s *schedule) after(pause time.Duration, waiting uint64, ids ...string) {
	s.Helper()
	for _, id := range ids {
		must(0, s.journal.ChangeAndAnnounce(s.Context(), func(payment.Documents) (*journal.Decision, error) {
			return &journal.Decision{Request: id}, nil
		}))
	}
	time.Sleep(pause)
	if got := must(s.journal.Outbox(s.Context())).Waiting; got != waiting {
		s.Errorf("%d events wait, want %d", got, waiting)
	}
}

func (s *schedule) triesOf(id string) []time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tries[id]
}

func TestNothingIsSentAfterA410UntilTheURLChanges(t *testing.T) {
	onSchedule(t, func(_ string, _ int, r *http.Request) (int, http.Header) {
		return map[string]int{"/SECRET": 410, "/new": 204}[r.URL.Path], nil
	}, func(s *schedule) {
		s.after(time.Minute, 1, "a")
		s.after(time.Minute, 2, "b")
		if len(s.triesOf("a")) != 1 || len(s.triesOf("b")) != 0 {
			t.Error(s.tries)
		}
		s.point("https://receiver.invalid/new")
		s.after(5*time.Second, 0)
	})
}

func TestRetryAfterHoldsEveryEventBack(t *testing.T) {
	onSchedule(t, func(id string, try int, _ *http.Request) (int, http.Header) {
		if id == "a" && try == 1 {
			return 429, http.Header{"Retry-After": {"30"}}
		}
		return 200, nil
	}, func(s *schedule) {
		s.after(5*time.Second, 1, "a")
		s.after(20*time.Second, 2, "b")
		s.after(10*time.Second, 0)
	})
}

func TestAReceiverHasTwentySecondsAndIsNotFollowedElsewhere(t *testing.T) {
	onSchedule(t, func(id string, try int, r *http.Request) (int, http.Header) {
		switch {
		case id == "slow":
			waitFor(r.Context(), time.After(19*time.Second))
		case id == "hangs" && try == 1:
			<-r.Context().Done()
		case id == "moved" && r.URL.Path != "/elsewhere":
			return 307, http.Header{"Location": {"/elsewhere"}}
		}
		return 200, nil
	}, func(s *schedule) {
		s.after(time.Minute, 1, "slow", "hangs", "moved")
		if len(s.triesOf("slow")) != 1 || len(s.triesOf("hangs")) != 2 {
			t.Error(s.tries)
		}
	})
}

func TestEventsThatAreAlwaysRejectedBlockNoOthers(t *testing.T) {
	onSchedule(t, func(id string, try int, _ *http.Request) (int, http.Header) {
		if id == "at once" || id == "second try" && try == 2 {
			return 200, nil
		}
		return 400, nil
	}, func(s *schedule) {
		const rejected = webhookBatch + 1
		for i := range rejected {
			s.after(0, uint64(i+1), fmt.Sprint(i))
		}
		s.after(10*time.Minute, rejected, "second try")
		s.after(2*time.Second, rejected, "at once")
		if n := len(s.triesOf("0")); n < 3 || n > 12 {
			t.Errorf("%d tries in ten minutes", n)
		}
	})
}
