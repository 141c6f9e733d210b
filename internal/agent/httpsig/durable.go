package httpsig

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/disk"
)

// DurableNonces keeps nonces in a file that several processes may share. The
// file is open only during a commit, so there is nothing to close.
type DurableNonces struct {
	file  nonceFile
	group disk.Group[*claim]
}

// A claim is one call of Spend that waits for a commit.
type claim struct {
	nonce Nonce
	now   int64
	err   error // nil if the nonce was fresh
}

// OpenNonces checks the nonce file at path, or creates it if there is none. A
// new file refuses the signatures made before now, in Unix seconds, which a lost
// one may have held. A damaged or empty file is an error.
func OpenNonces(path string, now int64) (*DurableNonces, error) {
	file := nonceFile(filepath.Clean(path))
	if err := file.prepare(now); err != nil {
		return nil, fmt.Errorf("nonce file %s: %w", file, err)
	}
	return &DurableNonces{file: file}, nil
}

// Spend implements Nonces, and returns nil only once n is on disk. Concurrent
// callers share a commit.
func (s *DurableNonces) Spend(n Nonce, now int64) error {
	c := &claim{nonce: n, now: now}
	err := s.group.Commit(c, func(batch []*claim) error {
		return s.file.update(func(t tables) error { return t.record(batch) })
	})
	if err != nil && !errors.Is(err, ErrSpent) {
		return fmt.Errorf("nonce file %s: %w", s.file, err)
	}
	return c.err
}

// tables are the buckets of the nonce file.
type tables struct {
	spent  *bolt.Bucket // id to Until; its sequence is the latest Until that was pruned
	expiry *bolt.Bucket // keys of Until and id, so the oldest come first; its sequence is the earliest Created on record
}

const untilSize = 8

// record judges the claims and stores the fresh ones. With none it returns ErrSpent,
// which rolls back: replays cost no sync.
func (t tables) record(batch []*claim) error {
	earliest := slices.MinFunc(batch, func(a, b *claim) int { return cmp.Compare(a.now, b.now) })
	if err := t.prune(earliest.now); err != nil {
		return err
	}
	outcome := ErrSpent
	for _, c := range batch {
		id := c.nonce.id()
		if t.spent.Get(id[:]) != nil || c.nonce.Until <= int64(t.spent.Sequence()) {
			c.err = ErrSpent
			continue
		}
		if c.nonce.Created < int64(t.expiry.Sequence()) {
			c.err = errUnrecorded
			continue
		}
		until := binary.BigEndian.AppendUint64(nil, uint64(c.nonce.Until))
		if err := errors.Join(t.spent.Put(id[:], until), t.expiry.Put(slices.Concat(until, id[:]), nil)); err != nil {
			return err
		}
		outcome = nil
	}
	return outcome
}

func (t tables) prune(now int64) error {
	// Deleting under a cursor makes it skip entries, so collect first.
	var ended [][]byte
	cursor := t.expiry.Cursor()
	for key, _ := cursor.First(); key != nil && int64(binary.BigEndian.Uint64(key)) < now; key, _ = cursor.Next() {
		ended = append(ended, key)
	}
	for _, key := range ended {
		err := errors.Join(t.spent.SetSequence(binary.BigEndian.Uint64(key)), t.spent.Delete(key[untilSize:]), t.expiry.Delete(key))
		if err != nil {
			return err
		}
	}
	return nil
}

// audit holds each table against the other. bbolt has no checksums on data, and
// an altered id would make a spent nonce fresh.
func (t tables) audit() error {
	if t.spent.Stats().KeyN != t.expiry.Stats().KeyN {
		return damaged("its tables differ in length")
	}
	return t.expiry.ForEach(func(key, _ []byte) error {
		if !slices.Equal(t.spent.Get(key[untilSize:]), key[:untilSize]) {
			return damaged("its tables disagree")
		}
		return nil
	})
}
