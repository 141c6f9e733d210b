package app

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/merchant"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
)

// An Exit is an exit code. A command returns one as its error once it has
// said why itself.
type Exit int

// The exit codes.
const (
	ExitNo          Exit = 1 // refused, or something does not hold
	ExitUsage       Exit = 2 // also bad configuration and a damaged journal
	ExitUnavailable Exit = 3
	ExitPending     Exit = 4
	ExitFailed      Exit = 5
	ExitMismatch    Exit = 6
	ExitAwaiting    Exit = 7
	ExitUndelivered Exit = 8 // paid, and no goods
)

func (e Exit) Error() string { return "exit status " + strconv.Itoa(int(e)) }

const movesMoney = "moves-money"

// MovesMoney marks commands that may pay. Their exit code follows the money,
// whatever happens to their output: 2 after a payment would invite a second one.
func MovesMoney(commands ...*cobra.Command) {
	for _, cmd := range commands {
		cmd.Annotations = map[string]string{movesMoney: "yes"}
	}
}

const judgesLive = "judges-live"

// JudgesLive marks a command that gives verdicts on what is live. The sandbox
// cannot stand in for that, so its network flag beats GECKO_SOURCE.
func JudgesLive(cmd *cobra.Command) { cmd.Annotations = map[string]string{judgesLive: "yes"} }

type unavailable struct{ error }

func (u unavailable) Unwrap() error { return u.error }

// Unavailable marks an error as the fault of a node or of Gecko.
func Unavailable(err error) error { return unavailable{err} }

// A failure is the JSON document of a command that ended in an error.
type failure struct {
	Kind    string       `json:"kind"`
	Error   string       `json:"error"`
	Refusal *pin.Refusal `json:"refusal,omitempty"`
}

// classify returns an error's exit code, its kind in JSON, and its refusal if it is one.
func classify(err error) (code Exit, kind string, refusal *pin.Refusal) {
	if refusal, ok := errors.AsType[*pin.Refusal](err); ok {
		return ExitNo, "refused", refusal
	}
	if _, ok := errors.AsType[unavailable](err); ok || errors.Is(err, buyer.ErrUnavailable) || errors.Is(err, wallet.ErrNoAnswer) {
		return ExitUnavailable, "unavailable", nil
	}
	return ExitUsage, "error", nil
}

// NodeFault gives an outage, and a transaction of unknown fate, their exit code.
func NodeFault(err error) error {
	if _, ok := errors.AsType[*chain.Error](err); ok || errors.Is(err, merchant.ErrUnsettled) {
		return unavailable{err}
	}
	return err
}

// Fail reports an error that no command has reported, and returns its exit code.
func (a *App) Fail(err error) int {
	code, kind, refusal := classify(err)
	for i, line := range strings.Split(strings.TrimSpace(err.Error()), "\n") {
		if i == 0 && refusal != nil && line == refusal.Error() {
			line = "buyer: refused on " + line
		} else if i == 0 {
			line = "buyer: " + line
		}
		a.Out.Notef("%s", strings.ReplaceAll(line, "\t", "  "))
	}
	if refusal != nil && refusal.Advice() != "" && !strings.Contains(err.Error(), refusal.Advice()) {
		a.Out.Notef("%s", refusal.Advice())
	}
	_ = Document(a.Out, failure{Kind: kind, Error: err.Error(), Refusal: refusal})
	return int(code)
}
