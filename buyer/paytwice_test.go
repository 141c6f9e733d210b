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

// forgetful serves the node behind a proxy that knows no status and no transaction.
func (w *world) forgetful() string {
	return w.serve(fault.Node(w.NodeHandler(),
		fault.On(fault.Method("getSignatureStatuses"), fault.NullStatus()), fault.On(fault.Method("getTransaction"), fault.NullResult())))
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
	for name, test := range map[string]struct {
		blocks        uint64
		crowd         bool
		deposit       uint64
		signedWitness bool
		witness       func(w *world, node string) string
		gap           string
	}{
		"the sale has left the store's list":     {blocks: 190, crowd: true, gap: "balance has fallen by 1000000"},
		"the same, long afterwards":              {blocks: 400, crowd: true, gap: "balance has fallen by 1000000"},
		"the witness is the node, spelt with /":  {blocks: 400, witness: func(_ *world, node string) string { return node + "/" }, gap: "balance has fallen"},
		"the witness forgets too":                {blocks: 400, witness: func(w *world, _ string) string { return w.forgetful() }, gap: "balance has fallen"},
		"the signing's witness is left out":      {blocks: 190, crowd: true, deposit: espresso, signedWitness: true, gap: "as its witness, which must agree"},
		"the signing's witness is swapped":       {blocks: 190, crowd: true, deposit: espresso, signedWitness: true, witness: func(w *world, _ string) string { return w.forgetful() }, gap: "as its witness"},
		"a deposit hides the fall, not the sale": {blocks: 400, deposit: espresso, witness: func(w *world, _ string) string { return w.forgetful() }, gap: "lists a sale like this one"},
		"nothing is left but the node as its own witness": {
			blocks: 400, crowd: true, deposit: 5 * espresso, gap: "a node on another host",
			witness: func(_ *world, node string) string {
				return strings.Replace(node, "127.0.0.1", "localhost", 1) + "/?x=1"
			},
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
			w.deposit(test.deposit)
			w.must(w.Advance(test.blocks))
			node, witness := w.forgetful(), ""
			if test.witness != nil {
				witness = test.witness(w, node)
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
		{crowd: true}, {deposit: true}, {crowd: true, ownOrders: true}, {deposit: true, ownOrders: true}, {crowd: true, deposit: true, witness: true},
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
				w.buy(c, one("a"), buyer.Pending)
				c.Witness = w.node()
			}
			w.buy(c, one("a"), buyer.Expired)
			if o := w.buy(c, one("a"), buyer.Landed); o.Attempt != 2 {
				t.Errorf("attempt %d", o.Attempt)
			}
		})
	}
}
