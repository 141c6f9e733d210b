package web

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

var aPayment = http.Header{"Payment-Signature": {"e30="}}

func sellerOf(t *testing.T, method, body string, seller http.HandlerFunc) *Seller {
	server := httptest.NewServer(seller)
	t.Cleanup(server.Close)
	request, err := NewRequest(method, server.URL, nil, []byte(body))
	if err != nil {
		t.Fatal(err)
	}
	return &Seller{Request: request, Transport: server.Client().Transport, MaxBody: 1000}
}

func TestAPaidRequestLeavesOnce(t *testing.T) {
	for method, body := range map[string]string{"GET": "", "HEAD": "", "POST": "order", "PUT": ""} {
		var paid atomic.Int32
		e := sellerOf(t, method, body, func(w http.ResponseWriter, r *http.Request) {
			if got, _ := io.ReadAll(r.Body); string(got) != body || r.TransferEncoding != nil {
				t.Errorf("%s: body %q, encoded %q", method, got, r.TransferEncoding)
			}
			if r.Header.Get("Payment-Signature") != "" {
				paid.Add(1)
				panic(http.ErrAbortHandler)
			}
			w.WriteHeader(http.StatusPaymentRequired)
		})
		in, first := e.send(t.Context(), e.Request, nil)
		in.close() // leaves a connection to be reused
		if _, err := e.send(t.Context(), e.Request, aPayment); first != nil || err == nil || paid.Load() != 1 {
			t.Errorf("%s: the seller saw %d payments; errors %v, %v", method, paid.Load(), first, err)
		}
	}
}

func TestARedirectIsAnAnswer(t *testing.T) {
	e := sellerOf(t, "GET", "", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			t.Error("the redirect was followed")
		}
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	})
	if r, err := e.send(t.Context(), e.Request, aPayment); err != nil || r.Status != http.StatusTemporaryRedirect {
		t.Errorf("%d, %v", r.Status, err)
	}
}

func TestABodyEndsAtTheLimit(t *testing.T) {
	for size, whole := range map[int]bool{1000: true, 1001: false} {
		e := sellerOf(t, "GET", "", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, size)) })
		in, err := e.send(t.Context(), e.Request, nil)
		if err != nil {
			t.Fatal(err)
		}
		var body bytes.Buffer
		if err := in.copyTo(&body, e.MaxBody); (err == nil) != whole || body.Len() != 1000 {
			t.Errorf("%d bytes gave %d, %v", size, body.Len(), err)
		}
	}
}

func TestSecretsAreBoundAndNeverShown(t *testing.T) {
	request := func(url, token, body string) Request {
		r, err := NewRequest("post", url, http.Header{"x-key": {"Bearer " + token}}, []byte(body))
		if err != nil {
			t.Fatal(err)
		}
		return r.Bind([]byte("of the home"), "")
	}
	r := request("https://ann:SECRET-1@Shop.Example:443/a?key=SECRET%2F2", "SECRET-3", "SECRET-4")
	if shown := r.String() + r.redact(" SECRET-1 SECRET/2 SECRET%2F2 SECRET-3 SECRET-4"); shown != "POST https://shop.example/a?… *** *** *** *** ***" {
		t.Error(shown)
	}
	if same := request(" https://ann:fresh@shop.example/a?key=SECRET%2F2#top", "fresh", "SECRET-4"); same.Binding() != r.Binding() {
		t.Error("another spelling, or a fresh token, is another request")
	}
	saved, _ := r.seal([]byte(`"SECRET"`))
	if e, err := r.unseal(saved); string(e) != `"SECRET"` || strings.Contains(string(saved), "SECRET") {
		t.Errorf("%s gave %+v, %v", saved, e, err)
	}
	for _, other := range []Request{
		r.Bind([]byte("of another home"), ""),
		r.Bind([]byte("of the home"), r.BindingV1()),
		request("https://ann:SECRET-1@shop.example/A?key=SECRET%2F2", "SECRET-3", "SECRET-4"),
		request("https://ann:SECRET-1@shop.example/a?key=other", "SECRET-3", "SECRET-4"),
		request("https://ann:SECRET-1@shop.example/a?key=SECRET%2F2", "SECRET-3", "other"),
	} {
		if _, err := other.unseal(saved); err == nil || other.Binding() == r.Binding() {
			t.Errorf("%+v passes for the same request", other)
		}
	}
	for url, header := range map[string]http.Header{
		"ftp://SECRET@x/": nil, "http://x/%SECRET": nil, "http://x/1": {"A": {"SECRET\r\nB: c"}}, "http://x/2": {"x-payment": {"SECRET"}},
	} {
		if _, err := NewRequest("", url, header, nil); err == nil || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestTheBuyerNamesItselfUnlessTheCallerDoes(t *testing.T) {
	var got string
	e := sellerOf(t, "GET", "", func(_ http.ResponseWriter, r *http.Request) { got = r.UserAgent() })
	for _, want := range []string{"pinbuy/", "mine/1"} {
		if _, err := e.send(t.Context(), e.Request, nil); err != nil || !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q (%v)", got, want, err)
		}
		e.Request.header.Set("User-Agent", "mine/1")
	}
}
