package chain

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/remote"
	"github.com/pinbuy/pinbuy/internal/text"
)

// ErrNoTransaction means the node gave no finalized record of a transaction.
// It may be late or have lost its history, so this does not show that the
// transaction never landed.
var ErrNoTransaction = errors.New("it has no finalized record of the transaction")

// An Error is a call that gave no usable answer. It says nothing about the
// chain: a send that ends in one may still land. Its text is safe to print.
type Error struct {
	Host, Method string
	Status       int    // HTTP status of a rejection; 0 for a missing or unusable answer
	Code         int    // JSON-RPC error code, if any
	Message      string // what went wrong
	Preflight    string // the transaction's error, if a send failed its trial run

	retryAfter  time.Duration
	methodOff   bool // the node allows no calls of this method
	methodSpent bool // it allows no more in this window
	cause       error
}

func (e *Error) Error() string {
	what := e.Message
	if e.Preflight != "" {
		what = "the transaction fails with " + e.Preflight
	}
	switch {
	case e.Code != 0 && e.Status != http.StatusOK && e.Status != e.Code:
		what += fmt.Sprintf(" (HTTP %d, code %d)", e.Status, e.Code)
	case e.Code != 0:
		what += fmt.Sprintf(" (code %d)", e.Code)
	case e.Status != 0:
		what += fmt.Sprintf(" (HTTP %d)", e.Status)
	}
	return text.Join(fmt.Sprintf("node %s: %s: %s", e.Host, e.Method, what), e.Remedy())
}

// Unwrap lets errors.Is see a cancelled context, or what the dialer objected to.
func (e *Error) Unwrap() error { return e.cause }

// RateLimited reports whether the node asked for fewer calls.
func (e *Error) RateLimited() bool {
	return e.Status == http.StatusTooManyRequests || e.Code == http.StatusTooManyRequests || e.Code == -32429
}

// overLimit reports whether the pace of calls is what the node objects to. An
// airdrop's 429 is its faucet's.
func (e *Error) overLimit() bool {
	return e.RateLimited() && !e.methodOff && e.Method != "requestAirdrop"
}

// DeclinedForNow reports whether the node declined the call for the moment only: it
// is over its limit, unwell or behind. pause is its Retry-After, or zero.
func (e *Error) DeclinedForNow() (pause time.Duration, ok bool) {
	return e.retryAfter, e.overLimit() || e.Code == -32005 || e.lagging()
}

// NoHistory reports whether the node cannot say what happened, either way.
func (e *Error) NoHistory() bool { return e.verdict() == noHistory }

// Withheld reports whether an error is a node's standing refusal of a method,
// which no waiting cures: it keeps no history, or has the method switched off.
func Withheld(err error) bool {
	const unknownMethod = -32601
	e, rejected := errors.AsType[*Error](err)
	return rejected && (e.NoHistory() || e.methodOff || e.blocked() || e.Code == unknownMethod)
}

// blocked reports whether the node's plan forbids this call, whoever makes it.
// PublicNode says so with the status of a bad key and the code of a bad parameter.
func (e *Error) blocked() bool { return e.Status == http.StatusForbidden && e.Code == -32602 }

// tooManyKeys reports whether a read named more accounts than the node's plan allows.
func (e *Error) tooManyKeys() bool {
	return e.Status == http.StatusRequestEntityTooLarge || e.Code == -32615 ||
		e.blocked() && e.Method == "getMultipleAccounts"
}

// What a JSON-RPC error code means for the caller.
type verdict int

const (
	final     verdict = iota // asking again changes nothing
	notReady                 // the node is behind, or briefly unwell
	noHistory                // the node cannot say what happened, either way
	malformed                // the node cannot read the transaction
)

func (e *Error) verdict() verdict {
	if e.RateLimited() || e.lagging() {
		return notReady // QuickNode's 429 carries the code of a skipped slot
	}
	switch e.Code {
	case -32004, -32005, -32014, -32019, -32603:
		return notReady
	case -32001, -32007, -32009, -32011:
		return noHistory
	case -32003, -32013, -32015, -32602:
		return malformed
	default:
		return final
	}
}

// temporary reports whether the same call may succeed in a moment.
func (e *Error) temporary() bool {
	return e.Status == 0 || e.Status == http.StatusRequestTimeout || e.Status >= http.StatusInternalServerError ||
		e.RateLimited() || e.verdict() == notReady
}

// lagging reports whether the node had not reached the slot that the call needs.
func (e *Error) lagging() bool {
	_, behind := errors.AsType[behindError](e)
	// Cloudbreak gives all its errors one code, and this symbol in place of -32016.
	cloudbreak := e.Code == -32000 && strings.Contains(e.Message, "RPC_SLOT_BEHIND_MIN_CONTEXT_SLOT")
	return behind || e.Code == -32016 || cloudbreak
}

// advice says how often, and after what pause, to repeat a read that failed in this way.
func (e *Error) advice() remote.Advice {
	a := remote.Advice{Pause: e.retryAfter}
	switch {
	case e.methodOff, errors.Is(e, errNoRoom):
	case errors.Is(e, text.ErrAddress), errors.Is(e, text.ErrHash), errors.Is(e, text.ErrSignature):
		// No outage looks like this.
	case e.RateLimited():
		a.Attempts = remote.UntilDeadline
		if e.methodSpent && a.Pause == 0 {
			a.Pause = window // asking sooner could only use up the next window too
		}
	case e.lagging():
		a.Attempts = maxLagAttempts
	case errors.Is(e, ErrNoTransaction):
		a.Attempts = maxNullAttempts
	case e.temporary():
		a.Attempts = maxAttempts
	}
	return a
}

// Remedy says what the operator can do about the error.
func (e *Error) Remedy() string {
	switch {
	case e.Preflight != "", errors.Is(e, ErrNoTransaction):
		return ""
	case e.methodOff, e.blocked() && !e.tooManyKeys():
		return "this node has the method switched off, so name another in --rpc"
	case e.RateLimited() && e.retryAfter > maxHold:
		return fmt.Sprintf("wait the %s that it asks for, or name another node in --rpc", e.retryAfter.Round(time.Second))
	case e.RateLimited(), errors.Is(e, errNoRoom):
		return "wait, or name a node with higher limits in --rpc"
	case e.tooManyKeys():
		return "name a node that takes larger calls in --rpc"
	case e.Status == http.StatusUnauthorized, e.Status == http.StatusForbidden:
		return "check the key in the node's URL"
	case e.Status/100 == 3:
		return "redirects are not followed, so give --rpc the node's own URL"
	case e.verdict() == noHistory:
		return "name a node that keeps history in --rpc"
	case e.lagging():
		return "the node is behind, so if this lasts name another in --rpc"
	case e.temporary():
		return "check that the node is up, or name another in --rpc"
	default:
		return "check that --rpc names a Solana node"
	}
}

// describe turns a transaction's error into a line, with custom codes named.
// It returns "" only for none.
func (c *Client) describe(failure json.RawMessage) string {
	if failure == nil || string(failure) == "null" {
		return ""
	}
	var name string
	if json.Unmarshal(failure, &name) == nil && name != "" {
		return c.clean(name)
	}
	var line bytes.Buffer
	_ = json.Compact(&line, failure) // it came out of a decoder, so it is valid
	var at struct{ InstructionError [2]json.RawMessage }
	var code struct{ Custom uint32 }
	if json.Unmarshal(failure, &at) == nil && json.Unmarshal(at.InstructionError[1], &code) == nil {
		if name := customName(code.Custom); name != "" {
			return c.clean(name + " " + line.String())
		}
	}
	return c.clean(line.String())
}

// customName names the codes that a purchase can end in. The programs that it
// calls do not share any of these numbers.
func customName(code uint32) string {
	switch code {
	case 1: // Token's for tokens, and System's for the rent
		return "InsufficientFunds"
	case 17:
		return "AccountFrozen"
	case 2006:
		return "ConstraintSeeds"
	case 3012:
		return "AccountNotInitialized"
	default:
		return program.StoreError(code).Name()
	}
}

func (c *Client) clean(words string) string { return c.secrets.Clean(words) }
