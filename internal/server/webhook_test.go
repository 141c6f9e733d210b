package server

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/internal/config"
)

func start(t *testing.T, receive http.HandlerFunc) (*webhookSender[int], config.Webhook, chan error) {
	receiver, lost := httptest.NewServer(receive), make(chan error, 2*mostWaiting)
	t.Cleanup(receiver.Close)
	s := newWebhookSender[int](func(_ string, cause error) { lost <- cause })
	s.firstPause = time.Millisecond
	return s, config.Webhook{URL: config.Trimmed(receiver.URL + "/SECRET"), Secret: "k"}, lost
}

func TestAnEventIsSentAgainUnderItsIDUntilItIsTaken(t *testing.T) {
	var tries atomic.Int32
	taken := make(chan string)
	s, to, lost := start(t, func(w http.ResponseWriter, r *http.Request) {
		if tries.Add(1) < 3 {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		taken <- r.Header.Get("Webhook-Id")
	})
	s.Send(to, webhookEvent[int]{ID: "a"})
	id := <-taken
	if s.Close(); id != "a" || len(lost) > 0 {
		t.Errorf("took %s, lost %d", id, len(lost))
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	var tries atomic.Int32
	s, to, lost := start(t, func(w http.ResponseWriter, r *http.Request) {
		tries.Add(1)
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	})
	s.Send(to, webhookEvent[int]{ID: "a"})
	if cause := <-lost; !strings.Contains(cause.Error(), "307") || tries.Load() != attempts {
		t.Errorf("%d tries: %v", tries.Load(), cause)
	}
}

func TestAReceiverThatHangsHoldsNobodyUp(t *testing.T) {
	released := make(chan struct{})
	defer close(released)
	s, to, lost := start(t, func(http.ResponseWriter, *http.Request) { <-released })
	for range mostWaiting + 1 {
		s.Send(to, webhookEvent[int]{ID: "a"})
	}
	if cause := <-lost; !strings.Contains(cause.Error(), "already waiting") {
		t.Error(cause)
	}
	s.Close()
	for range mostWaiting {
		if cause := <-lost; strings.Contains(cause.Error(), "SECRET") {
			t.Fatal(cause)
		}
	}
}
