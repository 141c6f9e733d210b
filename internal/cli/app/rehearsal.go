package app

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/gagliardetto/solana-go"
	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// flags returns the typed flags, over what the fallback keeps.
func (a *App) flags() config.Options { return a.Flags.Over(a.standIn) }

// fallBack moves a command to the sandbox. It stays with the store and the
// token that it would have used live, so the same words buy the same thing.
func (a *App) fallBack(cmd *cobra.Command) {
	live, err := a.Settings()
	if a.Devnet || a.Mainnet {
		if cmd.Annotations[judgesLive] != "" {
			return
		}
		a.Flags.RPC, a.Flags.WitnessRPC, a.Flags.Gecko, a.Flags.Keypair, a.Flags.SignWith = "", "", "", "", ""
	}
	a.Flags.Network, a.Devnet, a.Mainnet = pin.Sandbox, false, false
	a.Out.Notef("GECKO_SOURCE=recorded: running on the sandbox, whatever the flags say")
	usesStore := cmd.Flags().Lookup("store") != nil
	if err != nil || !usesStore || live.Network == pin.Sandbox || live.Store == program.ClassStoreName {
		return
	}
	a.standIn.Store = live.Store
	if err := a.copyStore(live); err != nil {
		a.Out.Notef("warning: %s was not copied to the sandbox: %v", text.Quote(live.Store), err)
	} else {
		a.standIn.Mint = config.Address(live.Mint)
	}
}

// copyStore opens the store file's store on the sandbox, and gives the
// sandbox's buyer some of the live pay mint.
func (a *App) copyStore(live config.Settings) error {
	file, err := config.LoadStoreFile(config.DefaultStoreFile)
	if err != nil {
		return err
	}
	if file.Name != live.Store {
		return fmt.Errorf("%s describes %s", config.DefaultStoreFile, text.Quote(file.Name))
	}
	file, _ = file.Publishable() // for the names as they were published; the sandbox needs no rule kept
	opened, err := a.Home()
	if err != nil {
		return err
	}
	owner, err := opened.Owner()
	if err != nil {
		return err
	}
	box, err := sandbox.Open(sandbox.Options{Dir: home.SandboxDir(live.Home)})
	if err != nil {
		return err
	}
	store := file.Store(owner.Address(), cmp.Or(live.OwnMint, live.Mint))
	return errors.Join(cmp.Or(box.Stock(store), topUp(box, live.Mint)), box.Close())
}

func topUp(box *sandbox.Sandbox, mint solana.PublicKey) error {
	held, err := box.Balance(box.BuyerKey().PublicKey(), mint)
	if err != nil || held > 0 {
		return err
	}
	return box.SetBalance(box.BuyerKey().PublicKey(), mint, sandbox.StartTokenRaw)
}

// RehearsalDir returns where a run that is not live puts the evidence meant
// for out, and says so if that is elsewhere.
func (a *App) RehearsalDir(out string) string {
	named := config.Path(out)
	if out == "" || home.RehearsalDir(named) == named {
		return out
	}
	apart := home.RehearsalDir(named)
	a.Out.Notef("%s holds live evidence, so this rehearsal's goes to %s", text.Quote(out), apart)
	return apart
}
