package words

import (
	"math"
	"strconv"
	"strings"
	"sync"
)

// A numberWord is the value of a word, in the languages in which it is a number.
type numberWord struct {
	value     uint64
	languages languages
}

var numberWords = sync.OnceValue(func() map[string]numberWord {
	values := map[string]numberWord{}
	for _, row := range []struct {
		language    languages
		first, step uint64
		words       string
	}{
		{english, 0, 1, "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"},
		{english, 20, 10, "twenty thirty forty fifty sixty seventy eighty ninety hundred"},
		{french, 1, 1, "un|une deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze seize"},
		{french, 20, 10, "vingt trente quarante cinquante soixante septante huitante nonante cent"}, //nolint:misspell // French
		{spanish, 0, 1, "cero un|uno|una dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince dieciseis diecisiete dieciocho diecinueve"},
		{spanish, 21, 1, "veintiun|veintiuno|veintiuna veintidos veintitres veinticuatro veinticinco veintiseis veintisiete veintiocho veintinueve"},
		{spanish, 20, 10, "veinte treinta cuarenta cincuenta sesenta setenta ochenta noventa cien|ciento"},
		{portuguese, 1, 1, "um|uma dois|duas tres quatro cinco seis sete oito nove dez onze doze treze catorze quinze dezesseis|dezasseis dezessete|dezassete dezoito dezenove|dezanove"},
		{portuguese, 20, 10, "vinte trinta quarenta cinquenta sessenta setenta oitenta noventa cem|cento"},
	} {
		for i, forms := range strings.Fields(row.words) {
			for form := range strings.SplitSeq(forms, "|") {
				values[form] = numberWord{row.first + uint64(i)*row.step, values[form].languages | row.language}
			}
		}
	}
	return values
})

// value returns the whole number that one word spells. Digits too large to
// hold give the largest value, which no limit admits.
func (w word) value() (uint64, bool) {
	if !isDigits(w.text) {
		n, ok := numberWords()[w.text]
		return n.value, ok
	}
	n, err := strconv.ParseUint(w.text, 10, 64)
	if err != nil {
		return math.MaxUint64, true
	}
	return n, true
}

// cardinal consumes a whole number in digits, or in words up to 999.
func (c *cursor) cardinal() (uint64, bool) {
	if len(*c) > 0 && isDigits((*c)[0].text) {
		w := (*c)[0]
		*c = (*c)[1:]
		return w.value()
	}
	if c.take(aHundred) {
		return 100 + c.addend(99), true
	}
	start := *c
	n, ok := c.spelled()
	if ok && start[0].in(frenchDigit) && c.then(cent) { // "five cent stamps" are not 500
		return n*100 + c.addend(99), true
	}
	if ok && (n == 100 || n >= 1 && n <= 9 && c.then(hundred)) {
		return max(n%100, 1)*100 + c.addend(99), true
	}
	return n, ok
}

// spelled consumes number words up to a hundred. Only real compounds add up:
// "two three" is two numbers, never five.
func (c *cursor) spelled() (uint64, bool) {
	if c.take(eighty) {
		return 80 + c.addend(19), true
	}
	if len(*c) == 0 {
		return 0, false
	}
	first := (*c)[0].text
	number := numberWords()[first]
	if number.languages&^(*c)[0].ruledOut == 0 {
		return 0, false
	}
	n := number.value
	*c = (*c)[1:]
	switch {
	case first == "soixante":
		n += c.addend(19)
	case first == "dix" && c.continues() && (*c)[0].in(afterDix), n >= 20 && n <= 90 && n%10 == 0:
		n += c.addend(9)
	}
	return n, true
}

// addend consumes the end of a compound, if there is one from 1 to most.
func (c *cursor) addend(most uint64) uint64 {
	rest := *c
	rest.then(and)
	if !rest.continues() {
		return 0
	}
	n, ok := rest.spelled()
	if !ok || n == 0 || n > most {
		return 0
	}
	*c = rest
	return n
}

// count consumes a number of units: "3", "an", "twenty-one", "half a dozen".
func (c *cursor) count() (uint64, bool) {
	if c.take(halfDozen) {
		return 6, true
	}
	n, ok := c.cardinal()
	switch {
	case ok:
	case c.take(article):
		n = 1
	case c.take(dozen):
		return 12, true
	default:
		return 0, false
	}
	// Clamped first, so that the products below cannot wrap round to a small count.
	n = min(n, MaxCount+1)
	switch {
	case c.then(dozen), c.then(dozens):
		n *= 12
	case c.then(pair):
		n *= 2
	}
	return n, true
}

// amount consumes a sum of money and returns it as a decimal in digits.
func (c *cursor) amount() (string, bool) {
	rest, sign := *c, ""
	if len(rest) > 0 && rest[0].text == "-" {
		rest, sign = rest[1:], "-"
	}
	if len(rest) > 0 && rest[0].numeral() {
		*c = rest[1:]
		return sign + rest[0].text, true
	}
	if c.take(half) {
		return "0.5", true
	}
	start := *c
	n, ok := c.cardinal()
	if !ok || anyIn(start[:len(start)-len(*c)], cent) { // "two cents" is not the French for 200
		return "", false
	}
	digits := strconv.FormatUint(n, 10)
	if c.then(andAHalf) {
		return digits + ".5", true
	}
	if rest := *c; rest.then(point) {
		for digits += "."; rest.continues(); *c = rest {
			digit, ok := rest.spelled()
			if !ok || digit > 9 {
				break
			}
			digits += strconv.FormatUint(digit, 10)
		}
	}
	return digits, true
}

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
