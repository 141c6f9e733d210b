// Package sandbox is a chain to practise on: a ledger that starts with the
// class's store and a funded buyer, served with a stand-in for Gecko, the
// class's faucet and an x402 seller in their real protocols.
package sandbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/pin"
)

// What the buyer starts with.
const (
	StartLamports = 10 * solana.LAMPORTS_PER_SOL
	StartTokenRaw = 1_000_000_000 // 1,000 of each token
)

// Options configure a sandbox. The zero value is a new one in memory.
type Options struct {
	Dir         string      // where the state and the buyer's key live; "" is memory
	Genesis     solana.Hash // zero is the sandbox's own
	Reset       bool        // discard the state in Dir; the buyer keeps its key
	Manual      bool        // seal blocks only on a send and on Advance
	Empty       bool        // start with no store, no mint and no funds
	FinalityGap uint64      // how many blocks `finalized` trails `confirmed`, if not as in Like
	Like        Profile
}

// A Sandbox is safe for use by many goroutines and, with a Dir, many processes.
type Sandbox struct {
	*ledger.Ledger
	like    Profile
	buyer   solana.PrivateKey
	keyPath string
	gecko   func() GeckoEndpoint
	seller  func() *Seller
	faucet  faucet

	mu    sync.Mutex
	stops []func() error // of its servers
}

// Open returns the sandbox in o.Dir, starting one if there is none.
func Open(o Options) (*Sandbox, error) {
	s := &Sandbox{like: o.Like}
	if o.Dir != "" {
		s.keyPath = filepath.Join(o.Dir, "buyer.json")
	}
	l, err := ledger.Open(ledger.Options{
		Dir: o.Dir, Genesis: o.Genesis, Reset: o.Reset, Manual: o.Manual, FinalityGap: cmp.Or(o.FinalityGap, o.Like.FinalityGap),
		Seed: func(l *ledger.Ledger) error {
			if err := s.makeKey(); err != nil || o.Empty {
				return err
			}
			return stock(l, s.buyer.PublicKey())
		},
	})
	if err == nil && s.buyer == nil {
		err = s.loadKey()
	}
	if err == nil && o.Like.BlockTime != 0 {
		err = l.SetPace(o.Like.BlockTime)
	}
	if err != nil {
		return nil, err
	}
	s.Ledger, s.faucet.ledger = l, l
	s.gecko = sync.OnceValue(s.newGecko)
	s.seller = sync.OnceValue(func() *Seller { return newSeller(l) })
	return s, nil
}

// stock gives a new ledger the class's store and tokens, and funds the buyer.
// The store has no token account yet, so its first sale also costs that rent.
func stock(l *ledger.Ledger, buyer solana.PublicKey) error {
	mints := classMints
	if l.Genesis() == pin.Mainnet.Genesis() {
		mints = append([]solana.PublicKey{program.USDC}, mints...)
	}
	issuer := IssuerKey().PublicKey()
	err := errors.Join(l.SetStore(program.ClassStore()), l.Fund(buyer, StartLamports))
	for _, mint := range mints {
		err = errors.Join(err, l.SetMint(mint, program.Mint{Authority: &issuer, Decimals: program.ClassDecimals}), l.SetBalance(buyer, mint, StartTokenRaw))
	}
	return err
}

// BuyerKey returns the key of the sandbox's own buyer.
func (s *Sandbox) BuyerKey() solana.PrivateKey { return s.buyer }

// KeyPath returns that key's file, in the Solana CLI's format, or "" without a Dir.
func (s *Sandbox) KeyPath() string { return s.keyPath }

// makeKey keeps a key that survives from before a reset, because a running
// process may hold it.
func (s *Sandbox) makeKey() (err error) {
	if s.keyPath == "" || s.loadKey() != nil {
		s.buyer, err = solana.NewRandomPrivateKey()
	}
	if err != nil || s.keyPath == "" {
		return err
	}
	list, err := json.Marshal([64]byte(s.buyer))
	if err != nil {
		return err
	}
	return disk.Write(s.keyPath, list, 0o600)
}

func (s *Sandbox) loadKey() error {
	list, err := disk.ReadText(s.keyPath, 4<<10)
	// solana-go's reader would take longer to set up its JSON library than this takes in all.
	if err != nil || json.Unmarshal(list, (*[]byte)(&s.buyer)) != nil || s.buyer.Validate() != nil {
		// The cause is left out because it can quote the key.
		return ledger.Damaged(s.keyPath + " is missing or is not a key")
	}
	return nil
}

// Stock opens a store, with any mint that it names and the chain lacks. A store
// of that name keeps its sales and takes the new menu.
func (s *Sandbox) Stock(store program.Store) error {
	stores, err := s.Stores()
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(stores, func(old program.Store) bool { return old.Name == store.Name }); i >= 0 {
		store.Sales, store.TotalPurchases = stores[i].Sales, stores[i].TotalPurchases
	}
	for _, product := range store.Products {
		mint, err := s.Account(product.Mint)
		if err == nil && !mint.Exists() {
			err = s.SetMint(product.Mint, program.Mint{Decimals: product.Decimals})
		}
		if err != nil {
			return err
		}
	}
	return s.SetStore(store)
}
