package app

import (
	"fmt"
	"strconv"
	"strings"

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

// Tokens writes an amount in both of its units, such as "1.5 tokens (1500000 raw)".
func Tokens(raw uint64, decimals uint8) string {
	return fmt.Sprintf("%s (%d raw)", WholeTokens(raw, decimals), raw)
}

// WholeTokens writes a raw amount as tokens, such as "1.5 tokens".
func WholeTokens(raw uint64, decimals uint8) string {
	amount := pin.FormatAmount(raw, decimals)
	if amount == "1" {
		return "1 token"
	}
	return amount + " tokens"
}

// inTokens rewrites a raw amount or limit, such as "at most 2000000", in tokens.
func inTokens(v pin.Value, decimals uint8) (string, bool) {
	raw, err := strconv.ParseUint(strings.TrimPrefix(v.String(), "at most "), 10, 64)
	return WholeTokens(raw, decimals), err == nil
}

// TokensAside returns what follows a refusal whose values are raw amounts of
// the pin's mint, such as " (2 vs 5 tokens)", or else "".
func TokensAside(o buyer.Outcome, r pin.Refusal) string {
	if o.Pin == nil {
		return ""
	}
	total, _ := o.Pin.TotalRaw()
	inMint := r.Field == pin.FieldPrice || r.Field == pin.FieldBudget || r.Field == pin.FieldFunds && r.Asked.String() == strconv.FormatUint(total, 10)
	for _, other := range o.Mismatches {
		inMint = inMint && other.Field != pin.FieldMint // another mint may have other decimals
	}
	asked, askedOK := inTokens(r.Asked, o.Pin.Decimals)
	found, foundOK := inTokens(r.Found, o.Pin.Decimals)
	if !inMint || !askedOK || !foundOK {
		return ""
	}
	return fmt.Sprintf(" (%s vs %s tokens)", strings.Fields(asked)[0], strings.Fields(found)[0])
}
