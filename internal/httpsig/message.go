package httpsig

import (
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/dunglas/httpsfv"

	"github.com/pinbuy/pinbuy/internal/text"
)

// An origin is a scheme and an authority in RFC 9421's normal form.
type origin struct{ scheme, authority string }

func originOf(u *url.URL) (origin, error) {
	defaultPort, known := map[string]string{"http": "80", "https": "443"}[u.Scheme]
	if !known || u.Hostname() == "" || !printable(u.Host) {
		return origin{}, errors.New("it needs http:// or https:// and a host in ASCII")
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && (err != nil || port == 0) {
		return origin{}, errors.New("its port must be from 1 to 65535")
	}
	host := strings.TrimSuffix(strings.ToLower(u.Host), ":")
	return origin{u.Scheme, strings.TrimSuffix(host, ":"+defaultPort)}, nil
}

// A message is the part of a request that a signature can cover. The path and
// query are as sent: decoding them would let two requests share a signature.
type message struct {
	origin
	method, path, query string
	header              http.Header
	body                []byte
}

func newMessage(o origin, r *http.Request, target string, body []byte) message {
	path, query, _ := strings.Cut(target, "?")
	return message{o, r.Method, path, query, r.Header, body}
}

// base returns the bytes that are signed. params is the serialised member of
// Signature-Input that lists the components.
func (m message) base(components []string, params string) ([]byte, error) {
	b := make([]byte, 0, 2*len(params)+len(m.path)+len(m.query))
	for _, name := range components {
		value, ok := m.component(name)
		// A line break in a value could pose as another component.
		if !ok || !printable(value) {
			return nil, fmt.Errorf("the covered component %s is unknown, absent or not ASCII", text.Quote(name))
		}
		b = append(b, `"`+name+`": `+value+"\n"...)
	}
	return append(b, `"@signature-params": `+params...), nil
}

func (m message) component(name string) (value string, ok bool) {
	switch name {
	case "@scheme":
		return m.scheme, true
	case "@authority":
		return m.authority, true
	case "@method":
		return m.method, true
	case "@path":
		return m.path, true
	case "@query":
		return "?" + m.query, true
	}
	var lines []string
	for _, line := range m.header.Values(name) {
		lines = append(lines, strings.Trim(line, " \t"))
	}
	return strings.Join(lines, ", "), len(lines) > 0 && name == strings.ToLower(name)
}

func printable(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r > '~' || (r < ' ' && r != '\t') })
}

// digestMatches reports whether Content-Digest has a supported entry and all
// such entries match. A signature covers only the header, so this comparison
// is all that protects the body.
func (m message) digestMatches() bool {
	lines := m.header.Values("Content-Digest")
	if size(lines) > maxHeaderBytes {
		return false
	}
	digests, err := httpsfv.UnmarshalDictionary(lines)
	if err != nil {
		return false
	}
	matched := false
	for _, algorithm := range digests.Names() {
		var sum []byte
		switch algorithm {
		case "sha-256":
			sum = new(sha256.Sum256(m.body))[:]
		case "sha-512":
			sum = new(sha512.Sum512(m.body))[:]
		default:
			continue
		}
		if claimed, _ := byteSequence(digests, algorithm); !bytes.Equal(claimed, sum) {
			return false
		}
		matched = true
	}
	return matched
}
