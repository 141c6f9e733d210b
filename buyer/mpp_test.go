package buyer_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

func (m market) behind(faults ...fault.NodeFault) string {
	return m.serve(fault.Node(m.Seller(), faults...))
}

func (m market) charging(edit fault.ChargeEdit) string {
	return m.behind(fault.Charging(m.Seller(), edit))
}

func TestEachKindOfChargeIsPaidOnce(t *testing.T) {
	m := newMarket(t)
	seller := m.behind()
	legs := map[string]int{"/mpp": 1, "/mpp/memo": 1, "/mpp/header": 1, "/mpp/own-fee": 1, "/mpp/split": 2, "/mpp/gateway": 3}
	for path, want := range legs {
		for range 2 {
			o := m.fetch(buyer.FetchRequest{URL: seller + path, ID: strings.ReplaceAll(path, "/", "x")}, buyer.Landed)
			r := o.Receipt
			if o.Pin.Rail != pin.RailMPP || len(r.Legs()) != want || string(o.Response.Body) != sandbox.Goods || (r.FeeLamports > 0) != (path == "/mpp/own-fee") {
				t.Errorf("%s: %+v", path, r)
			}
		}
	}
	m.spent(uint64(len(legs)) * sandbox.PriceRaw)
	if got, err := m.Balance(sandbox.Partner(), program.ClassMint); err != nil || got != sandbox.SplitRaw {
		t.Errorf("the partner got %d, %v", got, err)
	}
}

func TestAChargeThatIsNotPaid(t *testing.T) {
	m := newMarket(t)
	me := m.BuyerKey().PublicKey()
	type edit = func(*sandbox.Challenge, *sandbox.Charge)
	for name, row := range map[string]struct {
		edit edit
		want pin.Field
	}{
		"over the budget": {fault.Costing(20_001), pin.FieldPrice},
		"other decimals":  {func(_ *sandbox.Challenge, c *sandbox.Charge) { c.Details.Decimals = new(uint8(9)) }, pin.FieldMint},
		"the other program": {func(_ *sandbox.Challenge, c *sandbox.Charge) {
			c.Details.TokenProgram = solana.Token2022ProgramID.String()
		}, pin.FieldMint},
		"the buyer as payee":    {func(_ *sandbox.Challenge, c *sandbox.Charge) { c.Recipient = me.String() }, pin.FieldDestination},
		"the buyer as a split":  {fault.Splitting(me, 1), pin.FieldDestination},
		"the buyer as sponsor":  {func(_ *sandbox.Challenge, c *sandbox.Charge) { c.Details.FeePayerKey = me.String() }, pin.FieldSigners},
		"a split to no account": {fault.Splitting(solana.PublicKey{7}, 1), pin.FieldTokenAccount},
	} {
		o := m.fetch(buyer.FetchRequest{URL: m.charging(row.edit) + "/mpp", BudgetRaw: new(uint64(20_000))}, buyer.Refused)
		if o.Refusal.Field != row.want || o.Signed {
			t.Errorf("%s: %v", name, o.Refusal)
		}
	}
	keyed := buyer.FetchRequest{URL: m.behind() + "/mpp", Header: http.Header{"Authorization": {"Bearer key"}}}
	if o := m.fetch(keyed, buyer.Refused); o.Refusal.Field != pin.FieldOffer {
		t.Errorf("with Authorization taken: %v", o.Refusal)
	}
	m.must(m.SetAccount(me, ledger.Account{}))
	if o := m.fetch(buyer.FetchRequest{URL: m.behind() + "/mpp/own-fee"}, buyer.Refused); o.Refusal.Field != pin.FieldFunds {
		t.Errorf("with no SOL: %v", o.Refusal)
	}
	m.spent(0)
}

func TestTheAllowListJudgesEachLeg(t *testing.T) {
	m := newMarket(t)
	seller := m.behind()
	entry := func(payee solana.PublicKey) string {
		return fmt.Sprintf("[[allow]]\norigin = %q\npayee = %q\n", seller, payee)
	}
	m.configure(entry(m.Seller().Payee))
	m.fetch(buyer.FetchRequest{URL: seller + "/mpp/gateway"}, buyer.Landed)
	o := m.fetch(buyer.FetchRequest{URL: seller + "/mpp/split"}, buyer.Refused)
	if o.Refusal.Field != pin.FieldDestination || o.Refusal.Found.String() != sandbox.Partner().String() {
		t.Error(o.Refusal)
	}
	m.configure(entry(m.Seller().Payee) + entry(sandbox.Partner()))
	m.fetch(buyer.FetchRequest{URL: seller + "/mpp/split"}, buyer.Landed)
	m.spent(2 * sandbox.PriceRaw)
}

// bothProtocols adds an MPP challenge at some price to the x402 seller's offer.
func (m market) bothProtocols(mppPriceRaw uint64) string {
	byMPP := fault.Node(m.Seller(), fault.Charging(m.Seller(), fault.Costing(mppPriceRaw)))
	return m.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if sandbox.CredentialOf(r) != "" {
			byMPP.ServeHTTP(w, r)
			return
		}
		if fault.PaymentOf(r) == "" {
			challenge := httptest.NewRecorder()
			byMPP.ServeHTTP(challenge, r)
			w.Header()[sandbox.ChallengeHeader] = challenge.Header()[sandbox.ChallengeHeader]
		}
		m.Seller().ServeHTTP(w, r)
	}))
}

func TestTheCheaperProtocolIsPaidAndX402AtOnePrice(t *testing.T) {
	m := newMarket(t)
	for price, want := range map[uint64]pin.Rail{sandbox.PriceRaw - 1: pin.RailMPP, sandbox.PriceRaw: pin.RailX402} {
		if o := m.fetch(buyer.FetchRequest{URL: m.bothProtocols(price) + "/v2"}, buyer.Landed); o.Pin.Rail != want {
			t.Errorf("with MPP at %d, it paid by %s", price, o.Pin.Rail)
		}
	}
}

// Each row is one id, asked for again and again, with a sponsor and without.
func TestAFreshChallengeIsNoReasonToSign(t *testing.T) {
	for _, path := range []string{"/mpp/gateway", "/mpp/own-fee"} {
		for name, row := range map[string]struct {
			fault    fault.NodeFault
			kinds    string
			payments uint64
		}{
			"after the debit":  {fault.Settling(fault.Unpaid()), "undelivered undelivered", 1},
			"before the debit": {fault.Unpaid(), "pending pending expired", 0},
			"no answer":        {fault.Paid(fault.DropReply()), "undelivered undelivered", 1},
		} {
			t.Run(name+path, func(t *testing.T) {
				m := newMarket(t)
				var credentials sync.Map
				seller := m.behind(func(next http.Handler) http.Handler {
					return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
						credentials.Store(sandbox.CredentialOf(r), true)
						next.ServeHTTP(w, r)
					})
				}, row.fault)
				for kind := range strings.FieldsSeq(row.kinds) {
					if o := m.fetch(buyer.FetchRequest{URL: seller + path, ID: "one"}, buyer.Kind(kind)); o.Attempt != 1 {
						t.Errorf("attempt %d", o.Attempt)
					}
				}
				credentials.Delete("")
				distinct := 0
				for range credentials.Range {
					distinct++
				}
				if m.spent(row.payments * sandbox.PriceRaw); distinct != 1 {
					t.Errorf("the seller saw %d credentials", distinct)
				}
			})
		}
	}
}

func TestResumeFindsAChargeThatWasSettledLate(t *testing.T) {
	for _, path := range []string{"/mpp/split", "/mpp/own-fee"} {
		t.Run(path, func(t *testing.T) {
			m := newMarket(t)
			m.fetch(buyer.FetchRequest{URL: m.behind(fault.Paid(m.stall.Held.Hold(fault.Unpaid()))) + path}, buyer.Pending)
			m.stall.Held.Release()
			resumed, err := m.open(buyer.Config{}).Resume(t.Context(), nil)
			if err != nil || len(resumed) != 1 || resumed[0].Kind != buyer.Undelivered || resumed[0].PaidRaw() != sandbox.PriceRaw {
				t.Errorf("%+v, %v", resumed, err)
			}
		})
	}
}

func TestAChargeThatFailsCostsItsFeeOnlyWithoutASponsor(t *testing.T) {
	for path, fee := range map[string]uint64{"/mpp": 0, "/mpp/own-fee": program.SignatureFee} {
		t.Run(path, func(t *testing.T) {
			m := newMarket(t)
			closesItsAccount := fault.Paid(fault.Before(func(fault.Call) {
				_ = m.SetAccount(program.ATA(m.Seller().Payee, program.ClassMint), ledger.Account{})
			}))
			seller := m.behind(closesItsAccount, fault.Charging(m.Seller(), fault.Costing(sandbox.PriceRaw)))
			if o := m.fetch(buyer.FetchRequest{URL: seller + path}, buyer.Failed); o.FeeLamports != fee || (o.Signature != nil) != (fee > 0) {
				t.Errorf("a fee of %d, under the signature %v", o.FeeLamports, o.Signature)
			}
			m.spent(0)
		})
	}
}

// The seller says that the first credential's challenge has expired.
func TestAnExpiredChallengeIsRenewedOnlyOnThePinnedTerms(t *testing.T) {
	for price, want := range map[uint64]buyer.Kind{sandbox.PriceRaw: buyer.Landed, sandbox.PriceRaw + 1: buyer.Pending} {
		t.Run(string(want), func(t *testing.T) {
			m := newMarket(t)
			var presented atomic.Int32
			seller := m.behind(fault.Paid(func(next http.Handler) http.Handler {
				return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if presented.Add(1) > 1 {
						next.ServeHTTP(w, r)
						return
					}
					fresh, charge, _ := m.Seller().Challenge("/mpp")
					fault.Costing(price)(&fresh, &charge)
					fresh.Request = charge.Pack()
					fresh.Write(w, sandbox.PaymentExpired)
				})
			}))
			m.fetch(buyer.FetchRequest{URL: seller + "/mpp"}, want)
			if renewed := presented.Load() == 2; renewed != (want == buyer.Landed) {
				t.Errorf("at %d it was presented %d times", price, presented.Load())
			}
		})
	}
}

// An unluckyNode makes the first transfer that it is shown a copy of other bytes, in
// place, as if the two had drawn the same compute budget.
type unluckyNode struct {
	*chain.Client
	once *sync.Once
	with *[]byte // if nil, it is set instead
}

func (n unluckyNode) Facts(ctx context.Context, p pin.Pin, unsigned []byte) (verify.Facts, error) {
	if unsigned != nil {
		n.once.Do(func() {
			if *n.with == nil {
				*n.with = slices.Clone(unsigned)
			}
			copy(unsigned, *n.with)
		})
	}
	return n.Client.Facts(ctx, p, unsigned)
}

func TestTwoIDsThatDrawOneMessageEachPay(t *testing.T) {
	for name, row := range map[string]struct {
		firstIsHeld, otherHome bool
		signatures             int // of the second id
	}{
		"the journal has it":                {firstIsHeld: true, signatures: 2},
		"the chain has it":                  {signatures: 1},
		"the chain has it, of another home": {otherHome: true, signatures: 1},
	} {
		for _, path := range []string{"/mpp", "/mpp/own-fee"} {
			t.Run(name+path, func(t *testing.T) {
				m := newMarket(t)
				var drawn []byte
				var signatures int
				fetch := func(seller, id string, noWait bool) buyer.Outcome {
					signatures = 0
					o, err := m.open(buyer.Config{
						Chain:  unluckyNode{m.node().(*chain.Client), new(sync.Once), &drawn},
						Signer: signerHook{wallet.FromPrivate(m.BuyerKey()), func() { signatures++ }},
					}).Fetch(t.Context(), buyer.FetchRequest{URL: seller + path, ID: id, NoWait: noWait})
					m.must(err)
					return o
				}
				if row.firstIsHeld {
					m.expect(fetch(m.behind(fault.Paid(m.stall.Held.Hold(fault.Unpaid()))), "a", true), buyer.Pending)
				} else {
					m.expect(fetch(m.behind(), "a", false), buyer.Landed)
				}
				if row.otherHome {
					m.home = t.TempDir()
				}
				m.expect(fetch(m.behind(), "b", false), buyer.Landed)
				if signatures != row.signatures {
					t.Errorf("the second id signed %d times", signatures)
				}
				m.stall.Held.Release()
				m.spent(2 * sandbox.PriceRaw)
			})
		}
	}
}

func TestASellersOwnLimitsBindItsCharges(t *testing.T) {
	m := newMarket(t)
	seller := m.behind()
	refusedBy := func(limit string, want pin.Field) {
		m.configure(fmt.Sprintf("[[allow]]\norigin = %q\n%s\n", seller, limit))
		if o := m.fetch(buyer.FetchRequest{URL: seller + "/mpp/split"}, buyer.Refused); o.Refusal.Field != want || o.Signed {
			t.Errorf("%s: %v", limit, o.Refusal)
		}
	}
	refusedBy("budget_raw = 9999", pin.FieldPrice) // more than any one leg
	m.configure("")
	m.fetch(buyer.FetchRequest{URL: seller + "/mpp/split"}, buyer.Landed)
	refusedBy("daily_raw = 19999", pin.FieldBudget)
	m.spent(sandbox.PriceRaw)
}

func TestAnApprovalOfAChargeCoversItsSplits(t *testing.T) {
	people := newTeam(t)
	people.bundle("sandbox/dev3pack-cafe", "sandbox/**")
	m := market{people.world, &fault.Stall{Buyer: people.wallet.Address()}}
	var splitRaw atomic.Uint64
	request := buyer.FetchRequest{ID: "a", URL: m.charging(func(c *sandbox.Challenge, charge *sandbox.Charge) {
		fault.Costing(espresso)(c, charge)
		fault.Splitting(m.Seller().Payee, splitRaw.Load())(c, charge)
	}) + "/mpp/split"}
	for _, raw := range []uint64{1, 2} {
		splitRaw.Store(raw)
		m.fetch(request, buyer.AwaitingApproval)
		for _, key := range []wallet.Key{people.reviewer, people.approver} {
			_, err := people.vote("a", key, true)
			m.must(err)
		}
	}
	m.fetch(request, buyer.Landed) // under a fresh challenge
	m.spent(espresso)
}

func TestCallersAtOnePriceEachPayOnceThroughTheTransport(t *testing.T) {
	const callers = 32
	m := newMarket(t)
	url, client := m.behind()+"/mpp", http.Client{Transport: m.open(buyer.Config{}).Transport(buyer.FetchRequest{})}
	var group sync.WaitGroup
	for i := range callers {
		group.Go(func() {
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
			request.Header.Set("Idempotency-Key", fmt.Sprint(i))
			response, err := client.Do(request)
			if err != nil {
				t.Error(err)
				return
			}
			defer response.Body.Close()
			if body, err := io.ReadAll(response.Body); err != nil || string(body) != sandbox.Goods {
				t.Errorf("%d: %q, %v", i, body, err)
			}
		})
	}
	group.Wait()
	m.spent(callers * sandbox.PriceRaw)
}
