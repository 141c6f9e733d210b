package server

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/sandbox"
)

// A market is a world with a seller on loopback, and an agent with a token.
type market struct {
	*world
	origin, token string
	paths         *http.ServeMux
}

func newMarket(t *testing.T, faults ...fault.NodeFault) *market {
	m := &market{world: newWorld(t, faults...), paths: http.NewServeMux()}
	m.token = m.issue(config.Agent{Name: "carol"})
	m.origin = m.localSeller(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.RequestURI, "/echo") {
			echo(out, r)
			return
		}
		m.paths.ServeHTTP(out, r)
	}))
	m.paths.Handle("/", m.box.Seller())
	return m
}

// sell demands payment at a path, settles it, and then lets goods answer.
func (m *market) sell(path string, goods http.HandlerFunc) {
	m.paths.HandleFunc(path, func(out http.ResponseWriter, r *http.Request) {
		offered := r.Clone(r.Context())
		offered.URL.Path = "/v2"
		if fault.PaymentOf(r) == "" {
			m.box.Seller().ServeHTTP(out, offered)
			return
		}
		settled := httptest.NewRecorder()
		m.box.Seller().ServeHTTP(settled, offered)
		out.Header().Set("Payment-Response", settled.Header().Get("Payment-Response"))
		goods(out, r)
	})
}

func (m *market) url(path string) string {
	return "http://" + m.address + ProxyPath(m.origin) + path
}

// ask makes a request through the proxy. Each header is "Name: value".
func (m *market) ask(method, path, body string, headers ...string) *http.Request {
	r := bearing(m.token, must(http.NewRequestWithContext(m.Context(), method, m.url(path), strings.NewReader(body))))
	for _, line := range headers {
		name, value, _ := strings.Cut(line, ": ")
		r.Header.Add(name, value)
	}
	return r
}

// read demands a status and headers of a response, and returns its body.
func (m *market) read(response *http.Response, status int, headers ...string) document {
	m.Helper()
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status {
		m.Errorf("status %d, want %d: %.500s (%v)", response.StatusCode, status, body, err)
	}
	for _, line := range headers {
		if name, want, _ := strings.Cut(line, ": "); response.Header.Get(name) != want {
			m.Errorf("%s is %q, want %q", name, response.Header.Get(name), want)
		}
	}
	return document(body)
}

func (m *market) gets(r *http.Request, status int, headers ...string) document {
	m.Helper()
	return m.read(must(m.RoundTrip(r)), status, headers...) //nolint:bodyclose // read closes it
}

func (m *market) expectPayments(n uint64) {
	m.Helper()
	seller := m.box.Seller()
	if got, _ := m.box.Balance(seller.Payee, seller.Mint); got != n*sandbox.PriceRaw {
		m.Errorf("the seller got %d, want %d payments", got, n)
	}
}

func (m *market) awaitKind(id string, kind buyer.Kind) {
	for m.Context().Err() == nil {
		if o, _ := m.options.Buyer.Lookup("carol/" + id); o.Kind == kind {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func TestTheProxyPaysOnceForAnIDUnderTheSameRulesAsTheTool(t *testing.T) {
	m := newMarket(t)
	m.start()
	m.gets(m.ask("GET", "/v2", "", "Idempotency-Key: a"), 200, "Buyer-Id: a", "Buyer-Paid-Raw: 10000", "Buyer-Stored-At: ").has(t, "goods=paid for")
	again := must(m.RoundTrip(m.ask("GET", "/v2", "", `Idempotency-Key: "a"`, "Buyer-Authorization: Bearer refreshed"))) //nolint:bodyclose // read closes it
	m.read(again, 200, "Buyer-Id: a", "Content-Type: application/json").has(t, "goods=paid for")
	must(time.Parse(time.RFC3339, again.Header.Get("Buyer-Stored-At")))
	m.expect(bearing(m.token, request(nil, "POST", "/mcp", toolCall("fetch", fetchOf("a", m.origin+"/v2")))), 200, "result.structuredContent.stored=true").
		says(t, "result.structuredContent.response.stored_at", "Z")
	m.gets(m.ask("GET", "/free", ""), 200, "Buyer-Kind: free", "Buyer-Paid-Raw: 0")

	refused := func(r *http.Request, field string) {
		t.Helper()
		m.expect(r, 402, "kind=refused", "refusal.field="+field, "response=")
		m.gets(r, 402, "Buyer-Kind: refused", "Buyer-Paid-Raw: 0", "Payment-Required: ")
	}
	refused(m.ask("GET", "/v1", "", "Idempotency-Key: a"), "request")
	refused(m.ask("GET", "/v2", "", "Idempotency-Key: not/an id"), "request")
	refused(m.ask("GET", "/v2", "", "Buyer-Budget-Raw: 9999"), "price_raw")
	refused(bearing(m.token, request(nil, "GET", proxyPrefix+"https/other.example/v2", "")), "store")
	m.allowOrigin("http://plain.example")
	refused(bearing(m.token, request(nil, "GET", proxyPrefix+"http/plain.example/v2", "")), "url")
	must(0, policy.Freeze(m.config.Home))
	refused(m.ask("GET", "/v2", ""), "frozen")
	must(0, policy.Unfreeze(m.config.Home))
	m.configure(func(s string) string { return "daily_raw = 15000\n" + s })
	refused(m.ask("GET", "/v2", ""), "budget")
	m.configure(func(s string) string { return strings.TrimPrefix(s, "daily_raw = 15000\n") })
	m.withRoles()
	refused(m.ask("GET", "/v2", ""), "approval")
	m.expectPayments(1)
}

func TestTheProxyIsForAgentsAndSaysWhatIsWrongWithARequest(t *testing.T) {
	m := newMarket(t)
	m.options.BodyBytes = 100
	m.start()
	path := strings.TrimPrefix(m.url("/v2"), "http://"+m.address)
	m.expect(request(nil, "GET", path, ""), 401)
	m.expect(m.ask("POST", "/v2", strings.Repeat("a", 101)), 413, "reason=body_too_large")
	for _, header := range []string{"Buyer-Budget: 1", "Buyer-Budget-Raw: 0.5", "X-Payment: 1"} {
		m.expect(m.ask("GET", "/v2", "", header), 400)
	}
	m.expect(m.ask("GET", "/v2", "", "Idempotency-Key: a", "Idempotency-Key: b"), 400)
	for _, target := range []string{"https://api.example/v2", "api.example/v2/x", "ftp/api.example/", "https/me@api.example/"} {
		m.expect(bearing(m.token, request(nil, "GET", proxyPrefix+target, "")), 400).says(t, "detail", "SCHEME/HOST/PATH")
	}
	m.expectPayments(0)
	m.gets(request(m.alice, "GET", path, ""), 200, "Buyer-Paid-Raw: 10000")
	m.stop()
	m.options.BodyBytes = 0
	m.start().expect(m.ask("POST", "/v2", strings.Repeat("a", buyer.MaxRequestBody+1)), 413, "reason=body_too_large")
	m.stop()
	m.options.AllowFetch = false
	m.start().expect(m.ask("GET", "/v2", ""), 403, "reason=fetching_disabled")
}

func TestASellerGetsTheRequestAsItWasSentAndNeverTheToken(t *testing.T) {
	m := newMarket(t)
	m.start()
	const path = "/echo/a%2Fb//c/?q=1%202&q=/v1/proxy/"
	seen := m.gets(m.ask("PATCH", path, "body", "X-Own: 1", "X-Api-Key: "+m.token, "Idempotency-Key: a", "X-Forwarded-For: 10.0.0.8", "Connection: X-Hop", "X-Hop: 1"), 200)
	seen.has(t, "method=PATCH", "uri="+strings.ReplaceAll(path, "&", `\u0026`), "body=body", "X-Own=1", "Authorization=", "Idempotency-Key=", "X-Forwarded-For=", "X-Hop=")
	seen += m.gets(m.ask("GET", "/echo", "", "Buyer-Authorization: Basic theirs"), 200).has(t, "Authorization=Basic theirs", "Buyer-Authorization=")
	seen += m.gets(m.ask("GET", "/echo", "", "Buyer-Authorization: Bearer "+m.token), 200)
	m.expect(m.ask("GET", "/echo?key="+m.token, ""), 400)
	m.expect(m.ask("POST", "/echo", m.token), 400)
	m.gets(request(m.alice, "GET", strings.TrimPrefix(m.url("/echo"), "http://"+m.address), ""), 200).has(t, "Signature=", "Signature-Input=")
	if m.stop(); strings.Contains(string(seen)+m.log.String(), m.token) {
		t.Error(seen, m.log.String())
	}
}

func TestARedirectLeadsBackThroughTheProxyAndPaysNoMore(t *testing.T) {
	m := newMarket(t)
	for path, to := range map[string]string{"/job": "echo?result=1", "/dearer": "/v2", "/away": "https://files.example/1?k=2"} {
		m.sell(path, func(out http.ResponseWriter, _ *http.Request) {
			out.Header().Set("Set-Cookie", "session=1; Path=/")
			out.Header().Set("Buyer-Paid-Raw", "0")
			out.Header().Set("Location", to)
			out.WriteHeader(http.StatusSeeOther)
		})
	}
	m.sell("/round", func(out http.ResponseWriter, r *http.Request) { http.Redirect(out, r, m.url("/v2"), http.StatusFound) })
	m.start()
	for _, path := range []string{"/dearer", "/round"} { // with no key, nothing else would stop a second payment
		m.read(must(http.DefaultClient.Do(m.ask("GET", path, ""))), 402).says(t, "error.message", "follows a redirect") //nolint:bodyclose // read closes it
	}
	client := &http.Client{Jar: must(cookiejar.New(nil))}
	m.read(must(client.Do(m.ask("POST", "/job", "", "Idempotency-Key: a"))), 200).has(t, "uri=/echo?result=1", "Cookie=session=1", "Authorization=") //nolint:bodyclose // read closes it
	m.read(must(client.Do(m.ask("POST", "/dearer", "", "Idempotency-Key: b"))), 402).says(t, "error.message", "follows a redirect")                  //nolint:bodyclose // read closes it
	m.gets(m.ask("GET", "/away", ""), 303, "Location: https://files.example/1?k=2", "Buyer-Paid-Raw: 10000")
	if cookies := client.Jar.Cookies(&url.URL{Scheme: "http", Host: m.address, Path: proxyPrefix + "https/other.example/"}); len(cookies) > 0 {
		t.Errorf("another seller would get %v", cookies)
	}
	m.expectPayments(5)
}

func TestARedirectLeadsNoCredentialToAnotherOrigin(t *testing.T) {
	m := newMarket(t)
	const address = "https://files.example/1?k=2"
	m.paths.Handle("/away", http.RedirectHandler(address, http.StatusSeeOther))
	m.start()
	for _, header := range []string{"User-Agent: Python-urllib/3.11", "Buyer-Authorization: Basic theirs", "X-Api-Key: " + m.token} {
		m.gets(m.ask("GET", "/away", "", header), 303, "Location: ", "Buyer-Location: "+address)
	}
	m.gets(m.ask("GET", "/away", ""), 303, "Location: "+address, "Buyer-Location: ")
}

func TestAnotherOriginCannotLeadAClientBackToPayAgain(t *testing.T) {
	m := newMarket(t)
	const address = "https://files.example/1"
	m.paths.Handle("/away", http.RedirectHandler(address, http.StatusSeeOther))
	m.start()
	for _, client := range []string{"curl/8.5.0", "PycURL/7.45", "Wget/1.21"} {
		m.gets(m.ask("GET", "/away", "", "User-Agent: "+client), 303, "Location: ", "Buyer-Location: "+address)
	}
	m.gets(m.ask("GET", "/away", "", "User-Agent: curl/8.5.0", "Idempotency-Key: a"), 303, "Location: "+address)
}

func TestEachLostAnswerIsFoundByItsRetry(t *testing.T) {
	m := newMarket(t)
	var served atomic.Int32
	m.sell("/item", func(out http.ResponseWriter, _ *http.Request) {
		if served.Add(1) <= 2 {
			out.WriteHeader(http.StatusInternalServerError)
		}
	})
	m.start()
	for _, id := range []string{"a", "b"} {
		m.gets(m.ask("GET", "/item", "", "Idempotency-Key: "+id), 500)
		m.awaitKind(id, buyer.Undelivered)
	}
	m.gets(m.ask("GET", "/item", "", "Idempotency-Key: c"), 200)
	m.gets(m.ask("GET", "/item", ""), 200)
	m.gets(m.ask("GET", "/item", ""), 200)
	m.expectPayments(3)
}

func TestTheWordsOfA402ReachTheCaller(t *testing.T) {
	m := newMarket(t)
	m.paths.HandleFunc("/credits", func(out http.ResponseWriter, _ *http.Request) {
		http.Error(out, "top up your credits", http.StatusPaymentRequired)
	})
	const turnedDown = `{"x402Version": 1, "error": "payer is blocked", "accepts": [{}]}`
	m.paths.Handle("/v1", fault.Node(m.box.Seller(), fault.Paid(fault.HTTPStatus(402, turnedDown))))
	m.start()
	m.gets(m.ask("GET", "/credits", ""), 402, "Buyer-Kind: refused").says(t, "response.body", "top up")
	m.expect(bearing(m.token, request(nil, "POST", "/mcp", toolCall("fetch", fetchOf("a", m.origin+"/credits")))), 200).
		says(t, "result.structuredContent.response.body", "top up")
	m.gets(m.ask("GET", "/v1", "", "Idempotency-Key: b"), 402, "Buyer-Reason: payer is blocked")
	must(0, m.box.Advance(400))
	m.awaitKind("b", buyer.Expired)
}

func TestATextThatIsCutInACharacterStaysText(t *testing.T) {
	for cut, want := range map[string]string{"hé\xc3": "hé", "a\xf0\x9f\x98": "a", "hé": "hé", "\xff\xc3": "\xff\xc3", "a\xff": "a\xff"} {
		if got := wholeCharacters([]byte(cut)); string(got) != want {
			t.Errorf("%q: got %q, want %q", cut, got, want)
		}
	}
}

// streaming sells a stream that sends "first", and "last" once it is released.
func (m *market) streaming(path string) (release func()) {
	released := make(chan struct{})
	m.sell(path, func(out http.ResponseWriter, r *http.Request) {
		fmt.Fprint(out, "first")
		must(0, http.NewResponseController(out).Flush())
		select {
		case <-released:
			fmt.Fprint(out, "last")
		case <-r.Context().Done():
		}
	})
	return sync.OnceFunc(func() { close(released) })
}

func readFirst(t *testing.T, response *http.Response) {
	t.Helper()
	first := make([]byte, len("first"))
	if _, err := io.ReadFull(response.Body, first); err != nil || string(first) != "first" {
		t.Fatalf("%d %q, %v", response.StatusCode, first, err)
	}
}

func TestACallerThatHangsUpLosesNothingAndItsRetryPaysNothing(t *testing.T) {
	for name, headers := range map[string][]string{"with a key": {"Idempotency-Key: a"}, "with none": nil} {
		for _, when := range []string{"while it streams", "once it has landed", "after a restart"} {
			t.Run(name+" "+when, func(t *testing.T) {
				m := newMarket(t)
				release := m.streaming("/stream")
				m.start()
				ctx, hangUp := context.WithCancel(t.Context())
				response := must(m.RoundTrip(m.ask("POST", "/stream", "prompt", headers...).WithContext(ctx))) //nolint:bodyclose // the next line does
				defer response.Body.Close()
				readFirst(t, response)
				hangUp()
				id := response.Header.Get("Buyer-Id")
				time.Sleep(300 * time.Millisecond) // as a client pauses before its retry
				if when == "while it streams" {
					time.AfterFunc(300*time.Millisecond, release)
				} else {
					release()
					m.awaitKind(id, buyer.Landed)
				}
				if when == "after a restart" {
					m.stop()
					m.start()
				}
				if body := m.gets(m.ask("POST", "/stream", "prompt", headers...), 200, "Buyer-Id: "+id); body != "firstlast" {
					t.Error(body)
				}
				m.expectPayments(1)
				if headers == nil { // now that it has its answer, the same request is a new one
					m.gets(m.ask("POST", "/stream", "prompt"), 200, "Buyer-Stored-At: ")
					m.expectPayments(2)
				}
			})
		}
	}
}

func TestASellerThatNeverEndsIsCutOffAndItsPartIsCalledAPart(t *testing.T) {
	m := newMarket(t)
	m.config.Timeout = 6 * time.Second
	m.streaming("/stream")
	m.start()
	response := must(m.RoundTrip(m.ask("GET", "/stream", "", "Idempotency-Key: a"))) //nolint:bodyclose // the next line does
	defer response.Body.Close()
	readFirst(t, response)
	if rest, err := io.ReadAll(response.Body); err == nil {
		t.Errorf("it ended as if it were whole, after %q", rest)
	}
	m.awaitKind("a", buyer.Undelivered)
	m.expect(bearing(m.token, request(nil, "POST", "/mcp", toolCall("fetch", fetchOf("a", m.origin+"/stream")))), 200,
		"result.structuredContent.kind=undelivered", "result.structuredContent.response.partial=true", "result.structuredContent.response.body=first")
	m.expectPayments(1)
}

func TestARejectionComesAtOnceInTheSellersWords(t *testing.T) {
	m := newMarket(t)
	const words = `{"error":"field 'query' is required"}`
	m.paths.Handle("/v2/memo", fault.Node(m.box.Seller(), fault.Paid(fault.HTTPStatus(400, words))))
	m.start()
	m.gets(m.ask("POST", "/v2/memo", "{}", "Idempotency-Key: a"), 400, "Buyer-Kind: pending", "Buyer-Paid-Raw: 0").says(t, "error", "'query' is required")
	m.expect(bearing(m.token, request(nil, "POST", "/mcp", toolCall("fetch", fetchOf("b", m.origin+"/v2/memo")))), 200,
		"result.structuredContent.kind=pending", "result.structuredContent.response.status=400").says(t, "result.structuredContent.response.body", "is required")
	must(0, m.box.Advance(400))
	m.awaitKind("a", buyer.Expired)
	m.awaitKind("b", buyer.Expired)
}

func TestAnAnswerWaitsForNoReceiptAndTheReceiptFollowsAcrossAStop(t *testing.T) {
	var final atomic.Bool
	m := newMarket(t, fault.On(fault.Method("getTransaction").While(func() bool { return !final.Load() }), fault.HTTPStatus(503, "")))
	m.options.receiptGrace = time.Millisecond
	events := m.listen(nil)
	m.start()
	for range 2 {
		m.gets(m.ask("GET", "/v2", "", "Idempotency-Key: a"), 200, "Buyer-Kind: delivered", "Buyer-Paid-Raw: 10000").has(t, "goods=paid for")
		m.expect(bearing(m.token, request(nil, "POST", "/mcp", toolCall("fetch", fetchOf("b", m.origin+"/v2")))), 200,
			"result.structuredContent.kind=delivered", "result.structuredContent.paid_raw=10000").says(t, "result.structuredContent.next", "Done")
	}
	m.expect(bearing(m.token, request(nil, "GET", "/v1/purchases/a", "")), 200, "kind=delivered")
	m.stop()
	// As if the server had been killed between storing b's body and recording that.
	must(m.options.Buyer.Home().Journal.Apply(t.Context(), payment.Key{Agent: "carol", ID: "b"}, payment.Replied{Attempt: 1}))
	final.Store(true)
	m.start()
	for landed := map[string]bool{}; len(landed) < 2; {
		landed[(<-events).has(t, "data.kind=landed", "data.paid_raw=10000").at("data.id")] = true
	}
	m.expectPayments(2)
}

func TestAQuoteForAURLSignsAndRecordsNothing(t *testing.T) {
	for _, allowBuy := range []bool{false, true} {
		t.Run(fmt.Sprint("buying ", allowBuy), func(t *testing.T) {
			m := newMarket(t)
			m.options.AllowBuy = allowBuy
			s := m.overStdio()
			quote := func(path, more string) document {
				return s.call("quote", fmt.Sprintf(`{"url": %q%s}`, m.origin+path, more))
			}
			quote("/v2", "").has(t, "fits=true", "total_raw=10000").says(t, "offers", `"payable":true`).says(t, "description", "Test goods")
			quote("/v2", `, "budget_raw": 1`).has(t, "fits=false").says(t, "offers", `"payable":false,"field":"price_raw","reason":"price_raw`)
			quote("/free", "").says(t, "next", "no payment")
			quote("/v2", `, "method": "G T"`).fails(t, "method")
			s.call("quote", `{"url": "https://other.example/"}`).has(t, "refusal.field=store")
			if allowBuy {
				quote("/v2", `, "ask": "beans"`).fails(t, "not both")
				m.configure(func(s string) string { return s + "[[allow]]\nstore = 'dev3pack-cafe'\n" })
				s.call("quote", `{"ask": "beans"}`).has(t, "total_raw=1500000")
			}
			if log := must(m.options.Buyer.Log(1)); len(log) > 0 {
				t.Errorf("recorded: %v", log)
			}
			m.expectPayments(0)
		})
	}
}

func TestARepeatSaysThatItsAnswerWasRemoved(t *testing.T) {
	m := newMarket(t)
	m.start()
	m.gets(m.ask("GET", "/v2", "", "Idempotency-Key: a"), 200)
	m.awaitKind("a", buyer.Landed)

	// A server removes old answers as it starts, with no request.
	old := time.Now().AddDate(0, 0, -31)
	stored := must(filepath.Glob(filepath.Join(m.config.Home, "bodies", "*")))[0]
	must(0, os.Chtimes(stored, old, old))
	stop := newService(m.options.Options).keepTidying(t.Context())
	for _, err := os.Stat(stored); err == nil; _, err = os.Stat(stored) {
		time.Sleep(10 * time.Millisecond)
	}
	stop()

	for range 2 {
		m.gets(m.ask("GET", "/v2", "", "Idempotency-Key: a"), 502, "Buyer-Kind: undelivered").
			says(t, "error.message", "has been removed")
	}
	m.expectPayments(1)
}
