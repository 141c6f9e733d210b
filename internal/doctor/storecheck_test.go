package doctor

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/pin"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func address() solana.PublicKey { return solana.NewWallet().PublicKey() }

func newBox(t *testing.T) *sandbox.Sandbox {
	box := must(sandbox.Open(sandbox.Options{Manual: true}))
	t.Cleanup(func() { _ = box.Close() })
	return box
}

// stock opens a sound store in a token of its own, which one funded wallet holds.
func stock(box *sandbox.Sandbox, name string) (store program.Store, holder solana.PublicKey) {
	mint, holder := address(), address()
	store = program.Store{Name: name, Authority: address(), Channel: "@orders"}
	for i, product := range []string{"Tea", "Scone", "Jam"} {
		store.Products = append(store.Products, program.Product{Name: product, Price: uint64(30 - 10*i), Mint: mint, Decimals: 6})
	}
	for _, err := range []error{box.Stock(store), box.Fund(holder, solana.LAMPORTS_PER_SOL), box.SetBalance(holder, mint, 100)} {
		must(0, err)
	}
	return store, holder
}

func checker(t *testing.T, node, listing http.Handler) StoreChecker {
	serve := func(h http.Handler) string {
		server := httptest.NewServer(h)
		t.Cleanup(server.Close)
		return server.URL
	}
	c := StoreChecker{
		Network: pin.Sandbox, Node: must(chain.New(serve(node), chain.Options{Backoff: time.Millisecond})),
		Gecko: must(gecko.New(serve(listing), gecko.Options{Backoff: time.Millisecond})),
	}
	t.Cleanup(c.Gecko.Close)
	return c
}

// outline is a result as "store failed-checks /untested-checks".
func outline(t *testing.T, results []StoreResult) (lines []string) {
	for _, r := range results {
		line := r.Store
		for i, p := range slices.Concat(r.Problems, r.Untested) {
			if line += " "; i >= len(r.Problems) {
				line += "/"
			}
			if line += string(p.Check); p.Detail == "" || p.Remedy == "" || r.OK != (len(r.Problems) == 0) {
				t.Errorf("%+v", r)
			}
		}
		lines = append(lines, line)
	}
	return lines
}

func TestEachFaultHasItsRowTheWorstFirst(t *testing.T) {
	box := newBox(t)
	var names []string
	for _, row := range []struct {
		name  string
		spoil func(s *program.Store, holder solana.PublicKey)
	}{
		{"sound", func(*program.Store, solana.PublicKey) {}},
		{"spent", func(s *program.Store, holder solana.PublicKey) {
			must(0, box.SetBalance(holder, s.Products[0].Mint, 9))
		}},
		{"silent", func(s *program.Store, _ solana.PublicKey) { s.Channel = "" }},
		{"unmarked", func(s *program.Store, _ solana.PublicKey) { s.Channel = "orders" }},
		{"short", func(s *program.Store, _ solana.PublicKey) { s.Products = s.Products[:2] }},
		{"clash", func(s *program.Store, _ solana.PublicKey) { s.Products[1].Name = "TEA" }},
		{"free", func(s *program.Store, _ solana.PublicKey) { s.Products[0].Price, s.Channel = 0, "@a b" }},
		{"mintless", func(s *program.Store, holder solana.PublicKey) { s.Products[2].Mint = holder }},
	} {
		store, holder := stock(box, row.name)
		row.spoil(&store, holder)
		must(0, box.SetStore(store))
		names = append(names, row.name)
	}
	var calls fault.Recorder
	c := checker(t, fault.Node(box.NodeHandler(), calls.Record()), box.GeckoHandler())
	results := must(c.Run(t.Context(), append(names, " Sound ", "absent", "=1+1", strings.Repeat("a", 33))))
	want := []string{
		"absent store", "=1+1 store", strings.Repeat("a", 33) + " store", "mintless mint /purchase", "free rules channel", "short rules", "clash rules",
		"unmarked channel", "spent /purchase", "sound", "silent",
	}
	if got := outline(t, results); !slices.Equal(got, want) || results[len(results)-1].Tested != "Jam" {
		t.Errorf("got  %q\nwant %q\n%+v", got, want, results)
	}
	if reads, sent := calls.Count("getMultipleAccounts"), must(box.Count()); reads != 3 || sent != 0 {
		t.Errorf("%d reads of accounts and %d transactions, want 3 and 0", reads, sent)
	}
}

func TestGeckoIsHeldToTheChain(t *testing.T) {
	ours, theirs := newBox(t), newBox(t)
	for name, drift := range map[string]func(*program.Store){
		"dearer":   func(s *program.Store) { s.Products[0].Price++ },
		"diverted": func(s *program.Store) { s.Authority = address() },
		"unlisted": func(s *program.Store) { s.Name = "unlisted-not" },
	} {
		store, holder := stock(ours, name)
		drift(&store)
		for _, err := range []error{theirs.Stock(store), theirs.Fund(holder, solana.LAMPORTS_PER_SOL), theirs.SetBalance(holder, store.Products[0].Mint, 100)} {
			must(0, err)
		}
	}
	results := must(checker(t, ours.NodeHandler(), theirs.GeckoHandler()).Run(t.Context(), []string{"dearer", "diverted", "unlisted"}))
	if got, want := outline(t, results), []string{"diverted purchase listing", "unlisted purchase listing", "dearer listing"}; !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
	if got := fmt.Sprint(results); !strings.Contains(got, "refused on destination") || !strings.Contains(got, `price_raw of "Tea": Gecko lists 31, the chain has 30`) {
		t.Error(got)
	}
}

func TestAnOutageIsNoFaultOfTheStore(t *testing.T) {
	box := newBox(t)
	store, holder := stock(box, "kiosk")
	down := fault.Node(box.NodeHandler(), fault.Unavailable())
	expect := func(node, listing http.Handler, want string) {
		t.Helper()
		if got := outline(t, must(checker(t, node, listing).Run(t.Context(), []string{"kiosk"}))); got[0] != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	expect(box.NodeHandler(), down, "kiosk gecko")
	expect(down, box.GeckoHandler(), "kiosk node")

	// A node that will not search for holders still knows the store's past buyers.
	noSearch := fault.Node(box.NodeHandler(), fault.On(fault.Method("getProgramAccounts"), fault.RPCError(-32010, "excluded from account secondary indexes")))
	expect(noSearch, box.GeckoHandler(), "kiosk /purchase")
	store.Sales, store.TotalPurchases = []program.Sale{{Buyer: holder, Product: "Tea"}}, 1
	must(0, box.SetStore(store))
	expect(noSearch, box.GeckoHandler(), "kiosk")

	mint := store.Products[0].Mint
	frozen := program.TokenAccount{Mint: mint, Owner: store.Authority, Frozen: true}
	must(0, box.SetAccount(program.ATA(store.Authority, mint), ledger.Account{Owner: solana.TokenProgramID, Lamports: 1, Data: frozen.Encode()}))
	expect(box.NodeHandler(), box.GeckoHandler(), "kiosk mint /purchase")
}
