package link

import (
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

// refuseGarbled refuses a link that was copied along with the escapes of a page,
// a JSON string or a shell, or in which a binding parameter would go unread.
// rest is all that follows "solana:".
func refuseGarbled(rest string) error {
	const plain = "a link with a plain & before each parameter"
	escapes := regexp.MustCompile(`(?i)&(?:amp(?:;|%3B)|#0*38;|#x0*26;)|\\(?:u0026|x26|[&?=])`)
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

	// What is left once each name that is read as it stands has been taken out
	// must not look like a binding parameter.
	word := regexp.MustCompile(`^[\w-]+$`)
	unread := []string{strings.Replace(rest, query, "", 1)}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		otherCase := !slices.Contains(binding, name) && slices.Contains(binding, strings.ToLower(name))
		if word.MatchString(name) && !otherCase {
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
			return refuseLink(plain, pin.Text(text.Quote(found)), "that parameter would not be read as the link is written"+askAgain)
		}
	}
	return nil
}
