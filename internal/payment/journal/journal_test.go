package journal

import (
	"bytes"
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

	"github.com/pinbuy/pinbuy/internal/rail/letmebuy/class"
	"github.com/pinbuy/pinbuy/pin"
)

var account = Account{Network: pin.Sandbox, Mint: class.Mint}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func begin(t *testing.T, j *Journal, id string) Record {
	t.Helper()
	r, _, err := j.Begin(Record{Key: Key{ID: id}, Attempt: 1, Pin: &pin.Pin{Network: pin.Sandbox, Mint: class.Mint}})
	must(t, err)
	return r
}

func sign(t *testing.T, j *Journal, id string, amount uint64) Record {
	t.Helper()
	r := begin(t, j, id)
	must(t, j.Reserve(&r, amount, nil, 0))
	signed := Signed{Bytes: []byte(id)}
	copy(signed.Signature[:], id)
	must(t, j.Commit(&r, signed))
	return r
}

func pay(t *testing.T, j *Journal, id string, amount uint64) {
	t.Helper()
	r := sign(t, j, id, amount)
	must(t, j.Finish(&r, End{SpentRaw: amount}))
}

func usage(t *testing.T, j *Journal) Usage {
	t.Helper()
	usages, err := j.Usages(pin.Sandbox)
	must(t, err)
	return usages[class.Mint]
}

func TestEveryWriteIsACompareAndSet(t *testing.T) {
	j := New(t.TempDir())
	r := begin(t, j, "a")
	if err := j.Commit(&r, Signed{}); err == nil {
		t.Error("signed with no reservation")
	}
	must(t, j.Reserve(&r, 1, nil, 0))
	for attempt := range uint64(4) {
		if _, _, err := j.Begin(Record{Key: r.Key, Attempt: attempt}); !errors.Is(err, ErrLost) {
			t.Errorf("attempt %d beside an open one: %v", attempt, err)
		}
	}
	stale := r
	must(t, j.Commit(&r, Signed{}))
	if err := j.Finish(&stale, End{}); !errors.Is(err, ErrLost) {
		t.Errorf("a signed attempt was closed as unsigned: %v", err)
	}
	twin := begin(t, j, "b")
	must(t, j.Reserve(&twin, 1, nil, 0))
	if err := j.Commit(&twin, Signed{}); !errors.Is(err, ErrDuplicate) || twin.Signed != nil {
		t.Errorf("one signature for two requests: %v", err)
	}
}

func TestTheWindowRollsAndReservationsDoNot(t *testing.T) {
	j, now := New(t.TempDir()), time.Unix(1_800_000_000, 0)
	j.now = func() time.Time { return now }
	sign(t, j, "open", 7)
	random := rand.New(rand.NewPCG(1, 2))
	payments := map[time.Time]uint64{}
	for i := range 100 {
		now = now.Add(time.Duration(1+random.IntN(12*3600)) * time.Second)
		if amount := random.Uint64N(1000); i%10 < 6 {
			pay(t, j, fmt.Sprint(i), amount)
			payments[now] = amount
		}
		want := Usage{ReservedRaw: 7}
		for at, amount := range payments {
			if now.Sub(at) <= window {
				want.SpentRaw += amount
			}
		}
		if got := usage(t, j); got != want {
			t.Fatalf("step %d: %+v, want %+v", i, got, want)
		}
	}
}

func TestTotalsSurviveOverflowAndAClockSetBack(t *testing.T) {
	j := New(t.TempDir())
	pay(t, j, "a", math.MaxUint64)
	j.now = func() time.Time { return time.Now().Add(-100 * time.Hour) }
	pay(t, j, "b", 2)
	var over *OverError
	if err := j.Fits(1, []Limit{{account, math.MaxUint64 - 1}}); !errors.As(err, &over) || over.SpentRaw != math.MaxUint64 {
		t.Errorf("%v, %+v", err, over)
	}
}

func TestALockedPurchaseNeedsTheWalletToItself(t *testing.T) {
	j := New(t.TempDir())
	rival, locked := sign(t, j, "rival", 1), begin(t, j, "locked")
	locked.Locked = true
	for range 2 { // in flight, then settled since the turn was taken
		if err := j.Reserve(&locked, 1, nil, 0); !errors.Is(err, ErrBusy) {
			t.Fatal(err)
		}
		_ = j.Finish(&rival, End{})
	}
	must(t, j.Reserve(&locked, 1, nil, 1))
	plain := begin(t, j, "plain")
	if err := j.Reserve(&plain, 1, nil, 1); !errors.Is(err, ErrBusy) {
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
			pay(t, j, "first", 1)
			r := begin(t, j, "last")
			must(t, j.Reserve(&r, 1, nil, 0))
			earlier, err := os.ReadFile(j.path())
			must(t, err)
			must(t, j.Commit(&r, Signed{}))
			now, err := os.ReadFile(j.path())
			must(t, errors.Join(err, os.Remove(j.path())))
			if damaged := damage(now, earlier); damaged != nil {
				must(t, os.WriteFile(j.path(), damaged, 0o600))
			}
			_, reading := j.Open()
			_, _, writing := j.Begin(Record{Key: r.Key, Attempt: 1})
			if !errors.Is(reading, ErrDamaged) || !errors.Is(writing, ErrDamaged) {
				t.Errorf("reading: %v\nwriting: %v", reading, writing)
			}
		})
	}
}

func TestANewerVersionIsRefused(t *testing.T) {
	j := New(t.TempDir())
	must(t, j.update(func(tx *bolt.Tx) error { return meta.in(tx).Put([]byte("version"), number(version+1)) }))
	if _, err := j.Open(); err == nil || !strings.Contains(err.Error(), "upgrade buyer") {
		t.Error(err)
	}
}

func TestReadingCreatesNoJournal(t *testing.T) {
	j := New(filepath.Join(t.TempDir(), "home"))
	r, err := j.Latest(Key{ID: "a"})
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
	must(t, j.Each(func(r Record) bool {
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
		a, b, c := begin(t, j, "a"), begin(t, j, "b"), begin(t, j, "c")
		// together queues changes, in order, behind a slow commit.
		together := func(changes ...func() error) (commits int, errs []error) {
			before, slow := j.marked(), make(chan error)
			go j.writes.Commit(nil, func([]*write) error { return <-slow }) //nolint:errcheck // It is what slow sends.
			errs = make([]error, len(changes))
			for i, change := range changes {
				synctest.Wait()
				go func() { errs[i] = change() }()
			}
			synctest.Wait()
			slow <- nil
			synctest.Wait()
			return j.marked() - before, errs
		}
		reserve := func(r *Record) func() error {
			return func() error { return j.Reserve(r, 1, []Limit{{account, 2}}, 0) }
		}
		if commits, errs := together(reserve(&a), reserve(&b)); commits != 1 || errors.Join(errs...) != nil {
			t.Fatalf("%d commits, %v", commits, errs)
		}
		commit := func(r *Record) func() error { return func() error { return j.Commit(r, Signed{}) } }
		_, errs := together(commit(&a), commit(&b), reserve(&c))
		if _, over := errors.AsType[*OverError](errs[2]); errs[0] != nil || !errors.Is(errs[1], ErrDuplicate) || !over {
			t.Fatal(errs)
		}
		for _, want := range []Record{a, b, c} {
			got, err := j.Latest(want.Key)
			if err != nil || got.Revision != want.Revision || (got.Signed != nil) != (want.Key == a.Key) {
				t.Errorf("%s is stored as %+v (%v)", want.Key, got, err)
			}
		}
	})
}
