package pin

import (
	"slices"
	"strings"
)

// These bound the work that a request and a menu can cause.
const (
	maxMentions = 100
	maxReadings = 32 // of the words up to any one point
)

// A reader holds one request and the menu that it is read against.
type reader struct {
	ask      string
	words    []word
	menu     Menu
	entries  []entry // the menu's products
	mentions []*mention
	pieces   [][]piece // by their first word
}

func newReader(menu Menu) reader {
	r := reader{menu: menu, entries: make([]entry, len(menu.Products))}
	for i, product := range menu.Products {
		r.entries[i] = newEntry(product)
	}
	return r
}

// read returns the one order that accounts for all the words. It finds the
// names, then every piece that a run of words could be, and then follows each
// way to cut the request into pieces. Two ways that order different things
// refuse, as does a word that no piece covers.
func (r reader) read(ask string) (order, *Refusal) {
	if refusal := r.scan(ask); refusal != nil {
		return order{}, refusal
	}
	if strays := r.strays(); len(strays) > 0 {
		return order{}, r.explain(strays)
	}
	return r.follow()
}

func (r *reader) scan(ask string) *Refusal {
	r.ask = strings.TrimPrefix(ask, "\ufeff")
	r.words = split(r.ask)
	r.markNames()
	if r.findMentions(); len(r.mentions) > maxMentions {
		return r.notAnOrder("the request names products many times over; name each once, with a count")
	}
	r.preferWholeNames()
	r.findPieces()
	return nil
}

// follow extends every reading by every piece, from left to right.
func (r *reader) follow() (order, *Refusal) {
	readings := make([][]reading, len(r.words)+1) // by how many words they have read
	readings[0] = []reading{{}}
	// If no reading survives, the one that got furthest explains why.
	var furthest *Refusal
	var reached int
	for at, pieces := range r.pieces {
		if len(readings[at]) > maxReadings {
			return order{}, r.notAnOrder("the words can be read in too many ways; " + example)
		}
		for _, before := range readings[at] {
			for i := range pieces {
				p := &pieces[i]
				next, refusal := before.add(r, p)
				switch {
				case refusal == nil && !slices.ContainsFunc(readings[p.to], next.equal):
					readings[p.to] = append(readings[p.to], next)
				case refusal != nil && p.to > reached:
					furthest, reached = refusal, p.to
				}
			}
		}
	}
	var orders []order
	for _, whole := range readings[len(r.words)] {
		if o, refusal := whole.finish(r); refusal == nil {
			orders = append(orders, o)
		} else if reached < len(r.words) || furthest == nil {
			furthest, reached = refusal, len(r.words)
		}
	}
	switch {
	case len(orders) == 0:
		return order{}, furthest
	case slices.ContainsFunc(orders[1:], orders[0].differs):
		return order{}, r.notAnOrder("the words can be read in more than one way; give each item a count and then its exact name in quotes")
	}
	return orders[0], nil
}
