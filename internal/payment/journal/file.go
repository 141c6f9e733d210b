// Package journal is the durable record of every payment: a bbolt file that is
// opened for one operation at a time, so that processes can share it and none
// holds it across a network wait.
package journal

import (
	"cmp"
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

// Version 2 only adds fields, so a version 1 journal is read as it is. The first
// write marks it 2, which keeps out an older buyer that would misjudge its payments.
const version = 2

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
	spending   bucket = "spending"   // a table of running totals for each budget
	settled    bucket = "turns"      // wallet to the number of its settled payments; the name is version 1's
	cases      bucket = "cases"      // Key to its latest call for approval
	bundles    bucket = "bundles"    // digest to a role bundle that a case names
)

func (b bucket) in(tx *bolt.Tx) *bolt.Bucket { return tx.Bucket([]byte(b)) }

// A Journal is the journal of one home folder. It is safe for concurrent use.
type Journal struct {
	home string
	now  func() time.Time

	inUse  chan struct{} // full while one of this process's callers has the file
	writes *disk.Group[*write]
}

// New returns the journal in home. The first write creates it.
func New(home string) *Journal {
	return &Journal{home: home, now: time.Now, inUse: make(chan struct{}, 1), writes: new(disk.Group[*write])}
}

func (j *Journal) path() string { return filepath.Join(j.home, "journal.db") }

func (j *Journal) db() disk.Bolt { return disk.Bolt{Path: j.path(), Damaged: j.damaged} }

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
	return j.alone(ctx, func() error {
		if j.fresh() {
			return nil
		}
		return j.inspect(read)
	})
}

func (j *Journal) commit(change func(*bolt.Tx) error) error {
	if err := os.MkdirAll(j.home, 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), longestWait) // a shared commit belongs to no one caller
	defer cancel()
	return j.alone(ctx, func() error {
		if j.fresh() {
			if err := j.create(); err != nil {
				return fmt.Errorf("create the journal: %w", err)
			}
		}
		if err := j.inspect(func(*bolt.Tx) error { return nil }); err != nil {
			return err
		}
		var commit int
		err := j.db().Update(func(tx *bolt.Tx) error {
			commit = tx.ID()
			return cmp.Or(meta.in(tx).Put([]byte("version"), number(version)), change(tx))
		})
		if err != nil {
			return err
		}
		if _, err := os.Stat(j.path()); err != nil {
			return j.damaged("it vanished during a write")
		}
		return j.mark(commit)
	})
}

func (j *Journal) fresh() bool {
	_, noJournal := os.Lstat(j.path())
	_, noMark := os.Lstat(j.markPath())
	return errors.Is(noJournal, fs.ErrNotExist) && errors.Is(noMark, fs.ErrNotExist)
}

func (j *Journal) create() error {
	return j.db().Create(func(tx *bolt.Tx) error {
		for _, name := range []bucket{meta, attempts, requests, open, reserved, signatures, spending, settled, cases, bundles} {
			if _, err := tx.CreateBucket([]byte(name)); err != nil {
				return err
			}
		}
		return meta.in(tx).Put([]byte("version"), number(version))
	})
}

// inspect checks that the journal is whole, then reads it.
func (j *Journal) inspect(read func(*bolt.Tx) error) error {
	return j.db().View(func(tx *bolt.Tx) error {
		switch {
		case tx.ID() < j.marked():
			return j.damaged("its latest changes are missing")
		case meta.in(tx) == nil:
			return j.damaged("it has no version")
		}
		if found := toNumber(meta.in(tx).Get([]byte("version"))); found == 0 || found > version {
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

func (j *Journal) marked() int {
	data, _ := os.ReadFile(j.markPath())
	commit, _ := strconv.Atoi(strings.TrimSpace(string(data)))
	return commit
}

func (j *Journal) damaged(cause string) error {
	return fmt.Errorf("%w: %s: %s. It may have held a signed purchase, so nothing more is signed. "+
		"Put the file back; or wait two minutes, check the wallet's history on chain, and move journal.db and journal.mark away to start afresh",
		ErrDamaged, j.path(), cause)
}
