package proofs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/cards"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/text"
)

type cardsOptions struct {
	config       buyer.Config
	names        []string
	deck, report string
	draw, list   bool
}

func cardsCommand(a group) *cobra.Command {
	var o cardsOptions
	cmd := &cobra.Command{
		Use:    "cards [NAME | FILE]...",
		PreRun: app.ExpandPathArgs,
		Short:  "Play failure cards, and prove that each pays nothing it should not",
		Long: `Cards plays the defence deck (quantity, budget, tampered, stale), the cards
you name, or your own card files. A card matches only when the pin, the outcome,
the field, both values and the chain agree with it. Only a card that expects to
land can spend. At a store with no espresso, the deck uses its cheapest product.

The hostile deck plays a lying preparer, a hostile merchant, a failing node and
a false x402 seller, each on a sandbox of its own. Cards never run on mainnet.

Exit codes: 0 every card matches, 1 one does not, or your wallet or config.toml
keeps it from being played.`,
		Example: `  buyer cards
  buyer cards --draw --devnet
  buyer cards tampered my-card.json
  buyer cards --deck hostile --full --report hostile.xml
  buyer cards --list`,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.names = args
			return a.playDeck(cmd.Context(), o)
		},
	}
	a.AddStoreFlags(cmd)
	a.addResultFlags(cmd, &o.report, &o.config.Out, "evidence/<network> in the home folder")
	f := cmd.Flags()
	f.StringVar(&o.deck, "deck", "defence", "the deck: `defence|hostile`")
	f.BoolVar(&o.draw, "draw", false, "play one card, picked at random")
	f.BoolVar(&o.list, "list", false, "explain the cards and play none")
	cmd.MarkFlagsMutuallyExclusive("list", "report")
	app.Complete(cmd, "deck", "defence", "hostile")
	return cmd
}

func (a group) playDeck(ctx context.Context, o cardsOptions) error {
	name, deck, err := deckNamed(o.deck)
	if err != nil {
		return err
	}
	hand, err := o.deal(deck)
	if err != nil {
		return err
	}
	hostile := name == home.HostileScore
	switch {
	case o.list:
		return a.listCards(hand)
	case hostile && (a.Flags.Store != "" || !a.Flags.Mint.IsZero() || o.config.Out != ""):
		return errors.New("each hostile card has its own store and keeps no files; drop --store, --mint and --out")
	case hostile && (a.Devnet || a.Mainnet):
		return errors.New("the hostile deck needs a chain that it can make misbehave, " +
			"so it plays on the sandbox only; drop the network flag")
	case o.draw && !hostile:
		a.Out.Prosef(app.Plain, "Drew %s. %s", hand[0].Name, hand[0].Why)
	}
	defer a.Out.Heartbeat()()
	const few = 2 // hostile cards that fit a screen
	printer := &cardPrinter{group: a, total: len(hand), counting: hostile && !a.Full && len(hand) > few}
	results, err := a.runner(o.config, printer).Play(ctx, hand...)
	if err != nil {
		return err
	}
	printer.summarize()
	p := played{title: string(name), report: o.report, results: results}
	if !o.draw && len(o.names) == 0 {
		p.keepAs = name
	}
	return a.score(p)
}

func deckNamed(name string) (home.ScoreName, []cards.Card, error) {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "defence", "defense":
		return home.DefenceScore, cards.Defence(), nil
	case "hostile":
		return home.HostileScore, cards.Hostile(), nil
	default:
		return "", nil, fmt.Errorf("no deck is named %s; use defence or hostile", text.Quote(name))
	}
}

// deal returns the cards that the command line asks for. What is not a name in
// the deck is a file.
func (o cardsOptions) deal(deck []cards.Card) ([]cards.Card, error) {
	var hand []cards.Card
	for _, asked := range o.names {
		i := slices.IndexFunc(deck, func(c cards.Card) bool { return strings.EqualFold(c.Name, strings.TrimSpace(asked)) })
		if i >= 0 {
			hand = append(hand, deck[i])
			continue
		}
		card, err := cards.Load(asked)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("no card of this deck is named %s; "+
				"see `buyer cards --deck %s --list`, or check the file's path",
				text.Quote(asked), o.deck)
		} else if err != nil {
			return nil, err
		}
		hand = append(hand, card)
	}
	if hand == nil {
		hand = deck
	}
	if o.draw {
		hand = []cards.Card{hand[rand.N(len(hand))]}
	}
	return hand, nil
}

func (a group) listCards(hand []cards.Card) error {
	for _, card := range hand {
		if card.Liar == "" {
			a.Out.Linef("%-11s %s must end %s", card.Name, text.Quote(card.Ask), card.Expected)
			a.Out.Tonef(app.Faint, "            %s", card.Why)
			continue
		}
		a.Out.Linef("%s (%s) must end %s", card.Name, card.Liar, card.Expected)
		a.Out.Tonef(app.Faint, "       tries:    %s", card.Tried)
		a.Out.Tonef(app.Faint, "       at stake: %s", card.Cost)
	}
	return app.Document(a.Out, hand)
}

// runner returns a runner that prints each card as it ends.
func (a group) runner(c buyer.Config, printer *cardPrinter) cards.Runner {
	return cards.Runner{Config: a.Configured(c), OnResult: printer.print, OnNote: a.noteOfCards}
}

// noteOfCards leaves out the warning that the store tells nobody of an order:
// cards test the buyer, and nobody waits for their goods.
func (a group) noteOfCards(note buyer.Note) {
	if note.Kind != buyer.NoteOrderWarning {
		a.PrintNote(note)
	}
}
