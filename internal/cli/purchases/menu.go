package purchases

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

func menuCommand(a group) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "menu",
		Short:   "Show a store's products, as the chain lists them",
		Example: "  buyer menu\n  buyer menu --devnet --store my-cafe --json",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.menu(cmd.Context()) },
	}
	a.AddStoreFlags(cmd)
	return cmd
}

func (a group) menu(ctx context.Context) error {
	b, err := a.Open(buyer.Config{})
	if err != nil {
		return err
	}
	defer a.Out.Heartbeat()()
	menu, err := b.Menu(ctx, "")
	if err != nil {
		return err
	}
	a.Out.Linef("%s on %s, %s", menu.Store, b.Network(), app.Count(menu.TotalPurchases, "sale"))
	a.Out.Tonef(app.Faint, "address   %s", menu.Address)
	a.Out.Tonef(app.Faint, "authority %s", menu.Authority)
	a.Out.Tonef(app.Faint, "pay mint  %s", menu.PayMint)
	a.Out.Linef("")
	for _, product := range menu.Products {
		tone, other := app.Plain, ""
		if product.Mint != menu.PayMint {
			tone, other = app.Warn, "  in another mint, "+product.Mint.String()
		}
		a.Out.Prosef(tone, "%-34s %8s %12d raw%s", text.Quote(product.Name), pin.FormatAmount(product.PriceRaw, product.Decimals), product.PriceRaw, other)
	}
	if len(menu.Products) == 0 {
		a.Out.Linef("The store lists no products.")
	}
	return app.Document(a.Out, struct {
		Network pin.Network `json:"network"`
		pin.Menu
	}{b.Network(), menu})
}
