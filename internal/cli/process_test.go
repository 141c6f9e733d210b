package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/testkit"
)

// A shop is one home that real processes share, with a view of its sandbox.
type shop struct {
	*testing.T
	home string
	box  *sandbox.Sandbox
}

func newShop(t *testing.T) shop {
	t.Parallel()
	s := shop{T: t, home: t.TempDir()}
	var err error
	s.box, err = sandbox.Open(sandbox.Options{Dir: home.SandboxDir(s.home)})
	s.must(err)
	return s
}

func (s shop) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

type process struct {
	*exec.Cmd
	out bytes.Buffer
}

func (s shop) start(args ...string) *process {
	p := &process{Cmd: exec.CommandContext(s.Context(), "buyer", append(args, "--home", s.home)...)}
	p.Stdout, p.Stderr = &p.out, &p.out
	s.must(p.Start())
	return p
}

func (p *process) code() int {
	_ = p.Wait()
	return p.ProcessState.ExitCode()
}

func (s shop) expect(p *process, code int, words string) {
	s.Helper()
	if got := p.code(); got != code || !strings.Contains(p.out.String(), words) {
		s.Fatalf("%v: exit %d, want %d and %q in:\n%s", p.Args, got, code, words, &p.out)
	}
}

func (s shop) sold(espressos uint64) {
	s.Helper()
	balance, err := s.box.Balance(s.box.BuyerKey().PublicKey(), program.ClassMint)
	s.must(err)
	if paid := sandbox.StartTokenRaw - balance; paid != espressos*1_000_000 {
		s.Fatalf("the buyer paid %d for %d espressos", paid, espressos)
	}
}

// stopAt buys through a node that signals the process at the first call of a
// method, once the node has applied that call or has lost it. The method "guard"
// is the send of the guard, and "sendTransaction" that of the purchase.
func (s shop) stopAt(method string, applied bool, signal os.Signal) *process {
	started := make(chan *process, 1)
	stop := func(fault.Call) { _ = (<-started).Process.Signal(signal) }
	faults := []fault.NodeFault{fault.Before(stop), testkit.Hang()}
	if applied {
		faults = []fault.NodeFault{func(node http.Handler) http.Handler {
			return http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				node.ServeHTTP(httptest.NewRecorder(), r)
				stop(fault.Call{})
				<-r.Context().Done()
			})
		}}
	}
	calls := fault.Method(method)
	switch method {
	case "sendTransaction":
		calls = fault.Payments()
	case "guard":
		calls = fault.Guards()
	}
	node := httptest.NewServer(fault.Node(s.box.NodeHandler(), fault.On(calls.Nth(1), faults...)))
	s.Cleanup(node.Close)
	p := s.start("buy", "one espresso", "--id", "a", "--rpc", node.URL)
	started <- p
	return p
}

func TestRow50SIGKILLMidPurchase(t *testing.T) {
	for _, point := range []struct {
		method  string
		applied bool
	}{{"simulateTransaction", true}, {"guard", false}, {"guard", true}, {"sendTransaction", false}, {"sendTransaction", true}, {"getTransaction", true}} {
		t.Run(fmt.Sprint(point), func(t *testing.T) {
			s := newShop(t)
			if code := s.stopAt(point.method, point.applied, os.Kill).code(); code == 0 {
				t.Fatal("the process outlived its kill")
			}
			s.must(s.box.Advance(1))
			// On a slow machine the saved bytes may expire first, which is exit 5.
			node := httptest.NewServer(s.box.NodeHandler())
			defer node.Close()
			if resume := s.start("resume", "--rpc", node.URL); resume.code() != 0 && resume.ProcessState.ExitCode() != 5 {
				t.Fatal(&resume.out)
			}
			s.expect(s.start("buy", "one espresso", "--id", "a"), 0, "Landed")
			s.sold(1)
		})
	}
}

func TestCtrlCLeavesAPurchaseThatResumesOrIsAbandoned(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("one process cannot interrupt another on Windows")
	}
	s := newShop(t)
	s.expect(s.stopAt("sendTransaction", true, os.Interrupt), 4, "run `buyer resume --home "+config.ShellWord(s.home)+" --rpc http://127.0.0.1:")
	s.expect(s.start("log"), 0, "reserved 1000000")
	s.expect(s.start("resume", "--devnet", "--rpc", "http://127.0.0.1:1"), 4, "signed for sandbox")
	s.expect(s.start("resume", "--abandon", "a"), 2, "not confirmed")
	s.expect(s.start("resume", "--abandon", "a", "--yes"), 0, "Abandoned a")
	s.expect(s.start("buy", "one espresso", "--id", "a"), 1, "Refused on request")
	s.expect(s.start("log"), 0, "spent 1000000, reserved 0")
	s.sold(1)
}

func TestAnotherSandboxProvesNoExpiry(t *testing.T) {
	s := newShop(t)
	_ = s.stopAt("sendTransaction", false, os.Kill).code()
	s.must(s.box.Advance(200))
	s.expect(s.start("resume"), 4, "pass the same --rpc")
}

func (s shop) crowd(id func(int) string) map[int]int {
	var crowd []*process
	for i := range 16 {
		crowd = append(crowd, s.start("buy", "one espresso", "--id", id(i)))
	}
	codes := map[int]int{}
	for _, p := range crowd {
		if codes[p.code()]++; p.ProcessState.ExitCode() != 0 && !strings.Contains(p.out.String(), "Refused on budget") {
			s.Error(&p.out)
		}
	}
	return codes
}

func TestRow51SixteenProcessesWithOneIDPayOnce(t *testing.T) {
	s := newShop(t)
	if codes := s.crowd(func(int) string { return "same" }); codes[0] != 16 {
		t.Errorf("exit codes %v", codes)
	}
	s.sold(1)
}

func TestSixteenProcessesShareADailyTotal(t *testing.T) {
	s := newShop(t)
	s.must(os.WriteFile(filepath.Join(s.home, "config.toml"), []byte("daily_raw = 5000000"), 0o600))
	if codes := s.crowd(func(i int) string { return fmt.Sprint(i) }); codes[0] != 5 || codes[1] != 11 {
		t.Errorf("exit codes %v", codes)
	}
	s.sold(5)
}

func TestAnotherHomeBuysFromAServedSandbox(t *testing.T) {
	s := newShop(t)
	file := filepath.Join(s.home, "store.json")
	s.must(os.WriteFile(file, []byte(`{"store": "kiosk", "products": [{"name": "Thé", "price_raw": 1000000, "mint": "own"}]}`), 0o600))
	server := exec.CommandContext(t.Context(), "buyer", "sandbox", "--json", "--home", s.home, "--store-file", file)
	lines, err := server.StdoutPipe()
	s.must(err)
	s.must(server.Start())
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()
	line, err := bufio.NewReader(lines).ReadBytes('\n')
	s.must(err)
	var at map[string]string
	s.must(json.Unmarshal(line, &at))

	printed, err := exec.CommandContext(t.Context(), "buyer", "buy", "un thé", "--json", "--home", t.TempDir(), "--store", "kiosk",
		"--rpc", at["rpc"], "--gecko", at["gecko"], "--keypair", at["keypair"]).Output()
	s.must(err)
	var o buyer.Outcome
	s.must(json.Unmarshal(printed, &o))
	if o.Pin.Buyer.String() != at["buyer"] || o.Pin.Mint.String() != at["mint"] || o.Receipt.Product != "Thé" {
		t.Errorf("%s\n%s", line, printed)
	}
	s.sold(1)
}
