package program

import (
	"math"
	"math/bits"
)

// MaxComputeUnits is the most that one transaction may ask for.
const MaxComputeUnits = 1_400_000

// PriorityFee returns the lamports that a compute limit costs at a price in
// micro-lamports a unit, or the largest uint64 if that is more. The fee is due
// on the limit, not on the units used.
func PriorityFee(limit, microLamports uint64) uint64 {
	const perLamport = 1_000_000
	high, low := bits.Mul64(microLamports, min(limit, MaxComputeUnits))
	if high >= perLamport {
		return math.MaxUint64
	}
	lamports, fraction := bits.Div64(high, low, perLamport)
	return lamports + min(fraction, 1, math.MaxUint64-lamports)
}
