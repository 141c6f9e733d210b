package journal

import (
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/internal/payment"
)

func TestAPendingAmountLapsesADayAfterItsLife(t *testing.T) {
	const day = payment.Window + 2*time.Minute
	for _, older := range []bool{false, true} {
		j := New(t.TempDir())
		signed := released("a")
		signed.Signed.ChainTime, signed.Signed.LastValidHeight = noon, 1000
		must(t, apply(j, "a", opened("a", 1), pinned(5), reserving(payment.Reservation{}), signed))
		if older {
			downgrade(t, j)
			begin(t, j, "upgrades")
		}
		for name, test := range map[string]struct {
			after  time.Duration
			height uint64
			fits   bool
		}{
			"at the last moment":           {day, 9999, false},
			"just after":                   {day + time.Second, 1183, true},
			"on a chain that stands still": {2 * day, 1182, false},
		} {
			wanted := payment.Reservation{
				Limits: []payment.DailyLimit{{Scope: budget, TotalRaw: 5}}, ChainTime: noon.Add(test.after), LastValidHeight: test.height,
			}
			if err := j.Fits(ctx, 1, wanted); (err == nil) != test.fits {
				t.Errorf("%s, in an older journal %v: %v", name, older, err)
			}
		}
	}
}

func TestAnAmountWithNoChainTimeIsNotFreedByAWrongClock(t *testing.T) {
	j := New(t.TempDir())
	j.now = func() time.Time { return noon.AddDate(-1, 0, 0) }
	sign(t, j, "a", 5)
	reserved := func(chainTime time.Time, want uint64) {
		t.Helper()
		if got := usage(t, j, chainTime).ReservedRaw; got != want {
			t.Errorf("at %v: %d, want %d", chainTime, got, want)
		}
	}
	reserved(noon, 5)
	reserved(time.Time{}, 5)
	j.now = func() time.Time { return noon }
	reserved(time.Time{}, 0) // where no node tells the time, there is only the machine's
	must(t, apply(j, "b", opened("b", 1), pinned(0), reserving(payment.Reservation{ChainTime: noon})))
	reserved(noon.Add(23*time.Hour), 5)
	reserved(noon.Add(25*time.Hour), 0)
}

func TestTheAbandonedAreIndexedAlsoInAnOlderJournal(t *testing.T) {
	j := New(t.TempDir())
	for _, id := range []string{"first", "open", "second"} {
		sign(t, j, id, 1)
		if id != "open" {
			must(t, apply(j, id, payment.Abandoned{Attempt: 1, ChainTime: noon}))
		}
	}
	for range 2 {
		found, err := j.Abandoned(ctx)
		if err != nil || len(found) != 2 || found[0].Key.ID != "first" || found[1].Key.ID != "second" {
			t.Errorf("%d were found, %v", len(found), err)
		}
		downgrade(t, j)
	}
}
