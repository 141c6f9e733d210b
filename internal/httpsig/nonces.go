package httpsig

import (
	"crypto/sha256"
	"errors"
	"sync"
)

// A Nonce is one account's one-time value.
type Nonce struct {
	Key   KeyID
	Value string
	Until int64 // the last Unix second in which its signature is accepted
}

// A nonceID identifies a nonce in a store.
type nonceID = [sha256.Size]byte

func (n Nonce) id() nonceID { return sha256.Sum256([]byte(n.Key.String() + " " + n.Value)) }

// ErrSpent means that a nonce was used before.
var ErrSpent = errors.New("the nonce is already spent")

// Nonces remembers which nonces are spent.
type Nonces interface {
	// Spend records n through n.Until and forgets those that ended before
	// now, in Unix seconds. Of all calls with one key and value, one returns
	// nil and the others ErrSpent. A nonce that ends no later than a
	// forgotten one also counts as spent: otherwise a slow request, or a clock
	// set back, would let a replay through. After any other error the request
	// must be refused, and may be retried.
	Spend(n Nonce, now int64) error
}

// MemoryNonces keeps nonces until the process ends, so a restart lets recent
// requests be replayed. The zero value is ready to use.
type MemoryNonces struct {
	mu        sync.Mutex
	until     map[nonceID]int64
	prunedAt  int64
	forgotten int64 // the latest Until that was pruned
}

// Spend implements Nonces.
func (s *MemoryNonces) Spend(n Nonce, now int64) error {
	id := n.id()
	s.mu.Lock()
	defer s.mu.Unlock()
	if now != s.prunedAt {
		s.prunedAt = now
		for old, until := range s.until {
			if until < now {
				delete(s.until, old)
				s.forgotten = max(s.forgotten, until)
			}
		}
	}
	if _, spent := s.until[id]; spent || n.Until <= s.forgotten {
		return ErrSpent
	}
	if s.until == nil {
		s.until = map[nonceID]int64{}
	}
	s.until[id] = n.Until
	return nil
}
