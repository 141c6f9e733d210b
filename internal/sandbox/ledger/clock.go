package ledger

import (
	"fmt"
	"sync"
	"time"

	"github.com/gagliardetto/solana-go"
)

// SlotsInEpoch is the length of an epoch.
const SlotsInEpoch = 432_000

// maxAhead keeps the chain's time far from a Duration's overflow.
const maxAhead = 100 * 365 * 24 * time.Hour

// SysvarOwner owns the Clock sysvar, the only one that the model has.
var SysvarOwner = solana.MustPublicKeyFromBase58("Sysvar1111111111111111111111111111111111111")

// A wallClock reads the machine's time, and stands still while that is set back.
type wallClock struct {
	mu     sync.Mutex
	latest time.Time
}

func (c *wallClock) now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now := time.Now().Round(0); now.After(c.latest) {
		c.latest = now
	}
	return c.latest
}

// time returns the chain's time at the block being read.
func (s *state) time() time.Time {
	now := s.head.At.Add(s.head.Ahead)
	return now.Add(-min(s.lag, max(0, now.Sub(s.opened.Time))))
}

// clock returns the Clock sysvar: the slot, the time at which the epoch began,
// the epoch, the leader schedule's epoch and the Unix time.
func (s *state) clock() Account {
	b := s.block()
	epoch := b.Slot / SlotsInEpoch
	began := b.Time.Add(-time.Duration(b.Slot%SlotsInEpoch) * b.Pace)
	var data []byte
	for _, field := range []uint64{b.Slot, uint64(began.Unix()), epoch, epoch + 1, uint64(b.Time.Unix())} {
		data = le.AppendUint64(data, field)
	}
	return exempt(SysvarOwner, data)
}

// AdvanceTime puts the chain's time ahead of the machine's by d more. It seals
// no block, so no blockhash expires.
func (l *Ledger) AdvanceTime(d time.Duration) error {
	return l.update(func(s *state) error {
		if d < 0 || d > maxAhead-s.head.Ahead {
			return fmt.Errorf("cannot advance the time by %v: it moves only forward, and at most 100 years in all", d)
		}
		s.head.Ahead += d
		s.save(headKey, s.head)
		return nil
	})
}
