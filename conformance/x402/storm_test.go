//go:build conformance

package x402

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/testkit"
	"github.com/pinbuy/pinbuy/internal/testkit/official"
	"github.com/pinbuy/pinbuy/pin"
)

var requests = flag.Int("requests", 1000, "how many ids the storm pays for")

// lastRound is far more than the unluckiest id needs.
const lastRound = 30

// A storm runs real buyer processes, eight at a time in one home, against the
// official seller behind a proxy that misbehaves and kills them.
type storm struct {
	*official.Market
	binary, home, node, url string
	held                    fault.Held

	mu       sync.Mutex
	running  map[string]*os.Process // by id
	signedBy map[string]string      // the id of each message that reached the proxy
	asked    map[string]int         // how often each id has presented a payment
	faults   map[string]int
}

// chance draws for one id at one point, whatever order the processes come in.
func chance(id, round int) *rand.Rand { return rand.New(rand.NewPCG(uint64(id), uint64(round))) }

func (s *storm) kill(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if process := s.running[id]; process != nil && process.Kill() == nil {
		s.faults["killed"]++
	}
}

// misbehave notes whose payment each is, and gives three in ten a fault.
func (s *storm) misbehave(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id := r.URL.Query().Get("for")
		var payment struct{ Payload struct{ Transaction []byte } }
		document, _ := base64.StdEncoding.DecodeString(fault.PaymentOf(r))
		_ = json.Unmarshal(document, &payment)
		kill, broken := func(fault.Call) { s.kill(id) }, fault.HTTPStatus(http.StatusInternalServerError, "")
		faults := []struct {
			name  string
			chain []fault.NodeFault
		}{
			{"answer dropped", []fault.NodeFault{fault.DropReply()}},
			{"settled, then 500", []fault.NodeFault{fault.Settling(broken)}},
			{"settled, then 402", []fault.NodeFault{fault.Settling(fault.Claiming(sandbox.SellerReply{}))}},
			{"held, to settle later", []fault.NodeFault{s.held.Hold(broken)}},
			{"never settled", []fault.NodeFault{fault.Unpaid()}},
			{"invented receipt", []fault.NodeFault{fault.Claiming(sandbox.SellerReply{Success: true, Transaction: strings.Repeat("2", 87)})}},
			{"killed, and held", []fault.NodeFault{fault.Before(kill), s.held.Hold(broken)}},
			{"killed as it settles", []fault.NodeFault{fault.Before(kill)}},
			{"killed once settled", []fault.NodeFault{fault.After(kill)}},
		}

		s.mu.Lock()
		s.signedBy[string(program.Message(payment.Payload.Transaction))] = id
		var number int
		_, _ = fmt.Sscan(id, &number)
		s.asked[id]++
		handler := next
		if draw := chance(number, -s.asked[id]).IntN(30); draw < len(faults) {
			s.faults[faults[draw].name]++
			handler = fault.Node(next, faults[draw].chain...)
		}
		s.mu.Unlock()
		handler.ServeHTTP(w, r)
	})
}

func (s *storm) command(args ...string) *exec.Cmd {
	cmd := exec.Command(s.binary, append(args, "--devnet", "--home", s.home, "--rpc", s.node, "--gecko", s.node, "--keypair", s.Keypair)...)
	cmd.Env = []string{"DEV3PACK_HOME=" + s.home, "SYSTEMROOT=" + os.Getenv("SYSTEMROOT")}
	return cmd
}

// fetch runs one process and returns its exit code. One in ten is killed at a
// random moment, and so is any that starts to wait for the chain.
func (s *storm) fetch(number, round int) (int, error) {
	id, random := fmt.Sprint(number), chance(number, round)
	cmd := s.command("fetch", s.url+"/plain?for="+id, "--id", id, "--mint", program.ClassMint.String())
	progress, err := cmd.StderrPipe()
	s.mu.Lock()
	if err == nil {
		err = cmd.Start()
	}
	s.running[id] = cmd.Process
	s.mu.Unlock()
	if err != nil {
		return 0, err
	}
	if random.IntN(10) == 0 {
		defer time.AfterFunc(time.Duration(random.IntN(300))*time.Millisecond, func() { s.kill(id) }).Stop()
	}
	var said strings.Builder
	for lines := bufio.NewScanner(progress); lines.Scan(); {
		if fmt.Fprintln(&said, lines.Text()); strings.HasPrefix(lines.Text(), "waiting:") {
			s.kill(id)
		}
	}
	_ = cmd.Wait()
	if code := cmd.ProcessState.ExitCode(); code == 1 || code == 2 || code == 6 || round == lastRound && code != 0 && code != 8 {
		return code, fmt.Errorf("id %s exits %d:\n%s", id, code, &said)
	}
	return cmd.ProcessState.ExitCode(), nil
}

// payAll asks for each id until it has paid, and for one in ten even after that.
func (s *storm) payAll(t *testing.T, unpaid []int) {
	for round := 0; len(unpaid) > 0; round++ {
		var processes errgroup.Group
		processes.SetLimit(8)
		processes.Go(func() error { s.held.Release(); return nil }) // beside their retries
		codes := make([]int, len(unpaid))
		for i, number := range unpaid {
			processes.Go(func() (err error) { codes[i], err = s.fetch(number, round); return err })
		}
		if err := processes.Wait(); err != nil {
			t.Fatal(err)
		}
		var again []int
		for i, number := range unpaid {
			if codes[i] != 0 && codes[i] != 8 || round == 0 && number%10 == 0 {
				again = append(again, number)
			}
		}
		if unpaid = again; round%2 == 1 {
			_ = s.Advance(200) // what is still unsettled expires
		}
	}
}

func TestAThousandRequestsThroughFaultsAndKills(t *testing.T) {
	s := &storm{
		Market: official.Open(t, "."), binary: filepath.Join(t.TempDir(), "buyer.exe"), home: t.TempDir(),
		running: map[string]*os.Process{}, signedBy: map[string]string{}, asked: map[string]int{}, faults: map[string]int{},
	}
	if out, err := exec.Command("go", "build", "-o", s.binary, "../../cmd/buyer").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	node := httptest.NewServer(fault.Node(s.NodeHandler(), fault.On(fault.Method().While(testkit.Chance(0.005, 1)), fault.Unavailable())))
	defer node.Close()
	s.node, s.url = node.URL, s.Behind(t, fault.Paid(s.misbehave))

	numbers := make([]int, *requests)
	for i := range numbers {
		numbers[i] = i
	}
	for batch := range slices.Chunk(numbers, 40) {
		s.payAll(t, batch)
	}
	s.held.Release()
	s.node = s.RPC
	for _, command := range []string{"resume", "audit"} { // the first writes the files that a kill prevented
		if out, err := s.command(command).CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", command, err, out)
		}
	}
	s.count(t)
}

// count compares the chain with the journal, id by id.
func (s *storm) count(t *testing.T) {
	b, err := buyer.Open(buyer.Config{Home: s.home, Network: pin.Devnet, RPC: s.RPC, Gecko: s.RPC, Recorded: true})
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	landed, err := s.Transactions()
	if err != nil {
		t.Fatal(err)
	}
	paid := map[string]bool{}
	for _, tx := range landed {
		id := s.signedBy[string(program.Message(tx.Bytes))]
		if o, err := b.Lookup(id); paid[id] || err != nil || o.Receipt == nil || o.Receipt.Signature != tx.Signature {
			t.Errorf("id %q paid as %s; paid before: %t; the journal says %s, %v", id, tx.Signature, paid[id], o.Kind, err)
		}
		paid[id] = true
	}
	if earned, err := s.Balance(s.Payee, program.ClassMint); err != nil || len(paid) != *requests || earned != uint64(*requests)*price {
		t.Errorf("%d of %d ids paid, and the payee got %d (%v)", len(paid), *requests, earned, err)
	}
	t.Logf("%d ids signed %d payments, through %v", *requests, len(s.signedBy), s.faults)
}
