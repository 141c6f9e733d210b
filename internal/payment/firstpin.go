package payment

import (
	"github.com/pinbuy/pinbuy/pin"
)

// beyondFirstPin returns a refusal unless a pin keeps within its id's first one:
// the same payees and mint, and no more for any of them. Otherwise a retry would
// accept a price that whoever chose the id has never seen.
func beyondFirstPin(first *pin.Pin, p pin.Pin) *pin.Refusal {
	if first == nil {
		return nil
	}
	refuse := func(field pin.Field, asked, found pin.Value, change string) *pin.Refusal {
		return &pin.Refusal{
			Field: field, Asked: asked, Found: found, Where: pin.InMenu,
			Note: change + " since this id was first pinned; ask under a new id to accept that",
		}
	}
	firstTotal, _ := first.TotalRaw()
	total, _ := p.TotalRaw()
	switch {
	case p.Mint != first.Mint:
		return refuse(pin.FieldMint, pin.Address(first.Mint), pin.Address(p.Mint), "the token has changed")
	case p.Destination != first.Destination:
		return refuse(pin.FieldDestination, pin.Address(first.Destination), pin.Address(p.Destination), "the payee has changed")
	case total > firstTotal:
		return refuse(pin.FieldPrice, pin.AtMost(firstTotal), pin.Number(total), "the price has risen")
	}
	for _, payee := range p.Payees() {
		if share, firstShare := p.ShareRaw(payee), first.ShareRaw(payee); share > firstShare {
			return refuse(pin.FieldPrice, pin.AtMost(firstShare), pin.Number(share), "the share of "+payee.String()+" has risen")
		}
	}
	return nil
}
