package merchant

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/pin"
)

type world struct {
	*sandbox.Sandbox
	urls sandbox.URLs
	home string
}

func newWorld(t *testing.T) *world {
	for _, name := range []string{"GECKO_DEVNET_KEYPAIR", "GECKO_PAY_MINT"} {
		t.Setenv(name, "")
	}
	t.Setenv("DEV3PACK_HOME", t.TempDir())
	box, err := sandbox.Open(sandbox.Options{Genesis: pin.Devnet.Genesis(), Manual: true})
	check(t, err)
	t.Cleanup(func() { _ = box.Close() })
	urls, err := box.Serve("127.0.0.1:0")
	check(t, err)
	return &world{box, urls, t.TempDir()}
}

func (w *world) run(ctx context.Context, t *testing.T, rpc string) (SetupResult, error) {
	settings, err := config.Load(config.Options{Home: w.home, Network: pin.Devnet})
	check(t, err)
	settings.Faucet = w.urls.Faucet
	node, err := chain.New(rpc, chain.Options{})
	check(t, err)
	return Setup(ctx, SetupOptions{Settings: settings, Node: node, Progress: func(string) {}})
}

// ready runs set-up, and demands one supply of one token and the rent for a store.
func (w *world) ready(t *testing.T) SetupResult {
	t.Helper()
	r, err := w.run(t.Context(), t, w.urls.RPC)
	check(t, err)
	node, err := chain.New(w.urls.RPC, chain.Options{})
	check(t, err)
	mint, err := node.Mint(t.Context(), r.Mint)
	check(t, err)
	rent, err := node.Rent(t.Context(), program.StoreSize)
	check(t, err)
	if !r.Ready || mint.Supply != supplyRaw || mint.Decimals != 6 || r.Owner.Lamports <= rent || r.Buyer.Lamports < buyerLamports*9/10 {
		t.Fatalf("got %+v with mint %+v", r, mint)
	}
	return r
}

func TestADecliningAirdropIsSurvived(t *testing.T) {
	for name, fault := range map[string]sandbox.AirdropFault{"429": sandbox.AirdropRateLimited, "-32603": sandbox.AirdropInternal} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.FailAirdrop(fault)
			w.FailFaucet(sandbox.FaucetRateLimited)
			waiting, err := w.run(t.Context(), t, w.urls.RPC)
			if err != nil || waiting.Ready {
				t.Fatalf("got %+v, %v", waiting, err)
			}
			// The amount named is enough, and reaches the keys that the next run uses.
			check(t, w.Fund(waiting.Owner.Address, waiting.NeedLamports))
			if r := w.ready(t); len(r.MissingTokens) != 2 {
				t.Errorf("missing %v", r.MissingTokens)
			}
			w.FailFaucet("")
			if r := w.ready(t); len(r.MissingTokens) != 0 {
				t.Errorf("missing %v", r.MissingTokens)
			}
		})
	}
}

func TestEitherSourceAloneIsEnough(t *testing.T) {
	w := newWorld(t)
	w.FailAirdrop(sandbox.AirdropInternal)
	w.ready(t)
	w = newWorld(t)
	w.FailFaucet(sandbox.FaucetNotEnabled)
	w.ready(t)
}

// The node carries out call n, and set-up is stopped before it hears the answer.
func TestStoppedAfterAnyCall(t *testing.T) {
	w := newWorld(t)
	for n := int32(1); ; n++ {
		w.home = t.TempDir()
		ctx, stop := context.WithCancel(t.Context())
		var calls atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			if calls.Add(1) == n {
				rw = httptest.NewRecorder()
				defer stop()
			}
			w.NodeHandler().ServeHTTP(rw, r)
		}))
		_, err := w.run(ctx, t, server.URL)
		server.Close()
		stop()
		if calls.Load() < n {
			check(t, err)
			return
		}
		w.ready(t)
	}
}

func TestAClassSetupIsAdopted(t *testing.T) {
	w := newWorld(t)
	first := w.ready(t)
	dir := filepath.Join(w.home, "keys") // the class's file names
	t.Setenv("DEV3PACK_HOME", dir)
	adopt := func() {
		w.home = t.TempDir()
		r := w.ready(t)
		if _, err := os.Stat(filepath.Join(w.home, "keys")); err == nil || r.Mint != first.Mint || r.Buyer != first.Buyer {
			t.Errorf("got %+v, want %+v and no new key", r, first)
		}
	}
	adopt() // the class's script was stopped before it wrote devnet.json
	check(t, os.Remove(filepath.Join(dir, "devnet-mint.json")))
	check(t, os.WriteFile(filepath.Join(dir, "devnet.json"), fmt.Appendf(nil, `{"mint": %q}`, first.Mint), 0o600))
	adopt()
}

func TestAStoreAddressIsNotAdoptedAsTheToken(t *testing.T) {
	w := newWorld(t)
	_, err := config.Save(w.home, pin.Devnet, map[config.Name]string{config.OwnMint: program.StoreAddress("dev3pack-cafe").String()})
	check(t, err)
	if _, err := w.run(t.Context(), t, w.urls.RPC); err == nil || !strings.Contains(err.Error(), "address of store") {
		t.Errorf("got %v", err)
	}
}
