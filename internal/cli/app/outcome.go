package app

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

// PrintNote says what is being waited for.
func (a *App) PrintNote(note string) { a.Out.Notef("%s", note) }

// PrintStep prints a step, with the fields that it compared.
func (a *App) PrintStep(step buyer.Step) {
	tone, tag := ui.Good, "ok"
	if !step.OK {
		tone, tag = ui.Bad, "NO"
	}
	a.Out.Stepf(tone, tag, "%-8s %s", step.Name, step.Detail)
	for _, field := range step.Fields {
		if field.OK {
			a.Out.Tonef(ui.Faint, "       ok  %s", field)
		} else {
			a.Out.Tonef(ui.Bad, "       NO  %s", field)
		}
	}
}

// Conclude prints an outcome whose evidence is in out, and returns its exit code.
func (a *App) Conclude(o buyer.Outcome, out string) error {
	a.Out.Linef("")
	if o.Stored && o.Kind != buyer.Pending {
		a.Out.Linef("An earlier run made this purchase; nothing new was signed.")
	}
	a.PrintVerdict(o)
	if settings, err := a.Settings(); err == nil && o.RecordPath != nil && !o.Stored {
		a.Out.Tonef(ui.Faint, "Evidence: %s", filepath.Join(cmp.Or(out, evidence.DefaultDir(settings.Home, o.Network)), *o.RecordPath))
	}
	return cmp.Or(ui.Document(a.Out, o), ExitOf(o.Kind))
}

// PrintVerdict says what became of the money, and what to do next.
func (a *App) PrintVerdict(o buyer.Outcome) {
	name := NameOf(o)
	switch o.Kind {
	case buyer.Landed:
		a.Out.Tonef(ui.Good, "Landed on %s: %d × %s from %s.", Where(o.Source), o.Pin.Quantity, text.Quote(o.Pin.Product), o.Pin.Store)
		a.Out.Linef("Paid: %s, mint %s", Tokens(o.Receipt.PaidRaw(), o.Pin.Decimals), o.Pin.Mint)
	case buyer.Checked:
		a.Out.Tonef(ui.Good, "Checked on %s: the bytes agree with the pin. Nothing was signed.", Where(o.Source))
	case buyer.Refused, buyer.GeckoRefused:
		a.printRefusal(o)
	case buyer.Unavailable:
		a.Out.Tonef(ui.Warn, "Unavailable: %s", o.Detail)
		a.Out.Linef("Nothing was signed, so it is safe to try again. `%s` tests each service.", a.Remedies().NodeCommand(o.Network, "doctor"))
	case buyer.Pending:
		a.Out.Tonef(ui.Warn, "Pending: %s", cmp.Or(o.Detail, "the chain has not been asked since"))
		if !o.Abandoned {
			a.Out.Linef("The purchase %s is saved and may still land. Do not ask anew: run `%s`.", name, a.Remedies().NodeCommand(o.Network, "resume"))
		}
	case buyer.Failed:
		a.Out.Tonef(ui.Bad, "Failed: %s", o.Detail)
		a.Out.Linef("Only the fee of %d lamports was paid. You may try %s again.", o.FeeLamports, name)
	case buyer.Expired:
		a.Out.Tonef(ui.Bad, "Expired: %s", o.Detail)
		a.Out.Linef("Nothing was paid. You may try %s again.", name)
	case buyer.Mismatch:
		a.Out.Tonef(ui.Bad, "Mismatch: it landed on %s, but not as pinned: %s", Where(o.Source), o.Detail)
		a.Out.Linef("Take the receipt to the merchant. `--preparer local` makes a re-priced purchase fail instead.")
	case buyer.AwaitingApproval:
		a.Out.Tonef(ui.Warn, "Awaiting approval: %s", o.Detail)
		a.Out.Linef("Nothing was signed. After `%s`, ask again with --id %s.", a.Remedies().Command(o.Network, "approve "+name+" --keypair FILE"), o.ID)
	}
	if o.Signature != nil {
		a.Out.Linef("Signature: %s", o.Signature)
	}
	if made := o.Receipt; made != nil {
		for _, note := range made.Notes {
			a.Out.Linef("Note: %s", note)
		}
		if made.Explorer != "" {
			a.Out.Linef("Explorer: %s", made.Explorer)
		}
	}
}

func (a *App) printRefusal(o buyer.Outcome) {
	for i, refusal := range o.Mismatches {
		lead := "Also"
		if i == 0 {
			lead = "Refused"
		}
		a.Out.Tonef(ui.Bad, "%s on %s", lead, refusal.Error())
		if noteShown := refusal.Asked.IsZero() && refusal.Found.IsZero(); refusal.Note != "" && !noteShown {
			a.Out.Linef("  %s", refusal.Note)
		}
	}
	if o.Kind == buyer.Refused && o.GeckoCode != nil {
		a.Out.Tonef(ui.Faint, "Gecko declined too (%s): %s", *o.GeckoCode, o.Detail)
	}
	if o.Signed {
		a.Out.Linef("Nothing was sent; the signature never left this process.")
	} else {
		a.Out.Linef("Nothing was signed.")
	}
}

// NameOf returns the name by which the operator's commands know a purchase.
func NameOf(o buyer.Outcome) string { return journal.Key{Agent: o.Agent, ID: o.ID}.String() }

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

// Count writes a number with its noun, such as "1 sale" or "2 sales".
func Count[N int | uint64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Tokens writes an amount in both of its units, such as "1.5 tokens (1500000 raw)".
func Tokens(raw uint64, decimals uint8) string {
	amount, noun := pin.FormatAmount(raw, decimals), "tokens"
	if amount == "1" {
		noun = "token"
	}
	return fmt.Sprintf("%s %s (%d raw)", amount, noun, raw)
}

// ExitOf maps a kind to its exit code; nil is 0.
func ExitOf(kind buyer.Kind) error {
	switch kind {
	case buyer.Landed, buyer.Checked:
		return nil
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

func PrintPinFields(line func(format string, args ...any), p pin.Pin) {
	line("product      %d × %s at %d, table %d", p.Quantity, text.Quote(p.Product), p.PriceRaw, p.Table)
	line("budget       %d", p.BudgetRaw)
	line("mint         %s, %d decimals", p.Mint, p.Decimals)
	line("store        %s, %s", p.Store, p.StoreAddress)
	line("authority    %s", p.Authority)
	line("destination  %s", p.Destination)
	line("buyer        %s", p.Buyer)
	line("digest       %s", p.Digest())
}
