package stores

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/gagliardetto/solana-go"
	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/merchant"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

const markIsNoProof = "Anyone can mark a sale as delivered, so the mark proves nothing."

func (s *storeRun) salesCommand() *cobra.Command {
	var watch bool
	cmd := &cobra.Command{
		Use:   "sales",
		Short: "Show a store's latest sales and what its owner holds, or follow new orders",
		Long: `Sales shows the store's own list of sales beside its owner's balances. It needs
no key.

--watch then prints each new order as it lands, until Ctrl-C: its number, its
table, and whether its transaction really paid the owner. It outlasts an outage,
and says so if it missed any. With --json it prints one object a line.`,
		Example: "  buyer store sales --devnet --store dev3pack-cafe\n  buyer store sales --devnet --watch",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return app.NodeFault(s.sales(cmd.Context(), watch)) },
	}
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "keep printing new orders, and whether each paid the owner")
	return cmd
}

func (s *storeRun) sales(ctx context.Context, watch bool) error {
	opened, err := s.Home()
	if err != nil {
		return err
	}
	name, err := s.name()
	if errors.Is(err, fs.ErrNotExist) {
		name = opened.Settings.Store
	} else if err != nil {
		return err
	}
	node, err := opened.ConfirmedNode(ctx)
	if err != nil {
		return err
	}
	books, err := merchant.Sales(ctx, node, name)
	if err != nil {
		return err
	}
	s.Out.Linef("%s on %s: %s", text.Quote(books.Store), opened.Settings.Network, app.Count(books.Total, "sale"))
	if watch {
		s.Out.Notef("watching for orders from #%d on; Ctrl-C stops", books.Total)
		return s.watch(ctx, merchant.NewWatch(node, books))
	}
	marked := ""
	for _, sale := range books.Sales {
		mark := ""
		if sale.Marked {
			mark, marked = ", marked delivered", " "+markIsNoProof
		}
		s.Out.Prosef(app.Plain, "  #%d  %s %s, table %d, by %s%s", sale.ID, sale.At, describeSale(sale), sale.Table, sale.Buyer, mark)
	}
	for _, h := range books.Holdings {
		s.Out.Prosef(app.Plain, "the owner holds %d raw of %s (%s)", h.Raw, h.Mint, pin.Tokens(h.Raw, books.Decimals[h.Mint]))
	}
	s.Out.Prosef(app.Faint, "The program keeps the latest %d sales, and records one whoever was paid; --watch checks each new one's payment.%s", program.MaxSales, marked)
	return app.Document(s.Out, books)
}

func describeSale(sale merchant.Sale) string {
	described := fmt.Sprintf("%s for %d raw", text.Quote(sale.Product), sale.PriceRaw)
	if sale.Decimals != nil {
		described += " (" + pin.Tokens(sale.PriceRaw, *sale.Decimals) + ")"
	}
	return described
}

func (s *storeRun) deliverCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "deliver N",
		Short: "Mark sale number N as delivered, on chain",
		Long: `Deliver sets a sale's "delivered" flag on chain, for one transaction fee. The
numbers are those that "buyer store sales" shows.

` + markIsNoProof,
		Example: "  buyer store deliver 7 --devnet",
		Args:    app.OneArg("the sale's number, as `buyer store sales` shows it"),
		RunE: func(cmd *cobra.Command, args []string) error {
			id, err := app.WholeNumber(strings.TrimPrefix(strings.TrimSpace(args[0]), "#"), 64)
			if err != nil {
				return fmt.Errorf("%s is not a sale's number; `buyer store sales` lists them", text.Quote(args[0]))
			}
			return app.NodeFault(s.deliver(cmd.Context(), id))
		},
	}
}

func (s *storeRun) deliver(ctx context.Context, id uint64) error {
	name, err := s.name()
	if err != nil {
		return err
	}
	defer s.Out.Heartbeat()()
	m, opened, err := s.merchant(ctx)
	if err == nil && opened.Settings.Network == pin.Sandbox {
		err = m.Airdrop(ctx, solana.LAMPORTS_PER_SOL)
	}
	if err != nil {
		return err
	}
	d, err := m.Deliver(ctx, name, id)
	if err != nil {
		return err
	}
	state := "is now"
	if d.Signature == nil {
		state = "was already"
	} else if d.Authority != m.Owner.Address() {
		s.Out.Notef("warning: %s belongs to %s, not to the key that marked this sale", text.Quote(name), d.Authority)
	}
	s.Out.Stepf(app.Good, "ok", "#%d, %s for table %d, %s marked delivered", id, text.Quote(d.Sale.Product), d.Sale.Table, state)
	s.Out.Tonef(app.Faint, markIsNoProof)
	return app.Document(s.Out, d)
}
