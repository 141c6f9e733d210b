package buyer_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/testkit"
	"github.com/pinbuy/pinbuy/internal/wallet"
)

// TestAThousandRequestsThroughFaults has callers retry under their ids through
// a failing node, crashes and jumps of the chain, and then balances the books.
func TestAThousandRequestsThroughFaults(t *testing.T) {
	const requests, callers, seed = 1000, 4, 2026
	w := newWorld(t)
	const funds = 10 * requests * espresso // enough that a double payment would go through
	w.must(w.SetBalance(w.BuyerKey().PublicKey(), program.ClassMint, funds))

	sends, statuses := fault.Method("sendTransaction"), fault.Method("getSignatureStatuses")
	anyCall := fault.Match(func(fault.Call) bool { return true })
	flaky := w.node(
		fault.On(anyCall.While(testkit.Chance(0.02, seed)), testkit.RateLimitText()),
		fault.On(anyCall.While(testkit.Chance(0.02, seed+1)), fault.DropReply()),
		fault.On(sends.While(testkit.Chance(0.10, seed+2)), fault.DropReply()),
		fault.On(sends.While(testkit.Chance(0.10, seed+3)), fault.Swallow()),
		fault.On(statuses.While(testkit.Chance(0.10, seed+4)), testkit.OldSlot(200), fault.NullStatus()),
		fault.On(fault.Method("getMultipleAccounts").While(testkit.Chance(0.05, seed+5)), testkit.OldSlot(200)),
	)
	preparer, err := gecko.New(w.gecko, gecko.Options{})
	w.must(err)
	defer preparer.Close()
	base := buyer.Config{
		Home: w.home, Poll: 100 * time.Microsecond, Chain: flaky, Witness: w.node(), Preparer: preparer, Signer: wallet.FromPrivate(w.BuyerKey()),
	}

	var crashes atomic.Int32
	try := func(random *rand.Rand, req buyer.Request) (kind buyer.Kind) {
		ctx, giveUp := context.WithCancel(t.Context())
		defer giveUp()
		config := base
		config.Chain = impatient{flaky, giveUp, new(atomic.Int32), 1 + random.Int32N(16)}
		if random.IntN(10) == 0 {
			config.PrepareWith, config.Preparer = buyer.BuildLocal, nil
		}
		points := []buyer.StepName{"pin", "prepare", "check", "sign", "verify", "submit", "receipt"}
		if point := random.IntN(40); point < len(points) {
			req.Progress = crashAfter(points[point])
		} else if point == len(points) {
			config.Chain = crashesOnSend{config.Chain}
		}
		// Some callers give up while they wait.
		req.OnNote = func(buyer.Note) {
			if config.PrepareWith == buyer.BuildLocal && random.IntN(4) == 0 {
				giveUp()
			}
		}
		if crashable(func() {
			b, err := buyer.Open(config)
			if err == nil {
				var o buyer.Outcome
				o, err = b.Buy(ctx, req)
				kind = o.Kind
			}
			if err != nil {
				t.Error(err)
			}
		}) {
			crashes.Add(1)
		}
		return kind
	}
	var work sync.WaitGroup
	for caller := range callers {
		work.Go(func() {
			random := rand.New(rand.NewPCG(seed, uint64(caller)))
			for i := caller; i < requests; i += callers {
				req := buyer.Request{Ask: "one espresso", ID: fmt.Sprint(i), Table: uint8(random.IntN(3))}
				for tries := 0; tries < 3 && try(random, req) != buyer.Landed; tries++ {
					if random.IntN(6) == 0 {
						_ = w.Advance(200) // whatever is in flight expires
					}
				}
			}
		})
	}
	work.Wait()

	// Blocks keep coming, or bytes that were signed as their blockhash died could never expire.
	sealing := fault.On(fault.Method("getEpochInfo"), fault.Before(func(fault.Call) { _ = w.Advance(50) }))
	b := w.open(buyer.Config{Chain: w.node(sealing), Witness: base.Witness})
	_, err = b.Resume(t.Context(), nil)
	w.must(err)
	attempts, err := b.Log(10 * requests)
	w.must(err)
	bySignature, kinds := map[solana.Signature]buyer.Outcome{}, map[buyer.Kind]int{}
	for _, o := range attempts {
		if o.Kind == buyer.Pending {
			t.Errorf("%s is still pending: %+v", o.ID, o.Steps[len(o.Steps)-1])
		}
		if kinds[o.Kind]++; o.Signature != nil {
			bySignature[*o.Signature] = o
		}
	}
	landed, err := w.Transactions()
	w.must(err)
	payments := map[string]int{}
	for i, tx := range landed {
		if fault.IsGuard(tx.Bytes) || fault.IsRevoke(tx.Bytes) {
			continue
		}
		o := bySignature[tx.Signature]
		if !o.Locked && (i == 0 || o.Guard == nil || landed[i-1].Signature != o.Guard.Signature) {
			t.Errorf("request %s did not land directly after its own guard", o.ID)
		}
		if tx.Err != nil {
			w.expect(o, buyer.Failed)
			continue
		}
		w.expect(o, buyer.Landed)
		if payments[o.ID]++; payments[o.ID] > 1 {
			t.Errorf("request %s paid twice", o.ID)
		}
		_, err := os.Stat(filepath.Join(w.home, "evidence", "sandbox", *o.RecordPath))
		w.must(err)
	}
	balance, err := w.Balance(w.BuyerKey().PublicKey(), program.ClassMint)
	w.must(err)
	spending, err := b.Spending()
	w.must(err)
	if s := spending[0]; s.SpentRaw != funds-balance || s.SpentRaw != uint64(kinds[buyer.Landed])*espresso || s.ReservedRaw != 0 || kinds[buyer.Pending] != 0 {
		t.Errorf("the chain took %d; the journal has %+v and %v", funds-balance, s, kinds)
	}
	if len(payments) < requests*8/10 || crashes.Load() < 100 || kinds[buyer.Expired] == 0 {
		t.Errorf("too tame or too harsh to prove anything: %d paid, %d crashes, %v", len(payments), crashes.Load(), kinds)
	}
	t.Logf("%d paid, %d crashes, %v", len(payments), crashes.Load(), kinds)
}
