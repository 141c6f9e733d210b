package program

import "github.com/gagliardetto/solana-go"

const (
	// MaxTransaction is the most bytes that a legacy or version 0 transaction may take.
	MaxTransaction = 1232
	// MessageOffset is where the message starts in a transaction with one signature.
	MessageOffset = 1 + solana.SignatureLength
)

// SendLamports is the System program's Transfer.
func SendLamports(from, to solana.PublicKey, lamports uint64) solana.Instruction {
	return call(solana.SystemProgramID, le.AppendUint64(le.AppendUint32(nil, 2), lamports),
		solana.Meta(from).WRITE().SIGNER(), solana.Meta(to).WRITE())
}

// CreateAccount is the System program's CreateAccount.
func CreateAccount(payer, account, program solana.PublicKey, lamports, size uint64) solana.Instruction {
	data := le.AppendUint64(le.AppendUint64(le.AppendUint32(nil, 0), lamports), size)
	return call(solana.SystemProgramID, append(data, program[:]...),
		solana.Meta(payer).WRITE().SIGNER(), solana.Meta(account).WRITE().SIGNER())
}

// InitializeMint is Token's InitializeMint2, with no freeze authority.
func InitializeMint(mint, authority solana.PublicKey, decimals uint8) solana.Instruction {
	data := append([]byte{20, decimals}, authority[:]...)
	return call(solana.TokenProgramID, append(data, 0), solana.Meta(mint).WRITE())
}

// MintTo is Token's MintTo.
func MintTo(mint, account, authority solana.PublicKey, amount uint64) solana.Instruction {
	return call(solana.TokenProgramID, le.AppendUint64([]byte{7}, amount),
		solana.Meta(mint).WRITE(), solana.Meta(account).WRITE(), solana.Meta(authority).SIGNER())
}

// TransferChecked is Token's TransferChecked.
func TransferChecked(from, mint, to, owner solana.PublicKey, amount uint64, decimals uint8) solana.Instruction {
	return call(solana.TokenProgramID, append(le.AppendUint64([]byte{12}, amount), decimals),
		solana.Meta(from).WRITE(), solana.Meta(mint), solana.Meta(to).WRITE(), solana.Meta(owner).SIGNER())
}

// ApproveChecked is Token's ApproveChecked.
func ApproveChecked(account, mint, delegate, owner solana.PublicKey, amount uint64, decimals uint8) solana.Instruction {
	return call(solana.TokenProgramID, append(le.AppendUint64([]byte{13}, amount), decimals),
		solana.Meta(account).WRITE(), solana.Meta(mint), solana.Meta(delegate), solana.Meta(owner).SIGNER())
}

// Revoke is Token's Revoke.
func Revoke(account, owner solana.PublicKey) solana.Instruction {
	return call(solana.TokenProgramID, []byte{5}, solana.Meta(account).WRITE(), solana.Meta(owner).SIGNER())
}

// CreateATA is the Associated Token program's CreateIdempotent.
func CreateATA(payer, owner, mint solana.PublicKey) solana.Instruction {
	return call(solana.SPLAssociatedTokenAccountProgramID, []byte{1},
		solana.Meta(payer).WRITE().SIGNER(), solana.Meta(ATA(owner, mint)).WRITE(), solana.Meta(owner),
		solana.Meta(mint), solana.Meta(solana.SystemProgramID), solana.Meta(solana.TokenProgramID))
}

// Unsigned compiles instructions into a legacy transaction whose signature
// slots are zero.
func Unsigned(payer solana.PublicKey, blockhash solana.Hash, instructions ...solana.Instruction) ([]byte, error) {
	return unsignedAs(solana.MessageVersionLegacy, payer, blockhash, instructions)
}

func unsignedAs(version solana.MessageVersion, payer solana.PublicKey, blockhash solana.Hash, instructions []solana.Instruction) ([]byte, error) {
	tx, err := solana.NewTransaction(instructions, blockhash, solana.TransactionPayer(payer))
	if err != nil {
		return nil, err
	}
	if _, err := tx.Message.SetVersion(version); err != nil {
		return nil, err
	}
	tx.Signatures = make([]solana.Signature, tx.Message.Header.NumRequiredSignatures)
	return tx.MarshalBinary()
}

func call(program solana.PublicKey, data []byte, accounts ...*solana.AccountMeta) solana.Instruction {
	return solana.NewInstruction(program, accounts, data)
}
