package app

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

// Conclude prints an outcome whose evidence is in out, and returns its exit code.
func (a *App) Conclude(o buyer.Outcome, out string) error {
	if !a.Full && !a.pinShown && o.Pin != nil {
		a.PrintFields(&o.Pin.Pin, nil)
	}
	a.Out.Linef("")
	if o.Stored && o.Kind != buyer.Pending {
		a.Out.Linef("An earlier run made this purchase; nothing new was signed.")
	}
	a.PrintVerdict(o)
	a.PrintEarlier(a.withEarlier(o))
	if a.unheeded != "" && (o.Sent || o.Kind == buyer.Checked) {
		a.Out.Notef("%s", a.unheeded)
	}
	if settings, err := a.Settings(); err == nil && o.RecordPath != nil && !o.Stored && (a.Full || a.Out.Rows() < ScreenRows-1) {
		if home.Mislabels(out, o.Source) {
			out = ""
		}
		a.Out.Tonef(Faint, "Evidence: %s", filepath.Join(cmp.Or(out, home.DefaultEvidenceDir(settings.Home, o.Network)), *o.RecordPath))
	}
	return cmp.Or(Document(a.Out, o), ExitOf(o.Kind))
}

// PrintVerdict says what became of the money, and what to do next.
func (a *App) PrintVerdict(o buyer.Outcome) {
	name := NameOf(o)
	switch o.Kind {
	case buyer.Landed:
		a.Out.Prosef(Good, "Landed on %s: %s %s.", Where(o.Source), a.bought(o.Pin.Pin), o.Pin.Store)
		a.Out.Prosef(Plain, "Paid: %s, mint %s", Tokens(o.Receipt.PaidRaw(), o.Pin.Decimals), o.Pin.Mint)
	case buyer.Undelivered:
		a.Out.Prosef(Bad, "Undelivered: %s.", o.Detail)
		a.Out.Prosef(Plain, "Paid: %s, mint %s", Tokens(o.Receipt.PaidRaw(), o.Pin.Decimals), o.Pin.Mint)
		a.Out.Prosef(Plain, "The same fetch with --id %s asks again at no cost; a new id would pay again. If that fails, take the receipt to the seller.", o.ID)
	case buyer.Free:
		a.Out.Prosef(Good, "Free: %s. Nothing was signed.", o.Detail)
	case buyer.Checked:
		a.Out.Prosef(Good, "Checked on %s: the bytes agree with the pin. Nothing was signed.", Where(o.Source))
	case buyer.Refused, buyer.GeckoRefused:
		a.printRefusal(o)
	case buyer.Unavailable:
		a.Out.Prosef(Warn, "Unavailable: %s", o.Detail)
		a.Out.Prosef(Plain, "Nothing was signed, so it is safe to try again. `%s` tests each service.", a.Remedies().NodeCommand(o.Network, "doctor"))
	case buyer.Pending:
		a.Out.Prosef(Warn, "Pending: %s", cmp.Or(o.Detail, "the chain has not been asked since"))
		if !o.Abandoned && o.Pin != nil && o.Pin.Rail == pin.RailX402 {
			a.Out.Prosef(Plain, "The payment is saved and may still land. Do not ask anew: repeat the fetch with --id %s, or run `%s`.", o.ID, a.Remedies().NodeCommand(o.Network, "resume"))
		} else if !o.Abandoned {
			a.Out.Prosef(Plain, "The purchase %s is saved and may still land. Do not ask anew: run `%s`.", name, a.Remedies().NodeCommand(o.Network, "resume"))
		}
	case buyer.Failed:
		a.Out.Prosef(Bad, "Failed: %s", strings.Replace(o.Detail, "it failed on chain:", "the chain rejected it with", 1))
		a.Out.Prosef(Plain, "Only the fee of %d lamports was paid. You may try %s again.", o.FeeLamports, name)
	case buyer.Expired:
		a.Out.Prosef(Bad, "Expired: %s", o.Detail)
		a.Out.Prosef(Plain, "Nothing was paid. You may try %s again.", name)
	case buyer.Mismatch:
		a.Out.Prosef(Bad, "Mismatch: it landed on %s, but not as pinned: %s", Where(o.Source), o.Detail)
		a.Out.Prosef(Plain, "Take the receipt to the merchant. `--preparer local` makes a re-priced purchase fail instead.")
	case buyer.AwaitingApproval:
		if a.Approved(o) {
			a.Out.Prosef(Good, "Approved: %s", o.Detail)
			a.Out.Prosef(Plain, "Nothing is paid until its requester asks again under the id %s.", o.ID)
			break
		}
		a.Out.Prosef(Warn, "Awaiting approval: %s", o.Detail)
		a.Out.Prosef(Plain, "Nothing was signed. After `%s`, ask again with --id %s.", a.Remedies().Command(o.Network, "approve "+name+" --keypair FILE"), o.ID)
	}
	if linked := o.Receipt != nil && o.Receipt.Explorer != ""; o.Signature != nil && (a.Full || !linked) { // the link holds it
		a.Out.Linef("Signature: %s", o.Signature)
	}
	if made := o.Receipt; made != nil {
		for _, note := range made.Notes {
			a.Out.Prosef(Plain, "Note: %s", note)
		}
		if made.Explorer != "" {
			a.Out.Linef("Explorer: %s", made.Explorer)
		}
	}
}

// bought says what a pin pays for, up to the seller's name.
func (a *App) bought(p pin.Pin) string {
	switch p.Rail {
	case pin.RailX402:
		return text.Quote(p.Product) + " from"
	case pin.RailTransfer:
		return "a transfer to"
	default:
		if lines := len(p.Lines()); !a.Full && lines > 3 { // the pin's line lists them
			return Count(p.Units(), "unit") + " of " + Count(lines, "product") + " from"
		}
		return p.Summary() + " from"
	}
}

// NameOf returns the name by which the operator's commands know a purchase.
func NameOf(o buyer.Outcome) string { return payment.Key{Agent: o.Agent, ID: o.ID}.String() }

// Where names a source as a sentence would.
func Where(source receipt.Source) string {
	switch source {
	case receipt.Sandbox:
		return "the sandbox"
	case receipt.Recorded:
		return "a recorded chain"
	default:
		return string(source)
	}
}

// Remedies returns the settings that write commands for the user to paste. A
// run whose settings do not load still gets commands that name the network.
func (a *App) Remedies() config.Settings {
	settings, _ := a.Settings()
	return settings
}

// ExitOf maps a kind to its exit code; nil is 0.
func ExitOf(kind buyer.Kind) error {
	switch kind {
	case buyer.Landed, buyer.Checked, buyer.Free:
		return nil
	case buyer.Undelivered:
		return ExitUndelivered
	case buyer.Refused, buyer.GeckoRefused:
		return ExitNo
	case buyer.Unavailable:
		return ExitUnavailable
	case buyer.Failed, buyer.Expired:
		return ExitFailed
	case buyer.Mismatch:
		return ExitMismatch
	case buyer.AwaitingApproval:
		return ExitAwaiting
	default: // a kind that is not known is not known to have cost nothing
		return ExitPending
	}
}
