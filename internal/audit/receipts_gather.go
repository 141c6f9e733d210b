package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/gagliardetto/solana-go"
	"golang.org/x/sync/errgroup"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

const (
	sideBySide = 4 // lookups in flight; the client paces them to the node's limit
	// After this many failures in a row the node is left in peace.
	mostFailures = 3
)

// A chainFinding is what the node has to say about one signature.
type chainFinding struct {
	signature solana.Signature

	err      error    // the node gave no usable answer
	absent   *absence // or it gave no record
	failure  string   // or the transaction failed
	programs string   // or it called these, and is no payment
	indirect bool     // unless one of them called the store's
	payment  *Payment
	owner    owner
}

// gather fills in the findings. Each costs one call. The absent ones share two
// more rounds, and the stores one.
func (c ReceiptChecker) gather(ctx context.Context, wanted []*chainFinding) {
	if len(wanted) == 0 {
		return
	}
	node, err := c.Dial(ctx)
	if err != nil {
		fail(wanted, err)
		return
	}
	var (
		lookups        errgroup.Group
		mu             sync.Mutex
		done, failures int
		trouble        error
	)
	lookups.SetLimit(sideBySide)
	for _, f := range wanted {
		lookups.Go(func() error {
			mu.Lock()
			f.err = trouble
			mu.Unlock()
			if f.err != nil {
				return nil
			}
			f.err = f.look(ctx, node)
			mu.Lock()
			defer mu.Unlock()
			failures++
			if f.err == nil {
				failures = 0
			} else if failures >= mostFailures {
				trouble = f.err
			}
			done++
			if c.Progress != nil {
				c.Progress(done, len(wanted))
			}
			return nil
		})
	}
	_ = lookups.Wait() // each finding holds its own error

	those := func(keep func(*chainFinding) bool) []*chainFinding {
		return slices.DeleteFunc(slices.Clone(wanted), func(f *chainFinding) bool { return !keep(f) })
	}
	absent := those(func(f *chainFinding) bool { return f.absent != nil })
	fail(absent, explainAbsences(ctx, node, absent))
	findOwners(ctx, node, those(func(f *chainFinding) bool { return f.payment != nil && f.payment.Rail == pin.RailStore }))
}

func fail(findings []*chainFinding, err error) {
	for _, f := range findings {
		f.err = err
	}
}

func (f *chainFinding) look(ctx context.Context, node *chain.Client) error {
	tx, err := fetch(ctx, node, f.signature)
	switch {
	case err != nil:
		return err
	case tx == nil:
		f.absent = &absence{}
	case tx.Error != "":
		f.failure = tx.Error
	default:
		f.programs, f.indirect = programsOf(tx), len(tx.Sales) > 0
		f.payment, err = paymentIn(tx)
	}
	return err
}

// An absence is what else is known about a signature for which the node gave no record.
type absence struct {
	status  receipt.Status
	horizon receipt.Horizon
}

// explainAbsences asks for the horizon first, so that each status is at least as new.
func explainAbsences(ctx context.Context, node *chain.Client, absent []*chainFinding) error {
	if len(absent) == 0 {
		return nil
	}
	signatures := make([]solana.Signature, len(absent))
	for i, f := range absent {
		signatures[i] = f.signature
	}
	horizon, err := node.Horizon(ctx)
	if err != nil {
		return err
	}
	statuses, err := node.Statuses(ctx, signatures)
	for i, status := range statuses {
		*absent[i].absent = absence{status, horizon}
	}
	return err
}

// judge calls a transaction not found only if the node would have it.
func (a absence) judge(submission Submission, network pin.Network) (Verdict, string) {
	const (
		epoch   = 432_000    // slots; about two days, and more than any node lags
		year    = 78_000_000 // slots; a node with that much history is an archive
		another = "; name another node with --rpc"
	)
	first, last := a.horizon.FirstSlot, a.horizon.Slot
	// A sandbox has all of its own chain's history, wherever that begins.
	complete := first == 0 || first <= last && (network == pin.Sandbox || last-first > year)
	slot, undated := strconv.ParseUint(cmp.Or(submission.Says.Text("slot"), submission.Says["slot"]), 10, 64)
	switch {
	case a.status.Seen && !a.status.Final:
		return Unknown, "it is in a block that is not final yet; check again in a minute"
	case a.status.Seen:
		return Unknown, "the node knows the signature but gave no record of it; check again, or name another node with --rpc"
	case undated != nil && !complete, undated == nil && slot < first, first > last:
		return Unknown, fmt.Sprintf("the node does not have it, but its history starts only at slot %d", first) + another
	case undated == nil && slot > last && slot-last <= epoch:
		return Unknown, fmt.Sprintf("the node has reached slot %d, and the receipt names %d; check again later", last,
			slot) + another
	case network == pin.Sandbox && submission.Says == nil:
		return NotFound, "the sandbox has no such transaction; for a public one, pass --devnet or --mainnet"
	default:
		return NotFound, fmt.Sprintf("its transaction is not in the history of %s (slots %d to %d)", network, first, last)
	}
}
