package stores

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/merchant"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

func (s *storeRun) initCommand() *cobra.Command {
	var fromChain bool
	cmd := &cobra.Command{
		Use:   "init NAME",
		Short: "Write a store file, with a sample menu or the live one",
		Long: `Init writes a store file with a sample menu. Names are global: the class's habit
is dev3 and your handle.

If the store is already published, start from its menu with --from-chain, since
publishing the sample would remove it. Init replaces no file but an unedited
sample.`,
		Example: "  buyer store init dev3-kiosk\n  buyer store init dev3-kiosk --from-chain --devnet",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give the store one name, with no spaces: buyer store init dev3-kiosk")
			}
			source := s.sample
			if fromChain {
				source = s.liveMenu
			}
			return app.NodeFault(s.init(cmd.Context(), args[0], source))
		},
	}
	cmd.Flags().BoolVar(&fromChain, "from-chain", false, "start from the menu that the store has on chain")
	s.addOwnerFlag(cmd)
	return cmd
}

func (s *storeRun) init(ctx context.Context, typed string, source func(context.Context, string) (config.StoreFile, error)) error {
	name, err := config.CleanStoreName(typed)
	if err != nil {
		return err
	}
	if err := config.StoreFileVacant(s.path, name); err != nil {
		return err
	}
	defer s.Out.Heartbeat()()
	file, err := source(ctx, name)
	if err != nil {
		return err
	}
	if err := file.Create(s.path); err != nil {
		return err
	}
	network := cmp.Or(s.Remedies().Network, pin.Sandbox)
	s.Out.Stepf(app.Good, "ok", "wrote %s with %s; edit the menu, then run `%s`", s.path, app.Count(len(file.Products), "product"), s.command(network, "store publish"))
	if network == pin.Sandbox {
		s.Out.Prosef(app.Plain, "That rehearses on the sandbox; with --devnet it goes live. If the store is live already, start from its menu instead: `%s`.",
			s.command(pin.Devnet, "store init "+name+" --from-chain"))
	}
	return app.Document(s.Out, struct {
		Store string `json:"store"`
		File  string `json:"file"`
	}{file.Name, s.path})
}

// command writes a store command that uses this run's file.
func (s *storeRun) command(network pin.Network, words string) string {
	if s.path != config.DefaultStoreFile {
		words += " --store-file " + config.ShellWord(s.path)
	}
	return s.Remedies().NodeCommand(network, words)
}

// sample returns the sample menu, unless publishing it would wipe the user's
// own. Writing a file needs no network, so a node that is down stops nothing.
func (s *storeRun) sample(ctx context.Context, name string) (config.StoreFile, error) {
	const patience = 5 * time.Second
	file, err := config.SampleStoreFile(name)
	if err != nil {
		return file, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	live, opened, err := s.readLive(ctx, name)
	if refusal, ok := errors.AsType[*pin.Refusal](err); ok && refusal.Field == pin.FieldStore {
		return file, nil
	} else if err != nil {
		s.Out.Notef("warning: the chain could not be asked whether the name is taken (%v); if the store is yours, use --from-chain", err)
		return file, nil
	}
	network := opened.Settings.Network
	if !s.owns(opened, live) {
		return file, nil
	}
	return file, fmt.Errorf("%s is already yours on %s, and publishing the sample would replace its %s; start from them with `%s`",
		text.Quote(name), network, app.Count(len(live.Products), "product"), s.command(network, "store init "+name+" --from-chain"))
}

func (s *storeRun) liveMenu(ctx context.Context, name string) (config.StoreFile, error) {
	live, opened, err := s.readLive(ctx, name)
	if err != nil {
		return config.StoreFile{}, err
	}
	s.owns(opened, live)
	file := config.StoreFileOf(live)
	if _, broken := file.Publishable(); broken != nil {
		s.Out.Notef("warning: the live menu breaks the class's rules; `%s` says what to mend", s.command(opened.Settings.Network, "store plan"))
	}
	return file, nil
}

func (s *storeRun) readLive(ctx context.Context, name string) (program.Store, *home.Home, error) {
	opened, err := s.Home()
	if err != nil {
		return program.Store{}, nil, err
	}
	node, err := opened.ConfirmedNode(ctx)
	if err != nil {
		return program.Store{}, nil, err
	}
	live, err := merchant.Read(ctx, node, name)
	return live, opened, err
}

// owns reports whether the owner's key is the store's, and warns if it is not.
func (s *storeRun) owns(opened *home.Home, live program.Store) bool {
	owner, err := s.ownerKey(opened)
	if err == nil && owner.Address() == live.Authority {
		return true
	}
	s.Out.Notef("warning: %s on %s belongs to %s, and only that key can publish it; if it is yours, use --from-chain and name it with --owner",
		text.Quote(live.Name), opened.Settings.Network, live.Authority)
	return false
}
