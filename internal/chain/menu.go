package chain

import (
	"context"
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// Menu reads a store and the mint in which the buyer pays. If either is not
// what it should be, the error is a *pin.Refusal on store or mint.
func (c *Client) Menu(ctx context.Context, store string, mint solana.PublicKey) (pin.Menu, error) {
	if !program.ValidStoreName(store) {
		rule := fmt.Sprintf("a store's name is at most %d lower-case letters, digits and inner hyphens", program.MaxName)
		return pin.Menu{}, refuseStore(store, "a name that no store can have", rule, "correct --store")
	}
	address := program.StoreAddress(store)
	accounts, err := c.Accounts(ctx, address, mint)
	if err != nil {
		return pin.Menu{}, err
	}
	s, refusal := storeIn(accounts[0], store, address)
	if refusal != nil {
		return pin.Menu{}, refusal
	}
	menu := MenuOf(s, address)
	if refusal := payIn(&menu, accounts[1], mint); refusal != nil {
		return pin.Menu{}, refusal
	}
	return menu, nil
}

// storeIn accepts only the program's own record of this name. Anything else at
// the address could name any authority, and so any payee.
func storeIn(a Account, name string, address solana.PublicKey) (program.Store, *pin.Refusal) {
	const (
		unusable = "nothing can be bought there"
		remedy   = "check --store, or ask the merchant to publish the store again"
	)
	if a.vacant() {
		return program.Store{}, refuseStore(name, "no store at "+address.String(),
			"only the exact name is used", "check --store and the network, or publish the store first")
	}
	if a.Owner != program.LetMeBuy {
		found := fmt.Sprintf("an account of program %s at %s", a.Owner, address)
		return program.Store{}, refuseStore(name, found, unusable, remedy)
	}
	s, err := program.DecodeStore(a.Data)
	if err != nil {
		found := fmt.Sprintf("an unreadable account at %s (%v)", address, err)
		return program.Store{}, refuseStore(name, found, unusable, remedy)
	}
	if s.Name != name {
		refusal := refuseStore(name, "", "the account at "+address.String()+" holds another name, so "+unusable, remedy)
		refusal.Found = pin.Name(s.Name)
		return program.Store{}, refusal
	}
	return s, nil
}

func refuseStore(name, found, note, remedy string) *pin.Refusal {
	return &pin.Refusal{
		Field: pin.FieldStore, Asked: pin.Name(name), Found: pin.Text(found), Where: pin.InMenu, Note: note, Remedy: remedy,
	}
}

// vacant reports whether an address holds no more than lamports, which anyone
// can send to it.
func (a Account) vacant() bool { return a.Owner == solana.SystemProgramID && len(a.Data) == 0 }

// MenuOf returns a store's menu, with no pay mint.
func MenuOf(s program.Store, address solana.PublicKey) pin.Menu {
	menu := pin.Menu{
		Store: s.Name, Address: address, Authority: s.Authority, TotalPurchases: s.TotalPurchases,
		Channel: s.Channel, Products: make([]pin.Product, len(s.Products)),
	}
	for i, p := range s.Products {
		menu.Products[i] = pin.Product{Name: p.Name, PriceRaw: p.Price, Decimals: p.Decimals, Mint: p.Mint}
	}
	return menu
}

// Mint reads a token's mint. If something else is there, the error is a *pin.Refusal.
func (c *Client) Mint(ctx context.Context, address solana.PublicKey) (program.Mint, error) {
	accounts, err := c.Accounts(ctx, address)
	if err != nil {
		return program.Mint{}, err
	}
	mint, refusal := mintIn(accounts[0], address)
	if refusal != nil {
		return program.Mint{}, refusal
	}
	return mint, nil
}

// payIn sets the menu's pay mint, if it is one.
func payIn(menu *pin.Menu, a Account, mint solana.PublicKey) *pin.Refusal {
	m, refusal := mintIn(a, mint)
	if refusal == nil {
		menu.PayMint, menu.PayDecimals = mint, m.Decimals
	}
	return refusal
}

// mintIn decodes a mint, or says what the address is instead.
func mintIn(a Account, mint solana.PublicKey) (program.Mint, *pin.Refusal) {
	found, note, remedy := "an account of program "+a.Owner.String(), "", "give --mint the address of the token's mint"
	m, isMint := program.DecodeMint(a.Data)
	token, isToken := program.DecodeTokenAccount(a.Data)
	switch {
	case mint == solana.SolMint:
		// The program would move lamports, which no token check would see.
		found, remedy = "the marker for prices in SOL", ""
		note = "only tokens can be paid; wrapped SOL is " + solana.WrappedSol.String()
	case a.Owner == solana.TokenProgramID && isMint:
		return m, nil
	case !a.Exists:
		found, note, remedy = "no account", "this network has no such token", "check --mint and the network"
	case a.Owner == solana.Token2022ProgramID:
		found, note, remedy = "an account of Token-2022", "stores take classic Token mints only", "give --mint one of those"
	case a.Owner == solana.TokenProgramID && isToken:
		found, note = "a token account", "it holds tokens of mint "+token.Mint.String()
	case a.Owner == program.LetMeBuy:
		found = "a store's address"
		if s, err := program.DecodeStore(a.Data); err == nil {
			found = "the address of store " + text.Quote(s.Name)
		}
	case a.vacant():
		found = "a wallet"
	}
	return program.Mint{}, &pin.Refusal{
		Field: pin.FieldMint, Asked: pin.Address(mint), Found: pin.Text(found), Where: pin.InMenu, Note: note, Remedy: remedy,
	}
}

// AsStore reads an account from a store's address as Menu does, for callers
// that read many accounts at once.
func (a Account) AsStore(name string) (program.Store, *pin.Refusal) {
	return storeIn(a, name, program.StoreAddress(name))
}

// AsMint reads the account at address as Mint does.
func (a Account) AsMint(address solana.PublicKey) (program.Mint, *pin.Refusal) {
	return mintIn(a, address)
}
