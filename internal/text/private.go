package text

import "errors"

type private struct{ error }

func (p private) Unwrap() error { return p.error }

// Private marks an error whose message may name this machine's files, sockets or
// commands. A server gives it to its log, and not to its callers. Nil stays nil.
func Private(err error) error {
	if err == nil {
		return nil
	}
	return private{err}
}

// IsPrivate reports whether err is, or wraps, an error that Private has marked.
func IsPrivate(err error) bool {
	_, marked := errors.AsType[private](err)
	return marked
}
