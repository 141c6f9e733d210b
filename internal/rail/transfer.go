package rail

// This file builds and checks a plain token transfer. Solana Pay links and URLs are both paid by one.

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

// freshFor is how long a blockhash is used before a newer one is read. Whatever
// has passed of its life is lost to the seller, who has yet to send the bytes.
const freshFor = time.Second

// A TransferChain is what a transfer asks of the buyer's own node.
type TransferChain interface {
	Cluster(ctx context.Context) (solana.Hash, error)
	Facts(ctx context.Context, p pin.Pin, unsigned []byte) (verify.Facts, error)
	Send(ctx context.Context, signed []byte) error
}

// A TransferBuilder builds and checks the transfer for one request.
type TransferBuilder struct {
	Chain     TransferChain
	Asked     payment.Asked
	Requester string
	// Budget returns the cap on the payment, in a mint with these decimals.
	Budget func(decimals uint8) (uint64, error)
	Terms  verify.Terms
	Poll   time.Duration

	blockhash solana.Hash
	readAt    time.Time // of the blockhash; zero once it has been proposed
	pin       pin.Pin
	unsigned  []byte // the latest proposal
}

// Draft returns the part of a pin that does not depend on the seller, for Paying
// to complete. It reads the cluster and the mint.
func (b *TransferBuilder) Draft(ctx context.Context) (pin.Pin, error) {
	a := b.Asked
	p := pin.Pin{
		Rail: a.Rail, Ask: a.Ask, Requester: b.Requester, Network: a.Network,
		Buyer: a.Buyer, Store: a.Seller, Mint: a.Mint, Quantity: 1,
	}
	var (
		reads      sync.WaitGroup
		genesis    solana.Hash
		genesisErr error
	)
	reads.Go(func() { genesis, genesisErr = b.Chain.Cluster(ctx) })
	facts, err := b.Chain.Facts(ctx, p, nil)
	reads.Wait()
	if genesisErr != nil {
		return p, payment.Outage(genesisErr)
	}
	if err := a.Network.Confirm(genesis); err != nil {
		return p, err
	}
	if err != nil {
		return p, payment.Outage(err)
	}
	if refusal := facts.RefuseMint(a.Mint); refusal != nil {
		return p, refusal
	}
	p.TokenProgram = facts.TokenProgram
	b.blockhash, b.readAt, p.Decimals = facts.LatestBlockhash, time.Now(), facts.Menu.PayDecimals
	p.BudgetRaw, err = b.Budget(p.Decimals)
	return p, err
}

// Paying completes a draft with what a seller asks for.
func Paying(draft pin.Pin, product string, payee solana.PublicKey, amountRaw uint64, fixed program.Invoice) pin.Pin {
	p := draft
	p.Product, p.PriceRaw, p.Invoice = product, amountRaw, fixed.String()
	p.Authority, p.Destination = payee, p.TokenAccount(payee)
	return p
}

// Propose builds the bytes and checks them. It reads again only while the node
// has not yet seen the blockhash: behind one URL, one server may trail another.
func (b *TransferBuilder) Propose(ctx context.Context, t *payment.Trace, p pin.Pin, memo payment.Memo) (payment.Proposal, error) {
	const reads = 6
	if err := b.build(ctx, p, memo); err != nil {
		return payment.Proposal{}, err
	}
	b.readAt = time.Time{} // bytes that cannot be released need another blockhash
	t.Done("%d unsigned bytes built here", len(b.unsigned))

	t.Begin(payment.StepCheck)
	wait := payment.Waiter{Poll: b.Poll}
	for read := 1; ; read++ {
		facts, err := b.Chain.Facts(ctx, p, b.unsigned)
		if err != nil {
			return payment.Proposal{}, payment.Outage(err)
		}
		proposal, err := Check(t, p, b.unsigned, facts, b.Terms)
		refused, isRefusal := errors.AsType[*payment.Stop](err)
		nodeIsBehind := isRefusal && BlockhashUnseen(refused, facts)
		if !nodeIsBehind || read == reads || !wait.Pause(ctx) {
			return proposal, err
		}
		if read == reads/2 { // or the blockhash ran out while a rate limit held the calls
			if err := b.build(ctx, p, memo); err != nil {
				return payment.Proposal{}, err
			}
		}
	}
}

// Passes reports whether a pin would pass the check now, for choosing among
// offers. The error is a node's outage, which says nothing against the pin.
func (b *TransferBuilder) Passes(ctx context.Context, p pin.Pin) (bool, error) {
	_, err := b.Propose(ctx, new(payment.Trace), p, payment.TagOf(p.Buyer, payment.Key{}).NewMemo())
	if errors.Is(err, payment.ErrUnavailable) {
		return false, err
	}
	return err == nil || errors.Is(err, payment.ErrSameBytes), nil
}

func (b *TransferBuilder) build(ctx context.Context, p pin.Pin, memo payment.Memo) (err error) {
	if time.Since(b.readAt) > freshFor {
		facts, err := b.Chain.Facts(ctx, p, nil)
		if err != nil {
			return payment.Outage(err)
		}
		b.blockhash = facts.LatestBlockhash
	}
	b.pin = p
	units, err := b.measure(ctx, p, memo)
	if err != nil {
		return err
	}
	b.unsigned, err = program.BuildMeasured(p, b.blockhash, string(memo), b.Terms.PriorityFee, units)
	if err != nil {
		return fmt.Errorf("build the transfer: %w", err)
	}
	if size := len(b.unsigned); size > program.MaxTransaction {
		return &pin.Refusal{
			Field: pin.FieldWire, Asked: pin.AtMost(program.MaxTransaction), Found: pin.Number(uint64(size)),
			Where: pin.InPrepared,
			Note: "with its memo and references the transfer has more bytes than a transaction holds; " +
				"ask the merchant for another link",
		}
	}
	return nil
}

// measure simulates a transfer whose cost cannot be worked out, and returns the
// compute units that it took and a margin. It returns zero if the estimate is to serve.
func (b *TransferBuilder) measure(ctx context.Context, p pin.Pin, memo payment.Memo) (units uint32, _ error) {
	if !program.NeedsMeasuring(p, b.Terms.PriorityFee) {
		return 0, nil
	}
	trial, err := program.BuildMeasured(p, b.blockhash, string(memo), min(b.Terms.PriorityFee, 1), program.MaxComputeUnits)
	if err != nil {
		return 0, fmt.Errorf("build the transfer: %w", err)
	}
	facts, err := b.Chain.Facts(ctx, p, trial)
	if err != nil || facts.SimulationError != "" || facts.SimulatedUnits == 0 { // the check says what is wrong
		return 0, payment.Outage(err)
	}
	used := min(facts.SimulatedUnits, program.MaxComputeUnits)
	return min(used+used/10+1_000, program.MaxComputeUnits), nil
}

// BlockhashValid asks whether the latest proposal could still land.
func (b *TransferBuilder) BlockhashValid(ctx context.Context) (bool, error) {
	facts, err := b.Chain.Facts(ctx, b.pin, b.unsigned)
	return facts.BlockhashValid, err
}
