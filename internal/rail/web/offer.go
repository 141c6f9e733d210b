package web

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// maxDemand bounds the JSON of a 402, part of which is echoed and kept.
const maxDemand = 64 << 10

// A demand is what a seller sends with status 402. Version 2 puts it in a
// header, and version 1 in the body.
type demand struct {
	Version    int               `json:"x402Version"`
	Error      json.RawMessage   `json:"error"`
	Resource   json.RawMessage   `json:"resource"`
	Accepts    []json.RawMessage `json:"accepts"` // read one by one: another chain's may have any shape
	Extensions json.RawMessage   `json:"extensions"`

	hide func(string) string // takes the request's secrets out of words that a refusal quotes
}

// readDemand returns a 402's offers, or a *pin.Refusal that says what came instead.
func readDemand(r Response, hide func(string) string) (demand, error) {
	document, where, version := r.Body, "the body", 1
	if header := r.Header.Get("Payment-Required"); header != "" {
		var err error
		if document, err = base64.StdEncoding.DecodeString(header); err != nil {
			return demand{}, broken("a PAYMENT-REQUIRED header that is not base64")
		}
		where, version = "the PAYMENT-REQUIRED header", 2
	}
	d := demand{hide: hide}
	readable := len(document) <= maxDemand && json.Unmarshal(document, &d) == nil
	if readable && d.Version == version && len(d.Accepts) > 0 {
		return d, nil
	}
	switch method, isMPP := mppMethod(r.Header); {
	case isMPP:
		return demand{}, unsupported("MPP (the Machine Payments Protocol) with method " + text.Quote(hide(method)))
	case len(document) > maxDemand:
		return demand{}, broken(fmt.Sprintf("more than %d bytes in %s", maxDemand, where))
	case !readable || d.Version == 0:
		return demand{}, broken("a 402 with no x402 JSON in " + where)
	case d.Version != version:
		return demand{}, unsupported(fmt.Sprintf("x402 version %d in %s", d.Version, where))
	default:
		return demand{}, broken("an empty list of offers")
	}
}

func broken(found string) *pin.Refusal {
	return &pin.Refusal{
		Field: pin.FieldOffer, Asked: pin.Text("a well-formed x402 offer"), Found: pin.Text(found), Where: pin.InMenu,
		Note: "the seller's answer cannot be paid as it stands; check the URL, or tell the seller",
	}
}

func unsupported(found string) *pin.Refusal {
	return &pin.Refusal{
		Field: pin.FieldOffer, Asked: pin.Text("x402 version 1 or 2 with the scheme exact"), Found: pin.Text(found), Where: pin.InMenu,
		Note: "the buyer pays only an exact amount by a plain transfer; ask the seller to offer that",
	}
}

// mppMethod finds a challenge of the scheme Payment, and its method.
func mppMethod(h http.Header) (method string, found bool) {
	// What stands between two commas that are outside quotes is a scheme, a
	// parameter, or a scheme and its first parameter.
	listItem := regexp.MustCompile(`(?:[^,"]|"(?:\\.|[^"\\])*")+`)
	challengeItem := regexp.MustCompile(`^\s*(?:([\w.+-]+)(?:\s+|$))??(?:([\w.+-]+)\s*=\s*(.*?))?\s*$`)
	var scheme string
	for _, item := range listItem.FindAllString(strings.Join(h.Values("Www-Authenticate"), ","), -1) {
		parts := challengeItem.FindStringSubmatch(item)
		if parts == nil {
			continue
		}
		if scheme = cmp.Or(parts[1], scheme); strings.EqualFold(scheme, "Payment") {
			if found = true; strings.EqualFold(parts[2], "method") {
				return strings.Trim(parts[3], `"`), true
			}
		}
	}
	return "", found
}
