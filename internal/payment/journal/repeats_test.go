package journal

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
)

func removeNothing(payment.State) error { return nil }

// pinAndRefuse runs an attempt that pins an amount and is refused.
func pinAndRefuse(t *testing.T, j *Journal, id string, attempt payment.Attempt, amount uint64) payment.State {
	t.Helper()
	p := pinned(amount)
	p.Attempt = attempt
	must(t, apply(j, id, opened(id, attempt), p))
	end := payment.End{Kind: payment.Refused, At: j.now(), Mismatches: []pin.Refusal{{Field: pin.FieldPrice}}}
	s, err := j.Apply(ctx, payment.Key{ID: id},
		payment.Closed{Attempt: attempt, End: end}, payment.Merged{Attempt: attempt, RemoveFiles: removeNothing})
	must(t, err)
	return s
}

func records(t *testing.T, j *Journal, period Period) (all []string) {
	must(t, j.Within(ctx, period, func(s payment.State) bool {
		all = append(all, fmt.Sprint(s.Key, "+", s.Repeats.Count))
		return true
	}))
	return all
}

func TestRepeatsOfARefusalShareOneRecordAnHour(t *testing.T) {
	j, now := New(t.TempDir()), noon
	j.now = func() time.Time { return now }
	must(t, j.RecordEvents(ctx, true))
	pinAndRefuse(t, j, "a", 1, 5)
	pinAndRefuse(t, j, "a", 2, 5)
	pinAndRefuse(t, j, "b", 1, 5)
	pinAndRefuse(t, j, "dearer", 1, 6)
	pinAndRefuse(t, j, "dearer", 2, 5) // its first pin, which bounds its later ones, is another
	now = now.Add(payment.RepeatWindow)
	pinAndRefuse(t, j, "later", 1, 5)
	pinAndRefuse(t, j, "a", 3, 5)
	for _, period := range []Period{{}, {Since: noon}} {
		if got, want := records(t, j, period), []string{"later+1", "dearer+0", "dearer+0", "a+2"}; !slices.Equal(got, want) {
			t.Errorf("records %v, want %v", got, want)
		}
	}
	ids, err := j.IDs(ctx, "")
	if err != nil || !slices.Equal(ids, []string{"a", "later", "dearer", "b"}) {
		t.Errorf("ids %v, %v", ids, err)
	}
	events, err := j.Events(ctx, 0, 99)
	var announced []string
	for _, e := range events {
		announced = append(announced, fmt.Sprint(e.Attempt.Key, ":", e.Attempt.Attempt))
	}
	if want := []string{"a:1", "b:1", "dearer:1", "dearer:2", "later:1", "a:3"}; err != nil || !slices.Equal(announced, want) {
		t.Errorf("announced %v, %v; want %v", announced, err, want)
	}
}

func TestAnIDThatSharesARecordIsStillBoundAndCanPay(t *testing.T) {
	j := New(t.TempDir())
	first := pinAndRefuse(t, j, "a", 1, 5)
	pinAndRefuse(t, j, "b", 1, 5)
	other := opened("b", 2)
	other.Order.Asked.Ask = "something else"
	if err := apply(j, "b", other); !errors.Is(err, payment.ErrOtherRequest) {
		t.Errorf("another request under the id: %v", err)
	}
	if err := apply(j, "b", opened("b", 1)); !errors.Is(err, payment.ErrOutOfOrder) {
		t.Errorf("its first attempt again: %v", err)
	}
	next, err := j.Apply(ctx, payment.Key{ID: "b"}, opened("b", 2))
	if err != nil || next.RecordedAs != nil || next.Seq == first.Seq || next.FirstPin.PriceRaw != 5 {
		t.Errorf("%+v, %v", next, err)
	}
	if kept, err := j.Latest(ctx, payment.Key{ID: "a"}); err != nil || kept.Phase() != payment.PhaseClosed || kept.Attempt != 1 {
		t.Errorf("the shared record became %+v, %v", kept, err)
	}
}

func TestNothingThatWasSignedIsEverMerged(t *testing.T) {
	j, merged := New(t.TempDir()), payment.Merged{Attempt: 1, RemoveFiles: removeNothing}
	sign(t, j, "open", 1)
	pay(t, j, "paid", 1, noon)
	begin(t, j, "discarded")
	end := payment.End{Kind: payment.Refused, Discarded: true, Mismatches: []pin.Refusal{{}}}
	must(t, apply(j, "discarded", payment.Closed{Attempt: 1, End: end}))
	for _, id := range []string{"open", "paid", "discarded"} {
		if apply(j, id, merged) == nil {
			t.Errorf("%s was accepted for merging", id)
		}
	}
}

func TestRepeatedDryRunsAndOutagesShareARecordToo(t *testing.T) {
	j := New(t.TempDir())
	for _, kind := range []payment.Kind{payment.Checked, payment.Unavailable} {
		for i := range 3 {
			id := fmt.Sprint(kind, i)
			begin(t, j, id)
			must(t, apply(j, id,
				payment.Closed{Attempt: 1, End: payment.End{Kind: kind}}, payment.Merged{Attempt: 1, RemoveFiles: removeNothing}))
		}
	}
	if got, want := records(t, j, Period{}), []string{"unavailable0+2", "checked0+2"}; !slices.Equal(got, want) {
		t.Errorf("records %v, want %v", got, want)
	}
}
