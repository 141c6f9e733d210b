package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// maxMemo is the protocol's limit, in bytes.
const maxMemo = 256

// An offer is one way in which a seller takes payment that the buyer can make.
type offer struct {
	amountRaw       uint64
	payTo, feePayer solana.PublicKey
	memo            string

	network string          // in the seller's spelling
	whole   json.RawMessage // a version 2 payment echoes it, unknown fields and all
}

// nearness orders the fields on which an offer is turned down, from the offer
// that was never meant for this buyer to the one that only costs too much.
var nearness = []pin.Field{pin.FieldCluster, pin.FieldOffer, pin.FieldMint, pin.FieldDestination, pin.FieldPrice}

// offers returns those that are well-formed, exact and in the network and mint
// of base, and that accept lets through, cheapest first. If there is none, it
// returns the refusal of the offer that came nearest.
func (d demand) offers(base pin.Pin, accept func(offer) *pin.Refusal) ([]offer, error) {
	var (
		offers  []offer
		nearest *pin.Refusal
	)
	for _, whole := range d.Accepts {
		o, refusal := d.readOffer(whole, base)
		if refusal == nil {
			refusal = accept(o)
		}
		switch {
		case refusal == nil:
			offers = append(offers, o)
		case nearest == nil || slices.Index(nearness, refusal.Field) > slices.Index(nearness, nearest.Field):
			nearest = refusal
		}
	}
	if len(offers) == 0 {
		if len(d.Accepts) > 1 {
			nearest.Note += fmt.Sprintf(" (the nearest of %d offers)", len(d.Accepts))
		}
		return nil, nearest
	}
	slices.SortStableFunc(offers, func(a, b offer) int { return cmp.Compare(a.amountRaw, b.amountRaw) })
	return offers, nil
}

func (d demand) readOffer(whole json.RawMessage, base pin.Pin) (offer, *pin.Refusal) {
	var written struct {
		Scheme, Network, Asset, PayTo string
		Amount, MaxAmountRequired     string // in versions 2 and 1
		Extra                         struct{ FeePayer, Memo, PaymentFlow string }
	}
	// A field of another type is left empty, and the rest is read all the same.
	malformed := json.Unmarshal(whole, &written)
	switch flow := written.Extra.PaymentFlow; {
	case written.Scheme == "" || written.Network == "":
		return offer{}, broken("an offer with no scheme or no network")
	case !names(written.Network, base.Network):
		return offer{}, &pin.Refusal{
			Field: pin.FieldCluster, Asked: pin.Text(string(base.Network)), Found: d.describeNetwork(written.Network), Where: pin.InMenu,
			Note: "the seller takes payment on another network; choose it with --devnet or --mainnet if it is one of those",
		}
	case written.Scheme != "exact":
		return offer{}, unsupported("the scheme " + text.Quote(d.hide(written.Scheme)))
	case flow != "" && flow != "authorization" && flow != "upfront":
		return offer{}, unsupported("the payment flow " + text.Quote(d.hide(flow)))
	case malformed != nil:
		return offer{}, broken("an amount, an address or a memo that is not a JSON string")
	}

	amount := written.Amount
	if d.Version == 1 {
		amount = written.MaxAmountRequired
	}
	amountRaw, badAmount := strconv.ParseUint(amount, 10, 64)
	mint, badMint := text.Address(written.Asset)
	payTo, badPayee := text.Address(written.PayTo)
	feePayer, badPayer := text.Address(written.Extra.FeePayer)
	switch {
	case badAmount != nil:
		return offer{}, broken("the amount " + text.Quote(d.hide(amount)) + ", which is not digits within 64 bits")
	case badPayee != nil || payTo.IsZero():
		return offer{}, broken("the payTo " + text.Quote(d.hide(written.PayTo)) + ", which is not a wallet's address")
	case badPayer != nil || feePayer.IsZero():
		return offer{}, broken("no wallet's address in extra.feePayer")
	case len(written.Extra.Memo) > maxMemo:
		return offer{}, broken(fmt.Sprintf("a memo of %d bytes, where the limit is %d", len(written.Extra.Memo), maxMemo))
	case badMint != nil || mint != base.Mint:
		found := pin.Address(mint)
		if badMint != nil {
			found = pin.Name(d.hide(written.Asset))
		}
		return offer{}, &pin.Refusal{
			Field: pin.FieldMint, Asked: pin.Address(base.Mint), Found: found, Where: pin.InMenu,
			Note: "the seller asks for another token, whatever its label; pass that address as --mint only if you mean to spend it (Token-2022 cannot be paid)",
		}
	}
	return offer{amountRaw, payTo, feePayer, written.Extra.Memo, written.Network, whole}, nil
}

// names reports whether a seller's name for a network, in either version, is n's.
func names(name string, n pin.Network) bool {
	short := "solana-" + string(n)
	if n == pin.Mainnet {
		short = "solana"
	}
	return name == short || name == "solana:"+n.Genesis().String()[:32]
}

func (d demand) describeNetwork(name string) pin.Value {
	for _, n := range []pin.Network{pin.Mainnet, pin.Devnet, pin.Sandbox} {
		if names(name, n) {
			return pin.Text(fmt.Sprintf("%s (%s)", n, name))
		}
	}
	return pin.Name(d.hide(name))
}
