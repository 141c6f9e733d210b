package verify

import (
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

func (c *checker) checkTokenAccounts(cost uint64) {
	p, source := c.pin, c.derived(program.AtSource)
	c.checkTokenAccount("buyer", source, c.facts.Source, p.Buyer)
	c.checkTokenAccount("merchant", c.derived(program.AtDestination), c.facts.Destination, p.Authority)
	c.checkDelegate()
	c.checkAllowance(cost)
	c.pass(pin.FieldTokenAccount, pin.Address(source), pin.Address(source))
}

// checkTokenAccount looks past the address, which stays the same when a token
// account is given to a new owner. A missing account is a matter of funds or rent.
func (c *checker) checkTokenAccount(whose string, address solana.PublicKey, account TokenAccount, owner solana.PublicKey) {
	refuse := func(asked, found pin.Value, trouble string) {
		note := fmt.Sprintf("the %s's token account %s %s", whose, address, trouble)
		c.refuse(pin.FieldTokenAccount, asked, found, pin.InMenu, note)
	}
	replace := "; the " + whose + " needs another wallet"
	switch {
	case !account.Exists:
	case c.pin.TokenProgram == solana.Token2022ProgramID && !account.Token2022:
		refuse(pin.Text("an account of Token-2022"), pin.Text("another kind of account"),
			"cannot hold this token"+replace)
	case c.pin.TokenProgram != solana.Token2022ProgramID && !account.Classic:
		refuse(pin.Text("an account of the classic Token program"), pin.Text("another kind of account"), "cannot hold this token"+replace)
	case account.Mint != c.pin.Mint:
		refuse(pin.Address(c.pin.Mint), pin.Address(account.Mint), "holds another token"+replace)
	case account.Owner != owner:
		refuse(pin.Address(owner), pin.Address(account.Owner), "has been given to another owner"+replace)
	case account.Frozen:
		refuse(pin.Text("a usable account"), pin.Text("a frozen one"), "is frozen; ask the token's issuer to thaw it")
	}
}

// checkFunds names both shortfalls in its note, so that one top-up is enough.
func (c *checker) checkFunds(cost, fee uint64) {
	p, source, lamports := c.pin, c.facts.Source, c.facts.Lamports

	spent := sum(fee, c.rent())
	needed := spent
	// The runtime lets a transaction leave a wallet empty or rent-exempt, and
	// nothing between. A guard cannot leave it empty, since its purchase follows.
	if spent > 0 && (lamports != spent || c.terms.Guarded) {
		needed = sum(spent, c.facts.WalletRent)
	}
	lacksSOL := lamports < needed

	switch {
	case !source.Exists || source.AmountRaw < cost:
		note := fmt.Sprintf("the buyer holds %d raw of mint %s and needs %d", source.AmountRaw, p.Mint, cost)
		if !source.Exists {
			note += ", and has no token account for it"
		}
		if lacksSOL {
			note += fmt.Sprintf("; it also holds %d lamports of SOL and needs %d; send both to %s", lamports, needed, p.Buyer)
		} else {
			note += "; send that token to " + p.Buyer.String()
		}
		c.refuse(pin.FieldFunds, pin.Number(cost), pin.Number(source.AmountRaw), pin.InMenu, c.unlessMint(note))
	case lacksSOL:
		note := fmt.Sprintf("the buyer holds %d lamports of SOL and needs %d "+
			"(fee %d, rent %d, and %d that a wallet must keep); send SOL to %s",
			lamports, needed, fee, c.rent(), c.facts.WalletRent, p.Buyer)
		c.refuse(pin.FieldFunds, pin.Number(needed), pin.Number(lamports), pin.InMenu, note)
	default:
		c.pass(pin.FieldFunds, pin.Number(cost), pin.Number(source.AmountRaw))
	}
}

// checkBlockhash keeps the purchase's life bounded: without a blockhash that
// the buyer's node knows, its expiry could never be proved.
func (c *checker) checkBlockhash(hash solana.Hash) {
	asked, found := pin.Text("one that the node accepts"), pin.Text(hash.String())
	if c.facts.BlockhashValid {
		c.pass(pin.FieldBlockhash, asked, found)
		return
	}
	c.refuse(pin.FieldBlockhash, asked, found, pin.InPrepared, c.facts.whyExpired()+"; it is safe to buy again")
}

// whyExpired describes a blockhash that the node does not accept. No node says in
// which block an old blockhash was made, so one that it never accepted may also
// be another cluster's, or made up.
func (f Facts) whyExpired() string {
	const onArrival = "the transaction had expired when it arrived, or was never valid on this cluster"
	switch height := f.Height(); {
	case f.Expiry != nil:
		return fmt.Sprintf("the transaction expired: it was valid until block %d at the latest, and the chain is at %d",
			f.Expiry.LastValid, f.Expiry.Height)
	case height > blockhashLife:
		return fmt.Sprintf("%s: the chain is at block %d, and accepts no blockhash from before block %d",
			onArrival, height, height-blockhashLife)
	default:
		return onArrival
	}
}

// checkSimulation saves the fee of a transaction that would fail.
func (c *checker) checkSimulation() {
	clean := pin.Text("a clean run")
	if c.facts.SimulationError == "" {
		c.pass(pin.FieldSimulation, clean, clean)
		return
	}
	note := "the transaction fails on the buyer's node and would only cost its fee; remove the cause and buy again"
	if !c.facts.BlockhashValid {
		note = "this only follows from the blockhash"
	}
	c.refuse(pin.FieldSimulation, clean, pin.Text(c.facts.SimulationError), pin.InPrepared, c.unlessMint(note))
}
