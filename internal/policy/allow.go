package policy

import (
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
)

// allowSeller applies the allow list: to the seller and, once there is a pin, to its payee.
func (g *Policy) allowSeller(s payment.State) error {
	var (
		names  []string
		listed = g.settings.Allow == nil
	)
	for _, allowed := range g.settings.Allow {
		rail, name, _ := allowed.Seller()
		names, listed = append(names, name), listed || rail == s.Asked.Rail && name == s.Asked.Store
	}
	if !listed {
		key := map[pin.Rail]string{pin.RailX402: " with this origin", pin.RailTransfer: " with this payee alone"}[s.Asked.Rail]
		return &pin.Refusal{
			Field: pin.FieldStore, Asked: pin.Name(s.Asked.Store), Found: pin.Names(names), Where: pin.InMenu,
			Note: "only these stores are allowed; add an [[allow]] entry" + key + " to config.toml",
		}
	}
	if s.Pin != nil {
		if refusal := g.AllowPayee(s.Asked, s.Pin.Authority); refusal != nil {
			return refusal
		}
	}
	return nil
}

// AllowPayee refuses a wallet unless it is one that the allow list names for the
// seller, if it names any. That stops a store or a site that has passed to a
// stranger, and a node that lies about who owns a store.
func (g *Policy) AllowPayee(asked payment.Asked, payee solana.PublicKey) *pin.Refusal {
	var named []solana.PublicKey
	for _, allowed := range g.settings.Allow {
		if rail, name, wallet := allowed.Seller(); rail == asked.Rail && name == asked.Store && !wallet.IsZero() {
			named = append(named, wallet)
		}
	}
	if len(named) == 0 || slices.Contains(named, payee) {
		return nil
	}
	whose := "the seller's payee"
	if asked.Rail == pin.RailStore {
		whose = "the store's authority"
	}
	return &pin.Refusal{
		Field: pin.FieldDestination, Asked: pin.Address(named[0]), Found: pin.Address(payee), Where: pin.InMenu,
		Note: whose + " is not the one that config.toml pins; ask the merchant before you change it there",
	}
}
