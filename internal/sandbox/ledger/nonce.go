package ledger

import (
	"crypto/sha256"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
)

const nonceSize = 80

// A nonce stands in for a blockhash and never expires, so whoever holds a
// transaction signed over it can land it at any time.
type nonce struct {
	authority solana.PublicKey
	value     solana.Hash
}

func asNonce(a *loaded) (nonce, bool) {
	if a.Owner != solana.SystemProgramID || len(a.Data) != nonceSize || le.Uint32(a.Data[4:]) != 1 {
		return nonce{}, false
	}
	return nonce{solana.PublicKey(a.Data[8:]), solana.Hash(a.Data[40:])}, true
}

func (n nonce) encode() []byte {
	const current, initialised = 1, 1
	header := le.AppendUint32(le.AppendUint32(nil, current), initialised)
	return le.AppendUint64(slices.Concat(header, n.authority[:], n.value[:]), program.SignatureFee)
}

func (r *run) nextNonce() solana.Hash {
	hash := r.state.block().Hash
	return sha256.Sum256(append([]byte("DURABLE_NONCE"), hash[:]...))
}

func (c *call) signedBy(address solana.PublicKey) bool {
	a := find(c.accounts, address)
	return a != nil && a.signer
}

// durableNonce returns the account whose nonce the message carries, if its
// first instruction advances one.
func (r *run) durableNonce() *loaded {
	if len(r.message.Instructions) == 0 {
		return nil
	}
	c := r.callOf(r.message.Instructions[0])
	data := fields{rest: c.data}
	if c.program != solana.SystemProgramID || data.u32() != systemAdvanceNonce || len(c.accounts) == 0 {
		return nil
	}
	n, ok := asNonce(c.accounts[0])
	if !ok || !c.accounts[0].writable || n.value != r.message.RecentBlockhash || n.value == r.nextNonce() || !c.signedBy(n.authority) {
		return nil
	}
	return c.accounts[0]
}

// burnNonce advances the nonce of a failed transaction, so that it pays its fee only once.
func (r *run) burnNonce() {
	if a := r.durableNonce(); a != nil {
		n, _ := asNonce(a)
		a.Data = nonce{n.authority, r.nextNonce()}.encode()
	}
}

func (c *call) startNonce(authority solana.PublicKey) error {
	a := c.accounts[0]
	switch {
	case c.accounts[1].address != solana.SysVarRecentBlockHashesPubkey || c.accounts[2].address != solana.SysVarRentPubkey || !a.writable:
		return errArgument
	case len(a.Data) != nonceSize || !blank(a.Data):
		return errAccountData
	case a.Lamports < Rent(nonceSize):
		return errFunds
	case a.Owner != solana.SystemProgramID:
		return errForeignData
	}
	a.Data = nonce{authority, c.run.nextNonce()}.encode()
	return nil
}

func (c *call) advanceNonce() error {
	a := c.accounts[0]
	n, ok := asNonce(a)
	switch {
	case c.accounts[1].address != solana.SysVarRecentBlockHashesPubkey || !a.writable:
		return errArgument
	case !ok:
		return errAccountData
	case !c.signedBy(n.authority):
		return errUnsigned
	case n.value == c.run.nextNonce():
		return systemNonceUnripe
	}
	a.Data = nonce{n.authority, c.run.nextNonce()}.encode()
	return nil
}
