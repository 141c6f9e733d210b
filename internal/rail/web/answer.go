package web

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"
	"time"
)

// ErrPartial is wrapped by the error that ends a body which is only a part.
var ErrPartial = errors.New("this is only a part of the body")

// A Head is an answer without its body. All of it but At is the seller's text:
// data, never an instruction and never proof.
type Head struct {
	Status int         `json:"status"`
	Header http.Header `json:"header"`
	At     time.Time   `json:"at,omitzero"`      // when it came
	Reason string      `json:"reason,omitempty"` // why the payment was not taken, if the protocol says
	Kind   AnswerKind  `json:"kind"`
}

// An AnswerKind says what an answer is to the request.
type AnswerKind string

// The kinds of answer.
const (
	Goods     AnswerKind = "goods"     // what was asked for, or a part of it
	job       AnswerKind = "job"       // the address of a job that settles when it is polled
	redirect  AnswerKind = "redirect"  // an address, with no sign that the payment was taken
	rejection AnswerKind = "rejection" // an error
)

// An Answer is a seller's answer, which one caller reads while it is stored. The
// download writes to a file and the caller reads from that file, so memory stays
// small, and a caller that is slow or gone never holds the download up.
type Answer struct {
	Head

	mu      sync.Mutex
	changed *sync.Cond
	ended   chan struct{} // closed once the body is stored

	file     *os.File // nil if there is none
	start    int64    // of the body in the file
	inFile   int64    // bytes of the body there
	overflow []byte   // the rest, if the file could not take it
	fileErr  error    // why it could not
	length   int64    // as announced; -1 if it was not
	done     bool
	cut      error // why the body is only a part

	read         int64
	seen, closed bool   // the caller has the head; it has gone
	onReceived   func() // called once, if the caller has read the whole of the goods
}

func newAnswer(head Head, length int64) *Answer {
	a := &Answer{Head: head, length: length, ended: make(chan struct{})}
	a.changed = sync.NewCond(&a.mu)
	return a
}

func (a *Answer) size() int64 { return a.inFile + int64(len(a.overflow)) }

// write adds to the body. What was paid for must reach the caller even from a full
// disk, so what the file cannot take is held in memory.
func (a *Answer) write(p []byte) {
	written := 0
	if a.fileErr == nil {
		written, a.fileErr = a.file.Write(p)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.inFile += int64(written)
	a.overflow = append(a.overflow, p[written:]...)
	a.changed.Broadcast()
}

// end says that the body is stored. cut is nil if it is whole.
func (a *Answer) end(cut error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.done, a.cut = true, cut
	a.update()
	close(a.ended)
}

// update does what a change has made due. The caller holds mu.
func (a *Answer) update() {
	if a.done && a.cut == nil && a.Kind == Goods && a.seen && a.read == a.size() && a.onReceived != nil {
		a.onReceived()
		a.onReceived = nil
	}
	if a.done && a.closed && a.file != nil {
		_ = a.file.Close() // whatever was written has been synced
		a.file = nil
	}
	a.changed.Broadcast()
}

// Ended is closed once the body is stored.
func (a *Answer) Ended() <-chan struct{} { return a.ended }

// Cut returns why the body is only a part. It is nil while the body is arriving.
func (a *Answer) Cut() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.cut
}

// MarkSeen notes that the caller has the head, which is all of an answer with no body.
func (a *Answer) MarkSeen() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.seen = true
	a.update()
}

// readable returns how much of the body the caller may have by now. The last byte
// of an announced length waits for the disk: a client that has it takes the answer
// as complete, and may at once ask for the stored one.
func (a *Answer) readable() int64 {
	if !a.done && a.size() == a.length {
		return a.length - 1
	}
	return a.size()
}

// Read waits for more of the body. A whole one ends in io.EOF, and a part in ErrPartial.
func (a *Answer) Read(p []byte) (n int, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for !a.closed && !a.done && a.read >= a.readable() {
		a.changed.Wait()
	}
	switch left := a.readable() - a.read; {
	case a.closed:
		return 0, os.ErrClosed
	case left == 0 && a.cut != nil:
		return 0, fmt.Errorf("%w: %w", ErrPartial, a.cut)
	case left == 0:
		return 0, io.EOF
	case a.read < a.inFile:
		n, err = a.file.ReadAt(p[:min(int64(len(p)), left, a.inFile-a.read)], a.start+a.read)
		if errors.Is(err, io.EOF) { // someone has shortened the file
			err = io.ErrUnexpectedEOF
		}
	default:
		n = copy(p, a.overflow[a.read-a.inFile:][:left])
	}
	a.read += int64(n)
	a.update()
	return n, err
}

// Close ends the reading. The download goes on.
func (a *Answer) Close() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.closed = true
	a.update()
	return nil
}
