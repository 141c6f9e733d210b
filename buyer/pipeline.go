package buyer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/proof/evidence"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
	"github.com/pinbuy/pinbuy/verify"
)

// attempt runs the pipeline once. Everything up to the commit of the signed
// bytes may stop it; nothing after that can end it but the chain.
func (r *run) attempt(ctx context.Context) (Outcome, error) {
	var noNode, noPreparer error
	r.node, noNode = r.chain()
	r.proposer, noPreparer = r.preparer()
	_, noWitness := r.witness()
	if err := cmp.Or(noNode, noPreparer, noWitness); err != nil {
		return Outcome{}, err
	}
	standing, err := r.admit()
	if err != nil {
		return r.stop(ctx, StepPin, err)
	}
	menu, err := r.readMenu(ctx)
	if err != nil {
		return r.stop(ctx, StepMenu, err)
	}
	if err := r.pin(menu); err != nil {
		return r.stop(ctx, StepPin, err)
	}
	if awaiting, err := r.seekApproval(standing); err != nil {
		return r.stop(ctx, StepPin, err)
	} else if awaiting != "" {
		return r.end(journal.End{Kind: string(AwaitingApproval), Detail: awaiting})
	}
	for {
		step, err := r.checkAndSign(ctx)
		switch {
		case errors.Is(err, journal.ErrBusy):
			err = r.awaitWallet(ctx)
		case errors.Is(err, journal.ErrDuplicate):
			err = r.awaitBlockhash(ctx)
		case err == nil && r.req.DryRun:
			return r.end(journal.End{Kind: string(Checked)})
		case err == nil:
			return r.settle(ctx, true), nil
		}
		if err != nil {
			return r.stop(ctx, step, err)
		}
	}
}

// readMenu does the slow work that needs no transaction, all at once: a
// blockhash lives for about half a minute.
func (r *run) readMenu(ctx context.Context) (pin.Menu, error) {
	asked := r.record.Asked
	if err := r.allowStore(asked.Store); err != nil {
		return pin.Menu{}, err
	}
	if ctx.Err() != nil { // the node is not to blame
		return pin.Menu{}, outage(errors.New("the node had not been asked yet"))
	}
	var (
		reads   sync.WaitGroup
		noFacts error
	)
	if session, ok := r.proposer.(warmer); ok {
		session.Warm(ctx)
	}
	if r.record.Locked {
		reads.Go(func() {
			r.facts, noFacts = r.node.Facts(ctx, pin.Pin{Store: asked.Store, Buyer: asked.Buyer, Mint: asked.Mint}, nil)
		})
	}
	menu, err := r.menu(ctx, r.node, asked.Store)
	reads.Wait()
	if err = cmp.Or(err, outage(noFacts)); err != nil {
		return menu, err
	}
	// With no authority yet, the merchant's token account could not be read. A
	// store that has sold has one, most likely, and the check will tell.
	r.facts.Destination.Exists = menu.TotalPurchases > 0
	if !strings.HasPrefix(menu.Channel, "@") && asked.Network != pin.Sandbox && !r.config.Recorded {
		r.warn("the store has no Telegram channel that starts with @, so nobody is told of an order")
	}
	r.step(StepMenu, true, fmt.Sprintf("%s on %s: %d products, authority %s", menu.Store, r.record.Source, len(menu.Products), menu.Authority))
	return menu, nil
}

// pin makes the purchase durable before any transaction exists.
func (r *run) pin(menu pin.Menu) error {
	budget, err := r.budget(menu.PayDecimals)
	if err = cmp.Or(r.allowAuthority(menu), err); err != nil {
		return err
	}
	asked := r.record.Asked
	p, err := pin.New(pin.Request{
		Ask: r.req.Ask, Requester: r.req.Agent, Network: asked.Network, Buyer: asked.Buyer, Table: asked.Table, BudgetRaw: budget,
	}, menu)
	if err != nil {
		return err
	}
	r.record.Pin = &p
	if err := r.begin(); err != nil {
		return err
	}
	if err := evidence.Write(r.settings.Home, r.record); err != nil {
		return fmt.Errorf("write the pin's file: %w; choose a writable folder with --out", err)
	}
	r.step(StepPin, true, fmt.Sprintf("%d × %s at %d, budget %d, id %s", p.Quantity, text.Quote(p.Product), p.PriceRaw, p.BudgetRaw, r.record.Key))
	return nil
}

func (r *run) begin() error {
	begun, turn, err := r.journal.Begin(r.record)
	if err == nil {
		r.record, r.turn = begun, turn
	}
	return err
}

// checkAndSign takes fresh bytes to the point of no return, or names the step
// that stopped them.
func (r *run) checkAndSign(ctx context.Context) (StepName, error) {
	unsigned, err := r.prepare(ctx)
	if err != nil {
		return StepPrepare, err
	}
	checked, err := r.check(ctx, unsigned)
	if err != nil {
		return StepCheck, err
	}
	if err := r.reserve(); err != nil || r.req.DryRun {
		return StepSign, err
	}
	signed, err := r.sign(ctx, checked)
	if err != nil {
		return StepSign, err
	}
	return StepVerify, r.commit(checked, signed)
}

func (r *run) sign(ctx context.Context, checked verify.Checked) ([]byte, error) {
	if want := r.record.Pin.Digest(); checked.Digest() != want {
		return nil, fmt.Errorf("the checked message belongs to pin %s, not to the journal's %s", checked.Digest(), want)
	}
	if err := r.permit(); err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, outage(errors.New("the check had passed"))
	}
	signed, err := r.signer.Sign(ctx, checked)
	if err != nil {
		return nil, outage(err)
	}
	r.step(StepSign, true, "by "+r.record.Asked.Buyer.String())
	return signed, nil
}

// commit checks the signer's answer and saves it. Until this succeeds, the
// signature exists only in memory and dies with the process.
func (r *run) commit(checked verify.Checked, signed []byte) error {
	signature, err := verify.Signed(checked, signed)
	if err != nil {
		return err
	}
	r.recordStep(StepVerify, true, "the signed bytes are the checked ones; saved as "+signature.String())
	facts := r.facts
	err = r.journal.Commit(&r.record, journal.Signed{
		Bytes: signed, Signature: signature, Slot: facts.BlockhashSlot, LastValidHeight: facts.LastValidHeight,
		Served: r.settings.Network == pin.Sandbox && r.settings.RPC != "",
		Before: receipt.Read{
			Slot: facts.Slot, BuyerRaw: facts.Source.AmountRaw, StoreRaw: facts.Destination.AmountRaw,
			TotalPurchases: facts.Menu.TotalPurchases, Authority: facts.Menu.Authority,
		},
	})
	if err == nil {
		r.reportStep() // only now is it true
	}
	return err
}
