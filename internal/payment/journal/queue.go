package journal

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/payment"
)

// exclusiveSuffix ends the name of a ticket whose payment runs alone.
const exclusiveSuffix = ".alone"

// A ticket is a numbered file in the folder queue, which its caller keeps locked.
// The system drops the lock when the process dies, so the dead hold nobody up.
type ticket struct {
	leave func()
	ahead []string // the tickets to wait for, oldest first
}

// Join puts a caller at the end of its wallet's queue.
func (j *Journal) Join(ctx context.Context, s payment.State) (payment.Ticket, error) {
	dir := filepath.Join(j.home, "queue")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the home folder: %w", err)
	}
	ctx, cancel := patience(ctx)
	defer cancel()
	var own payment.Ticket
	// Under the journal's lock, no two callers draw one number, and none sees a
	// ticket before its owner has locked it.
	err := j.alone(ctx, func(disk.Locked) (err error) {
		own, err = draw(dir, s)
		return err
	})
	return own, err
}

// draw makes the ticket whose number follows all the others of its wallet.
func draw(dir string, s payment.State) (payment.Ticket, error) {
	entries, err := os.ReadDir(dir) // sorted by name, and so by number
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256([]byte(walletName(s)))
	prefix := fmt.Sprintf("%x-", sum[:8])
	own, last := new(ticket), uint64(0)
	for _, entry := range entries {
		rest, sameWallet := strings.CutPrefix(entry.Name(), prefix)
		digits, exclusive := strings.CutSuffix(rest, exclusiveSuffix)
		number, notNumber := strconv.ParseUint(digits, 10, 64)
		if !sameWallet || notNumber != nil {
			continue
		}
		last = number
		if exclusive || s.Exclusive {
			own.ahead = append(own.ahead, filepath.Join(dir, entry.Name()))
		}
	}
	path := filepath.Join(dir, fmt.Sprintf("%s%020d", prefix, last+1))
	if s.Exclusive {
		path += exclusiveSuffix
	}
	file := flock.New(path)
	if err := file.Lock(); err != nil {
		return nil, err
	}
	own.leave = sync.OnceFunc(func() { removeLocked(file) })
	return own, nil
}

// Leave gives the place up.
func (t *ticket) Leave() { t.leave() }

// First looks only at the nearest ticket that is still held. No later caller can
// draw a number below ours, so a name in the list never comes to mean another ticket.
func (t *ticket) First() (bool, error) {
	for len(t.ahead) > 0 {
		nearest := len(t.ahead) - 1
		// The lock is a shared one, so that two waiters do not take each other for the owner.
		file := flock.New(t.ahead[nearest], flock.SetFlag(os.O_RDONLY))
		unowned, err := file.TryRLock()
		switch {
		case unowned:
			removeLocked(file)
		case !errors.Is(err, fs.ErrNotExist):
			return false, err
		}
		t.ahead = t.ahead[:nearest]
	}
	return true, nil
}
