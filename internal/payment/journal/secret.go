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
	read := func(tx *bolt.Tx) error {
		secret = bytes.Clone(meta.in(tx).Get(name))
		return nil
	}
	if err := j.view(ctx, read); err != nil || secret != nil {
		return secret, err
	}
	err = j.update(ctx, func(tx *bolt.Tx) error {
		if meta.in(tx).Get(name) == nil { // else another caller was first
			if err := meta.in(tx).Put(name, []byte(rand.Text())); err != nil {
				return err
			}
		}
		return read(tx)
	})
	return secret, err
}
