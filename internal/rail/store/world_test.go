package store_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/pin"
)

// A world is a sandbox that poses as devnet, reached through the real clients.
type world struct {
	*sandbox.Sandbox
	t      *testing.T
	config buyer.Config
	calls  fault.Recorder

	prepares atomic.Int32
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newWorld seals blocks only on a send and on Advance, so no blockhash ages on a slow machine.
func newWorld(t *testing.T, like sandbox.Profile) *world {
	box, err := sandbox.Open(sandbox.Options{Dir: t.TempDir(), Genesis: pin.Devnet.Genesis(), Manual: true, Like: like})
	check(t, err)
	t.Cleanup(func() { _ = box.Close() })
	check(t, box.Advance(like.FinalityGap+1))
	w := &world{Sandbox: box, t: t, config: buyer.Config{
		Home: t.TempDir(), Network: pin.Devnet, Keypair: box.KeyPath(), Store: program.ClassStoreName, Mint: program.ClassMint, Poll: 5 * time.Millisecond,
	}}
	w.node()
	w.gecko(box.GeckoHandler())
	return w
}

func (w *world) serve(h http.Handler) string {
	server := httptest.NewServer(h)
	w.t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return server.URL
}

func (w *world) node(faults ...fault.NodeFault) {
	w.config.RPC = w.serve(fault.Node(w.NodeHandler(), append([]fault.NodeFault{w.calls.Record()}, faults...)...)) + "/?api-key=MARKER"
}

func (w *world) gecko(h http.Handler) {
	w.config.Gecko = w.serve(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if toolOf(r) == gecko.PreparePurchase {
			w.prepares.Add(1)
		}
		h.ServeHTTP(out, r)
	}))
}

func toolOf(r *http.Request) gecko.Tool {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	var call struct{ Params struct{ Name gecko.Tool } }
	_ = json.Unmarshal(body, &call)
	return call.Params.Name
}

// buy runs a request as a new process would.
func (w *world) buy(r buyer.Request) buyer.Outcome {
	w.t.Helper()
	return w.buyUntil(w.t.Context(), r)
}

func (w *world) buyUntil(ctx context.Context, r buyer.Request) buyer.Outcome {
	w.t.Helper()
	b, err := buyer.Open(w.config)
	check(w.t, err)
	defer b.Close()
	r.Ask = cmp.Or(r.Ask, "one espresso")
	o, err := b.Buy(ctx, r)
	check(w.t, err)
	return o
}

// want demands an outcome's kind, and words anywhere in its JSON.
func (w *world) want(o buyer.Outcome, kind buyer.Kind, words ...string) {
	w.t.Helper()
	document, err := json.Marshal(o)
	check(w.t, err)
	if o.Kind != kind || kind == buyer.Landed && !o.Receipt.Reconciled || bytes.Contains(document, []byte("MARKER")) {
		w.t.Fatalf("want %s and no secret, got %s", kind, document)
	}
	for _, word := range words {
		if !bytes.Contains(document, []byte(word)) {
			w.t.Errorf("no %q in %s", word, document)
		}
	}
}

// withEachPreparer runs a test on a new world for each way to build the bytes.
func withEachPreparer(t *testing.T, like sandbox.Profile, test func(*testing.T, *world)) {
	for _, preparer := range []buyer.Builder{buyer.BuildGecko, buyer.BuildLocal} {
		t.Run(string(preparer), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, like)
			w.config.PrepareWith = preparer
			test(t, w)
		})
	}
}

// merchant opens a store with espresso at 1,000,000 raw, and has the buyer shop there.
func (w *world) merchant() fault.Merchant {
	m := fault.Merchant{Ledger: w.Ledger, Key: solana.NewWallet().PrivateKey, Store: "kiosk", Mint: program.ClassMint}
	check(w.t, errors.Join(w.Fund(m.Key.PublicKey(), solana.LAMPORTS_PER_SOL), m.Open("Espresso", 1_000_000)))
	w.config.Store = m.Store
	return m
}

// pastPreflight lands a send as a node does whose trial run came just before a change.
func (w *world) pastPreflight() fault.NodeFault {
	return fault.Before(func(c fault.Call) {
		var signed []byte
		_ = json.Unmarshal(c.Params[0], &signed)
		_, _ = w.Send(signed, ledger.SendOptions{SkipPreflight: true})
	})
}
