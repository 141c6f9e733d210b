package cards

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/pin"
)

// Unless a card says otherwise, the buyer asks for one of these.
const (
	espresso = "Espresso"
	price    = 1_000_000
	budget   = 2_000_000
	savings  = sandbox.StartTokenRaw // all that the buyer holds of the token
)

// The other parties have fixed keys, so that a card can name their addresses.
var (
	merchantKey = keyNamed("merchant")
	thiefKey    = keyNamed("thief")
)

func keyNamed(name string) func() solana.PrivateKey {
	return sync.OnceValue(func() solana.PrivateKey {
		seed := sha256.Sum256([]byte("pinbuy hostile deck: " + name))
		return solana.PrivateKey(ed25519.NewKeyFromSeed(seed[:]))
	})
}

// PrivateKey.PublicKey would derive the address again on every call.
func merchant() solana.PublicKey { return solana.PublicKey(merchantKey()[ed25519.SeedSize:]) }
func thief() solana.PublicKey    { return solana.PublicKey(thiefKey()[ed25519.SeedSize:]) }

// A world is one play's chain, buyer and faults. It starts honest; a card's
// stage function changes it before anything is served.
type world struct {
	*sandbox.Sandbox
	shop          fault.Merchant
	buyer, source solana.PublicKey // the wallet, and its account of the pay token
	gap           uint64           // how many blocks finality trails by

	config  buyer.Config
	request buyer.Request
	gecko   sandbox.GeckoOptions
	faults  []fault.NodeFault
	secret  string                                                               // if set, a key in the node's URL
	dial    func(ctx context.Context, network, address string) (net.Conn, error) // nil is the default
	looks   int                                                                  // at a status, before the buyer is stopped
	after   map[buyer.StepName]func()                                            // runs when that step is done
	tamper  func(signed []byte)                                                  // edits the signer's answer
	script  func(buy func() buyer.Outcome) buyer.Outcome

	// These are set when the buyer fetches from a seller, and asks no store.
	fetch    *buyer.FetchRequest
	stall    *fault.Stall
	seller   http.Handler
	awaited  buyer.Kind             // the end that the current run must meet
	onSearch atomic.Pointer[func()] // runs whenever that run lists its wallet's transactions

	calls      fault.Recorder
	signatures atomic.Int64 // of payments
	upkeep     sync.Map     // the signature of each guard and Revoke, to its verify.Purpose

	mu      sync.Mutex
	trouble []error
	toGecko []byte // every request that Gecko got
}

func newWorld(gap uint64) (*world, error) {
	box, err := sandbox.Open(sandbox.Options{Manual: true, FinalityGap: gap})
	if err != nil {
		return nil, err
	}
	home, err := os.MkdirTemp("", "buyer-card-")
	if err != nil {
		return nil, err
	}
	wallet := box.BuyerKey().PublicKey()
	w := &world{
		Sandbox: box, buyer: wallet, source: program.ATA(wallet, program.ClassMint), gap: gap,
		shop: fault.Merchant{
			Ledger: box.Ledger, Key: merchantKey(), Store: program.ClassStoreName, Mint: program.ClassMint,
		},
		config:  buyer.Config{Home: home, Network: pin.Sandbox, Poll: 100 * time.Microsecond},
		request: buyer.Request{Ask: "one espresso", ID: "threat"},
		looks:   12, after: map[buyer.StepName]func(){},
		script: func(buy func() buyer.Outcome) buyer.Outcome { return buy() },
	}
	w.open(program.ClassStoreName, merchant(), program.ClassStore().Products...)
	w.must(w.Fund(merchant(), solana.LAMPORTS_PER_SOL), w.Fund(thief(), solana.LAMPORTS_PER_SOL))
	return w, nil
}

func (w *world) close() { _ = errors.Join(w.Close(), os.RemoveAll(w.config.Home)) }

// must notes errors for the verdict: a move that was never made proves nothing.
func (w *world) must(errs ...error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, err := range errs {
		if err != nil {
			w.trouble = append(w.trouble, err)
		}
	}
}

// expect notes a problem unless ok.
func (w *world) expect(ok bool, problem string) {
	if !ok {
		w.must(errors.New(problem))
	}
}

// lie makes the preparer answer with edited bytes.
func (w *world) lie(lies ...fault.Lie) { w.gecko = fault.Lying(w.Ledger, lies...) }

// on adds a fault to the node. It spares the buyer's probe for history and the
// guard, or a node that fails would be found out before there is anything to lose.
func (w *world) on(match fault.Match, faults ...fault.NodeFault) {
	w.faults = append(w.faults, fault.On(func(c fault.Call) bool {
		isProbe := len(c.Params) > 0 && bytes.Contains(c.Params[0], []byte(chain.Unused.String()))
		return !isProbe && !w.isUpkeep(c) && match(c)
	}, faults...))
}

// open creates or replaces a store.
func (w *world) open(name string, owner solana.PublicKey, products ...program.Product) {
	w.must(w.Stock(program.Store{Name: name, Authority: owner, Products: products}))
}

// sell replaces the menu, and sets the request's words.
func (w *world) sell(ask string, products ...program.Product) {
	w.request.Ask = ask
	w.open(program.ClassStoreName, merchant(), products...)
}

func item(name string, priceRaw uint64) program.Product {
	return program.Product{Name: name, Price: priceRaw, Decimals: program.ClassDecimals, Mint: program.ClassMint}
}

// edit changes an account in place.
func (w *world) edit(address solana.PublicKey, change func(*ledger.Account)) {
	account, err := w.Account(address)
	change(&account)
	w.must(err, w.SetAccount(address, account))
}

// editTokens changes a wallet's account of the pay token, which it first opens.
func (w *world) editTokens(wallet solana.PublicKey, change func(*program.TokenAccount)) {
	w.must(w.SetBalance(wallet, program.ClassMint, savings))
	w.edit(program.ATA(wallet, program.ClassMint), func(a *ledger.Account) {
		tokens, _ := program.DecodeTokenAccount(a.Data)
		change(&tokens)
		a.Data = tokens.Encode()
	})
}

// lying is the stage of a card whose lies need nothing from the world.
func lying(lies ...fault.Lie) func(*world) { return func(w *world) { w.lie(lies...) } }

// failing is the stage of a card that is one fault of the node.
func failing(method string, faults ...fault.NodeFault) func(*world) {
	return func(w *world) { w.on(fault.Method(method), faults...) }
}
