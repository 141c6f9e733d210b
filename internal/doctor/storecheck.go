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
	"github.com/pinbuy/pinbuy/internal/text"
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
	CheckChannel  StoreRule = "channel"  // orders can reach its Telegram channel, if it names one
	CheckShared   StoreRule = "shared"   // no other row of the roster names it; only ever a note
	CheckNode     StoreRule = "node"     // the node answered
	CheckGecko    StoreRule = "gecko"    // Gecko answered
)

// Outage reports whether a failure of the check is no fault of the store's.
func (c StoreRule) Outage() bool { return c == CheckNode || c == CheckGecko }

// checks lists them by what a failure costs, the worst first.
var checks = []StoreRule{CheckStore, CheckMint, CheckPurchase, CheckListing, CheckRules, CheckChannel, CheckNode,
	CheckGecko}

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
	Notes    []StoreProblem `json:"notes"` // facts that fail nothing
	Student  string         `json:"student,omitempty"`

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
	if len(names) == 0 {
		return nil, nil
	}
	var subjects []*subject
	seen := map[string]bool{}
	for _, name := range names {
		name = storeName(name)
		if !seen[name] {
			seen[name] = true
			subjects = append(subjects, &subject{StoreResult: newResult(name)})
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
	_, outage := errors.AsType[*chain.Error](err)
	switch {
	case outage:
		for _, s := range open {
			s.fail(CheckNode, "the fault is not the store's; check again later",
				"not tested, since the node did not answer: %v", err)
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
		slices.SortStableFunc(s.Problems, func(a, b StoreProblem) int {
			return slices.Index(checks, a.Check) - slices.Index(checks, b.Check)
		})
		s.OK = len(s.Problems) == 0
		results[i] = s.StoreResult
	}
	slices.SortStableFunc(results, worstFirst)
	return results, nil
}

// RunRoster returns a result for each row, the worst first. A row that names no
// store fails, and rows that name the same one each get a note.
func (c StoreChecker) RunRoster(ctx context.Context, rows []RosterRow) ([]StoreResult, error) {
	var names []string
	naming := map[string][]int{} // the rows, by store
	for i, row := range rows {
		if name := storeName(row.Store); name != "" {
			names = append(names, name)
			naming[name] = append(naming[name], i)
		}
	}
	stores, err := c.Run(ctx, names)
	if err != nil {
		return nil, err
	}
	results := make([]StoreResult, len(rows))
	for i, row := range rows {
		results[i] = newResult("")
		results[i].Problems = []StoreProblem{{CheckStore, cmp.Or(row.Missing, "no store is named"),
			"ask the student for its name"}}
	}
	for _, store := range stores {
		for _, i := range naming[store.Store] {
			results[i] = store
			if others := otherRows(rows, naming[store.Store], i); others != "" {
				shared := StoreProblem{CheckShared, "the same store is named by " + others,
					"only one wallet can own a store; ask whose it is"}
				results[i].Notes = append([]StoreProblem{shared}, store.Notes...)
			}
		}
	}
	for i, row := range rows {
		results[i].Student = row.Student
	}
	slices.SortStableFunc(results, worstFirst)
	return results, nil
}

// otherRows names the first few of some rows, leaving one out. It returns "" if there is no other.
func otherRows(rows []RosterRow, some []int, own int) string {
	const most = 5
	var names []string
	for _, i := range some {
		if len(names) == most {
			return fmt.Sprintf("%s and others, %d rows in all", strings.Join(names, ", "), len(some))
		}
		if i != own {
			names = append(names, text.Line(cmp.Or(rows[i].Student, "another row")))
		}
	}
	return strings.Join(names, ", ")
}

// storeName mends a name as it was typed. The program has no capitals, so nothing else can be meant.
func storeName(typed string) string { return strings.ToLower(strings.TrimSpace(typed)) }

func newResult(store string) StoreResult {
	return StoreResult{Store: store, Problems: []StoreProblem{}, Untested: []StoreProblem{}, Notes: []StoreProblem{}}
}

func worstFirst(a, b StoreResult) int {
	return cmp.Or(a.rank()-b.rank(), len(b.Problems)-len(a.Problems), len(b.Untested)-len(a.Untested))
}

func (r StoreResult) rank() int {
	switch {
	case r.OK:
		return len(checks) + 1
	case r.Store == "": // kept together, and apart from the stores that fail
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
