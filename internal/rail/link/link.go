// Package link is the rail that pays a Solana Pay link.
package link

import (
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// maxLink is the longest link that Solana Pay's own library reads.
const maxLink = 2048

const askAgain = "; ask the merchant for another link"

// A Link is a Solana Pay request for a token transfer.
type Link struct {
	Recipient  solana.PublicKey // a wallet
	Amount     string           // in whole tokens, as written
	Mint       solana.PublicKey // zero in a request for SOL
	References []solana.PublicKey
	Memo       string

	Label, Message string // the merchant's text, which proves nothing
}

// ParseLink reads a link. The error is a *pin.Refusal. Where a link could be
// read in two ways it is refused, because the merchant may mean the other.
func ParseLink(link string) (Link, error) {
	scheme, whole, _ := strings.Cut(strings.TrimSpace(link), ":")
	rest, _, _ := strings.Cut(whole, "#")
	recipient, query, _ := strings.Cut(rest, "?")
	switch {
	case len(link) > maxLink:
		return Link{}, refuseLink(fmt.Sprintf("a link of at most %d bytes", maxLink), pin.Number(uint64(len(link))),
			"no wallet reads one so long"+askAgain)
	case !strings.EqualFold(scheme, "solana"):
		return Link{}, refuseLink("a link that starts with solana:", pin.Text("other text"),
			"put the whole link in quotes; for an http address use `buyer fetch`")
	case strings.ContainsAny(recipient, ":%"):
		return Link{}, refuseLink("a transfer request", pin.Text("a transaction request"),
			"it would have the key sign whatever a server returns, so the server was not contacted; ask the merchant for a transfer request")
	}
	if err := refuseGarbled(whole); err != nil {
		return Link{}, err
	}
	var l Link
	var err error
	if l.Recipient, err = text.Address(recipient); err != nil {
		return Link{}, refuseLink("a wallet's address directly after solana:", pin.Name(text.Cut(recipient, 44)),
			err.Error()+askAgain)
	}
	seen := map[string]bool{}
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		if plain, err := url.QueryUnescape(name); err == nil {
			name = plain
		}
		if seen[name] && name != "reference" && pair != "" {
			return Link{}, refuseLink("each parameter once", pin.Text(text.Quote(name)+" twice"),
				"wallets disagree on which counts"+askAgain)
		}
		seen[name] = true
		if err := l.set(name, value); err != nil {
			return Link{}, err
		}
	}
	if !seen["amount"] {
		return Link{}, refuseAmount(pin.Text("no amount"), "the link leaves the amount to the payer; add amount=… to it")
	}
	return l, nil
}

// set takes one parameter, and ignores those that it does not know.
func (l *Link) set(name, escaped string) error {
	value, err := url.QueryUnescape(escaped)
	readable := err == nil && utf8.ValidString(value)
	if !readable {
		value = strings.ToValidUTF8(escaped, "\ufffd")
	}
	switch name {
	case "amount":
		l.Amount = value
		whole, fraction, hasPoint := strings.Cut(value, ".")
		if whole == "" || hasPoint && fraction == "" || strings.Trim(whole+fraction, "0123456789") != "" {
			return refuseAmount(pin.Name(value), "an amount is digits, then optionally a point and more digits"+askAgain)
		}
	case "spl-token":
		if l.Mint, err = text.Address(value); err != nil {
			return &pin.Refusal{
				Field: pin.FieldMint, Asked: pin.Text("a mint's address"), Found: pin.Name(text.Cut(value, 44)),
				Where: pin.InMenu, Note: err.Error() + askAgain,
			}
		}
	case "reference":
		reference, err := text.Address(value)
		if err != nil {
			return refuseLink("a reference of 32 bytes in base58", pin.Name(text.Cut(value, 44)),
				"the merchant could not find the payment"+askAgain)
		}
		l.References = append(l.References, reference)
	case "memo":
		l.Memo = value
		if !readable {
			return refuseLink("a memo of percent-encoded UTF-8", pin.Name(value), "the chain takes no other"+askAgain)
		}
	case "label":
		l.Label = value
	case "message":
		l.Message = value
	}
	return nil
}

// AmountRaw returns the amount in a mint's smallest unit. It counts the decimals
// as written, trailing zeros too, as the specification does.
func (l Link) AmountRaw(decimals uint8) (uint64, error) {
	if _, fraction, _ := strings.Cut(l.Amount, "."); len(fraction) > int(decimals) {
		return 0, refuseAmount(pin.Name(l.Amount),
			fmt.Sprintf("it has %d decimals and the token has %d", len(fraction), decimals)+askAgain)
	}
	raw, err := pin.ParseAmount(l.Amount, decimals)
	switch {
	case err != nil:
		return 0, refuseAmount(pin.Name(l.Amount), "it does not fit in 64 bits"+askAgain)
	case raw == 0:
		return 0, refuseAmount(pin.Name(l.Amount), "there is nothing to pay"+askAgain)
	}
	return raw, nil
}

func refuseLink(asked string, found pin.Value, note string) error {
	return &pin.Refusal{Field: pin.FieldAsk, Asked: pin.Text(asked), Found: found, Where: pin.InMenu, Note: note}
}

func refuseAmount(found pin.Value, note string) error {
	return &pin.Refusal{
		Field: pin.FieldPrice, Asked: pin.Text("an amount in whole tokens, such as 1.5"), Found: found,
		Where: pin.InMenu, Note: note,
	}
}
