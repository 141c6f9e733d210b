package app

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/server"
	"github.com/pinbuy/pinbuy/internal/text"
)

// Conclude prints an outcome whose evidence is in out, and returns its exit code.
func (a *App) Conclude(o buyer.Outcome, out string) error {
	if !a.Full && !a.pinShown && o.Pin != nil {
		a.PrintFields(&o.Pin.Pin, nil)
	}
	const verdictRows = 8
	if a.Full || a.Out.Rows()+verdictRows <= ScreenRows {
		a.Out.Linef("")
	}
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

// PrintVerdict says what happened, what became of the money, and what to do next.
func (a *App) PrintVerdict(o buyer.Outcome) {
	switch {
	case o.Refusal != nil:
		a.printRefusal(o)
	case a.Approved(o):
		a.Out.Prosef(Good, "Approved: %s", o.Detail)
		a.Out.Prosef(Plain, "Nothing is paid until its requester asks again under the id %s.", o.ID)
	case o.Kind == buyer.Checked, o.Kind == buyer.Free:
		a.Out.Prosef(ToneOf(o), "%s Nothing was signed.", o.Headline())
	default:
		a.Out.Prosef(ToneOf(o), "%s", o.Headline())
		if o.Receipt != nil {
			a.Out.Prosef(Plain, "Paid: %s, mint %s", o.Paid(), o.Pin.Mint)
		}
		const linkRows = 2
		if o.Receipt != nil && o.Guard != nil && (a.Full || a.Out.Rows() < ScreenRows-linkRows) {
			a.Out.Prosef(Plain, "Fees: %d lamports, of which %d for the guard that capped the price", o.FeeLamports, o.Guard.FeeLamports)
		}
		if next := a.nextStep(o); next != "" {
			a.Out.Prosef(Plain, "%s", next)
		}
	}
	if linked := o.Receipt != nil && o.Receipt.Explorer != ""; o.Signature != nil && (a.Full || !linked) { // the link holds it
		a.Out.Linef("Signature: %s", o.Signature)
	}
	if o.Guard != nil && a.Full {
		a.Out.Linef("Guard: %s, an allowance of %d raw", o.Guard.Signature, o.Guard.AllowanceRaw)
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

// nextStep says what the operator can do about an outcome that is no refusal.
func (a *App) nextStep(o buyer.Outcome) string {
	command := func(name string) string { return a.Remedies().NodeCommand(o.Network, name) }
	switch {
	case o.Abandoned:
		return ""
	case o.Kind == buyer.Undelivered:
		return fmt.Sprintf("The same fetch with --id %s asks again at no cost; a new id would pay again. "+
			"If that fails, take the receipt to the seller.", o.ID)
	case o.Kind == buyer.Delivered:
		return fmt.Sprintf("%s `%s` writes the receipt of %s.", o.AboutMoney(), command("resume"), o.Name())
	case o.Kind == buyer.Unavailable:
		return fmt.Sprintf("Nothing was signed, so it is safe to try again. `%s` tests each service.", command("doctor"))
	case o.Kind == buyer.Pending && o.Pin != nil && o.Pin.Rail.IsWeb():
		return fmt.Sprintf("The payment is saved, and may have landed or may still land. "+
			"Do not ask anew: repeat the fetch with --id %s, or run `%s`.",
			o.ID, command("resume"))
	case o.Kind == buyer.Pending:
		return fmt.Sprintf("The purchase %s is saved, and may have landed or may still land. Do not ask anew: run `%s`.",
			o.Name(), command("resume"))
	case o.Kind == buyer.Failed, o.Kind == buyer.Expired:
		return fmt.Sprintf("%s You may try %s again.", o.AboutMoney(), o.Name())
	case o.Kind == buyer.Mismatch:
		return "Take the receipt to the merchant."
	case o.Kind == buyer.AwaitingApproval:
		settings, withKey := a.Remedies(), " --keypair FILE"
		if _, err := os.Stat(config.ApproverKeyPath(settings.Home)); err == nil {
			withKey = ""
		}
		approve := settings.Command(o.Network, "approve "+o.Name()+withKey)
		return fmt.Sprintf("Nothing was signed. After `%s`, ask again with --id %s.", approve, o.ID)
	default:
		return ""
	}
}

// ToneOf says how an outcome should strike the reader. A refusal is an answer, and no fault.
func ToneOf(o buyer.Outcome) Tone {
	code, _ := errors.AsType[Exit](ExitOf(o.Kind))
	switch code {
	case 0:
		return Good
	case ExitNo:
		return Plain
	case ExitFailed, ExitMismatch, ExitUndelivered:
		return Bad
	default:
		return Warn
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
	case buyer.Landed, buyer.Delivered, buyer.Checked, buyer.Free:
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

// Approved reports whether a purchase that awaited approval now has it.
func (a *App) Approved(o buyer.Outcome) bool {
	if o.Kind != buyer.AwaitingApproval {
		return false
	}
	waiting, err := policy.NewDesk(a.Remedies()).WaitingFor(o.Name())
	return err == nil && waiting.Approved
}

// PrintEarlier says what became of the purchase that an id stands for, if the
// id is why a request was refused.
func (a *App) PrintEarlier(p server.Answer) {
	if p.Earlier != nil {
		a.Out.Prosef(Warn, "%s The id stands for %s (%s).", p.Money, text.Quote(text.Cut(p.Earlier.Ask, 60)), p.Earlier.Kind)
	}
}

// withEarlier looks up the earlier purchase in this home's journal, for PrintEarlier.
func (a *App) withEarlier(o buyer.Outcome) (p server.Answer) {
	if o.Kind != buyer.Refused || o.Attempt > 0 || strings.Contains(o.ID, "/") {
		return p
	}
	if b, err := a.Open(buyer.Config{}); err == nil {
		if earlier, err := b.Lookup(o.Name()); err == nil {
			return server.TurnedAway(o, earlier)
		}
	}
	return p
}
