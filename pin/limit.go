package pin

import (
	"math"
	"math/bits"

	"github.com/pinbuy/pinbuy/internal/text"
)

// A limit is a spending cap as the words state it.
type limit struct {
	amount      string
	exclusive   bool // "under 2" does not allow 2
	each, total bool
	money       bool // a word says so, which "up to 3" does not
}

// limit consumes a cap: "up to 2.5 USDC each", "budget 3", "2 USDC or less".
func (c *cursor) limit() (limit, bool) {
	var l limit
	rest := *c
	if rest.match(inclusive) == 0 { // "at most" begins like a link
		rest.take(capLink)
	}
	spends := rest.take(spending)
	isBudget := rest.take(budget)
	upTo := rest.take(inclusive)
	l.exclusive = !upTo && rest.take(exclusive)
	marked := upTo || l.exclusive || isBudget
	inTokens := rest.then(token) // "USDC 2"
	var ok bool
	if l.amount, ok = rest.amount(); !ok {
		return limit{}, false
	}
	inTokens = inTokens || rest.then(token)
	for more := true; more; {
		switch {
		case rest.take(perUnit):
			l.each = true
		case rest.take(inTotal):
			l.total = true
		case inTokens && rest.then(atMost):
			marked = true
		default:
			more = false
		}
	}
	if !marked {
		return limit{}, false
	}
	l.money = inTokens || isBudget || spends
	l.total = l.total || isBudget || !l.each && anyIn((*c)[:len(*c)-len(rest)], spend)
	*c = rest
	return l, true
}

// capRaw returns the most that the words allow for the whole order.
func (r *reader) capRaw(l *limit, items []*item, units uint64) (uint64, *Refusal) {
	if l == nil {
		return math.MaxUint64, nil
	}
	raw, err := ParseAmount(l.amount, r.menu.PayDecimals)
	switch {
	case err != nil:
		return 0, r.noCap(text.Line(err.Error()))
	case raw == 0:
		return 0, r.noCap("a cap of zero buys nothing; raise it or leave it out")
	case units > 1 && l.each == l.total:
		return 0, r.noCap(`the cap could be for one unit or for all; follow it with either "each" or "in total"`)
	}
	if l.exclusive {
		raw--
	}
	if !l.each {
		return raw, nil
	}
	// A pin caps the total, in which a cheap product would cover for a dear one.
	for _, it := range items {
		if it.PriceRaw > raw && len(counts(items)) > 1 {
			return 0, refuse(FieldPrice, AtMost(raw), Number(it.PriceRaw), text.Quote(it.Name)+" costs more than the cap for each; raise the cap, or order something cheaper")
		}
	}
	high, low := bits.Mul64(raw, units)
	if high != 0 {
		return 0, r.noCap("the cap times the count does not fit in 64 bits; give a smaller cap")
	}
	return low, nil
}
