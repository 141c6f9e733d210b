package words

// An intent gathers the evidence on whether a request asks for its first item,
// or only talks about it: "a lovely espresso!", "thanks, the latte". The later
// items are joined to the first, so they need no evidence of their own.
type intent struct {
	item *piece // the first; nil until it is read

	asked    bool // an opening leads to it, or "please" or a wish goes with it
	placed   bool // it has a table, a cap, or someone whom it is for
	chatted  bool // talk other than a greeting comes before it
	remarked bool // there is praise or a complaint, or thanks come before it
	subject  bool // the words that touch it are about it: "voilà un café", "one latte ordered"
	earlier  bool // its opening may speak of an earlier order: "I'm here for the latte"
}

// note adds the evidence of one more piece. The one before is nil at the start.
func (in *intent) note(r *reader, before, p *piece) {
	said := cursor(r.words[p.from:p.to])
	touches := before != nil && !said[0].pause
	switch {
	case p.item == nil:
		in.notePhrase(said, p)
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

func (in *intent) notePhrase(said cursor, p *piece) {
	first := in.item == nil
	switch p.list {
	case opening, request, other:
		in.asked = in.asked || first && !said.is(offer) && !said.is(habit)
		in.subject = in.subject || said.is(habit)
	case plea, closingPlea, things, announced:
		in.asked = true
	case table, takeaway, eatIn, forOne, forSeveral:
		in.placed = true
	case talk, lead, aside:
		if said.is(prelude) {
			return
		}
		in.asked = in.asked || !first && said.has(wish)
		in.chatted = in.chatted || first
		in.remarked = in.remarked || said.has(verdict) || first && said.has(thanks)
	default:
		in.placed = in.placed || p.limit != nil
	}
}

// noteLeadIn weighs the phrase that runs straight into the first item.
func (in *intent) noteLeadIn(r *reader, p *piece) {
	said := cursor(r.words[p.from:p.to])
	switch p.list {
	case opening, request:
		in.earlier = in.definite(r) && said.endsIn(refers)
	case talk, lead, aside:
		in.subject = in.subject || said.has(thanks) || said.has(presents)
		in.asked = in.asked || said.is(only)
	default:
	}
}

// definite reports whether the item is "the latte", and not "one of the lattes".
func (in *intent) definite(r *reader) bool {
	return in.item.item.definite && r.words[in.item.from].in(the)
}

// check refuses a request that may only be talk about its first item. A plain
// count needs no word that asks: "great, two lattes" is how people order.
func (in *intent) check(r *reader) *Refusal {
	it := in.item.item
	mentioned := it.praised || in.remarked && it.bare() || in.definite(r) && (in.remarked || in.chatted)
	switch {
	case in.earlier:
		return notAnOrder(r.quote(in.item.from, in.item.to)+" may have been ordered already",
			`for a new one, give a count, like "one espresso"`)
	case !in.asked && (in.subject || mentioned && !in.placed):
		return notAnOrder("the words talk about "+r.quote(in.item.from, in.item.to)+", and do not ask for it",
			`to order it, begin with "I'd like"`)
	}
	return nil
}
