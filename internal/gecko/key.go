package gecko

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
)

// KeyVariable is the environment variable that holds the key of a gated endpoint.
const KeyVariable = "GECKO_API_KEY"

// ErrKey is wrapped when the key is malformed, or an endpoint denies access.
var ErrKey = errors.New(KeyVariable)

// An apiKey is the bearer token of a gated endpoint.
type apiKey struct {
	token    string // empty if none is set
	withheld bool   // the connection is not one that may carry it
}

// keyFor tidies a key as people paste it, and decides whether endpoint may be sent it.
func keyFor(endpoint *url.URL, pasted string) (apiKey, error) {
	words := strings.Fields(strings.Trim(pasted, "\ufeff \t\r\n\"'"))
	if len(words) == 2 && strings.EqualFold(words[0], "Bearer") {
		words = words[1:]
	}
	token := strings.Join(words, " ")
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return apiKey{}, fmt.Errorf("%w holds a space or a character that no key has; set it to the key alone, which begins with gecko_sk_", ErrKey)
	}
	address, _ := netip.ParseAddr(endpoint.Hostname())
	private := endpoint.Scheme == "https" || address.IsLoopback() || endpoint.Hostname() == "localhost"
	return apiKey{token, token != "" && !private}, nil
}

func (k apiKey) sent() bool { return k.token != "" && !k.withheld }

// remedy says what to do when an endpoint denies access.
func (k apiKey) remedy() string {
	switch {
	case k.withheld:
		return KeyVariable + " is set, but is sent only over https or to loopback, so give Gecko's https URL"
	case k.sent():
		return "check the key in " + KeyVariable + ", and that it is enabled for this URL"
	default:
		return "if this endpoint needs a key, set " + KeyVariable
	}
}

// SendsKey reports whether requests carry a key.
func (c *Client) SendsKey() bool { return c.sessions.transport.key.sent() }
