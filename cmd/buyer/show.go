package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/cli/ui"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

func init() { commands = append(commands, showCommand) }

func showCommand(a *app) *cobra.Command {
	var (
		lifecycle bool
		out       string
	)
	cmd := &cobra.Command{
		Use:     "show ID",
		GroupID: groupBuy,
		Short:   "Show one purchase: its pin, steps and outcome",
		Long: `Show reads a request's latest attempt from the journal. An agent's is named AGENT/ID.

--lifecycle exports the bundle, task, action and lifecycle of a purchase that
needed approval: as one JSON document, or with --out as the four files that
"buyer roles lifecycle" reads.`,
		Example:           "  buyer show tip-42\n  buyer show tip-42 --json\n  buyer show order-1 --lifecycle --out order-1",
		Args:              oneArg("the purchase's id"),
		ValidArgsFunction: a.completeID,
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
	cmd.Flags().BoolVar(&lifecycle, "lifecycle", false, "export its reviews and approval as role contract documents")
	cmd.Flags().StringVar(&out, "out", "", "save those documents in this new `folder`")
	_ = cmd.MarkFlagDirname("out")
	return cmd
}

func (a *app) show(id string) error {
	b, err := a.open(buyer.Config{})
	if err != nil {
		return err
	}
	o, err := b.Lookup(id)
	if errors.Is(err, buyer.ErrNotFound) {
		return fmt.Errorf("%w; `%s` lists the ids", err, a.remedies().Command(b.Network(), "log"))
	} else if err != nil {
		return err
	}
	a.printPin(o)
	a.out.Linef("")
	for _, step := range o.Steps {
		a.printStep(step)
	}
	a.out.Linef("")
	a.printVerdict(o)
	return ui.Document(a.out, o)
}

// printPin shows what was asked and pinned, with every address whole.
func (a *app) printPin(o buyer.Outcome) {
	a.out.Linef("%s, attempt %d, on %s at %s", nameOf(o), o.Attempt, where(o.Source), o.At)
	a.out.Linef("ask          %s", text.Quote(o.Ask))
	if o.Pin != nil {
		printPinFields(a.out.Linef, o.Pin.Pin)
	}
}

func printPinFields(line func(format string, args ...any), p pin.Pin) {
	line("product      %d × %s at %d, table %d", p.Quantity, text.Quote(p.Product), p.PriceRaw, p.Table)
	line("budget       %d", p.BudgetRaw)
	line("mint         %s, %d decimals", p.Mint, p.Decimals)
	line("store        %s, %s", p.Store, p.StoreAddress)
	line("authority    %s", p.Authority)
	line("destination  %s", p.Destination)
	line("buyer        %s", p.Buyer)
	line("digest       %s", p.Digest())
}

// completeID offers the shell the latest purchases' ids.
func (a *app) completeID(*cobra.Command, []string, string) (ids []string, _ cobra.ShellCompDirective) {
	if b, err := a.open(buyer.Config{}); err == nil {
		recent, _ := b.Log(50)
		for _, o := range recent {
			ids = append(ids, nameOf(o))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
