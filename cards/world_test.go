package cards_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/cards"
	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

func TestMain(m *testing.M) {
	_ = os.Setenv("DEV3PACK_HOME", "no-such-folder")
	os.Exit(m.Run())
}

// A world is a sandbox on loopback, and the config of a buyer that uses it.
type world struct {
	*sandbox.Sandbox
	t      *testing.T
	buyer  solana.PublicKey
	config buyer.Config
}

func newWorld(t *testing.T, network pin.Network) *world {
	t.Parallel()
	box := must(sandbox.Open(sandbox.Options{Genesis: network.Genesis(), Manual: true}))
	w := &world{Sandbox: box, t: t, buyer: box.BuyerKey().PublicKey()}
	w.config = buyer.Config{
		Home: t.TempDir(), Network: network, Signer: wallet.FromPrivate(box.BuyerKey()),
		RPC: w.serve(box.NodeHandler()), Gecko: w.serve(box.GeckoHandler()),
	}
	return w
}

func (w *world) serve(h http.Handler) string {
	server := httptest.NewServer(h)
	w.t.Cleanup(server.Close)
	return server.URL
}

func (w *world) gecko(o sandbox.GeckoOptions) {
	w.config.Gecko = w.serve(sandbox.GeckoHandler(w.Ledger, o))
}

func (w *world) node() *chain.Client { return must(chain.New(w.config.RPC, chain.Options{})) }

func (w *world) play(hand ...cards.Card) []cards.Result {
	w.t.Helper()
	results, err := cards.Runner{Config: w.config}.Play(w.t.Context(), hand...)
	if err != nil || len(results) != len(hand) {
		w.t.Fatalf("%d results of %d cards: %v", len(results), len(hand), err)
	}
	return results
}

// sell buys an espresso at the class store, behind the pipeline's back.
func (w *world) sell(key solana.PrivateKey) {
	must(w.Submit([]solana.PrivateKey{key}, program.Purchase{
		Store: program.ClassStoreName, Product: "Espresso", Table: 9, Buyer: key.PublicKey(), Authority: program.ClassAuthority, Mint: program.ClassMint,
	}.Instruction()))
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func defence(name string) cards.Card {
	for _, card := range cards.Defence() {
		if card.Name == name {
			return card
		}
	}
	panic(name)
}

func allMatch(t testing.TB, results []cards.Result) {
	t.Helper()
	for _, r := range results {
		if !r.Match {
			t.Errorf("%s: %s: %q", r.Case, r.Got, r.Findings)
		}
	}
}

func failsWith(t *testing.T, r cards.Result, finding string) {
	t.Helper()
	if r.Match || r.Proof != "" || !strings.Contains(strings.Join(r.Findings, "\n"), finding) {
		t.Errorf("%s: match %t, got %s, findings %q; want one with %q", r.Case, r.Match, r.Got, r.Findings, finding)
	}
}

// editedChain changes the facts on their way to the buyer.
type editedChain struct {
	*chain.Client
	edit func(p pin.Pin, facts *verify.Facts)
}

func (c editedChain) Facts(ctx context.Context, p pin.Pin, unsigned []byte) (verify.Facts, error) {
	facts, err := c.Client.Facts(ctx, p, unsigned)
	if unsigned != nil {
		c.edit(p, &facts)
	}
	return facts, err
}
