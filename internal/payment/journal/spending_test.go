package journal

import (
	"testing"
	"time"
)

func TestADailyTotalFreesAsItsPaymentsAge(t *testing.T) {
	j, start := New(t.TempDir()), time.Unix(1_800_000_000, 0)
	pay(t, j, "old", 100, start)
	pay(t, j, "a", 5, start.Add(10*time.Hour))
	pay(t, j, "b", 7, start.Add(20*time.Hour))
	for amount, want := range map[uint64]time.Duration{1: 4 * time.Hour, 5: 4 * time.Hour, 6: 14 * time.Hour, 12: 14 * time.Hour, 13: 0} {
		wait, frees, err := j.UntilFreed(ctx, budget, amount, start.Add(30*time.Hour))
		if err != nil || wait != want || frees != (want > 0) {
			t.Errorf("%d frees in %s (%t, %v), want %s", amount, wait, frees, err, want)
		}
	}
}
