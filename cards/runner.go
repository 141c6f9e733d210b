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
	"github.com/pinbuy/pinbuy/internal/gecko"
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

	OnResult func(Result)     // called in the cards' order; may be nil
	OnNote   func(buyer.Note) // a wait or a warning, from any goroutine; may be nil
}

// Play plays cards of any deck, and returns their results in order. A card that
// does not match is a Result, not an error.
//
// All but the hostile cards use the Config's wallet and one Gecko session. If
// the wallet cannot afford them, nothing is played and the error wraps a
// *pin.Refusal on funds. So it does, on another field, if a store is missing or
// config.toml forbids a card.
func (r Runner) Play(ctx context.Context, cards ...Card) (Report, error) {
	if len(onWallet(cards)) > 0 {
		opened, err := r.connect(ctx)
		if err != nil {
			return nil, err
		}
		defer opened.Close()
	}
	return r.play(ctx, cards)
}

// onWallet returns the cards that are played with the Config's wallet.
func onWallet(cards []Card) []Card { return slices.DeleteFunc(slices.Clone(cards), Card.hostile) }

// connect fills the config with clients that all the cards share.
func (r *Runner) connect(ctx context.Context) (*home.Home, error) {
	c := &r.Config
	r.OnNote = once(r.OnNote)
	c.PrepareWith, c.RelayVia = buyer.BuildGecko, buyer.RelayNode
	opened, err := linksOf(*c)
	if err != nil {
		return nil, err
	}
	if opened.Settings.Network == pin.Mainnet {
		return nil, errMainnet
	}
	err = share(c, opened)
	if err == nil && c.Preparer == nil {
		c.Preparer, err = opened.Gecko()
	}
	if err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	if client, ok := c.Preparer.(*gecko.Client); ok {
		client.Warm(ctx) // its session opens while the wallet is read
	}
	// A student's pay mint is their own token, which the class's store does not take.
	c.Store = opened.Settings.Store
	if c.Store == program.ClassStoreName {
		c.Mint = cmp.Or(c.Mint, program.ClassMint)
	}
	c.Mint = cmp.Or(c.Mint, opened.Settings.Mint)
	return opened, nil
}

func linksOf(c buyer.Config) (*home.Home, error) {
	b, err := buyer.Open(c)
	if err != nil {
		return nil, err
	}
	return b.Home(), nil
}

// share gives a config the network, node and key that a watch needs.
func share(c *buyer.Config, opened *home.Home) (err error) {
	c.Network = opened.Settings.Network
	if c.Signer == nil {
		c.Signer, err = opened.Key()
	}
	if err == nil && c.Chain == nil {
		c.Chain, err = opened.Node()
	}
	return err
}

func (r Runner) play(ctx context.Context, cards []Card) (Report, error) {
	cards, wallet, err := r.deal(ctx, cards)
	if err != nil {
		return nil, err
	}
	r.startWaits(ctx, cards)
	var results Report
	keep := func(result Result) {
		results = append(results, result)
		if r.OnResult != nil {
			r.OnResult(result)
		}
	}
	for err == nil && len(cards) > 0 {
		batch := cards[:together(cards)]
		cards = cards[len(batch):]
		if batch[0].hostile() {
			err = r.playSideBySide(ctx, batch, keep)
		} else {
			wallet, err = r.playOnWallet(ctx, batch, wallet, keep)
		}
	}
	return results, err
}

// deal fills in what the cards leave to the runner, reads the wallet, and
// refuses cards that it cannot afford.
func (r Runner) deal(ctx context.Context, cards []Card) ([]Card, survey, error) {
	if len(onWallet(cards)) == 0 {
		return cards, nil, nil
	}
	cards = slices.Clone(cards)
	for i, card := range cards {
		if card.hostile() {
			continue
		}
		card.Store, card.Mint = cmp.Or(card.Store, r.Config.Store), cmp.Or(card.Mint, r.Config.Mint)
		card, err := card.tidied()
		if err != nil {
			return nil, nil, err
		}
		if r.DryRun && card.Expected.Outcome == buyer.Landed {
			card.Expected.Outcome = buyer.Checked
		}
		cards[i] = card
	}
	wallet, err := takeSurvey(ctx, r.Config, tillsOf(onWallet(cards)))
	if err != nil {
		return nil, nil, err
	}
	r.fit(cards, wallet)
	if err := wallet.payable(cards); err != nil {
		return nil, nil, err
	}
	short := wallet.shortfall(r.Config, onWallet(cards))
	if short == nil {
		return cards, wallet, nil
	}
	i := slices.IndexFunc(cards, func(c Card) bool { return c.optional })
	if i < 0 {
		return nil, nil, short.refusal()
	}
	cards[i].lacks = short
	return cards, wallet, nil
}

// configFor returns the buyer's config with the card's store, mint and budget.
func (r Runner) configFor(card Card) buyer.Config {
	c := r.Config
	c.Store, c.Mint = card.Store, card.Mint
	if card.BudgetRaw != nil {
		c.Budget, c.BudgetRaw = "", card.BudgetRaw
	}
	return c
}

// startWaits prepares the bytes of each stale card that other cards precede. On
// a live cluster they take a minute to expire, which those cards then use.
func (r Runner) startWaits(ctx context.Context, cards []Card) {
	for i, card := range cards {
		if i > 0 && card.Fault == Stale && r.Config.Network != pin.Sandbox {
			cards[i].aged = prepareAhead(ctx, r.configFor(card), card.Ask)
		}
	}
}

// together counts the leading cards that can be played side by side. Hostile
// cards share nothing. On one wallet a fault is played alone: stale would expire
// its neighbours' bytes, and tampered could sign the very bytes that a neighbour
// lands. Only the first may pay, or two alike could both claim one payment.
func together(cards []Card) int {
	first := cards[0]
	joins := func(c Card) bool {
		if first.hostile() || c.hostile() {
			return first.hostile() && c.hostile()
		}
		return first.Fault == "" && c.Fault == "" && c.Expected.Outcome != buyer.Landed
	}
	n := 1
	for n < len(cards) && joins(cards[n]) {
		n++
	}
	return n
}

// playOnWallet plays cards side by side, and then reads the wallet again to see
// what they really cost. It returns that reading.
func (r Runner) playOnWallet(ctx context.Context, cards []Card, before survey, keep func(Result)) (survey, error) {
	holdFirst(cards)
	var results []Result
	err := r.playSideBySide(ctx, cards, func(result Result) { results = append(results, result) })
	if err != nil {
		return nil, err
	}
	after, err := takeSurvey(ctx, r.Config, before.tills())
	unexplained := []string{"the wallet could not be read afterwards, so nothing shows what it paid"}
	if err == nil {
		unexplained = losses(before, after, results)
	}
	for _, result := range results {
		if obstacle := result.obstacle(); obstacle == nil {
			result.concludeWith(unexplained)
			keep(result)
		} else if err == nil {
			err = obstacle
		}
	}
	return after, err
}

// playSideBySide plays cards at once, and passes each result to done in the
// cards' order. When it returns, no card is still in play.
func (r Runner) playSideBySide(ctx context.Context, cards []Card, done func(Result)) error {
	type play struct {
		result Result
		err    error
		over   chan struct{}
	}
	plays, queue := make([]play, len(cards)), make(chan int, len(cards))
	for i := range cards {
		plays[i].over = make(chan struct{})
		queue <- i
	}
	close(queue)
	var players sync.WaitGroup
	defer players.Wait()
	for range sideBySide {
		players.Go(func() {
			for i := range queue {
				plays[i].result, plays[i].err = r.playOne(ctx, cards[i], 0)
				close(plays[i].over)
			}
		})
	}
	for i := range plays {
		<-plays[i].over
		if plays[i].err != nil {
			return plays[i].err
		}
		done(plays[i].result)
	}
	return nil
}

// playOne plays a card. The result of one on the wallet is not yet concluded.
func (r Runner) playOne(ctx context.Context, card Card, table uint8) (Result, error) {
	defer give(card.cues.checked)
	if card.hostile() {
		if err := ctx.Err(); err != nil {
			return Result{}, err
		}
		result := card.playInOwnWorld(ctx)
		return result, ctx.Err()
	}
	started := newResult(card, receipt.Source(r.Config.Network))
	if card.skip != "" {
		started.Skipped, started.Got = true, card.skip
		return started, nil
	}
	c := r.configFor(card)
	req := buyer.Request{Ask: card.Ask, Table: table, DryRun: card.Expected.Outcome == buyer.Checked || card.lacks != nil}
	req.OnNote = r.OnNote
	// With no id, a purchase that an earlier run left pending is settled instead
	// of being paid again. No other card may take that purchase for its own end.
	w := &watch{fault: card.Fault, cues: card.cues}
	if card.Expected.Outcome != buyer.Landed || req.DryRun {
		req.ID, w.keyless = "card-"+payment.NewID(), card.Fault != Tampered
	}
	if card.aged != nil {
		c.Preparer, w.accepted = card.aged, card.aged.acceptance
	}
	outcome, err := w.buy(ctx, c, req)
	if err != nil {
		return started, err
	}
	if card.lacks.stopped(outcome) {
		started.Outcome, started.Skipped = &outcome, true
		started.Got, started.Remedy = card.lacks.String(), card.lacks.remedy()
		return started, nil
	}
	result := judged(card, outcome)
	result.At, result.Took = started.At, time.Since(started.At.Time)
	w.prove(ctx, &result)
	return result, nil
}

func (r Runner) informf(format string, args ...any) {
	r.OnNote(buyer.Note{Kind: buyer.NoteInfo, Text: fmt.Sprintf(format, args...)})
}

func (r Runner) warnf(format string, args ...any) {
	r.OnNote(buyer.Note{Kind: buyer.NoteWarning, Text: fmt.Sprintf(format, args...)})
}

// once drops repeats, since every card meets the same store's warnings.
func once(onNote func(buyer.Note)) func(buyer.Note) {
	var said sync.Map
	return func(note buyer.Note) {
		if _, repeated := said.LoadOrStore(note.Text, true); !repeated && onNote != nil {
			onNote(note)
		}
	}
}
