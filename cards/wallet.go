package cards

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"
	"golang.org/x/sync/errgroup"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

// A till is a store and a mint in which it may be paid.
type till struct {
	store string
	mint  solana.PublicKey
}

// A survey is the buyer's wallet at one moment, with each till's menu.
type survey map[till]verify.Facts

// decoy reports whether a card is about the class's lookalike token. Gecko
// prepares that purchase only for a wallet that could pay for it.
func (c Card) decoy() bool { return c.Expected.Found.String() == program.LookalikeMint.String() }

// tillsOf returns where the cards may pay.
func tillsOf(cards []Card) []till {
	s := survey{}
	for _, card := range cards {
		s[till{card.Store, card.Mint}] = verify.Facts{}
		if card.decoy() {
			s[till{card.Store, program.LookalikeMint}] = verify.Facts{}
		}
	}
	return s.tills()
}

func (s survey) tills() []till { return slices.Collect(maps.Keys(s)) }

// takeSurvey confirms the cluster and reads the wallet, in one round trip.
func takeSurvey(ctx context.Context, c buyer.Config, tills []till) (survey, error) {
	var (
		reads   errgroup.Group
		facts   = make([]verify.Facts, len(tills))
		genesis solana.Hash
	)
	for i, t := range tills {
		reads.Go(func() (err error) {
			facts[i], err = c.Chain.Facts(ctx, pin.Pin{Store: t.store, Buyer: c.Signer.Address(), Mint: t.mint}, nil)
			return err
		})
	}
	reads.Go(func() (err error) {
		genesis, err = c.Chain.Cluster(ctx)
		return err
	})
	if err := reads.Wait(); err != nil {
		return nil, fmt.Errorf("%w: read the buyer's wallet: %w", buyer.ErrUnavailable, err)
	}
	s := survey{}
	for i, t := range tills {
		s[t] = facts[i]
	}
	return s, c.Network.Confirm(genesis)
}

// An amounts is so much of each mint, and of lamports under the zero key.
type amounts map[solana.PublicKey]uint64

var sol solana.PublicKey

func (a amounts) add(mint solana.PublicKey, n uint64) { a[mint] += min(n, math.MaxUint64-a[mint]) }

func (a amounts) mints() []solana.PublicKey {
	return slices.SortedFunc(maps.Keys(a), func(x, y solana.PublicKey) int { return slices.Compare(x[:], y[:]) })
}

func unit(mint solana.PublicKey) string {
	switch mint {
	case sol:
		return "lamports of SOL"
	case program.ClassMint:
		return "raw of the class token " + mint.String()
	case program.LookalikeMint:
		return "raw of the lookalike token " + mint.String()
	default:
		return "raw of mint " + mint.String()
	}
}

func (s survey) held() amounts {
	held := amounts{}
	for t, facts := range s {
		held[t.mint], held[sol] = facts.Source.AmountRaw, facts.Lamports
	}
	return held
}

// needs returns what a wallet must hold if no card is to end on funds instead.
// A card that is refused before that check needs nothing.
func (s survey) needs(cards []Card) amounts {
	needs := amounts{}
	for _, card := range cards {
		facts, want := s[till{card.Store, card.Mint}], card.Expected
		read, _ := pin.New(pin.Request{Ask: card.Ask}, facts.Menu) // words that name nothing need nothing
		product, listed := facts.Menu.Product(cmp.Or(want.Pin.Product, read.Product))
		pays := want.Outcome == buyer.Landed || want.Outcome == buyer.Checked || card.Fault != ""
		if !listed || !card.decoy() && (!pays || product.Mint != card.Mint) {
			continue
		}
		needs.add(product.Mint, product.PriceRaw)
		if pays {
			needs[sol] = max(needs[sol], facts.WalletRent) + 2*program.SignatureFee // the guard's and the purchase's
		}
		if pays && facts.Menu.TotalPurchases == 0 { // a first sale opens the merchant's token account
			needs.add(sol, facts.AccountRent)
		}
	}
	return needs
}

// payable refuses a deck whose every card would end on the pay mint, before its own test.
func (s survey) payable(cards []Card) error {
	for _, card := range cards {
		p, listed := s[till{card.Store, card.Mint}].Menu.Product(card.Expected.Pin.Product)
		if card.anyStore && listed && p.Mint != card.Mint {
			return &pin.Refusal{
				Field: pin.FieldMint, Asked: pin.Address(card.Mint), Found: pin.Address(p.Mint), Where: pin.InMenu,
				Note:   "nothing was tried: the cards buy " + text.Quote(p.Name) + ", which is not priced in your token",
				Remedy: "drop --mint, or correct it",
			}
		}
	}
	return nil
}

// A shortfall is what a wallet lacks for some cards.
type shortfall struct {
	wallet      solana.PublicKey
	network     pin.Network
	held, needs amounts // needs has only the mints that are short
}

// shortfall returns nil if the wallet can afford the cards.
func (s survey) shortfall(c buyer.Config, cards []Card) *shortfall {
	held, needs := s.held(), s.needs(cards)
	maps.DeleteFunc(needs, func(mint solana.PublicKey, raw uint64) bool { return held[mint] >= raw })
	if len(needs) == 0 {
		return nil
	}
	return &shortfall{c.Signer.Address(), c.Network, held, needs}
}

// String names every amount, so that one top-up is enough.
func (s *shortfall) String() string { return strings.Join(s.lines(), "; ") }

func (s *shortfall) lines() (lines []string) {
	for _, mint := range s.needs.mints() {
		held, needs := s.held[mint], s.needs[mint]
		lines = append(lines, fmt.Sprintf("missing %d %s (holds %d, needs %d)", needs-held, unit(mint), held, needs))
	}
	return lines
}

// remedy says where each of the missing amounts comes from.
func (s *shortfall) remedy() string {
	refill := "run `buyer sandbox --reset`, which refills the sandbox's own buyer"
	give := "buyer store give " + s.wallet.String()
	if s.network == pin.Devnet {
		refill = "run `buyer setup --devnet`, which asks the class faucet for SOL and both class tokens"
		give += " --devnet"
	}
	var steps []string
	for _, mint := range s.needs.mints() {
		step := refill
		if mint != sol && mint != program.ClassMint && mint != program.LookalikeMint {
			step = "ask whoever made the store's token to run `" + give + "`"
		}
		if !slices.Contains(steps, step) {
			steps = append(steps, step)
		}
	}
	return strings.Join(steps, ", and ")
}

// refusal returns the error for cards that are not played at all.
func (s *shortfall) refusal() error {
	first := s.needs.mints()[0]
	refusal := &pin.Refusal{
		Field: pin.FieldFunds, Asked: pin.Number(s.needs[first]), Found: pin.Number(s.held[first]), Where: pin.InMenu,
		Note: strings.Join(s.lines(), "\n") + "\nSend that to " + s.wallet.String(), Remedy: "or " + s.remedy(),
	}
	return fmt.Errorf("the wallet cannot pay for these cards, so nothing was tried; refused on %w\n%s",
		refusal, refusal.Advice())
}

// stopped reports whether a dry run found nothing wrong but this shortfall,
// which may be nil. A check reports its causes before the funds.
func (s *shortfall) stopped(o buyer.Outcome) bool {
	return s != nil && (o.Kind == buyer.Checked || o.Refusal != nil && o.Refusal.Field == pin.FieldFunds)
}

// losses lists what left the wallet between two surveys beyond the purchases
// that the results admit to. Only the buyer's own accounts are read, so other
// people's sales at the store can neither fake a payment nor hide one.
func losses(before, after survey, results []Result) (findings []string) {
	allowed := after.held()
	for _, facts := range before {
		if _, leftOver := facts.Source.OwnAllowance(); leftOver { // a card's purchase revokes it first
			allowed.add(sol, program.SignatureFee)
		}
	}
	for _, r := range results {
		switch o := r.Outcome; {
		case o == nil || !o.Sent:
		case o.Receipt != nil:
			allowed.add(o.Pin.Mint, o.Receipt.PaidRaw())
			allowed.add(sol, o.FeeLamports+o.Receipt.RentLamports)
		default: // it may have landed since, and paid any fee
			total, _ := o.Pin.TotalRaw()
			allowed.add(o.Pin.Mint, total)
			allowed.add(sol, math.MaxUint64)
		}
	}
	held := before.held()
	for _, mint := range held.mints() {
		if held[mint] > allowed[mint] {
			findings = append(findings, fmt.Sprintf("%d %s left the wallet with no receipt; "+
				"if another process uses this key, stop it and play again", held[mint]-allowed[mint], unit(mint)))
		}
	}
	return findings
}

// concludeWith gives the verdict on a card that was played on the wallet, once
// the wallet's unexplained losses are known.
func (r *Result) concludeWith(losses []string) {
	if r.Skipped {
		return
	}
	r.Findings = append(r.Findings, losses...)
	if !r.Outcome.Sent {
		r.Proof += ", and the wallet paid nothing for it"
	}
	r.conclude()
}
