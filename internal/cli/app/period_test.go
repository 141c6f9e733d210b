package app

import (
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/internal/payment/journal"
)

func TestAMonthOrDayIsTakenWhole(t *testing.T) {
	now := time.Date(2026, 12, 2, 12, 0, 0, 0, time.UTC)
	for typed, want := range map[string]string{
		"2026-11":                   "from 2026-11-01 00:00:00 UTC to 2026-11-30 23:59:59 UTC",
		" 2026-2-28 ":               "from 2026-02-28 00:00:00 UTC to 2026-02-28 23:59:59 UTC",
		"2026-11-30T09:00:00+01:00": "from 2026-11-30 08:00:00 UTC to 2026-11-30 08:00:00 UTC",
		"2026-11-30 09:00:00":       "from 2026-11-30 09:00:00 UTC to 2026-11-30 09:00:00 UTC",
		"36H":                       "from 2026-12-01 00:00:00 UTC to 2026-11-30 23:59:59 UTC",
		"01/02/2026":                "",
		"2026-02-30":                "",
		"-1h":                       "",
	} {
		start, end, err := spanOf(typed, now)
		if got := DescribePeriod(journal.Period{Since: start, Before: end}); (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%q is %s, %v", typed, got, err)
		}
	}
}
