package server

import (
	"encoding/json"
	"math"
	"math/big"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

// everyAnswer returns an answer of each kind and field, with words wherever an outsider can put them.
func everyAnswer(id, words string) (all []Answer) {
	base := buyer.Outcome{ID: id, Ask: words, Detail: words, FeeLamports: math.MaxUint64, Pin: &buyer.Pinned{Pin: pin.Pin{Product: words, Quantity: 1, Decimals: 9}}}
	var earlier []buyer.Outcome
	for _, kind := range []buyer.Kind{buyer.Landed, buyer.Mismatch, buyer.Pending, buyer.Failed, buyer.Expired, buyer.Unavailable, buyer.AwaitingApproval} {
		for _, flag := range []bool{false, true} {
			o := base
			o.Kind, o.Stored, o.Abandoned, o.Signature = kind, flag, flag && kind == buyer.Pending, &solana.Signature{0xff}
			if kind == buyer.Landed || kind == buyer.Mismatch {
				o.Receipt = &receipt.Receipt{BuyerDeltaRaw: big.NewInt(-math.MaxInt64)}
			}
			earlier, all = append(earlier, o), append(all, AnswerOf(o))
		}
	}
	for field := range strings.FieldsSeq("ask product quantity price_raw budget mint store approval frozen destination request gecko:" + strings.Repeat("x", 48)) {
		for _, where := range []pin.Where{pin.InMenu, pin.InPrepared} {
			o := base
			o.Kind, o.Refusal = buyer.Refused, &pin.Refusal{
				Field: pin.Field(field), Where: where, Asked: pin.Name(words), Found: pin.Names([]string{words, words}), Suggestions: []string{words, words}, Try: words,
				Note: "it differs: " + words, Remedy: "pass --budget, run `buyer resume` or edit config.toml",
			}
			all = append(all, AnswerOf(o))
			for _, first := range earlier {
				if field == "request" {
					all = append(all, TurnedAway(o, first))
				}
			}
		}
	}
	return append(all, approvedAnswer(base), lapsedAnswer(base))
}

func TestABriefAlwaysFitsLeadsWithTheMoneyAndNamesNoFlag(t *testing.T) {
	for _, words := range []string{"tea", strings.Repeat("x", 250), strings.Repeat(`<"\`, 80), strings.Repeat("\U000e0041\x00", 110)} {
		for _, p := range everyAnswer(strings.Repeat("i", 128), words) {
			compact, err := compactJSON(p.brief())
			message, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": 1234, "result": map[string]any{
				"content": []any{map[string]string{"type": "text", "text": string(compact)}}, "structuredContent": json.RawMessage(compact),
			}})
			if err != nil || len(message) > maxResult-100 || !strings.HasPrefix(string(compact), `{"money":"`) || p.Next == "" ||
				strings.Contains(string(compact), "--") || strings.Contains(string(compact), "buyer resume") || strings.Contains(string(compact), "config.toml") {
				t.Errorf("%d bytes (%v): %s", len(message), err, compact)
			}
		}
	}
}

func TestNoAnswerSaysNothingWasPaidOfAnIDThatPaidOrMay(t *testing.T) {
	mayHavePaid := map[buyer.Kind]bool{buyer.Landed: true, buyer.Mismatch: true, buyer.Pending: true}
	for _, p := range everyAnswer("a", "tea") {
		want := mayHavePaid[p.Kind] || p.Earlier != nil && mayHavePaid[p.Earlier.Kind]
		if saysNothing := strings.HasPrefix(p.Money, "Nothing") || strings.HasPrefix(p.Money, "No tokens"); saysNothing == want {
			t.Errorf("%s, earlier %v: %s", p.Kind, p.Earlier, p.Money)
		}
	}
}

func TestABriefKeepsAddressesWhole(t *testing.T) {
	asked, found := solana.PublicKey{0xff}, solana.PublicKey{0xfe}
	refusal := &pin.Refusal{Field: pin.FieldMint, Asked: pin.Address(asked), Found: pin.Address(found), Note: strings.Repeat("long ", 100)}
	b := AnswerOf(buyer.Outcome{ID: strings.Repeat("i", 128), Kind: buyer.Refused, Refusal: refusal}).brief()
	if b.Refusal.Asked.String() != asked.String() || b.Refusal.Found.String() != found.String() {
		t.Errorf("%+v", b.Refusal)
	}
}

func TestTheNextStepSuitsWhatHappened(t *testing.T) {
	quantity := func(asked uint64, found pin.Value) Answer {
		return AnswerOf(buyer.Outcome{Kind: buyer.Refused, Refusal: &pin.Refusal{Field: pin.FieldQuantity, Where: pin.InPrepared, Asked: pin.Number(asked), Found: found}})
	}
	free := func(status int) Answer {
		return AnswerOf(buyer.Outcome{Kind: buyer.Free, Response: &buyer.Response{Status: status}})
	}
	reused := func(kind buyer.Kind) Answer {
		return TurnedAway(buyer.Outcome{Kind: buyer.Refused, Refusal: &pin.Refusal{Field: pin.FieldRequest}}, buyer.Outcome{Kind: kind, Pin: &buyer.Pinned{}, Receipt: &receipt.Receipt{BuyerDeltaRaw: big.NewInt(-1)}})
	}
	for want, p := range map[string]Answer{
		"one unit a call": quantity(2, pin.Number(1)), "Split the order": quantity(20, pin.AtMost(10)), "Tell the user": quantity(1, pin.Number(2)),
		"Done": free(200), "an error": free(500),
		"it is bought": reused(buyer.Landed), "did not end well": reused(buyer.Undelivered),
	} {
		if !strings.Contains(p.Next, want) {
			t.Errorf("%q does not say %q", p.Next, want)
		}
	}
}
