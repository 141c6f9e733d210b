package buyer_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
)

// A market is a world with an x402 seller.
type market struct {
	*world
	stall *fault.Stall
}

func newMarket(t *testing.T) market {
	w := newWorld(t)
	return market{w, &fault.Stall{Ledger: w.Ledger, Seller: w.Seller(), Buyer: w.BuyerKey().PublicKey()}}
}

func (m market) misbehaving(how fault.Misconduct) string {
	h, err := m.stall.Misbehaving(how)
	m.must(err)
	return m.serve(h)
}

// spent demands that the buyer has parted with exactly so much.
func (m market) spent(raw uint64) {
	m.Helper()
	if left, err := m.Balance(m.stall.Buyer, program.ClassMint); err != nil || sandbox.StartTokenRaw-left != raw {
		m.Errorf("%d was spent, want %d (%v)", sandbox.StartTokenRaw-left, raw, err)
	}
}

// fetch runs a request in a new buyer. When that has twice searched the chain in
// vain, it is stopped if the outcome is to be pending; otherwise the chain ages.
func (m market) fetch(req buyer.FetchRequest, want buyer.Kind) buyer.Outcome {
	m.Helper()
	ctx, stop := context.WithCancel(m.Context())
	defer stop()
	looking := fault.Method("getSignaturesForAddress")
	if strings.HasSuffix(req.URL, "/own-fee") { // the buyer knows this payment's signature
		looking = fault.Method("getSignatureStatuses")
	}
	searched := fault.On(looking.Nth(3), fault.Before(func(fault.Call) {
		if want == buyer.Pending {
			stop()
		} else {
			_ = m.Advance(200)
		}
	}))
	o, err := m.open(buyer.Config{Chain: m.node(searched)}).Fetch(ctx, req)
	m.must(err)
	m.expect(o, want)
	return o
}

// The hostile deck plays one seller of each kind. This test and the next have the variants.
func TestASellerThatIsNotPaid(t *testing.T) {
	m := newMarket(t)
	for how, want := range map[fault.Misconduct]string{
		fault.AsksToken2022: "mint", fault.OnlyEscrow: "offer", fault.OnlyVersion3: "offer", fault.OnlyMPP: "offer", fault.BadBase64: "offer",
		fault.BadJSON: "offer", fault.BadAmount: "offer", fault.NoFeePayer: "offer", fault.LongMemo: "offer", fault.NoTokenAccount: "token_account",
		fault.AsksTooMuch: "price_raw", fault.OtherNetwork: "cluster", // version 1 spells these two in its own way
	} {
		for _, path := range []string{"/v2", "/v1"} {
			req := buyer.FetchRequest{URL: m.misbehaving(how) + path, BudgetRaw: new(uint64(20_000))}
			o, err := m.open(buyer.Config{}).Fetch(t.Context(), req)
			got := string(o.Kind)
			if o.Refusal != nil {
				got = string(o.Refusal.Field)
			}
			if err != nil || got != want || o.Signed {
				t.Errorf("%s%s: %s (%v %s, %v), want %s", how, path, got, o.Refusal, o.Detail, err, want)
			}
		}
	}
	m.spent(0)
}

// Each row is one id, asked for again and again.
func TestASellerThatHoldsAPayment(t *testing.T) {
	for how, row := range map[fault.Misconduct]struct {
		kinds    string
		payments uint64
	}{
		fault.SettlesThen402: {"undelivered undelivered", 1},
		fault.SettlesThen500: {"undelivered undelivered", 1},
		fault.ChangesMint:    {"expired refused", 0},
		fault.ChangesPayee:   {"expired refused refused", 0},
		fault.RedirectsPaid:  {"pending landed", 1},
	} {
		t.Run(string(how), func(t *testing.T) {
			m := newMarket(t)
			req := buyer.FetchRequest{URL: m.misbehaving(how) + "/v2", ID: "one"}
			for kind := range strings.FieldsSeq(row.kinds) {
				o := m.fetch(req, buyer.Kind(kind))
				if o.Kind == buyer.Landed && string(o.Response.Body) != sandbox.Goods || o.Kind == buyer.Undelivered && o.Receipt == nil || o.FeeLamports != 0 {
					t.Errorf("%+v", o)
				}
			}
			m.spent(row.payments * sandbox.PriceRaw)
		})
	}
}

func TestAnOutageIsNoReasonToPassOverAnOffer(t *testing.T) {
	m := newMarket(t)
	req := buyer.FetchRequest{URL: m.misbehaving(fault.SeveralWays) + "/v2", ID: "one"}
	down := fault.On(fault.Method("simulateTransaction"), fault.Unavailable())
	if o, err := m.open(buyer.Config{Chain: m.node(down)}).Fetch(t.Context(), req); err != nil || o.Kind != buyer.Unavailable || o.Pin != nil {
		t.Errorf("%s, %v, with the pin %+v; %v", o.Kind, o.Refusal, o.Pin, err)
	}
	m.fetch(req, buyer.Landed)
	m.spent(sandbox.PriceRaw)
}

func TestAnEarlierReceiptIsNotThisPayments(t *testing.T) {
	m := newMarket(t)
	url := m.misbehaving(fault.RepeatsReceipt) + "/v2"
	m.fetch(buyer.FetchRequest{URL: url, ID: "first"}, buyer.Landed)
	m.fetch(buyer.FetchRequest{URL: url, ID: "second"}, buyer.Expired)
	m.spent(sandbox.PriceRaw)
}

func TestAPaymentIsFoundBehindPagesOfOthers(t *testing.T) {
	m := newMarket(t)
	req := buyer.FetchRequest{URL: m.misbehaving(fault.KeepsWith500) + "/v2/memo", ID: "buried"}
	m.fetch(req, buyer.Pending)
	m.stall.Held.Release()
	b, honest := m.open(buyer.Config{}), m.serve(m.Seller())
	for range 22 { // to the same payee, for the same amount, with the same memo
		o, err := b.Fetch(t.Context(), buyer.FetchRequest{URL: honest + "/v2/memo"})
		m.must(err)
		m.expect(o, buyer.Landed)
	}
	resumed, err := b.Resume(t.Context(), nil)
	if err != nil || len(resumed) != 1 || resumed[0].Kind != buyer.Undelivered || resumed[0].Response.Status != http.StatusInternalServerError {
		t.Errorf("%+v, %v", resumed, err)
	}
}

func TestTheSameHeaderGetsALostBody(t *testing.T) {
	m := newMarket(t)
	var headers []string
	record := func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			headers = append(headers, fault.PaymentOf(r))
			next.ServeHTTP(w, r)
		})
	}
	req := buyer.FetchRequest{ID: "lost", URL: m.serve(fault.Node(m.Seller(),
		fault.Paid(record, fault.On(fault.Method().Nth(1), fault.Settling(fault.Unavailable()))))) + "/v2/id"}
	m.fetch(req, buyer.Undelivered)
	m.fetch(req, buyer.Landed)
	m.fetch(req, buyer.Landed) // from disk
	m.must(os.RemoveAll(filepath.Join(m.home, "bodies")))
	o := m.fetch(req, buyer.Landed)
	if len(headers) != 3 || headers[0] != headers[1] || headers[0] != headers[2] || string(o.Response.Body) != sandbox.Goods {
		t.Errorf("%d headers, body %q", len(headers), o.Response.Body)
	}
	m.spent(sandbox.PriceRaw)
}

func TestWithoutAnIDOnlyAnUnansweredRequestIsARetry(t *testing.T) {
	m := newMarket(t)
	req := buyer.FetchRequest{URL: m.misbehaving(fault.RedirectsPaid) + "/v2"}
	first := m.fetch(req, buyer.Pending)
	if retry, next := m.fetch(req, buyer.Landed), m.fetch(req, buyer.Landed); retry.ID != first.ID || next.ID == first.ID {
		t.Errorf("ids %s, %s, %s", first.ID, retry.ID, next.ID)
	}
	m.spent(2 * sandbox.PriceRaw)
}

func TestASellerThatStallsLeavesTimeForTheChain(t *testing.T) {
	m := newMarket(t)
	var left time.Duration
	stalls := roundTripper(func(r *http.Request) (*http.Response, error) {
		response, err := http.DefaultTransport.RoundTrip(r)
		if deadline, _ := r.Context().Deadline(); fault.PaymentOf(r) != "" {
			left = time.Until(deadline)
			return nil, errors.Join(context.DeadlineExceeded, response.Body.Close())
		}
		return response, err
	})
	o, err := m.open(buyer.Config{Timeout: time.Hour}).Fetch(t.Context(), buyer.FetchRequest{URL: m.serve(m.Seller()) + "/v2", Transport: stalls})
	if err != nil || o.Kind != buyer.Undelivered || left > 45*time.Minute {
		t.Errorf("%s, with %s for the seller; %v", o.Kind, left, err)
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestTheAllowListChoosesAmongOffers(t *testing.T) {
	m := newMarket(t)
	stranger, payee := solana.NewWallet().PublicKey(), m.stall.Seller.Payee
	m.must(m.SetBalance(stranger, program.ClassMint, 0))
	origin := m.serve(fault.Node(m.Seller(), fault.Offering(func(d *sandbox.Demand) {
		d.Accepts = append(d.Accepts, d.Accepts[0])
		d.Accepts[0].PayTo, d.Accepts[0].Amount = stranger.String(), "1"
	})))
	allow := func(origin string, payee solana.PublicKey) {
		m.configure(fmt.Sprintf("[[allow]]\norigin = %q\npayee = %q\n", origin, payee))
	}
	req := buyer.FetchRequest{URL: origin + "/v2"}
	allow("https://other.example", payee)
	other := m.fetch(req, buyer.Refused)
	allow(origin, solana.NewWallet().PublicKey())
	unlisted := m.fetch(req, buyer.Refused)
	allow(" "+strings.ToUpper(origin)+"/", payee)
	if o := m.fetch(req, buyer.Landed); other.Refusal.Field != "store" || other.Response != nil || unlisted.Refusal.Field != "destination" || o.Pin.Authority != payee {
		t.Errorf("%v; %v; paid %s", other.Refusal, unlisted.Refusal, o.Pin.Authority)
	}
}

func TestTheTransportPays(t *testing.T) {
	m := newMarket(t)
	b, url := m.open(buyer.Config{}), m.serve(m.Seller())
	client := &http.Client{Transport: b.Transport(buyer.FetchRequest{})}
	get := func(id, url string) (string, error) {
		request, _ := http.NewRequestWithContext(buyer.WithID(t.Context(), id), http.MethodGet, url, nil)
		response, err := client.Do(request)
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		return fmt.Sprint(response.StatusCode, " ", string(body)), err
	}
	var callers sync.WaitGroup
	for _, id := range []string{"same", "same", "same", "", "a", "b"} {
		callers.Go(func() {
			if got, err := get(id, url+"/v2"); got != "200 "+sandbox.Goods {
				t.Errorf("%q, %v", got, err)
			}
		})
	}
	callers.Wait()
	if got, err := get("", m.misbehaving(fault.IsDown)); got != "503 {}" {
		t.Errorf("%q, %v", got, err)
	}
	if got, err := get("", m.misbehaving(fault.SettlesThen500)+"/v2"); got != "500 Internal Server Error" {
		t.Errorf("%q, %v", got, err)
	}
	_, err := get("", m.misbehaving(fault.OnlyUpto)+"/v2")
	if failed, ok := errors.AsType[*buyer.FetchError](err); !ok || failed.Outcome.Kind != buyer.Refused {
		t.Error(err)
	}
	m.must(b.Close())
	m.spent(5 * sandbox.PriceRaw)
	if open, err := m.open(buyer.Config{}).Resume(t.Context(), nil); len(open) > 0 || err != nil {
		t.Errorf("Close left %d payments open; %v", len(open), err)
	}
}
