package ledger

import (
	"math"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
)

// The System program's instructions.
const (
	systemCreate       = 0
	systemAssign       = 1
	systemTransfer     = 2
	systemAdvanceNonce = 4
	systemStartNonce   = 6
	systemAllocate     = 8
)

// The System program's errors.
const (
	systemInUse       code = 0
	systemFunds       code = 1
	systemDataLength  code = 3
	systemNonceUnripe code = 7
)

// MaxAccountSize is the most data that an account can hold.
const MaxAccountSize = 10 << 20

func system(c *call) error {
	data := fields{rest: c.data}
	var needs int
	var do func() error
	switch tag := data.u32(); tag {
	case systemCreate:
		lamports, size, owner := data.u64(), data.u64(), data.key()
		needs, do = 2, func() error { return c.create(c.accounts[0], c.accounts[1], lamports, size, owner) }
	case systemAssign:
		owner := data.key()
		needs, do = 1, func() error { return c.assign(c.accounts[0], owner) }
	case systemTransfer:
		lamports := data.u64()
		needs, do = 2, func() error { return c.pay(c.accounts[0], c.accounts[1], lamports) }
	case systemAdvanceNonce:
		needs, do = 2, c.advanceNonce
	case systemStartNonce:
		authority := data.key()
		needs, do = 3, func() error { return c.startNonce(authority) }
	case systemAllocate:
		size := data.u64()
		needs, do = 1, func() error { return c.allocate(c.accounts[0], size) }
	default:
		return c.unmodelled(tag)
	}
	if data.short {
		return errData
	}
	if len(c.accounts) < needs {
		return errMissingAccount
	}
	return do()
}

func (c *call) create(payer, a *loaded, lamports, size uint64, owner solana.PublicKey) error {
	if a.Exists() {
		c.run.logf("Create Account: account %s already in use", a.address)
		return systemInUse
	}
	if err := c.allocate(a, size); err != nil {
		return err
	}
	if err := c.assign(a, owner); err != nil {
		return err
	}
	return c.pay(payer, a, lamports)
}

func (c *call) allocate(a *loaded, size uint64) error {
	switch {
	case !c.signed(a):
		return errUnsigned
	case len(a.Data) > 0 || a.Owner != solana.SystemProgramID:
		c.run.logf("Allocate: account %s already in use", a.address)
		return systemInUse
	case size > MaxAccountSize:
		return systemDataLength
	case !a.writable:
		return errReadonlyData
	}
	a.Data = make([]byte, size)
	return nil
}

func (c *call) assign(a *loaded, owner solana.PublicKey) error {
	switch {
	case a.Owner == owner:
		return nil
	case !c.signed(a):
		return errUnsigned
	case a.Owner != solana.SystemProgramID || !a.writable || !blank(a.Data):
		return errReassigned
	}
	a.Owner = owner
	return nil
}

func blank(data []byte) bool {
	return !slices.ContainsFunc(data, func(b byte) bool { return b != 0 })
}

// pay checks funds even when from is to, which the SOL floor relies on.
func (c *call) pay(from, to *loaded, lamports uint64) error {
	switch {
	case !c.signed(from):
		return errUnsigned
	case len(from.Data) > 0:
		return errArgument
	case lamports > from.Lamports:
		c.run.logf("Transfer: insufficient lamports %d, need %d", from.Lamports, lamports)
		return systemFunds
	case from.Owner != solana.SystemProgramID && lamports > 0:
		return errForeignLamports
	case !from.writable || !to.writable:
		return errReadonlyFunds
	}
	return moveLamports(from, to, lamports)
}

func moveLamports(from, to *loaded, lamports uint64) error {
	if lamports > from.Lamports || from != to && lamports > math.MaxUint64-to.Lamports {
		return errOverflow
	}
	from.Lamports -= lamports
	to.Lamports += lamports
	return nil
}

// createDerived makes a rent-exempt account at an address of the calling
// program. Lamports that someone sent there first do not block it.
func (c *call) createDerived(payer, a *loaded, size int, owner solana.PublicKey) error {
	if !a.Exists() {
		return c.invoke(program.CreateAccount(payer.address, a.address, owner, Rent(size), uint64(size)), a)
	}
	if a.Lamports < Rent(size) {
		if err := c.invoke(program.SendLamports(payer.address, a.address, Rent(size)-a.Lamports), nil); err != nil {
			return err
		}
	}
	target := solana.AccountMetaSlice{solana.Meta(a.address).WRITE().SIGNER()}
	allocate := le.AppendUint64(le.AppendUint32(nil, systemAllocate), uint64(size))
	if err := c.invoke(solana.NewInstruction(solana.SystemProgramID, target, allocate), a); err != nil {
		return err
	}
	assign := append(le.AppendUint32(nil, systemAssign), owner[:]...)
	return c.invoke(solana.NewInstruction(solana.SystemProgramID, target, assign), a)
}
