package audit

import (
	"context"
	"errors"
	"math/big"
	"slices"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

// clone lets a test change a record's parts.
func clone(r payment.State) payment.State {
	p, signed, end, made := *r.Pin, *r.Signed, *r.End, *r.End.Receipt
	signed.Bytes, end.Receipt = slices.Clone(signed.Bytes), &made
	r.Pin, r.Signed, r.End = &p, &signed, &end
	return r
}

func TestTheChainContradictsARewrittenJournal(t *testing.T) {
	s := newScene(t, pin.Devnet)
	_, landed := s.buy("one espresso")
	for _, c := range []struct {
		name    string
		change  func(*payment.State)
		problem Problem
		words   string
	}{
		{"unchanged", func(*payment.State) {}, "", ""},
		{"cheaper", func(r *payment.State) { r.End.Receipt.BuyerDeltaRaw, r.End.SpentRaw = big.NewInt(-1), 1 }, problemChain, "buyer_delta_raw is -1, should be -1000000"},
		{"another slot", func(r *payment.State) { r.End.Receipt.Slot-- }, problemChain, "slot is"},
		{"called a mismatch", func(r *payment.State) { r.End.Kind, r.End.Receipt.Reconciled = "mismatch", false }, problemChain, "reconciled is false"},
		{"another fee", func(r *payment.State) { r.End.FeeLamports = 1 }, problemChain, "the fee was 5000"},
		{"not counted", func(r *payment.State) { r.End.SpentRaw = 0 }, problemBooks, "counts 0 for it, not 1000000"},
		{"another kind", func(r *payment.State) { r.End.Kind = "mismatch" }, problemBooks, "it ended mismatch"},
		{"expired", func(r *payment.State) { r.End = &payment.End{Kind: "expired"} }, problemChain, "says expired, but it landed"},
		{"failed", func(r *payment.State) { r.End = &payment.End{Kind: "failed"} }, problemChain, "says failed, but it landed"},
		{"abandoned", func(r *payment.State) { r.End = &payment.End{Kind: "pending", Abandoned: true, SpentRaw: 1000000} }, problemChain, "abandoned, but landed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := clone(landed)
			c.change(&r)
			s.rewrite(r)
			if got := s.expect(t, c.problem, c.words).Counts.Confirmed; (got == 1) != (c.problem == "") {
				t.Errorf("confirmed %d", got)
			}
		})
	}
}

func TestEveryChangedByteIsFound(t *testing.T) {
	for _, builder := range []buyer.Builder{"gecko", "local"} {
		s := newScene(t, pin.Sandbox)
		s.config.PrepareWith = builder
		_, landed := s.buy("one espresso")
		s.expect(t, "", "")
		for i := range landed.Signed.Bytes {
			r := clone(landed)
			if r.Signed.Bytes[i] ^= 1; len(checkBytes(r)) == 0 {
				t.Errorf("%s: byte %d changed unnoticed", builder, i)
			}
		}
		for i := 0; landed.Guarded && i < len(landed.Signed.Guard.Bytes); i++ {
			r := clone(landed)
			if r.Signed.Guard.Bytes[i] ^= 1; len(checkBytes(r)) == 0 {
				t.Errorf("byte %d of the guard changed unnoticed", i)
			}
		}
		// These keep a valid signature, so only the comparison with the pin can tell.
		for name, change := range map[string]func(*payment.State){
			"product":  func(r *payment.State) { r.Pin.Product = "Beans" },
			"quantity": func(r *payment.State) { r.Pin.Quantity = 2 },
			"buyer":    func(r *payment.State) { r.Pin.Buyer = r.Pin.Authority },
			"lock":     func(r *payment.State) { r.Guarded = !r.Guarded },
		} {
			r := clone(landed)
			if change(&r); len(checkBytes(r)) == 0 {
				t.Errorf("%s: another %s went unnoticed", builder, name)
			}
		}
	}
}

// A forgetful node has no transactions, or with err gives no answer.
type forgetful struct {
	Node
	horizon receipt.Horizon
	err     error
	asked   int
}

func (*forgetful) Host() payment.Host { return "forgetful" }

func (f *forgetful) Horizon(context.Context) (receipt.Horizon, error) { return f.horizon, nil }

func (f *forgetful) Signatures(context.Context, solana.PublicKey, receipt.Page) ([]receipt.Mention, error) {
	return nil, f.err
}

func (f *forgetful) Status(context.Context, solana.Signature) (receipt.Status, error) {
	return receipt.Status{NodeSlot: f.horizon.Slot}, f.err
}

func (f *forgetful) Transaction(context.Context, solana.Signature) (receipt.Transaction, error) {
	if f.asked++; f.err != nil {
		return receipt.Transaction{}, f.err
	}
	return receipt.Transaction{}, chain.ErrNoTransaction
}

func TestSilenceIsNeverAPass(t *testing.T) {
	s := newScene(t, pin.Devnet)
	s.buy("one espresso")
	_, r := s.buy("one bag of beans")
	const far = 1 << 40
	whole, pruned := receipt.Horizon{Height: far, Slot: far}, receipt.Horizon{Height: far, Slot: far, FirstSlot: far}

	short := &forgetful{horizon: pruned}
	s.node = short
	if n := s.expect(t, "", "").Counts; n.Confirmed != 0 || n.Unchecked != 3 || short.asked != 1 { // the third is the wallet
		t.Errorf("a pruned node: asked %d times, %+v", short.asked, n)
	}
	s.node = &forgetful{horizon: whole}
	s.expect(t, problemChain, "has no transaction")

	down := &forgetful{horizon: whole, err: errors.New("no answer")}
	s.node = down
	if result := must(Run(t.Context(), s.Options)); result.Holds || result.Counts.Unchecked != 2 || down.asked != 1 {
		t.Errorf("an outage: asked %d times, %+v", down.asked, result)
	}

	r.End = &payment.End{Kind: "expired"}
	s.rewrite(r)
	for horizon, want := range map[receipt.Horizon]Counts{
		whole: {Confirmed: 1}, pruned: {Unchecked: 2}, {Slot: far}: {Unchecked: 1}, // a pruned node leaves the wallet unchecked too
	} {
		s.node = &forgetful{horizon: horizon}
		result := s.expect(t, "", "")
		unchecked := slices.ContainsFunc(result.Unchecked, func(gap Gap) bool { return gap.ID == r.Key.String() })
		if n := result.Counts; n.Confirmed != want.Confirmed || n.Unchecked != want.Unchecked || unchecked != (want.Confirmed == 0) {
			t.Errorf("expired, on a node at %+v: %+v", horizon, result)
		}
	}
}

// repricing has the merchant raise a price between the signature and the send.
type repricing struct {
	*chain.Client
	s        *scene
	priceRaw uint64
}

func (r repricing) Send(_ context.Context, signed []byte) error {
	store := must(r.s.box.Store("dev3pack-cafe"))
	store.Products[0].Price = r.priceRaw
	must(0, r.s.box.SetStore(store))
	_, err := r.s.box.Send(signed, ledger.SendOptions{SkipPreflight: true})
	return err
}

func TestAnHonestMismatchHolds(t *testing.T) {
	s := newScene(t, pin.Sandbox)
	s.config.Chain = repricing{s.client, s, 900_000}
	outcome, r := s.buy("one espresso")
	if outcome.Kind != buyer.Mismatch || s.expect(t, "", "").Counts.Confirmed != 1 {
		t.Fatalf("%+v", outcome)
	}
	r.End.Kind, r.End.Receipt.Reconciled, r.End.Receipt.Findings = "landed", true, []string{}
	s.rewrite(r)
	s.expect(t, problemChain, "reconciled is true, should be false")
}

func TestAnHonestFailureHolds(t *testing.T) {
	s := newScene(t, pin.Sandbox)
	s.config.Chain, s.config.PrepareWith = repricing{s.client, s, 1_900_000}, "local"
	outcome, r := s.buy("one espresso")
	if outcome.Kind != buyer.Failed || s.expect(t, "", "").Counts.Confirmed != 1 {
		t.Fatalf("%+v", outcome)
	}
	r.End = &payment.End{Kind: "expired"}
	s.rewrite(r)
	s.expect(t, problemChain, "failed in slot")
}

func TestAnAbandonedPurchaseThatCanStillLandSaysSo(t *testing.T) {
	s := newScene(t, pin.Devnet)
	_, r := s.buy("one espresso")
	r.Signed.Signature[0]++
	r.Signed.LastValidHeight += 1_000_000
	r.End = &payment.End{Kind: "pending", Abandoned: true}
	w := chainChecker{Settings: s.Settings, dial: s.Dial}
	if found, gap := w.check(t.Context(), r); found != nil || w.failed() || gap == nil || gap.Reason != errAlive.Error() {
		t.Errorf("found %v, gap %v", found, gap)
	}
}
