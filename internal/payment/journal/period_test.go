package journal

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
)

// downgrade takes from a journal what version 3 added.
func downgrade(t *testing.T, j *Journal) {
	t.Helper()
	must(t, j.update(ctx, func(tx *bolt.Tx) (err error) {
		for _, name := range tablesFrom(tx, sellerPrefix) {
			err = errors.Join(err, spending.in(tx).DeleteBucket([]byte(name)))
		}
		all, _ := j.reservations(tx, 0)
		for _, r := range all {
			s, _ := j.latest(tx, r.Key)
			r.Scopes = slices.DeleteFunc(r.Scopes, func(name string) bool { return strings.HasPrefix(name, sellerPrefix) })
			r.Life = nil
			err = errors.Join(err, put(reserved.in(tx), number(s.Seq), r))
		}
		return errors.Join(err, tx.DeleteBucket([]byte(times)), tx.DeleteBucket([]byte(refusals)), tx.DeleteBucket([]byte(abandoned)),
			meta.in(tx).Put([]byte("version"), number(2)))
	}))
}

func TestAPeriodHoldsItsAttemptsWhateverTheClockDid(t *testing.T) {
	j, random := New(t.TempDir()), rand.New(rand.NewPCG(1, 2))
	day := func(n int) time.Time { return noon.AddDate(0, 0, n) }
	began := map[string]time.Time{}
	for i, n := range random.Perm(90) {
		j.now = func() time.Time { return day(n) }
		begin(t, j, fmt.Sprint(i))
		began[fmt.Sprint(i)] = day(n)
	}
	check := func(indexed bool) {
		t.Helper()
		for period, want := range map[Period]int{
			{}: 90, {Since: day(10)}: 80, {Before: day(30)}: 30, {day(5), day(65)}: 60, {day(7), day(7)}: 0, {Since: day(99)}: 0,
		} {
			seen := map[string]bool{}
			must(t, j.Within(ctx, period, func(s payment.State) bool {
				if !period.Holds(began[s.Key.ID]) || seen[s.Key.ID] {
					t.Errorf("%v: visited %s, of %s", period, s.Key.ID, s.At)
				}
				seen[s.Key.ID] = true
				return true
			}))
			read, err := j.Count(ctx, period)
			if err != nil || len(seen) != want || indexed && read != want {
				t.Errorf("%v: visited %d and read %d, want %d (%v)", period, len(seen), read, want, err)
			}
		}
	}
	check(true)
	downgrade(t, j)
	check(false)
	must(t, j.update(ctx, func(*bolt.Tx) error { return nil }))
	check(true)
}

func TestASellersTotalCoversWhatAnOlderJournalPaid(t *testing.T) {
	j := New(t.TempDir())
	buy := func(id, seller string, amount uint64, more ...payment.Event) {
		open := opened(id, 1)
		open.Order.Asked.Seller = seller
		events := []payment.Event{open, pinned(amount), reserving(payment.Reservation{}), released(id)}
		must(t, apply(j, id, append(events, more...)...))
	}
	buy("old", "cafe", 1, payment.Abandoned{Attempt: 1, ChainTime: noon.Add(-30 * time.Hour)})
	buy("paid", "cafe", 2, payment.Abandoned{Attempt: 1, ChainTime: noon})
	buy("elsewhere", "bar", 4, payment.Abandoned{Attempt: 1, ChainTime: noon})
	buy("open", "cafe", 8)
	downgrade(t, j)
	begin(t, j, "upgrades")
	got, err := j.Usage(ctx, payment.DailyScope{Network: pin.Sandbox, Mint: budget.Mint, Seller: "cafe"}, noon)
	if err != nil || got.SpentRaw != 2 || got.ReservedRaw != 8 {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestAHugeMarkIsNotReadAndIsNotDamage(t *testing.T) {
	j := New(t.TempDir())
	begin(t, j, "a")
	must(t, os.Truncate(j.markPath(), 1<<20))
	if _, err := j.Open(ctx); err == nil || errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), "the limit is 64") {
		t.Error(err)
	}
	must(t, os.Remove(j.markPath()))
	begin(t, j, "b")
}

func TestDocumentsCannotReachTheJournalsOwnBuckets(t *testing.T) {
	j := New(t.TempDir())
	for _, name := range buckets {
		err := j.ChangeDocuments(ctx, func(d payment.Documents) error { return d.Put(payment.Table(name), "a", []byte("1")) })
		if err == nil {
			t.Errorf("a document was put in %s", name)
		}
	}
}

func TestASellersPaymentDatedInTheFutureCountsForOneMoreDay(t *testing.T) {
	j, atCafe := New(t.TempDir()), func(id string) payment.Opened {
		open := opened(id, 1)
		open.Order.Asked.Seller = "cafe"
		return open
	}
	must(t, apply(j, "a", atCafe("a"), pinned(3), reserving(payment.Reservation{}), released("a"),
		payment.Abandoned{Attempt: 1, ChainTime: noon.AddDate(1, 0, 0)}))
	must(t, apply(j, "b", atCafe("b"), pinned(1)))
	limits := []payment.DailyLimit{{Scope: atCafe("b").Order.Asked.SellerScope(), TotalRaw: 3}}
	for _, hours := range []time.Duration{0, 23, 25} {
		err := apply(j, "b", reserving(payment.Reservation{Limits: limits, ChainTime: noon.Add(hours * time.Hour)}))
		if (err == nil) != (hours > 24) {
			t.Errorf("after %d hours: %v", hours, err)
		}
	}
}
