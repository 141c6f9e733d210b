package pin

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/text"
)

// MaxSplits is the most splits that a price may have.
const MaxSplits = 8

// A Split is a part of the price that is paid by a transfer of its own.
type Split struct {
	Payee     solana.PublicKey `json:"payee"` // a wallet, which may be the pin's Authority
	AmountRaw uint64           `json:"amount_raw"`
	Memo      string           `json:"memo,omitempty"` // the seller's text; public on chain
}

// Splits holds a price's splits, and then zero values. It is an array so that a
// copy of a pin shares nothing with the pin that was checked. In JSON it is a list.
type Splits [MaxSplits]Split

// List returns the splits that are set.
func (s Splits) List() []Split {
	return slices.DeleteFunc(s[:], func(split Split) bool { return split == Split{} })
}

// MarshalJSON implements json.Marshaler.
func (s Splits) MarshalJSON() ([]byte, error) { return json.Marshal(s.List()) }

// UnmarshalJSON implements json.Unmarshaler.
func (s *Splits) UnmarshalJSON(data []byte) error {
	var list []Split
	if err := text.Unmarshal(data, &list); err != nil {
		return err
	}
	if len(list) > MaxSplits {
		return fmt.Errorf("%d splits, where the limit is %d", len(list), MaxSplits)
	}
	*s = Splits{}
	copy(s[:], list)
	return nil
}

// Legs returns each transfer that a link or a URL is paid by: first what the
// splits leave of the price for Authority, and then the splits. The first leg is
// of 0 if they leave nothing, and has no Memo, since Invoice holds that one.
func (p Pin) Legs() []Split {
	legs := append([]Split{{Payee: p.Authority, AmountRaw: p.PriceRaw}}, p.Splits.List()...)
	for _, split := range legs[1:] {
		legs[0].AmountRaw -= min(legs[0].AmountRaw, split.AmountRaw)
	}
	return legs
}

// Payees returns each wallet that is paid, once, starting with Authority.
func (p Pin) Payees() []solana.PublicKey {
	var payees []solana.PublicKey
	for _, leg := range p.Legs() {
		if !slices.Contains(payees, leg.Payee) {
			payees = append(payees, leg.Payee)
		}
	}
	return payees
}

// ShareRaw returns what all the legs together pay to one wallet.
func (p Pin) ShareRaw(payee solana.PublicKey) uint64 {
	var share uint64
	for _, leg := range p.Legs() {
		if leg.Payee == payee {
			share += leg.AmountRaw
		}
	}
	return share
}
