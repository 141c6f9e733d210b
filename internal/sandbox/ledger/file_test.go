package ledger_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"
	"golang.org/x/sync/errgroup"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
)

func TestProcessesShareOneChain(t *testing.T) {
	const processes, each = 16, 3
	if dir := os.Getenv("LEDGER_TEST_DIR"); dir != "" {
		w := open(t, ledger.Options{Dir: dir, Manual: true})
		for range each {
			w.do(buyer, espresso(func(p *program.Purchase) { p.Table = uint8(must(strconv.Atoi(os.Getenv("LEDGER_TEST_TABLE")))) }))
		}
		return
	}
	dir := filepath.Join(t.TempDir(), "new")
	var all errgroup.Group
	for table := range processes {
		all.Go(func() error {
			child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
			child.Env = append(os.Environ(), "LEDGER_TEST_DIR="+dir, fmt.Sprint("LEDGER_TEST_TABLE=", table))
			if out, err := child.CombinedOutput(); err != nil {
				return fmt.Errorf("%w: %s", err, out)
			}
			return nil
		})
	}
	if err := all.Wait(); err != nil {
		t.Fatal(err)
	}
	w := open(t, ledger.Options{Dir: dir})
	equal(t, "landed", len(must(w.Transactions())), processes*each)
	equal(t, "sales", w.store().TotalPurchases, processes*each)
	equal(t, "buyer", w.tokens(buyer), startTokens-processes*each*price)
}

func TestResetReachesAnOpenLedger(t *testing.T) {
	dir := t.TempDir()
	running := open(t, ledger.Options{Dir: dir})
	running.do(buyer, espresso())
	held := running.sign(buyer, espresso())
	open(t, ledger.Options{Dir: dir, Reset: true})
	equal(t, "buyer", running.tokens(buyer), startTokens)
	running.rejects(held, ledger.SendOptions{}, ledger.BlockhashNotFound)
}

func TestDamageIsNeverAFreshStart(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"emptied":       func([]byte) []byte { return nil },
		"cut at 100":    func(db []byte) []byte { return db[:100] },
		"cut at 16 KiB": func(db []byte) []byte { return db[:16<<10] },
		"text":          func([]byte) []byte { return bytes.Repeat([]byte("hello\n"), 9000) },
		"pages zeroed":  func(db []byte) []byte { clear(db[2*os.Getpagesize():]); return db },
		"one digit":     func(db []byte) []byte { return bytes.ReplaceAll(db, []byte(`"Landed":1`), []byte(`"Landed":2`)) },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			path := filepath.Join(dir, "ledger.db")
			running := open(t, ledger.Options{Dir: dir})
			running.do(buyer, espresso())
			broken := damage(must(os.ReadFile(path)))
			ok(os.WriteFile(path, broken, 0o600))

			_, opening := ledger.Open(ledger.Options{Dir: dir})
			for _, err := range []error{opening, running.Advance(1)} {
				if !errors.Is(err, ledger.ErrDamaged) || !strings.Contains(err.Error(), "buyer sandbox --reset") {
					t.Errorf("got %v", err)
				}
			}
			equal(t, "the file is left alone", bytes.Equal(must(os.ReadFile(path)), broken), true)
			open(t, ledger.Options{Dir: dir, Reset: true})
			running.do(buyer, espresso())
		})
	}
}

func TestStateBelongsToOneChain(t *testing.T) {
	dir := t.TempDir()
	open(t, ledger.Options{Dir: dir})
	_, err := ledger.Open(ledger.Options{Dir: dir, Genesis: solana.Hash{1}})
	equal(t, "refused", errors.Is(err, ledger.ErrDamaged), true)
}

func BenchmarkStoredPurchase(b *testing.B) {
	for _, history := range []int{20, 5_000} {
		b.Run(fmt.Sprint("after ", history), func(b *testing.B) {
			o := ledger.Options{Dir: b.TempDir()}
			w := open(b, o)
			for range history {
				w.do(buyer, espresso())
			}
			for b.Loop() {
				open(b, o).do(buyer, espresso())
			}
		})
	}
}
