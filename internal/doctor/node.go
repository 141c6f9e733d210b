package doctor

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

const (
	// patience outlasts one window of any provider's rate limit. A spent plan answers 429 for good.
	patience = 15 * time.Second

	// In slots. Validators that vote on finality trail by about 32.
	noticeableLag = 8
	stalledLag    = 150
)

func (e *exam) anotherNode() string {
	command := e.Command(e.Network, "doctor --rpc URL")
	return "try another node with `" + command + "`, and keep it as rpc in " + config.FileName
}

// node returns nil unless the node answers from the right cluster.
func (e *exam) node(ctx context.Context) *chain.Client {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	node, err := e.opened.ConfirmedNode(ctx)
	refusal, answered := errors.AsType[*pin.Refusal](err)
	if err != nil && !answered {
		e.observe(Check{"node", Failed, err.Error(), e.anotherNode()})
		return nil
	}
	detail := node.Host() + " answers"
	if version, _ := node.Version(ctx); version != "" { // no purchase needs it
		detail += ", and runs " + version
	}
	e.observe(Check{"node", OK, detail, ""})
	if err != nil {
		e.observe(Check{
			"cluster", Failed, fmt.Sprintf("expected %s, found %s", refusal.Asked, refusal.Found), e.anotherNode(),
		})
		return nil
	}
	e.add("cluster", OK, fmt.Sprintf("%s, by genesis hash %s", e.Network, e.Network.Genesis()), "")
	return node
}

// probe tries what nodes differ in, side by side.
func (e *exam) probe(ctx context.Context, node *chain.Client) {
	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	probes := []func(context.Context, *chain.Client) Check{e.history, e.options, e.accountCap, e.finality}
	checks := make([]Check, len(probes))
	var running sync.WaitGroup
	for i, probe := range probes {
		running.Go(func() { checks[i] = probe(ctx, node) })
	}
	running.Wait()
	for _, c := range checks {
		e.observe(c)
	}
}

func noHistory(err error) bool {
	failure, ok := errors.AsType[*chain.Error](err)
	return ok && failure.NoHistory()
}

func (e *exam) history(ctx context.Context, node *chain.Client) Check {
	err := node.ProbeHistory(ctx)
	if noHistory(err) {
		return Check{"history", Failed, "none is kept, so no receipt could be written: " + err.Error(), e.anotherNode()}
	}
	var horizon receipt.Horizon
	if err == nil {
		horizon, err = node.Horizon(ctx)
	}
	if err != nil {
		return Check{"history", Failed, err.Error(), e.anotherNode()}
	}
	return Check{"history", OK, fmt.Sprintf("kept from slot %d to slot %d", horizon.FirstSlot, horizon.Slot), ""}
}

// options leaves a lack of history to the check of that name.
func (e *exam) options(ctx context.Context, node *chain.Client) Check {
	if err := node.ProbeChecks(ctx); err != nil {
		return Check{"options", Failed, err.Error(), e.anotherNode()}
	}
	switch err := node.ProbeReceipts(ctx); {
	case noHistory(err) && noHistory(node.ProbeHistory(ctx)):
		return Check{"options", Skipped, "those of getTransaction need history", ""}
	case err != nil:
		return Check{"options", Failed, "a purchase would be paid and get no receipt: " + err.Error(), e.anotherNode()}
	}
	if err := node.ProbeListings(ctx); err != nil {
		detail := "no purchase or fetch is signed, since an account's transactions cannot be listed: " + err.Error()
		return Check{"options", Failed, detail, e.anotherNode()}
	}
	return Check{"options", OK, "accepted on each read that a purchase and its receipt make", ""}
}

func (e *exam) accountCap(ctx context.Context, node *chain.Client) Check {
	keys, err := node.ProbeKeyCap(ctx)
	switch {
	case err != nil:
		return Check{"accounts", Failed, err.Error(), e.anotherNode()}
	case keys < 100:
		return Check{"accounts", OK, fmt.Sprintf("read %d at a time, to fit the node's cap", keys), ""}
	}
	return Check{"accounts", OK, fmt.Sprintf("read %d at a time", keys), ""}
}

func (e *exam) finality(ctx context.Context, node *chain.Client) Check {
	lag, err := node.FinalityLag(ctx)
	behind := fmt.Sprintf("%d slots behind confirmed", lag)
	if lag == 1 {
		behind = "1 slot behind confirmed"
	}
	switch {
	case err != nil:
		return Check{"finality", Failed, err.Error(), e.anotherNode()}
	case lag >= stalledLag:
		return Check{
			"finality", Warning, behind + ", so a purchase may end pending",
			"run " + e.command("resume") + " if one does, or " + e.anotherNode(),
		}
	case lag >= noticeableLag:
		detail := behind + ": a receipt waits that long, Gecko sees a new product that late, and the class faucet fails"
		return Check{"finality", Warning, detail, "nothing, to buy; a store of your own needs no class token"}
	}
	return Check{"finality", OK, behind, ""}
}

// limits reports what the calls so far have met.
func (e *exam) limits(node *chain.Client) {
	if objection := node.Objection(); objection != nil {
		e.observe(Check{
			"limits", Warning, fmt.Sprintf("met at %s: %s", objection.Method, objection.Message),
			"nothing, unless it is too slow: calls are spaced to fit",
		})
		return
	}
	e.observe(Check{"limits", OK, "none met", ""})
}

// witness is needed only to call a purchase expired, which is when it is too late to mend.
func (e *exam) witness(ctx context.Context) {
	if e.WitnessRPC == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := e.askWitness(ctx); err != nil {
		cause, _ := text.Explain(err) // its remedy would be for the buyer's own node
		e.observe(Check{"witness", Failed, cause, "give witness_rpc another node of this network that keeps history"})
		return
	}
	e.observe(Check{"witness", OK, "answers from this cluster, keeps history and lists an account's transactions", ""})
}

func (e *exam) askWitness(ctx context.Context) error {
	witness, err := e.opened.Witness()
	if err != nil {
		return err
	}
	genesis, err := witness.Cluster(ctx)
	if err != nil {
		return err
	}
	if err := e.Network.Confirm(genesis); err != nil {
		return err
	}
	if err := witness.ProbeHistory(ctx); err != nil {
		return err
	}
	if _, err := witness.Horizon(ctx); err != nil {
		return err
	}
	if err := witness.ProbeListings(ctx); err != nil {
		return fmt.Errorf("no fetch is signed with a witness that cannot list an account's transactions: %w", err)
	}
	return nil
}
