package app

import (
	"fmt"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/pin"
)

// Count writes a number with its noun, such as "1 sale" or "2 sales".
func Count[N int | uint64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// TokensAside returns what follows a refusal whose values are raw amounts of
// the pin's mint, such as " (2 vs 5 tokens)", or else "".
func TokensAside(o buyer.Outcome, r pin.Refusal) string {
	if o.Pin == nil {
		return ""
	}
	total, _ := o.Pin.TotalRaw()
	asked, askedOK := r.Asked.Uint64()
	found, foundOK := r.Found.Uint64()
	inMint := r.Field == pin.FieldPrice || r.Field == pin.FieldBudget || r.Field == pin.FieldFunds && asked == total
	for _, other := range o.Mismatches {
		inMint = inMint && other.Field != pin.FieldMint // another mint may have other decimals
	}
	if !inMint || !askedOK || !foundOK {
		return ""
	}
	return fmt.Sprintf(" (%s vs %s tokens)", pin.FormatAmount(asked, o.Pin.Decimals), pin.FormatAmount(found, o.Pin.Decimals))
}
