package journal

import (
	"bytes"
	"context"
	"crypto/rand"

	bolt "go.etcd.io/bbolt"
)

// Secret returns the home's random secret, and makes it if there is none. Hashes in
// the journal are keyed by it, so it lives there too: no backup can have one
// without the other.
func (j *Journal) Secret(ctx context.Context) (secret []byte, err error) {
	name := []byte("secret")
	err = j.view(ctx, func(tx *bolt.Tx) error {
		secret = bytes.Clone(meta.in(tx).Get(name))
		return nil
	})
	if err != nil || secret != nil {
		return secret, err
	}
	err = j.update(ctx, func(tx *bolt.Tx) error {
		secret = bytes.Clone(meta.in(tx).Get(name))
		if secret != nil {
			return nil // another caller was first
		}
		secret = []byte(rand.Text())
		return meta.in(tx).Put(name, secret)
	})
	return secret, err
}
