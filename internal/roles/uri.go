package roles

import (
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

var (
	repositoryURI = lazyPattern(`^repository://[a-z0-9][a-z0-9._-]*/` + pathPattern + `$`)
	// The groups are the host and the port. Empty credentials are allowed.
	httpsURI    = lazyPattern(`^[Hh][Tt][Tt][Pp][Ss]:[/\\]*(?::?@)?(\[[0-9A-Fa-f:.]+\]|[^/\\?#@:]+)(?::([0-9]*))?(?:$|[/\\?#])`)
	numericHost = lazyPattern(`(^|\.)([0-9]+|0x[0-9a-f]*)$`)
)

// validURI follows the WHATWG URL parser, as ARC does. net/url would refuse
// "https:host" and "https://host/100%", and accept "https://1.2.3.256".
func validURI(uri string) bool {
	if repositoryURI().MatchString(uri) {
		return true
	}
	uri = strings.TrimFunc(uri, func(r rune) bool { return r <= ' ' })
	m := httpsURI().FindStringSubmatch(strings.NewReplacer("\t", "", "\n", "", "\r", "").Replace(uri))
	if m == nil {
		return false
	}
	_, err := strconv.ParseUint("0"+m[2], 10, 16)
	return err == nil && validHost(m[1])
}

// validHost leaves out IDNA's rules on Punycode, joiners and text direction.
func validHost(host string) bool {
	if len(host) > 2 && host[0] == '[' && host[len(host)-1] == ']' {
		address, err := netip.ParseAddr(host[1 : len(host)-1])
		return err == nil && address.Is6() && address.Zone() == ""
	}
	host, err := url.PathUnescape(host)
	host = strings.NewReplacer("\u00ad", "", "\u200b", "", "\ufeff", "", "。", ".").Replace(strings.ToLower(norm.NFKC.String(host)))
	forbidden := func(r rune) bool {
		return !unicode.IsPrint(r) || r == utf8.RuneError || strings.ContainsRune(` #%/:<>?@[\]^|`, r)
	}
	if err != nil || host == "" || strings.ContainsFunc(host, forbidden) {
		return false
	}
	host = strings.TrimSuffix(host, ".")
	return !numericHost().MatchString(host) || validIPv4(strings.Split(host, "."))
}

// validIPv4 takes up to four decimal, octal or hex numbers, of which the last
// fills the remaining bytes.
func validIPv4(parts []string) bool {
	for i, part := range parts {
		base, bits := 10, 8
		if digits, hex := strings.CutPrefix(part, "0x"); hex {
			base, part = 16, "0"+digits
		} else if strings.HasPrefix(part, "0") {
			base = 8
		}
		if i == len(parts)-1 {
			bits = 32 - 8*i
		}
		if _, err := strconv.ParseUint(part, base, bits); err != nil {
			return false
		}
	}
	return len(parts) <= 4
}
