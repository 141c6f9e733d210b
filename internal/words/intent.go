package words

// An intent gathers the evidence on whether a request asks for its first item,
// or only talks about it: "a lovely espresso!", "thanks, the latte". The later
// items are joined to the first, so they need no evidence of their own.
type intent struct {
	item *piece // the first; nil until it is read

	// Signs of an order, the strongest first.
	pleaded bool // "please" or a wish goes with it
	opened  bool // words that ask lead to it: "I'd like"
	placed  bool // it has a table, a cap, or someone whom it is for
	thanked bool // thanks follow it

	// Signs of talk.
	earlier  bool // its opening may speak of an earlier order: "I'm here for the latte"
	stated   bool // its opening may only state or offer something: "I'm having", "have"
	deferred bool // it may be a plan for later: "tonight"
	subject  bool // the words that touch it are about it: "voilà un café", "one latte ordered"
	reacted  bool // there is an exclamation: "wow"
	remarked bool // there is praise or a complaint, or thanks come before it
	chatted  bool // talk other than a greeting comes before it
	dated    bool // it has a time, as in a tally: "three espressos today"
}

// note adds the evidence of one more piece. The one before is nil at the start.
func (in *intent) note(r *reader, before, p *piece) {
	said := cursor(r.words[p.from:p.to])
	touches := before != nil && !said[0].pause
	switch {
	case p.item == nil:
		in.notePhrase(r, p)
		if touches && before == in.item {
			in.subject = in.subject || said.match(status) != 0 || in.definite(r) && said[0].in(copula)
		}
	case in.item == nil:
		in.item = p
		in.subject = in.subject || said[0].in(yours)
		if touches {
			in.noteLeadIn(r, before)
		}
	}
}

func (in *intent) notePhrase(r *reader, p *piece) {
	switch p.list {
	case opening, request, other:
		if in.item == nil {
			in.noteOpening(r, p)
		}
	case plea, closingPlea, things, announced:
		in.pleaded = true
	case table:
		in.placed = in.placed || !r.words[p.from].in(located)
	case takeaway, eatIn, forOne, forSeveral:
		in.placed = true
	case talk, lead, aside:
		in.noteTalk(r.words[p.from:p.to])
	default:
		in.placed = in.placed || p.limit != nil
	}
}

// noteOpening weighs words that lead to the first item. "I plan to buy" can also
// be cut into two openings, so a statement may run past this one, and it holds
// until the next pause.
func (in *intent) noteOpening(r *reader, p *piece) {
	rest := cursor(r.words[p.from:])
	continues := in.stated && !rest[0].pause
	in.stated = continues || rest.match(statement).longest() >= p.to-p.from
	in.opened = true
}

func (in *intent) noteTalk(said cursor) {
	if said.is(prelude) {
		return
	}
	in.deferred = in.deferred || said.is(later)
	in.dated = in.dated || said.is(today)
	in.reacted = in.reacted || said.is(reaction)
	in.remarked = in.remarked || said.has(verdict)
	if in.item == nil {
		in.chatted = true
		in.remarked = in.remarked || said.has(thanks)
		return
	}
	// "Now" asks in "an espresso now", and does not in "I'm having an espresso now".
	in.pleaded = in.pleaded || said.has(wish) && !in.stated
	in.thanked = in.thanked || said.has(thanks)
}

// noteLeadIn weighs the phrase that runs straight into the first item.
func (in *intent) noteLeadIn(r *reader, p *piece) {
	said := cursor(r.words[p.from:p.to])
	switch p.list {
	case opening, request:
		in.earlier = in.definite(r) && said.endsIn(refers)
	case talk, lead, aside:
		in.subject = in.subject || said.has(thanks) || said.has(presents)
		in.opened = in.opened || said.is(only)
	case forOne: // "for her latte", "para el café"
		in.subject = in.subject || in.item.item.bare()
	default:
	}
}

// definite reports whether the item is "the latte", and not "one of the lattes".
func (in *intent) definite(r *reader) bool {
	return in.item.item.definite && r.words[in.item.from].in(the)
}

// orders reports whether there is a sign of an order that outweighs every sign of talk.
func (in *intent) orders(r *reader) bool {
	it := in.item.item
	switch {
	case in.pleaded:
		return true
	case in.stated, in.deferred:
		return in.placed && !in.subject
	case in.opened:
		return true
	case in.subject, in.reacted, in.remarked && in.definite(r):
		return false
	case in.placed:
		return true
	case it.praised:
		return false
	case in.definite(r):
		return in.thanked && !in.chatted
	case in.dated && it.units() > 1:
		return in.thanked
	case it.bare():
		return !in.remarked
	}
	return true // a count is the sign: "great, two lattes" is how people order
}

// check refuses a request that may only be talk about its first item.
func (in *intent) check(r *reader) *Refusal {
	named := r.quote(in.item.from, in.item.to)
	switch {
	case in.earlier:
		return notAnOrder(named+" may have been ordered already", `for a new one, give a count, like "one espresso"`)
	case in.orders(r):
		return nil
	case in.deferred:
		return notAnOrder("the words may only plan "+named+" for later", `to buy it now, add "please"`)
	}
	return notAnOrder("the words talk about "+named+", and do not ask for it", `to order it, add "please"`)
}
