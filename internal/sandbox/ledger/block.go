package ledger

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/gagliardetto/solana-go"
)

const (
	// BlockhashLife is how many blocks a blockhash outlives its own.
	BlockhashLife = 150
	// BlockTime is how often a block is sealed, unless the ledger is Manual or has another pace.
	BlockTime = 50 * time.Millisecond

	// skippedSlots keeps slots far from heights, so that code which confuses
	// the two fails here as it would on a real chain.
	skippedSlots = 1_000_000
	// maxHeight keeps every slot exact for a client that reads JSON numbers as floats.
	maxHeight = 1 << 52
)

// A Commitment chooses the block that a read sees.
type Commitment uint8

// The model has no forks, so `processed` is Confirmed.
const (
	Confirmed Commitment = iota // the newest block
	Finalized                   // Options.FinalityGap blocks earlier
)

// A Block is one point on the chain.
type Block struct {
	Height, Slot    uint64
	Hash            solana.Hash
	LastValidHeight uint64        // of Hash
	Pace            time.Duration // the time that a block takes
	FirstSlot       uint64        // where the chain's history starts
	Time            time.Time
}

// head is the chain's first record. Empty blocks are never written: the height
// is the stored one plus the time since.
type head struct {
	Format  int
	Genesis solana.Hash
	Salt    solana.Hash // makes the blockhashes this ledger's own
	First   uint64
	Height  uint64
	At      time.Time // when Height was reached
	Landed  int
	Pace    time.Duration `json:",omitempty"` // of blocks; 0 is BlockTime
	Ahead   time.Duration `json:",omitempty"` // of the chain's time, over the machine's
}

// firstHeight follows the clock for a stored chain, so that a reset does not
// put the chain far behind the heights that a journal remembers.
func firstHeight(o Options) uint64 {
	const least = 10_000
	if o.Dir == "" {
		return least
	}
	return least + uint64(max(0, time.Since(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))/BlockTime))
}

// catchUp moves the time on to now, with the blocks that it took if sealing is set.
func (h *head) catchUp(now time.Time, sealing bool) {
	blocks := max(0, now.Sub(h.At)/h.pace())
	if sealing {
		h.Height += uint64(blocks)
	}
	h.At = h.At.Add(blocks * h.pace())
}

func (h *head) pace() time.Duration { return cmp.Or(h.Pace, BlockTime) }

func (h *head) blockhash(height uint64) solana.Hash {
	return sha256.Sum256(le.AppendUint64(h.Salt[:], height))
}

// at moves the reading point to a commitment.
func (s *state) at(c Commitment) *state {
	s.height, s.lag = s.head.Height, 0
	if c == Finalized {
		s.lag = time.Duration(s.gap) * s.head.pace()
		s.height -= min(s.gap, s.height-min(s.height, max(s.head.First, s.opened.Height)))
	}
	return s
}

func (s *state) block() Block {
	return Block{
		Height: s.height, Slot: s.height + skippedSlots, FirstSlot: s.head.First + skippedSlots,
		Hash: s.head.blockhash(s.height), LastValidHeight: s.height + BlockhashLife, Time: s.time(), Pace: s.head.pace(),
	}
}

func (s *state) seal(blocks uint64) {
	s.head.Height += blocks
	s.height = s.head.Height
	s.save(headKey, s.head)
}

// recent reports whether a transaction may still carry hash.
func (s *state) recent(hash solana.Hash) bool {
	for age := range uint64(BlockhashLife + 1) {
		if s.head.blockhash(s.height-age) == hash {
			return true
		}
	}
	var born uint64
	return s.load(blockhashKey+string(hash[:]), &born) && born <= s.height && s.height-born <= BlockhashLife
}

// Head returns the newest block at a commitment.
func (l *Ledger) Head(c Commitment) (b Block, err error) {
	err = l.view(c, func(s *state) error {
		b = s.block()
		return nil
	})
	return b, err
}

// Height returns the newest block's height.
func (l *Ledger) Height() (uint64, error) {
	b, err := l.Head(Confirmed)
	return b.Height, err
}

// Slot returns the newest block's slot, which is never its height.
func (l *Ledger) Slot() (uint64, error) {
	b, err := l.Head(Confirmed)
	return b.Slot, err
}

// LatestBlockhash returns the newest block's hash. Head also gives its expiry.
func (l *Ledger) LatestBlockhash() (solana.Hash, error) {
	b, err := l.Head(Confirmed)
	return b.Hash, err
}

// BlockhashValid reports whether hash is usable, and as of which block.
func (l *Ledger) BlockhashValid(c Commitment, hash solana.Hash) (valid bool, b Block, err error) {
	err = l.view(c, func(s *state) error {
		valid, b = s.recent(hash), s.block()
		return nil
	})
	return valid, b, err
}

// RegisterBlockhash makes hash a second name for the newest block, so that
// bytes recorded on another chain can run here until it expires.
func (l *Ledger) RegisterBlockhash(hash solana.Hash) error {
	return l.update(func(s *state) error {
		s.save(blockhashKey+string(hash[:]), s.height)
		return nil
	})
}

// SetPace sets the time that a block takes from now on; 0 is BlockTime. It is
// stored, since processes that share a ledger must agree on its height.
func (l *Ledger) SetPace(d time.Duration) error {
	return l.update(func(s *state) error {
		s.head.Pace = d
		s.save(headKey, s.head)
		return nil
	})
}

// Advance seals empty blocks.
func (l *Ledger) Advance(blocks uint64) error {
	return l.update(func(s *state) error {
		if blocks > maxHeight-min(s.height, maxHeight) {
			return fmt.Errorf("cannot advance %d blocks: the chain ends at height %d", blocks, uint64(maxHeight))
		}
		s.seal(blocks)
		return nil
	})
}
