// Package stores holds the commands that run a store.
package stores

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/merchant"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/internal/wallet"
)

// A storeRun is one of the store commands, with its flags.
type storeRun struct {
	*app.App
	path, owner string
	yes         bool
}

// Command returns `buyer store`, with its subcommands.
func Command(a *app.App) *cobra.Command {
	s := &storeRun{App: a}
	cmd := &cobra.Command{
		Use:   "store",
		Short: "Publish and run a store of your own",
		Long: `Describe a store in store/store.json, and publish it with the owner's key. These
transactions are built here, and the owner's key cannot sign a purchase through
them. Without --devnet or --mainnet, everything happens on the sandbox.`,
		Example: `  buyer store init dev3-kiosk
  buyer store publish --devnet`,
		Args: cobra.NoArgs,
		RunE: a.ListCommands,
	}
	cmd.PersistentFlags().StringVar(&s.path, "store-file", config.DefaultStoreFile, "the store's `file`")
	app.MarkPath(cmd.PersistentFlags(), "store-file")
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
	sales, deliver, give := s.salesCommand(), s.deliverCommand(), s.giveCommand()
	cmd.AddCommand(s.initCommand(), sales, deliver, give)
	closing := sub("close", "Delete the store and take back its rent; asks first", "", s.closeStore)
	app.MovesMoney(publish, deliver, give, closing)
	for _, c := range []*cobra.Command{plan, publish, deliver, give, closing} {
		s.addOwnerFlag(c)
	}
	for _, c := range []*cobra.Command{sales, deliver, closing} {
		c.Flags().StringVar(&a.Flags.Store, "store", "", "the store's `name` (default: the store file's)")
	}
	publish.Flags().BoolVarP(&s.yes, "yes", "y", false, "do not ask before removing products, or before spending SOL on mainnet")
	closing.Flags().BoolVarP(&s.yes, "yes", "y", false, "do not ask")
	cmd.AddCommand(s.checkCommand())
	return cmd
}

// name returns the store that the flag or the store file names.
func (s *storeRun) name() (string, error) {
	if s.Flags.Store != "" {
		return strings.ToLower(strings.TrimSpace(s.Flags.Store)), nil
	}
	name, err := config.StoreNameIn(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w; name the store with --store", err)
	}
	return name, err
}

func (s *storeRun) merchant(ctx context.Context) (m merchant.Merchant, opened *home.Home, err error) {
	if opened, err = s.Home(); err != nil {
		return m, nil, err
	}
	if m.Owner, err = s.ownerKey(opened); err != nil {
		return m, nil, err
	}
	m.OwnMint = opened.Settings.OwnMint
	m.Node, err = opened.ConfirmedNode(ctx)
	return m, opened, err
}

func (s *storeRun) addOwnerFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.owner, "owner", "", "key `file` of the store's owner (default: the one that setup made)")
	app.MarkPath(cmd.Flags(), "owner")
}

func (s *storeRun) ownerKey(opened *home.Home) (wallet.Manager, error) {
	switch {
	case s.owner != "":
		key, err := wallet.Load(s.owner)
		return key.Manager(), err
	case s.NamesKey(): // no buyer's key is used here, so it can only be the owner's
		key, err := s.NamedKey()
		return key.Manager(), err
	default:
		return opened.Owner()
	}
}

func (s *storeRun) closeStore(ctx context.Context) error {
	name, err := s.name()
	if err != nil {
		return err
	}
	m, opened, err := s.merchant(ctx)
	if err != nil {
		return err
	}
	closed, err := m.Close(ctx, name, func(store program.Store) error {
		if !s.yes {
			if err := s.Confirm(fmt.Sprintf("Delete %s on %s, with its %s and its record of %s? Anyone can then take the name.",
				text.Quote(name), opened.Settings.Network, app.Count(len(store.Products), "product"), app.Count(store.TotalPurchases, "sale"))); err != nil {
				return err
			}
		}
		s.Out.Notef("closing %s", text.Quote(name))
		return nil
	})
	if err != nil {
		return err
	}
	s.Out.Stepf(app.Good, "ok", "closed %s; %s SOL of rent is back with %s", text.Quote(name), merchant.SOL(closed.Lamports), m.Owner.Address())
	return app.Document(s.Out, closed)
}
