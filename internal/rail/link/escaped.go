package link

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// binding are the parameters that change the payment. A link that loses its
// reference or memo on the way is still a valid link, and pays so that the
// merchant cannot find the payment.
var binding = []string{"amount", "spl-token", "reference", "memo"}

const plain = "a link with a plain & before each parameter"

// refuseGarbled refuses a link that was copied along with the escapes of a page,
// a JSON string or a shell, or in which a binding parameter would go unread.
// rest is all that follows "solana:".
func refuseGarbled(rest string) error {
	escapes := regexp.MustCompile(`(?i)&(?:amp%3B|#?\w+;)|\\(?:u0026|x26|[&?=])|[\^\x60]&`)
	if escape := escapes.FindString(rest); escape != "" {
		return refuseLink(plain, pin.Text("the escape "+escape),
			"it was copied with the escapes of a page's source or a shell, and a parameter would be lost; take them out")
	}

	beforeFragment, _, hasFragment := strings.Cut(rest, "#")
	_, query, _ := strings.Cut(beforeFragment, "?")
	pairs := strings.Split(query, "&")
	if hasFragment && strings.HasPrefix(pairs[len(pairs)-1], "memo=") {
		return refuseLink("a memo with # written as %23", pin.Text("a # in the memo"), "the memo would end there"+askAgain)
	}

	if err := refuseMisread(pairs); err != nil {
		return err
	}

	// What is left once each name that is read as it stands has been taken out
	// must not look like a binding parameter.
	word := regexp.MustCompile(`^[\w-]+$`)
	unread := []string{strings.Replace(rest, query, "", 1)}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		if word.MatchString(name) {
			pair = value
		}
		unread = append(unread, pair)
	}
	names := "(?:" + strings.Join(binding, "|") + ")"
	misplaced := `.{0,6}` + names + `(?:(?:\[|%5B)\d*(?:\]|%5D))?(?:\s|%20)*=` // as in ";memo=" or "reference[]="
	encoded := `%(?:25)?26(?:amp%3B)?` + names + `%(?:25)?3D`                  // as in "%26memo%3D"
	lookalike := regexp.MustCompile(`(?i)` + misplaced + `|` + encoded)
	for _, piece := range unread {
		if found := lookalike.FindString(piece); found != "" {
			return refuseLink(plain, pin.Text(text.Quote(found)), unreadParameter)
		}
	}
	return nil
}

// refuseMisread refuses a memo that ends at an & of its own, and a name that is a
// binding parameter's but for its letter case, a line break or other stray marks.
func refuseMisread(pairs []string) error {
	marks := regexp.MustCompile(`[^a-z]`)
	misspelt := regexp.MustCompile(`^(?:amp)*(?:amount|spltoken|reference|memo)s?$`)
	for i, pair := range pairs {
		written, _, hasValue := strings.Cut(pair, "=")
		name, err := url.QueryUnescape(written)
		if err != nil {
			name = written
		}
		switch {
		case !hasValue && pair != "" && i > 0 && strings.HasPrefix(pairs[i-1], "memo="):
			return refuseLink("a memo with & written as %26", pin.Text("an & in the memo"),
				"the memo would end there"+askAgain)
		case !slices.Contains(binding, name) && misspelt.MatchString(marks.ReplaceAllString(strings.ToLower(name), "")):
			return refuseLink(plain, pin.Text(text.Quote("&"+written+"=")), unreadParameter)
		}
	}
	return nil
}

const unreadParameter = "that parameter would not be read as the link is written" + askAgain
