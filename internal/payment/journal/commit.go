package journal

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	bolt "go.etcd.io/bbolt"
)

const (
	longestWait = 30 * time.Second
	// grace lets a caller whose time is up still record how its purchase ended.
	grace = 2 * time.Second
)

// patience returns a context that ends when one operation has waited enough for
// the file: soon after the caller's ends. The operation then changes nothing.
func patience(caller context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(context.Background(), longestWait)
	least := time.Now().Add(grace)
	stop := context.AfterFunc(caller, func() { time.AfterFunc(time.Until(least), cancel) })
	return ctx, func() { stop(); cancel() }
}

func (j *Journal) held() error {
	return fmt.Errorf("open the journal in %s: it stayed in use; check that no stopped buyer holds it", j.home)
}

// alone runs one operation while no other process or goroutine has the file.
func (j *Journal) alone(ctx context.Context, operation func() error) error {
	select {
	case j.inUse <- struct{}{}:
		defer func() { <-j.inUse }()
	case <-ctx.Done():
		return j.held()
	}
	file := flock.New(filepath.Join(j.home, "journal.lock"))
	if _, err := file.TryLockContext(ctx, time.Millisecond); err != nil && ctx.Err() != nil {
		return j.held()
	} else if err != nil {
		return fmt.Errorf("open the journal in %s: %w; check that the folder is writable", j.home, err)
	}
	defer file.Close()
	return operation()
}

// A write is a change that waits for a commit.
type write struct {
	change func(*bolt.Tx) error
	err    error

	decide    sync.Once // between its start and its withdrawal
	withdrawn bool
}

func (w *write) apply(tx *bolt.Tx) error {
	if w.decide.Do(func() {}); w.withdrawn {
		return nil
	}
	return w.change(tx)
}

// withdraw reports whether the change will never run. One that has started must
// be waited for, or bytes could be saved after their caller was told otherwise.
func (w *write) withdraw() bool {
	w.decide.Do(func() { w.withdrawn = true })
	return w.withdrawn
}

// update makes one durable change, or none.
func (j *Journal) update(ctx context.Context, change func(*bolt.Tx) error) error {
	ctx, cancel := patience(ctx)
	defer cancel()
	own, done := &write{change: change}, make(chan error, 1)
	go func() {
		err := j.writes.Commit(own, j.commitAll)
		done <- cmp.Or(err, own.err)
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		if own.withdraw() {
			return j.held()
		}
		return <-done
	}
}

// commitAll gives concurrent changes one commit. If one of them fails, that is
// rolled back and each gets its own, so a change must be safe to run twice.
func (j *Journal) commitAll(batch []*write) error {
	var failure error
	err := j.commit(func(tx *bolt.Tx) error {
		for _, w := range batch {
			if failure = w.apply(tx); failure != nil {
				break
			}
		}
		return failure
	})
	if failure == nil || len(batch) == 1 {
		return err
	}
	for _, w := range batch {
		w.err = j.commit(w.apply)
	}
	return nil
}
