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
		Use:     "cards [NAME | FILE]...",
		GroupID: app.GroupProve,
		Short:   "Play failure cards, and prove that each pays nothing it should not",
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
			switch o.names = args; strings.ToLower(strings.TrimSpace(o.deck)) {
			case "defence", "defense":
				return a.defenceCards(cmd.Context(), o)
			case "hostile":
				return a.hostileCards(cmd.Context(), o)
			default:
				return fmt.Errorf("no deck is named %s; use defence or hostile", text.Quote(o.deck))
			}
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

func (a group) defenceCards(ctx context.Context, o cardsOptions) error {
	hand, err := deal(o, cards.Defence(), func(c cards.Card) string { return c.Name }, cards.Load)
	if err != nil {
		return err
	}
	if o.list {
		for _, card := range hand {
			a.Out.Linef("%-11s %s must end %s", card.Name, text.Quote(card.Ask), card.Expected)
			a.Out.Tonef(app.Faint, "            %s", card.Why)
		}
		return app.Document(a.Out, hand)
	}
	if o.draw {
		a.Out.Prosef(app.Plain, "Drew %s. %s", hand[0].Name, hand[0].Why)
	}
	defer a.Out.Heartbeat()()
	results, err := a.runner(o.config, len(hand)).Play(ctx, hand...)
	if err != nil {
		return err
	}
	return a.score(o.played(home.Defence, results))
}

func (a group) hostileCards(ctx context.Context, o cardsOptions) error {
	hand, err := deal(o, cards.Hostile(), func(t cards.Threat) string { return t.Name }, func(string) (cards.Threat, error) {
		return cards.Threat{}, fs.ErrNotExist
	})
	switch {
	case err != nil:
		return err
	case o.list:
		for _, t := range hand {
			a.Out.Linef("%s (%s) must end %s", t.Name, t.Liar, t.Expected)
			a.Out.Tonef(app.Faint, "       tries:    %s", t.Tried)
			a.Out.Tonef(app.Faint, "       at stake: %s", t.Cost)
		}
		return app.Document(a.Out, hand)
	case a.Flags.Store != "" || !a.Flags.Mint.IsZero() || o.config.Out != "":
		return errors.New("each hostile card has its own store and keeps no files; drop --store, --mint and --out")
	case a.Devnet || a.Mainnet:
		return errors.New("the hostile deck needs a chain that it can make misbehave, so it plays on the sandbox only; drop the network flag")
	}
	var names []string
	for _, t := range hand {
		names = append(names, t.Name)
	}
	results, err := a.playHostile(ctx, names)
	if err != nil {
		return err
	}
	return a.score(o.played(home.HostileScore, results))
}

func (o cardsOptions) played(deck home.ScoreName, results []cards.Result) played {
	p := played{title: string(deck), report: o.report, results: results}
	if !o.draw && len(o.names) == 0 {
		p.keepAs = deck
	}
	return p
}

// deal returns the cards that the command line asks for. What is not a name in
// the deck is a file.
func deal[C any](o cardsOptions, deck []C, name func(C) string, load func(path string) (C, error)) ([]C, error) {
	var hand []C
	for _, asked := range o.names {
		if i := slices.IndexFunc(deck, func(c C) bool { return strings.EqualFold(name(c), strings.TrimSpace(asked)) }); i >= 0 {
			hand = append(hand, deck[i])
			continue
		}
		card, err := load(asked)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("no card of this deck is named %s; see `buyer cards --deck %s --list`, or check the file's path", text.Quote(asked), o.deck)
		} else if err != nil {
			return nil, err
		}
		hand = append(hand, card)
	}
	if hand == nil {
		hand = deck
	}
	if o.draw {
		hand = []C{hand[rand.N(len(hand))]}
	}
	return hand, nil
}
