package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/gagliardetto/solana-go"
	"golang.org/x/sync/errgroup"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

const (
	mostCandidates = 8  // holders of one token whose SOL is read
	mostSearches   = 32 // for holders, side by side
	// enoughLamports covers a fee, a token account's rent and a wallet's own, at
	// the highest rate of rent that a cluster has had.
	enoughLamports = 3_000_000
)

// readStores is the first round: the stores, beside the node's genesis hash.
func (c StoreChecker) readStores(ctx context.Context, subjects []*subject) error {
	var addresses []solana.PublicKey
	for _, s := range subjects {
		addresses = append(addresses, program.StoreAddress(s.Store))
	}
	var round errgroup.Group
	round.Go(func() error {
		genesis, err := c.Node.Cluster(ctx)
		if err != nil {
			return err
		}
		return c.Network.Confirm(genesis)
	})
	accounts, err := c.Node.Accounts(ctx, addresses...)
	if clusterErr := round.Wait(); clusterErr != nil {
		return clusterErr
	}
	if err != nil {
		return err
	}
	for i, s := range subjects {
		switch store, refusal := accounts[i].AsStore(s.Store); {
		case s.Store == "" || !program.ValidStoreName(s.Store):
			const remedy = "give the name, not an address: up to %d of a-z and 0-9, with single dashes between them"
			s.fail(CheckStore, fmt.Sprintf(remedy, program.MaxName),
				"no store can have this name")
		case refusal != nil:
			s.fail(CheckStore, "check the spelling and the network, or have its owner run "+c.command("store publish"),
				"it is not published on %s, which has %s", receipt.Source(c.Network).Place(), refusal.Found)
		default:
			s.store, s.Authority, s.Products, s.Sales = &store, store.Authority, len(store.Products), store.TotalPurchases
		}
	}
	return nil
}

// A read is one round's accounts, by address.
type read map[solana.PublicKey]chain.Account

func (r read) want(addresses ...solana.PublicKey) {
	for _, address := range addresses {
		r[address] = chain.Account{}
	}
}

func (r read) fetch(ctx context.Context, node *chain.Client) error {
	var addresses []solana.PublicKey
	for address := range r {
		addresses = append(addresses, address)
	}
	accounts, err := node.Accounts(ctx, addresses...)
	for i, account := range accounts {
		r[addresses[i]] = account
	}
	return err
}

// A search is the node's answer on who holds a token.
type search struct {
	holders []solana.PublicKey // the richest first
	err     error
}

// readTokens makes the other two rounds. The second reads the mints and the
// owners' token accounts, beside a search for holders. The third reads what
// those holders, and each store's past buyers, have to spend.
func (c StoreChecker) readTokens(ctx context.Context, open []*subject) error {
	second, searches := read{}, map[solana.PublicKey]*search{}
	for _, s := range open {
		for _, p := range s.store.Products {
			second.want(p.Mint, program.ATA(s.Authority, p.Mint))
		}
		if len(s.store.Products) > 0 {
			s.cheapest = slices.MinFunc(s.store.Products,
				func(a, b program.Product) int { return cmp.Compare(a.Price, b.Price) })
			searches[s.cheapest.Mint] = &search{}
		}
	}
	delete(searches, program.USDC) // whose holders are millions
	var round sync.WaitGroup
	var err error
	round.Go(func() { err = second.fetch(ctx, c.Node) })
	c.findHolders(ctx, searches)
	if round.Wait(); err != nil {
		return err
	}

	third := read{}
	for _, s := range open {
		if broken := c.checkMints(s, second); broken[s.cheapest.Mint] || s.Products == 0 {
			s.cheapest = program.Product{}
			continue
		}
		for _, sale := range slices.Backward(s.store.Sales) {
			if len(s.buyers) < mostCandidates && !slices.Contains(s.buyers, sale.Buyer) {
				s.buyers = append(s.buyers, sale.Buyer)
			}
		}
		if found := searches[s.cheapest.Mint]; found != nil {
			s.buyers = append(s.buyers, found.holders...)
		}
		for _, buyer := range s.buyers {
			third.want(buyer, program.ATA(buyer, s.cheapest.Mint))
		}
	}
	if err := third.fetch(ctx, c.Node); err != nil {
		return err
	}
	for _, s := range open {
		s.buyers = slices.DeleteFunc(s.buyers, func(buyer solana.PublicKey) bool { return !s.canBuy(buyer, third) })
		if len(s.buyers) == 0 {
			c.explainNoBuyer(s, searches[s.cheapest.Mint])
		}
	}
	return nil
}

func (c StoreChecker) findHolders(ctx context.Context, searches map[solana.PublicKey]*search) {
	var all errgroup.Group
	all.SetLimit(mostSearches)
	for mint, found := range searches {
		all.Go(func() error {
			var holdings []chain.Holding
			holdings, found.err = c.Node.Holders(ctx, mint)
			slices.SortFunc(holdings, func(a, b chain.Holding) int { return cmp.Compare(b.Amount, a.Amount) })
			for _, h := range holdings {
				if len(found.holders) < mostCandidates && !h.Frozen && h.Address == program.ATA(h.Owner, mint) {
					found.holders = append(found.holders, h.Owner)
				}
			}
			return nil
		})
	}
	_ = all.Wait() // a refused search leaves one test undone, and the rest stand
}

// checkMints returns the tokens in which the store cannot be paid.
func (c StoreChecker) checkMints(s *subject, accounts read) map[solana.PublicKey]bool {
	broken := map[solana.PublicKey]bool{}
	for _, p := range s.store.Products {
		_, refusal := accounts[p.Mint].AsMint(p.Mint)
		till, opened := program.DecodeTokenAccount(accounts[program.ATA(s.Authority, p.Mint)].Data)
		switch product := text.Quote(p.Name); {
		case broken[p.Mint]:
		case refusal != nil:
			s.fail(CheckMint, c.republish(`set "mint" to "own" or a token's mint`),
				"%s is priced in %s, which is no mint: found %s", product, p.Mint, refusal.Found)
		case opened && till.Frozen:
			s.fail(CheckMint, "ask the token's issuer to thaw it, or "+c.republish(`change "mint"`),
				"the owner's account for mint %s is frozen, so %s cannot be paid for", p.Mint, product)
		case opened && till.Owner != s.Authority:
			s.fail(CheckMint, c.republish(`change "mint"`),
				"the owner's account for mint %s now belongs to %s, so %s cannot be paid for", p.Mint, till.Owner, product)
		default:
			continue
		}
		broken[p.Mint] = true
	}
	return broken
}

// canBuy reports whether Gecko's simulation would pass with this wallet as the buyer.
func (s *subject) canBuy(buyer solana.PublicKey, accounts read) bool {
	wallet := accounts[buyer]
	token, holds := program.DecodeTokenAccount(accounts[program.ATA(buyer, s.cheapest.Mint)].Data)
	return buyer != s.Authority && buyer.IsOnCurve() && wallet.Owner == solana.SystemProgramID &&
		len(wallet.Data) == 0 && wallet.Lamports >= enoughLamports &&
		holds && token.Owner == buyer && !token.Frozen && token.Amount >= s.cheapest.Price
}

func (c StoreChecker) explainNoBuyer(s *subject, found *search) {
	const undone = "Gecko's bytes were not tested"
	switch p := s.cheapest; {
	case p == program.Product{}:
		s.skip(CheckPurchase, "mend the menu first", "%s: its cheapest product cannot be paid for", undone)
	case found == nil:
		s.skip(CheckPurchase, "check again after its next sale", "%s: no recent buyer can still pay for %s", undone,
			text.Quote(p.Name))
	case found.err != nil:
		s.skip(CheckPurchase, "name a node that serves getProgramAccounts with --rpc, or check again after its next sale",
			"%s: no recent buyer can pay, and the search for a holder of %s failed (%v)", undone, p.Mint, found.err)
	default:
		s.skip(CheckPurchase, "have its owner run "+c.command("setup")+", or send that token and SOL to a second wallet",
			"%s: no wallet but the owner's was found with %d raw of %s and SOL for the fee", undone, p.Price, p.Mint)
	}
}

// pinFor fixes the purchase of the cheapest product from the chain's menu, as a buyer would.
func (c StoreChecker) pinFor(s *subject, buyer solana.PublicKey) pin.Pin {
	p := s.cheapest
	return pin.Pin{
		Network: c.Network, Buyer: buyer, Store: s.Store, StoreAddress: program.StoreAddress(s.Store), Authority: s.Authority,
		Product: p.Name, PriceRaw: p.Price, Quantity: 1, Mint: p.Mint, Decimals: p.Decimals, BudgetRaw: p.Price,
		Destination: program.ATA(s.Authority, p.Mint),
	}
}

// checkRules holds a live store to the rules by which `store publish` holds a file.
func (c StoreChecker) checkRules(s *subject) {
	file := config.StoreFile{Name: s.store.Name}
	for _, p := range s.store.Products {
		file.Products = append(file.Products, config.StoreProduct{Name: p.Name, PriceRaw: p.Price})
	}
	tidy, err := file.Publishable()
	if broken, ok := err.(interface{ Unwrap() []error }); ok {
		for _, rule := range broken.Unwrap() {
			s.fail(CheckRules, c.republish("correct it"), "%v", rule)
		}
	}
	for i, p := range file.Products {
		if typed := tidy.Products[i].Name; p.Name != typed {
			s.fail(CheckRules, "run "+c.command("store publish")+", which tidies it",
				"%s is not as a buyer types it, %s", text.Quote(p.Name), text.Quote(typed))
		}
	}
	for _, pair := range file.Clashes() {
		s.fail(CheckRules, c.republish("rename one"), "Gecko takes %s for %s, since it ignores letter case",
			text.Quote(pair[1]), text.Quote(pair[0]))
	}

	remedy := c.republish(`set "telegram_channel" to @ and the channel's name`)
	if s.Store == program.ClassStoreName && s.Authority == program.ClassAuthority {
		remedy = "none for you: this is the class's practice store, and only its owner can set a channel; " +
			"buying there works without one"
	}
	err = program.CheckChannel(s.store.Channel)
	if errors.Is(err, program.ErrNoChannel) {
		s.Notes = append(s.Notes, StoreProblem{CheckChannel, err.Error(), remedy})
	} else if err != nil {
		s.fail(CheckChannel, remedy, "%v", err)
	}
}
