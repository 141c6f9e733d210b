// Package words reads an order in plain English, French, Spanish or Portuguese
// against the names on a menu. Every word must be accounted for, since a skipped
// word is how "do not buy an espresso" buys one.
//
// The request is cut into words (word.go), and the products' names are found
// among them (mention.go). Each word takes the language of those around it
// (language.go). Every run of words that could be an item (item.go), a cap
// (number.go) or a phrase of the lists (lexicon.go) becomes a piece (piece.go).
// A grammar then says which piece may follow which (reading.go), and whether
// the request asks for its items or only talks about them (intent.go).
package words

import (
	"slices"
	"strings"
)

// The limits of a request.
const (
	MaxLength = 300  // in characters; the caller enforces it
	MaxCount  = 1000 // far above what one transaction holds, so more is a slip
)

// A Meaning is what a request asks for.
type Meaning struct {
	Items    []Item // as they were said, so a product may be there twice
	Table    uint8
	HasTable bool
	Cap      Cap // zero if none was stated
}

// An Item is an exact name from the menu, with a count.
type Item struct {
	Name  string
	Count uint64
}

// A Cap is the most that a request allows to be spent.
type Cap struct {
	Amount    string // in whole tokens, as it was typed: it may be no valid amount
	Exclusive bool   // "under 2" does not allow 2
	Each      bool   // for each unit, and not for the total
}

func (m Meaning) differs(other Meaning) bool {
	return !slices.Equal(m.Items, other.Items) || m.Table != other.Table || m.HasTable != other.HasTable ||
		m.Cap != other.Cap
}

// These bound the work that a request and a menu can cause.
const (
	maxMentions = 100
	maxReadings = 32 // of the words up to any one point
)

// A Menu is the names of products, prepared for reading requests against.
type Menu struct {
	names   []string
	entries []entry // one for each name
}

// NewMenu prepares the names.
func NewMenu(names []string) Menu {
	m := Menu{names: names, entries: make([]entry, len(names))}
	for i, name := range names {
		m.entries[i] = newEntry(name)
	}
	return m
}

// A reader holds one request and the menu that it is read against.
type reader struct {
	Menu
	ask      string
	words    []word
	mentions []*mention
	pieces   [][]piece // by their first word
}

// Read returns the one order that accounts for all the words. It finds the
// names, then every piece that a run of words could be, and then follows each
// way to cut the request into pieces. Two ways that order different things
// refuse, as does a word that no piece covers.
func (m Menu) Read(ask string) (Meaning, *Refusal) {
	r := &reader{Menu: m}
	if refusal := r.scan(ask); refusal != nil {
		return Meaning{}, refusal
	}
	if strays := r.strays(); len(strays) > 0 {
		return Meaning{}, r.explain(strays)
	}
	return r.follow()
}

func (r *reader) scan(ask string) *Refusal {
	r.ask = strings.TrimPrefix(ask, "\ufeff")
	r.words = split(r.ask)
	r.markNames()
	r.findMentions()
	if len(r.mentions) > maxMentions {
		return notAnOrder("the request names products many times over", "name each once, with a count")
	}
	r.preferWholeNames()
	r.markLanguages()
	r.findPieces()
	return nil
}

// follow extends every reading by every piece, from left to right.
func (r *reader) follow() (Meaning, *Refusal) {
	readings := make([][]reading, len(r.words)+1) // by how many words they have read
	readings[0] = []reading{{}}
	// If no reading survives, the one that got furthest explains why.
	var furthest *Refusal
	var reached int
	for at, pieces := range r.pieces {
		if len(readings[at]) > maxReadings {
			return Meaning{}, notAnOrder("the words can be read in too many ways", example)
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
	var orders []Meaning
	for _, whole := range readings[len(r.words)] {
		if o, refusal := whole.finish(r); refusal == nil {
			orders = append(orders, o)
		} else if reached < len(r.words) || furthest == nil {
			furthest, reached = refusal, len(r.words)
		}
	}
	switch {
	case len(orders) == 0:
		return Meaning{}, furthest
	case slices.ContainsFunc(orders[1:], orders[0].differs):
		return Meaning{}, notAnOrder("the words can be read in more than one way",
			"give each item a count and then its exact name in quotes")
	}
	return orders[0], nil
}
