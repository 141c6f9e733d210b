package web

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/pinbuy/pinbuy/internal/remote"
	"github.com/pinbuy/pinbuy/internal/text"
)

// Limits on a request, in bytes.
const (
	MaxRequestBody = 8 << 20
	maxPath        = 1800
)

// ErrTooLarge is the error for a request whose body is longer than MaxRequestBody.
var ErrTooLarge = fmt.Errorf("the request's body has more than %d bytes", MaxRequestBody)

// A Request is an HTTP request that may have to be paid for. Its query, user
// info, headers and body may be secrets: they go to the seller, and everywhere
// else only as part of its binding.
type Request struct {
	method string
	url    *url.URL
	header http.Header
	body   []byte

	binding // zero until Bind
}

// NewRequest checks a request. Its errors repeat nothing that may be secret.
func NewRequest(method, rawURL string, header http.Header, body []byte) (Request, error) {
	u, err := url.Parse(strings.TrimSpace(rawURL))
	method = strings.ToUpper(cmp.Or(strings.TrimSpace(method), http.MethodGet))
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		malformed := errors.New("the URL must look like https://host/path")
		return Request{}, text.WithRemedy(malformed, "for a solana: link use `buyer pay`")
	case len(u.Host)+len(u.EscapedPath()) > maxPath:
		return Request{}, fmt.Errorf("the URL's host and path have more than %d bytes", maxPath)
	case !isToken(method) || len(method) > 32:
		return Request{}, fmt.Errorf("%s is not an HTTP method", text.Quote(method))
	case len(body) > MaxRequestBody:
		return Request{}, ErrTooLarge
	}
	r := Request{method: method, url: u, header: http.Header{}, body: body}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			if !isToken(name) || strings.ContainsAny(value, "\r\n\x00") {
				return Request{}, errors.New("a header has a character that HTTP does not allow, such as a line break")
			}
			r.header.Add(name, strings.TrimSpace(value))
		}
	}
	if r.header["Payment-Signature"] != nil || r.header["X-Payment"] != nil || carriesCredential(r.header) {
		return Request{}, errors.New("the request already carries a payment, which the journal lacks; remove that header")
	}
	if password, _ := u.User.Password(); u.User != nil && r.header.Get("Authorization") == "" {
		r.header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password)))
	}
	u.Path, u.Fragment, u.RawFragment = cmp.Or(u.Path, "/"), "", ""
	return r, nil
}

// isToken reports whether s can be a method or a header's name.
func isToken(s string) bool {
	forbidden := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r) }
	return s != "" && !strings.ContainsFunc(s, forbidden)
}

// Origin names the seller.
func (r Request) Origin() string { return text.Origin(r.url) }

// Resource names what is bought: the method and the path.
func (r Request) Resource() string { return r.method + " " + r.url.EscapedPath() }

// String is the request as far as it is safe to show and to keep.
func (r Request) String() string {
	shown := r.method + " " + r.Origin() + r.url.EscapedPath()
	if r.url.RawQuery != "" {
		shown += "?…"
	}
	return shown
}

// redact removes the request's secrets, and the words of its body, from a seller's
// text that is to be recorded.
func (r Request) redact(said string) string {
	return r.secrets(string(r.body[:min(len(r.body), maxDemand)])).Hide(said)
}

// HideKeys removes the secrets of the URL and the headers from a seller's text that
// is only shown to the caller. The body's words stay, since an error is often about them.
func (r Request) HideKeys(said string) string { return r.secrets().Hide(said) }

// keyName matches the names under which a header or a query gives a credential.
var keyName = regexp.MustCompile(`(?i)(auth|authorization|cookie|key|password|secret|token)$`)

// hasKeyIn reports whether a seller's text repeats a credential of the request. It is
// narrower than redact, since a seller may well repeat an order's number or an address.
func (r Request) hasKeyIn(said string) bool {
	const shortestKey = 8
	if said == "" {
		return false
	}
	password, _ := r.url.User.Password()
	keys := []string{password}
	for _, named := range []map[string][]string{r.header, r.url.Query()} {
		for name, values := range named {
			if keyName.MatchString(name) && name != "Idempotency-Key" {
				keys = append(keys, strings.Fields(strings.Join(values, " "))...) // "Bearer" is too short to count
			}
		}
	}
	return slices.ContainsFunc(keys, func(key string) bool {
		address, _ := text.Address(key)
		repeated := strings.Contains(said, key) || strings.Contains(said, url.QueryEscape(key))
		return repeated && len(key) >= shortestKey && address.IsZero()
	})
}

// secrets leaves out a value that is too short to be one, which would only garble the text.
func (r Request) secrets(keys ...string) remote.Secrets {
	for name, values := range r.header {
		if strings.HasPrefix(name, "Accept") || name == "Content-Type" {
			continue
		}
		for _, value := range values {
			token := value[strings.LastIndexByte(value, ' ')+1:] // without its "Bearer"
			keys = append(keys, value, token)
		}
	}
	private := &url.URL{User: r.url.User, RawQuery: r.url.RawQuery}
	return remote.SecretsOf(private, remote.Short, slices.DeleteFunc(keys, remote.Short)...)
}
