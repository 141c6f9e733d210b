package words

import (
	"slices"
	"strings"
)

// A piece is one way to account for a run of words: an item, a cap, or a phrase
// of one of the lists.
type piece struct {
	from, to int // the words, as slice bounds
	item     *item
	limit    *limit
	list     list
	number   uint64 // of a table, or of things
}

var phraseLists = [...]list{
	talk, aside, lead, closing, announced, plea, closingPlea, opening, request, other,
	joiner, takeaway, eatIn, forOne, forSeveral, recap,
}

// findPieces lists, for each word, the pieces that begin there.
func (r *reader) findPieces() {
	r.pieces = make([][]piece, len(r.words))
	add := func(p piece) { r.pieces[p.from] = append(r.pieces[p.from], p) }
	for _, m := range r.mentions {
		for _, p := range r.itemsAround(m) {
			add(p)
		}
	}
	for from := range r.words {
		here := cursor(r.words[from:])
		end := func(rest cursor) int { return len(r.words) - len(rest) }
		for _, name := range phraseLists {
			for n := range here.match(name).all {
				// Where "Boost" is sold, "I need a boost" is no idle talk.
				named := func(m *mention) bool { return m.from < from+n && from < m.to }
				if (name == talk || name == aside || name == announced) && slices.ContainsFunc(r.mentions, named) {
					continue
				}
				add(piece{from: from, to: from + n, list: name})
			}
		}
		rest := here
		if l, ok := rest.limit(); ok {
			add(piece{from: from, to: end(rest), limit: &l})
		}
		// Without the colon, "two drinks, a bagel and a cookie" asks for four things.
		rest = here
		if n, ok := rest.cardinal(); ok && rest.then(things) {
			rest.then(plea)
			if strings.Contains(r.gap(end(rest)), ":") {
				add(piece{from: from, to: end(rest), list: things, number: n})
			}
		}
		// "Table: 7" and "table no. 7" name one; "table, 7 teas" and "table 7a" do not.
		rest = here
		if rest.take(table) && !strings.ContainsAny(r.gap(end(rest)), ",;!?\n") {
			if n, ok := rest.cardinal(); ok && (len(rest) == 0 || r.gap(end(rest)) != "") {
				add(piece{from: from, to: end(rest), list: table, number: n})
			}
		}
	}
}

// gap returns the spaces and punctuation before a word, or after the last one.
func (r *reader) gap(i int) string {
	start, end := 0, len(r.ask)
	if i > 0 {
		start = r.words[i-1].end
	}
	if i < len(r.words) {
		end = r.words[i].start
	}
	return r.ask[start:end]
}

// strays returns the positions of the words that are left when pieces cover as
// many as they can.
func (r *reader) strays() []int {
	n := len(r.words)
	left, next := make([]int, n+1), make([]int, n) // next is zero for a stray word
	for i := n - 1; i >= 0; i-- {
		left[i] = left[i+1] + 1
		for _, p := range r.pieces[i] {
			if left[p.to] < left[i] {
				left[i], next[i] = left[p.to], p.to
			}
		}
	}
	var strays []int
	for i := 0; i < n; i = max(i+1, next[i]) {
		if next[i] == 0 {
			strays = append(strays, i)
		}
	}
	return strays
}
