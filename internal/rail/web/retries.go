package web

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/payment"
)

// retryWindow is how long after a payment the same request, with no id, is taken
// for its retry if its caller has not had the goods.
const retryWindow = 10 * time.Minute

// Unanswered remembers which payments' goods have not reached their caller. The
// journal cannot know that: a body may be stored after its caller has hung up.
//
// It is a folder with a file for each such payment, named by its request's binding and
// its id, and holding the id. The files are not synced. If one is lost, a payment that is
// still open is found in the journal all the same.
type Unanswered struct {
	dir      string
	arriving sync.Map // from a Retry's name to the Answer that this process is downloading
}

// UnansweredIn returns a home's Unanswered.
func UnansweredIn(home string) *Unanswered {
	return &Unanswered{dir: filepath.Join(home, "unanswered")}
}

// A Retry is one request's part of Unanswered.
type Retry struct {
	all  *Unanswered
	name string // starts the name of each of its files
}

// Of returns the part for an agent's request, which must be bound.
func (u *Unanswered) Of(agent string, r Request) Retry {
	return Retry{u, shortHash(agent + "/" + r.digest)}
}

func shortHash(of string) string {
	sum := sha256.Sum256([]byte(of))
	return fmt.Sprintf("%x", sum[:16])
}

func (r Retry) pathOf(id string) string { return filepath.Join(r.all.dir, r.name+shortHash(id)) }

// Adopt sets a request that has no id up to take over the payment that it is a retry of.
func (r Retry) Adopt(ctx context.Context, req *payment.Request, bodies Bodies) {
	// A client may hang up on the last event of a stream and ask anew at once. Only the
	// end of the download shows whether it had everything.
	if found, _ := r.all.arriving.Load(r.name); found != nil {
		select {
		case <-found.(*Answer).Ended(): //nolint:forcetypeassert // the map holds nothing else
		case <-ctx.Done():
		}
	}
	req.Unanswered = r.ids()
	req.Adopt = func(s payment.State) bool {
		open := s.Phase() == payment.PhaseReleased
		if open && s.Reply.Goods == "" && !bodies.hasGoods(s) {
			return true // at any age, since it may still be paid
		}
		return (open || s.Paid()) && slices.Contains(req.Unanswered, s.Key.ID) && time.Since(s.At) < retryWindow
	}
}

// ids returns those that are noted. A file that cannot be read names none.
func (r Retry) ids() (ids []string) {
	const longestID = 128
	names, _ := fs.Glob(os.DirFS(r.all.dir), r.name+"*")
	for _, name := range names {
		if id, err := disk.Read(filepath.Join(r.all.dir, name), longestID); err == nil {
			ids = append(ids, string(id))
		}
	}
	return ids
}

// note says that the id's payment is about to be presented.
func (r Retry) note(id string) error {
	if err := os.MkdirAll(r.all.dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(r.pathOf(id), []byte(id), 0o600)
}

// follow removes the note once the caller has read the whole of the goods.
func (r Retry) follow(a *Answer, id string) {
	a.onReceived = func() {
		_ = os.Remove(r.pathOf(id)) // another caller may have been first
	}
	r.all.arriving.Store(r.name, a)
	go func() {
		<-a.Ended()
		r.all.arriving.CompareAndDelete(r.name, a)
	}()
}
