package text

import (
	"net/url"
	"strings"
)

// Origin returns the one spelling of a URL's scheme, host and port: in lower
// case, and without a default port.
func Origin(u *url.URL) string {
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
}
