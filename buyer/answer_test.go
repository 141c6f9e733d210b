package buyer_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/sandbox"
)

// A sale is one request that carries a payment.
type sale struct {
	http.ResponseWriter
	request *http.Request
	seller  http.Handler
}

// settle takes the payment and adds the receipt to the answer. If the payment is
// not taken, as when it is spent, it answers as the official seller does.
func (s sale) settle() bool {
	r := s.request.Clone(s.request.Context())
	r.URL.Path = "/v2"
	honest := httptest.NewRecorder()
	s.seller.ServeHTTP(honest, r)
	maps.Copy(s.Header(), honest.Header())
	if honest.Code != http.StatusOK {
		s.WriteHeader(honest.Code)
	}
	return honest.Code == http.StatusOK
}

func (s sale) say(words string) {
	_, _ = io.WriteString(s, words)
	_ = http.NewResponseController(s.ResponseWriter).Flush()
}

func (s sale) answer(status int, body string, header ...string) {
	for i := 0; i < len(header); i += 2 {
		s.Header().Set(header[i], header[i+1])
	}
	s.WriteHeader(status)
	_, _ = io.WriteString(s, body)
}

// selling returns the URL of a seller that makes the honest offer, and leaves paid requests to sell.
func (m market) selling(sell func(sale)) string {
	return m.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fault.PaymentOf(r) == "" {
			m.Seller().ServeHTTP(w, r)
		} else {
			sell(sale{w, r, m.Seller()})
		}
	})) + "/v2"
}

// get fetches in a new buyer, as a new process would.
func (m market) get(req buyer.FetchRequest, want buyer.Kind) buyer.Outcome {
	m.Helper()
	b := m.open(buyer.Config{})
	o, err := b.Fetch(m.Context(), req)
	m.must(errors.Join(err, b.Close()))
	m.expect(o, want)
	return o
}

func (m market) start(b *buyer.Buyer, req buyer.FetchRequest) *buyer.Call {
	m.Helper()
	call, err := b.Start(m.Context(), req)
	m.must(err)
	m.Cleanup(func() { _ = call.Close() })
	return call
}

// gate returns a channel that blocks until open is called, or the test ends.
func (m market) gate() (_ <-chan struct{}, open func()) {
	gate := make(chan struct{})
	open = sync.OnceFunc(func() { close(gate) })
	context.AfterFunc(m.Context(), open)
	return gate, open
}

func (m market) bodyFiles() []string {
	files, _ := filepath.Glob(filepath.Join(m.home, "bodies", "*"))
	return files
}

func TestTheGoodsMayBeAHeader(t *testing.T) {
	m := newMarket(t)
	statuses := []int{200, 201, 202, 204, 301, 302, 303, 307, 308}
	for _, status := range statuses {
		var asked atomic.Int32
		req := buyer.FetchRequest{ID: fmt.Sprint(status), URL: m.selling(func(s sale) {
			asked.Add(1)
			if s.settle() {
				s.answer(status, "", "Location", "/files/1?key=GOODS", "Set-Cookie", "pass=GOODS")
			}
		})}
		for range 2 {
			r := m.get(req, buyer.Landed).Response
			if r.Status != status || r.Header.Get("Location") != "/files/1?key=GOODS" || r.Header.Get("Set-Cookie") != "pass=GOODS" {
				t.Errorf("%d: %+v", status, r)
			}
		}
		if asked.Load() != 1 {
			t.Errorf("%d: the payment was presented %d times", status, asked.Load())
		}
	}
	m.spent(uint64(len(statuses)) * sandbox.PriceRaw)
	m.must(filepath.WalkDir(m.home, func(path string, _ os.DirEntry, err error) error {
		if saved, _ := os.ReadFile(path); bytes.Contains(saved, []byte("GOODS")) && filepath.Base(filepath.Dir(path)) != "bodies" {
			t.Errorf("%s holds the address", path)
		}
		return err
	}))
}

func TestAClientFollowsAPaidRedirectAndPaysNothingThere(t *testing.T) {
	m := newMarket(t)
	b := m.open(buyer.Config{})
	client := &http.Client{Transport: b.Transport(buyer.FetchRequest{})}
	for _, id := range []string{"", "named"} {
		for target, free := range map[string]bool{"/free": true, "/v1": false} {
			url := m.selling(func(s sale) {
				if s.settle() {
					s.answer(http.StatusSeeOther, "", "Location", target)
				}
			})
			ctx := t.Context()
			if id != "" {
				ctx = buyer.WithID(ctx, id+target[1:])
			}
			request, _ := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
			response, err := client.Do(request)
			if failed, ok := errors.AsType[*buyer.FetchError](err); !free && ok && failed.Outcome.Kind == buyer.Refused {
				continue
			}
			m.must(err)
			if body, _ := io.ReadAll(response.Body); response.Body.Close() != nil || !free || string(body) != sandbox.Goods {
				t.Errorf("%s: %q", target, body)
			}
		}
	}
	m.must(b.Close())
	m.spent(4 * sandbox.PriceRaw)
}

func TestNoPaymentFollowsAFreeRedirect(t *testing.T) {
	m := newMarket(t)
	moved := m.serve(http.RedirectHandler(m.serve(m.Seller())+"/v2", http.StatusFound))
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, moved, nil)
	client := &http.Client{Transport: m.open(buyer.Config{}).Transport(buyer.FetchRequest{})}
	_, err := client.Do(request) //nolint:bodyclose // there is none
	if err == nil || !strings.Contains(err.Error(), "a free answer at a redirect's address") {
		t.Error(err)
	}
	m.spent(0)
}

func TestABrowsersHeadersDoNotHideTheOffers(t *testing.T) {
	m := newMarket(t)
	for asked, answered := range map[[2]string][2]string{
		{"Accept", "text/html,*/*"}:     {"Content-Type", "text/html; charset=utf-8"},
		{"Accept-Encoding", "gzip, br"}: {"Content-Encoding", "br"},
	} {
		url := m.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			paid, asABrowser := fault.PaymentOf(r) != "", r.Header.Get(asked[0]) == asked[1]
			if paid && !asABrowser {
				t.Errorf("the paid request has %v", r.Header)
			}
			if !paid && asABrowser {
				sale{ResponseWriter: w}.answer(http.StatusPaymentRequired, "no JSON", answered[:]...)
				return
			}
			m.Seller().ServeHTTP(w, r)
		}))
		m.get(buyer.FetchRequest{URL: url + "/v1", Header: http.Header{asked[0]: {asked[1]}}}, buyer.Landed)
	}
}

func TestAJobThatFailsIsNotTheGoods(t *testing.T) {
	m := newMarket(t)
	var polls atomic.Int32
	url := m.selling(func(s sale) {
		switch {
		case s.request.URL.Path == "/v2":
			s.answer(202, `{"poll_url": "/jobs/1"}`)
		case polls.Add(1) == 1:
			s.answer(404, "not recorded yet")
		default:
			s.answer(200, `{"status": "failed", "error": "no GPU"}`, "Content-Type", "application/json")
		}
	})
	r := m.get(buyer.FetchRequest{URL: url, NoWait: true}, buyer.Pending).Response
	if r.Delivered || !bytes.Contains(r.Body, []byte("no GPU")) {
		t.Errorf("%+v", r)
	}
}

func TestAJobIsPolledWithTheSamePayment(t *testing.T) {
	const json = "application/json"
	for name, ticket := range map[string]func(sale){
		"poll_url": func(s sale) { s.answer(202, `{"poll_url": "/jobs/1"}`) },
		"Location": func(s sale) { s.answer(202, "", "Location", "http://"+s.request.Host+"/jobs/1") },
		"a status": func(s sale) { s.answer(200, `{"status": "IN_QUEUE", "statusUrl": "jobs/1"}`, "Content-Type", json) },
	} {
		t.Run(name, func(t *testing.T) {
			m := newMarket(t)
			var started, polls atomic.Int32
			url := m.selling(func(s sale) {
				if s.request.URL.Path != "/jobs/1" {
					started.Add(1)
					ticket(s)
					return
				}
				if s.request.Method != http.MethodGet || s.request.ContentLength != 0 || s.request.Header.Get("X-Key") != "k" {
					t.Errorf("polled by %s with %v", s.request.Method, s.request.Header)
				}
				switch polls.Add(1) {
				case 1:
					s.answer(200, `{"status": "processing"}`, "Content-Type", json)
				case 2:
					s.answer(503, "")
				default:
					if s.settle() {
						s.say("the result")
					}
				}
			})
			o := m.get(buyer.FetchRequest{Method: "POST", URL: url, Header: http.Header{"X-Key": {"k"}}, Body: []byte("q")}, buyer.Landed)
			if string(o.Response.Body) != "the result" || started.Load() != 1 {
				t.Errorf("%q from %d jobs", o.Response.Body, started.Load())
			}
			m.spent(sandbox.PriceRaw)
		})
	}
}

func TestARepeatPollsTheSameJob(t *testing.T) {
	m := newMarket(t)
	ctx, interrupt := context.WithCancel(t.Context())
	var started, polls atomic.Int32
	req := buyer.FetchRequest{ID: "slow", URL: m.selling(func(s sale) {
		switch {
		case s.request.URL.Path == "/v2":
			started.Add(1)
			s.answer(202, `{"poll_url": "/jobs/1"}`)
		case polls.Add(1) == 1:
			interrupt()
			s.answer(202, "")
		case s.settle():
			s.say("the result")
		}
	})}
	o, err := m.open(buyer.Config{}).Fetch(ctx, req)
	if err != nil || o.Kind != buyer.Pending || o.Response.Status != 202 || o.Response.Delivered {
		t.Errorf("%s, %+v, %v", o.Kind, o.Response, err)
	}
	if o = m.get(req, buyer.Landed); string(o.Response.Body) != "the result" || started.Load() != 1 {
		t.Errorf("%q from %d jobs", o.Response.Body, started.Load())
	}
}

func TestNoJobIsPolledAtAnotherOrigin(t *testing.T) {
	m := newMarket(t)
	elsewhere := m.serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another origin was asked") }))
	for _, address := range []string{elsewhere, strings.TrimPrefix(elsewhere, "http:")} {
		url := m.selling(func(s sale) { s.answer(202, `{"poll_url": "`+address+`/jobs/1"}`) })
		if o := m.get(buyer.FetchRequest{URL: url, NoWait: true}, buyer.Delivered); !bytes.Contains(o.Response.Body, []byte(address)) {
			t.Errorf("%q", o.Response.Body)
		}
	}
}

func TestAPartIsHandedOverAndCalledAPart(t *testing.T) {
	for name, rest := range map[string]func(sale){
		"the seller hangs up": func(sale) { panic(http.ErrAbortHandler) },
		"it is too long":      func(s sale) { s.say(" and on") },
		"it never ends":       func(s sale) { <-s.request.Context().Done() },
	} {
		t.Run(name, func(t *testing.T) {
			m := newMarket(t)
			req := buyer.FetchRequest{ID: "cut", MaxBodyBytes: 9, URL: m.selling(func(s sale) {
				if s.settle() {
					s.say("the start")
					rest(s)
				}
			})}
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			call, err := m.open(buyer.Config{}).Start(ctx, req)
			m.must(err)
			defer call.Close()
			_, err = io.ReadFull(call, make([]byte, 9))
			m.must(err)
			if name == "it never ends" {
				interrupt()
			}
			if _, err := io.ReadAll(call); !errors.Is(err, buyer.ErrPartial) {
				t.Errorf("the part ends in %v", err)
			}
			if o, err := call.Stored(); err != nil || o.Kind == buyer.Delivered || !o.Response.Partial {
				t.Errorf("%s, %+v, %v", o.Kind, o.Response, err)
			}
			// The seller now rejects the spent payment, and the part is of more use than that.
			if r := m.get(req, buyer.Undelivered).Response; string(r.Body) != "the start" || !r.Partial || r.Delivered || r.Status != 200 {
				t.Errorf("%+v", r)
			}
			m.spent(sandbox.PriceRaw)
		})
	}
}

func TestARejectionComesAtOnceAndItsRetryPresentsTheSamePayment(t *testing.T) {
	m := newMarket(t)
	var presented atomic.Int32
	req := buyer.FetchRequest{URL: m.selling(func(s sale) {
		if presented.Add(1) == 1 {
			s.answer(400, "field 'query' is required")
		} else if s.settle() {
			s.say("the goods")
		}
	})}
	b := m.open(buyer.Config{})
	call := m.start(b, req)
	first, err := call.Answer()
	body, _ := io.ReadAll(call)
	if err != nil || first.Kind != buyer.Pending || first.Response.Status != 400 || string(body) != "field 'query' is required" {
		t.Fatalf("%s, %q, %v", first.Kind, body, err)
	}
	// The first call still follows its payment, and so holds the request.
	if retry := m.get(req, buyer.Landed); retry.ID != first.ID || string(retry.Response.Body) != "the goods" {
		t.Errorf("%s gave %q after %s", retry.ID, retry.Response.Body, first.ID)
	}
	m.spent(sandbox.PriceRaw)
}

func TestTheAnswerWaitsNeitherForItsEndNorForFinality(t *testing.T) {
	m := newMarket(t)
	more, sendMore := m.gate()
	final, finalize := m.gate()
	req := buyer.FetchRequest{ID: "stream", URL: m.selling(func(s sale) {
		if s.settle() {
			s.say("one ")
			<-more
			s.say("two")
		}
	})}
	b := m.open(buyer.Config{Chain: m.node(fault.On(fault.Method("getTransaction"), fault.Before(func(fault.Call) { <-final })))})
	call := m.start(b, req)
	_, err := io.ReadFull(call, make([]byte, len("one ")))
	m.must(err)
	sendMore()
	for _, call := range []*buyer.Call{call, m.start(b, req)} {
		o, err := call.Stored()
		if rest, _ := io.ReadAll(call); err != nil || o.Kind != buyer.Delivered || !strings.HasSuffix(string(rest), "two") {
			t.Errorf("%s, %q, %v", o.Kind, rest, err)
		}
	}
	finalize()
	if o, err := call.Wait(); err != nil || o.Kind != buyer.Landed || o.Receipt == nil {
		t.Errorf("%s, %v", o.Kind, err)
	}
	m.spent(sandbox.PriceRaw)
}

func TestARetryWithNoIDGetsWhatItsCallerHungUpOn(t *testing.T) {
	m := newMarket(t)
	paying, nowPaying := m.gate()
	hungUp, hangUp := m.gate()
	var sold atomic.Int32
	req := buyer.FetchRequest{URL: m.selling(func(s sale) {
		nowPaying()
		<-hungUp
		if s.settle() {
			s.say(fmt.Sprint("sale ", sold.Add(1)))
		}
	})}
	call := m.start(m.open(buyer.Config{}), req)
	<-paying
	m.must(call.Close())
	hangUp()
	if o, err := call.Wait(); err != nil || o.Kind != buyer.Landed {
		t.Fatalf("%s, %v", o.Kind, err)
	}
	for _, want := range []string{"sale 1", "sale 2", "sale 3"} {
		if got := m.get(req, buyer.Landed).Response.Body; string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	m.spent(3 * sandbox.PriceRaw)
}

func TestACallerThatLeavesOnTheLastEventHasHadItsAnswer(t *testing.T) {
	m := newMarket(t)
	left, leave := m.gate()
	req := buyer.FetchRequest{URL: m.selling(func(s sale) {
		if s.settle() {
			s.say("[DONE]")
			<-left
		}
	})}
	b := m.open(buyer.Config{})
	call := m.start(b, req)
	_, err := io.ReadFull(call, make([]byte, len("[DONE]")))
	m.must(errors.Join(err, call.Close()))
	next := m.start(b, req)
	leave()
	if o, err := next.Wait(); err != nil || o.Stored {
		t.Errorf("the next request got the first one's answer; %v", err)
	}
}

func TestACallerThatLeavesBeforeTheSignaturePaysNothing(t *testing.T) {
	m := newMarket(t)
	asking, nowAsking := m.gate()
	url := m.serve(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		nowAsking()
		<-r.Context().Done()
	}))
	call := m.start(m.open(buyer.Config{}), buyer.FetchRequest{URL: url})
	<-asking
	m.must(call.Close())
	_, closed := call.Answer()
	if o, err := call.Wait(); err != nil || o.Kind != buyer.Unavailable || o.Signed || !errors.Is(closed, buyer.ErrClosed) {
		t.Errorf("%s, %v, %v", o.Kind, err, closed)
	}
}

func TestRetriesAsClientsMakeThem(t *testing.T) {
	m := newMarket(t)
	url := m.misbehaving(fault.SettlesThen500) + "/v2?pin=123456"
	try := func(n int, id, question string) buyer.FetchRequest {
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		m.must(errors.Join(form.WriteField("q", question), form.Close()))
		return buyer.FetchRequest{ID: id, Method: "POST", URL: url, Body: body.Bytes(), Header: http.Header{
			"Authorization": {fmt.Sprint("Bearer token-", n)}, "X-Retry-Count": {fmt.Sprint(n)}, "Content-Type": {form.FormDataContentType()},
		}}
	}
	for n := range 3 {
		m.get(try(n, "", "tides"), buyer.Undelivered)
		m.get(try(n, "named", "moons"), buyer.Undelivered)
	}
	m.get(try(0, "named", "stars"), buyer.Refused)
	m.spent(2 * sandbox.PriceRaw)

	dry := buyer.FetchRequest{URL: url, DryRun: true}
	here := m.get(dry, buyer.Checked).Pin.Invoice
	m.home = t.TempDir()
	if there := m.get(dry, buyer.Checked).Pin.Invoice; there == here {
		t.Errorf("whoever has the request can work out its hash: %s", here)
	}
}

func TestAStoredAnswerIsCheckedAgainstTheJournal(t *testing.T) {
	m := newMarket(t)
	req := buyer.FetchRequest{ID: "kept", URL: m.serve(m.Seller()) + "/v2"}
	m.get(req, buyer.Landed)
	path := m.bodyFiles()[0]
	saved, err := os.ReadFile(path)
	m.must(err)
	replace := func(from, to string) func() error {
		return func() error { return os.WriteFile(path, bytes.Replace(saved, []byte(from), []byte(to), 1), 0o600) }
	}
	for name, row := range map[string]struct {
		damage func() error
		said   string
	}{
		"another body":   {replace("paid for", "paid off"), "not the one that the journal recorded"},
		"another header": {replace("application/json", "application/html"), "not the one that the journal recorded"},
		"cut short":      {replace("paid for", ""), "not the one that the journal recorded"},
		"6 GB":           {func() error { return errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, 6<<30)) }, "not the one"},
		"6 GB more":      {func() error { return errors.Join(replace("", "")(), os.Truncate(path, 6<<30)) }, "not the one"},
		"deleted":        {func() error { return errors.Join(replace("", "")(), os.Remove(path)) }, "has been removed"},
	} {
		m.must(row.damage())
		o := m.get(req, buyer.Undelivered)
		_, _, err := m.open(buyer.Config{}).OpenAnswer("kept")
		if !strings.Contains(o.Detail, row.said) || o.Response.Delivered || !errors.Is(err, buyer.ErrNoAnswer) {
			t.Errorf("%s: %s; %v", name, o.Detail, err)
		}
	}
	m.must(replace("", "")())
	if o := m.get(req, buyer.Landed); string(o.Response.Body) != sandbox.Goods {
		t.Errorf("%q", o.Response.Body)
	}
	m.spent(sandbox.PriceRaw)
}

func TestTheGoodsComeEvenIfTheyCannotBeKept(t *testing.T) {
	m := newMarket(t)
	m.must(os.WriteFile(filepath.Join(m.home, "bodies"), nil, 0o600)) // so no folder can be made
	o := m.get(buyer.FetchRequest{URL: m.serve(m.Seller()) + "/v2"}, buyer.Landed)
	if string(o.Response.Body) != sandbox.Goods || !strings.Contains(fmt.Sprint(o.Warnings), "not kept") {
		t.Errorf("%q, %q", o.Response.Body, o.Warnings)
	}
}

func TestOldBodiesAreRemovedAndRecentOnesSpared(t *testing.T) {
	const day = 24 * time.Hour
	for settings, want := range map[string]string{
		"":                          "now hour week",
		"keep_bodies_days = 2":      "now hour",
		"keep_bodies_bytes = 13000": "now hour", // three files, with the last request's
		"keep_bodies_bytes = 0":     "now",
	} {
		t.Run(settings, func(t *testing.T) {
			m := newMarket(t)
			m.configure("keep_bodies_days = 999")
			url, dated := m.serve(m.Seller())+"/v2", map[string]bool{}
			ages := map[string]time.Duration{"now": time.Minute, "hour": time.Hour, "week": 7 * day, "year": 365 * day}
			for id, age := range ages {
				m.get(buyer.FetchRequest{ID: id, URL: url}, buyer.Landed)
				for _, path := range m.bodyFiles() {
					if !dated[path] {
						m.must(os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
					}
					dated[path] = true
				}
			}
			m.configure(settings)
			m.get(buyer.FetchRequest{URL: url}, buyer.Landed)
			for id := range ages {
				_, body, err := m.open(buyer.Config{}).OpenAnswer(id)
				if kept := err == nil && body.Close() == nil; kept != strings.Contains(want, id) {
					t.Errorf("%s: %v", id, err)
				}
			}
		})
	}
}

// The seller names no transaction, so each payment must be found by its bytes.
func TestTheComputeLimitFitsTheMemo(t *testing.T) {
	m := newMarket(t)
	for memo, limits := range map[string][2]uint32{
		"":                       {31_360, 31_360}, // ours, of 64 digits
		"invoice-42":             {20_000, 20_000},
		strings.Repeat("a", 112): {48_400, 48_400},
		strings.Repeat("a", 256): {99_520, 99_520},
		"注文番":                    {35_073, 45_000},
		strings.Repeat("注", 85):  {935_000, 1_100_000},
	} {
		var sent *solana.Transaction
		url := m.serve(fault.Node(m.Seller(), fault.Paid(func(http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				header, _ := sandbox.Unpack[struct{ Payload struct{ Transaction []byte } }](fault.PaymentOf(r))
				sent, _ = solana.TransactionFromBytes(header.Payload.Transaction)
				m.Seller().Take(fault.PaymentOf(r))
				sandbox.Deliver(w)
			})
		}), fault.Asking(func(o *sandbox.Offer) { o.Extra.Memo = memo })))
		m.get(buyer.FetchRequest{URL: url + "/v2"}, buyer.Landed)
		limit := binary.LittleEndian.Uint32(sent.Message.Instructions[0].Data[1:])
		if limit < limits[0] || limit > limits[1] || sent.Message.GetVersion() != solana.MessageVersionV0 {
			t.Errorf("%.12q: %d units, in message version %v", memo, limit, sent.Message.GetVersion())
		}
	}
}

func TestAnOfferToOpenThePayeesAccountIsDeclinedInWords(t *testing.T) {
	m := newMarket(t)
	url := m.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		s := m.Seller()
		w.WriteHeader(http.StatusPaymentRequired)
		fmt.Fprintf(w, `{"x402Version": 2, "accepts": [{"scheme": "exact", "network": %q, "amount": "1", "asset": %q, "payTo": %q,
			"extra": {"feePayer": %q, "ataCreationRequired": true}}]}`, s.Network, s.Mint, solana.NewWallet().PublicKey(), s.FeePayer)
	}))
	if r := m.get(buyer.FetchRequest{URL: url}, buyer.Refused).Refusal; r.Field != "token_account" || !strings.Contains(r.Note, "does not open one") {
		t.Errorf("%v; %s", r, r.Note)
	}
}

func TestInspectSaysWhyNotAndRecordsNothing(t *testing.T) {
	m := newMarket(t)
	inspect := func(url string) buyer.Inspection {
		found, err := m.open(buyer.Config{}).Inspect(t.Context(), buyer.FetchRequest{URL: url, BudgetRaw: new(uint64(20_000))})
		m.must(err)
		return found
	}
	url := m.misbehaving(fault.SeveralWays) + "/v2"
	found := inspect(url)
	for i, want := range []string{"cluster:", "offer:", "mint:", "price_raw:", "token_account:", ""} {
		if o := found.Offers[i]; o.Payable != (want == "") || !strings.HasPrefix(o.Reason, want) || o.Protocol != "x402" {
			t.Errorf("offer %d: %+v", i, o)
		}
	}
	if last := found.Offers[5]; found.Description != "Test goods" || last.PriceRaw != sandbox.PriceRaw || *last.Payee != m.Seller().Payee {
		t.Errorf("%+v", found)
	}
	described := inspect(m.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusPaymentRequired)
		fmt.Fprint(w, `{"x402Version": 2, "accepts": [{}], "extensions": {"bazaar": {"info": {"input": {"method":"POST"}}}}}`)
	})))
	if free := inspect(m.serve(m.Seller()) + "/free"); free.Status != 200 || free.Payable() || string(described.Input) != `{"method":"POST"}` {
		t.Errorf("%+v, %s", free, described.Input)
	}
	if files, _ := filepath.Glob(filepath.Join(m.home, "journal.db")); files != nil {
		t.Errorf("it wrote %s", files)
	}
	m.configure("daily_raw = 5")
	if o := inspect(url).Offers[5]; o.Payable || !strings.HasPrefix(o.Reason, "budget:") {
		t.Errorf("%+v", o)
	}
	m.spent(0)
}
