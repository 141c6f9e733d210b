package cards

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

// sideBySide bounds the cards in play, to stay inside a public node's limits.
const sideBySide = 8

var errMainnet = errors.New("cards and the smoke test never run on mainnet; use --sandbox or --devnet")

// A Runner plays cards. Its zero value plays on the embedded sandbox.
type Runner struct {
	// Config is the buyer under test. Cards always use Gecko's bytes, and send
	// through the node.
	Config buyer.Config
	DryRun bool // a card that would land stops after its check

	OnResult func(Result)      // called in the cards' order; may be nil
	OnNote   func(note string) // a wait or a warning, from any goroutine; may be nil
}

// Play plays cards over one Gecko session. It first reads the wallet: if that
// cannot afford them, nothing is played and the error wraps a *pin.Refusal on
// funds. So it does, on another field, if a store is missing or config.toml
// forbids a card. A card that does not match is a Result, not an error.
func (r Runner) Play(ctx context.Context, cards ...Card) ([]Result, error) {
	links, err := r.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer links.Close()
	return r.play(ctx, cards)
}

// connect fills the config with clients that all the cards share.
func (r *Runner) connect(ctx context.Context) (*home.Links, error) {
	c := &r.Config
	r.OnNote = once(r.OnNote)
	c.PrepareWith, c.RelayVia = buyer.BuildGecko, buyer.RelayNode
	links, err := linksOf(*c)
	if err != nil {
		return nil, err
	}
	if links.Settings.Network == pin.Mainnet {
		return nil, errMainnet
	}
	if err = share(c, links); err == nil && c.Preparer == nil {
		c.Preparer, err = links.Gecko()
	}
	if err != nil {
		return nil, errors.Join(err, links.Close())
	}
	if session, ok := c.Preparer.(interface{ Warm(context.Context) }); ok {
		session.Warm(ctx)
	}
	// A student's pay mint is their own token, which the class's store does not take.
	if c.Store = links.Settings.Store; c.Store == program.ClassStoreName {
		c.Mint = cmp.Or(c.Mint, program.ClassMint)
	}
	c.Mint = cmp.Or(c.Mint, links.Settings.Mint)
	return links, nil
}

func linksOf(c buyer.Config) (*home.Links, error) {
	b, err := buyer.Open(c)
	if err != nil {
		return nil, err
	}
	return b.Home(), nil
}

// share gives a config the network, node and key that a watch needs.
func share(c *buyer.Config, links *home.Links) (err error) {
	if c.Network = links.Settings.Network; c.Signer == nil {
		c.Signer, err = links.Key()
	}
	if err == nil && c.Chain == nil {
		c.Chain, err = links.Node()
	}
	return err
}

func (r Runner) play(ctx context.Context, cards []Card) (results []Result, err error) {
	cards = slices.Clone(cards)
	for i, card := range cards {
		if cards[i], err = r.dealt(card).tidied(); err != nil {
			return nil, err
		}
	}
	before, err := takeSurvey(ctx, r.Config, cards)
	if err == nil {
		r.fit(cards, before)
		err = cmp.Or(before.payable(cards), before.afford(r.Config, cards))
	}
	for rest := cards; err == nil && len(rest) > 0; {
		n := together(rest)
		var batch []Result
		if batch, err = r.playTogether(ctx, rest[:n]); err != nil {
			break
		}
		var after survey
		after, err = takeSurvey(ctx, r.Config, cards)
		findings := []string{"the wallet could not be read afterwards, so nothing shows what it paid"}
		if err == nil {
			findings = losses(before, after, batch)
		}
		for _, result := range batch {
			if obstacle := result.obstacle(); obstacle != nil {
				err = cmp.Or(err, obstacle)
				continue
			}
			result.conclude(findings)
			results = append(results, result)
			r.report(result)
		}
		before, rest = after, rest[n:]
	}
	return results, err
}

// dealt fills in what a card leaves to the runner.
func (r Runner) dealt(card Card) Card {
	card.Store, card.Mint = cmp.Or(card.Store, r.Config.Store), cmp.Or(card.Mint, r.Config.Mint)
	if r.DryRun && card.Expected.Outcome == buyer.Landed {
		card.Expected.Outcome = buyer.Checked
	}
	return card
}

// together counts the leading cards that can be played side by side. A fault is
// played alone: stale would expire its neighbours' bytes, and tampered could
// sign the very bytes that a neighbour lands. Only the first may pay, or two
// alike could both claim one payment.
func together(cards []Card) int {
	n := 1
	for n < min(len(cards), sideBySide) && cards[0].Fault == "" && cards[n].Fault == "" && cards[n].Expected.Outcome != buyer.Landed {
		n++
	}
	return n
}

func (r Runner) playTogether(ctx context.Context, cards []Card) ([]Result, error) {
	var plays sync.WaitGroup
	results, failures := make([]Result, len(cards)), make([]error, len(cards))
	for i, card := range cards {
		plays.Go(func() { results[i], failures[i] = r.playOne(ctx, card, 0) })
	}
	plays.Wait()
	return results, cmp.Or(failures...)
}

func (r Runner) playOne(ctx context.Context, card Card, table uint8) (Result, error) {
	result := newResult(card, receipt.Source(r.Config.Network))
	if card.skip != "" {
		result.Skipped, result.Got = true, card.skip
		return result, nil
	}
	c := r.Config
	if c.Store, c.Mint = card.Store, card.Mint; card.BudgetRaw != nil {
		c.Budget, c.BudgetRaw = "", card.BudgetRaw
	}
	req := buyer.Request{Ask: card.Ask, Table: table, DryRun: card.Expected.Outcome == buyer.Checked, Progress: buyer.Progress{OnNote: r.OnNote}}
	// With no id, a purchase that an earlier run left pending is settled instead
	// of being paid again. No other card may take that purchase for its own end.
	w := &watch{fault: card.Fault}
	if card.Expected.Outcome != buyer.Landed {
		req.ID, w.keyless = "card-"+payment.NewID(), card.Fault != Tampered
	}
	outcome, err := w.buy(ctx, c, req)
	if err != nil {
		return result, err
	}
	result.Source, result.Outcome, result.Took = outcome.Source, &outcome, time.Since(result.At.Time)
	result.judge(ctx, card, w)
	return result, nil
}

func (r Runner) report(result Result) {
	if r.OnResult != nil {
		r.OnResult(result)
	}
}

func (r Runner) notef(format string, args ...any) { r.OnNote(fmt.Sprintf(format, args...)) }

// once drops repeats, since every card meets the same store's warnings.
func once(onNote func(string)) func(string) {
	var said sync.Map
	return func(note string) {
		if _, repeated := said.LoadOrStore(note, true); !repeated && onNote != nil {
			onNote(note)
		}
	}
}
