package app

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/payment/journal"
)

// AddSinceFlag gives a command --since, which sets the start of a period.
func AddSinceFlag(cmd *cobra.Command, period *journal.Period) {
	cmd.Flags().Func("since", "only attempts from this `time` on: a month or day in UTC (2026-11, 2026-11-30), "+
		"a moment (2026-11-30T09:00:00+01:00) or an age (36h)", func(typed string) (err error) {
		period.Since, _, err = spanOf(typed, time.Now())
		return errors.Join(err, checkPeriod(*period))
	})
}

// AddUntilFlag gives a command --until, which sets the end of a period.
func AddUntilFlag(cmd *cobra.Command, period *journal.Period) {
	cmd.Flags().Func("until", "only attempts up to this `time`, including the whole of a month or day", func(typed string) (err error) {
		_, period.Before, err = spanOf(typed, time.Now())
		return errors.Join(err, checkPeriod(*period))
	})
}

func checkPeriod(p journal.Period) error {
	if !p.Before.IsZero() && !p.Since.Before(p.Before) {
		return errors.New("--until is before --since, so nothing could be listed")
	}
	return nil
}

// spanOf returns the first moment of what was typed, and the first after it.
func spanOf(typed string, now time.Time) (start, end time.Time, _ error) {
	typed = strings.TrimSpace(typed)
	if age, err := time.ParseDuration(strings.ToLower(typed)); err == nil && age > 0 {
		return now.Add(-age), now.Add(-age), nil
	}
	if month, err := time.Parse("2006-1", typed); err == nil {
		return month, month.AddDate(0, 1, 0), nil
	}
	if day, err := time.Parse("2006-1-2", typed); err == nil {
		return day, day.AddDate(0, 0, 1), nil
	}
	moment := strings.Replace(strings.ToUpper(typed), " ", "T", 1)
	for _, spelling := range []string{moment, moment + "Z"} {
		if at, err := time.Parse(time.RFC3339, spelling); err == nil {
			return at, at.Truncate(time.Second).Add(time.Second), nil
		}
	}
	return start, end, errors.New("write the year first, as in 2026-11, 2026-11-30 or 2026-11-30T09:00:00Z, or an age such as 36h")
}

// DescribePeriod says exactly which moments a period holds.
func DescribePeriod(p journal.Period) string {
	const layout = "2006-01-02 15:04:05 UTC"
	from, to := "the start", "now"
	if !p.Since.IsZero() {
		from = p.Since.UTC().Format(layout)
	}
	if !p.Before.IsZero() {
		to = p.Before.Add(-time.Nanosecond).UTC().Format(layout)
	}
	return "from " + from + " to " + to
}
