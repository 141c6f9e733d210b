package chain_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

// An order is an espresso that the sandbox's buyer has signed for and not sent.
type order struct {
	client           *chain.Client
	pin              pin.Pin
	unsigned, signed []byte
	signature        solana.Signature
}

func newOrder(t *testing.T, gap uint64, faults ...fault.NodeFault) order {
	box := must(sandbox.Open(sandbox.Options{Manual: true, FinalityGap: gap}))
	t.Cleanup(func() { _ = box.Close() })
	o := order{client: dial(serve(t, box.NodeHandler(), faults...), chain.Options{}), pin: espresso}
	o.pin.Buyer = box.BuyerKey().PublicKey()
	o.unsigned = purchase(o.pin, must(box.LatestBlockhash()))
	o.signature = must(box.BuyerKey().Sign(o.unsigned[65:]))
	o.signed = slices.Concat(o.unsigned[:1], o.signature[:], o.unsigned[65:])
	return o
}

func TestPurchaseOnTheSandbox(t *testing.T) {
	for _, gap := range []uint64{0, 32} {
		t.Run(fmt.Sprint("finality gap ", gap), func(t *testing.T) {
			o := newOrder(t, gap)
			c, ctx := o.client, t.Context()
			equal(t, must(c.Cluster(ctx)), pin.Sandbox.Genesis())
			before := must(c.Facts(ctx, o.pin, o.unsigned))
			if !before.BlockhashValid || before.SimulationError != "" || before.Source.AmountRaw != sandbox.StartTokenRaw {
				t.Fatalf("got %+v", before)
			}
			equal(t, must(c.Status(ctx, o.signature)).Seen, false)

			equal(t, c.Send(ctx, o.signed), nil)
			equal(t, must(c.Status(ctx, o.signature)).Final, gap == 0)
			equal(t, errors.Is(errorOf(c.Transaction(ctx, o.signature)), chain.ErrNoTransaction), gap != 0)
			equal(t, must(c.Facts(ctx, o.pin, o.unsigned)).SimulationError, "AlreadyProcessed")

			equal(t, c.Advance(ctx, gap+1), nil)
			landed, tx := must(c.Status(ctx, o.signature)), must(c.Transaction(ctx, o.signature))
			equal(t, landed, receipt.Status{NodeSlot: landed.NodeSlot, Seen: true, Confirmed: true, Final: true, Slot: tx.Slot})
			equal(t, tx.Bytes, o.signed)
			equal(t, tx.Payer.Before, before.Lamports)
			equal(t, tx.Tokens[o.pin.Destination], receipt.Change{After: 1_000_000})
			after := must(c.Read(ctx, o.pin, landed.Slot))
			equal(t, after.BuyerRaw, sandbox.StartTokenRaw-1_000_000)
			equal(t, after.Sales, []receipt.Sale{{Buyer: o.pin.Buyer, Product: "Espresso"}})
		})
	}
}

func TestRow48ResendAfterALostReplyPaysOnce(t *testing.T) {
	o := newOrder(t, 0, fault.On(fault.Method("sendTransaction").Nth(1), fault.DropReply()))
	if o.client.Send(t.Context(), o.signed) == nil {
		t.Error("a lost reply counted as success")
	}
	equal(t, must(o.client.Status(t.Context(), o.signature)).Seen, true)
	equal(t, o.client.Send(t.Context(), o.signed), nil)
	equal(t, must(o.client.Read(t.Context(), o.pin, 0)).StoreRaw, 1_000_000)
}

func TestRow49HeldBytesLandOnlyWithinTheBound(t *testing.T) {
	for _, blocks := range []uint64{ledger.BlockhashLife - 1, ledger.BlockhashLife + 1} {
		var held fault.Held
		o := newOrder(t, 0, fault.On(fault.Method("sendTransaction"), held.Hold(fault.Swallow())))
		c, ctx := o.client, t.Context()
		bound := must(c.Facts(ctx, o.pin, o.unsigned)).LastValidHeight
		equal(t, errors.Join(c.Send(ctx, o.signed), c.Advance(ctx, blocks)), nil)
		live := blocks < ledger.BlockhashLife
		equal(t, must(c.Horizon(ctx)).Height <= bound, live)
		equal(t, must(c.Facts(ctx, o.pin, o.unsigned)).BlockhashValid, live)
		held.Release()
		equal(t, must(c.Status(ctx, o.signature)).Seen, live)
	}
}

func TestRow43StaleBalancesAreReadAgain(t *testing.T) {
	var seen fault.Recorder
	o := newOrder(t, 0, seen.Record(), fault.StaleAccounts(fault.Method().Nth(2)))
	must(o.client.Facts(t.Context(), o.pin, nil))
	equal(t, o.client.Send(t.Context(), o.signed), nil)
	must(o.client.Status(t.Context(), o.signature))
	equal(t, must(o.client.Read(t.Context(), o.pin, 0)).StoreRaw, 1_000_000)
	equal(t, seen.Count("getMultipleAccounts"), 3)
}

func TestBadBytesOnTheSandboxAreFacts(t *testing.T) {
	o := newOrder(t, 0)
	hash, _, err := o.client.Blockhash(t.Context())
	equal(t, err, nil)
	tea := o.pin
	tea.Product = "Tea"
	for want, wire := range map[string][]byte{
		"ProductNotFound":   purchase(tea, hash),
		"BlockhashNotFound": purchase(o.pin, solana.Hash{1}),
		"rejects the bytes": slices.Concat(o.unsigned, make([]byte, 1232)),
	} {
		if got := must(o.client.Facts(t.Context(), o.pin, wire)).SimulationError; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAirdropOnTheSandbox(t *testing.T) {
	c, to := newOrder(t, 0).client, solana.PublicKey{8}
	equal(t, must(c.Accounts(t.Context(), to))[0].Exists, false)
	airdrop := must(c.Airdrop(t.Context(), to, solana.LAMPORTS_PER_SOL))
	landed := must(c.Transaction(t.Context(), airdrop))
	equal(t, landed.Error, "")
	equal(t, must(c.Accounts(t.Context(), to)), []chain.Account{{Exists: true, Lamports: solana.LAMPORTS_PER_SOL, Data: []byte{}, Slot: landed.Slot}})
}
