//go:build bench && linux

// Package bench measures the real binary against its speed targets, on
// loopback. Each test is a row of docs/performance.md, and fails on a miss. Run
// `make bench` on an idle machine.
package bench

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// bin holds the programs under measurement.
var bin string

func TestMain(m *testing.M) {
	var err error
	if bin, err = os.MkdirTemp("", "pinbuy-bench"); err != nil {
		log.Fatal(err)
	}
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", bin, "../cmd/buyer", "./empty", "./timed")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr // as `make dist` builds
	code := 1
	if build.Run() == nil {
		fmt.Printf(line, "", "measure", "measured", "target", "from")
		code = m.Run()
	}
	_ = os.RemoveAll(bin)
	os.Exit(code)
}

const line = "%-4s  %-44s  %8s  %-12s  %s\n"

// A target is a bound on a figure.
type target struct {
	words string
	met   func(figure float64) bool
}

func atMost(bound float64) target {
	return target{fmt.Sprint("at most ", bound), func(figure float64) bool { return figure <= bound }}
}

func atLeast(bound float64) target {
	return target{fmt.Sprint("at least ", bound), func(figure float64) bool { return figure >= bound }}
}

func under(bound float64) target {
	return target{fmt.Sprint("under ", bound), func(figure float64) bool { return figure < bound }}
}

// report prints a figure beside its target and what it was worked out from.
func report(t *testing.T, measure string, figure float64, want target, from string) {
	verdict := "ok"
	if !want.met(figure) {
		verdict = "MISS"
		t.Fail()
	}
	fmt.Printf(line, verdict, measure, fmt.Sprintf("%.3g", figure), want.words, from)
}

// A cost is what one run took.
type cost struct{ ms, mb float64 }

func since(start time.Time) cost { return cost{ms: time.Since(start).Seconds() * 1e3} }

// process runs a program of bin in an empty environment. Its output must hold
// want, so that a quick failure cannot pass for speed.
func process(t *testing.T, want, program string, args ...string) cost {
	t.Helper()
	cmd := exec.Command(filepath.Join(bin, "timed"), append([]string{filepath.Join(bin, program)}, args...)...)
	cmd.Dir, cmd.Env = bin, []string{}
	out, err := cmd.CombinedOutput()
	var nanoseconds, size float64
	_, unread := fmt.Sscan(string(out), &nanoseconds, &size)
	if err = cmp.Or(err, unread); err != nil || !strings.Contains(string(out), want) {
		t.Fatalf("%s %q did not print %q: %v\n%s", program, args, want, err, out)
	}
	return cost{nanoseconds / 1e6, size / 1e6}
}

// compare runs a and b by turns, so that a busy spell slows both, and returns
// their medians. The first turn only warms the caches.
func compare(turns int, a, b func() cost) (cost, cost) {
	var as, bs []cost
	for range 1 + turns {
		as, bs = append(as, a()), append(bs, b())
	}
	return median(as[1:]), median(bs[1:])
}

func median(costs []cost) cost {
	var ms, mb []float64
	for _, c := range costs {
		ms, mb = append(ms, c.ms), append(mb, c.mb)
	}
	slices.Sort(ms)
	slices.Sort(mb)
	return cost{ms[len(ms)/2], mb[len(mb)/2]}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
