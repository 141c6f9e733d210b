package web

import (
	"net/http"
	"strings"
)

// maxChallenges bounds how many of a 402's challenges are read.
const maxChallenges = 64

// A challenge is one way to pay by MPP, the Machine Payments Protocol: the
// parameters of one WWW-Authenticate challenge whose scheme is Payment.
type challenge struct {
	// parameters are by their names in lower case. The seller's id vouches for the
	// values as they came, so they are echoed and never encoded again.
	parameters map[string]string
	flaw       string // why it cannot be read in full, or ""
}

// readChallenges returns the challenges of the scheme Payment. As in RFC 9110,
// section 11.6.1, they may come in several lines or in one, among other schemes.
func readChallenges(h http.Header) []challenge {
	var challenges []challenge
	for _, line := range h.Values("Www-Authenticate") {
		var inPayment bool
		// An item is a scheme, a parameter, or a scheme and its first parameter.
		for _, item := range splitList(line) {
			name, rest := cutToken(item)
			if !strings.HasPrefix(rest, "=") {
				inPayment = strings.EqualFold(name, "Payment") && len(challenges) < maxChallenges
				if inPayment {
					challenges = append(challenges, challenge{parameters: map[string]string{}})
				}
				name, rest = cutToken(rest)
			}
			if inPayment && name+rest != "" {
				challenges[len(challenges)-1].add(strings.ToLower(name), rest)
			}
		}
	}
	return challenges
}

// add takes a parameter's name and what follows it.
func (c *challenge) add(name, rest string) {
	written, hasValue := strings.CutPrefix(rest, "=")
	value, whole := unquote(strings.TrimSpace(written))
	_, repeated := c.parameters[name]
	switch {
	case name == "" || !hasValue || !whole:
		c.flaw = "a challenge with a parameter that is not name=value"
	case repeated:
		c.flaw = "a challenge that gives a parameter twice"
	default:
		c.parameters[name] = strings.ToValidUTF8(value, "\ufffd")
	}
}

// splitList cuts a header at the commas that are outside quotes, and drops empty items.
func splitList(line string) []string {
	var items []string
	start, quoted := 0, false
	keep := func(item string) {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	for i := 0; i < len(line); i++ {
		switch {
		case line[i] == '\\' && quoted:
			i++
		case line[i] == '"':
			quoted = !quoted
		case line[i] == ',' && !quoted:
			keep(line[start:i])
			start = i + 1
		}
	}
	keep(line[start:])
	return items
}

// cutToken returns the word that s starts with, and the rest without its leading spaces.
func cutToken(s string) (token, rest string) {
	end := strings.IndexAny(s, " \t=")
	if end < 0 {
		return s, ""
	}
	return s[:end], strings.TrimLeft(s[end:], " \t")
}

// unquote reads a bare or a quoted value, and reports whether that was all of it.
func unquote(written string) (value string, whole bool) {
	if !strings.HasPrefix(written, `"`) {
		return written, !strings.ContainsAny(written, " \t\"")
	}
	var plain []byte
	for i := 1; i < len(written); i++ {
		if written[i] == '"' {
			return string(plain), i == len(written)-1
		}
		if written[i] == '\\' && i+1 < len(written) {
			i++
		}
		plain = append(plain, written[i])
	}
	return "", false
}
