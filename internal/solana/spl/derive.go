package spl

import (
	"crypto/sha256"
	"math/bits"

	"filippo.io/edwards25519/field"
	"github.com/gagliardetto/solana-go"
)

// Derive returns a program's address for seeds of at most 32 bytes each, as
// solana.FindProgramAddress does. That function takes a square root to test
// each candidate, which would be most of the cost of checking a purchase.
func Derive(program solana.PublicKey, seeds ...[]byte) solana.PublicKey {
	input := make([]byte, 0, 160)
	for _, seed := range seeds {
		input = append(input, seed...)
	}
	bump := len(input)
	input = append(append(append(input, 255), program[:]...), solana.PDA_MARKER...)
	for ; input[bump] > 0; input[bump]-- {
		if address := sha256.Sum256(input); !onCurve(address) {
			return address
		}
	}
	return solana.PublicKey{} // with odds of one in 2^255
}

// onCurve reports whether ed25519 has a point with this y, which is when
// x² = (y²-1) / (dy²+1) has a root. With d = -121665/121666, that quotient is
// a square exactly when 121666 (y²-1) (121666 - 121665y²) is.
func onCurve(encoded [32]byte) bool {
	var one, yy, u, v, t field.Element
	one.One()
	_, _ = yy.SetBytes(encoded[:]) // fails only on another length
	yy.Square(&yy)
	u.Mult32(u.Subtract(&yy, &one), 121666)
	v.Subtract(v.Mult32(&one, 121666), t.Mult32(&yy, 121665))
	return isSquare(u.Multiply(&u, &v).Bytes())
}

// isSquare computes the Jacobi symbol of a reduced field element over the prime
// 2^255-19, by the binary algorithm. Addresses are public, so its time may vary.
func isSquare(element []byte) bool {
	a0, a1, a2, a3 := le.Uint64(element), le.Uint64(element[8:]), le.Uint64(element[16:]), le.Uint64(element[24:])
	var n0, n1, n2, n3 uint64 = 1<<64 - 19, 1<<64 - 1, 1<<64 - 1, 1<<63 - 1
	var sign uint64 // bit 1 is set while the symbol is negated
	for a0|a1|a2|a3 != 0 {
		// Each halving negates the symbol if n is 3 or 5 modulo 8.
		z := uint(bits.TrailingZeros64(a0 | 1<<63))
		a0, a1, a2, a3 = a0>>z|a1<<(64-z), a1>>z|a2<<(64-z), a2>>z|a3<<(64-z), a3>>z
		sign ^= uint64(z<<1) & (n0 ^ n0>>1)
		if a0&1 == 0 {
			continue
		}
		// (a, n) becomes (|a-n|, min(a, n)). Masks stand in for a branch that
		// no processor could predict.
		d0, borrow := bits.Sub64(a0, n0, 0)
		d1, borrow := bits.Sub64(a1, n1, borrow)
		d2, borrow := bits.Sub64(a2, n2, borrow)
		d3, borrow := bits.Sub64(a3, n3, borrow)
		swap := -borrow
		sign ^= swap & a0 & n0 // reciprocity: negated if both are 3 modulo 4
		n0, n1, n2, n3 = n0^(n0^a0)&swap, n1^(n1^a1)&swap, n2^(n2^a2)&swap, n3^(n3^a3)&swap
		a0, borrow = bits.Sub64(d0^swap, swap, 0)
		a1, borrow = bits.Sub64(d1^swap, swap, borrow)
		a2, borrow = bits.Sub64(d2^swap, swap, borrow)
		a3, _ = bits.Sub64(d3^swap, swap, borrow)
	}
	return sign&2 == 0
}
