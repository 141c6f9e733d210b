package main

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/cli/ui"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/policy/config"
	"github.com/pinbuy/pinbuy/internal/proof/evidence"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

func (a *app) printNote(note string) { a.out.Notef("%s", note) }

func (a *app) printStep(step buyer.Step) {
	tone, tag := ui.Good, "ok"
	if !step.OK {
		tone, tag = ui.Bad, "NO"
	}
	a.out.Stepf(tone, tag, "%-8s %s", step.Name, step.Detail)
	for _, field := range step.Fields {
		if field.OK {
			a.out.Tonef(ui.Faint, "       ok  %s", field)
		} else {
			a.out.Tonef(ui.Bad, "       NO  %s", field)
		}
	}
}

// conclude prints an outcome whose evidence is in out, and returns its exit code.
func (a *app) conclude(o buyer.Outcome, out string) error {
	a.out.Linef("")
	if o.Stored && o.Kind != buyer.Pending {
		a.out.Linef("An earlier run made this purchase; nothing new was signed.")
	}
	a.printVerdict(o)
	if settings, err := a.settings(); err == nil && o.RecordPath != nil && !o.Stored {
		a.out.Tonef(ui.Faint, "Evidence: %s", filepath.Join(cmp.Or(out, evidence.DefaultDir(settings.Home, o.Network)), *o.RecordPath))
	}
	return cmp.Or(ui.Document(a.out, o), exitOf(o.Kind))
}

// printVerdict says what became of the money, and what to do next.
func (a *app) printVerdict(o buyer.Outcome) {
	name := nameOf(o)
	switch o.Kind {
	case buyer.Landed:
		a.out.Tonef(ui.Good, "Landed on %s: %d × %s from %s.", where(o.Source), o.Pin.Quantity, text.Quote(o.Pin.Product), o.Pin.Store)
		a.out.Linef("Paid: %s, mint %s", tokens(o.Receipt.PaidRaw(), o.Pin.Decimals), o.Pin.Mint)
	case buyer.Checked:
		a.out.Tonef(ui.Good, "Checked on %s: the bytes agree with the pin. Nothing was signed.", where(o.Source))
	case buyer.Refused, buyer.GeckoRefused:
		a.printRefusal(o)
	case buyer.Unavailable:
		a.out.Tonef(ui.Warn, "Unavailable: %s", o.Detail)
		a.out.Linef("Nothing was signed, so it is safe to try again. `%s` tests each service.", a.remedies().NodeCommand(o.Network, "doctor"))
	case buyer.Pending:
		a.out.Tonef(ui.Warn, "Pending: %s", cmp.Or(o.Detail, "the chain has not been asked since"))
		if !o.Abandoned {
			a.out.Linef("The purchase %s is saved and may still land. Do not ask anew: run `%s`.", name, a.remedies().NodeCommand(o.Network, "resume"))
		}
	case buyer.Failed:
		a.out.Tonef(ui.Bad, "Failed: %s", o.Detail)
		a.out.Linef("Only the fee of %d lamports was paid. You may try %s again.", o.FeeLamports, name)
	case buyer.Expired:
		a.out.Tonef(ui.Bad, "Expired: %s", o.Detail)
		a.out.Linef("Nothing was paid. You may try %s again.", name)
	case buyer.Mismatch:
		a.out.Tonef(ui.Bad, "Mismatch: it landed on %s, but not as pinned: %s", where(o.Source), o.Detail)
		a.out.Linef("Take the receipt to the merchant. `--preparer local` makes a re-priced purchase fail instead.")
	case buyer.AwaitingApproval:
		a.out.Tonef(ui.Warn, "Awaiting approval: %s", o.Detail)
		a.out.Linef("Nothing was signed. After `%s`, ask again with --id %s.", a.remedies().Command(o.Network, "approve "+name+" --keypair FILE"), o.ID)
	}
	if o.Signature != nil {
		a.out.Linef("Signature: %s", o.Signature)
	}
	if made := o.Receipt; made != nil {
		for _, note := range made.Notes {
			a.out.Linef("Note: %s", note)
		}
		if made.Explorer != "" {
			a.out.Linef("Explorer: %s", made.Explorer)
		}
	}
}

func (a *app) printRefusal(o buyer.Outcome) {
	for i, refusal := range o.Mismatches {
		lead := "Also"
		if i == 0 {
			lead = "Refused"
		}
		a.out.Tonef(ui.Bad, "%s on %s", lead, refusal.Error())
		if noteShown := refusal.Asked.IsZero() && refusal.Found.IsZero(); refusal.Note != "" && !noteShown {
			a.out.Linef("  %s", refusal.Note)
		}
	}
	if o.Kind == buyer.Refused && o.GeckoCode != nil {
		a.out.Tonef(ui.Faint, "Gecko declined too (%s): %s", *o.GeckoCode, o.Detail)
	}
	if o.Signed {
		a.out.Linef("Nothing was sent; the signature never left this process.")
	} else {
		a.out.Linef("Nothing was signed.")
	}
}

// nameOf returns the name by which the operator's commands know a purchase.
func nameOf(o buyer.Outcome) string { return journal.Key{Agent: o.Agent, ID: o.ID}.String() }

func where(source receipt.Source) string {
	switch source {
	case receipt.Sandbox:
		return "the sandbox"
	case receipt.Recorded:
		return "a recorded chain"
	default:
		return string(source)
	}
}

// remedies returns the settings that write commands for the user to paste. A
// run whose settings do not load still gets commands that name the network.
func (a *app) remedies() config.Settings {
	settings, _ := a.settings()
	return settings
}

// count writes a number with its noun, such as "1 sale" or "2 sales".
func count[N int | uint64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// tokens writes an amount in both of its units, such as "1.5 tokens (1500000 raw)".
func tokens(raw uint64, decimals uint8) string {
	amount, noun := pin.FormatAmount(raw, decimals), "tokens"
	if amount == "1" {
		noun = "token"
	}
	return fmt.Sprintf("%s %s (%d raw)", amount, noun, raw)
}

// exitOf maps a kind to its exit code; nil is 0.
func exitOf(kind buyer.Kind) error {
	switch kind {
	case buyer.Landed, buyer.Checked:
		return nil
	case buyer.Refused, buyer.GeckoRefused:
		return exitNo
	case buyer.Unavailable:
		return exitUnavailable
	case buyer.Failed, buyer.Expired:
		return exitFailed
	case buyer.Mismatch:
		return exitMismatch
	case buyer.AwaitingApproval:
		return exitAwaiting
	default: // a kind that is not known is not known to have cost nothing
		return exitPending
	}
}
