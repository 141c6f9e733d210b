package payment_test

import "sync"

// calls counts what the engine asks of a stage, by name. A hook runs before the call
// of its name, and can change the world or make that call fail. The engine calls
// from several goroutines, so use only the methods.
type calls struct {
	lock   sync.Mutex
	hooks  map[string]func() error
	counts map[string]int
}

func (c *calls) locked(do func()) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.hooks == nil {
		c.hooks, c.counts = map[string]func() error{}, map[string]int{}
	}
	do()
}

func (c *calls) call(name string) error {
	var hook func() error
	c.locked(func() {
		c.counts[name]++
		hook = c.hooks[name]
	})
	if hook == nil {
		return nil
	}
	return hook()
}

// on sets a hook for every call.
func (c *calls) on(name string, hook func() error) { c.locked(func() { c.hooks[name] = hook }) }

// once sets a hook for the next call only.
func (c *calls) once(name string, hook func() error) {
	c.on(name, func() error { c.on(name, nil); return hook() })
}

func (c *calls) fail(name string, err error) { c.on(name, func() error { return err }) }

// unhook removes every hook.
func (c *calls) unhook() { c.locked(func() { clear(c.hooks) }) }

func (c *calls) count(name string) (n int) {
	c.locked(func() { n = c.counts[name] })
	return n
}

// recount starts every count again from zero.
func (c *calls) recount() { c.locked(func() { clear(c.counts) }) }
