package stores

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/cli/ui"
	"github.com/pinbuy/pinbuy/internal/policy/config"
	"github.com/pinbuy/pinbuy/internal/rail/connect"
	"github.com/pinbuy/pinbuy/internal/rail/letmebuy/codec"
	"github.com/pinbuy/pinbuy/internal/rail/letmebuy/merchant"
	"github.com/pinbuy/pinbuy/internal/rail/letmebuy/storefile"
	"github.com/pinbuy/pinbuy/internal/solana/wallet"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// A storeRun is one of the store commands, with its flags.
type storeRun struct {
	group
	path, owner string
	yes         bool
}

func storeCommand(a group) *cobra.Command {
	s := &storeRun{group: a}
	cmd := &cobra.Command{
		Use:     "store",
		GroupID: app.GroupSetup,
		Short:   "Publish and run a store of your own",
		Long: `Describe a store in store/store.json, and publish it with the owner's key. These
transactions are built here, and the owner's key cannot sign a purchase through
them. Without --devnet or --mainnet, everything happens on the sandbox.`,
		Example: `  buyer store init dev3-kiosk
  buyer store publish --devnet`,
		Args: cobra.NoArgs,
		RunE: a.ListCommands,
	}
	cmd.PersistentFlags().StringVar(&s.path, "store-file", storefile.DefaultPath, "the store's `file`")
	cmd.AddCommand(&cobra.Command{
		Use:     "init NAME",
		Short:   "Write a store file with a sample menu",
		Long:    "Write a store file with a sample menu. Names are global: the class's habit is dev3 and your handle.",
		Example: "  buyer store init dev3-kiosk",
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give the store one name, with no spaces: buyer store init dev3-kiosk")
			}
			return s.init(args[0])
		},
	})
	sub := func(name, short, flags string, run func(context.Context) error) *cobra.Command {
		c := &cobra.Command{
			Use: name, Short: short, Example: "  buyer store " + name + " --devnet" + flags, Args: cobra.NoArgs,
			RunE: func(c *cobra.Command, _ []string) error { return app.NodeFault(run(c.Context())) },
		}
		cmd.AddCommand(c)
		return c
	}
	plan := sub("plan", "Show how the chain differs from the store file; sign nothing", " --json", s.plan)
	publish := sub("publish", "Make the chain agree with the store file: add, reprice and remove", "", s.publish)
	sales := sub("sales", "Show a store's latest sales and what its owner holds", " --store dev3pack-cafe", s.sales)
	closing := sub("close", "Delete the store and take back its rent; asks first", "", s.closeStore)
	app.MovesMoney(publish, closing)
	for _, c := range []*cobra.Command{plan, publish, closing} {
		c.Flags().StringVar(&s.owner, "owner", "", "key `file` of the store's owner (default: the one that setup made)")
	}
	for _, c := range []*cobra.Command{sales, closing} {
		c.Flags().StringVar(&a.Flags.Store, "store", "", "the store's `name` (default: the store file's)")
	}
	publish.Flags().BoolVarP(&s.yes, "yes", "y", false, "do not ask before spending SOL on mainnet")
	closing.Flags().BoolVarP(&s.yes, "yes", "y", false, "do not ask")
	return cmd
}

func (s *storeRun) init(name string) error {
	file, err := storefile.Init(s.path, name)
	if err != nil {
		return err
	}
	publish, settings := "store publish", s.Remedies()
	if s.path != storefile.DefaultPath {
		publish += " --store-file " + config.ShellWord(s.path)
	}
	s.Out.Stepf(ui.Good, "ok", "wrote %s; edit the menu, then run `%s`", s.path, settings.NodeCommand(cmp.Or(settings.Network, pin.Sandbox), publish))
	if settings.Network == pin.Sandbox {
		s.Out.Linef("That rehearses on the sandbox; with --devnet it goes live.")
	}
	return ui.Document(s.Out, struct {
		Store string `json:"store"`
		File  string `json:"file"`
	}{file.Name, s.path})
}

// name returns the store that the flag or the store file names.
func (s *storeRun) name() (string, error) {
	if s.Flags.Store != "" {
		return strings.ToLower(strings.TrimSpace(s.Flags.Store)), nil
	}
	name, err := storefile.Name(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w; name the store with --store", err)
	}
	return name, err
}

func (s *storeRun) merchant(ctx context.Context) (m merchant.Merchant, links *connect.Links, err error) {
	if links, err = s.Links(); err != nil {
		return m, nil, err
	}
	// No buyer's key is used here, so --keypair can only mean the owner's.
	if path := cmp.Or(s.owner, s.Flags.Keypair); path == "" {
		m.Owner, err = links.Owner()
	} else {
		var key wallet.Key
		key, err = wallet.Load(config.Path(path))
		m.Owner = key.Manager()
	}
	if err != nil {
		return m, nil, err
	}
	m.OwnMint = links.Settings.OwnMint
	m.Node, err = links.ConfirmedNode(ctx)
	return m, links, err
}

func (s *storeRun) sales(ctx context.Context) error {
	links, err := s.Links()
	if err != nil {
		return err
	}
	name, err := s.name()
	if errors.Is(err, fs.ErrNotExist) {
		name = links.Settings.Store
	} else if err != nil {
		return err
	}
	node, err := links.ConfirmedNode(ctx)
	if err != nil {
		return err
	}
	books, err := merchant.Sales(ctx, node, name)
	if err != nil {
		return err
	}
	s.Out.Linef("%s on %s: %s", text.Quote(books.Store), links.Settings.Network, app.Count(books.Total, "sale"))
	for _, sale := range books.Sales {
		s.Out.Linef("  #%d  %s  %s for %d raw, table %d, by %s", sale.ID, sale.At, text.Quote(sale.Product), sale.PriceRaw, sale.Table, sale.Buyer)
	}
	for _, h := range books.Holdings {
		s.Out.Linef("the owner holds %d raw of %s", h.Raw, h.Mint)
	}
	s.Out.Tonef(ui.Faint, "The program keeps the latest %d sales and records one whoever was paid; only the balance proves payment.", codec.MaxSales)
	return ui.Document(s.Out, books)
}

func (s *storeRun) closeStore(ctx context.Context) error {
	name, err := s.name()
	if err != nil {
		return err
	}
	m, links, err := s.merchant(ctx)
	if err != nil {
		return err
	}
	closed, err := m.Close(ctx, name, func(store codec.Store) error {
		if !s.yes {
			if err := s.Confirm(fmt.Sprintf("Delete %s on %s, with its %d products and its record of %d sales? Anyone can then take the name.",
				text.Quote(name), links.Settings.Network, len(store.Products), store.TotalPurchases)); err != nil {
				return err
			}
		}
		s.Out.Notef("closing %s", text.Quote(name))
		return nil
	})
	if err != nil {
		return err
	}
	s.Out.Stepf(ui.Good, "ok", "closed %s; %s SOL of rent is back with %s", text.Quote(name), merchant.SOL(closed.Lamports), m.Owner.Address())
	return ui.Document(s.Out, closed)
}
