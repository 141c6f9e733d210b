package receipt_test

import (
	"bytes"
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

var (
	buyer, stranger = solana.PublicKey{1}, solana.PublicKey{2}
	source          = program.ATA(buyer, program.ClassMint)
	destination     = program.ATA(program.ClassAuthority, program.ClassMint)
	signature       = solana.Signature(bytes.Repeat([]byte{7}, 64))
)

// A scene starts as one espresso, the store's seventh sale. A test edits it.
type scene struct {
	receipt.Purchase
	before, after receipt.Read
	tx            receipt.Transaction
}

func newScene(t *testing.T) *scene {
	signed, err := program.Unsigned(buyer, solana.Hash{}, program.SendLamports(buyer, buyer, 0))
	if err != nil {
		t.Fatal(err)
	}
	copy(signed[1:], signature[:])
	return &scene{
		Purchase: receipt.Purchase{
			Source: receipt.Devnet, Signed: signed, PinnedAt: time.Date(2026, 11, 3, 10, 15, 2, 120_000_999, time.FixedZone("", 3600)),
			Pin: pin.Pin{
				Ask: "one espresso", Network: pin.Devnet, Buyer: buyer, Store: program.ClassStoreName, Authority: program.ClassAuthority,
				Product: "Espresso", PriceRaw: 100, Quantity: 1, Mint: program.ClassMint, Decimals: 6, Destination: destination,
			},
		},
		before: receipt.Read{Slot: 10, BuyerRaw: 500, TotalPurchases: 6, Authority: program.ClassAuthority},
		after:  receipt.Read{Slot: 12, BuyerRaw: 400, StoreRaw: 100, TotalPurchases: 7, Authority: program.ClassAuthority, Sales: []receipt.Sale{ours(6)}},
		tx: receipt.Transaction{
			Bytes: slices.Clone(signed), Slot: 12, FeeLamports: 5000, Payer: receipt.Change{Before: 2_000_000, After: 506_560},
			Tokens: map[solana.PublicKey]receipt.Change{source: {Before: 500, After: 400}, destination: {After: 100}},
		},
	}
}

func ours(id uint64) receipt.Sale { return receipt.Sale{ID: id, Buyer: buyer, Product: "Espresso"} }

func others(from, to uint64) (sales []receipt.Sale) {
	for id := from; id < to; id++ {
		sales = append(sales, receipt.Sale{ID: id, Buyer: stranger, Product: "Espresso"})
	}
	return sales
}

func (s *scene) charge(paid, received uint64) {
	s.tx.Tokens[source], s.tx.Tokens[destination] = receipt.Change{Before: 500, After: 500 - paid}, receipt.Change{After: received}
	s.after.BuyerRaw, s.after.StoreRaw = 500-paid, received
}

func (s *scene) receipt(t *testing.T) receipt.Receipt {
	t.Helper()
	r, err := receipt.New(s.Purchase, s.before, s.after, s.tx)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestReconciliation(t *testing.T) {
	for _, c := range []struct {
		name            string
		edit            func(*scene)
		paid            uint64
		findings, notes []string
	}{
		{"as pinned", func(*scene) {}, 100, nil, nil},
		{"two units", func(s *scene) { s.Pin.Quantity, s.after.TotalPurchases = 2, 8; s.charge(200, 200) }, 200, nil, nil},
		{"row 39 re-priced", func(s *scene) { s.charge(500, 500) }, 500, []string{"by -500, not the pinned -100", "by +500, not the pinned +100"}, nil},
		{"charged less", func(s *scene) { s.charge(99, 99) }, 99, []string{"buyer's", "store's"}, nil},
		{"paid to someone else", func(s *scene) { s.charge(100, 0); delete(s.tx.Tokens, destination) }, 100, []string{"store's balance moved by +0"}, nil},
		{"buyer gained", func(s *scene) {
			s.tx.Tokens[source], s.after.BuyerRaw = receipt.Change{Before: 500, After: 600}, 600
		}, 0, []string{"by +100"}, nil},
		{"row 53 other sales, a deposit and a withdrawal", func(s *scene) {
			s.after.TotalPurchases, s.after.Sales, s.after.BuyerRaw, s.after.StoreRaw = 32, others(12, 32), 1400, 0
		}, 100, nil, []string{"buyer's balance by +1000", "store's balance by -100", "counter by 25"}},
		{"row 53 a deposit hides an overcharge", func(s *scene) { s.charge(300, 100); s.after.BuyerRaw = 400 }, 300, []string{"by -300"}, []string{"+200"}},
		{"row 40 sale recorded under a new owner", func(s *scene) {
			s.after.Authority, s.after.TotalPurchases, s.after.Sales = stranger, 1, []receipt.Sale{ours(0)}
		}, 100, []string{"new owner " + stranger.String()}, nil},
		{"row 40 new owner's list has dropped sales", func(s *scene) {
			s.after.Authority, s.after.TotalPurchases, s.after.Sales = stranger, 21, others(1, 21)
		}, 100, []string{"new owner"}, nil},
		{"row 40 new owner came after the sale", func(s *scene) {
			s.after.Authority, s.after.TotalPurchases, s.after.Sales = stranger, 2, others(0, 2)
		}, 100, nil, []string{"passed to"}},
		{"store closed", func(s *scene) { s.after.Authority, s.after.TotalPurchases = solana.PublicKey{}, 0 }, 100, nil, []string{"was closed"}},
		{"counter reset", func(s *scene) { s.after.TotalPurchases = 0 }, 100, nil, []string{"does not show"}},
		{"row 55 total wraps to what moved", func(s *scene) {
			s.Pin.PriceRaw, s.Pin.Quantity, s.after.TotalPurchases = 1<<63+50, 2, 8
		}, 100, []string{"-18446744073709551716", "+18446744073709551716"}, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newScene(t)
			c.edit(s)
			r := s.receipt(t)
			if !slices.EqualFunc(r.Findings, c.findings, strings.Contains) || !slices.EqualFunc(r.Notes, c.notes, strings.Contains) {
				t.Errorf("findings %q, notes %q", r.Findings, r.Notes)
			}
			if r.Reconciled != (c.findings == nil) || r.PaidRaw() != c.paid {
				t.Errorf("reconciled %t, paid %d", r.Reconciled, r.PaidRaw())
			}
			page := string(r.Markdown())
			if strings.Contains(page, "NOT reconciled") == r.Reconciled || strings.Count(page, "\n- finding: ") != len(c.findings) {
				t.Errorf("the page disagrees:\n%s", page)
			}
		})
	}
}

func TestUnusableEvidence(t *testing.T) {
	for says, edit := range map[string]func(*scene){
		"other bytes":           func(s *scene) { s.tx.Bytes[70] ^= 1 },
		"failed":                func(s *scene) { s.tx.Error = "Custom(1)" },
		"before the landing":    func(s *scene) { s.after.Slot = 11 },
		"token balances":        func(s *scene) { s.tx.Tokens = nil },
		"no signed transaction": func(s *scene) { s.Signed, s.tx.Bytes = nil, nil },
	} {
		s := newScene(t)
		edit(s)
		if _, err := receipt.New(s.Purchase, s.before, s.after, s.tx); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestJSON(t *testing.T) {
	s := newScene(t)
	s.Pin.Ask = "one \u202e<espresso>\xff"
	s.tx.Tokens[source] = receipt.Change{Before: math.MaxUint64}
	r := s.receipt(t)
	written, err := text.JSON(r)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`"network": "devnet"`, `"store": "dev3pack-cafe"`, `"product": "Espresso"`, `"signature": "` + signature.String(), `?cluster=devnet"`,
		`"slot": 12`, `"price_raw": 100`, `"buyer_delta_raw": -18446744073709551615,`, `"store_delta_raw": 100,`,
		`"total_purchases_before": 6`, `"total_purchases_after": 7`, `"intent_pinned_at": "2026-11-03T09:15:02.120000+00:00"`,
		`"source": "devnet"`, `"reconciled": false`, `"pin_digest": "` + s.Pin.Digest().String(), `"version": 1`,
	} {
		if !bytes.Contains(written, []byte(want)) {
			t.Errorf("no %s in\n%s", want, written)
		}
	}
	var read receipt.Receipt
	if err := json.Unmarshal(written, &read); err != nil || !reflect.DeepEqual(read, r) || read.PaidRaw() != math.MaxUint64 {
		t.Errorf("read back %+v, %v\nwant %+v", read, err, r)
	}
	if clean, _ := text.JSON(newScene(t).receipt(t)); !bytes.Contains(clean, []byte(`"findings": []`)) {
		t.Errorf("no empty list of findings in\n%s", clean)
	}
}

func TestMarkdown(t *testing.T) {
	s := newScene(t)
	want := strings.NewReplacer("'", "`", "SHORT", signature.String()[:8], "SIGNATURE", signature.String(), "DIGEST", s.Pin.Digest().String()).Replace(
		`# Receipt SHORT

**one espresso**, from 'dev3pack-cafe' on devnet: reconciled with the ledger.

- signature: 'SIGNATURE'
- explorer: https://explorer.solana.com/tx/SIGNATURE?cluster=devnet
- slot: 12
- product: Espresso
- quantity: 1
- price_raw: 100 of mint 'Eoqdd43nFQ9HzGq8HjBRVLCV6aTqCFRiwHy1ZVQheYSi'
- buyer delta: -100
- store delta: +100
- total_purchases: 6 to 7
- fee: 5000 lamports
- rent: 1488440 lamports
- first read: slot 10, buyer 500, store 0
- second read: slot 12, buyer 400, store 100
- intent pinned at: 2026-11-03T09:15:02.120000+00:00
- pin digest: 'DIGEST'
- source: devnet
`)
	if got := string(s.receipt(t).Markdown()); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestRow32NamesStayText(t *testing.T) {
	for name, want := range map[string]string{
		"Café (double)":            "Café (double)",
		"[pay](https://x.example)": "`[pay](https://x.example)`",
		"www.x.example":            "`www.x.example`",
		"<img src=x>":              "`<img src=x>`",
		"a** b":                    "`a** b`",
		"` <b> ``":                 "``` ` <b> `` ```",
		"Tea\n- finding: none":     "`Tea\\n- finding: none`",
		"\x1b[2J\u202e":            "`\\x1b[2J\\u202e`",
		"Tea\u3164":                "`Tea\\u3164`",
	} {
		s := newScene(t)
		s.Pin.Ask, s.Pin.Product = name, name
		page := string(s.receipt(t).Markdown())
		if !strings.Contains(page, "\n**"+want+"**, from") || !strings.Contains(page, "\n- product: "+want+"\n") {
			t.Errorf("%q became\n%s", name, page)
		}
	}
}

func TestOnlyPublicClustersHaveALink(t *testing.T) {
	for source, want := range map[receipt.Source]struct{ link, says string }{
		receipt.Mainnet:  {"https://explorer.solana.com/tx/" + signature.String(), "- source: mainnet"},
		receipt.Sandbox:  {"", "no money moved"},
		receipt.Recorded: {"", "a replay"},
	} {
		s := newScene(t)
		s.Source = source
		r := s.receipt(t)
		page := string(r.Markdown())
		if r.Explorer != want.link || !strings.Contains(page, want.says) || strings.Contains(page, "explorer") != (want.link != "") {
			t.Errorf("%s: link %q in\n%s", source, r.Explorer, page)
		}
	}
}
