//go:build mutation

// Package mutation finds conditions in the money path that no test depends on.
// It forces each to true and to false in turn, and moves each comparison's edge.
// All mutants share one build, and each meets only the tests in which it changes a value.
package mutation

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

// targets are the files that are mutated. Of the engine, only the progress in trace.go is left out.
var targets = []struct{ pkg, files string }{
	{"internal/payment", "attempt budget deliver engine gather guard history hold judge listing lookback lookback_debit " +
		"lookback_list next pay ports probe queue repeat resume revoke settle state statement tag"},
	{"internal/payment/journal", "abandoned apply budget holds lapse spending unrecorded"},
	{"internal/rail/store", "veto"},
}

// judges are the packages whose tests may kill a mutant.
var judges = []string{"internal/payment", "internal/payment/journal", "internal/rail/store", "buyer"}

var (
	only     = flag.String("only", "", "try only the mutants that match this expression")
	patience = flag.Duration("patience", 5*time.Second, "start no more tests for a mutant that has passed them for this long")
)

// A test is one top-level test, in a binary that has the switches.
type test struct {
	dir, binary, name string
	takes             time.Duration // with no mutant
}

func (x test) run(ctx context.Context, env string) error {
	// A test that is stopped does not remove its own files.
	temp, err := os.MkdirTemp("", "mutant")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(temp) }()
	command := exec.CommandContext(ctx, x.binary, "-test.failfast", "-test.short", "-test.run", "^"+x.name+"$")
	command.Dir, command.Env, command.WaitDelay = x.dir, append(os.Environ(), env, "TMPDIR="+temp), time.Second
	if out, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", x.name, err, out)
	}
	return nil
}

// TestMutants prints the survivors. Each is for a person to judge: it must be
// unable to move money, as a change of wording or of how often a node is asked is.
func TestMutants(t *testing.T) {
	overlay, mutants := writeOverlay(t)
	matchTests(t, buildTests(t, overlay), mutants)
	wanted := regexp.MustCompile(*only)
	mutants = slices.DeleteFunc(mutants, func(m *mutant) bool { return !wanted.MatchString(m.name) })

	var (
		group               errgroup.Group
		unreached, survived atomic.Int64
	)
	group.SetLimit(runtime.NumCPU())
	for _, m := range mutants {
		group.Go(func() error {
			if len(m.tests) == 0 {
				unreached.Add(1)
				fmt.Println("unreached", m.name)
			} else if m.survives(t) {
				survived.Add(1)
				fmt.Println("survived ", m.name)
			}
			return nil
		})
	}
	_ = group.Wait()
	t.Logf("of %d mutants, %d survived their tests, and %d change nothing in any test", len(mutants), survived.Load(), unreached.Load())
}

// A kill says that a test has failed for a mutant of a file.
type kill struct{ file, test string }

var kills sync.Map

// likeliestFirst puts first the tests that have killed another mutant of the same file.
func (m *mutant) likeliestFirst() []test {
	var proven, others []test
	for _, x := range m.tests {
		if _, killed := kills.Load(kill{m.file, x.name}); killed {
			proven = append(proven, x)
		} else {
			others = append(others, x)
		}
	}
	return append(proven, others...)
}

func (m *mutant) survives(t *testing.T) bool {
	start := time.Now()
	for _, x := range m.likeliestFirst() {
		// A test that runs this much longer is taken to loop.
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second+4*x.takes)
		err := x.run(ctx, fmt.Sprint("MUTANT=", m.number))
		cancel()
		if err != nil {
			kills.Store(kill{m.file, x.name}, true)
			return false
		}
		if time.Since(start) > *patience {
			break
		}
	}
	return true
}

func dirOf(t *testing.T, pkg string) string {
	dir, err := filepath.Abs(filepath.Join("..", "..", pkg))
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func tempFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// writeOverlay returns a file for go's -overlay flag, which puts the switches into the targets.
func writeOverlay(t *testing.T) (path string, mutants []*mutant) {
	replace := map[string]string{}
	for _, target := range targets {
		dir := dirOf(t, target.pkg)
		for file := range strings.FieldsSeq(target.files) {
			source := filepath.Join(dir, file+".go")
			replace[source] = tempFile(t, instrument(t, source, &mutants))
		}
		replace[filepath.Join(dir, "mutant.go")] = tempFile(t, fmt.Sprintf(switches, filepath.Base(dir), len(mutants)+1))
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": replace})
	return tempFile(t, string(overlay)), mutants
}

func buildTests(t *testing.T, overlay string) (tests []test) {
	for _, pkg := range judges {
		dir, binary := dirOf(t, pkg), filepath.Join(t.TempDir(), "tests")
		if out, err := exec.Command("go", "test", "-c", "-vet=off", "-o", binary, "-overlay", overlay, dir).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		names, err := exec.Command(binary, "-test.list", "^Test").Output()
		if err != nil {
			t.Fatal(err)
		}
		for name := range strings.FieldsSeq(string(names)) {
			tests = append(tests, test{dir: dir, binary: binary, name: name})
		}
	}
	return tests
}

// matchTests runs each test with no mutant, and gives it to those that would have changed a value in it.
func matchTests(t *testing.T, tests []test, mutants []*mutant) {
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	reached := make([]string, len(tests))
	for i := range tests {
		reached[i] = tempFile(t, "")
		group.Go(func() error {
			start := time.Now()
			err := tests[i].run(t.Context(), "REACHED="+reached[i])
			tests[i].takes = time.Since(start)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatalf("with no mutant: %v", err)
	}
	for i, x := range tests {
		numbers, err := os.ReadFile(reached[i])
		if err != nil {
			t.Fatal(err)
		}
		// A test's child processes report too.
		for _, digits := range slices.Compact(slices.Sorted(strings.FieldsSeq(string(numbers)))) {
			number, _ := strconv.Atoi(digits)
			mutants[number-1].tests = append(mutants[number-1].tests, x)
		}
	}
	for _, m := range mutants {
		slices.SortFunc(m.tests, func(a, b test) int { return cmp.Compare(a.takes, b.takes) })
	}
}
