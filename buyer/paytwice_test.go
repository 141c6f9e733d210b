package buyer_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/wallet"
)

// forgetful serves the node behind a proxy that has lost some transactions.
func (w *world) forgetful(lost ...solana.Signature) string {
	return w.serve(fault.Node(w.NodeHandler(), losing(lost...)))
}

// crowd has other wallets buy until earlier sales have left the store's list of 20.
func (w *world) crowd() {
	store, err := w.Store(program.ClassStoreName)
	w.must(err)
	for range 24 {
		sale := program.Sale{ID: store.TotalPurchases, Buyer: solana.NewWallet().PublicKey(), Product: "Espresso"}
		store.Sales, store.TotalPurchases = append(store.Sales, sale), store.TotalPurchases+1
	}
	store.Sales = store.Sales[len(store.Sales)-20:]
	w.must(w.SetStore(store))
}

func (w *world) deposit(amount uint64) {
	w.must(w.SetBalance(w.BuyerKey().PublicKey(), program.ClassMint, sandbox.StartTokenRaw-w.paid()+amount))
}

// overURLs opens a buyer that reaches its nodes as the command does.
func (w *world) overURLs(rpc, witness string) *buyer.Buyer {
	b, err := buyer.Open(buyer.Config{
		Home: w.home, RPC: rpc, WitnessRPC: witness, Gecko: w.gecko, Poll: time.Millisecond, Signer: wallet.FromPrivate(w.BuyerKey()),
	})
	w.must(err)
	w.Cleanup(func() { _ = b.Close() })
	return b
}

// A buyer is killed just after its send lands, the blockhash expires, and the
// node forgets. Asking again under the same id must not pay a second time.
func TestAForgetfulNodeCannotMakeAnIDPayTwice(t *testing.T) {
	const missing = "at least one is missing"
	forgetsToo := func(w *world, _ string, lost []solana.Signature) string { return w.forgetful(lost...) }
	for name, test := range map[string]struct {
		crowd         bool
		deposit       uint64
		losesDeposit  bool
		signedWitness bool
		witness       func(w *world, node string, lost []solana.Signature) string
		gap           string
	}{
		"the sale has left the store's list": {crowd: true, gap: missing},
		"and the wallet is refilled":         {crowd: true, deposit: espresso, gap: missing},
		"the witness is the node, spelt another way": {gap: missing, witness: func(_ *world, node string, _ []solana.Signature) string {
			return strings.Replace(node, "127.0.0.1", "localhost", 1) + "/?x=1"
		}},
		"the witness forgets too":           {witness: forgetsToo, gap: missing},
		"the signing's witness is left out": {signedWitness: true, gap: "as its witness, which must agree"},
		"the signing's witness is swapped":  {signedWitness: true, witness: forgetsToo, gap: "as its witness"},
		"both lose the refill too, and the store's program does not": {
			deposit: espresso, losesDeposit: true, witness: forgetsToo, gap: "which none of the token account's transactions explains",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			honest, first := w.serve(w.NodeHandler()), buyer.Config{Chain: crashesOnSend{w.node()}}
			if test.signedWitness {
				first.WitnessRPC = honest
			}
			if !crashable(func() { _, _ = w.open(first).Buy(t.Context(), one("a")) }) {
				t.Fatal("nothing was sent")
			}
			if test.crowd {
				w.crowd()
			}
			lost := []solana.Signature{w.newest()}
			w.deposit(test.deposit)
			if test.losesDeposit {
				lost = append(lost, w.newest())
			}
			w.must(w.Advance(400))
			node, witness := w.forgetful(lost...), ""
			if test.witness != nil {
				witness = test.witness(w, node, lost)
			}
			b := w.overURLs(node, witness)
			resumed, err := b.Resume(t.Context(), nil)
			w.must(err)
			again, err := b.Buy(t.Context(), one("a"))
			w.must(err)
			for _, o := range []buyer.Outcome{resumed[0], again} {
				if w.expect(o, buyer.Pending); !strings.Contains(o.Detail, test.gap) {
					t.Errorf("the gap is %q, want %q", o.Detail, test.gap)
				}
			}
			o, err := w.overURLs(node, honest).Buy(t.Context(), one("a"))
			w.must(err)
			landed, err := w.Transactions()
			if w.expect(o, buyer.Landed); err != nil || len(landed) != 2 || o.Attempt != 1 { // with its guard
				t.Errorf("%d payments, attempt %d (%v)", len(landed), o.Attempt, err)
			}
		})
	}
}

func TestALostPurchaseExpiresAndIsRetried(t *testing.T) {
	for _, test := range []struct{ crowd, deposit, ownOrders, witness bool }{
		{crowd: true}, {deposit: true}, {crowd: true, ownOrders: true}, {deposit: true, ownOrders: true}, {crowd: true, deposit: true},
		{crowd: true, deposit: true, witness: true},
	} {
		t.Run(fmt.Sprintf("%+v", test), func(t *testing.T) {
			w := newWorld(t)
			w.strand(buyer.Config{}, one("a"))
			if test.crowd {
				w.crowd()
			}
			if test.ownOrders { // one settled, and one that only the chain knows to have landed
				w.must(w.Advance(200))
				w.holding("a", func() { w.buy(buyer.Config{}, one("b"), buyer.Landed) })
				crashable(func() { _, _ = w.open(buyer.Config{Chain: crashesOnSend{w.node()}}).Buy(t.Context(), one("c")) })
			}
			if test.deposit {
				w.deposit(7)
			}
			w.must(w.Advance(400))
			var c buyer.Config
			if test.witness {
				c.Witness = w.node()
			}
			w.buy(c, one("a"), buyer.Expired)
			if o := w.buy(c, one("a"), buyer.Landed); o.Attempt != 2 {
				t.Errorf("attempt %d", o.Attempt)
			}
		})
	}
}
