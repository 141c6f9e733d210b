package prepare

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/gagliardetto/solana-go"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/merchant"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
)

func walletCommand(a group) *cobra.Command {
	var owner bool
	// Cobra's own complaint would repeat the argument, which may be the secret.
	noArgs := func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return errors.New("use new, import or show, and name a key file with --keypair; a secret goes to the prompt or standard input, never on the command line")
		}
		return nil
	}
	cmd := &cobra.Command{
		Use:   "wallet",
		Short: "Make, import or show a key",
		Long: `Keys are Solana CLI key files. One is never overwritten, printed, or kept inside a
git work tree. The file is --keypair, or else the network's own. To keep no key
on disk, use --signer ssh-agent, or signer_command in config.toml.`,
		Example: "  buyer wallet show --devnet",
		Args:    noArgs,
		RunE:    a.ListCommands,
	}
	cmd.PersistentFlags().BoolVar(&owner, "owner", false, "the store owner's key instead of the buyer's")
	cmd.AddCommand(&cobra.Command{
		Use:     "new",
		Short:   "Make a new key",
		Example: "  buyer wallet new --mainnet\n  buyer wallet new --keypair ~/keys/agent.json",
		Args:    noArgs,
		RunE:    func(*cobra.Command, []string) error { return a.saveKey(owner, wallet.Create) },
	}, &cobra.Command{
		Use:     "import",
		Short:   "Save a base58 secret, from a hidden prompt or standard input, as a key file",
		Example: "  buyer wallet import --devnet\n  buyer wallet import --keypair ~/keys/old.json < secret.txt",
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.saveKey(owner, func(path string) (wallet.Key, error) {
				secret, err := a.readSecret(cmd.Context())
				if err != nil {
					return wallet.Key{}, err
				}
				return wallet.Import(path, secret)
			})
		},
	}, &cobra.Command{
		Use:     "show",
		Short:   "Show a key's address and balances",
		Example: "  buyer wallet show --devnet\n  buyer wallet show --devnet --owner --json",
		Args:    noArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.showWallet(cmd.Context(), owner) },
	})
	return cmd
}

// A walletView leaves out the balances when they were not read.
type walletView struct {
	Address  solana.PublicKey   `json:"address"`
	Keypair  string             `json:"keypair,omitempty"`
	Signer   string             `json:"signer,omitempty"`
	Lamports *uint64            `json:"lamports,omitempty"`
	Tokens   []merchant.Holding `json:"tokens,omitempty"`
}

func (a group) keyPath(opened *home.Home, owner bool) string {
	if owner && !a.NamesKey() {
		return opened.Settings.OwnerKeypair
	}
	return opened.Settings.Keypair
}

func (a group) saveKey(owner bool, save func(path string) (wallet.Key, error)) error {
	opened, err := a.Home()
	if err != nil {
		return err
	}
	if a.Flags.SignWith != "" {
		return errors.New("this saves a key file; for ssh-agent, make a key with `ssh-keygen -t ed25519` and load it with `ssh-add`")
	}
	path := a.keyPath(opened, owner)
	if path == "" {
		return errors.New("the sandbox brings its own key; pass --devnet or --mainnet, or name a file with --keypair")
	}
	key, err := save(path)
	if err != nil {
		return err
	}
	a.Out.Linef("address  %s", key)
	a.Out.Linef("file     %s", path)
	if signer := opened.Settings.Signer; signer != nil && !owner {
		a.Out.Notef("warning: config.toml names %s, which pays instead of this key unless you pass --keypair", signer)
	}
	a.Out.Linef("Back the file up: it is the only way to this key's funds.")
	return app.Document(a.Out, walletView{Address: key.Address(), Keypair: path})
}

func (a group) readSecret(ctx context.Context) ([]byte, error) {
	read := func() ([]byte, error) { return io.ReadAll(io.LimitReader(a.In, wallet.MaxFile)) }
	if fd := int(a.In.Fd()); term.IsTerminal(fd) {
		state, err := term.GetState(fd)
		if err != nil {
			return nil, err
		}
		// Ctrl-C must not leave the terminal without its echo.
		defer func() { _ = term.Restore(fd, state); fmt.Fprintln(a.Out.Err) }()
		fmt.Fprint(a.Out.Err, "Secret key (hidden): ")
		read = func() ([]byte, error) { return term.ReadPassword(fd) }
	}
	var secret []byte
	done := make(chan error, 1)
	go func() {
		var err error
		secret, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, errors.New("interrupted; nothing was saved")
	case err := <-done:
		if err != nil {
			return nil, err
		}
		return text.Decode(secret)
	}
}

func (a group) showWallet(ctx context.Context, owner bool) error {
	opened, err := a.Home()
	if err != nil {
		return err
	}
	view := walletView{Keypair: a.keyPath(opened, owner)}
	if view.Address, err = walletAddress(opened, owner && !a.NamesKey()); err != nil {
		return err
	}
	a.Out.Linef("address  %s", view.Address)
	if signer := opened.Settings.Signer; signer != nil && (!owner || a.NamesKey()) {
		view.Keypair, view.Signer = "", signer.String()
		a.Out.Linef("signer   %s", signer)
	} else if _, err := os.Stat(view.Keypair); errors.Is(err, fs.ErrNotExist) {
		view.Keypair = "" // one of the sandbox's own
	} else {
		a.Out.Linef("file     %s", view.Keypair)
	}
	// The address is what someone without a working node came for.
	if err := view.readBalances(ctx, opened); err != nil {
		a.Out.Notef("no balances: %v", err)
	} else {
		a.Out.Linef("SOL      %s on %s", merchant.SOL(*view.Lamports), opened.Settings.Network)
	}
	for _, h := range view.Tokens {
		a.Out.Linef("token    %d raw of %s", h.Raw, h.Mint)
	}
	return app.Document(a.Out, view)
}

func walletAddress(opened *home.Home, owner bool) (solana.PublicKey, error) {
	if owner {
		key, err := opened.Owner()
		return key.Address(), err
	}
	key, err := opened.Key()
	return key.Address(), err
}

func (v *walletView) readBalances(ctx context.Context, opened *home.Home) error {
	node, err := opened.ConfirmedNode(ctx)
	if err != nil {
		return err
	}
	mints := []solana.PublicKey{opened.Settings.Mint, opened.Settings.OwnMint}
	if opened.Settings.Network != pin.Mainnet {
		mints = append(mints, program.ClassMint, program.LookalikeMint)
	}
	lamports, tokens, err := merchant.Balances(ctx, node, v.Address, mints...)
	if err == nil {
		v.Lamports, v.Tokens = &lamports, tokens
	}
	return err
}
