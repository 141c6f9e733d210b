// Package journal is the durable record of every payment: a bbolt file that is
// opened for one operation at a time, so that processes can share it and none
// holds it across a network wait.
package journal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/disk"
)

// ErrDamaged means that the journal cannot be trusted to list every signature.
var ErrDamaged = errors.New("the journal is damaged")

// A bucket is one of the journal's tables.
type bucket string

const (
	meta       bucket = "meta"       // the version, the last stamp, each network's clock
	attempts   bucket = "attempts"   // sequence number to payment.State
	requests   bucket = "requests"   // Key to its latest sequence number
	open       bucket = "open"       // sequence numbers that have no outcome yet
	reserved   bucket = "reserved"   // sequence number to reservation
	signatures bucket = "signatures" // signature to sequence number
	spending   bucket = "spending"   // a table of running totals for each payment.DailyScope
	settled    bucket = "turns"      // wallet to the number of its settled payments; the name is version 1's

	// These came with version 3.
	times     bucket = "times"     // keys of an attempt's time and sequence number
	holds     bucket = "holds"     // wallet and sequence number to payment.Holder
	abandoned bucket = "abandoned" // sequence numbers that were abandoned and have no receipt
	refusals  bucket = "refusals"  // an unsigned attempt's fingerprint to its latest record
	unpinned  bucket = "unpinned"  // sequence numbers of the records that are removed in time

	memos      bucket = "memos"      // payment.Memo to sequence number
	unrecorded bucket = "unrecorded" // network, tag and signature to payment.Unrecorded
	unread     bucket = "unread"     // account, time and signature to a key of unrecorded
)

// buckets are the journal's own. Any other holds the policy's documents.
var buckets = []bucket{
	meta, attempts, requests, open, reserved, signatures, spending, settled, times, holds, refusals, outbox,
	abandoned, unpinned, memos, unrecorded, unread,
}

func (b bucket) in(tx *bolt.Tx) *bolt.Bucket { return tx.Bucket([]byte(b)) }

// A Journal is the journal of one home folder. It is safe for concurrent use.
type Journal struct {
	home string
	now  func() time.Time

	maxUnpinned uint64 // tests lower it

	inUse  chan struct{} // full while one of this process's callers has the file
	writes *disk.Group[*write]
}

// New returns the journal in home. The first write creates it.
func New(home string) *Journal {
	return &Journal{
		home: home, now: time.Now, maxUnpinned: maxUnpinned,
		inUse: make(chan struct{}, 1), writes: new(disk.Group[*write]),
	}
}

func (j *Journal) path() string { return filepath.Join(j.home, "journal.db") }

func (j *Journal) database() disk.Database {
	return disk.Database{Path: j.path(), LockPath: filepath.Join(j.home, "journal.lock"), Damaged: j.damaged}
}

// markPath names the file that remembers the journal's last commit. bbolt takes
// a deleted file for a new one, and a damaged header for the commit before;
// either would forget a signature.
func (j *Journal) markPath() string { return filepath.Join(j.home, "journal.mark") }

// view reads the journal. If there is none yet, read is not called.
func (j *Journal) view(ctx context.Context, read func(*bolt.Tx) error) error {
	if _, err := os.Stat(j.home); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	ctx, cancel := patience(ctx)
	defer cancel()
	return j.alone(ctx, func(file disk.Locked) error {
		if j.fresh() {
			return nil
		}
		return j.inspect(file, read)
	})
}

// commit makes one durable change, and first creates or upgrades the journal if need be.
func (j *Journal) commit(change func(*bolt.Tx) error) error {
	if err := os.MkdirAll(j.home, 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), longestWait) // a shared commit belongs to no one caller
	defer cancel()
	return j.alone(ctx, func(file disk.Locked) error {
		if j.fresh() {
			if err := file.Create(j.upgrade); err != nil {
				return fmt.Errorf("create the journal: %w", err)
			}
		}
		if err := j.inspect(file, func(*bolt.Tx) error { return nil }); err != nil {
			return err
		}
		var commit int
		err := file.Update(func(tx *bolt.Tx) error {
			commit = tx.ID()
			if err := j.upgrade(tx); err != nil {
				return err
			}
			return change(tx)
		})
		if err != nil {
			return err
		}
		if _, err := os.Stat(j.path()); errors.Is(err, fs.ErrNotExist) {
			return j.damaged("it vanished during a write")
		}
		return j.mark(commit)
	})
}

// fresh reports whether the home has never had a journal.
func (j *Journal) fresh() bool {
	_, journalErr := os.Lstat(j.path())
	_, markErr := os.Lstat(j.markPath())
	return errors.Is(journalErr, fs.ErrNotExist) && errors.Is(markErr, fs.ErrNotExist)
}

// inspect checks that the journal is whole, then reads it.
func (j *Journal) inspect(file disk.Locked, read func(*bolt.Tx) error) error {
	lastCommit, err := j.marked()
	if err != nil {
		return err
	}
	return file.View(func(tx *bolt.Tx) error {
		switch {
		case tx.ID() < lastCommit:
			return j.damaged("its latest changes are missing")
		case meta.in(tx) == nil:
			return j.damaged("it has no version")
		}
		if found := storedVersion(tx); found == 0 || found > version {
			return fmt.Errorf("%s has version %d, and this buyer reads up to %d; upgrade buyer", j.path(), found, version)
		}
		return read(tx)
	})
}

// mark needs no sync: a mark that lags only makes the check more lenient.
func (j *Journal) mark(commit int) error {
	file, err := os.OpenFile(j.markPath(), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "%020d\n", commit)
	return errors.Join(err, file.Close())
}

// marked returns the commit that the mark names, or zero if it names none, as after a crash.
func (j *Journal) marked() (int, error) {
	const longest = 64
	data, err := disk.Read(j.markPath(), longest)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, fmt.Errorf("the journal's mark cannot be read: %w; it holds only a number, "+
			"so it may be removed as long as journal.db stays", err)
	}
	commit, _ := strconv.Atoi(strings.TrimSpace(string(data)))
	return commit, nil
}

func (j *Journal) damaged(cause string) error {
	return fmt.Errorf("%w: %s: %s. It may have held a signed purchase, so nothing more is signed. "+
		"Put the file back; or wait two minutes, check the wallet's history on chain, "+
		"and move journal.db and journal.mark away to start afresh",
		ErrDamaged, j.path(), cause)
}
