//go:build bench && linux

package bench

import (
	"context"
	"fmt"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/pin"
)

func (n network) open(t *testing.T, home string) *buyer.Buyer {
	b, err := buyer.Open(buyer.Config{
		Home: home, Network: pin.Devnet, RPC: n.rpc, Gecko: n.gecko, Keypair: n.keypair, Mint: program.ClassMint, Budget: "1",
	})
	check(t, err)
	t.Cleanup(func() { _ = b.Close() })
	return b
}

// strand interrupts a payment as soon as its signed bytes are saved.
func strand(t *testing.T, pay func(context.Context, buyer.Progress) (buyer.Outcome, error)) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	o, err := pay(ctx, buyer.Progress{OnStep: func(step buyer.Step) {
		if step.Name == buyer.StepVerify {
			interrupt()
		}
	}})
	if err != nil || o.Kind != buyer.Pending {
		t.Fatalf("%s (%v %s), %v", o.Kind, o.Refusal, o.Detail, err)
	}
}

func TestResumeAmongMany(t *testing.T) {
	link := fmt.Sprintf("solana:%s?amount=0.01&spl-token=%s", program.ClassAuthority, program.ClassMint)
	resumeAmong := func(records int) func() cost {
		n, home := newNetwork(t, 0), homeWith(t, records, time.Microsecond)
		check(t, n.OpenTokenAccounts(program.ClassMint, program.ClassAuthority))
		b := n.open(t, home)
		return func() cost {
			strand(t, func(ctx context.Context, progress buyer.Progress) (buyer.Outcome, error) {
				return b.Pay(ctx, buyer.PayRequest{Link: link, Progress: progress})
			})
			return process(t, "Landed", "buyer", "resume", "--devnet", "--rpc", n.rpc, "--home", home)
		}
	}
	few, many := compare(21, resumeAmong(100), resumeAmong(100_000))
	report(t, "resume among 100,000 records, times 100", many.ms/few.ms, atMost(1.5), fmt.Sprintf("%.1f ms against %.1f ms", many.ms, few.ms))
}

func TestResumeLost(t *testing.T) {
	const lost = 200
	var calls fault.Recorder
	n := networkLike(t, sandbox.Profile{}, calls.Record())
	seller := httptest.NewServer(n.Seller())
	defer seller.Close()
	b := n.open(t, n.home)
	for i := range lost {
		strand(t, func(ctx context.Context, progress buyer.Progress) (buyer.Outcome, error) {
			return b.Fetch(ctx, buyer.FetchRequest{URL: seller.URL + "/v2", ID: fmt.Sprint(i), Progress: progress})
		})
	}
	check(t, n.SetBalance(n.BuyerKey().PublicKey(), program.ClassMint, sandbox.StartTokenRaw+1))
	check(t, n.Advance(200))

	before := calls.Count()
	outcomes, err := n.open(t, n.home).Resume(t.Context(), nil)
	check(t, err)
	expired := 0
	for _, o := range outcomes {
		if o.Kind == buyer.Expired {
			expired++
		}
	}
	report(t, "200 lost payments and a deposit: expired", float64(expired), atLeast(lost), "in one resume")
	report(t, "its calls to the node", float64(calls.Count()-before), atMost(1500), "of every method")
}
