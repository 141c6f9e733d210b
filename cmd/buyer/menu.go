package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/cli/ui"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

func init() { commands = append(commands, menuCommand) }

func menuCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "menu",
		GroupID: groupBuy,
		Short:   "Show a store's products, as the chain lists them",
		Example: "  buyer menu\n  buyer menu --devnet --store my-cafe --json",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.menu(cmd.Context()) },
	}
	a.addStoreFlags(cmd)
	return cmd
}

func (a *app) menu(ctx context.Context) error {
	b, err := a.open(buyer.Config{})
	if err != nil {
		return err
	}
	defer a.out.Heartbeat()()
	menu, err := b.Menu(ctx, "")
	if err != nil {
		return err
	}
	a.out.Linef("%s on %s, %s", menu.Store, b.Network(), count(menu.TotalPurchases, "sale"))
	a.out.Tonef(ui.Faint, "address   %s", menu.Address)
	a.out.Tonef(ui.Faint, "authority %s", menu.Authority)
	a.out.Tonef(ui.Faint, "pay mint  %s", menu.PayMint)
	a.out.Linef("")
	for _, product := range menu.Products {
		tone, other := ui.Plain, ""
		if product.Mint != menu.PayMint {
			tone, other = ui.Warn, "  in another mint, "+product.Mint.String()
		}
		a.out.Tonef(tone, "%-34s %8s %12d raw%s", text.Quote(product.Name), pin.FormatAmount(product.PriceRaw, product.Decimals), product.PriceRaw, other)
	}
	if len(menu.Products) == 0 {
		a.out.Linef("The store lists no products.")
	}
	return ui.Document(a.out, struct {
		Network pin.Network `json:"network"`
		pin.Menu
	}{b.Network(), menu})
}
