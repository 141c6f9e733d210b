package journal

import (
	"errors"
	"fmt"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/payment"
)

func refuse(t *testing.T, j *Journal, id string) {
	t.Helper()
	must(t, apply(j, id, opened(id, 1), payment.Closed{Attempt: 1, End: payment.End{Kind: payment.Refused, Detail: id}}))
}

func waitingEvents(t *testing.T, j *Journal) (named []string) {
	t.Helper()
	events, err := j.Events(ctx, 0, 100)
	must(t, err)
	for _, event := range events {
		if event.Decision != nil {
			named = append(named, "decided "+event.Decision.Request)
		} else {
			named = append(named, fmt.Sprint(event.Attempt.Key, " open=", event.Open))
		}
	}
	return named
}

func TestEventsAreSavedWithTheirChangesWhileAWebhookListens(t *testing.T) {
	home := t.TempDir()
	j := New(home)
	refuse(t, j, "before")
	must(t, j.RecordEvents(ctx, true))

	j = New(home) // any process of the home records them
	refuse(t, j, "a")
	sign(t, j, "b", 1)
	must(t, j.AnnounceOpen(ctx, payment.Key{ID: "b"}))
	must(t, apply(j, "b", payment.Abandoned{Attempt: 1}))
	must(t, j.AnnounceOpen(ctx, payment.Key{ID: "b"}))
	closed := payment.Closed{Attempt: 1, End: payment.End{Kind: payment.Refused}}
	if err := apply(j, "rolled back", opened("rolled back", 1), closed, closed); !errors.Is(err, payment.ErrOutOfOrder) {
		t.Fatal(err)
	}
	must(t, j.ChangeAndAnnounce(ctx, func(payment.Documents) (*Decision, error) { return &Decision{Request: "c"}, nil }))
	must(t, j.RecordEvents(ctx, false))
	refuse(t, j, "after")
	if got := fmt.Sprint(waitingEvents(t, j)); got != "[a open=false b open=true b open=false decided c]" {
		t.Error(got)
	}

	must(t, j.RemoveEvents(ctx, []uint64{1, 3, 3, 99}))
	status, err := j.Outbox(ctx)
	must(t, err)
	if got := fmt.Sprint(waitingEvents(t, j)); got != "[b open=true decided c]" || status.Waiting != 2 {
		t.Error(got, status)
	}
}

func TestAFullOutboxDropsOnlyEventsThatSignedNothing(t *testing.T) {
	j := New(t.TempDir())
	must(t, j.RecordEvents(ctx, true))
	must(t, j.update(ctx, func(tx *bolt.Tx) error {
		return put(meta.in(tx), []byte(outboxStatusKey), OutboxStatus{Recording: true, Waiting: maxUnsignedEvents - 1})
	}))
	refuse(t, j, "fits")
	refuse(t, j, "dropped")
	sign(t, j, "paid", 1)
	must(t, apply(j, "paid", payment.Abandoned{Attempt: 1}))
	status, err := j.Outbox(ctx)
	must(t, err)
	if got := fmt.Sprint(waitingEvents(t, j)); got != "[fits open=false paid open=false]" || status.Dropped != 1 {
		t.Error(got, status)
	}
}
