package buyer_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

const espresso = 1_000_000

// TestMain keeps the tests, and the example's default home, out of the user's folders.
func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "buyer-test-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	for _, name := range []string{"BUYER_HOME", "DEV3PACK_HOME"} {
		_ = os.Setenv(name, filepath.Join(dir, name))
	}
	for _, name := range []string{"GECKO_PAY_MINT", "GECKO_DEVNET_KEYPAIR", "GECKO_MAINNET_KEYPAIR"} {
		_ = os.Unsetenv(name)
	}
	m.Run()
}

// A world is a sandbox whose blocks the test seals, and one home.
type world struct {
	*testing.T
	*sandbox.Sandbox
	home, gecko string
	network     pin.Network
}

func newWorld(t *testing.T) *world { return worldOn(t, pin.Sandbox) }

func worldOn(t *testing.T, network pin.Network) *world {
	t.Helper()
	t.Parallel()
	box, err := sandbox.Open(sandbox.Options{Manual: true, Genesis: network.Genesis()})
	if err != nil {
		t.Fatal(err)
	}
	w := &world{T: t, Sandbox: box, home: t.TempDir(), network: network}
	w.gecko = w.serve(box.GeckoHandler())
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) serve(h http.Handler) string {
	server := httptest.NewServer(h)
	w.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return server.URL
}

// node returns the real client of the sandbox's node, behind faults.
func (w *world) node(faults ...fault.NodeFault) buyer.Chain {
	client, err := chain.New(w.serve(fault.Node(w.NodeHandler(), faults...)), chain.Options{Backoff: time.Microsecond})
	w.must(err)
	return client
}

func (w *world) configure(toml string) {
	w.must(os.WriteFile(filepath.Join(w.home, "config.toml"), []byte(toml), 0o600))
}

// open starts a buyer, as a new process would.
func (w *world) open(c buyer.Config) *buyer.Buyer {
	w.Helper()
	c.Home, c.Network, c.Gecko, c.Poll = w.home, w.network, w.gecko, time.Millisecond
	if c.Chain == nil {
		c.Chain = w.node()
	}
	if c.Signer == nil {
		c.Signer = wallet.FromPrivate(w.BuyerKey())
	}
	b, err := buyer.Open(c)
	w.must(err)
	w.Cleanup(func() { _ = b.Close() })
	return b
}

// buy runs one request in a new buyer and demands a kind of outcome.
func (w *world) buy(c buyer.Config, req buyer.Request, want buyer.Kind) buyer.Outcome {
	w.Helper()
	o, err := w.open(c).Buy(w.Context(), req)
	w.must(err)
	w.expect(o, want)
	return o
}

func (w *world) expect(o buyer.Outcome, want buyer.Kind) {
	w.Helper()
	if o.Kind != want {
		w.Fatalf("%s is %s at %s (%v %s), want %s", o.ID, o.Kind, o.Step, o.Refusal, o.Detail, want)
	}
}

func (w *world) refuse(c buyer.Config, req buyer.Request, want string) buyer.Outcome {
	w.Helper()
	o := w.buy(c, req, buyer.Refused)
	if o.Refusal.Error() != want || o.Signed {
		w.Fatalf("refused on %q, signed %v; want %q, unsigned", o.Refusal.Error(), o.Signed, want)
	}
	return o
}

// strand leaves a request pending: its bytes are saved, and no node has them.
func (w *world) strand(c buyer.Config, req buyer.Request) buyer.Outcome {
	w.Helper()
	ctx, giveUp := context.WithCancel(w.Context())
	defer giveUp()
	c.Chain = impatient{w.node(fault.On(fault.Payments(), fault.Swallow())), giveUp, new(atomic.Int32), 2}
	o, err := w.open(c).Buy(ctx, req)
	w.must(err)
	w.expect(o, buyer.Pending)
	return o
}

// holding claims a request while run runs, so that no other purchase carries it on.
func (w *world) holding(id string, run func()) {
	release, err := journal.New(w.home).Claim(payment.Key{ID: id})
	w.must(err)
	defer release()
	run()
}

// impatient gives up after some status polls, so that no test waits on a clock.
type impatient struct {
	buyer.Chain
	giveUp func()
	polls  *atomic.Int32
	limit  int32
}

func (i impatient) Status(ctx context.Context, signature solana.Signature) (receipt.Status, error) {
	if i.polls.Add(1) > i.limit {
		i.giveUp()
	}
	return i.Chain.Status(ctx, signature)
}

func (i impatient) Signatures(ctx context.Context, address solana.PublicKey, page receipt.Page) ([]receipt.Mention, error) {
	return i.Chain.(buyer.Lister).Signatures(ctx, address, page)
}

// resume settles the one open purchase, with a signer that must stay unused.
func (w *world) resume(c buyer.Config, want buyer.Kind) buyer.Outcome {
	w.Helper()
	ctx, giveUp := context.WithCancel(w.Context())
	defer giveUp()
	if c.Chain == nil {
		c.Chain = w.node()
	}
	c.Chain, c.Signer = impatient{c.Chain, giveUp, new(atomic.Int32), 8}, wallet.Key{}
	outcomes, err := w.open(c).Resume(ctx, nil)
	w.must(err)
	if len(outcomes) != 1 {
		w.Fatalf("%d purchases were open, want 1", len(outcomes))
	}
	w.expect(outcomes[0], want)
	return outcomes[0]
}

func (w *world) paid() uint64 {
	balance, err := w.Balance(w.BuyerKey().PublicKey(), program.ClassMint)
	w.must(err)
	return sandbox.StartTokenRaw - balance
}

// accounts demands that the chain and the journal agree on what was paid.
func (w *world) accounts(paid, reserved uint64) {
	w.Helper()
	spending, err := w.open(buyer.Config{}).Spending()
	w.must(err)
	if s := spending[0]; w.paid() != paid || s.SpentRaw != paid || s.ReservedRaw != reserved {
		w.Fatalf("the chain took %d and the journal has %d spent, %d reserved; want %d and %d", w.paid(), s.SpentRaw, s.ReservedRaw, paid, reserved)
	}
}

func (w *world) reprice(price uint64) {
	store, err := w.Store(program.ClassStoreName)
	w.must(err)
	store.Products[0].Price = price
	w.must(w.SetStore(store))
}

func one(id string) buyer.Request { return buyer.Request{Ask: "one espresso", ID: id} }

// A crash unwinds a purchase without letting it write anything more, as a kill would.
type crash struct{}

func crashable(run func()) (crashed bool) {
	defer func() {
		cause := recover()
		if _, crashed = cause.(crash); !crashed && cause != nil {
			panic(cause)
		}
	}()
	run()
	return false
}

func crashAfter(step buyer.StepName) buyer.Progress {
	return buyer.Progress{OnStep: func(s buyer.Step) {
		if s.Name == step {
			panic(crash{})
		}
	}}
}

// crashesOnSend dies once a payment's bytes have left.
type crashesOnSend struct{ buyer.Chain }

func (c crashesOnSend) Send(ctx context.Context, signed []byte) error {
	err := c.Chain.Send(ctx, signed)
	if fault.IsGuard(signed) || fault.IsRevoke(signed) {
		return err
	}
	panic(crash{})
}

type preparerFunc func(context.Context, pin.Pin) ([]byte, error)

func (f preparerFunc) Prepare(ctx context.Context, p pin.Pin) ([]byte, error) { return f(ctx, p) }

// honest prepares one unit, as Gecko does.
func (w *world) honest(_ context.Context, p pin.Pin) ([]byte, error) {
	blockhash, err := w.LatestBlockhash()
	if err != nil {
		return nil, err
	}
	return program.Unsigned(p.Buyer, blockhash, program.Purchase{
		Store: p.Store, Product: p.Product, Table: p.Table, Buyer: p.Buyer, Authority: p.Authority, Mint: p.Mint,
	}.Instruction())
}
