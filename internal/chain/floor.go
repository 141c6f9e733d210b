package chain

import (
	"fmt"
	"time"
)

// floorLifetime is how long a slot binds later answers if none reaches it again.
// Without an end, one absurd slot or a reset chain would blind the client for
// good. It outlasts the blockhash of any bytes checked at that slot, and a
// proof of expiry compares slots of its own.
const floorLifetime = 2 * time.Minute

// A seenSlot is the highest slot seen at one level.
type seenSlot struct {
	slot uint64
	at   time.Time
}

func (s seenSlot) floor() uint64 {
	if time.Since(s.at) > floorLifetime {
		return 0
	}
	return s.slot
}

// Floor returns the slot that an answer at this level must have reached. One
// URL can front many nodes, and a slow one would show the past as the present.
func (c *Client) Floor(level Commitment) uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return max(c.highest[level].floor(), c.highest[Finalized].floor())
}

func (c *Client) saw(level Commitment, slot uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if slot >= c.highest[level].floor() {
		c.highest[level] = seenSlot{slot, time.Now()}
	}
}

// A behindError is an answer from before the floor.
type behindError struct{ slot, floor uint64 }

func (e behindError) Error() string {
	return fmt.Sprintf("the answer is from slot %d, and slot %d or later is needed", e.slot, e.floor)
}

func reached(slot, floor uint64) error {
	if slot < floor {
		return behindError{slot, floor}
	}
	return nil
}
