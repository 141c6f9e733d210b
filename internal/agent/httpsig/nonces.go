package httpsig

import (
	"crypto/sha256"
	"errors"
)

// A Nonce is one account's one-time value.
type Nonce struct {
	Key     KeyID
	Value   string
	Created int64 // the Unix second that its signature names
	Until   int64 // the last Unix second in which its signature is accepted
}

// A nonceID identifies a nonce in a store.
type nonceID = [sha256.Size]byte

func (n Nonce) id() nonceID { return sha256.Sum256([]byte(n.Key.String() + " " + n.Value)) }

var (
	// ErrSpent means that a nonce was used before.
	ErrSpent = errors.New("the nonce is already spent")
	// errUnrecorded means that a nonce may have been spent before the store began.
	errUnrecorded = errors.New("the signature is older than the nonce file")
)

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
