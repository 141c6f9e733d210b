package pin

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pinbuy/pinbuy/internal/text"
)

// maxMentions bounds the work that a request and a menu can cause. A full menu
// of names that all fit the same words stays below it.
const maxMentions = 100

// A reading is what the request orders if one mention is the product.
type reading struct {
	sentence
	units, capRaw uint64
	refusal       *Refusal // a fault other than stray words
}

// A reader holds one request and the menu that it is read against.
type reader struct {
	ask      string
	words    []word
	menu     Menu
	mentions []mention
}

// read tries every mention as the product, since only the menu can tell a
// count from a name that begins with a number, and returns the one reading
// that accounts for all the words.
func read(ask string, menu Menu) (reading, *Refusal) {
	r := reader{ask: strings.TrimPrefix(ask, "\ufeff"), menu: menu}
	r.words = split(r.ask)
	r.mentions = mentions(r.ask, r.words, menu.Products)
	if len(r.mentions) == 0 {
		return reading{}, r.noProduct()
	}
	if len(r.mentions) > maxMentions {
		return reading{}, r.notAnOrder("the request names products many times over; name one, once")
	}
	var sound, unsound []reading
	for _, m := range r.mentions {
		if next := r.around(m); next.refusal == nil && len(next.stray) == 0 {
			sound = append(sound, next)
		} else {
			unsound = append(unsound, next)
		}
	}
	if len(sound) == 0 {
		nearest := slices.MinFunc(unsound, func(a, b reading) int {
			return cmp.Or(cmp.Compare(b.to-b.from, a.to-a.from), cmp.Compare(len(a.stray), len(b.stray)))
		})
		if len(nearest.stray) > 0 {
			return reading{}, r.explain(nearest.sentence)
		}
		return reading{}, nearest.refusal
	}
	// "A cup of tea" is "Cup of tea" rather than "Tea", where both are sold.
	sound = slices.DeleteFunc(slices.Clone(sound), func(short reading) bool {
		return short.container.text != "" && short.fit < verbatim && slices.ContainsFunc(sound, func(long reading) bool {
			return long.contains(short.mention) && long.units == short.units && long.capRaw == short.capRaw
		})
	})
	best := slices.MaxFunc(sound, func(a, b reading) int { return cmp.Compare(a.fit, b.fit) })
	if rivals := r.rivals(best, sound, unsound); len(rivals) > 0 {
		tied := r.names(func(p Product) bool { return p == best.product || slices.Contains(rivals, p) })
		return reading{}, refuse(FieldProduct, Name(r.ask), Names(tied),
			"the words can be read in more than one way; give a count and then one exact name in quotes")
	}
	return best, nil
}

// rivals returns the products that have as good a claim as best.
func (r reader) rivals(best reading, sound, unsound []reading) []Product {
	var rivals []Product
	for _, other := range sound {
		differs := other.product != best.product || other.units != best.units || other.capRaw != best.capRaw
		if differs && other.fit == best.fit {
			rivals = append(rivals, other.product)
		}
	}
	// A longer name always has a claim: "Pepsi Max 2 USDC" is no Pepsi with a cap.
	for _, other := range slices.Concat(sound, unsound) {
		if best.fit < verbatim && other.product != best.product && other.contains(best.mention) {
			rivals = append(rivals, other.product)
		}
	}
	for _, p := range r.menu.Products {
		if best.fit < verbatim && best.alsoFits(split(p.Name)) {
			rivals = append(rivals, p)
		}
	}
	if best.fit < exact {
		look := outline(best.product.Name)
		for _, p := range r.menu.Products {
			if p != best.product && outline(p.Name) == look {
				rivals = append(rivals, p)
			}
		}
	}
	return rivals
}

// around reads the request with m as its product.
func (r reader) around(m mention) reading {
	s := parse(r.words, m)
	units, doubt := s.quantity()
	limit, err := capRaw(s.limits, units, r.menu.PayDecimals)
	result := reading{sentence: s, units: units, capRaw: limit}
	switch {
	case !s.polite && strings.Count(r.ask, "?") > strings.Count(m.product.Name, "?"):
		result.refusal = r.notAnOrder(`this is a question; to order, drop the question mark or say "please"`)
	case s.otherContainer():
		result.refusal = refuse(FieldProduct, Name(r.ask), Names([]string{m.product.Name}),
			"the menu sells it in another size or container; order it by its whole name")
	case doubt != "":
		result.refusal = r.noCount(doubt)
	case err != nil:
		result.refusal = refuse(FieldAsk, Text("one exact cap above zero"), Name(r.ask), text.Line(err.Error()))
	}
	return result
}

// names returns the names of the products that keep accepts, in menu order.
func (r reader) names(keep func(Product) bool) []string {
	var names []string
	for _, p := range r.menu.Products {
		if keep(p) {
			names = append(names, p.Name)
		}
	}
	return names
}
