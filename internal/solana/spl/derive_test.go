package spl

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gagliardetto/solana-go"
)

func TestDeriveAgreesWithSolanaGo(t *testing.T) {
	r := rand.NewChaCha8([32]byte{1})
	for i := range 10_000 {
		var program, seed solana.PublicKey
		_, _ = r.Read(program[:])
		_, _ = r.Read(seed[:])
		seeds := [][]byte{seed[:i%33], program[:], seed[:]}[:i%4]
		if want, _, err := solana.FindProgramAddress(seeds, program); err != nil || Derive(program, seeds...) != want {
			t.Fatalf("program %s, seeds %x: want %s, %v", program, seeds, want, err)
		}
	}
}

// Hashes never give empty limbs, zero or unreduced values, so these are made.
func TestCurveEdges(t *testing.T) {
	one := big.NewInt(1)
	prime := new(big.Int).Sub(new(big.Int).Lsh(one, 255), big.NewInt(19))
	for shift := range uint(257) {
		for offset := int64(-21); offset <= 3; offset++ {
			n := new(big.Int).Add(new(big.Int).Lsh(one, shift), big.NewInt(offset))
			if n.Sign() < 0 || n.BitLen() > 256 {
				continue
			}
			encoded := n.FillBytes(make([]byte, 32))
			slices.Reverse(encoded)
			if onCurve([32]byte(encoded)) != solana.IsOnCurve(encoded) {
				t.Errorf("onCurve is wrong for %#x", n)
			}
			if n.Cmp(prime) < 0 && isSquare(encoded) != (big.Jacobi(n, prime) >= 0) {
				t.Errorf("isSquare is wrong for %#x", n)
			}
		}
	}
}
