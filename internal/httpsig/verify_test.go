package httpsig

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
)

const testOrigin = "https://buyer.example"

var (
	epoch    = time.Unix(1_700_000_000, 0)
	order    = []byte(`{"id":"a1","ask":"one espresso","budget_raw":2000000}`)
	seedKey  = solana.PrivateKey(ed25519.NewKeyFromSeed(make([]byte, 32)))
	solAgent = must(NewSolanaSigner(wallet.FromPrivate(seedKey), pin.Devnet))
	ethAgent = must(NewEthereumSigner(fmt.Sprintf("%064x", 1), 1))
)

func newVerifier(nonces Nonces) *Verifier {
	return must(NewVerifier(Options{
		Origin: testOrigin, Trusted: []KeyID{solAgent.KeyID(), ethAgent.KeyID()}, Nonces: nonces,
		Legacy: true, Now: func() time.Time { return epoch },
	}))
}

// signedOrder returns a signed purchase as a server would receive it.
func signedOrder(tb testing.TB, s *Signer, origin string) *http.Request {
	tb.Helper()
	r := must(http.NewRequest(http.MethodPost, origin+"/v1/purchases", nil))
	r.RequestURI = "/v1/purchases"
	r.Header.Set("Content-Type", "application/json")
	if err := s.Sign(r, order, epoch); err != nil {
		tb.Fatal(err)
	}
	return r
}

func TestAlteredRequests(t *testing.T) {
	input := func(pattern, with string) func(*http.Request) {
		return func(r *http.Request) {
			r.Header.Set("Signature-Input", regexp.MustCompile(pattern).ReplaceAllString(r.Header.Get("Signature-Input"), with))
		}
	}
	header := func(name, value string) func(*http.Request) {
		return func(r *http.Request) { r.Header.Set(name, value) }
	}
	var manyComponents, manyParams string
	for i := range 32 {
		manyComponents += fmt.Sprintf(`"h%d" `, i)
		manyParams += fmt.Sprintf(";p%d", i)
	}
	cases := []struct {
		name  string
		alter func(*http.Request)
		want  Reason
	}{
		{"no signature", func(r *http.Request) { r.Header.Del("Signature") }, signatureMissing},
		{"long header", header("Signature", strings.Repeat("a", maxHeaderBytes+1)), signatureTooLarge},
		{"many components", input(`\(`, "("+manyComponents), signatureTooLarge},
		{"many parameters", input(`$`, manyParams), signatureTooLarge},
		{"many signatures", func(r *http.Request) {
			for _, name := range []string{"Signature", "Signature-Input"} {
				for i := range maxSignatures {
					r.Header.Add(name, fmt.Sprint("s", i, r.Header.Get(name)))
				}
			}
		}, signatureTooLarge},
		{"syntax", input(`\)`, ""), signatureInputInvalid},
		{"other label", input(`^request`, "other"), signatureInputInvalid},
		{"repeated component", input(`\(`, `("@path" `), signatureInputInvalid},
		{"component parameter", input(`"content-type"`, `"content-type";sf`), signatureInputInvalid},
		{"unknown component", input(`\(`, `("@status" `), signatureInputInvalid},
		{"absent header", func(r *http.Request) { r.Header.Del("Content-Type") }, signatureInputInvalid},
		{"not ASCII", header("Content-Type", "café"), signatureInputInvalid},
		{"absolute target", func(r *http.Request) { r.RequestURI = testOrigin + r.RequestURI }, signatureInputInvalid},
		{"unknown tag", input(`tag=".*"`, `tag=""`), noAcceptableSignature},
		{"keyid in capitals", input(`keyid="[a-z]`, `keyid="E`), invalidKeyID},
		{"other algorithm", input(`$`, `;alg="hmac-sha256"`), unsupportedAlgorithm},
		{"decimal time", input(`created=\d+`, "$0.0"), invalidTime},
		{"time as text", input(`created=(\d+)`, `created="$1"`), invalidTime},
		{"empty window", input(`expires=\d+`, "expires=1700000000"), invalidTime},
		{"numeric nonce", input(`nonce="\w+"`, "nonce=1"), invalidNonce},
		{"long nonce", input(`nonce="`, "${0}"+strings.Repeat("a", maxNonceBytes)), invalidNonce},
		{"scheme uncovered", input(`"@scheme" `, ""), insufficientCoverage},
		{"method", func(r *http.Request) { r.Method = http.MethodPut }, badSignature},
		{"path respelt", func(r *http.Request) { r.RequestURI = "/v1/%70urchases" }, badSignature},
		{"content type", header("Content-Type", "text/plain"), badSignature},
		{"parameter added", input(`$`, ";mode=1"), badSignature},
		{"short signature", header("Signature", "request=:AAAA:"), badSignature},
	}
	for _, s := range []*Signer{solAgent, ethAgent} {
		for _, c := range cases {
			t.Run(string(s.profile)+"/"+c.name, func(t *testing.T) {
				v, genuine := newVerifier(new(memoryNonces)), signedOrder(t, s, testOrigin)
				altered := genuine.Clone(t.Context())
				c.alter(altered)
				if got := verdict(v.Verify(altered, order)); got != c.want {
					t.Errorf("got %s, want %s", got, c.want)
				}
				if key, err := v.Verify(genuine, order); key != s.KeyID() {
					t.Errorf("the genuine request then fails: %v", err)
				}
			})
		}
	}
}

func TestOnlyTrustedKeysPass(t *testing.T) {
	for s, want := range map[*Signer]Reason{
		must(NewEthereumSigner(fmt.Sprintf("%064x", 2), 1)):                                  principalNotAllowed,
		must(NewEthereumSigner(fmt.Sprintf("%064x", 1), 10)):                                 unsupportedChain,
		must(NewSolanaSigner(wallet.FromPrivate(solana.NewWallet().PrivateKey), pin.Devnet)): principalNotAllowed,
		must(NewSolanaSigner(wallet.FromPrivate(seedKey), pin.Mainnet)):                      unsupportedChain,
	} {
		if got := verdict(newVerifier(new(memoryNonces)).Verify(signedOrder(t, s, testOrigin), order)); got != want {
			t.Errorf("%s: got %s, want %s", s.KeyID(), got, want)
		}
	}
}

func TestTheOriginDecidesAndNotTheHostHeader(t *testing.T) {
	for signedFor, want := range map[string]Reason{
		"HTTPS://Buyer.Example:443": accepted, "https://other.example": badSignature,
		"http://buyer.example": badSignature, "https://buyer.example:8443": badSignature,
	} {
		r := signedOrder(t, ethAgent, signedFor)
		r.Header.Set("X-Forwarded-Host", r.Host)
		if got := verdict(newVerifier(new(memoryNonces)).Verify(r, order)); got != want {
			t.Errorf("%s: got %s, want %s", signedFor, got, want)
		}
	}
}

func TestOriginsAsTyped(t *testing.T) {
	for typed, want := range map[string]origin{
		"\tHTTPS://Buyer.Example:443/\r\n": {"https", "buyer.example"}, "http://[::1]:80": {"http", "[::1]"},
		"http://buyer.example:443": {"http", "buyer.example:443"},
		"":                         {}, "buyer.example": {}, "ftp://a.example": {}, "https://a.example/mcp": {}, "https://u:p@a.example": {},
		"https://a.example?q": {}, "https://café.example": {}, "http://a.example:0": {},
	} {
		var got origin
		if v, err := NewVerifier(Options{Origin: typed, Nonces: new(memoryNonces)}); err == nil {
			got = v.origin
		}
		if got != want {
			t.Errorf("%q: got %v, want %v", typed, got, want)
		}
	}
}

func TestALaterSignatureMayPass(t *testing.T) {
	r, stranger := signedOrder(t, ethAgent, testOrigin), signedOrder(t, ethAgent, "https://other.example")
	for _, name := range []string{"Signature", "Signature-Input"} {
		r.Header[name] = []string{"other-" + stranger.Header.Get(name), r.Header.Get(name)}
	}
	v := newVerifier(new(memoryNonces))
	for _, want := range []Reason{accepted, badSignature} { // the first one's failure is reported
		if got := verdict(v.Verify(r, order)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestBothERC8128FormsShareTheirNonces(t *testing.T) {
	current := signedOrder(t, ethAgent, testOrigin)
	legacy := current.Clone(t.Context())
	params := strings.NewReplacer("request=", "", "eip155:1:0x7e5f", "erc8128:1:0x7E5F", `;tag="erc8128"`, "").
		Replace(current.Header.Get("Signature-Input"))
	m := newMessage(origin{"https", "buyer.example"}, legacy, legacy.RequestURI, order)
	signature := must(ethAgent.sign(must(m.base(currentProfile.required(m), params))))
	legacy.Header.Set("Signature-Input", "eth="+params)
	legacy.Header.Set("Signature", "eth=:"+base64.StdEncoding.EncodeToString(signature)+":")

	v := newVerifier(new(memoryNonces))
	if a, b := verdict(v.Verify(legacy, order)), verdict(v.Verify(current, order)); a != accepted || b != NonceReused {
		t.Errorf("got %s, then %s", a, b)
	}
}

type brokenStore struct{}

func (brokenStore) Spend(Nonce, int64) error { return errors.New("/home/operator is full") }

func TestFailuresOverHTTP(t *testing.T) {
	for _, c := range []struct {
		reason    Reason
		header    http.Header
		status    int
		challenge string
	}{
		{signatureMissing, http.Header{}, 401, `ERC8128 error="signature_missing"`},
		{signatureInputInvalid, http.Header{"Signature": {"("}, "Signature-Input": {"("}}, 400, ""},
		{cannotVerify, signedOrder(t, solAgent, testOrigin).Header, 503, ""},
	} {
		_, err := newVerifier(brokenStore{}).Verify(&http.Request{Method: http.MethodPost, RequestURI: "/v1/purchases", Header: c.header}, order)
		failure, _ := errors.AsType[*Failure](err)
		w := httptest.NewRecorder()
		failure.Respond(w)
		var problem struct{ Reason Reason }
		if json.Unmarshal(w.Body.Bytes(), &problem) != nil || problem.Reason != c.reason || w.Code != c.status ||
			w.Header().Get("WWW-Authenticate") != c.challenge || w.Header().Get("Content-Type") != "application/problem+json" {
			t.Errorf("%s: got %d %v %s", c.reason, w.Code, w.Header(), w.Body)
		}
		if strings.Contains(w.Body.String(), "/home") || strings.Contains(err.Error(), "/home") != (c.reason == cannotVerify) {
			t.Errorf("the cause belongs in the log only: sent %s, logged %v", w.Body, err)
		}
	}
}

func TestClientSignsEachRequestAndFollowsNoRedirect(t *testing.T) {
	server := httptest.NewUnstartedServer(nil)
	v := must(NewVerifier(Options{
		Origin: "http://" + server.Listener.Addr().String(), Trusted: []KeyID{solAgent.KeyID(), ethAgent.KeyID()},
		Nonces: new(memoryNonces),
	}))
	server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := must(io.ReadAll(r.Body))
		key, err := v.Verify(r, body)
		if r.URL.Path == "/moved" {
			w.Header().Set("Location", "/")
			w.WriteHeader(http.StatusTemporaryRedirect)
		}
		fmt.Fprint(w, key, err, r.RequestURI, string(body))
	})
	server.Start()
	defer server.Close()

	for _, s := range []*Signer{solAgent, ethAgent} {
		for target, body := range map[string]string{"/": "", "/v1/a%2Fb?z=red%20hat&a=1": "", "/mcp?": "{}", "/moved": ""} {
			r := must(http.NewRequest(http.MethodPost, server.URL+target, strings.NewReader(body)))
			response, err := s.Client(server.Client().Transport).Do(r)
			if err != nil {
				t.Fatal(err)
			}
			got := string(must(io.ReadAll(response.Body)))
			response.Body.Close()
			if want := fmt.Sprint(s.KeyID(), nil, target, body); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	}
}

func BenchmarkVerify(b *testing.B) {
	for _, s := range []*Signer{ethAgent, solAgent} {
		b.Run(string(s.profile), func(b *testing.B) {
			requests := make([]*http.Request, b.N)
			for i := range requests {
				requests[i] = signedOrder(b, s, testOrigin)
			}
			v := newVerifier(new(memoryNonces))
			b.ReportAllocs()
			b.ResetTimer()
			for _, r := range requests {
				if _, err := v.Verify(r, order); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "requests/s")
		})
	}
}
