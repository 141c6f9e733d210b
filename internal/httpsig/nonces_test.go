package httpsig

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	bolt "go.etcd.io/bbolt"
)

func noncePath(tb testing.TB) string { return filepath.Join(tb.TempDir(), "home", "nonces.db") }

func newStore(t *testing.T) *DurableNonces { return must(OpenNonces(noncePath(t), 0)) }

// memoryNonces spares the tests that are not about the store a sync for each request.
type memoryNonces struct{ sync.Map }

func (s *memoryNonces) Spend(n Nonce, _ int64) error {
	if _, spent := s.LoadOrStore(n.id(), true); spent {
		return ErrSpent
	}
	return nil
}

func nonce(i int, until int64) Nonce {
	return Nonce{ethAgent.KeyID(), strconv.Itoa(i), until - 1, until}
}

func TestSpendingAndPruning(t *testing.T) {
	s := newStore(t)
	s.keep = 0
	for _, step := range []struct {
		name  string
		nonce Nonce
		now   int64
		want  error
	}{
		{"fresh", nonce(1, 100), 10, nil},
		{"again", nonce(1, 100), 10, ErrSpent},
		{"with a later end", nonce(1, 150), 20, ErrSpent},
		{"another account's", Nonce{solAgent.KeyID(), "1", 99, 100}, 20, nil},
		{"another value", nonce(2, 200), 100, nil},
		{"kept through its last second", nonce(1, 150), 100, ErrSpent},
		{"pruning", nonce(3, 200), 101, nil},
		{"a slow replay after pruning", nonce(1, 100), 99, errUnrecorded},
		{"forgotten", nonce(1, 200), 101, nil},
		{"so is the other account's", Nonce{solAgent.KeyID(), "1", 199, 200}, 101, nil},
		{"a live one survives", nonce(2, 200), 101, ErrSpent},
	} {
		if err := s.Spend(step.nonce, step.now); !errors.Is(err, step.want) {
			t.Errorf("%s: got %v, want %v", step.name, err, step.want)
		}
	}
}

func TestMendingTheClockLocksNobodyOutAndAllowsNoReplay(t *testing.T) {
	const hour, start = 3600, 1_800_000_000
	for _, wrongBy := range []int64{365 * 24 * hour, 48 * hour, hour, -hour, -48 * hour} {
		// With keep at 0, the wrong clock saw more requests than the file keeps.
		for keep, mendedAt := range map[int]int64{keptNonces: start, 0: start + 2} {
			for _, began := range []int64{start - 100*hour, start + wrongBy} {
				s := must(OpenNonces(noncePath(t), began))
				s.keep = keep
				var used []Nonce
				for i, now := range []int64{start, start + wrongBy, start + wrongBy + 200, mendedAt} {
					used = append(used, Nonce{ethAgent.KeyID(), strconv.Itoa(i), now, now + 90})
					if err := s.Spend(used[i], now); err != nil {
						t.Errorf("wrong by %d, keeping %d, request %d: %v", wrongBy, keep, i, err)
					}
				}
				for _, n := range used {
					if s.Spend(n, n.Created) == nil {
						t.Errorf("wrong by %d, keeping %d: request %s passed twice", wrongBy, keep, n.Value)
					}
				}
			}
		}
	}
}

func TestOneOfFiftyCopiesPasses(t *testing.T) {
	s := newStore(t)
	v, r := newVerifier(s), signedOrder(t, ethAgent, testOrigin)
	var (
		group  sync.WaitGroup
		mu     sync.Mutex
		counts = map[Reason]int{}
	)
	for range 50 {
		group.Go(func() {
			got := verdict(v.Verify(r, order))
			mu.Lock()
			defer mu.Unlock()
			counts[got]++
		})
	}
	group.Wait()
	if counts[accepted] != 1 || counts[NonceReused] != 49 {
		t.Errorf("got %v", counts)
	}
}

func TestReplayAfterReopeningFails(t *testing.T) {
	path, r := noncePath(t), signedOrder(t, solAgent, testOrigin)
	for _, want := range []Reason{accepted, NonceReused} {
		if got := verdict(newVerifier(must(OpenNonces(path, 0))).Verify(r, order)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// inspect returns the file's commit count and how many nonces it holds.
func inspect(t *testing.T, s *DurableNonces) (commits, held int) {
	t.Helper()
	err := s.file.db().View(withTables(func(tb tables) error {
		commits, held = tb.spent.Tx().ID(), tb.spent.Stats().KeyN
		return tb.audit()
	}))
	if err != nil {
		t.Fatal(err)
	}
	return commits, held
}

func TestWaitingCallersShareOneCommit(t *testing.T) {
	s := newStore(t)
	before, _ := inspect(t, s)
	var fresh atomic.Int32
	synctest.Test(t, func(*testing.T) {
		queued, slow := &DurableNonces{file: s.file}, make(chan error)
		go queued.group.Commit(nil, func([]*spendCall) error { return <-slow }) //nolint:errcheck // It is what slow sends.
		synctest.Wait()
		for i := range 600 {
			go func() {
				if queued.Spend(nonce(i/2, 100), 10) == nil {
					fresh.Add(1)
				}
			}()
		}
		synctest.Wait()
		slow <- nil
		synctest.Wait()
	})
	replay := s.Spend(nonce(0, 100), 10) // commits nothing
	if after, held := inspect(t, s); after != before+1 || held != 300 || fresh.Load() != 300 || !errors.Is(replay, ErrSpent) {
		t.Errorf("%d commits, %d held, %d fresh, replay: %v", after-before, held, fresh.Load(), replay)
	}

	s.keep = 0
	err := s.Spend(nonce(-1, 200), 101)
	if _, held := inspect(t, s); err != nil || held != 1 {
		t.Errorf("%d held after pruning: %v", held, err)
	}
}

func TestProcessesShareOneFile(t *testing.T) {
	const variable, count = "HTTPSIG_TEST_NONCES", 60
	if path := os.Getenv(variable); path != "" {
		s := must(OpenNonces(path, 0))
		for i := range count {
			if err := s.Spend(nonce(i, 100), 10); err == nil {
				fmt.Printf("<%d>\n", i)
			} else if !errors.Is(err, ErrSpent) {
				t.Fatal(err)
			}
		}
		return
	}
	t.Setenv(variable, noncePath(t))
	var group sync.WaitGroup
	outputs := make([][]byte, 3)
	for i := range outputs {
		group.Go(func() {
			var err error
			if outputs[i], err = exec.Command(must(os.Executable()), "-test.run=^"+t.Name()+"$").CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, outputs[i])
			}
		})
	}
	group.Wait()
	for i := range count {
		if n := bytes.Count(bytes.Join(outputs, nil), fmt.Appendf(nil, "<%d>", i)); n != 1 {
			t.Errorf("nonce %d passed %d times", i, n)
		}
	}
}

func TestDamageIsNeverAFreshStart(t *testing.T) {
	page, id := os.Getpagesize(), nonce(1, 100).id()
	for name, c := range map[string]struct {
		damage     func([]byte) []byte
		whileInUse bool
	}{
		"emptied":        {func([]byte) []byte { return nil }, true},
		"cut to 100":     {func(b []byte) []byte { return b[:100] }, true},
		"cut to 4 pages": {func(b []byte) []byte { return b[:4*page] }, true},
		"zeroed":         {func(b []byte) []byte { clear(b); return b }, true},
		"data zeroed":    {func(b []byte) []byte { clear(b[2*page:]); return b }, true},
		"an id altered": {func(b []byte) []byte {
			b[bytes.LastIndex(b, id[:])+5] ^= 1
			return b
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			path := noncePath(t)
			s := must(OpenNonces(path, 0))
			if err := s.Spend(nonce(1, 100), 10); err != nil {
				t.Fatal(err)
			}
			saved := c.damage(must(os.ReadFile(path)))
			if err := os.WriteFile(path, saved, 0o600); err != nil {
				t.Fatal(err)
			}
			if _, err := OpenNonces(path, 0); err == nil || !strings.Contains(err.Error(), "damaged") {
				t.Errorf("opening: %v", err)
			}
			if c.whileInUse {
				if err := s.Spend(nonce(1, 100), 10); err == nil || !strings.Contains(err.Error(), "damaged") {
					t.Errorf("spending: %v", err)
				}
			}
			if !bytes.Equal(must(os.ReadFile(path)), saved) {
				t.Error("the file was written to")
			}
		})
	}
}

func TestFileDeletedWhileInUse(t *testing.T) {
	path := noncePath(t)
	v := newVerifier(must(OpenNonces(path, 0)))
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	if got := verdict(v.Verify(signedOrder(t, solAgent, testOrigin), order)); got != cannotVerify {
		t.Errorf("got %s", got)
	}
}

func TestALostFileAllowsNoReplay(t *testing.T) {
	for lost, c := range map[string]struct {
		path     func(string) string
		reopened int64 // seconds after the signer's clock read epoch
	}{
		"file, and a signer whose clock runs ahead": {filepath.Clean, -clockSkew},
		"folder": {filepath.Dir, 1},
	} {
		path, r := noncePath(t), signedOrder(t, solAgent, testOrigin)
		first := verdict(newVerifier(must(OpenNonces(path, 0))).Verify(r, order))
		must(0, os.RemoveAll(c.path(path)))
		v := newVerifier(must(OpenNonces(path, epoch.Unix()+c.reopened)))
		replay := verdict(v.Verify(r, order))
		must(0, solAgent.Sign(r, order, epoch.Add(time.Second)))
		if later := verdict(v.Verify(r, order)); first != accepted || replay != cannotVerify || later != accepted {
			t.Errorf("%s: first %s, replay %s, a later signature %s", lost, first, replay, later)
		}
	}
}

func TestOtherFormatsAreRefused(t *testing.T) {
	for want, change := range map[string]func(*bolt.Tx) error{
		"format 2":       func(tx *bolt.Tx) error { return tx.Bucket([]byte(formatBucket)).SetSequence(2) },
		"other database": func(tx *bolt.Tx) error { return tx.DeleteBucket([]byte(formatBucket)) },
	} {
		path := string(must(OpenNonces(noncePath(t), 0)).file)
		db := must(bolt.Open(path, 0, nil))
		if err := errors.Join(db.Update(change), db.Close()); err != nil {
			t.Fatal(err)
		}
		if _, err := OpenNonces(path, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkDurableNonces(b *testing.B) {
	for _, callers := range []int{1, 32} {
		b.Run(fmt.Sprint("callers=", callers), func(b *testing.B) {
			s := must(OpenNonces(noncePath(b), 0))
			var group sync.WaitGroup
			b.ResetTimer()
			for first := range callers {
				group.Go(func() {
					for i := first; i < b.N; i += callers {
						if err := s.Spend(nonce(i, 100), 10); err != nil {
							b.Error(err)
						}
					}
				})
			}
			group.Wait()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "nonces/s")
		})
	}
}
