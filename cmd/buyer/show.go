package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/internal/ui"
)

func init() { commands = append(commands, showCommand) }

func showCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "show ID",
		GroupID:           groupBuy,
		Short:             "Show one purchase: its pin, steps and outcome",
		Long:              "Show reads a request's latest attempt from the journal. An agent's is named AGENT/ID.",
		Example:           "  buyer show tip-42\n  buyer show tip-42 --json",
		Args:              oneArg("the purchase's id"),
		ValidArgsFunction: a.completeID,
		RunE:              func(_ *cobra.Command, args []string) error { return a.show(args[0]) },
	}
}

func (a *app) show(id string) error {
	b, err := a.open(buyer.Config{})
	if err != nil {
		return err
	}
	o, err := b.Lookup(id)
	if errors.Is(err, buyer.ErrNotFound) {
		return fmt.Errorf("%w; `buyer log` lists the ids", err)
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
	p := o.Pin
	if p == nil {
		return
	}
	a.out.Linef("product      %d × %s at %d, table %d", p.Quantity, text.Quote(p.Product), p.PriceRaw, p.Table)
	a.out.Linef("budget       %d", p.BudgetRaw)
	a.out.Linef("mint         %s, %d decimals", p.Mint, p.Decimals)
	a.out.Linef("store        %s, %s", p.Store, p.StoreAddress)
	a.out.Linef("authority    %s", p.Authority)
	a.out.Linef("destination  %s", p.Destination)
	a.out.Linef("buyer        %s", p.Buyer)
	a.out.Linef("digest       %s", p.Digest)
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
