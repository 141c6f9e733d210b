package buyer_test

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/internal/testkit"
)

var listings = fault.Method("getSignaturesForAddress")

// losing makes a node answer as if it had never had some transactions.
func losing(lost ...solana.Signature) fault.NodeFault {
	names := func(raw json.RawMessage) bool {
		return slices.ContainsFunc(lost, func(s solana.Signature) bool { return strings.Contains(string(raw), s.String()) })
	}
	about := func(method string) fault.Match {
		return func(c fault.Call) bool { return c.Method == method && names(c.Params[0]) }
	}
	return func(next http.Handler) http.Handler {
		return fault.Node(next,
			fault.On(about("getSignatureStatuses"), fault.NullStatus()),
			fault.On(about("getTransaction"), testkit.NullResult()),
			fault.On(listings, fault.Edit("", func(page []json.RawMessage) []json.RawMessage { return slices.DeleteFunc(page, names) })))
	}
}

// newest returns the signature of the latest transaction of the buyer's token account.
func (w *world) newest() solana.Signature {
	history, _, err := w.History(program.ATA(w.BuyerKey().PublicKey(), program.ClassMint), ledger.Page{Limit: 1})
	w.must(err)
	return history[0].Landed.Signature
}

// spendElsewhere uses the wallet as another program would.
func (w *world) spendElsewhere(raw uint64) {
	key, mint := w.BuyerKey(), program.ClassMint
	w.must(w.OpenTokenAccounts(mint, program.ClassAuthority))
	from, to := program.ATA(key.PublicKey(), mint), program.ATA(program.ClassAuthority, mint)
	_, err := w.Submit([]solana.PrivateKey{key}, program.TransferChecked(from, mint, to, key.PublicKey(), raw, program.ClassDecimals))
	w.must(err)
}

// fetchUnsettled leaves a fetch pending: it is given up on once its seller has answered the payment.
func (m market) fetchUnsettled(c buyer.Config, req buyer.FetchRequest) {
	m.Helper()
	ctx, giveUp := context.WithCancel(m.Context())
	defer giveUp()
	req.OnNote = func(buyer.Note) {
		if o, _ := m.open(buyer.Config{}).Lookup(req.ID); o.Response != nil && o.Sent {
			giveUp()
		}
	}
	o, err := m.open(c).Fetch(ctx, req)
	m.must(err)
	m.expect(o, buyer.Pending)
}

// settle resumes the one open payment, which must not need any waiting.
func (w *world) settle(c buyer.Config, want buyer.Kind) {
	w.Helper()
	outcomes, err := w.open(c).Settle(w.Context(), nil)
	if err != nil || len(outcomes) != 1 {
		w.Fatalf("%d payments were open, %v", len(outcomes), err)
	}
	w.expect(outcomes[0], want)
}

func TestAPaymentThatItsSellerKeepsExpiresWhateverElseTheWalletDoes(t *testing.T) {
	for name, meanwhile := range map[string]func(*world){
		"someone deposits 1 raw":       func(w *world) { w.deposit(1) },
		"the wallet is used elsewhere": func(w *world) { w.spendElsewhere(sandbox.PriceRaw) },
		"both, and again after the expiry": func(w *world) {
			for range 2 {
				w.deposit(sandbox.PriceRaw)
				w.spendElsewhere(7)
				w.must(w.Advance(200))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMarket(t)
			m.configure("daily_raw = 1000000")
			m.fetchUnsettled(buyer.Config{}, buyer.FetchRequest{URL: m.misbehaving(fault.KeepsWith500) + "/v2", ID: "kept"})
			meanwhile(m.world)
			m.must(m.Advance(200))
			m.settle(buyer.Config{}, buyer.Expired)
			m.buy(buyer.Config{PrepareWith: buyer.BuildLocal}, one("the-whole-daily-total"), buyer.Landed)
		})
	}
}

func TestANodeThatForgetsAndARefillCannotMakeAnIDPayTwice(t *testing.T) {
	type pay = func(buyer.Config) (buyer.Outcome, error)
	for name, start := range map[string]func(market) (again pay, want buyer.Kind){
		"a link": func(m market) (pay, buyer.Kind) {
			m.must(m.OpenTokenAccounts(program.ClassMint, program.ClassAuthority))
			again := func(c buyer.Config) (buyer.Outcome, error) {
				c.Budget = "2"
				return m.open(c).Pay(m.Context(), buyer.PayRequest{Link: oneTokenLink, ID: "a"})
			}
			crashable(func() { _, _ = again(buyer.Config{Chain: crashesOnSend{m.node()}}) })
			return again, buyer.Landed
		},
		"a URL": func(m market) (pay, buyer.Kind) {
			req := buyer.FetchRequest{URL: m.misbehaving(fault.KeepsWith500) + "/v2", ID: "a"}
			m.fetchUnsettled(buyer.Config{}, req)
			m.stall.Held.Release()
			return func(c buyer.Config) (buyer.Outcome, error) { return m.open(c).Fetch(m.Context(), req) }, buyer.Undelivered
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMarket(t)
			again, want := start(m)
			forgetful := m.node(losing(m.newest()))
			m.deposit(m.paid())
			m.must(m.Advance(200))
			for range 2 {
				o, err := again(buyer.Config{Chain: forgetful})
				m.must(err)
				m.expect(o, buyer.Pending)
				if !strings.Contains(o.Detail, "at least one is missing") || !strings.Contains(o.Remedy, "--witness-rpc") {
					t.Errorf("%s; %s", o.Detail, o.Remedy)
				}
			}
			o, err := again(buyer.Config{Chain: forgetful, Witness: m.node()})
			m.must(err)
			m.expect(o, want)
			if landed, err := m.Count(); landed != 1 || o.Attempt != 1 {
				t.Errorf("%d payments, attempt %d (%v)", landed, o.Attempt, err)
			}
		})
	}
}

func TestAPendingAmountCountsUntilADayAfterItCouldHaveLanded(t *testing.T) {
	m := newMarket(t)
	m.configure("daily_raw = 1000000")
	m.fetchUnsettled(buyer.Config{}, buyer.FetchRequest{URL: m.misbehaving(fault.KeepsWith500) + "/v2", ID: "kept"})
	dryRun := buyer.Request{Ask: "one espresso", DryRun: true}
	const over = "budget: asked at most 990000, found 1000000"
	m.must(m.Advance(200))
	m.must(m.AdvanceTime(24 * time.Hour))
	m.refuse(buyer.Config{}, dryRun, over)
	m.must(m.AdvanceTime(time.Hour))
	if spending, err := m.open(buyer.Config{}).Spending(); err != nil || spending[0].ReservedRaw != 0 {
		t.Errorf("%+v, %v", spending, err)
	}
	// Its node can prove nothing, so it stays pending, and blocks nobody.
	funding := m.newest()
	m.deposit(1)
	short := buyer.Config{Chain: m.node(losing(funding)), PrepareWith: buyer.BuildLocal}
	m.buy(short, one("b"), buyer.Landed)
	m.settle(short, buyer.Pending)
}

func TestAnAmountThatCanStillLandCountsHoweverOld(t *testing.T) {
	m := newMarket(t)
	m.configure("daily_raw = 1000000")
	m.fetchUnsettled(buyer.Config{}, buyer.FetchRequest{URL: m.misbehaving(fault.KeepsWith500) + "/v2", ID: "kept"})
	m.must(m.AdvanceTime(48 * time.Hour))
	m.refuse(buyer.Config{}, buyer.Request{Ask: "one espresso", DryRun: true}, "budget: asked at most 990000, found 1000000")
}

func TestAURLIsNotPaidThroughNodesThatCouldNotFindThePayment(t *testing.T) {
	blocked := fault.HTTPStatus(http.StatusForbidden, `{"jsonrpc":"2.0","error":{"code":-32602,"message":"blocked"}}`)
	m := newMarket(t)
	url, noListing, noLister := m.serve(m.Seller())+"/v2", m.node(fault.On(listings, blocked)), struct{ buyer.Chain }{m.node()}
	for name, test := range map[string]struct {
		config buyer.Config
		want   buyer.Kind
	}{
		"a node with the method off":    {buyer.Config{Chain: noListing}, buyer.Unavailable},
		"a witness with the method off": {buyer.Config{Witness: noListing}, buyer.Unavailable},
		"a Chain that is no Lister":     {buyer.Config{Chain: noLister}, buyer.Refused},
		"a Witness that is none":        {buyer.Config{Witness: noLister}, buyer.Refused},
	} {
		o, err := m.open(test.config).Fetch(t.Context(), buyer.FetchRequest{URL: url})
		if err != nil || o.Kind != test.want || o.Signed || strings.Contains(o.Detail+o.Remedy, "check the key") {
			t.Errorf("%s: %s (%v %s; %s), %v", name, o.Kind, o.Refusal, o.Detail, o.Remedy, err)
		}
	}
	m.spent(0)
	m.buy(buyer.Config{Chain: noLister, Witness: noListing}, one("a"), buyer.Landed)
}

func TestANodeNeedNotSayWhereItsHistoryStarts(t *testing.T) {
	m := newMarket(t)
	c := buyer.Config{Chain: m.node(fault.On(fault.Method("getFirstAvailableBlock"), fault.RPCError(-32601, "Method not found")))}
	m.fetchUnsettled(c, buyer.FetchRequest{URL: m.misbehaving(fault.KeepsWith500) + "/v2", ID: "kept"})
	m.must(m.Advance(200))
	m.settle(c, buyer.Expired)
}

// A program's own node, with the listing and no other optional method.
type listingChain interface {
	buyer.Chain
	buyer.Lister
}

func TestAProgramsOwnWitnessLetsAPaymentExpire(t *testing.T) {
	for name, named := range map[string]bool{"one that names its host": true, "one that does not": false} {
		t.Run(name, func(t *testing.T) {
			m := newMarket(t)
			witness := m.node()
			if !named {
				witness = struct{ listingChain }{witness.(listingChain)}
			}
			req := buyer.FetchRequest{URL: m.misbehaving(fault.KeepsWith500) + "/v2", ID: "kept"}
			m.fetchUnsettled(buyer.Config{Witness: witness}, req)
			m.must(m.Advance(200))
			m.settle(buyer.Config{}, buyer.Pending)
			url := m.serve(m.NodeHandler())
			if named {
				m.settle(buyer.Config{WitnessRPC: url}, buyer.Pending)
				url = "http://" + witness.(buyer.Hosted).Host()
			}
			m.settle(buyer.Config{WitnessRPC: url}, buyer.Expired)
		})
	}
}

func TestALandingIsFoundInAnIndexThatAlwaysTrails(t *testing.T) {
	m := newMarket(t)
	m.fetchUnsettled(buyer.Config{}, buyer.FetchRequest{URL: m.misbehaving(fault.KeepsWith500) + "/v2", ID: "late"})
	m.stall.Held.Release()
	m.must(m.Advance(200))
	demandsASlot := func(c fault.Call) bool { return listings(c) && strings.Contains(string(c.Params[1]), "minContextSlot") }
	m.settle(buyer.Config{Chain: m.node(fault.On(demandsASlot, testkit.NotReached()))}, buyer.Undelivered)
}
