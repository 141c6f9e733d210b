package doctor

// This file tests let_me_buy stores as a buyer would meet them, with
// no key and no funds. It reads the chain in three rounds, however many stores
// there are, and asks Gecko only for bytes that nobody signs.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

// A StoreRule names one of the tests. Scripts may branch on it.
type StoreRule string

// The checks.
const (
	CheckStore    StoreRule = "store"    // it exists
	CheckMint     StoreRule = "mint"     // its tokens are real, and its owner can receive them
	CheckPurchase StoreRule = "purchase" // Gecko's bytes for its cheapest product pass the buyer's check
	CheckListing  StoreRule = "listing"  // Gecko lists it as the chain does
	CheckRules    StoreRule = "rules"    // it obeys the class's rules
	CheckChannel  StoreRule = "channel"  // orders reach someone
	CheckNode     StoreRule = "node"     // the node answered
	CheckGecko    StoreRule = "gecko"    // Gecko answered
)

// Outage reports whether a failure of the check is no fault of the store's.
func (c StoreRule) Outage() bool { return c == CheckNode || c == CheckGecko }

// checks lists them by what a failure costs, the worst first.
var checks = []StoreRule{CheckStore, CheckMint, CheckPurchase, CheckListing, CheckRules, CheckChannel, CheckNode, CheckGecko}

// A StoreProblem is a check that failed, or one that could not be made.
type StoreProblem struct {
	Check  StoreRule `json:"check"`
	Detail string    `json:"detail"`
	Remedy string    `json:"remedy"`
}

// A StoreResult is what was found of one store.
type StoreResult struct {
	Store    string         `json:"store"`
	OK       bool           `json:"ok"` // there are no Problems; see Untested too
	Problems []StoreProblem `json:"problems"`
	Untested []StoreProblem `json:"untested"`

	Authority solana.PublicKey `json:"authority,omitzero"`
	Products  int              `json:"products"`
	Sales     uint64           `json:"total_purchases"`
	Tested    string           `json:"tested_product,omitempty"` // whose bytes passed
}

// A StoreChecker tests stores on one network.
type StoreChecker struct {
	Network  pin.Network
	Node     *chain.Client
	Gecko    *gecko.Client
	Progress func(done, total int) // of the stores; may be nil
}

// A subject is a store under test.
type subject struct {
	StoreResult
	store    *program.Store  // nil if there is none
	cheapest program.Product // zero if it cannot be paid for
	buyers   []solana.PublicKey
}

// Run returns a result for each distinct name, the worst first. An error means
// that the node is of another network, or that ctx has ended.
func (c StoreChecker) Run(ctx context.Context, names []string) ([]StoreResult, error) {
	var subjects []*subject
	seen := map[string]bool{}
	for _, name := range names {
		// The program has no capitals, so nothing else can be meant.
		if name = strings.ToLower(strings.TrimSpace(name)); !seen[name] {
			seen[name] = true
			subjects = append(subjects, &subject{StoreResult: StoreResult{Store: name, Problems: []StoreProblem{}, Untested: []StoreProblem{}}})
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

	results := make([]StoreResult, len(subjects))
	for i, s := range subjects {
		slices.SortStableFunc(s.Problems, func(a, b StoreProblem) int { return slices.Index(checks, a.Check) - slices.Index(checks, b.Check) })
		s.OK = len(s.Problems) == 0
		results[i] = s.StoreResult
	}
	slices.SortStableFunc(results, func(a, b StoreResult) int {
		return cmp.Or(a.rank()-b.rank(), len(b.Problems)-len(a.Problems), len(b.Untested)-len(a.Untested))
	})
	return results, nil
}

func (r StoreResult) rank() int {
	if r.OK {
		return len(checks)
	}
	return slices.Index(checks, r.Problems[0].Check)
}

func (s *subject) fail(check StoreRule, remedy, format string, args ...any) {
	s.Problems = append(s.Problems, StoreProblem{check, fmt.Sprintf(format, args...), remedy})
}

func (s *subject) skip(check StoreRule, remedy, format string, args ...any) {
	s.Untested = append(s.Untested, StoreProblem{check, fmt.Sprintf(format, args...), remedy})
}

// command is one for a store's owner to run, on another machine than this.
func (c StoreChecker) command(words string) string {
	if c.Network != pin.Sandbox {
		words += " --" + string(c.Network)
	}
	return "`buyer " + words + "`"
}

func (c StoreChecker) republish(change string) string {
	return change + " in store/store.json, then run " + c.command("store publish")
}
