package merchant

// This file takes a user from nothing to two funded keys and a token of
// their own. It keeps no record of progress: each step looks at the disk and the
// chain and does what is missing, so it can be stopped and run again anywhere.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
)

// The buyer is given 100 of the user's own token whenever it holds less than LowRaw.
const (
	supplyRaw = 100_000_000
	LowRaw    = supplyRaw / 10
)

// SetupOptions are what Run works with.
type SetupOptions struct {
	Settings config.Settings
	Node     *chain.Client
	Funder   *wallet.Manager        // pays the shortfall; may be nil
	Remember map[config.Name]string // saved with the keys' paths
	Progress func(line string)
}

// A SetupResult is the state in which Run left things.
type SetupResult struct {
	Ready         bool               `json:"ready"`
	Owner         SetupWallet        `json:"owner"`
	Buyer         SetupWallet        `json:"buyer"`
	Mint          solana.PublicKey   `json:"mint,omitzero"`
	NeedLamports  uint64             `json:"need_lamports"`           // to send to the owner, unless Ready
	MissingTokens []solana.PublicKey `json:"missing_class_tokens"`    // only the class store needs them
	FaucetBroken  bool               `json:"faucet_broken,omitempty"` // it failed at its own node on every try
}

// A SetupWallet is one of the user's keys.
type SetupWallet struct {
	Address  solana.PublicKey `json:"address"`
	Keypair  string           `json:"keypair"`
	Lamports uint64           `json:"lamports"`
}

type run struct {
	SetupOptions
	owner, buyer wallet.Manager
	funds        funds
	faucetBroken bool
}

// Setup does whatever is left of the set-up. Waiting for funds is a Result, not an error.
func Setup(ctx context.Context, o SetupOptions) (SetupResult, error) {
	r, s := &run{SetupOptions: o}, o.Settings
	genesis, err := o.Node.Cluster(ctx)
	if err != nil {
		return SetupResult{}, err
	}
	// Set-up spends freely, which is safe only where SOL is worth nothing.
	if err := pin.Devnet.Confirm(genesis); err != nil {
		return SetupResult{}, err
	}
	if err := r.keys(ctx); err != nil {
		return SetupResult{}, err
	}
	token, err := r.findToken(ctx)
	if err != nil {
		return SetupResult{}, err
	}
	if r.funds.ownerNeed, err = r.ownerNeed(ctx, token.exists); err != nil {
		return SetupResult{}, err
	}
	if err := r.gather(ctx); err != nil {
		return SetupResult{}, err
	}
	result := SetupResult{Ready: r.funds.short() == 0}
	if result.Ready {
		if err := r.finish(ctx, token); err != nil {
			return SetupResult{}, err
		}
		result.Mint = token.address
	} else {
		result.NeedLamports = r.funds.askFor()
	}
	result.Owner = SetupWallet{r.owner.Address(), s.OwnerKeypair, r.funds.owner}
	result.Buyer = SetupWallet{r.buyer.Address(), s.Keypair, r.funds.buyer}
	if s.Signer != nil {
		result.Buyer.Keypair = s.Signer.String()
	}
	result.MissingTokens, result.FaucetBroken = r.funds.missing, r.faucetBroken
	return result, nil
}

// keys saves the paths at once, so that funds sent later reach the keys in use then.
func (r *run) keys(ctx context.Context) (err error) {
	s := r.Settings
	if r.owner, err = r.key(s.OwnerKeypair); err != nil {
		return err
	}
	paths := map[config.Name]string{config.OwnerKeypair: s.OwnerKeypair}
	if s.Signer != nil {
		var key wallet.Key
		key, err = wallet.Open(ctx, s.Signer)
		r.buyer = key.Manager()
	} else {
		paths[config.Keypair] = s.Keypair
		r.buyer, err = r.key(s.Keypair)
	}
	if err != nil {
		return err
	}
	if r.owner.Address() == r.buyer.Address() {
		return fmt.Errorf("%s and %s are one key, and a store cannot sell to its owner; name another with --keypair", s.OwnerKeypair, s.Keypair)
	}
	for name, path := range paths {
		if paths[name], err = filepath.Abs(path); err != nil {
			return err
		}
		if inside, err := filepath.Rel(s.Home, paths[name]); err == nil && filepath.IsLocal(inside) {
			paths[name] = filepath.ToSlash(inside) // the home folder can then be moved
		}
	}
	maps.Copy(paths, r.Remember)
	return r.save(paths)
}

// save owns up to a value that later commands will not use.
func (r *run) save(values map[config.Name]string) error {
	differ, err := config.Save(r.Settings.Home, r.Settings.Network, values)
	for _, name := range differ {
		r.Progress(fmt.Sprintf("warning: %s keeps its own %s; edit that line to use this run's", filepath.Join(r.Settings.Home, config.FileName), name))
	}
	return err
}

func (r *run) key(path string) (wallet.Manager, error) {
	key, err := wallet.Load(path)
	if errors.Is(err, fs.ErrNotExist) {
		if key, err = wallet.Create(path); err == nil {
			r.Progress("made the key " + path)
		}
	}
	return key.Manager(), err
}

// A token is the user's own, made or still to be made.
type token struct {
	address solana.PublicKey
	key     wallet.Manager // signs its creation
	exists  bool
	ours    bool // the owner may mint it
}

// findToken keeps the mint's key on disk before the mint exists, so that a run
// stopped after sending does not make a second token.
func (r *run) findToken(ctx context.Context) (token, error) {
	t := token{address: r.Settings.OwnMint, ours: true}
	if t.address.IsZero() {
		var err error
		if t.key, err = r.mintKey(); err != nil {
			return t, err
		}
		t.address = t.key.Address()
	}
	mint, err := r.Node.Mint(ctx, t.address)
	refusal, absent := errors.AsType[*pin.Refusal](err)
	if !absent {
		t.exists, t.ours = true, mint.Authority != nil && *mint.Authority == r.owner.Address()
		return t, err
	}
	// A devnet reset wipes the mint, and its key makes it again.
	key, keyErr := r.mintKey()
	t.key = key
	if keyErr == nil && key.Address() != t.address {
		refusal.Remedy = "This is saved as your own token. To make a new one, remove own_mint from config.toml, or mint from the class's devnet.json."
		return t, refusal
	}
	return t, keyErr
}

// mintKey prefers the key that the class's script leaves beside the owner's.
func (r *run) mintKey() (wallet.Manager, error) {
	const name = "devnet-mint.json"
	key, err := wallet.Load(filepath.Join(filepath.Dir(r.Settings.OwnerKeypair), name))
	if errors.Is(err, fs.ErrNotExist) {
		return r.key(filepath.Join(r.Settings.Home, "keys", name))
	}
	return key.Manager(), err
}

func (r *run) finish(ctx context.Context, t token) error {
	if err := r.share(ctx); err != nil {
		return err
	}
	if err := r.issue(ctx, t); err != nil {
		return err
	}
	if err := r.save(map[config.Name]string{config.OwnMint: t.address.String()}); err != nil {
		return err
	}
	return r.count(ctx)
}

// issue makes the token if need be, and supplies a buyer that is running out.
func (r *run) issue(ctx context.Context, t token) error {
	owner, buyer := r.owner.Address(), r.buyer.Address()
	_, held, err := Balances(ctx, r.Node, buyer, t.address)
	if err != nil || held[0].Raw >= LowRaw {
		return err
	}
	if !t.ours {
		r.Progress(fmt.Sprintf("warning: the owner, %s, cannot mint %s; if its key was replaced, restore %s from a backup", owner, t.address, r.Settings.OwnerKeypair))
		return nil
	}
	var steps []solana.Instruction
	if !t.exists {
		rent, err := r.Node.Rent(ctx, program.MintSize)
		if err != nil {
			return err
		}
		steps = append(steps, program.CreateAccount(owner, t.address, solana.TokenProgramID, rent, program.MintSize), program.InitializeMint(t.address, owner, program.ClassDecimals))
	}
	r.Progress("minting your token " + t.address.String() + " to the buyer")
	steps = append(steps, program.CreateATA(owner, buyer, t.address), program.MintTo(t.address, program.ATA(buyer, t.address), owner, supplyRaw))
	_, err = Submit(ctx, r.Node, r.owner, steps, t.key)
	return err
}
