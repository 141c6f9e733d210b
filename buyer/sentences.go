package buyer

import (
	"cmp"
	"fmt"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// This file puts an outcome into words, for the terminal, the report and the
// server alike. What to do next depends on the reader, so each adds that itself.

// Name returns the name by which Lookup and Abandon know the request.
func (o Outcome) Name() string { return payment.Key{Agent: o.Agent, ID: o.ID}.String() }

// PaidRaw returns what the receipt shows was paid, or zero if there is none.
func (o Outcome) PaidRaw() uint64 {
	if o.Receipt == nil {
		return 0
	}
	return o.Receipt.PaidRaw()
}

// paidElsewhere reports whether the request was refused because the chain shows
// that this wallet has paid for its id, though this home has no record of that.
func (o Outcome) paidElsewhere() bool {
	return o.Refusal != nil && o.Refusal.Field == pin.FieldRequest && o.Refusal.Where == pin.OnChain
}

// Label returns the kind, or "abandoned" for a payment that stays pending for good.
func (o Outcome) Label() string {
	if o.Abandoned {
		return "abandoned"
	}
	return string(o.Kind)
}

// Headline says what happened, in a sentence that is safe to print.
func (o Outcome) Headline() string {
	detail := text.Line(text.Join(o.Detail, o.Remedy))
	switch o.Kind {
	case Landed:
		return fmt.Sprintf("Landed on %s: %s %s.", o.Source.Place(), bought(o.Pin.Pin), text.Line(o.Pin.Store))
	case Delivered:
		return fmt.Sprintf("Delivered: %s %s. The receipt is still to come.", bought(o.Pin.Pin), text.Line(o.Pin.Store))
	case Undelivered:
		return "Undelivered: " + detail + "."
	case Free:
		return "Free: " + detail + "."
	case Checked:
		return fmt.Sprintf("Checked on %s: the bytes agree with the pin.", o.Source.Place())
	case Refused, GeckoRefused:
		return fmt.Sprintf("Refused on %s.", text.Line(string(o.Refusal.Field)))
	case Unavailable:
		return "Unavailable: " + detail
	case Failed:
		return "Failed: " + detail
	case Expired:
		return "Expired: " + detail
	case Mismatch:
		return fmt.Sprintf("Mismatch: it landed on %s, but not as pinned: %s", o.Source.Place(), detail)
	case AwaitingApproval:
		return "Awaiting approval: " + detail
	default:
		return "Pending: " + cmp.Or(detail, "the chain has not been asked since")
	}
}

// AboutMoney says what became of the money. It holds nobody else's words.
func (o Outcome) AboutMoney() string {
	if o.paidElsewhere() {
		return "This id has already paid, from another home. This call paid nothing more."
	}
	switch o.Kind {
	case Landed:
		return "Paid " + o.Paid() + "."
	case Mismatch:
		return "Paid " + o.Paid() + ", but not as asked."
	case Undelivered:
		return "Paid " + o.Paid() + ", but the seller did not deliver."
	case Delivered:
		return "Signed for " + pin.TokensAndRaw(o.Pin.PriceRaw, o.Pin.Decimals) + "; the chain has yet to confirm it."
	case Failed, Expired, Checked, Free, Refused, GeckoRefused, Unavailable:
		if o.FeeLamports == 0 {
			return "Nothing was paid."
		}
		return fmt.Sprintf("No tokens were paid, only %d lamports in fees.", o.FeeLamports)
	case AwaitingApproval:
		return "Nothing is paid yet: it needs approval."
	default: // a kind that is not known is not known to have cost nothing
		if o.Abandoned {
			return "Not known: it may have been paid."
		}
		return "Not known yet: it may still be paid."
	}
}

// Paid writes PaidRaw in both of its units, such as "1 token (1000000 raw)".
func (o Outcome) Paid() string {
	if o.Receipt == nil {
		return pin.TokensAndRaw(0, 0)
	}
	return pin.TokensAndRaw(o.PaidRaw(), o.Receipt.Decimals)
}

// bought says what a pin pays for, up to the seller's name.
func bought(p pin.Pin) string {
	const mostListed = 3 // the pin lists them all
	switch {
	case p.Rail == pin.RailTransfer:
		return "a transfer to"
	case p.Rail != pin.RailStore:
		return text.Quote(p.Product) + " from"
	case len(p.Lines()) > mostListed:
		return fmt.Sprintf("%d units of %d products from", p.Units(), len(p.Lines()))
	default:
		return p.Summary() + " from"
	}
}
