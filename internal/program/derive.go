package program

import "github.com/gagliardetto/solana-go"

// Derive returns a program's address for seeds. A seed of more than 32 bytes
// gives the zero address, which is no program's.
func Derive(program solana.PublicKey, seeds ...[]byte) solana.PublicKey {
	address, _, _ := solana.FindProgramAddress(seeds, program)
	return address
}
