// Package storecheck tests let_me_buy stores as a buyer would meet them, with
// no key and no funds. It reads the chain in three rounds, however many stores
// there are, and asks Gecko only for bytes that nobody signs.
package storecheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/rail/letmebuy/codec"
	"github.com/pinbuy/pinbuy/internal/rail/letmebuy/gecko"
	"github.com/pinbuy/pinbuy/internal/solana/chain"
	"github.com/pinbuy/pinbuy/pin"
)

// A Check names one of the tests. Scripts may branch on it.
type Check string

// The checks.
const (
	CheckStore    Check = "store"    // it exists
	CheckMint     Check = "mint"     // its tokens are real, and its owner can receive them
	CheckPurchase Check = "purchase" // Gecko's bytes for its cheapest product pass the buyer's check
	CheckListing  Check = "listing"  // Gecko lists it as the chain does
	CheckRules    Check = "rules"    // it obeys the class's rules
	CheckChannel  Check = "channel"  // orders reach someone
	CheckNode     Check = "node"     // the node answered
	CheckGecko    Check = "gecko"    // Gecko answered
)

// Outage reports whether a failure of the check is no fault of the store's.
func (c Check) Outage() bool { return c == CheckNode || c == CheckGecko }

// checks lists them by what a failure costs, the worst first.
var checks = []Check{CheckStore, CheckMint, CheckPurchase, CheckListing, CheckRules, CheckChannel, CheckNode, CheckGecko}

// A Problem is a check that failed, or one that could not be made.
type Problem struct {
	Check  Check  `json:"check"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy"`
}

// A Result is what was found of one store.
type Result struct {
	Store    string    `json:"store"`
	OK       bool      `json:"ok"` // there are no Problems; see Untested too
	Problems []Problem `json:"problems"`
	Untested []Problem `json:"untested"`

	Authority solana.PublicKey `json:"authority,omitzero"`
	Products  int              `json:"products"`
	Sales     uint64           `json:"total_purchases"`
	Tested    string           `json:"tested_product,omitempty"` // whose bytes passed
}

// A Checker tests stores on one network.
type Checker struct {
	Network  pin.Network
	Node     *chain.Client
	Gecko    *gecko.Client
	Progress func(done, total int) // of the stores; may be nil
}

// A subject is a store under test.
type subject struct {
	Result
	store    *codec.Store  // nil if there is none
	cheapest codec.Product // zero if it cannot be paid for
	buyers   []solana.PublicKey
}

// Run returns a result for each distinct name, the worst first. An error means
// that the node is of another network, or that ctx has ended.
func (c Checker) Run(ctx context.Context, names []string) ([]Result, error) {
	var subjects []*subject
	seen := map[string]bool{}
	for _, name := range names {
		// The program has no capitals, so nothing else can be meant.
		if name = strings.ToLower(strings.TrimSpace(name)); !seen[name] {
			seen[name] = true
			subjects = append(subjects, &subject{Result: Result{Store: name, Problems: []Problem{}, Untested: []Problem{}}})
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	listing := c.list(ctx, subjects) // beside the chain's reads
	open, err := subjects, c.readStores(ctx, subjects)
	if err == nil {
		open = slices.DeleteFunc(slices.Clone(subjects), func(s *subject) bool { return s.store == nil })
		for _, s := range open {
			c.checkRules(s)
		}
		err = c.readTokens(ctx, open)
	}
	switch _, outage := errors.AsType[*chain.Error](err); {
	case outage:
		for _, s := range open {
			s.fail(CheckNode, "the fault is not the store's; check again later", "not tested, since the node did not answer: %v", err)
		}
	case err != nil:
		return nil, err
	default:
		c.askGecko(ctx, open, listing)
	}
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("the check was interrupted: %w", err)
	}

	results := make([]Result, len(subjects))
	for i, s := range subjects {
		slices.SortStableFunc(s.Problems, func(a, b Problem) int { return slices.Index(checks, a.Check) - slices.Index(checks, b.Check) })
		s.OK = len(s.Problems) == 0
		results[i] = s.Result
	}
	slices.SortStableFunc(results, func(a, b Result) int {
		return cmp.Or(a.rank()-b.rank(), len(b.Problems)-len(a.Problems), len(b.Untested)-len(a.Untested))
	})
	return results, nil
}

func (r Result) rank() int {
	if r.OK {
		return len(checks)
	}
	return slices.Index(checks, r.Problems[0].Check)
}

func (s *subject) fail(check Check, remedy, format string, args ...any) {
	s.Problems = append(s.Problems, Problem{check, fmt.Sprintf(format, args...), remedy})
}

func (s *subject) skip(check Check, remedy, format string, args ...any) {
	s.Untested = append(s.Untested, Problem{check, fmt.Sprintf(format, args...), remedy})
}

// command is one for a store's owner to run, on another machine than this.
func (c Checker) command(words string) string {
	if c.Network != pin.Sandbox {
		words += " --" + string(c.Network)
	}
	return "`buyer " + words + "`"
}

func (c Checker) republish(change string) string {
	return change + " in store/store.json, then run " + c.command("store publish")
}
