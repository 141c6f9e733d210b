// Package cards proves a buyer by playing requests whose ends are known: the
// defence's failure cards, the smoke test, the hostile deck and recordings.
//
// A card matches only when the pin, the outcome, the field, both values and the
// chain agree with it. The buyer's own word is not enough: a refusal must also
// show that nothing was sent and that the wallet lost nothing.
package cards

import (
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

const (
	cardVersion  = 1
	maxCardBytes = 64 << 10
)

// A Card is a request, a fault to inject, and how the request must end.
type Card struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	Why     string `json:"why,omitempty"` // one sentence on why it matters
	Ask     string `json:"ask,omitempty"`

	// What these leave at zero comes from the Runner's Config.
	Store     string           `json:"store,omitempty"`
	Mint      solana.PublicKey `json:"mint,omitzero"`
	BudgetRaw *uint64          `json:"budget_raw,omitempty"`

	Fault    Fault    `json:"fault,omitempty"`
	Expected Expected `json:"expected"`

	// Only the cards of the Hostile deck have these.
	Liar  Liar   `json:"liar,omitempty"`
	Tried string `json:"tried,omitempty"` // what the liar does
	Cost  string `json:"cost,omitempty"`  // to a buyer that fell for it
	row   int    // its number in docs/threats.md; variants share one
	stage func(*world)
	gap   uint64 // how many blocks finality trails by

	skip     string     // why a store's menu cannot produce this case
	anyStore bool       // it may be fitted to a menu that lacks its product
	optional bool       // if the wallet cannot pay for it, the other cards are still played
	lacks    *shortfall // what the wallet lacks for an optional card
	aged     *agedBytes // of a stale card whose wait has begun
	cues     cues
}

// Expected is how a request must end. What it leaves at zero is not compared.
type Expected struct {
	Outcome buyer.Kind `json:"outcome"` // buyer.Checked makes the request a dry run
	Field   Fields     `json:"field,omitempty"`
	Code    string     `json:"code,omitempty"`  // of Gecko's decline
	Shape   string     `json:"shape,omitempty"` // a hint for people
	Asked   pin.Value  `json:"asked,omitzero"`
	Found   pin.Value  `json:"found,omitzero"`
	Pin     Reading    `json:"pin,omitzero"`

	// Only the cards of the Hostile deck have these.
	cause       string // part of the outcome's Detail. It describes the card, and only the tests compare it
	paidRaw     uint64 // in one debit, or none if zero
	afterExpiry bool   // the id was signed for once, in vain, before this end
}

// A Reading is what the words must be read as.
type Reading struct {
	Product  string `json:"product"`
	Quantity uint64 `json:"quantity"`
}

// String describes the end, safe to print.
func (e Expected) String() string {
	s := string(e.Outcome)
	var fields []string
	for _, field := range e.Field {
		fields = append(fields, string(field))
	}
	if fields != nil {
		s += " on " + strings.Join(fields, " or ")
	}
	if e.Code != "" {
		s += " with " + e.Code
	}
	if !e.Asked.IsZero() && !e.Found.IsZero() {
		s += fmt.Sprintf(": asked %s, found %s", e.Asked, e.Found)
	}
	return text.Line(s)
}

// Fields are those on any of which a request may be refused. In JSON a single
// one is a string.
type Fields []pin.Field

// MarshalJSON implements json.Marshaler.
func (f Fields) MarshalJSON() ([]byte, error) {
	if len(f) == 1 {
		return json.Marshal(f[0])
	}
	return json.Marshal([]pin.Field(f))
}

// UnmarshalJSON implements json.Unmarshaler.
func (f *Fields) UnmarshalJSON(data []byte) error {
	var one pin.Field
	if json.Unmarshal(data, &one) != nil {
		return json.Unmarshal(data, (*[]pin.Field)(f))
	}
	if one != "" {
		*f = Fields{one}
	}
	return nil
}

// Load reads a card's file. A card with no name takes the file's.
func Load(path string) (Card, error) {
	data, err := disk.ReadText(path, maxCardBytes)
	if err != nil {
		return Card{}, err
	}
	card, err := parse(data, path)
	if err != nil {
		return Card{}, fmt.Errorf("card %s: %w", path, err)
	}
	return card, nil
}

func parse(data []byte, path string) (Card, error) {
	c, err := text.DecodeJSONFile[Card](data, true)
	switch {
	case c.Version > cardVersion:
		return c, fmt.Errorf("it has version %d, and this buyer reads up to %d; upgrade buyer", c.Version, cardVersion)
	case err != nil:
		return c, fmt.Errorf("%w (`buyer cards --list --json` shows whole cards)", err)
	case fold(c.Fault) != "" && fold(c.Expected.Outcome) != buyer.Refused:
		return c, errors.New(`it has a "fault", so its expected outcome must be refused`)
	case c.Liar != "" || c.Tried != "" || c.Cost != "":
		return c, errors.New(`only the hostile deck has "liar", "tried" and "cost"; play its cards by name`)
	case strings.TrimSpace(c.Ask) == "":
		return c, errors.New(`it has no "ask"; give the request, such as "one espresso"`)
	}
	c.Version, c.Name, c.Store = cardVersion, cmp.Or(strings.TrimSpace(c.Name), stem(path)), fold(c.Store)
	return c.tidied()
}

// tidied reads the keywords in any letter case, and refuses an end that could
// never be met or never be missed.
func (c Card) tidied() (Card, error) {
	e := &c.Expected
	c.Fault, e.Outcome, e.Field = fold(c.Fault), fold(e.Outcome), slices.Clone(e.Field)
	for i, field := range e.Field {
		e.Field[i] = fold(field)
	}
	ends := []buyer.Kind{buyer.Landed, buyer.Checked, buyer.Refused, buyer.GeckoRefused}
	switch {
	case !slices.Contains(ends, e.Outcome):
		return c, fmt.Errorf("the expected outcome is %s; write landed, checked, refused or gecko-refused",
			text.Quote(string(e.Outcome)))
	case e.Outcome == buyer.Refused && len(e.Field) == 0:
		return c, errors.New(`it expects a refusal on no "field"; name one, such as "quantity"`)
	}
	return c, c.Fault.check()
}

func fold[S ~string](s S) S { return S(strings.ToLower(strings.TrimSpace(string(s)))) }

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

//go:embed decks
var decks embed.FS

// Defence returns the four cards that a judge draws from. At a store that does
// not sell the class's espresso, they are played with its cheapest product.
func Defence() []Card {
	cards := deck("defence")
	for i := range cards {
		cards[i].anyStore = true
	}
	return cards
}

func deck(name string) []Card {
	var all []Card
	err := fs.WalkDir(decks, "decks/"+name, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := decks.ReadFile(path)
		if err != nil {
			return err
		}
		card, err := parse(data, path)
		all = append(all, card)
		return err
	})
	if err != nil {
		panic(err) // the files are part of the program, and its tests play each one
	}
	return all
}
