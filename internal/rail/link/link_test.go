package link_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/rail/link"
	"github.com/pinbuy/pinbuy/pin"
)

var (
	wallet, mint, reference = solana.PublicKey{1}, solana.PublicKey{2}, solana.PublicKey{3}
	start                   = "solana:" + wallet.String() + "?spl-token=" + mint.String()
)

func read(parsed string) (link.Link, uint64, error) {
	l, err := link.ParseLink(parsed)
	if err != nil {
		return l, 0, err
	}
	raw, err := l.AmountRaw(6)
	return l, raw, err
}

func TestALinkIsReadExactly(t *testing.T) {
	twice := strings.Repeat("&reference="+reference.String(), 2)
	l, raw, err := read(" SOLANA" + strings.TrimPrefix(start, "solana") + "&amount=1.005&memo=a+b%2Bc;&label=100%&new=%zz&&" + twice + "#top\r\n")
	if err != nil || raw != 1_005_000 || l.Recipient != wallet || l.Mint != mint || l.Memo != "a b+c;" || l.Label != "100%" || len(l.References) != 2 {
		t.Errorf("%+v, %d, %v", l, raw, err)
	}
	if _, raw, _ := read(start + "&amount=18446744073709.551615"); raw != 1<<64-1 {
		t.Errorf("the largest amount is %d", raw)
	}
}

func TestLinksThatAreRefused(t *testing.T) {
	links := map[string]string{
		start:                                    "price_raw: asked an amount in whole tokens, such as 1.5, found no amount",
		start + "&amount=1&amount=2":             `found "amount" twice`,
		start + "&amount=1&%61mount=2":           `found "amount" twice`,
		start + "&amount=1&spl-token=x":          `found "spl-token" twice`,
		start + "&amount=1&reference=abc":        "a reference of 32 bytes",
		start + "&amount=1&memo=%FF":             "UTF-8",
		start + "0&amount=1":                     "mint:",
		start + strings.Repeat("&", 2048):        "at most 2048 bytes",
		"solana://" + wallet.String():            "a wallet's address",
		"solana:https://shop.example/pay?k=v":    "found a transaction request",
		"solana:https%3A%2F%2Fshop.example%2Fpa": "found a transaction request",
		"https://shop.example":                   "starts with solana:",
	}
	for _, amount := range []string{"1.0000001", "1.0000000", "1.00000000000000001", ".5", "1.", "1e3", "-1", "1,5", "", "0", "0.0", "1.2.3", "+1", "18446744073709.551616"} {
		links[start+"&amount="+amount] = "price_raw:"
	}
	for link, want := range links {
		_, _, err := read(link)
		if refusal, ok := errors.AsType[*pin.Refusal](err); !ok || !strings.Contains(refusal.Error(), want) || refusal.Note == "" {
			t.Errorf("%.120s: got %v, want %s", link, err, want)
		}
	}
}

func TestNoLinkIsPaidWithoutItsReferenceOrMemo(t *testing.T) {
	for _, separator := range []string{
		"&amp;", "&AMP;", "&amp;amp;", "&amp%3B", "&#38;", "&#038;", "&#x26;", `\u0026`, "u0026", `\&`, "%26", ";", "?", "#", "& ", "&\n", "&%20",
		"&amp", "&amp_", "^&", "`&",
	} {
		for _, parameter := range []string{"reference=" + reference.String(), "memo=order"} {
			_, _, err := read(start + "&amount=1&label=Shop" + separator + parameter)
			if refusal, ok := errors.AsType[*pin.Refusal](err); !ok || refusal.Field != pin.FieldAsk {
				t.Errorf("%q before %s: %v", separator, parameter, err)
			}
		}
	}
	for tail, shown := range map[string]string{
		"&amp;label=x": "&amp;", "&memo=order#7": "# in the memo", "&label=Order #7&memo=x": "memo=", "&Memo=x": "Memo=",
		"&reference[]=" + reference.String(): "reference[]=", "&label=x%26memo%3Dy": "%26memo%3D",
		"&memo=Tom&#39;s": "&#39;", "&memo=&quot;a&quot;": "&quot;", "&memo=fish & chips": "& in the memo",
		"&refer\nence=" + reference.String(): "ence=", "&references=" + reference.String(): "references=",
	} {
		if _, _, err := read(start + "&amount=1" + tail); err == nil || !strings.Contains(err.Error(), shown) {
			t.Errorf("%s: %v", tail, err)
		}
	}
	l, _, err := read(start + "&amount=1&tip_amount=2&label=A%26amp%3BB&message=Your+memo%3A&memo=reference%3D7%23")
	if err != nil || l.Memo != "reference=7#" {
		t.Errorf("%+v, %v", l, err)
	}
}
