// Package merchant runs a store: it compares a store file with the chain,
// publishes the difference and closes the store. Its transactions are built
// here and signed by a wallet.Manager, which cannot sign a purchase.
package merchant

import (
	"context"
	"errors"
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
)

// A Merchant is a store's owner on one node, whose cluster the caller has confirmed.
type Merchant struct {
	Node    *chain.Client
	Owner   wallet.Manager
	OwnMint solana.PublicKey // what "own" means in a store file; zero if there is none
}

// Plan compares a store file with the chain. It signs nothing.
func (m Merchant) Plan(ctx context.Context, file config.StoreFile) (Plan, error) {
	have, _, err := m.owned(ctx, file.Name)
	if err != nil {
		return Plan{}, err
	}
	if have != nil {
		file = file.SpeltAs(*have)
	}
	want := file.Store(m.Owner.Address(), m.OwnMint)
	decimals, err := m.checkMints(ctx, want.Products)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Store: want.Name, Address: program.StoreAddress(want.Name), Authority: want.Authority, Changes: diff(have, want), Decimals: decimals}
	if plan.batches, err = pack(plan.Changes, want.Name, want.Authority); err != nil {
		return Plan{}, err
	}
	if have == nil {
		plan.Lamports, err = m.Node.Rent(ctx, program.StoreSize)
	}
	plan.Transactions = len(plan.batches)
	plan.Lamports += uint64(plan.Transactions) * program.SignatureFee
	return plan, err
}

// Publish applies a plan for file, calling sending before each transaction, and
// reads the store back. After a failure, a new plan holds only what is left.
func (m Merchant) Publish(ctx context.Context, file config.StoreFile, plan Plan, sending func(n int)) ([]solana.Signature, error) {
	signatures := []solana.Signature{}
	if plan.Transactions == 0 {
		return signatures, nil
	}
	if err := m.afford(ctx, plan.Lamports); err != nil {
		return nil, err
	}
	for i, batch := range plan.batches {
		sending(i + 1)
		signature, err := Submit(ctx, m.Node, m.Owner, batch)
		if err != nil {
			return signatures, fmt.Errorf("%d of %d transactions are done: %w", i, plan.Transactions, err)
		}
		signatures = append(signatures, signature)
	}
	left, err := m.Plan(ctx, file)
	if err == nil && len(left.Changes) > 0 {
		err = fmt.Errorf("read back, the store still differs from the file in %d places: %w", len(left.Changes), ErrUnsettled)
	}
	return signatures, err
}

// Closed is the result of closing a store.
type Closed struct {
	Store     string           `json:"store"`
	Signature solana.Signature `json:"signature"`
	Lamports  uint64           `json:"returned_lamports"`
}

// Close deletes a store, unless confirm, which is shown the store, objects.
func (m Merchant) Close(ctx context.Context, name string, confirm func(program.Store) error) (Closed, error) {
	store, account, err := m.owned(ctx, name)
	if err != nil {
		return Closed{}, err
	}
	if store == nil {
		return Closed{}, noStore(name)
	}
	if err := confirm(*store); err != nil {
		return Closed{}, err
	}
	remove := program.StoreCall{Op: program.DeleteStore, Store: name}.Manage(m.Owner.Address(), solana.PublicKey{})
	signature, err := Submit(ctx, m.Node, m.Owner, []solana.Instruction{remove})
	return Closed{name, signature, account.Lamports}, err
}

func (m Merchant) owned(ctx context.Context, name string) (*program.Store, chain.Account, error) {
	store, account, err := read(ctx, m.Node, name)
	if err == nil && store != nil && store.Authority != m.Owner.Address() {
		err = &pin.Refusal{Field: pin.FieldStore, Asked: pin.Address(m.Owner.Address()), Found: pin.Address(store.Authority), Where: pin.InMenu,
			Note: text.Quote(name) + " belongs to another key. Names are global: choose another, or name that key's file with --owner."}
	}
	return store, account, err
}

// Read returns anyone's store. If there is none, the error is a *pin.Refusal.
func Read(ctx context.Context, node *chain.Client, name string) (program.Store, error) {
	store, _, err := read(ctx, node, name)
	if err != nil {
		return program.Store{}, err
	}
	if store == nil {
		return program.Store{}, noStore(name)
	}
	return *store, nil
}

// read returns a store, or nil if the name is free, and its account.
func read(ctx context.Context, node *chain.Client, name string) (*program.Store, chain.Account, error) {
	accounts, err := node.Accounts(ctx, program.StoreAddress(name))
	if err != nil || accounts[0].Owner != program.LetMeBuy {
		return nil, chain.Account{}, err
	}
	store, err := program.DecodeStore(accounts[0].Data)
	if err != nil || store.Name != name {
		return nil, chain.Account{}, &pin.Refusal{Field: pin.FieldStore, Asked: pin.Name(name), Found: pin.Text("an account that is not a readable store"),
			Where: pin.InMenu, Note: "The name cannot be used; choose another."}
	}
	return &store, accounts[0], nil
}

func noStore(name string) error {
	return &pin.Refusal{Field: pin.FieldStore, Asked: pin.Name(name), Found: pin.Text("no such store"), Where: pin.InMenu,
		Note: "Check the name and the network flag, or run `buyer store publish`."}
}

// checkMints stops a bad address before the first transaction, not halfway through.
// It returns each mint's decimals.
func (m Merchant) checkMints(ctx context.Context, products []program.Product) (map[solana.PublicKey]uint8, error) {
	decimals := map[solana.PublicKey]uint8{}
	for _, p := range products {
		if p.Mint.IsZero() {
			return nil, &pin.Refusal{Field: pin.FieldMint, Asked: pin.Text("your own token, for " + text.Quote(p.Name)), Found: pin.Text("none"),
				Where: pin.InMenu, Note: "Write a token's address in place of \"own\"; on devnet, `buyer setup --devnet` makes you one."}
		}
		if _, seen := decimals[p.Mint]; seen {
			continue
		}
		mint, err := m.Node.Mint(ctx, p.Mint)
		if refusal, ok := errors.AsType[*pin.Refusal](err); ok {
			refusal.Remedy = "Correct the \"mint\" of " + text.Quote(p.Name) + " in the store file; `buyer wallet show` lists your tokens."
		}
		if err != nil {
			return nil, err
		}
		decimals[p.Mint] = mint.Decimals
	}
	return decimals, nil
}

func (m Merchant) afford(ctx context.Context, cost uint64) error {
	reserve, err := m.Node.Rent(ctx, 0)
	if err != nil {
		return err
	}
	accounts, err := m.Node.Accounts(ctx, m.Owner.Address())
	if err != nil {
		return err
	}
	if held, need := accounts[0].Lamports, cost+reserve; held < need {
		return &pin.Refusal{Field: pin.FieldFunds, Asked: pin.Number(need), Found: pin.Number(held), Where: pin.InSigner,
			Note: fmt.Sprintf("Send %s SOL to the owner, %s, then run the command again.", SOL(need-held), m.Owner.Address())}
	}
	return nil
}

// SOL writes lamports as SOL.
func SOL(lamports uint64) string { return pin.FormatAmount(lamports, 9) }
