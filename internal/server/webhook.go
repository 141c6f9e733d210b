package server

// This file posts signed events to the operator's receiver, in the form
// of Standard Webhooks. It works in the background and keeps nothing on disk,
// so an event can be late, repeated or lost; the journal is the record.

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/remote"
)

const (
	attempts    = 6
	mostWaiting = 256              // events that a dead receiver can make the server hold
	patience    = 10 * time.Second // with one attempt
)

// An eventType names a kind of event.
type eventType string

// The types.
const (
	approvalRequestedEvent eventType = "approval.requested"
	outcomeEvent           eventType = "purchase.outcome"
)

// A webhookEvent is one message. Its ID is the same whenever it is sent again.
type webhookEvent[Data any] struct {
	ID   string    `json:"id"`
	Type eventType `json:"type"`
	At   time.Time `json:"timestamp"`
	Data Data      `json:"data"`
}

// A webhookSender delivers events. It is safe for concurrent use.
type webhookSender[Data any] struct {
	firstPause time.Duration
	lost       func(id string, cause error)
	client     *http.Client
	running    context.Context
	stop       context.CancelFunc
	deliveries errgroup.Group
}

// newWebhookSender returns a sender that tells lost of each event it gives up on.
func newWebhookSender[Data any](lost func(id string, cause error)) *webhookSender[Data] {
	s := &webhookSender[Data]{firstPause: time.Second, lost: lost, client: &http.Client{
		Timeout: patience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	s.running, s.stop = context.WithCancel(context.Background())
	s.deliveries.SetLimit(mostWaiting)
	return s
}

// Send returns at once, whatever the receiver does.
func (s *webhookSender[Data]) Send(to config.Webhook, event webhookEvent[Data]) {
	started := s.deliveries.TryGo(func() error {
		if err := s.deliver(to, event); err != nil {
			s.lost(event.ID, err)
		}
		return nil
	})
	if !started {
		s.lost(event.ID, fmt.Errorf("%d events are already waiting for the receiver", mostWaiting))
	}
}

// Close gives the events that are still waiting a little time, and drops the rest.
func (s *webhookSender[Data]) Close() {
	defer time.AfterFunc(2*time.Second, s.stop).Stop()
	_ = s.deliveries.Wait() // a delivery reports to lost instead
	s.stop()
}

func (s *webhookSender[Data]) deliver(to config.Webhook, event webhookEvent[Data]) error {
	body, err := json.Marshal(event)
	if err != nil {
		return err
	}
	again := func(error) remote.Advice { return remote.Advice{Attempts: attempts} }
	_, err = remote.Retry(s.running, s.firstPause, again, func() (none struct{}, _ error) { return none, s.post(to, event.ID, body) })
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err // the URL may hold a secret
	}
	return err
}

func (s *webhookSender[Data]) post(to config.Webhook, id string, body []byte) error {
	request, err := http.NewRequestWithContext(s.running, http.MethodPost, string(to.URL), bytes.NewReader(body))
	if err != nil {
		return err
	}
	now := strconv.FormatInt(time.Now().Unix(), 10)
	mac := hmac.New(sha256.New, to.Key())
	fmt.Fprintf(mac, "%s.%s.%s", id, now, body)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Webhook-Id", id)
	request.Header.Set("Webhook-Timestamp", now)
	request.Header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the receiver answered HTTP %d", response.StatusCode)
	}
	return nil
}
