package main

import (
	"errors"
	"strconv"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/pin"
)

// An exit is an exit code. A command returns one as its error once it has
// said why itself.
type exit int

const (
	exitNo          exit = 1 // refused, or something does not hold
	exitUsage       exit = 2 // also bad configuration and a damaged journal
	exitUnavailable exit = 3
	exitPending     exit = 4
	exitFailed      exit = 5
	exitMismatch    exit = 6
	exitAwaiting    exit = 7
)

func (e exit) Error() string { return "exit status " + strconv.Itoa(int(e)) }

// unavailable marks an error as the fault of a node or of Gecko.
type unavailable struct{ error }

func (u unavailable) Unwrap() error { return u.error }

// A failure is the JSON document of a command that ended in an error.
type failure struct {
	Kind    string       `json:"kind"`
	Error   string       `json:"error"`
	Refusal *pin.Refusal `json:"refusal,omitempty"`
}

func classify(err error) (code exit, kind string, refusal *pin.Refusal) {
	if refusal, ok := errors.AsType[*pin.Refusal](err); ok {
		return exitNo, "refused", refusal
	}
	if _, ok := errors.AsType[unavailable](err); ok || errors.Is(err, buyer.ErrUnavailable) {
		return exitUnavailable, "unavailable", nil
	}
	return exitUsage, "error", nil
}
