package store_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/verify"
)

const price = 1_000_000

// tokens returns the buyer's token account as the chain has it.
func (w *world) tokens() program.TokenAccount {
	w.t.Helper()
	account, err := w.Account(program.ATA(w.BuyerKey().PublicKey(), program.ClassMint))
	check(w.t, err)
	tokens, _ := program.DecodeTokenAccount(account.Data)
	return tokens
}

// wantLeft demands a balance, and that no allowance stands on it.
func (w *world) wantLeft(balanceRaw uint64) {
	w.t.Helper()
	if tokens := w.tokens(); tokens.Amount != balanceRaw || tokens.Delegate != nil {
		w.t.Fatalf("the buyer holds %d, want %d; the delegate is %v", tokens.Amount, balanceRaw, tokens.Delegate)
	}
}

// inFlight makes a move after the first payment has passed its preflight, and before it lands.
func (w *world) inFlight(move func() error) fault.NodeFault {
	before := fault.Before(func(fault.Call) {
		if err := move(); err != nil {
			w.t.Error(err)
		}
	})
	return fault.On(fault.Payments().Nth(1), before, w.pastPreflight())
}

func TestAMerchantWhoRepricesInFlightGetsNothing(t *testing.T) {
	for name, newPrice := range map[string]uint64{"one raw more": price + 1, "the whole balance": sandbox.StartTokenRaw} {
		t.Run(name, func(t *testing.T) {
			withEachPreparer(t, sandbox.Profile{}, func(_ *testing.T, w *world) {
				m := w.merchant()
				w.node(w.inFlight(func() error { return m.Reprice("Espresso", newPrice) }))
				o := w.buy(buyer.Request{})
				w.wantLeft(sandbox.StartTokenRaw)
				w.want(o, buyer.Failed, "not 1000000", "stopped the charge")
			})
		})
	}
}

// The first product uses up an allowance for the total, and the deposit keeps the balance above the floor.
func TestADepositInFlightDoesNotPayForARepricedOrder(t *testing.T) {
	w := newWorld(t, sandbox.Profile{})
	m := w.merchant()
	check(t, errors.Join(m.List("Cake", 2*price), w.SetBalance(m.Key.PublicKey(), program.ClassMint, 15*price)))
	w.config.PrepareWith, w.config.Budget = buyer.BuildLocal, "3"
	w.node(w.inFlight(func() error {
		return errors.Join(m.Reprice("Espresso", 3*price), m.Reprice("Cake", 15*price), m.Pay(w.BuyerKey().PublicKey(), 15*price))
	}))
	o := w.buy(buyer.Request{Ask: "one espresso and one cake"})
	w.wantLeft(sandbox.StartTokenRaw + 15*price)
	w.want(o, buyer.Failed, "stopped the charge")
}

// landed returns what the buyer's key has put on the chain, in order: guard, purchase or revoke.
func (w *world) landed() (kinds []string) {
	all, err := w.Transactions()
	check(w.t, err)
	for _, tx := range all {
		switch {
		case tx.Changes[0].Address != w.BuyerKey().PublicKey():
		case fault.IsGuard(tx.Bytes):
			kinds = append(kinds, "guard")
		case fault.IsRevoke(tx.Bytes):
			kinds = append(kinds, "revoke")
		default:
			kinds = append(kinds, "purchase")
		}
	}
	return kinds
}

func (w *world) wantLanded(kinds string) {
	w.t.Helper()
	if got := strings.Join(w.landed(), " "); got != kinds {
		w.t.Fatalf("the chain has %q, want %q", got, kinds)
	}
}

// interrupt runs a request until the nth of some calls has met the faults, and then mends the node.
func (w *world) interrupt(r buyer.Request, calls fault.Match, faults ...fault.NodeFault) buyer.Outcome {
	w.t.Helper()
	ctx, stop := context.WithCancel(w.t.Context())
	defer stop()
	w.node(append([]fault.NodeFault{fault.On(calls, fault.Before(func(fault.Call) { stop() }), fault.Swallow())}, faults...)...)
	defer w.node()
	return w.buyUntil(ctx, r)
}

// strand leaves the purchase a pending, after its guard has landed.
func (w *world) strand() {
	w.t.Helper()
	w.want(w.interrupt(buyer.Request{ID: "a"}, fault.Payments()), buyer.Pending)
}

func (w *world) open() *buyer.Buyer {
	b, err := buyer.Open(w.config)
	check(w.t, err)
	w.t.Cleanup(func() { _ = b.Close() })
	return b
}

// saved returns what the journal has of the purchase a.
func (w *world) saved() payment.State {
	s, err := journal.New(w.config.Home).Latest(w.t.Context(), payment.Key{ID: "a"})
	check(w.t, err)
	return s
}

// elsewhere uses the buyer's key as another program would.
func (w *world) elsewhere(call solana.Instruction) {
	_, err := w.Submit([]solana.PrivateKey{w.BuyerKey()}, call)
	check(w.t, err)
}

func (w *world) approve(delegate solana.PublicKey, amountRaw uint64) {
	owner := w.BuyerKey().PublicKey()
	w.elsewhere(program.ApproveChecked(program.ATA(owner, program.ClassMint), program.ClassMint, delegate, owner, amountRaw, 6))
}

// briefly runs a request that is expected to wait, and gives up on it after some looks at the chain.
func (w *world) briefly(r buyer.Request, faults ...fault.NodeFault) buyer.Outcome {
	return w.interrupt(r, fault.Method("getEpochInfo").Nth(4), faults...)
}

func TestAPurchaseIsGeckosMessageUnderAGuard(t *testing.T) {
	w := newWorld(t, sandbox.Profile{})
	var prepared []byte
	w.node(fault.On(fault.Method("simulateTransaction"), fault.Before(func(c fault.Call) { _ = json.Unmarshal(c.Params[0], &prepared) })))
	o := w.buy(buyer.Request{ID: "a"})
	w.want(o, buyer.Landed, `"guard":{"signature":"`+o.Guard.Signature.String()+`","allowance_raw":1000000`, `"fee_lamports":10000`, `"locked":false`)
	w.wantLanded("guard purchase")
	w.wantLeft(sandbox.StartTokenRaw - price)
	purchase, err := w.Transaction(*o.Signature)
	check(t, err)
	if !bytes.Equal(program.Message(purchase.Bytes), program.Message(prepared)) || o.Receipt.Signature != *o.Signature || o.Receipt.FeeLamports != 5000 {
		t.Errorf("the signature and the receipt are not those of the prepared message: %+v", o.Receipt)
	}
}

func TestThePurchaseGoesToNobodyUntilItsGuardIsConfirmed(t *testing.T) {
	unconfirmed := fault.Set("value.0", `{"slot":1,"err":null,"confirmationStatus":"processed"}`)
	failed := fault.Set("value.0", `{"slot":1,"err":"AccountInUse","confirmationStatus":"confirmed"}`)
	for name, test := range map[string]struct {
		method string
		fault  fault.NodeFault
	}{"lost": {send, fault.Swallow()}, "only processed": {statuses, unconfirmed}, "failed": {statuses, failed}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, sandbox.Profile{})
			trouble := fault.On(fault.Method(test.method).While(func() bool { return w.calls.Count(send) > 0 }), test.fault)
			w.config.RelayVia = buyer.RelayGecko
			var relayed atomic.Bool
			w.gecko(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
				if tool := toolOf(r); tool != "" && tool != gecko.PreparePurchase {
					relayed.Store(true)
				}
				w.GeckoHandler().ServeHTTP(out, r)
			}))
			var told []buyer.Step
			o := w.briefly(buyer.Request{ID: "a", Progress: buyer.Progress{OnStep: func(s buyer.Step) { told = append(told, s) }}}, trouble)
			w.want(o, buyer.Pending, "its guard is not confirmed")

			// The message is public, so the signature is as good as the bytes.
			public, err := json.Marshal([]any{o, told, w.calls.Calls()})
			check(t, err)
			signed := w.saved().Signed
			if relayed.Load() || bytes.Contains(public, []byte(signed.Signature.String())) || slices.ContainsFunc(w.calls.Calls(), fault.Payments()) {
				t.Fatalf("the purchase has left; relayed: %t", relayed.Load())
			}
			w.want(w.buy(buyer.Request{ID: "a"}), buyer.Landed, signed.Signature.String())
			w.wantLanded("guard purchase")
		})
	}
}

// An editedKey edits its answers for one purpose.
type editedKey struct {
	wallet.Key
	purpose verify.Purpose
	edit    func(signed []byte) ([]byte, error)
}

func (k editedKey) Sign(ctx context.Context, checked verify.Checked) ([]byte, error) {
	signed, err := k.Key.Sign(ctx, checked)
	if err != nil || checked.Purpose() != k.purpose {
		return signed, err
	}
	return k.edit(signed)
}

func TestATamperedSignatureSendsNeither(t *testing.T) {
	for _, purpose := range []verify.Purpose{verify.ForGuard, verify.ForPayment} {
		w := newWorld(t, sandbox.Profile{})
		w.config.Signer = editedKey{wallet.FromPrivate(w.BuyerKey()), purpose, func(signed []byte) ([]byte, error) {
			signed[len(signed)-1] ^= 1
			return signed, nil
		}}
		w.want(w.buy(buyer.Request{ID: "a"}), buyer.Refused, `"field":"signed bytes"`, `"sent":false`)
		if w.calls.Count(send) > 0 || w.saved().Signed != nil {
			t.Errorf("with a tampered %s, bytes were saved or sent", purpose)
		}
	}
}

func TestAResendNeedsItsAllowance(t *testing.T) {
	for name, change := range map[string]func(*world){
		"revoked": func(w *world) {
			w.elsewhere(program.Revoke(program.ATA(w.BuyerKey().PublicKey(), program.ClassMint), w.BuyerKey().PublicKey()))
		},
		"raised":     func(w *world) { w.approve(w.BuyerKey().PublicKey(), 5*price) },
		"given away": func(w *world) { w.approve(program.ClassAuthority, price) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, sandbox.Profile{})
			w.strand()
			change(w)
			sends := w.calls.Count(send)
			w.want(w.briefly(buyer.Request{ID: "a"}), buyer.Pending, "allowance of 1000000 is no longer")
			if w.calls.Count(send) != sends {
				t.Error("the purchase was sent without its guard")
			}
		})
	}
}

func TestAThirdPartysDelegateIsRefused(t *testing.T) {
	withEachPreparer(t, sandbox.Profile{}, func(t *testing.T, w *world) {
		w.approve(program.ClassAuthority, 7)
		w.want(w.buy(buyer.Request{}), buyer.Refused, `"field":"token_account"`, `"signed":false`)
		if w.tokens().DelegatedAmount != 7 {
			t.Error("the delegate's allowance is gone")
		}
	})
}

// Gecko's simulation of each of these fails while the guard stands, so it declines them.
func TestRefusalsKeepTheirFieldsWhileAGuardStands(t *testing.T) {
	w := newWorld(t, sandbox.Profile{})
	w.strand()
	for ask, want := range map[string]string{
		"tip up to 2 USDC":  "price_raw: asked at most 2000000, found 3000000",
		"two bags of beans": "quantity: asked 2, found 1",
		"one latte":         "price_raw: asked at most 2000000, found 5000000",
		"module 3":          fmt.Sprintf("mint: asked %s, found %s", program.ClassMint, program.LookalikeMint),
	} {
		o := w.buy(buyer.Request{Ask: ask})
		if w.want(o, buyer.Refused, `"signed":false`); o.Refusal.Error() != want {
			t.Errorf("%s: %v", ask, o.Refusal)
		}
	}
	w.wantLanded("guard") // a refusal neither waits for the purchase nor carries it on
}

// This is a stated limit. What is left is to report the loss, and to count it.
func TestAGuardThatTheKeyRemovesElsewhereEndsInAMismatch(t *testing.T) {
	w := newWorld(t, sandbox.Profile{})
	m, owner := w.merchant(), w.BuyerKey().PublicKey()
	w.node(w.inFlight(func() error {
		w.elsewhere(program.Revoke(program.ATA(owner, program.ClassMint), owner))
		return m.Reprice("Espresso", 7*price)
	}))
	w.want(w.buy(buyer.Request{}), buyer.Mismatch, "moved by -7000000")
	spending, err := w.open().Spending()
	if err != nil || spending[0].SpentRaw != 7*price {
		t.Errorf("the daily total has %+v, %v", spending, err)
	}
}

func TestPurchasesFollowEachOtherOnANodeThatIsReadAtFinalized(t *testing.T) {
	withEachPreparer(t, sandbox.Profile{FinalityGap: 4}, func(t *testing.T, w *world) {
		check(t, os.WriteFile(filepath.Join(w.config.Home, "config.toml"), []byte(`commitment = "finalized"`), 0o600))
		w.node(fault.On(fault.Method(statuses, "isBlockhashValid"), fault.After(func(fault.Call) { _ = w.Advance(1) })))
		outcomes := make([]buyer.Outcome, 3)
		var buying sync.WaitGroup
		for i := range outcomes {
			b := w.open()
			buying.Go(func() { outcomes[i], _ = b.Buy(t.Context(), buyer.Request{Ask: "one espresso", ID: fmt.Sprint(i)}) })
		}
		buying.Wait()
		for _, o := range outcomes {
			w.want(o, buyer.Landed)
		}
	})
}

func TestAnEarlierReleasesBytesAreSentAgainOnlyIfTheyBoundThePrice(t *testing.T) {
	for _, test := range []struct {
		builder buyer.Builder
		ask     string
		want    buyer.Kind
	}{
		{buyer.BuildGecko, "one espresso", buyer.Pending},
		{buyer.BuildLocal, "two espressos", buyer.Pending},
		{buyer.BuildLocal, "one espresso", buyer.Landed},
	} {
		w := newWorld(t, sandbox.Profile{})
		w.config.PrepareWith = test.builder
		request := buyer.Request{ID: "a", Ask: test.ask}
		w.interrupt(request, fault.Method("sendTransaction"))
		old := w.saved()
		old.Exclusive, old.Guarded, old.Signed.Guard, old.Signed.Memo = old.PriceLocked(), false, nil, ""
		w.config.Home = t.TempDir()
		_, err := journal.New(w.config.Home).Apply(t.Context(), old.Key,
			payment.Opened{Attempt: 1, Key: old.Key, Order: old.Order}, payment.Pinned{Attempt: 1, Pin: *old.Pin},
			payment.Reserved{Attempt: 1}, payment.Released{Attempt: 1, Signed: *old.Signed})
		check(t, err)
		if test.want == buyer.Landed {
			w.want(w.buy(request), buyer.Landed)
			continue
		}
		w.want(w.briefly(request), buyer.Pending)
		w.wantLanded("")
		check(t, w.Advance(pastExpiry))
		w.want(w.buy(request), buyer.Expired)
		w.want(w.buy(request), buyer.Landed)
	}
}
