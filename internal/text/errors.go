package text

import (
	"errors"
	"strings"
)

// A remedied error knows what the operator can do about it.
type remedied interface {
	error
	// Remedy may name flags, commands and files. Error must end in it, as Join writes it.
	Remedy() string
}

type withRemedy struct {
	cause  error
	remedy string
}

func (e withRemedy) Error() string  { return Join(e.cause.Error(), e.remedy) }
func (e withRemedy) Unwrap() error  { return e.cause }
func (e withRemedy) Remedy() string { return e.remedy }

// WithRemedy adds what the operator can do about an error. The message holds
// both, and Explain gives them apart.
func WithRemedy(cause error, remedy string) error { return withRemedy{cause, remedy} }

// Explain returns an error's cause, which any caller may read, and the remedy
// that was added to it, which only the operator can act on.
func Explain(err error) (cause, remedy string) {
	inner, ok := errors.AsType[remedied](err)
	if !ok || inner.Remedy() == "" {
		return err.Error(), ""
	}
	return strings.Replace(err.Error(), separator+inner.Remedy(), "", 1), inner.Remedy()
}

const separator = "; "

// Join writes a cause and its remedy as one sentence. Either may be empty.
func Join(cause, remedy string) string {
	if cause == "" || remedy == "" {
		return cause + remedy
	}
	return cause + separator + remedy
}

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
