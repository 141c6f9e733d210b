package sandbox

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gagliardetto/solana-go"
)

// NodeLimits are what a hosted node withholds. The zero value withholds nothing.
type NodeLimits struct {
	Calls      Rate            // of all methods together
	EachMethod Rate            // of one method, unless Methods names it
	Methods    map[string]Rate // by method

	Keys          int  // the most in one getMultipleAccounts; 0 is a validator's own limit
	NoHistory     bool // as a validator that stores no transactions
	StrictHistory bool // as Superbank, which rejects options that it does not know
	// AccountLag makes account reads answer as Cloudbreak does when it is this
	// many slots short of their minContextSlot.
	AccountLag uint64
}

// A Rate allows so many calls in any span of that length. The zero Rate allows all.
type Rate struct {
	Calls      int
	Per        time.Duration
	Code       int  // of the JSON-RPC error; 0 is 429, as the HTTP status always is
	RetryAfter bool // a refusal says how long to wait
	Announced  bool // every answer gives a method's limit, and what is left of it
}

// A window holds the times of the calls that still count against a Rate.
type window []time.Time

type limiter struct {
	NodeLimits
	mu      sync.Mutex
	windows map[string]window // by method, and "" for all
}

// admit counts a call, or refuses it. A refused call does not count.
func (l *limiter) admit(method string, header http.Header) error {
	if strings.HasPrefix(method, "sandbox") { // no hosted node has these
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	counted := map[string]window{}
	for _, name := range []string{"", method} {
		rate := l.Calls
		if name != "" {
			rate = cmp.Or(l.Methods[method], l.EachMethod)
		}
		if rate.Calls == 0 {
			continue
		}
		recent := slices.DeleteFunc(
			slices.Clone(l.windows[name]), func(at time.Time) bool { return now.Sub(at) >= rate.Per },
		)
		if rate.Announced {
			header.Set("X-Ratelimit-Method-Limit", strconv.Itoa(rate.Calls))
			header.Set("X-Ratelimit-Method-Remaining", strconv.Itoa(max(0, rate.Calls-len(recent)-1)))
		}
		if len(recent) < rate.Calls {
			counted[name] = append(recent, now)
			continue
		}
		if rate.RetryAfter {
			header.Set("Retry-After", fmt.Sprint(math.Ceil(recent[0].Add(rate.Per).Sub(now).Seconds())))
		}
		return &RPCError{
			Code: cmp.Or(rate.Code, codeRateLimited), status: http.StatusTooManyRequests,
			Message: fmt.Sprintf(
				"Too many requests: the limit is %d %s in %v", rate.Calls, cmp.Or(name, "calls"), rate.Per,
			),
		}
	}
	maps.Copy(l.windows, counted)
	return nil
}

var errNoHistory = &RPCError{Code: codeNoHistory, Message: "Transaction history is not available from this node"}

// withhold refuses a call that the Limits do not serve. A malformed one is the method's to refuse.
func (n *node) withhold(method string, p params) error {
	var list []json.RawMessage
	_ = json.Unmarshal(p, &list)
	if len(list) == 0 {
		return nil
	}
	last := list[len(list)-1]
	o, _ := params("[" + string(last) + "]").read()
	switch method {
	case "getSignaturesForAddress", "getTransaction", "getSignatureStatuses":
		if n.limits.NoHistory && (method != "getSignatureStatuses" || o.SearchTransactionHistory) {
			return errNoHistory
		}
		if n.limits.StrictHistory && method == "getTransaction" {
			return strictTransaction(list[0], last)
		}
	case "getMultipleAccounts":
		var keys []string
		if most := n.limits.Keys; most > 0 && json.Unmarshal(list[0], &keys) == nil && len(keys) > most {
			return &RPCError{
				Code: codeKeyLimit, status: http.StatusRequestEntityTooLarge,
				Message: fmt.Sprintf(
					"getMultipleAccounts is limited to a %d range, upgrade your plan to increase the limit", most,
				),
			}
		}
		return n.lagging(o)
	case "getAccountInfo", "getBalance", "getProgramAccounts", "getTokenAccountBalance", "getTokenAccountsByOwner":
		return n.lagging(o)
	}
	return nil
}

func (n *node) lagging(o options) error {
	if n.limits.AccountLag == 0 {
		return nil
	}
	b, err := n.ledger.Head(o.Commitment.level())
	if err == nil && o.MinContextSlot > b.Slot-n.limits.AccountLag {
		return &RPCError{Code: codeServer, Message: "RPC_SLOT_BEHIND_MIN_CONTEXT_SLOT"}
	}
	return err
}

func strictTransaction(signature, options json.RawMessage) error {
	if string(signature) == strconv.Quote(solana.Signature{}.String()) {
		return invalidParams("the signature is all zeros")
	}
	var given map[string]json.RawMessage
	_ = json.Unmarshal(options, &given) // a call with no options ends in its signature
	for _, known := range []string{"encoding", "commitment", "maxSupportedTransactionVersion", "slot"} {
		delete(given, known)
	}
	if len(given) > 0 {
		return invalidParams("unknown field(s) %s", strings.Join(slices.Sorted(maps.Keys(given)), ", "))
	}
	return nil
}
