package remote

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/pinbuy/pinbuy/internal/text"
)

// Secrets hides the keys that a client was given, for a server that echoes them.
type Secrets struct{ replacer *strings.Replacer }

// SecretsOf takes for a key any part of u but its host, and each of keys. Each
// run of letters and digits in them is hidden too, which holds however a server
// escapes the punctuation between. Parts for which harmless is true are left,
// since hiding "v2" or "mcp" would only garble messages; a password never is.
func SecretsOf(u *url.URL, harmless func(part string) bool, keys ...string) Secrets {
	password, _ := u.User.Password()
	certain := append([]string{password}, keys...)
	parts := slices.Concat(certain, strings.Split(u.Path, "/"), strings.Split(u.EscapedPath(), "/"))
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		value := pair[strings.Index(pair, "=")+1:]
		decoded, _ := url.QueryUnescape(value)
		parts = append(parts, value, decoded)
	}
	if u.User != nil {
		basic := base64.StdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password))
		parts = append(parts, u.User.Username(), u.User.String(), basic)
	}
	parts = append(parts, strings.FieldsFunc(strings.Join(parts, " "), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})...)
	slices.SortFunc(parts, func(a, b string) int { return cmp.Compare(len(b), len(a)) })

	var pairs []string
	for _, part := range parts {
		if part != "" && (!harmless(part) || slices.Contains(certain, part)) {
			pairs = append(pairs, part, "***")
		}
	}
	return Secrets{strings.NewReplacer(pairs...)}
}

// Short reports whether a part of a URL is too short to be a key.
func Short(part string) bool { return len(part) < 4 }

// Hide returns words without the secrets, and otherwise unchanged.
func (s Secrets) Hide(words string) string { return s.replacer.Replace(words) }

// Clean makes a server's words safe to print. Secrets go first, since shortening
// or escaping could leave part of one that no longer matches.
func (s Secrets) Clean(words string) string { return text.Line(s.Hide(words)) }

// Excerpt returns the start of a reply's body, cleaned and with its spacing closed up.
func (s Secrets) Excerpt(body []byte) string {
	const read, shown = 64 << 10, 200
	start := s.Hide(string(body))
	return text.Line(text.Cut(strings.Join(strings.Fields(text.Cut(start, read)), " "), shown))
}
