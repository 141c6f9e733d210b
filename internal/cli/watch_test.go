package cli

import (
	"bufio"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

func TestWatchPrintsAnOrderAsItLands(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a signal")
	}
	for flag, want := range map[string]string{
		"--json=false": `^#0 +table 7 +"Espresso" for 1000000 raw \(1 token\), paid$`,
		"--json":       `^{"event":"order","id":0,.*"table":7,.*"payment":"paid","signature":"\w+".*}$`,
	} {
		t.Run(flag, func(t *testing.T) {
			s := newShop(t)
			watch := exec.CommandContext(t.Context(), "buyer", "store", "sales", "--watch", flag, "--home", s.home)
			output, err := watch.StdoutPipe()
			s.must(err)
			watch.Stderr = watch.Stdout
			s.must(watch.Start())
			lines := bufio.NewScanner(output)
			for lines.Scan() {
				if strings.HasPrefix(lines.Text(), "watching") {
					break
				}
			}
			s.expect(s.start("buy", "espresso", "--table", "7"), 0, "Landed")
			if lines.Scan(); !regexp.MustCompile(want).Match(lines.Bytes()) {
				t.Errorf("got %s", lines.Text())
			}
			s.must(watch.Process.Signal(os.Interrupt))
			s.must(watch.Wait())
		})
	}
}
