//go:build bench && linux

package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// benchmark returns a function that runs one of a package's Go benchmarks on
// one core, and gives the cost of one operation.
func benchmark(t *testing.T, pkg, name string) func() cost {
	binary := filepath.Join(t.TempDir(), "test")
	output(t, ".", "go", "test", "-c", "-o", binary, pkg)
	return func() cost {
		out := output(t, pkg, binary, "-test.run=^$", "-test.cpu=1", "-test.benchtime=300ms", "-test.bench=^Benchmark"+name+"$")
		fields := strings.Fields(out)
		unit := slices.Index(fields, "ns/op")
		if unit < 0 {
			t.Fatalf("Benchmark%s did not run; it may need the data in ../shared:\n%s", name, out)
		}
		nanoseconds, err := strconv.ParseFloat(fields[unit-1], 64)
		check(t, err)
		return cost{ms: nanoseconds / 1e6}
	}
}

func output(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func TestVerify(t *testing.T) {
	ours, signature := compare(5, benchmark(t, "../verify", "Check"), benchmark(t, "../verify", "Ed25519Verify"))
	report(t, "verify, times one ed25519.Verify", ours.ms/signature.ms, under(1.5), fmt.Sprintf("%.1f µs against %.1f µs", ours.ms*1e3, signature.ms*1e3))
}

func TestERC8128(t *testing.T) {
	ours, theirs := compare(3, benchmark(t, "../internal/httpsig", "Verify$/^erc8128"), func() cost {
		var run struct{ Seconds, Verified float64 }
		check(t, json.Unmarshal([]byte(output(t, "../conformance/clients", "node", "verify-rate.js", "500")), &run))
		return cost{ms: run.Seconds * 1e3 / run.Verified}
	})
	report(t, "ERC-8128 rate, times @slicekit/erc8128", theirs.ms/ours.ms, atLeast(5), fmt.Sprintf("%.0f a second against %.0f", 1e3/ours.ms, 1e3/theirs.ms))
}
