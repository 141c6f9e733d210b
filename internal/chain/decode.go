package chain

import (
	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

// AsStore reads an account from a store's address as Menu does, for callers
// that read many accounts at once.
func (a Account) AsStore(name string) (program.Store, *pin.Refusal) {
	return storeIn(a, name, program.StoreAddress(name))
}

// AsMint reads the account at address as Mint does.
func (a Account) AsMint(address solana.PublicKey) (program.Mint, *pin.Refusal) {
	return mintIn(a, address)
}
