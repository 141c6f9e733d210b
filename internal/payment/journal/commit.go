package journal

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/text"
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

func (j *Journal) busy() error {
	return text.Private(fmt.Errorf("open the journal in %s: it stayed in use; check that no stopped buyer holds it", j.home))
}

// alone runs one operation while no other process or goroutine has the file.
func (j *Journal) alone(ctx context.Context, operation func(disk.Locked) error) error {
	select {
	case j.inUse <- struct{}{}:
		defer func() { <-j.inUse }()
	case <-ctx.Done():
		return j.busy()
	}
	err := j.database().Lock(ctx, operation)
	if errors.Is(err, disk.ErrBusy) {
		return j.busy()
	}
	return text.Private(err)
}

// A write is a change that waits for a commit.
type write struct {
	change func(*bolt.Tx) error
	err    error

	decide    sync.Once // between its start and its withdrawal
	withdrawn bool
}

func (w *write) apply(tx *bolt.Tx) error {
	w.decide.Do(func() {}) // from here on, it cannot be withdrawn
	if w.withdrawn {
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
		if err == nil {
			err = own.err
		}
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		if own.withdraw() {
			return j.busy()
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
			failure = w.apply(tx)
			if failure != nil {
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
