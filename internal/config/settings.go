// Package config resolves the buyer's settings. A flag beats the environment,
// which beats config.toml, which beats the class's set-up and the defaults.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
)

// Settings are the resolved settings for one network.
type Settings struct {
	Options

	// What the options come to, in the types that their users need.
	Mint    solana.PublicKey
	OwnMint solana.PublicKey // the user's own token; zero if there is none
	Signer  wallet.External  // holds the buyer's key instead of Keypair; may be nil
	Local   bool             // bytes are built here, not by Gecko
	Relay   bool             // signed bytes travel through Gecko

	Limits
	Agents  []Agent
	Roles   Roles
	Webhook Webhook

	KeepBodies KeepBodies

	flags Options      // as typed, for Command
	usual pin.Network  // config.toml's, which needs no flag
	seen  *atomic.Bool // config.toml has had content, at Load or at any Reload since
}

// Reload resolves the settings again, with the same flags, home and network, as
// config.toml now stands. A file that has gone or is empty is an error: that is
// how it looks while an editor saves it, and it must not pass for "no limits".
func (s Settings) Reload() (Settings, error) {
	flags := s.flags
	flags.Home, flags.Network = s.Home, s.Network
	now, err := Load(flags)
	switch {
	case err != nil:
		return Settings{}, err
	case now.seen.Load():
		s.seen.Store(true)
	case s.seen.Load():
		return Settings{}, mistakeIn(filepath.Join(s.Home, FileName), " has gone or is empty, and its limits with it; put it back, or restart to run without it")
	}
	now.flags, now.seen = s.flags, s.seen
	return now, nil
}

// Load resolves the settings.
func Load(flags Options) (Settings, error) {
	home, err := homeDir(flags.Home)
	if err != nil {
		return Settings{}, err
	}
	path := filepath.Join(home, FileName)
	f, err := readFile(path)
	if err != nil {
		return Settings{}, err
	}
	network := cmp.Or(flags.Network, f.Network, pin.Sandbox)
	if err := oneOf("network", Word(network), "sandbox", "devnet", "mainnet"); err != nil {
		return Settings{}, err
	}
	s, err := layers(flags, f, network, home)
	if err != nil {
		return Settings{}, err
	}
	limits, limitsErr := s.limits(network)
	for _, err := range []error{limitsErr, checkAgents(f.Agents), f.Roles.check(), f.Webhook.check()} {
		if err != nil {
			return Settings{}, mistakeIn(path, ": %w", err)
		}
	}
	if network == pin.Mainnet {
		limits.onlyMint = f.mainnetMint()
		limits.Lowered = f.lowered(limits)
	}
	signer, err := s.external(flags, home)
	if err != nil {
		return Settings{}, err
	}
	s.Home, s.Network, s.Faucet = home, network, cmp.Or(s.Faucet, origin(s.Gecko))
	seen := new(atomic.Bool)
	seen.Store(f.hasContent)
	f.Roles.Bundle = Trimmed(resolve(home, string(f.Roles.Bundle)))
	return Settings{
			Options: s.Options, Mint: s.Mint.Key(), OwnMint: s.OwnMint.Key(), Signer: signer,
			Local: s.PrepareWith == "local", Relay: s.RelayVia == "gecko",
			Limits: limits, Agents: f.Agents, Roles: f.Roles, Webhook: f.Webhook, KeepBodies: f.KeepBodies,
			flags: flags, usual: f.Network, seen: seen,
		}, cmp.Or(
			oneOf("preparer", s.PrepareWith, "gecko", "local"),
			oneOf("relay", s.RelayVia, "node", "gecko"),
			oneOf("commitment", s.Commitment, "confirmed", "finalized"),
		)
}

// origin returns the server of a URL. The class faucet is on Gecko's, so whoever
// names another Gecko never reaches the public faucet by accident.
func origin(endpoint string) string {
	u, err := url.Parse(endpoint)
	if err != nil || u.Host == "" {
		return ""
	}
	return u.Scheme + "://" + u.Host
}

// layers lays each source of settings over the weaker ones.
func layers(flags Options, f file, network pin.Network, home string) (section, error) {
	s := section{Options: flags}.tidy().from("")
	if network == pin.Sandbox {
		return s.over(f.Sandbox.over(f.section).from(home)).over(defaults(network, home)), nil
	}
	saved := f.Devnet.over(f.section)
	if network == pin.Mainnet {
		saved = f.Mainnet.over(f.forMainnet())
	}
	if flags.Recorded {
		return s.over(saved.from(home)).over(defaults(network, home)), nil
	}
	variables, variablesErr := classVariables(network)
	setup, setupErr := classSetup(network, classDir())
	s = s.over(variables).over(saved.from(home)).over(setup)
	if s.Store == "" {
		name, err := StoreNameIn(filepath.Join("store", "store.json"))
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return s, fmt.Errorf("%w; mend it, or name the store with --store", err)
		}
		s.Store = string(word(name))
	}
	if s.Store != "" && s.Store != program.ClassStoreName && network == pin.Devnet {
		s.Mint = cmp.Or(s.Mint, s.OwnMint) // a student's store sells for the student's token
	}
	s = s.over(defaults(network, home))
	if variablesErr != nil {
		return s, variablesErr
	}
	return s, setupErr
}

func defaults(network pin.Network, home string) section {
	s := section{
		Options: Options{
			Store: program.ClassStoreName, Mint: Address(program.ClassMint), OwnerKeypair: filepath.Join("keys", string(network)+"-owner.json"),
			PrepareWith: "gecko", RelayVia: "node", Commitment: "confirmed",
		},
		BudgetRaw: new(uint64(defaultBudgetRaw)), DailyRaw: new(uint64(math.MaxUint64)),
	}
	switch network {
	case pin.Devnet:
		s.RPC, s.Gecko = program.DevnetRPC, program.GeckoURL
		s.Keypair = "keys/devnet-buyer.json"
	case pin.Mainnet:
		s.RPC, s.Gecko, s.Mint = program.MainnetRPC, program.GeckoURL, Address(program.USDC)
		s.Keypair = "keys/mainnet-wallet.json"
		s.BudgetRaw, s.DailyRaw = new(uint64(mainnetCapRaw)), new(uint64(mainnetCapRaw))
	default:
		s.OwnMint = Address(program.ClassMint)
	}
	return s.from(home)
}

// over fills what s leaves open from a weaker section.
func (s section) over(w section) section {
	if s.SignWith != "" || s.SignerCommand != nil { // the two are one choice
		w.SignWith, w.SignerCommand = "", nil
	}
	byMint := map[string]uint64{}
	maps.Copy(byMint, w.DailyByMint)
	maps.Copy(byMint, s.DailyByMint)
	if s.SignerCommand == nil {
		s.SignerCommand = w.SignerCommand
	}
	if s.Allow == nil {
		s.Allow = w.Allow
	}
	// The literal has no keys, so that the compiler notices a setting that is left out.
	return section{
		s.Over(w.Options),
		cmp.Or(s.OwnMint, w.OwnMint),
		s.SignerCommand,
		cmp.Or(s.BudgetRaw, w.BudgetRaw),
		cmp.Or(s.DailyRaw, w.DailyRaw),
		byMint,
		cmp.Or(s.MaxLamports, w.MaxLamports),
		cmp.Or(s.MaxFeeLamports, w.MaxFeeLamports),
		s.Allow,
	}
}

// from resolves the section's paths against dir.
func (s section) from(dir string) section {
	s.Keypair = resolve(dir, s.Keypair)
	s.OwnerKeypair = resolve(dir, s.OwnerKeypair)
	return s
}
