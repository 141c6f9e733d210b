package fault

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"sync"
)

// The faults in this file change when things happen, or watch them happen.

// Before runs a hook before the node sees a call.
func Before(hook func(Call)) NodeFault {
	return nodeFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		hook(callOf(r))
		next.ServeHTTP(w, r)
	})
}

// After runs a hook once the node has answered, and before the caller gets the answer.
func After(hook func(Call)) NodeFault {
	return nodeFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		call := callOf(r)
		reply := askNode(next, r)
		hook(call)
		writeReply(w, reply.status, reply.Bytes())
	})
}

// DropReply lets the node act on a call, then closes the connection unanswered.
// It works only under an http.Server.
func DropReply() NodeFault {
	return After(func(Call) { panic(http.ErrAbortHandler) })
}

// Held is calls that the node has yet to see. Its zero value is ready.
type Held struct {
	mu      sync.Mutex
	waiting []func()
}

// Hold keeps calls for Release, and gives their callers the answer of a fault
// such as Swallow or Unavailable.
func (h *Held) Hold(answer NodeFault) NodeFault {
	return nodeFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		kept := r.Clone(context.WithoutCancel(r.Context()))
		kept.Body = io.NopCloser(bytes.NewReader(bodyOf(r)))
		h.mu.Lock()
		h.waiting = append(h.waiting, func() { askNode(next, kept) })
		h.mu.Unlock()
		answer(next).ServeHTTP(w, r)
	})
}

// Release gives the node the calls held so far, in order, and returns how many.
func (h *Held) Release() int {
	h.mu.Lock()
	waiting := h.waiting
	h.waiting = nil
	h.mu.Unlock()
	for _, deliver := range waiting {
		deliver()
	}
	return len(waiting)
}

// A Recorder notes calls as they arrive. Its zero value is ready.
type Recorder struct {
	mu    sync.Mutex
	calls []Call
}

// Record returns the middleware that feeds the recorder.
func (r *Recorder) Record() NodeFault {
	return Before(func(c Call) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.calls = append(r.calls, c)
	})
}

// Calls returns the calls of the named methods or, with no names, all of them.
func (r *Recorder) Calls(methods ...string) []Call {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.calls), func(c Call) bool { return !Method(methods...)(c) })
}

// Count returns how many calls Calls would return.
func (r *Recorder) Count(methods ...string) int { return len(r.Calls(methods...)) }
