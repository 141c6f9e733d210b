package purchases

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/text"
)

func showCommand(a group) *cobra.Command {
	var (
		lifecycle bool
		out       string
	)
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Show one purchase: its pin, steps and outcome",
		Long: `Show reads a request's latest attempt from the journal. An agent's is named AGENT/ID.

--lifecycle exports the bundle, task, action and lifecycle of a purchase that
needed approval: as one JSON document, or with --out as the four files that
"buyer roles lifecycle" reads.`,
		Example:           "  buyer show tip-42\n  buyer show tip-42 --full\n  buyer show order-1 --lifecycle --out order-1",
		Args:              app.OneArg("the purchase's id"),
		ValidArgsFunction: a.CompleteID,
		RunE: func(_ *cobra.Command, args []string) error {
			switch {
			case lifecycle:
				return a.showLifecycle(args[0], out)
			case out != "":
				return errors.New("--out saves a lifecycle; add --lifecycle")
			default:
				return a.show(args[0])
			}
		},
	}
	a.AddFullFlag(cmd)
	cmd.Flags().BoolVar(&lifecycle, "lifecycle", false, "export its reviews and approval as role contract documents")
	cmd.Flags().StringVar(&out, "out", "", "save those documents in this new `folder`")
	_ = cmd.MarkFlagDirname("out")
	return cmd
}

func (a group) show(id string) error {
	b, err := a.Open(buyer.Config{})
	if err != nil {
		return err
	}
	o, err := b.Lookup(id)
	if errors.Is(err, buyer.ErrNotFound) {
		return fmt.Errorf("%w; `%s` lists the ids", err, a.Remedies().Command(b.Network(), "log"))
	} else if err != nil {
		return err
	}
	a.printPin(o)
	a.PrintSteps(o)
	for _, warning := range o.Warnings {
		a.Out.Stepf(app.Warn, "warn", "%s", warning)
	}
	a.Out.Linef("")
	a.PrintVerdict(o)
	return app.Document(a.Out, o)
}

// printPin shows what was asked and, in the long form, the whole pin.
func (a group) printPin(o buyer.Outcome) {
	a.Out.Linef("%s, attempt %d, on %s at %s", o.Name(), o.Attempt, o.Source.Place(), o.At)
	a.Out.Linef("ask          %s", text.Quote(o.Ask))
	if !a.Full {
		return
	}
	if o.Pin != nil {
		app.PrintPinFields(a.Out.Linef, o.Pin.Pin)
	}
	a.Out.Linef("")
}
