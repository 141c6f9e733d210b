package httpsig

import (
	"bytes"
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
	keep  int // nonces that are not forgotten even once they have ended
	group disk.Group[*spendCall]
}

// A spendCall is one call of Spend that waits for a commit.
type spendCall struct {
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
	return &DurableNonces{file: file, keep: keptNonces}, nil
}

// Spend implements Nonces, and returns nil only once n is on disk. Concurrent
// callers share a commit.
func (s *DurableNonces) Spend(n Nonce, now int64) error {
	c := &spendCall{nonce: n, now: now}
	err := s.group.Commit(c, func(batch []*spendCall) error {
		return s.file.update(func(t tables) error { return t.record(batch, s.keep) })
	})
	if err != nil && !errors.Is(err, ErrSpent) {
		return fmt.Errorf("nonce file %s: %w", s.file, err)
	}
	return c.err
}

// tables are the buckets of the nonce file.
//
// The clock may be wrong and then be mended, so nothing here takes it to run
// one way. The latest nonces are kept whatever it says, and forgetting one
// casts doubt only on signatures that end in the same hour and no later.
type tables struct {
	spent  *bolt.Bucket // id to Until; up to its sequence, an earlier release forgot every Until
	expiry *bolt.Bucket // keys of Until and id, so the oldest come first; its sequence is when the record began
}

const (
	untilSize  = 8
	keptNonces = 8192
)

func seconds(t int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(t)) }

// hourOf returns the key under which forgottenBucket holds the latest Until
// that was pruned in that hour.
func hourOf(until int64) []byte { return seconds(until / 3600) }

// covers reports whether n, had it been spent, would still be on record.
func (t tables) covers(n Nonce) bool {
	// A lost file may have held a signature that was good when this one began.
	began := int64(t.expiry.Sequence())
	if n.Created < began && began <= n.Until+clockSkew+1 || n.Until <= int64(t.spent.Sequence()) {
		return false
	}
	forgotten := t.spent.Tx().Bucket([]byte(forgottenBucket))
	return forgotten == nil || bytes.Compare(seconds(n.Until), forgotten.Get(hourOf(n.Until))) > 0
}

// record judges the calls and stores the nonces that are fresh. With none it returns ErrSpent,
// which rolls back: replays cost no sync.
func (t tables) record(batch []*spendCall, keep int) error {
	earliest := slices.MinFunc(batch, func(a, b *spendCall) int { return cmp.Compare(a.now, b.now) })
	if err := t.prune(earliest.now, keep); err != nil {
		return err
	}
	outcome := ErrSpent
	for _, c := range batch {
		id := c.nonce.id()
		if t.spent.Get(id[:]) != nil {
			c.err = ErrSpent
			continue
		}
		if !t.covers(c.nonce) {
			c.err = errUnrecorded
			continue
		}
		until := seconds(c.nonce.Until)
		if err := errors.Join(t.spent.Put(id[:], until), t.expiry.Put(slices.Concat(until, id[:]), nil)); err != nil {
			return err
		}
		outcome = nil
	}
	return outcome
}

// prune forgets the oldest nonces that ended before now, down to keep.
func (t tables) prune(now int64, keep int) error {
	forgotten, err := t.spent.Tx().CreateBucketIfNotExists([]byte(forgottenBucket))
	for excess := t.expiry.Stats().KeyN - keep; excess > 0 && err == nil; excess-- {
		key, _ := t.expiry.Cursor().First()
		until := int64(binary.BigEndian.Uint64(key))
		if until >= now {
			break
		}
		if bytes.Compare(seconds(until), forgotten.Get(hourOf(until))) > 0 {
			err = forgotten.Put(hourOf(until), seconds(until))
		}
		err = errors.Join(err, t.spent.Delete(key[untilSize:]), t.expiry.Delete(key))
	}
	return err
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
