package ledger

import (
	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
)

const ataWrongOwner code = 0

// associatedToken runs Create and CreateIdempotent.
func associatedToken(c *call) error {
	const createIdempotent = 1
	if len(c.data) > 1 {
		return errData
	}
	data := fields{rest: c.data}
	tag := data.u8() // no data at all means Create
	if tag > createIdempotent {
		return c.unmodelled(uint32(tag))
	}
	if len(c.accounts) < 6 {
		return errFewAccounts
	}
	payer, a, owner, mint := c.accounts[0], c.accounts[1], c.accounts[2], c.accounts[3]
	if a.address != program.ATA(owner.address, mint.address) || c.accounts[5].address != solana.TokenProgramID {
		return errSeeds
	}
	if t, err := asToken(a); tag == createIdempotent && err == nil && a.Owner == solana.TokenProgramID {
		switch {
		case t.Owner != owner.address:
			return ataWrongOwner
		case t.Mint != mint.address:
			return errAccountData
		}
		return nil
	}
	if a.Owner != solana.SystemProgramID {
		return errIllegalOwner
	}
	if err := usableMint(mint); err != nil {
		return err
	}
	if err := c.createDerived(payer, a, program.TokenAccountSize, solana.TokenProgramID); err != nil {
		return err
	}
	accounts := solana.AccountMetaSlice{solana.Meta(a.address).WRITE(), solana.Meta(mint.address)}
	return c.invoke(solana.NewInstruction(solana.TokenProgramID, accounts, append([]byte{tokenInitAccount3}, owner.address[:]...)), nil)
}
