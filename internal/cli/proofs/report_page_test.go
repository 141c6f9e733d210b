package proofs

import (
	"math/big"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
	"github.com/pinbuy/pinbuy/verify"
)

func render(t *testing.T, p reportPage) string {
	t.Helper()
	html, err := p.HTML()
	if err != nil {
		t.Fatal(err)
	}
	return string(html)
}

func expect(t *testing.T, html string, present bool, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(html, part) != present {
			t.Errorf("the page holds %+q: %t, want %t", part, !present, present)
		}
	}
}

// filled returns a page with s in every string that comes from a record.
func filled(s string) reportPage {
	mismatches := []pin.Refusal{{Field: pin.Field(s), Asked: pin.Name(s), Found: pin.Names([]string{s}), Note: s}}
	refused := buyer.Outcome{
		ID: s, Agent: s, Ask: s, Kind: buyer.Kind(s), Source: receipt.Source(s), Detail: s,
		Pin: &buyer.Pinned{Pin: pin.Pin{Store: s, Product: s}}, Refusal: &mismatches[0], Mismatches: mismatches,
		Steps: []buyer.Step{{Name: buyer.StepName(s), Detail: s, Fields: []verify.Line{
			{Field: pin.Field(s), Asked: pin.Text(s), Found: pin.Name(s)}, {Asked: pin.Name(s), Found: pin.Name(s), OK: true},
		}}},
	}
	paid := buyer.Outcome{Signature: &solana.Signature{1}, Receipt: &receipt.Receipt{Product: s, Explorer: s, Notes: []string{s}}}
	return reportPage{
		Purchases: []buyer.Outcome{refused, paid},
		Scores:    []home.Score{{Name: home.ScoreName(s), Store: s, Source: receipt.Source(s), Rows: []home.ScoreRow{{Case: s, Ask: s, Expected: s, Got: s}}}},
	}
}

func TestHostileNamesStayText(t *testing.T) {
	const hidden = "\u202e\u2066\u200b\u3164\U000e0041\x1b\x00"
	html := render(t, filled(`"></bdi></style><script>alert(1)</script><img src=//x onerror=y>{{.}}`+hidden))
	tags := func(html string) string {
		return strings.Join(regexp.MustCompile(`<[^>]*>`).FindAllString(html, -1), "")
	}
	if tags(html) != tags(render(t, filled("tea"))) {
		t.Error("a name changed the page's markup")
	}
	expect(t, html, false, strings.Split(hidden, "")...)
	expect(t, html, true, `&lt;script&gt;`, `\u202e`)
}

func TestThePageLoadsNothing(t *testing.T) {
	html := render(t, filled("tea"))
	expect(t, html, false, "<script", "<link", "src=", "href=", "url(", "@import", "ZgotmplZ")
	expect(t, html, true, "default-src 'none'", "prefers-color-scheme: dark")
}

func TestOnlyLiveResultsHaveLinks(t *testing.T) {
	for source, live := range map[receipt.Source]bool{receipt.Sandbox: false, receipt.Recorded: false, receipt.Devnet: true, receipt.Mainnet: true} {
		signature := solana.Signature{1}
		html := render(t, reportPage{Purchases: []buyer.Outcome{{Kind: buyer.Pending, Source: source, Sent: true, Signature: &signature}}})
		expect(t, html, live, `href="https://explorer.solana.com/tx/`+signature.String())
		expect(t, html, !live, string(source)+", not live", "A rehearsal")
	}
}

func TestEachKindSaysWhatBecameOfTheMoney(t *testing.T) {
	made := &receipt.Receipt{Product: "Tea", Quantity: 1, BuyerDeltaRaw: big.NewInt(-7), StoreDeltaRaw: big.NewInt(7)}
	for want, o := range map[string]buyer.Outcome{
		"Paid 7 tokens (7 raw).":            {Kind: buyer.Landed, Receipt: made},
		"but not as asked":                  {Kind: buyer.Mismatch, Receipt: made},
		"Refused on mint. Nothing was paid": {Kind: buyer.Refused, Refusal: &pin.Refusal{Field: pin.FieldMint}},
		"the bytes agree with the pin":      {Kind: buyer.Checked},
		"only 5000 lamports in fees":        {Kind: buyer.Failed, Sent: true, FeeLamports: 5000},
		"Nothing was paid":                  {Kind: buyer.Expired, Sent: true},
		"it may still be paid":              {Kind: buyer.Pending, Sent: true},
		"it may have been paid":             {Kind: buyer.Pending, Sent: true, Abandoned: true},
	} {
		expect(t, render(t, reportPage{Purchases: []buyer.Outcome{o}}), true, want)
	}
}

func TestScoresAreCountedAndDated(t *testing.T) {
	at := time.Date(2026, 11, 3, 9, 15, 0, 0, time.UTC)
	page := reportPage{At: at.Add(staleAfter), Scores: []home.Score{{
		Name: "smoke", Source: receipt.Devnet, At: at,
		Rows: []home.ScoreRow{{Match: true}, {Expected: "landed", Got: "refused"}, {Match: true, Skipped: true}},
	}}}
	html := render(t, page)
	expect(t, html, true, "1 of 2", "1 skipped", `class="score bad"`, "2026-11-03 09:15 UTC", "expected <bdi>landed")
	expect(t, html, false, "Stale")
	page.At = page.At.Add(time.Second)
	expect(t, render(t, page), true, "Stale")
}
