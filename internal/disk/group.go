package disk

import (
	"errors"
	"sync"
)

var errUnfinished = errors.New("the commit that this write had joined did not finish")

// A Group lets concurrent writers share a commit, and so its syncs. A lone
// writer commits at once; those who arrive during a commit share the next. The
// zero value is ready to use.
type Group[T any] struct {
	mu   sync.Mutex
	last *batch[T]
}

type batch[T any] struct {
	items  []T
	sealed bool
	done   chan struct{}
	err    error
}

// Commit returns the error of the commit that took item in. Commits run one at
// a time, each with the function of the writer who came first.
func (g *Group[T]) Commit(item T, commit func([]T) error) error {
	g.mu.Lock()
	before := g.last
	if before != nil && !before.sealed {
		before.items = append(before.items, item)
		g.mu.Unlock()
		<-before.done
		return before.err
	}
	b := &batch[T]{items: []T{item}, done: make(chan struct{}), err: errUnfinished}
	g.last = b
	g.mu.Unlock()

	defer close(b.done)
	if before != nil {
		<-before.done
	}
	g.mu.Lock()
	b.sealed = true
	g.mu.Unlock()
	b.err = commit(b.items)
	return b.err
}
