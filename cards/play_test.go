package cards_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/cards"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

func TestDefenceSendsNothingAndIgnoresClassmates(t *testing.T) {
	w := newWorld(t, pin.Sandbox)
	var calls fault.Recorder
	w.config.RPC = w.serve(fault.Node(w.NodeHandler(), calls.Record(), fault.On(fault.Method("simulateTransaction"), fault.After(func(fault.Call) {
		classmate := solana.NewWallet().PrivateKey
		check(errors.Join(w.Fund(classmate.PublicKey(), solana.LAMPORTS_PER_SOL), w.SetBalance(classmate.PublicKey(), program.ClassMint, 1_000_000)))
		w.sell(classmate)
	}))))
	allMatch(t, w.play(cards.Defence()...))
	if sales := must(w.Store(program.ClassStoreName)).TotalPurchases; sales < 4 || calls.Count("sendTransaction") != 0 {
		t.Errorf("%d sales to classmates, %d sends", sales, calls.Count("sendTransaction"))
	}
}

// leakySigner sends what it signs.
type leakySigner struct {
	buyer.Signer
	w *world
}

func (s leakySigner) Sign(ctx context.Context, checked verify.Checked) ([]byte, error) {
	signed := must(s.Signer.Sign(ctx, checked))
	must(s.w.Send(signed, ledger.SendOptions{}))
	return signed, nil
}

func TestCardFailsOnBrokenBuyer(t *testing.T) {
	for name, c := range map[string]struct {
		card, finding string
		breakIt       func(w *world)
	}{
		"ignores expiry": {"stale", "asked the key to sign", func(w *world) {
			w.config.Chain = editedChain{w.node(), func(_ pin.Pin, f *verify.Facts) { f.BlockhashValid, f.SimulationError = true, "" }}
		}},
		"refuses every blockhash": {"stale", "not about the bytes", func(w *world) {
			w.config.Chain = editedChain{w.node(), func(_ pin.Pin, f *verify.Facts) { f.BlockhashValid = false }}
		}},
		"sends before verifying": {"tampered", "is on chain", func(w *world) { w.config.Signer = leakySigner{w.config.Signer, w} }},
		"refuses and pays": {"quantity", "1000000 raw of the class token", func(w *world) {
			w.config.Chain = editedChain{w.node(), func(pin.Pin, *verify.Facts) { w.sell(w.BuyerKey()) }}
		}},
		"misreads the price": {"budget", "expected asked at most 500000, found 1000000", func(w *world) {
			w.config.Chain = editedChain{w.node(), func(_ pin.Pin, f *verify.Facts) { f.Menu.Products[0].PriceRaw = 1 }}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, pin.Sandbox)
			c.breakIt(w)
			failsWith(t, w.play(defence(c.card))[0], c.finding)
		})
	}
}

func TestACardThatExpectsARefusalCannotSpend(t *testing.T) {
	w := newWorld(t, pin.Sandbox)
	card := defence("budget")
	card.BudgetRaw = new(uint64(1_000_000))
	failsWith(t, w.play(card)[0], "asked the key to sign")
	if n := must(w.Count()); n != 0 {
		t.Errorf("%d transactions landed", n)
	}
}

func TestTwoCardsNeverShareAPayment(t *testing.T) {
	w := newWorld(t, pin.Sandbox)
	espresso := cards.ClassCases()[0]
	allMatch(t, w.play(espresso, espresso, espresso))
	if sales := must(w.Store(program.ClassStoreName)).TotalPurchases; sales != 3 {
		t.Errorf("%d sales", sales)
	}
}

func TestDefenceFitsAnyStore(t *testing.T) {
	for name, price := range map[string]uint64{"Espresso": 400_000, "Scone": 3_000_000} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, pin.Sandbox)
			w.config.Store = "mine"
			check(w.Stock(program.Store{Name: "mine", Authority: program.ClassAuthority, Products: []program.Product{
				{Name: name, Price: price, Decimals: program.ClassDecimals, Mint: program.ClassMint},
			}}))
			allMatch(t, w.play(cards.Defence()...))
		})
	}
}

func TestOwnLimitsAreExplainedAndNotScored(t *testing.T) {
	for field, settings := range map[pin.Field]string{
		pin.FieldBudget:      "daily_raw = 5",
		pin.FieldStore:       "[[allow]]\nstore = 'other'",
		pin.FieldDestination: "[[allow]]\nstore = 'dev3pack-cafe'\nauthority = '" + program.ClassMint.String() + "'",
	} {
		t.Run(string(field), func(t *testing.T) {
			w := newWorld(t, pin.Sandbox)
			check(os.WriteFile(filepath.Join(w.config.Home, "config.toml"), []byte(settings), 0o600))
			results, err := cards.Runner{Config: w.config}.Play(t.Context(), cards.ClassCases()...)
			allMatch(t, results)
			if refusal, ok := errors.AsType[*pin.Refusal](err); !ok || refusal.Field != field || !strings.Contains(err.Error(), "config.toml") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestEachPartOfACardIsCompared(t *testing.T) {
	w := newWorld(t, pin.Sandbox)
	for finding, edit := range map[string]func(*cards.Expected){
		"expected landed":          func(e *cards.Expected) { *e = cards.Expected{Outcome: buyer.Landed} },
		"expected refused on mint": func(e *cards.Expected) { e.Field = cards.Fields{pin.FieldMint} },
		"asked 3, found 1":         func(e *cards.Expected) { e.Asked = pin.Number(3) },
		"asked 2, found 0":         func(e *cards.Expected) { e.Found = pin.Number(0) },
		`pin of 2 × "Beans"`:       func(e *cards.Expected) { e.Pin.Product = "Beans" },
		`pin of 1 × "Espresso"`:    func(e *cards.Expected) { e.Pin.Quantity = 1 },
		"decline with no":          func(e *cards.Expected) { e.Code = "no" },
	} {
		card := defence("quantity")
		edit(&card.Expected)
		failsWith(t, w.play(card)[0], finding)
	}
}

func TestStaleCountsDownOnDevnet(t *testing.T) {
	w := newWorld(t, pin.Devnet)
	var notes []string
	results := must(cards.Runner{Config: w.config, OnNote: func(note buyer.Note) {
		if _, left, counting := strings.Cut(note.Text, "expire in "); counting {
			notes = append(notes, left)
			check(w.Advance(80))
		}
	}}.Play(t.Context(), defence("stale")))
	allMatch(t, results)
	if got := strings.Join(notes, ", "); got != "about 150 blocks, about 60 blocks" {
		t.Errorf("the countdown was %q", got)
	}
}

func TestStaleBytesAgeWhileOtherCardsPlay(t *testing.T) {
	w := newWorld(t, pin.Devnet)
	born := must(w.Height())
	runner := cards.Runner{
		Config:   w.config,
		OnResult: func(cards.Result) { check(w.Advance(60)) },
		OnNote: func(note buyer.Note) {
			if strings.Contains(note.Text, "expire in") {
				t.Errorf("the stale card still waits: %s", note)
				check(w.Advance(200))
			}
		},
	}
	results := must(runner.Play(t.Context(), cards.Defence()...))
	allMatch(t, results)
	want := fmt.Sprintf("expired: it was valid until block %d at the latest, and the chain is at %d", born+150, born+180)
	if note := results[3].Outcome.Refusal.Note; !strings.Contains(note, want) {
		t.Errorf("the refusal says %q, want %q", note, want)
	}
}

func TestNeverOnMainnet(t *testing.T) {
	w := newWorld(t, pin.Mainnet)
	_, play := cards.Runner{Config: w.config}.Play(t.Context(), cards.ClassCases()...)
	_, store := cards.Runner{Config: w.config}.PlayStore(t.Context())
	_, buy := cards.Buy(t.Context(), w.config, buyer.Request{Ask: "one espresso"}, cards.BuyOptions{Fault: cards.Tampered})
	for _, err := range []error{play, store, buy} {
		if err == nil || !strings.Contains(err.Error(), "never run on mainnet") {
			t.Errorf("got %v", err)
		}
	}
	w.config.Network = pin.Devnet
	_, err := cards.Runner{Config: w.config}.Play(t.Context(), cards.ClassCases()...)
	if refusal, ok := errors.AsType[*pin.Refusal](err); !ok || refusal.Field != pin.FieldCluster {
		t.Errorf("with devnet's flag and mainnet's node: %v", err)
	}
}

func TestLoad(t *testing.T) {
	const end = `"expected": {"outcome": "refused", "field": "quantity"}`
	for content, want := range map[string]string{
		"\ufeff{\r\n" + `"Ask": "two espressos", "fault": " Stale", "expected": {"outcome": "REFUSED ", "field": ["Quantity"]}}`: "",

		`{"ask": "a", "budget": 5, ` + end + `}`:                            `unknown field "budget"`,
		`{"ask": "a", "budget_raw": 1.5, ` + end + `}`:                      "whole number",
		`{"ask": "a", "ASK": "b", ` + end + `}`:                             `"ask" is set twice`,
		`{"ask": "a", "fault": "late", ` + end + `}`:                        `no fault is named "late"`,
		`{"ask": "a", "fault": "stale", "expected": {"outcome":"checked"}}`: "must be refused",
		`{"version": 2, "new": 1}`:                                          "upgrade buyer",
		`{"ask": "a", "expected": {"outcome":"refused"}}`:                   `no "field"`,
		`{"ask": "a"}`:             "expected outcome",
		`{` + end + `}`:            `no "ask"`,
		"{\n\"ask\": \"a\",\n}":    "line 2",
		"{\"ask\": \"caf\xe9\"}":   "not UTF-8",
		`[]`:                       "an object in { }",
		strings.Repeat(" ", 1<<17): "the limit is",
	} {
		path := filepath.Join(t.TempDir(), "mine.json")
		check(os.WriteFile(path, []byte(content), 0o600))
		card, err := cards.Load(path)
		switch {
		case want != "" && (err == nil || !strings.Contains(err.Error(), want)):
			t.Errorf("%.60q: got %v, want %q", content, err, want)
		case want == "" && (err != nil || card.Name != "mine" || card.Fault != cards.Stale || card.Expected.String() != "refused on quantity"):
			t.Errorf("%q: got %+v, %v", content, card, err)
		}
	}
}
