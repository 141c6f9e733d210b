package words

// The lists in lists/ that the reader asks for by name. The others only serve
// as parts of these.

// What may be said besides the items. See reading.add for where each may stand.
const (
	talk        list = "talk"         // changes nothing, wherever it stands
	aside       list = "aside"        // a reason or small talk, in any order of harmless words
	lead        list = "lead"         // harmless before the items, and a correction after one: "sorry"
	closing     list = "closing"      // harmless once the last item is named: "I guess"
	announced   list = "announced"    // a kind, which the one item after it names exactly: "a drink"
	plea        list = "plea"         // makes an order of a sentence with a question mark
	closingPlea list = "closing-plea" // does so only after an item: "will you"
	opening     list = "opening"      // leads to an item: "I want"
	request     list = "request"      // an opening that is also a plea: "could I get"
	other       list = "other"        // an opening for someone else, so no correction: "my friend wants"
	joiner      list = "joiner"       // "and"
	also        list = "also"         // within an opening, says that the item is added
	noLonger    list = "no-longer"    // a joiner that negates the opening before it: "je veux plus"
	too         list = "too"          // after an item, says the same
	takeaway    list = "takeaway"     // "to go"
	eatIn       list = "eat-in"       // "for here"
	forOne      list = "for-one"      // "for my friend"
	forSeveral  list = "for-several"  // "for me and my friend"
	recap       list = "recap"        // leads to the order said again: "that's"
	table       list = "table"        // leads to a table's number
	things      list = "things"       // follows the count of the whole order: "three things:"

	firstOrAnyName list = "name"
	numbered       list = "numbered" // within a name: "combo number 2"
)

// Words within those phrases that tell an order from talk about a product. See intent.go.
const (
	wish      list = "wish"    // after an item, asks for it: "would be great"
	verdict   list = "verdict" // praise or a complaint
	thanks    list = "thanks"
	presents  list = "presents"  // points at something that is there: "voilà"
	prelude   list = "prelude"   // a greeting, or other talk that says nothing of what follows
	only      list = "only"      // before an item, asks for it: "just the latte"
	copula    list = "copula"    // "is"
	status    list = "status"    // after an item, says how far it has got: "ready"
	dangling  list = "dangling"  // ties an aside to the verb after it: "waiting to"
	statement list = "statement" // an opening that may only state a fact, a taste or a plan, or make an offer
	reaction  list = "reaction"  // an exclamation at something that is there: "wow"
	located   list = "located"   // begins a table that may only say where a thing is: "at table 4"
	later     list = "later"     // a time that may be still to come: "tonight"
	today     list = "today"     // a time that may be past: "this morning"
	refers    list = "refers"    // the end of an opening that, before "the", may speak of an earlier order
	yours     list = "yours"     // "your latte" is served, unless something asks for it
)

// The parts of a count.
const (
	article          list = "article"
	another          list = "another"
	further          list = "further" // "more", where it comes before the count
	more             list = "more"
	the              list = "the"
	of               list = "of"
	praise           list = "praise"
	filler           list = "filler" // like praise, but it judges nothing: "a quick latte"
	single           list = "single"
	times            list = "times"
	afterCount       list = "after-count"
	beforeMultiplier list = "before-multiplier"
	afterMultiplier  list = "after-multiplier"
	dozen            list = "dozen"
	dozens           list = "dozens"
	halfDozen        list = "half-dozen"
	pair             list = "pair"
	aHundred         list = "a-hundred"
	hundred          list = "hundred"
	frenchDigit      list = "french-digit"
	cent             list = "cent"
	afterDix         list = "after-dix"
	eighty           list = "eighty"
	and              list = "and"
	falseNumber      list = "false-number"
)

// The parts of a cap.
const (
	token     list = "token"
	capLink   list = "cap-link"
	budget    list = "budget" // for the whole order, whatever the count
	spending  list = "spending"
	spend     list = "spend"
	inclusive list = "inclusive"
	exclusive list = "exclusive"
	atMost    list = "at-most" // after the amount
	perUnit   list = "per-unit"
	inTotal   list = "in-total"
	half      list = "half"
	andAHalf  list = "and-a-half"
	point     list = "point"
)

// Containers, and the words of a name that say how much of it is sold.
const (
	container list = "container"
	serving   list = "serving" // whatever the menu says that one is
	pack      list = "pack"    // usually holds several
	helping   list = "helping" // cut or poured from something that is also sold in bulk
	kind      list = "kind"    // "coffee", in "a cold brew coffee"
	drink     list = "drink"
	shot      list = "shot" // may be poured into the drink before it
	food      list = "food"
	strength  list = "strength"
	bulk      list = "bulk"
	fraction  list = "fraction"
	multipack list = "multipack"
	pieces    list = "pieces"

	holds = "-holds" // ends the name of the list of what a container holds
)

// Words that only choose a refusal's explanation.
const (
	negation list = "negation"
	question list = "question"
	choice   list = "choice"
	vague    list = "vague"
	currency list = "currency"
)
