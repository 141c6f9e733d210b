package payment

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/gagliardetto/solana-go"
	"golang.org/x/sync/errgroup"

	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

// A probe finds out, before anything is signed, whether the nodes answer what a
// settlement will ask. It runs beside the rail's check, so it costs no round trip.
// That check asks our own node for its cluster and a status, and the look-back for a listing.
type probe struct {
	stop               context.CancelFunc
	running            sync.WaitGroup
	ownErr, witnessErr error
	ownLists           bool
}

func (r *run) startProbe(ctx context.Context, nodes Nodes) *probe {
	p, pinned := &probe{ownLists: !nodes.OwnCannotList}, *r.state.Pin
	ctx, p.stop = context.WithCancel(ctx)
	p.running.Go(func() {
		p.ownErr = r.probes.once(ctx, nodes.Own.Host(), func() error {
			_, err := nodes.Own.Horizon(ctx)
			return err
		})
	})
	if nodes.Witness != nil {
		p.running.Go(func() {
			p.witnessErr = r.probes.once(ctx, nodes.Witness.Host(), func() error {
				return probeWitness(ctx, nodes.Witness, pinned)
			})
		})
	}
	return p
}

// canSettle waits for the probe, and fails if the payment must not be signed. One
// that is not sponsored can be looked up by its signature, so a witness need not
// list transactions for it, nor need a program's own node.
func (p *probe) canSettle(sponsored bool) error {
	p.running.Wait()
	switch {
	case sponsored && !p.ownLists:
		return refuseWithoutListing("node")
	case sponsored && errors.Is(p.witnessErr, errors.ErrUnsupported):
		return refuseWithoutListing("witness")
	case p.ownErr != nil:
		return Outage(fmt.Errorf("nothing is signed, since the node could not settle the payment: %w", p.ownErr))
	case p.witnessErr == nil, !sponsored && errors.Is(p.witnessErr, ErrNoListing):
		return nil
	default:
		cause, _ := text.Explain(p.witnessErr) // its remedy would be for our own node
		err := errors.New("nothing is signed, since the witness could not settle the payment: " + cause)
		return Outage(text.WithRemedy(err, "try again, or name another witness"))
	}
}

// hasHistory fails if our node lists no transaction of the paying account, which the check
// has found to exist. Such a node could show neither an expiry nor an id that has paid.
func (a *attempt) hasHistory() error {
	if !a.history.isEmpty {
		return nil
	}
	err := fmt.Errorf("nothing is signed, since the node lists no transaction of the token account %s, "+
		"and so could never show that a lost payment has expired", a.state.Pin.Source())
	return Outage(text.WithRemedy(err, "if the account was funded just now, try again; "+
		"else name a node with a longer history, or send the account any amount"))
}

func refuseWithoutListing(role string) error {
	return &pin.Refusal{
		Field: pin.FieldRequest, Where: pin.InSigner,
		Asked: pin.Text("a " + role + " that lists an account's transactions"), Found: pin.Text("one that cannot"),
		Note: "the seller pays the fee, so only that listing could show the payment; " +
			"give the " + role + " a Signatures method",
	}
}

// probeWitness returns the listing's error only if there is no other.
func probeWitness(ctx context.Context, witness Node, p pin.Pin) error {
	var asked errgroup.Group
	asked.Go(func() error {
		genesis, err := witness.Cluster(ctx)
		if err == nil && p.Network.Confirm(genesis) != nil {
			return errors.New("it is not on " + string(p.Network))
		}
		return err
	})
	asked.Go(func() error {
		_, err := witness.Horizon(ctx)
		return err
	})
	asked.Go(func() error {
		_, err := witness.Status(ctx, solana.Signature{1}) // some nodes reject the all-zero one
		return err
	})
	_, listingErr := witness.Signatures(ctx, p.Source(), receipt.Page{Final: true, Limit: 1})
	if err := asked.Wait(); err != nil {
		return err
	}
	return listingErr
}

// probes remembers the hosts that have passed, so that a process probes each once.
type probes struct {
	mu    sync.Mutex
	hosts map[Host]*hostProbe
}

type hostProbe struct {
	inUse  chan struct{}
	passed bool
}

func (p *probes) once(ctx context.Context, host Host, try func() error) error {
	p.mu.Lock()
	if p.hosts == nil {
		p.hosts = map[Host]*hostProbe{}
	}
	if p.hosts[host] == nil {
		p.hosts[host] = &hostProbe{inUse: make(chan struct{}, 1)}
	}
	h := p.hosts[host]
	p.mu.Unlock()

	select {
	case h.inUse <- struct{}{}:
		defer func() { <-h.inUse }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if h.passed {
		return nil
	}
	err := try()
	h.passed = err == nil
	return err
}
