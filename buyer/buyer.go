// Package buyer pays on Solana: let_me_buy stores, x402 sellers and Solana Pay
// links. Its key signs only the purchase that was asked, one request pays at most
// once, a refusal names the field and both values, and a receipt comes from the chain.
//
// Start with Open and Buy. This package is a thin front: what happens to money
// is decided in internal/payment.
package buyer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/rs/zerolog"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/rail/store"
	"github.com/pinbuy/pinbuy/internal/rail/web"
	"github.com/pinbuy/pinbuy/pin"
)

// Config holds the operator's choices. What it leaves at zero comes from the
// environment, then config.toml in the home folder, then the defaults; so the
// zero Config buys on the embedded sandbox.
type Config struct {
	Home    string // holds the journal; every process that uses a key must share it
	Network pin.Network

	RPC, Gecko string // URLs
	WitnessRPC string // a second node, which must agree before a purchase counts as expired
	Keypair    string // path of a Solana CLI key file
	SignWith   string // "ssh-agent" or "ssh-agent:ADDRESS", instead of Keypair

	Store string
	Mint  solana.PublicKey // what purchases are paid in

	// The cap on one purchase, in raw units or in whole tokens ("2.5"). On
	// mainnet neither can exceed the cap in config.toml.
	BudgetRaw *uint64
	Budget    string

	PrepareWith Builder
	RelayVia    Relay
	// PriorityFee is what BuildLocal pays for each compute unit, in
	// micro-lamports. The fee counts against max_fee_lamports.
	PriorityFee *uint64

	// AllowOrigins are allowed beside the sellers that config.toml lists, if it lists any.
	AllowOrigins []string

	Out      string // the folder for evidence files
	Recorded bool   // mark results as replayed from a recording, and ignore the class's set-up
	// KeepRepeats gives every repeat a record and files of its own, as a test of
	// refusals needs. Otherwise identical refusals within an hour share one.
	KeepRepeats bool

	Timeout time.Duration // of one request or Resume; by default 90 s, and 4 minutes for a URL
	Poll    time.Duration // the shortest pause between two questions to the chain
	Log     zerolog.Logger

	// These replace the built-in clients and the key file.
	Chain, Witness Chain
	Preparer       Preparer
	Signer         Signer
}

// options returns the choices that config.toml can make too.
func (c Config) options() config.Options {
	return config.Options{
		Home:        c.Home,
		Network:     c.Network,
		Recorded:    c.Recorded,
		RPC:         c.RPC,
		WitnessRPC:  c.WitnessRPC,
		Gecko:       c.Gecko,
		Keypair:     c.Keypair,
		SignWith:    c.SignWith,
		Store:       c.Store,
		Mint:        config.Address(c.Mint),
		PrepareWith: config.Word(c.PrepareWith),
		RelayVia:    config.Word(c.RelayVia),
		PriorityFee: c.PriorityFee,
	}
}

// A Builder says who builds the unsigned bytes.
type Builder string

// The builders.
const (
	BuildGecko Builder = "gecko" // one unit a purchase, under a guard
	BuildLocal Builder = "local" // any quantity that fits, under the price lock
)

// A Relay says who first sends Gecko's bytes once they are signed. Resends and
// locally built bytes always go to the node.
type Relay string

// The relays.
const (
	RelayNode  Relay = "node"
	RelayGecko Relay = "gecko"
)

var (
	// ErrUnavailable is wrapped by errors that are a node's or Gecko's failure
	// to answer. Trying again is safe.
	ErrUnavailable = payment.ErrUnavailable
	// ErrNotFound is wrapped when no request has the given id.
	ErrNotFound = errors.New("no such purchase")
	// ErrJournal is wrapped when the journal is damaged. Nothing is signed or
	// sent until a person has looked.
	ErrJournal = journal.ErrDamaged
)

// A Buyer buys on one network. It is safe for concurrent use, and other
// processes may share its home.
type Buyer struct {
	config   Config
	settings config.Settings
	home     *home.Home
	journal  *journal.Journal
	engine   *payment.Engine

	fetchTimeout time.Duration
	background   sync.WaitGroup // the Calls that have started, up to their receipts
	unanswered   *web.Unanswered
	prunedAt     atomic.Int64 // when bodies/ was last pruned, in Unix seconds
}

// Open reads the settings. It connects to nothing until that is needed.
func Open(c Config) (*Buyer, error) {
	if c.Preparer != nil {
		c.PrepareWith = cmp.Or(c.PrepareWith, BuildGecko) // over config.toml's, as every field is
	}
	options := c.options()
	for _, typed := range c.AllowOrigins {
		var origin config.Origin
		if err := origin.UnmarshalText([]byte(typed)); err != nil {
			return nil, fmt.Errorf("an origin to allow is %w", err)
		}
		options.AllowOrigins = append(options.AllowOrigins, origin)
	}
	settings, err := config.Load(options)
	switch {
	case err != nil:
		return nil, err
	case c.Budget != "" && c.BudgetRaw != nil:
		return nil, errors.New("the budget is given twice; give it in tokens or in raw units")
	case c.Preparer != nil && settings.Local:
		return nil, errors.New("a Preparer is set, but BuildLocal would never ask it; choose one of the two")
	case c.PriorityFee != nil && *c.PriorityFee > 0 && !settings.Local:
		return nil, errors.New("a priority fee cannot be added to Gecko's bytes; use it with --preparer local")
	case c.Timeout < 0 || c.Poll < 0:
		return nil, errors.New("a timeout or a pause cannot be negative")
	}
	if c.Out != "" {
		if c.Out, err = filepath.Abs(config.Path(c.Out)); err != nil {
			return nil, err
		}
	}
	fetchTimeout := cmp.Or(c.Timeout, 4*time.Minute) // a seller may work, or stream, for long
	c.Timeout = cmp.Or(c.Timeout, 90*time.Second)
	if settings.Network == pin.Sandbox {
		c.Poll = cmp.Or(c.Poll, 15*time.Millisecond)
	}
	c.Poll = cmp.Or(c.Poll, 250*time.Millisecond)
	opened := home.Open(settings, c.Log)
	b := &Buyer{config: c, settings: settings, home: opened, journal: opened.Journal, fetchTimeout: fetchTimeout}
	b.engine, b.unanswered = b.newEngine(), web.UnansweredIn(settings.Home)
	return b, nil
}

// Close waits for the receipts of Calls and Transports, and releases the connections. Open
// purchases stay in the journal.
func (b *Buyer) Close() error {
	b.background.Wait()
	return b.home.Close()
}

// Home returns the opened home to the module's own commands and server, so that
// they share b's settings, journal and clients. Other programs have no use for it.
func (b *Buyer) Home() *home.Home { return b.home }

// Network returns the network on which b buys.
func (b *Buyer) Network() pin.Network { return b.settings.Network }

// Menu reads a store from the buyer's own node; "" names the default store.
// A wrong cluster, store or mint is a *pin.Refusal.
func (b *Buyer) Menu(ctx context.Context, storeName string) (pin.Menu, error) {
	node, err := b.chain()
	if err != nil {
		return pin.Menu{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, b.config.Timeout)
	defer cancel()
	return store.ReadMenu(ctx, node, b.settings.Network, cmp.Or(storeName, b.settings.Store), b.settings.Mint)
}
