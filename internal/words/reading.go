package words

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/pinbuy/pinbuy/internal/text"
)

// A reading is what the words order so far, on one way to cut them into pieces.
// Its methods are the grammar: they say which piece may follow which.
type reading struct {
	items    []*item
	previous *piece
	state
}

type state struct {
	intent intent

	last   list // of the piece before; empty after an item or a cap
	listed int  // once the order is being said again, how many items came before
	people int  // whom the order is for
	things uint64
	kind   *word // that was announced
	ended  bool  // a closing has been said

	table    uint8
	hasTable bool
	limit    *limit
	closed   bool // a cap has followed the items
	takeaway bool
	eatIn    bool

	// Since the last item.
	awaited bool // words have promised another
	joined  bool // "and"
	added   bool // "also"
	broken  bool // talk or a new opening, which is how a correction begins

	anyJoined bool // a joiner has stood between two items
	unjoined  bool // a bare name has followed a comma, and no "and" has made that a list

	// In this sentence.
	hasItem, polite bool
}

func (s reading) equal(other reading) bool {
	return s.state == other.state && slices.Equal(s.items, other.items)
}

// add returns the reading with one more piece, or why the piece cannot follow.
func (s reading) add(r *reader, p *piece) (reading, *Refusal) {
	if strings.ContainsAny(r.gap(p.from), ".!?") {
		// "Can I get a tea? And a cookie?" is one polite request.
		s.hasItem, s.polite = false, s.polite && p.list == joiner
	}
	var refusal *Refusal
	switch {
	case p.item != nil:
		refusal = s.addItem(r, p)
	case p.limit != nil:
		refusal = s.addLimit(p.limit)
	default:
		refusal = s.addPhrase(r, p)
	}
	marks := strings.Count(r.ask[r.words[p.from].start:r.words[p.to-1].end], "?") + strings.Count(r.gap(p.to), "?")
	if p.item != nil {
		marks -= strings.Count(p.item.name, "?")
	}
	if refusal == nil && marks > 0 && s.hasItem && !s.polite {
		refusal = notAnOrder("this is a question", `to order, drop the question mark or say "please"`)
	}
	s.intent.note(r, s.previous, p)
	s.last, s.previous = p.list, p
	return s, refusal
}

func (s *reading) addPhrase(r *reader, p *piece) *Refusal {
	// "I was waiting to order a latte" is one clause, and no order.
	if s.last == aside && !r.words[p.from].pause {
		if p.list == opening && r.words[p.from-1].in(dangling) || p.list == lead && r.words[p.from].in(dangling) {
			return notAnOrder(r.quote(p.from, p.to)+" is part of the talk before it", "put a comma before the order")
		}
	}
	switch p.list {
	case lead, things:
		if len(s.items) > 0 {
			return notAnOrder("after an item, "+r.quote(p.from, p.to)+" could be a correction", "say only the final order")
		}
		s.things = max(s.things, p.number)
	case announced:
		if len(s.items) > 0 || s.kind != nil || !s.awaited {
			return notUnderstood(r.quote(p.from, p.to))
		}
		s.kind = &r.words[p.to-1]
	case closing:
		if len(s.items) == 0 || s.joined {
			return notUnderstood(r.quote(p.from, p.to))
		}
		s.ended = true
	case talk, aside:
		// "Sí" is yes, and "si" with more words after it is if.
		if said := cursor(r.words[p.from:p.to]); said.is(question) && cursor(r.words[p.to:]).continues() {
			return notAnOrder(r.quote(p.from, p.to)+" could make this a condition", example)
		}
		s.broken = true
	case plea:
		s.polite = true
	case closingPlea:
		if len(s.items) == 0 {
			return notAnOrder(r.quote(p.from, p.to)+" makes this a question", example)
		}
		s.polite = true
	case opening, request, other:
		s.awaited, s.broken, s.polite = true, true, s.polite || p.list == request
		s.added = s.added || p.list == other || anyIn(r.words[p.from:p.to], also)
	case joiner:
		if s.awaited && !s.added && r.words[p.from].in(noLonger) {
			return notAnOrder(r.quote(p.from, p.to)+` could mean "no longer"`, "say only what to buy")
		}
		s.joined, s.added = true, s.added || anyIn(r.words[p.from:p.to], also)
	case takeaway:
		s.takeaway = true
	case eatIn:
		s.eatIn = true
	case forOne, forSeveral:
		s.awaited = s.awaited || s.joined // "a tea, and for Bob"
		s.people++
		if p.list == forSeveral {
			s.people++
		}
	case recap:
		if len(s.items) == 0 || s.listed > 0 {
			return notUnderstood(r.quote(p.from, p.to))
		}
		s.listed, s.awaited, s.added = len(s.items), true, true
	case table:
		if p.number > math.MaxUint8 || s.hasTable && uint64(s.table) != p.number {
			return &Refusal{
				Problem: BadTable, Cause: "an order goes to one table, numbered from 0 to 255",
				Advice: "make a request for each",
			}
		}
		s.table, s.hasTable = uint8(p.number), true
	default:
	}
	return nil
}

func (s *reading) addLimit(l *limit) *Refusal {
	switch {
	case s.limit != nil:
		return badCap("the request has more than one cap", "give one")
	case len(s.items) == 0 && !l.money:
		return notAnOrder("before a name, a limit could count the product",
			`give one count, or a cap like "up to 2.5 USDC"`)
	}
	s.limit, s.closed = l, len(s.items) > 0
	return nil
}

func (s *reading) addItem(r *reader, p *piece) *Refusal {
	it, touches := p.item, p.from > 0 && !r.words[p.from].pause
	s.added = s.added || it.added
	if refusal := r.checkItem(it); refusal != nil {
		return refusal
	}
	switch {
	case s.closed:
		return badCap("a cap between items could be for some or for all", "put it at the end")
	case s.ended:
		return notAnOrder(r.quote(p.from, p.to)+" could be a correction", "say only the final order")
	case s.kind != nil && !s.namesKind(r, p):
		return r.notSold([]word{*s.kind}, "no product on the menu is named by "+text.Quote(s.kind.text))
	// "Take away a tea" may subtract one, "morning bun" may be a kind of bun, and
	// in "table 2 espresso" the number may be the count.
	case touches && (s.last == takeaway || s.last == aside), touches && it.before == nil && !it.definite &&
		(s.last == lead || s.last == table):
		return notAnOrder("the words before "+r.quote(p.from, p.to)+" could belong to it",
			"put a comma and a count before the name")
	case len(s.items) == 0 && s.joined && s.broken && !s.awaited: // "I had a long day and a latte"
		return notAnOrder("nothing asks for "+r.quote(p.from, p.to), example)
	case len(s.items) > 0:
		if refusal := s.checkList(r, p, touches); refusal != nil {
			return refusal
		}
		s.anyJoined = s.anyJoined || s.joined
		s.unjoined = !s.joined && (s.unjoined || it.bare() && !s.added && !s.items[0].bare())
	}
	s.items = append(slices.Clip(s.items), it)
	s.awaited, s.joined, s.added, s.broken, s.hasItem = false, false, false, false, true
	return nil
}

// namesKind reports whether an item can only be the kind that was announced, and
// no second thing: it is the whole order, one of that kind, and not added to it.
func (s *reading) namesKind(r *reader, p *piece) bool {
	return len(s.items) == 0 && p.item.units() == 1 && p.item.heldBy(*s.kind) && !s.joined && !s.added &&
		strings.ContainsAny(r.ask[s.kind.end:r.words[p.from].start], ".!?:")
}

// checkList refuses an item that may not be one more on the list. The
// same words can correct, repeat, describe or break down the item before.
func (s *reading) checkList(r *reader, p *piece, touches bool) *Refusal {
	it, previous, gap := p.item, s.items[len(s.items)-1], r.gap(p.from)
	linked := s.joined || s.added
	sameSide := it.before != nil && previous.before != nil || it.after != nil && previous.after != nil
	var doubt, advice string
	switch {
	case !linked && (s.broken || strings.Contains(gap, "..") || strings.Contains(gap, "…")):
		doubt, advice = " could replace the item before it", `join them with "and"`
	case !linked && s.last == "" && strings.ContainsAny(gap, ":(["):
		doubt, advice = " could describe the item before it", `join them with "and"`
	case !linked && touches && !sameSide, !s.joined && touches && s.last == "" && !sameSide:
		doubt, advice = " runs into the item before it", `give each a count, and join them with "and"`
	case r.words[p.from].in(choice) && (!touches ||
		s.last != joiner && !s.awaited): // "o" is Portuguese for "the" and Spanish for "or"
		doubt, advice = " could offer a choice", "name one product"
	case it.bare() && previous.before != nil && previous.units() > 1:
		doubt, advice = " could share the count before it", "give it a count of its own"
	case it.container.in(shot) && anyIn(previous.words, drink+holds):
		doubt, advice = " could go into the drink before it", "give a count of the product itself"
	case s.repeats(r, p):
		doubt, advice = " could be the same order said again", `say "another", or give one count for all of them`
	default:
		return nil
	}
	return notAnOrder(r.quote(p.from, p.to)+doubt, advice)
}

// repeats reports whether a product is named again without words that add it.
func (s *reading) repeats(r *reader, p *piece) bool {
	it, earlier := p.item, s.items[s.listed:]
	if !slices.ContainsFunc(earlier, func(e *item) bool { return e.entry == it.entry }) {
		return false
	}
	if it.definite || it.before == nil && it.after == nil {
		return true
	}
	inList := earlier[len(earlier)-1].entry != it.entry && !s.anyJoined && !strings.ContainsAny(r.gap(p.from), ".!?")
	rest := cursor(r.words[p.to:]) // "a tea for me, a tea for Bob"
	forAnother := s.last == forOne && rest.take(forOne) && r.words[len(r.words)-len(rest)-1].text != r.words[p.from-1].text
	return !s.added && (s.broken || !s.joined && !inList && !forAnother)
}

// finish returns the order, once every word has been read.
func (s reading) finish(r *reader) (Meaning, *Refusal) {
	said, again := s.items, []*item(nil)
	if s.listed > 0 {
		said, again = s.items[:s.listed], s.items[s.listed:]
	}
	o := Meaning{Table: s.table, HasTable: s.hasTable}
	var units uint64
	for _, it := range said {
		o.Items = append(o.Items, Item{it.name, it.units()})
		units += it.units()
		if refusal := s.checkService(r, it); refusal != nil {
			return o, refusal
		}
	}
	switch {
	case len(said) == 0:
		return o, notAnOrder("the request is empty, or orders nothing", example)
	case s.awaited || s.last == joiner:
		return o, notAnOrder("the request stops before the item that it leads to", example)
	case s.kind != nil && s.people > 0: // "I'd like a coffee. A latte for Bob."
		return o, badCount("the request could be for one drink or two", "give each item a count and its name")
	case s.unjoined:
		return o, notAnOrder("a name after a comma could describe the item before it", "give each item a count")
	case again != nil && !maps.Equal(counts(said), counts(again)):
		return o, badCount("the order is said twice, and differently", "say it once")
	case s.things > 0 && s.things != units:
		return o, badCount(fmt.Sprintf("the request announces %d and lists %d", s.things, units), "list every item")
	case uint64(s.people) > units:
		return o, badCount("the order is for more people than it has units", "give a count for each")
	case s.limit != nil && units > 1 && s.limit.each == s.limit.total:
		return o, badCap("the cap could be for one unit or for all", `follow it with either "each" or "in total"`)
	case s.limit != nil:
		o.Cap = Cap{Amount: s.limit.amount, Exclusive: s.limit.exclusive, Each: s.limit.each}
	}
	return o, s.intent.check(r)
}

// checkService refuses where "to go" or "for here" is no idle talk, because the
// menu sells the product both ways.
func (s *reading) checkService(r *reader, it *item) *Refusal {
	if !s.takeaway && !s.eatIn || it.fit == verbatim {
		return nil
	}
	if s.takeaway && cursor(it.omitted).is(eatIn) || s.eatIn && cursor(it.omitted).is(takeaway) {
		return r.notSoldAs(it, "the menu does not sell it that way", "order it by its whole name")
	}
	for i := range r.entries {
		rest := cursor(it.beyond(&r.entries[i]))
		if &r.entries[i] != it.entry && (s.takeaway && rest.is(takeaway) || s.eatIn && rest.is(eatIn)) {
			return r.tie([]*entry{it.entry, &r.entries[i]})
		}
	}
	return nil
}

func counts(items []*item) map[*entry]uint64 {
	sums := map[*entry]uint64{}
	for _, it := range items {
		sums[it.entry] += it.units()
	}
	return sums
}
