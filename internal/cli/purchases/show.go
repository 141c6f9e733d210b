package purchases

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/text"
)

func showCommand(a group) *cobra.Command {
	var (
		lifecycle, body, include bool
		out                      string
	)
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Show one purchase: its pin, steps and outcome",
		Long: `Show reads a request's latest attempt from the journal. An agent's is named AGENT/ID.

--body writes the seller's stored answer to a fetch, checked against the journal,
and asks nobody. It exits 8 if that is only a part, an error, or gone.

--lifecycle exports the bundle, task, action and lifecycle of a purchase that
needed approval: as one JSON document, or with --out as the four files that
"buyer roles lifecycle" reads.`,
		Example:           "  buyer show tip-42\n  buyer show tip-42 --full\n  buyer show report-7 --body > report.pdf\n  buyer show order-1 --lifecycle --out order-1",
		Args:              app.OneArg("the purchase's id"),
		ValidArgsFunction: a.CompleteID,
		RunE: func(_ *cobra.Command, args []string) error {
			switch {
			case body:
				return a.showBody(args[0], include)
			case include:
				return errors.New("-i adds the headers to a body; add --body")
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
	app.MarkPath(cmd.Flags(), "out")
	cmd.Flags().BoolVar(&body, "body", false, "write the stored body of a fetch to standard output")
	cmd.Flags().BoolVarP(&include, "include", "i", false, "with --body, write the status and headers first")
	cmd.MarkFlagsMutuallyExclusive("body", "lifecycle")
	cmd.MarkFlagsMutuallyExclusive("body", "out")
	_ = cmd.MarkFlagDirname("out")
	return cmd
}

func (a group) lookUp(id string) (*buyer.Buyer, buyer.Outcome, error) {
	b, err := a.Open(buyer.Config{})
	if err != nil {
		return nil, buyer.Outcome{}, err
	}
	o, err := b.Lookup(id)
	if errors.Is(err, buyer.ErrNotFound) {
		err = fmt.Errorf("%w; `%s` lists the ids", err, a.Remedies().Command(b.Network(), "log"))
	}
	return b, o, err
}

// showBody writes a stored answer, or with --json adds it to the outcome.
func (a group) showBody(id string, withHead bool) error {
	b, o, err := a.lookUp(id)
	if err != nil {
		return err
	}
	r, body, err := b.OpenAnswer(id)
	if errors.Is(err, buyer.ErrNoAnswer) && o.Sent && o.Rail.IsWeb() {
		a.Fail(err)
		return app.ExitUndelivered
	}
	if err != nil {
		return err
	}
	defer body.Close()
	if a.Out.JSON {
		r.Body, err = io.ReadAll(body)
	} else {
		err = writeAnswer(a.Out.KeepOutForBody(), r, body, withHead)
	}
	if err != nil && !errors.Is(err, buyer.ErrPartial) {
		return err
	}
	o.Response = r
	if err := app.Document(a.Out, o); err != nil {
		return err
	}
	if address := r.Header.Get("Location"); address != "" && !withHead {
		a.Out.Linef("The seller's answer points to: %s", address)
	}
	switch {
	case r.Delivered:
		return nil
	case r.Partial:
		a.Out.Notef("%s", onlyAPart)
	default:
		a.Out.Notef("This is the seller's answer with status %d, and not the goods.", r.Status)
	}
	return app.ExitUndelivered
}

func (a group) show(id string) error {
	_, o, err := a.lookUp(id)
	if err != nil {
		return err
	}
	a.printPin(o)
	a.PrintSteps(o)
	for _, warning := range o.Warnings {
		a.Out.Stepf(app.Warn, "warn", "%s", warning)
	}
	a.Out.Linef("")
	a.PrintVerdict(o)
	if o.Sent && o.Response != nil {
		a.Out.Prosef(app.Plain, "The seller answered %d; --body shows that answer while it is kept.", o.Response.Status)
	}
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
