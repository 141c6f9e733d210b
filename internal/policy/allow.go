package policy

import (
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
)

// entriesFor returns the entries of the allow list that name a request's seller.
func (p *Policy) entriesFor(asked payment.Asked) (entries []config.AllowedSeller) {
	for _, entry := range p.settings.Allow {
		if rail, name, _ := entry.Seller(); rail == asked.Rail && name == asked.Seller {
			entries = append(entries, entry)
		}
	}
	return entries
}

// allowSeller applies the allow list: to the seller and, once there is a pin, to each of its payees.
func (p *Policy) allowSeller(s payment.State) error {
	if refusal := p.Unlisted(s.Asked); refusal != nil {
		return refusal
	}
	if s.Pin == nil {
		return nil
	}
	for _, payee := range s.Pin.Payees() {
		if refusal := p.AllowPayee(s.Asked, payee); refusal != nil {
			return refusal
		}
	}
	return nil
}

// Unlisted refuses a seller that the allow list lacks, if there is such a list.
func (p *Policy) Unlisted(asked payment.Asked) *pin.Refusal {
	if p.settings.Allow == nil || p.entriesFor(asked) != nil {
		return nil
	}
	var names []string
	for _, entry := range p.settings.Allow {
		_, name, _ := entry.Seller()
		names = append(names, name)
	}
	with := map[pin.Rail]string{pin.RailX402: " with this origin", pin.RailTransfer: " with this payee alone"}[asked.Rail]
	return &pin.Refusal{
		Field: pin.FieldStore, Asked: pin.Name(asked.Seller), Found: pin.Names(names), Where: pin.InMenu,
		Note: "only these stores are allowed", Remedy: "add an [[allow]] entry" + with + " to config.toml",
	}
}

// AllowPayee refuses a wallet unless it is one that the allow list names for the
// seller, if it names any. That stops a store or a site that has passed to a
// stranger, and a node that lies about who owns a store.
func (p *Policy) AllowPayee(asked payment.Asked, payee solana.PublicKey) *pin.Refusal {
	var named []solana.PublicKey
	for _, entry := range p.entriesFor(asked) {
		if _, _, wallet := entry.Seller(); !wallet.IsZero() {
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
		Note: whose + " is not the one that the operator allows", Remedy: "ask the merchant before you change it in config.toml",
	}
}

// sellerLimits are one seller's own. Each is config.Unlimited unless it is set.
type sellerLimits struct{ budgetRaw, dailyRaw uint64 }

// sellerLimits returns the lowest that any entry gives the request's seller. A
// seller with several payees has several entries, and must not gain by that.
func (p *Policy) sellerLimits() sellerLimits {
	limits := sellerLimits{config.Unlimited, config.Unlimited}
	for _, entry := range p.entriesFor(p.asked) {
		limits.budgetRaw = min(limits.budgetRaw, orUnlimited(entry.BudgetRaw))
		limits.dailyRaw = min(limits.dailyRaw, orUnlimited(entry.DailyRaw))
	}
	return limits
}

// SellerLeftRaw returns what is left of a seller's daily limit, or
// nil if that has none. It estimates the chain's time, and reserves nothing.
func (p *Policy) SellerLeftRaw(rail pin.Rail, seller string, mint solana.PublicKey) (*uint64, error) {
	p.asked = payment.Asked{Network: p.settings.Network, Rail: rail, Seller: seller, Mint: mint}
	totalRaw := p.sellerLimits().dailyRaw
	if totalRaw == config.Unlimited {
		return nil, nil
	}
	usage, err := p.journal.Usage(p.caller, p.asked.SellerScope(), time.Time{})
	return new(usage.Left(totalRaw)), err
}
