package journal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

var (
	budget = payment.DailyScope{Network: pin.Sandbox, Mint: program.ClassMint}
	ctx    = context.Background()
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func opened(id string, attempt payment.Attempt) payment.Opened {
	return payment.Opened{Attempt: attempt, Key: payment.Key{ID: id}, Order: payment.Order{Asked: payment.Asked{Network: pin.Sandbox, Mint: program.ClassMint}}}
}

func pinned(amount uint64) payment.Pinned {
	return payment.Pinned{Attempt: 1, Pin: pin.Pin{Network: pin.Sandbox, Mint: program.ClassMint, PriceRaw: amount, Quantity: 1, BudgetRaw: amount}}
}

func reserving(terms payment.Reservation) payment.Reserved {
	return payment.Reserved{Attempt: 1, Reservation: terms}
}

func released(bytes string) payment.Released {
	e := payment.Released{Attempt: 1, Signed: payment.Signed{Bytes: []byte(bytes)}}
	copy(e.Signed.Signature[:], bytes)
	return e
}

func apply(j *Journal, id string, events ...payment.Event) error {
	_, err := j.Apply(ctx, payment.Key{ID: id}, events...)
	return err
}

func begin(t *testing.T, j *Journal, id string) {
	t.Helper()
	must(t, apply(j, id, opened(id, 1), pinned(1)))
}

func sign(t *testing.T, j *Journal, id string, amount uint64) {
	t.Helper()
	must(t, apply(j, id, opened(id, 1), pinned(amount), reserving(payment.Reservation{}), released(id)))
}

// pay counts an amount as spent at a time of the chain's.
func pay(t *testing.T, j *Journal, id string, amount uint64, at time.Time) {
	t.Helper()
	sign(t, j, id, amount)
	must(t, apply(j, id, payment.Abandoned{Attempt: 1, ChainTime: at}))
}

func usage(t *testing.T, j *Journal, at time.Time) payment.Usage {
	t.Helper()
	usages, err := j.Usages(ctx, pin.Sandbox, "", at)
	must(t, err)
	return usages[program.ClassMint]
}

func TestTheJournalItselfRefusesWhatNextDoes(t *testing.T) {
	j := New(t.TempDir())
	begin(t, j, "a")
	closed := payment.Closed{Attempt: 1, End: payment.End{Kind: payment.Unavailable}}
	for _, step := range []struct {
		event payment.Event
		want  error
	}{
		{released("a"), payment.ErrOutOfOrder},
		{reserving(payment.Reservation{}), nil},
		{opened("a", 1), payment.ErrOutOfOrder},
		{opened("a", 2), payment.ErrOutOfOrder},
		{released("a"), nil},
		{released("other bytes"), payment.ErrOutOfOrder},
		{closed, payment.ErrOutOfOrder},
		{payment.Verdict{Attempt: 1}, payment.ErrInvalid},
		{payment.Abandoned{Attempt: 1}, nil},
		{closed, payment.ErrOutOfOrder},
		{opened("a", 2), payment.ErrUsedUp},
	} {
		if err := apply(j, "a", step.event); !errors.Is(err, step.want) {
			t.Fatalf("%T: %v, want %v", step.event, err, step.want)
		}
	}
	if err := apply(j, "b", opened("a", 1)); !errors.Is(err, payment.ErrInvalid) {
		t.Errorf("a used id was opened under another key: %v", err)
	}
	begin(t, j, "b")
	if err := apply(j, "b", reserving(payment.Reservation{}), released("a")); !errors.Is(err, payment.ErrSameBytes) {
		t.Errorf("one signature for two requests: %v", err)
	}
	if s, _ := j.Latest(ctx, payment.Key{ID: "b"}); s.Phase() != payment.PhasePinned {
		t.Errorf("half of a refused change was saved: %+v", s)
	}
}

func TestTheWindowRollsOnTheChainsTimeAndReservationsDoNot(t *testing.T) {
	j, now := New(t.TempDir()), time.Unix(1_800_000_000, 0)
	random := rand.New(rand.NewPCG(1, 2))
	j.now = func() time.Time { return now.AddDate(0, 0, random.IntN(800)-400) } // never to be trusted
	sign(t, j, "open", 7)
	payments := map[time.Time]uint64{}
	for i := range 100 {
		now = now.Add(time.Duration(1+random.IntN(12*3600)) * time.Second)
		if amount := random.Uint64N(1000); i%10 < 6 {
			pay(t, j, fmt.Sprint(i), amount, now)
			payments[now] = amount
		}
		want := payment.Usage{ReservedRaw: 7}
		for at, amount := range payments {
			if now.Sub(at) <= payment.Window {
				want.SpentRaw += amount
			}
		}
		if got := usage(t, j, now); got != want {
			t.Fatalf("step %d: %+v, want %+v", i, got, want)
		}
	}
}

func TestAPaymentDatedInTheFutureCountsForOneMoreDay(t *testing.T) {
	j, now := New(t.TempDir()), time.Unix(1_800_000_000, 0)
	pay(t, j, "old", 1, now.Add(-30*time.Hour))
	pay(t, j, "a", 2, now.AddDate(1, 0, 0))
	pay(t, j, "b", 1, now) // which is filed behind it
	begin(t, j, "c")
	for _, try := range []struct {
		after time.Duration
		fits  bool
	}{{0, false}, {23 * time.Hour, false}, {25 * time.Hour, true}} {
		terms := payment.Reservation{Limits: []payment.DailyLimit{{Scope: budget, TotalRaw: 3}}, ChainTime: now.Add(try.after)}
		if err := apply(j, "c", reserving(terms)); (err == nil) != try.fits {
			t.Errorf("after %s: %v", try.after, err)
		}
	}
}

func TestANodeWithTheWrongTimeNeitherFreesNorFreezesATotal(t *testing.T) {
	for _, skew := range []time.Duration{-48 * time.Hour, -2 * time.Hour, 365 * 24 * time.Hour} {
		j, now := New(t.TempDir()), time.Unix(1_800_000_000, 0)
		j.now = func() time.Time { return now }
		ask := func(id string, chainTime time.Time) {
			begin(t, j, id)
			over := payment.Reservation{Limits: []payment.DailyLimit{{Scope: budget}}, ChainTime: chainTime}
			if apply(j, id, reserving(over)) == nil {
				t.Fatal("it fits a total of nothing")
			}
		}
		ask("before", now)
		pay(t, j, "a", 2, now.Add(max(skew, 0)))
		ask("wrong", now.Add(skew))
		ask("after", now)
		if soon, later := usage(t, j, now.Add(23*time.Hour)), usage(t, j, now.Add(25*time.Hour)); soon.SpentRaw != 2 || later.SpentRaw != 0 {
			t.Errorf("off by %s: %d spent after 23 hours, %d after 25", skew, soon.SpentRaw, later.SpentRaw)
		}
	}
}

func TestAbandoningThroughANodeThatLagsStillCounts(t *testing.T) {
	j, now := New(t.TempDir()), time.Unix(1_800_000_000, 0)
	j.now = func() time.Time { return now }
	signed := released("a")
	signed.Signed.ChainTime = now
	must(t, apply(j, "a", opened("a", 1), pinned(2), reserving(payment.Reservation{ChainTime: now}), signed,
		payment.Abandoned{Attempt: 1, ChainTime: now.Add(-48 * time.Hour)}))
	if u := usage(t, j, now.Add(23*time.Hour)); u.SpentRaw != 2 {
		t.Errorf("%+v", u)
	}
}

func TestTotalsSurviveOverflowAndALateSettlement(t *testing.T) {
	j, now := New(t.TempDir()), time.Unix(1_800_000_000, 0)
	pay(t, j, "a", math.MaxUint64, now)
	pay(t, j, "b", 2, now.Add(-100*time.Hour))
	var over *payment.OverError
	terms := payment.Reservation{Limits: []payment.DailyLimit{{Scope: budget, TotalRaw: math.MaxUint64 - 1}}, ChainTime: now}
	if err := j.Fits(ctx, 1, terms); !errors.As(err, &over) || over.SpentRaw != math.MaxUint64 {
		t.Errorf("%v, %+v", err, over)
	}
}

func TestALockedPurchaseNeedsTheWalletToItself(t *testing.T) {
	j := New(t.TempDir())
	sign(t, j, "other", 1)
	locked := opened("locked", 1)
	locked.Order.Exclusive = true
	must(t, apply(j, "locked", locked, pinned(1)))
	// It is in flight, then abandoned but still able to land, then dead since the balances were read.
	dead := payment.Outlived{Attempt: 1, Horizon: receipt.Horizon{Height: 1 << 40, Slot: 1 << 40}}
	for _, event := range []payment.Event{payment.Noted{Attempt: 1}, payment.Abandoned{Attempt: 1}, dead} {
		must(t, apply(j, "other", event))
		if err := apply(j, "locked", reserving(payment.Reservation{})); !errors.Is(err, payment.ErrWalletBusy) {
			t.Fatal(err)
		}
	}
	must(t, apply(j, "locked", reserving(payment.Reservation{Settled: 1})))
	begin(t, j, "plain")
	if err := apply(j, "plain", reserving(payment.Reservation{Settled: 1})); !errors.Is(err, payment.ErrWalletBusy) {
		t.Errorf("a purchase beside a locked one: %v", err)
	}
}

func TestRow54DamageIsNeverAFreshStart(t *testing.T) {
	page := os.Getpagesize()
	for name, damage := range map[string]func(now, earlier []byte) []byte{
		"deleted":       func(_, _ []byte) []byte { return nil },
		"emptied":       func(b, _ []byte) []byte { return b[:0] },
		"cut to 100":    func(b, _ []byte) []byte { return b[:100] },
		"cut to 16 KiB": func(b, _ []byte) []byte { return b[:16<<10] },
		"zeroed":        func(b, _ []byte) []byte { return make([]byte, len(b)) },
		"pages zeroed":  func(b, _ []byte) []byte { clear(b[2*page:]); return b },
		"edited":        func(b, _ []byte) []byte { return bytes.ReplaceAll(b, []byte(`"last"`), []byte(`"lost"`)) },
		"restored":      func(_, earlier []byte) []byte { return earlier },
		"newest header": func(b, earlier []byte) []byte {
			for _, at := range []int{0, page} {
				if !bytes.Equal(b[at:at+page], earlier[at:at+page]) {
					clear(b[at : at+page])
				}
			}
			return b
		},
	} {
		t.Run(name, func(t *testing.T) {
			j := New(t.TempDir())
			pay(t, j, "first", 1, time.Now())
			begin(t, j, "last")
			must(t, apply(j, "last", reserving(payment.Reservation{})))
			earlier, err := os.ReadFile(j.path())
			must(t, err)
			must(t, apply(j, "last", released("bytes")))
			now, err := os.ReadFile(j.path())
			must(t, errors.Join(err, os.Remove(j.path())))
			if damaged := damage(now, earlier); damaged != nil {
				must(t, os.WriteFile(j.path(), damaged, 0o600))
			}
			_, reading := j.Open(ctx)
			writing := apply(j, "last", opened("last", 1))
			if !errors.Is(reading, ErrDamaged) || !errors.Is(writing, ErrDamaged) {
				t.Errorf("reading: %v\nwriting: %v", reading, writing)
			}
		})
	}
}

func TestANewerVersionIsRefused(t *testing.T) {
	j := New(t.TempDir())
	must(t, j.update(ctx, func(tx *bolt.Tx) error { return meta.in(tx).Put([]byte("version"), number(version+1)) }))
	if _, err := j.Open(ctx); err == nil || !strings.Contains(err.Error(), "upgrade buyer") {
		t.Error(err)
	}
}

func TestReadingCreatesNoJournal(t *testing.T) {
	j := New(filepath.Join(t.TempDir(), "home"))
	r, err := j.Latest(ctx, payment.Key{ID: "a"})
	if _, missing := os.Stat(j.home); err != nil || r.Attempt != 0 || missing == nil {
		t.Errorf("%+v, %v, %v", r, err, missing)
	}
}

func TestEachVisitsAllNewestFirst(t *testing.T) {
	j := New(t.TempDir())
	j.now = func() time.Time { return time.Unix(1_800_000_000, 0) }
	for i := range 60 {
		begin(t, j, fmt.Sprint(i))
	}
	next, later := uint64(60), time.Unix(math.MaxInt32, 0)
	must(t, j.Each(ctx, func(r payment.State) bool {
		if r.Seq != next || !r.At.Before(later) {
			t.Errorf("record %d at %s, want %d before %s", r.Seq, r.At, next, later)
		}
		next, later = next-1, r.At
		return true
	}))
	if next != 0 {
		t.Errorf("%d were not visited", next)
	}
}

func TestConcurrentWritesShareACommitAndFailAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := New(t.TempDir())
		for _, id := range []string{"a", "b", "c"} {
			begin(t, j, id)
		}
		// together queues changes, in order, behind a slow commit.
		together := func(changes ...func() error) (commits int, errs []error) {
			before, _ := j.marked()
			slow := make(chan error)
			go j.writes.Commit(nil, func([]*write) error { return <-slow }) //nolint:errcheck // It is what slow sends.
			errs = make([]error, len(changes))
			for i, change := range changes {
				synctest.Wait()
				go func() { errs[i] = change() }()
			}
			synctest.Wait()
			slow <- nil
			synctest.Wait()
			after, _ := j.marked()
			return after - before, errs
		}
		reserve := func(id string) func() error {
			return func() error {
				return apply(j, id, reserving(payment.Reservation{Limits: []payment.DailyLimit{{Scope: budget, TotalRaw: 2}}}))
			}
		}
		if commits, errs := together(reserve("a"), reserve("b")); commits != 1 || errors.Join(errs...) != nil {
			t.Fatalf("%d commits, %v", commits, errs)
		}
		release := func(id string) func() error { return func() error { return apply(j, id, released("same")) } }
		_, errs := together(release("a"), release("b"), reserve("c"))
		if _, over := errors.AsType[*payment.OverError](errs[2]); errs[0] != nil || !errors.Is(errs[1], payment.ErrSameBytes) || !over {
			t.Fatal(errs)
		}
		for id, want := range map[string]payment.Phase{"a": payment.PhaseReleased, "b": payment.PhaseReserved, "c": payment.PhasePinned} {
			if got, err := j.Latest(ctx, payment.Key{ID: id}); err != nil || got.Phase() != want {
				t.Errorf("%s is stored as %+v (%v)", id, got, err)
			}
		}
	})
}
