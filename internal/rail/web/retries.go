package web

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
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
// It is a folder with a file for each such request, named by the request's binding
// and holding the id. The files are not synced. If one is lost, a payment that is
// still open is found in the journal all the same.
type Unanswered struct {
	dir      string
	arriving sync.Map // from a file's path to the Answer that this process is downloading
}

// UnansweredIn returns a home's Unanswered.
func UnansweredIn(home string) *Unanswered {
	return &Unanswered{dir: filepath.Join(home, "unanswered")}
}

// A Retry is one request's entry in Unanswered.
type Retry struct {
	all  *Unanswered
	path string
}

// Of returns the entry of an agent's request, which must be bound.
func (u *Unanswered) Of(agent string, r Request) Retry {
	sum := sha256.Sum256([]byte(agent + "/" + r.digest))
	return Retry{u, filepath.Join(u.dir, fmt.Sprintf("%x", sum[:16]))}
}

// Adopt sets a request that has no id up to take over the payment that it is a retry of.
func (r Retry) Adopt(ctx context.Context, req *payment.Request, bodies Bodies) {
	// A client may hang up on the last event of a stream and ask anew at once. Only the
	// end of the download shows whether it had everything.
	if found, _ := r.all.arriving.Load(r.path); found != nil {
		select {
		case <-found.(*Answer).Ended(): //nolint:forcetypeassert // the map holds nothing else
		case <-ctx.Done():
		}
	}
	req.Unanswered = r.id()
	req.Adopt = func(s payment.State) bool {
		open := s.Phase() == payment.PhaseReleased
		if open && s.Reply.Goods == "" && !bodies.hasGoods(s) {
			return true // at any age, since it may still be paid
		}
		return (open || s.Paid()) && s.Key.ID == req.Unanswered && time.Since(s.At) < retryWindow
	}
}

func (r Retry) id() string {
	const longestID = 128
	id, _ := disk.Read(r.path, longestID) // a file that cannot be read names no id
	return string(id)
}

// note says that the id's payment is about to be presented.
func (r Retry) note(id string) error {
	if err := os.MkdirAll(r.all.dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(r.path, []byte(id), 0o600)
}

// follow removes the note once the caller has read the whole of the goods.
func (r Retry) follow(a *Answer, id string) {
	a.onReceived = func() {
		if r.id() == id {
			_ = os.Remove(r.path) // another caller may have been first
		}
	}
	r.all.arriving.Store(r.path, a)
	go func() {
		<-a.Ended()
		r.all.arriving.CompareAndDelete(r.path, a)
	}()
}
