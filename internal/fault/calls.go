package fault

import (
	"encoding/binary"
	"slices"

	"github.com/gagliardetto/solana-go"
)

// These are instructions that no purchase needs, for a liar to add to one.

// An Authority is a power over a token account.
type Authority byte

// The powers, as Token's SetAuthority numbers them.
const (
	Ownership Authority = 2
	Closing   Authority = 3
)

// SetAuthority hands a power over a token account to an heir.
func SetAuthority(account, owner solana.PublicKey, power Authority, heir solana.PublicKey) solana.Instruction {
	return tokenCall(slices.Concat([]byte{6, byte(power), 1}, heir[:]), owner, account)
}

// Transfer moves tokens between two token accounts.
func Transfer(from, to, owner solana.PublicKey, raw uint64) solana.Instruction {
	return tokenCall(tagged(3, raw), owner, from, to)
}

// Approve lets a delegate spend from a token account, now or later.
func Approve(account, delegate, owner solana.PublicKey, raw uint64) solana.Instruction {
	return tokenCall(tagged(4, raw), owner, account, delegate)
}

// Burn destroys tokens.
func Burn(account, mint, owner solana.PublicKey, raw uint64) solana.Instruction {
	return tokenCall(tagged(8, raw), owner, account, mint)
}

// CloseAccount closes an empty token account and gives its rent to an heir.
func CloseAccount(account, heir, owner solana.PublicKey) solana.Instruction {
	return tokenCall([]byte{9}, owner, account, heir)
}

// Assign hands a wallet, with its SOL, to a program.
func Assign(wallet, program solana.PublicKey) solana.Instruction {
	return solana.NewInstruction(solana.SystemProgramID, solana.AccountMetaSlice{solana.Meta(wallet).WRITE().SIGNER()},
		slices.Concat([]byte{1, 0, 0, 0}, program[:]))
}

// AdvanceNonce makes a transaction that starts with it last for ever.
func AdvanceNonce(nonce, authority solana.PublicKey) solana.Instruction {
	return solana.NewInstruction(solana.SystemProgramID, solana.AccountMetaSlice{
		solana.Meta(nonce).WRITE(), solana.Meta(solana.SysVarRecentBlockHashesPubkey), solana.Meta(authority).SIGNER(),
	}, []byte{4, 0, 0, 0})
}

// UnitLimit sets how many compute units the priority fee is due on.
func UnitLimit(units uint32) solana.Instruction {
	return solana.NewInstruction(solana.ComputeBudget, nil, binary.LittleEndian.AppendUint32([]byte{2}, units))
}

// UnitPrice sets the priority fee for each compute unit.
func UnitPrice(microLamports uint64) solana.Instruction {
	return solana.NewInstruction(solana.ComputeBudget, nil, tagged(3, microLamports))
}

func tagged(tag byte, n uint64) []byte { return binary.LittleEndian.AppendUint64([]byte{tag}, n) }

func tokenCall(data []byte, owner solana.PublicKey, accounts ...solana.PublicKey) solana.Instruction {
	var metas solana.AccountMetaSlice
	for _, account := range accounts {
		metas.Append(solana.Meta(account).WRITE())
	}
	return solana.NewInstruction(solana.TokenProgramID, append(metas, solana.Meta(owner).SIGNER()), data)
}
