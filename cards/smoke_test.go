package cards_test

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/cards"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/internal/testkit"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

// TestClassSelfCheck reads both reports as the class's scripts do.
func TestClassSelfCheck(t *testing.T) {
	w := newWorld(t, pin.Devnet)
	w.config.Out = t.TempDir()
	var replayed []cards.Result
	for _, path := range must(filepath.Glob(filepath.Join(testkit.SharedPath(t, "recorded/cases"), "*.json"))) {
		replayed = append(replayed, cards.Replay(t.Context(), path, ""))
	}
	type row struct {
		Source, Case, At string
		Match            bool
		Outcome          struct {
			Kind       string
			RecordPath string `json:"record_path"`
			Refusal    struct{ Field, Asked, Found any }
			Receipt    struct {
				Signature  string
				Reconciled bool
			}
		}
	}
	var live, recorded []row
	check(json.Unmarshal(must(json.Marshal(w.play(cards.ClassCases()...))), &live))
	check(json.Unmarshal(must(json.Marshal(replayed)), &recorded))
	for i, name := range []string{"1-espresso", "2-ticket", "3-module", "4-tip", "5-beans", "6-latte"} {
		for source, r := range map[string]row{"devnet": live[i], "recorded": recorded[i]} {
			o := r.Outcome
			if r.Case != name || r.Source != source || !r.Match || !strings.HasSuffix(r.At, "+00:00") ||
				i == 0 && !o.Receipt.Reconciled || i > 0 && (o.Refusal.Asked == nil || o.Refusal.Found == nil) {
				t.Errorf("%s, %s: %+v", name, source, r)
			}
		}
		if a, b := live[i].Outcome, recorded[i].Outcome; a.Kind != b.Kind || a.Refusal.Field != b.Refusal.Field {
			t.Errorf("%s ends as %+v live and %+v recorded", name, a, b)
		}
		if _, err := os.Stat(filepath.Join(w.config.Out, live[i].Outcome.RecordPath)); err != nil {
			t.Error(err)
		}
	}
	var made struct{ Source, Signature string }
	check(json.Unmarshal(must(os.ReadFile(filepath.Join(w.config.Out, "receipts", live[0].Outcome.Receipt.Signature[:8]+".json"))), &made))
	landed := must(w.Transaction(solana.MustSignatureFromBase58(made.Signature)))
	if made.Source != "devnet" || len(made.Signature) < 80 || len(made.Signature) > 90 || landed == nil || landed.Err != nil {
		t.Errorf("the receipt is %+v, and the chain has %+v", made, landed)
	}
	refusals, intents := must(os.ReadDir(filepath.Join(w.config.Out, "refusals"))), must(os.ReadDir(filepath.Join(w.config.Out, "intents")))
	if len(refusals) != 5 || len(intents) != 5 {
		t.Errorf("%d refusals and %d pins, want 5 of each", len(refusals), len(intents))
	}
}

func TestSmokeOpensOneSessionAndRunsSideBySide(t *testing.T) {
	w := newWorld(t, pin.Devnet)
	var (
		mu       sync.Mutex
		sessions int
		prepares sync.WaitGroup
	)
	prepares.Add(5)
	w.config.Gecko = w.serve(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body := must(io.ReadAll(r.Body))
		r.Body = io.NopCloser(bytes.NewReader(body))
		mu.Lock()
		sessions += bytes.Count(body, []byte(`"initialize"`))
		mu.Unlock()
		if bytes.Contains(body, []byte(gecko.PreparePurchase)) { // none is answered until all have come
			prepares.Done()
			prepares.Wait()
		}
		w.GeckoHandler().ServeHTTP(out, r)
	}))
	allMatch(t, w.play(cards.ClassCases()...))
	if sessions != 1 {
		t.Errorf("%d sessions", sessions)
	}
}

func TestTheSmokesGuardWaitsForItsRefusalsToGetTheirBytes(t *testing.T) {
	w := newWorld(t, pin.Devnet)
	guarded := make(chan struct{})
	w.config.RPC = w.serve(fault.Node(w.NodeHandler(),
		fault.On(fault.Guards().Nth(1), fault.After(func(fault.Call) { close(guarded) })),
		fault.On(fault.Payments(), fault.Before(func(fault.Call) { time.Sleep(100 * time.Millisecond) }))))
	w.config.Gecko = w.serve(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body := must(io.ReadAll(r.Body))
		r.Body = io.NopCloser(bytes.NewReader(body))
		if bytes.Contains(body, []byte("Beans")) { // they cost more than the guard allows
			select {
			case <-guarded:
			case <-time.After(500 * time.Millisecond):
			}
		}
		w.GeckoHandler().ServeHTTP(out, r)
	}))
	results := w.play(cards.ClassCases()...)
	allMatch(t, results)
	if beans := results[4].Outcome; beans.Step != buyer.StepCheck {
		t.Errorf("%q was refused at %s, with no bytes to check", beans.Ask, beans.Step)
	}
}

func TestSmokeNamesEveryShortfall(t *testing.T) {
	w := newWorld(t, pin.Devnet)
	check(errors.Join(w.SetBalance(w.buyer, program.ClassMint, 400_000), w.SetBalance(w.buyer, program.LookalikeMint, 0)))
	account := must(w.Account(w.buyer))
	account.Lamports = 700_000
	check(w.SetAccount(w.buyer, account))
	results, err := cards.Runner{Config: w.config}.Play(t.Context(), cards.ClassCases()...)
	if refusal, ok := errors.AsType[*pin.Refusal](err); !ok || refusal.Field != pin.FieldFunds || results != nil {
		t.Fatalf("got %v, %v", results, err)
	}
	for _, want := range []string{
		"missing 1448680 lamports", "missing 600000 raw of the class token " + program.ClassMint.String(),
		"missing 1500000 raw of the lookalike token " + program.LookalikeMint.String(), w.buyer.String(), "buyer setup --devnet",
	} {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("no %q in %v", want, err)
		}
	}
	own := cards.Card{Ask: "one espresso", Expected: cards.Expected{Outcome: buyer.Landed}}
	if _, err := (cards.Runner{Config: w.config}).Play(t.Context(), own); err == nil || !strings.Contains(err.Error(), "missing 600000 raw") {
		t.Errorf("a card that names no pin: %v", err)
	}
	// What it asks for is enough, though Gecko can then prepare only some cases.
	check(errors.Join(w.Fund(w.buyer, 1_448_680), w.SetBalance(w.buyer, program.ClassMint, 1_000_000), w.SetBalance(w.buyer, program.LookalikeMint, 1_500_000)))
	allMatch(t, w.play(cards.ClassCases()...))
}

func TestStoreCases(t *testing.T) {
	const hostile = "Tea]]><b>\x1b[2J"
	own := solana.NewWallet().PublicKey()
	item := func(name string, price uint64, mint solana.PublicKey) program.Product {
		return program.Product{Name: name, Price: price, Decimals: 6, Mint: mint}
	}
	for name, c := range map[string]struct {
		products []program.Product
		want     string // buy, product, price, mint, quantity
		spent    uint64
	}{
		"hostile-name": {[]program.Product{item("Cake", 900, program.ClassMint), item(hostile, 7, program.ClassMint), item("Pie\u202e", 2, own), item("Bun", 1, own)}, "ok ok ok ok ok", 7},
		"odd-names":    {[]program.Product{item("Unicorn", 9, program.ClassMint), item("2 for 1 max 3", 5, program.ClassMint)}, "ok ok ok skip ok", 5},
		"own-token":    {[]program.Product{item("Tea", 5, own)}, "ok ok ok skip ok", 0},
		"free":         {[]program.Product{item("Water", 0, program.ClassMint)}, "ok ok skip skip ok", 0},
		"over-budget":  {[]program.Product{item("Gold", 2_000_001, program.ClassMint)}, "fail ok ok skip ok", 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, pin.Sandbox)
			check(w.Stock(program.Store{Name: name, Authority: solana.NewWallet().PublicKey(), Products: c.products}))
			check(w.SetBalance(w.buyer, program.ClassMint, 5_000_000))
			if name == "own-token" {
				check(w.SetBalance(w.buyer, own, 5))
			}
			w.config.Store = name
			results := must(cards.Runner{Config: w.config}.PlayStore(t.Context()))
			var got []string
			for _, r := range results {
				got = append(got, map[[2]bool]string{{true, false}: "ok", {false, true}: "skip", {}: "fail"}[[2]bool{r.Match, r.Skipped}])
			}
			if spent := 5_000_000 - must(w.Balance(w.buyer, program.ClassMint)); strings.Join(got, " ") != c.want || spent != c.spent {
				t.Errorf("got %v and spent %d, want %s and %d: %+v", got, spent, c.want, c.spent, results)
			}
			path, _, err := results.Save(filepath.Join(t.TempDir(), "smoke.xml"), "smoke")
			check(err)
			junit := must(os.ReadFile(path))
			if want := junitOf(strings.Fields(c.want)); !reflect.DeepEqual(elements(junit), want) || bytes.ContainsAny(junit, "\x1b\u202e") {
				t.Errorf("want the elements %v in %s", want, junit)
			}
		})
	}
}

func TestStoreWithoutFunds(t *testing.T) {
	own := solana.NewWallet().PublicKey()
	for name, c := range map[string]struct {
		price    uint64
		held     uint64
		noSOL    bool
		untested bool
		remedy   string
	}{
		"no-token":    {price: 5, untested: true, remedy: "buyer store give "},
		"too-little":  {price: 5, held: 4, untested: true, remedy: "buyer store give "},
		"no-sol":      {price: 5, held: 5, noSOL: true, untested: true, remedy: "buyer setup --devnet"},
		"over-budget": {price: 2_000_001}, // an empty wallet must not hide that
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, pin.Devnet)
			check(w.Stock(program.Store{Name: name, Authority: solana.NewWallet().PublicKey(), Products: []program.Product{
				{Name: "Tea", Price: c.price, Decimals: 6, Mint: own},
			}}))
			if c.held > 0 {
				check(w.SetBalance(w.buyer, own, c.held))
			}
			if c.noSOL {
				check(w.SetAccount(w.buyer, ledger.Account{}))
			}
			w.config.Store = name
			report := must(cards.Runner{Config: w.config}.PlayStore(t.Context()))
			allMatch(t, cards.Report{report[1], report[2], report[4]})
			buy := report[0]
			if report.Passed() || buy.Untested() != c.untested || !strings.Contains(buy.Remedy, c.remedy) || buy.Outcome.Signed {
				t.Errorf("the purchase is %+v", buy)
			}
		})
	}
}

func TestAReportReplacesOnlyWhatProvesNoMore(t *testing.T) {
	run := func(source receipt.Source, end buyer.Kind) cards.Report {
		// Only a row's own source counts, whatever its text holds.
		return cards.Report{{Source: source, Case: "a", Got: `"source": "devnet"`, Expected: cards.Expected{Outcome: end}}}
	}
	rising := []cards.Report{
		run(receipt.Sandbox, buyer.Landed), run(receipt.Devnet, buyer.Checked),
		run(receipt.Recorded, buyer.Landed), run(receipt.Devnet, buyer.Landed),
	}
	for _, ext := range []string{".json", ".xml"} {
		for i, old := range rising {
			for j, later := range rising {
				path := filepath.Join(t.TempDir(), "report"+ext)
				_, _, err := old.Save(path, "smoke")
				check(err)
				before := must(os.ReadFile(path))
				written, notes, err := later.Save(path, "again")
				check(err)
				kept := written != path && len(notes) == 1 && bytes.Equal(before, must(os.ReadFile(path)))
				if kept != (j < i) {
					t.Errorf("%s: run %d after run %d went to %s", ext, j, i, written)
				}
			}
		}
	}
	for _, other := range []string{"[1, 2]", `[{"product": "Tea"}]`, `{"ask": "a"}`, `<?xml version="1.0"?><project/>`, "notes"} {
		path := filepath.Join(t.TempDir(), "other")
		check(os.WriteFile(path, []byte(other), 0o600))
		if _, _, err := rising[3].Save(path, "smoke"); err == nil {
			t.Errorf("a report replaced %s", other)
		}
	}
}

func TestReadTheTemplatesReport(t *testing.T) {
	path := filepath.Join(t.TempDir(), "smoke-report.json")
	check(os.WriteFile(path, []byte("\ufeff"+`[
	{"source": "devnet", "case": "2-ticket", "ask": "one ticket", "match": true,
	 "expected": {"outcome": "refused", "field": ["product", "price_raw"], "shape": "not on the menu"},
	 "outcome": {"kind": "refused", "step": "pin", "gecko_code": null, "receipt": null, "intent_path": null, "checks": [],
	  "refusal": {"field": "product", "ok": false, "asked": "ticket", "found": ["Tea"], "where": "menu", "note": ""}}},
	{"source": "devnet", "case": "1-espresso", "ask": "one espresso", "match": false, "expected": {"outcome": "landed"},
	 "outcome": {"kind": "not-written", "step": "sign", "refusal": null, "record_path": "C:\\class\\x.json"}}]`), 0o600))
	report := must(cards.ReadReport(path))
	if len(report) != 2 || report.Passed() || report[0].Outcome.Refusal.Found.String() != `["Tea"]` {
		t.Errorf("got %+v", report)
	}
	if written, _, err := (cards.Report{{Source: receipt.Sandbox}}).Save(path, "smoke"); err != nil || written == path {
		t.Errorf("a rehearsal went to %s: %v", written, err)
	}
}

func junitOf(verdicts []string) []string {
	all := []string{"testsuite"}
	for _, verdict := range verdicts {
		all = append(append(append(all, "testcase"), map[string][]string{"fail": {"failure"}, "skip": {"skipped"}}[verdict]...), "system-out")
	}
	return all
}

func elements(document []byte) (names []string) {
	for d := xml.NewDecoder(bytes.NewReader(document)); ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return names
		}
		if start, ok := must(token, err).(xml.StartElement); ok {
			names = append(names, start.Name.Local)
		}
	}
}

func TestStoreDryRunWarns(t *testing.T) {
	w := newWorld(t, pin.Devnet)
	w.gecko(sandbox.GeckoOptions{Rewrite: func(tool gecko.Tool, _, honest json.RawMessage) json.RawMessage {
		if tool != gecko.ListStores {
			return honest
		}
		return bytes.Replace(honest, []byte(`"price_raw":3000000`), []byte(`"price_raw":3`), 1)
	}})
	notes := make(chan string, 100)
	allMatch(t, must(cards.Runner{Config: w.config, DryRun: true, OnNote: func(note buyer.Note) { notes <- note.Text }}.PlayStore(t.Context())))
	close(notes)
	var all string
	for note := range notes {
		all += note + "\n"
	}
	for _, want := range []string{`price_raw of "Tip": Gecko lists 3, the chain has 3000000`, "nobody is told"} {
		if strings.Count(all, want) != 1 {
			t.Errorf("want %q once in %s", want, all)
		}
	}
	if n := must(w.Count()); n != 0 {
		t.Errorf("a dry run landed %d transactions", n)
	}
}

// BenchmarkSmokeRoundTrips gives every request the same latency, so that the
// time of a run counts its serial round trips, and a little for the work.
func BenchmarkSmokeRoundTrips(b *testing.B) {
	const latency = 500 * time.Millisecond
	box := must(sandbox.Open(sandbox.Options{Genesis: pin.Devnet.Genesis()}))
	slow := func(next http.Handler) string {
		server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
			time.Sleep(latency)
			next.ServeHTTP(out, r)
		}))
		b.Cleanup(server.Close)
		return server.URL
	}
	runner := cards.Runner{Config: buyer.Config{
		Home: b.TempDir(), Network: pin.Devnet, Signer: wallet.FromPrivate(box.BuyerKey()), RPC: slow(box.NodeHandler()), Gecko: slow(box.GeckoHandler()),
	}}
	for b.Loop() {
		allMatch(b, must(runner.Play(b.Context(), cards.ClassCases()...)))
	}
	b.ReportMetric(float64(b.Elapsed())/float64(latency)/float64(b.N), "round-trips/op")
}
