package journal

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/pinbuy/pinbuy/internal/payment"
)

func failUnpinned(t *testing.T, j *Journal, id string, attempt payment.Attempt) {
	t.Helper()
	must(t, apply(j, id, opened(id, attempt), payment.Closed{Attempt: attempt, End: payment.End{Kind: payment.Unavailable}}))
}

func TestOnlyTheLatestUnpinnedRecordsAreKept(t *testing.T) {
	j := New(t.TempDir())
	j.maxUnpinned = 2
	must(t, j.RecordEvents(ctx, true))
	failUnpinned(t, j, "paid", 1)
	second := pinned(1)
	second.Attempt = 2
	must(t, apply(j, "paid", opened("paid", 2), second, payment.Reserved{Attempt: 2},
		payment.Released{Attempt: 2, Signed: released("paid").Signed}, payment.Abandoned{Attempt: 2}))
	pinAndRefuse(t, j, "pinned", 1, 5)
	failUnpinned(t, j, "pinned", 2)
	failUnpinned(t, j, "pinned", 3)
	failUnpinned(t, j, "retried", 1)
	failUnpinned(t, j, "retried", 2)
	for _, id := range []string{"a", "b", "c"} {
		failUnpinned(t, j, id, 1)
	}

	for _, period := range []Period{{}, {Since: noon.AddDate(-50, 0, 0)}} {
		want := []string{"c+0", "b+0", "pinned+0", "pinned+0", "paid+0"}
		if got := records(t, j, period); !slices.Equal(got, want) {
			t.Errorf("records %v, want %v", got, want)
		}
	}
	if ids, err := j.IDs(ctx, ""); err != nil || !slices.Equal(ids, []string{"c", "b", "pinned", "paid"}) {
		t.Errorf("ids %v, %v", ids, err)
	}
	if err := apply(j, "paid", opened("paid", 3)); !errors.Is(err, payment.ErrUsedUp) {
		t.Errorf("an id that paid after an outage: %v", err)
	}
	next, err := j.Apply(ctx, payment.Key{ID: "pinned"}, opened("pinned", 4))
	if err != nil || next.FirstPin.PriceRaw != 5 {
		t.Errorf("an id that was pinned before an outage: %+v, %v", next, err)
	}
	begin(t, j, "retried")

	events, err := j.Events(ctx, 0, 99)
	must(t, err)
	for _, event := range events {
		must(t, j.RemoveEvents(ctx, []uint64{event.Number}))
	}
	if status, err := j.Outbox(ctx); err != nil || status.Waiting != 0 || status.Dropped != 5 {
		t.Errorf("the events of the 5 removed records: %+v, %v", status, err)
	}
}

func TestUnpinnedAttemptsUnderNewIDsStopGrowingTheFile(t *testing.T) {
	j := New(t.TempDir())
	j.maxUnpinned = 20
	sizeAfter := func(round string) int64 {
		for i := range 150 {
			failUnpinned(t, j, fmt.Sprint(round, i), 1)
		}
		info, err := os.Stat(j.path())
		must(t, err)
		return info.Size()
	}
	if first, second := sizeAfter("a"), sizeAfter("b"); second > first {
		t.Errorf("it grew from %d to %d bytes", first, second)
	}
}
