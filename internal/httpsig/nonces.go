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
	// errUnrecorded means that a nonce may have been spent before the store
	// began, or spent and since forgotten.
	errUnrecorded = errors.New("the nonce file does not cover the signature's time")
)

// Nonces remembers which nonces are spent.
type Nonces interface {
	// Spend records n at least through n.Until; now is in Unix seconds. Of all
	// calls with one key and value, one returns nil and the others ErrSpent. A
	// nonce that may be a forgotten one is an error too: otherwise a slow
	// request, or a clock set back, would let a replay through. After any error
	// but ErrSpent the request must be refused, and may be signed again.
	Spend(n Nonce, now int64) error
}
