package server

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pinbuy/pinbuy/pin"
)

// A recordingNet resolves from a script and records dials. It touches no network.
type recordingNet struct {
	answers         []string // one a lookup, addresses apart by spaces; the last repeats
	lookups, dialed []string
}

var errRecorded = errors.New("recorded, not connected")

func (f *recordingNet) LookupNetIP(ctx context.Context, _, host string) ([]netip.Addr, error) {
	answer := f.answers[min(len(f.lookups), len(f.answers)-1)]
	f.lookups = append(f.lookups, host)
	if answer == "unknown" {
		return nil, &net.DNSError{Name: host, IsNotFound: true}
	}
	var found []netip.Addr
	for addr := range strings.FieldsSeq(answer) {
		found = append(found, netip.MustParseAddr(addr))
	}
	return found, ctx.Err()
}

func (f *recordingNet) DialContext(_ context.Context, _, address string) (net.Conn, error) {
	f.dialed = append(f.dialed, address)
	return nil, errRecorded
}

func fake(answers ...string) (URLGuard, *recordingNet) {
	f := &recordingNet{answers: answers}
	return URLGuard{Resolver: f, Dialer: f}, f
}

func get(c *http.Client, url string) error {
	response, err := c.Get(url)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func refusal(t *testing.T, err error) *pin.Refusal {
	t.Helper()
	r, ok := errors.AsType[*pin.Refusal](err)
	if !ok || r.Field != pin.FieldRPCURL || r.Asked.String() != "a public https URL" || r.Note == "" {
		t.Fatalf("got %v, want a refusal on rpc_url", err)
	}
	return r
}

var notPublicAddresses = strings.Fields(`
	127.0.0.1 127.255.255.254 0.0.0.0 0.0.0.1 ::1 ::
	10.0.0.8 172.16.0.1 172.31.255.254 192.168.4.20 169.254.169.254 fc00::1 fd00::1 fe80::1 224.0.0.1 ff02::1
	100.64.0.1 198.18.0.1 240.0.0.1 255.255.255.255 64:ff9b::7f00:1 2002:7f00:1:: ::ffff:127.0.0.1 ::127.0.0.1`)

func TestRow58LiteralForms(t *testing.T) {
	urls := []string{
		"", "node.example", "http://node.example/", "http://127.0.0.1:8899", "file:///etc/passwd", "wss://node.example/",
		"https:///", "https://:443/", "https:node.example",
		"https://node.example:0/", "https://node.example:65536/", "https://node.example:x/",
		"https://node.example/\r\nHost: a", "https://node\x00.example/", "https://node.example/\x7f",
		"https://good.example@127.0.0.1/", "https://user:password@node.example/",
		"https://localhost/", "https://LOCALHOST./", "https://a.localhost/", "https://localhost../", "https://./",
		"https://[fe80::1%25eth0]/", "https://[2606:4700::1111%25eth0]/",
		"https://2130706433/", "https://0x7f.1/", "https://0x7f000001/", "https://127.1/", "https://0177.0.0.1/", "https://127.0.0.1./",
		"https://１２７.０.０.１/", "https://ｌocalhost/",
	}
	for _, addr := range notPublicAddresses {
		urls = append(urls, "https://"+net.JoinHostPort(addr, "443")+"/", "https://"+strings.TrimSuffix(net.JoinHostPort(addr, ""), ":")+"/")
	}
	for _, url := range urls {
		t.Run(url, func(t *testing.T) {
			g, f := fake("8.8.8.8") // whatever falls through as a name is public
			_, err := g.Vet(t.Context(), url)
			_ = refusal(t, err)
			if err := get(g.Client(), url); err == nil || len(f.dialed) > 0 || len(f.lookups) > 0 {
				t.Errorf("the client got %v after looking up %v and dialling %v", err, f.lookups, f.dialed)
			}
		})
	}
}

func TestPublicURLsAreDialledByAddress(t *testing.T) {
	for url, want := range map[string][]string{
		"https://8.8.8.8/":                 {"8.8.8.8:443"},
		"https://[2606:4700::1111]:8899":   {"[2606:4700::1111]:8899"},
		"\tHTTPS://Node.Example./k?a=b \n": {"[2606:4700::1111]:443", "8.8.4.4:443"},
	} {
		g, f := fake("2606:4700::1111 ::ffff:8.8.4.4")
		vetted, err := g.Vet(t.Context(), url)
		if err != nil || vetted != strings.TrimSpace(url) || len(f.dialed) > 0 {
			t.Fatalf("%q: got %q, %v after dialling %v", url, vetted, err, f.dialed)
		}
		if err := get(g.Client(), vetted); !errors.Is(err, errRecorded) || !slices.Equal(f.dialed, want) {
			t.Errorf("%q: dialled %v, want %v: %v", url, f.dialed, want, err)
		}
	}
}

func TestRow59Answers(t *testing.T) {
	answers := []string{"unknown", ""}
	for _, addr := range notPublicAddresses {
		answers = append(answers, addr, "8.8.8.8 "+addr, addr+" 8.8.8.8")
	}
	for _, answer := range answers {
		g, f := fake(answer)
		_, err := g.Vet(t.Context(), "https://node.example/")
		for _, err := range []error{err, get(g.Client(), "https://node.example/")} {
			if r := refusal(t, err); r.Note != string(notPublic) || len(f.dialed) > 0 {
				t.Errorf("%q: note %q after dialling %v", answer, r.Note, f.dialed)
			}
		}
	}
}

func TestRow59Rebinding(t *testing.T) {
	g, f := fake("8.8.8.8", "8.8.4.4", "10.0.0.8")
	url, err := g.Vet(t.Context(), "https://node.example/")
	if err != nil {
		t.Fatal(err)
	}
	client := g.Client()
	if err := get(client, url); !errors.Is(err, errRecorded) {
		t.Fatal(err)
	}
	_ = refusal(t, get(client, url))
	if !slices.Equal(f.dialed, []string{"8.8.4.4:443"}) {
		t.Errorf("dialled %v", f.dialed)
	}
}

// toServer connects to the test's own loopback server, whatever is asked.
type toServer struct{ *httptest.Server }

func (s toServer) DialContext(ctx context.Context, network, _ string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, network, s.Listener.Addr().String())
}

func TestRow59Redirects(t *testing.T) {
	var arrivals atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "/node", http.StatusTemporaryRedirect)
			return
		}
		arrivals.Add(1)
	}))
	defer server.Close()
	g, _ := fake("8.8.8.8")
	g.Dialer, g.Roots = toServer{server}, x509.NewCertPool()
	g.Roots.AddCert(server.Certificate())
	client := g.Client()
	defer client.CloseIdleConnections()

	// The server's certificate is for example.com.
	if r := refusal(t, get(client, "https://example.com/moved")); r.Note != string(redirected) || arrivals.Load() != 0 {
		t.Errorf("note %q, %d arrivals", r.Note, arrivals.Load())
	}
	if err := get(client, "https://example.com/node"); err != nil || arrivals.Load() != 1 {
		t.Errorf("a direct request: %v, %d arrivals", err, arrivals.Load())
	}
}

func TestNoProxy(t *testing.T) {
	// net/http reads the proxy variables once a process, so a test cannot set them.
	if g, _ := fake(""); g.Client().Transport.(nodeTransport).Proxy != nil {
		t.Error("the client would use a proxy")
	}
}

func TestRefusalsShowNoSecret(t *testing.T) {
	const unusable = "text that is not a usable URL"
	for url, want := range map[string]string{
		"https://192.168.4.20/":                            "https://192.168.4.20/",
		"http://127.0.0.1:8899":                            "http://127.0.0.1:8899",
		"https://SECRET:SECRET@node.example/":              "https://node.example/",
		"https://10.0.0.8:8899/v2/SECRET?k=SECRET#SECRET":  "https://10.0.0.8:8899/",
		"http://node.example?SECRET":                       "http://node.example",
		"file:///SECRET":                                   "file:///",
		"https://user:SECRET/x@node.example/":              unusable,
		"user:SECRET@node.example":                         unusable,
		"node.example/SECRET":                              unusable,
		"https://8.8.8.8/" + strings.Repeat("SECRET", 400): unusable,
	} {
		g, _ := fake("8.8.8.8")
		_, err := g.Vet(t.Context(), url)
		saved, _ := json.Marshal(refusal(t, err))
		if !strings.Contains(string(saved), `"found":"`+want+`"`) || strings.Contains(string(saved), "SECRET") {
			t.Errorf("got %s, want %s", saved, want)
		}
	}
}

func TestACancelledLookupIsNoRefusal(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	g, _ := fake("8.8.8.8")
	if _, err := g.Vet(ctx, "https://node.example/"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
