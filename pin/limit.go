package pin

import (
	"errors"
	"math"
	"math/bits"
)

// A limit is a spending cap as the words state it.
type limit struct {
	amount      string
	exclusive   bool // "under 2" does not allow 2
	each, total bool
}

// limit consumes a cap: "up to 2.5 USDC each", "budget 3", "2 USDC or less".
func (c *cursor) limit(afterName bool) (limit, bool) {
	var l limit
	rest := *c
	if probe := rest; !probe.take(inclusives...) { // "at most" begins like a link
		rest.take(linking)
	}
	spends := rest.take(spending...)
	l.total = rest.take(budgets...)
	budget := l.total
	inclusive := rest.take(inclusives...)
	l.exclusive = !inclusive && rest.take(exclusives...)
	marked := inclusive || l.exclusive || budget
	money := rest.then(tokens) // "USDC 2"
	var ok bool
	if l.amount, ok = rest.amount(); !ok {
		return limit{}, false
	}
	money = money || rest.then(tokens)
	for more := true; more; {
		switch {
		case rest.take(perUnit...):
			l.each = true
		case rest.take(inTotal...):
			l.total = true
		case money && rest.then(afterwards...):
			marked = true
		default:
			more = false
		}
	}
	// Before the name, "up to 3" counts the product unless something says money.
	if !marked || !afterName && !money && !budget && !spends {
		return limit{}, false
	}
	l.total = l.total || !l.each && anyIn((*c)[:len(*c)-len(rest)], "spend|spending")
	*c = rest
	return l, true
}

// capRaw returns the most that the words allow for the whole quantity.
func capRaw(limits []limit, quantity uint64, decimals uint8) (uint64, error) {
	if len(limits) == 0 {
		return math.MaxUint64, nil
	}
	l := limits[0]
	raw, err := ParseAmount(l.amount, decimals)
	switch {
	case len(limits) > 1:
		return 0, errors.New("the request has more than one cap; give one")
	case err != nil:
		return 0, err
	case raw == 0:
		return 0, errors.New("a cap of zero buys nothing; raise it or leave it out")
	case quantity > 1 && l.each == l.total:
		return 0, errors.New(`the cap could be for one unit or for all; follow it with either "each" or "in total"`)
	}
	if l.exclusive {
		raw--
	}
	if !l.each {
		return raw, nil
	}
	high, low := bits.Mul64(raw, quantity)
	if high != 0 {
		return 0, errors.New("the cap times the count does not fit in 64 bits; give a smaller cap")
	}
	return low, nil
}
