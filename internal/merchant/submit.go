package merchant

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gagliardetto/solana-go"
	"golang.org/x/time/rate"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/remote"
	"github.com/pinbuy/pinbuy/internal/wallet"
)

// ErrUnsettled means that a transaction may or may not land. Every step here is
// planned from the chain, so running the command again is safe.
var ErrUnsettled = errors.New("not confirmed yet; run the command again, and it will do only what is left")

// patience is about the life of a blockhash.
const patience = 75 * time.Second

// Submit signs upkeep instructions, sends them, and waits until reads show them.
func Submit(ctx context.Context, node *chain.Client, payer wallet.Manager, instructions []solana.Instruction, cosigners ...wallet.Manager) (solana.Signature, error) {
	before, err := node.Accounts(ctx, payer.Address())
	if err != nil {
		return solana.Signature{}, err
	}
	blockhash, _, err := node.Blockhash(ctx)
	if err != nil {
		return solana.Signature{}, err
	}
	tx, err := payer.Sign(blockhash, instructions, cosigners...)
	if err != nil {
		return solana.Signature{}, err
	}
	signed, err := tx.MarshalBinary()
	if err != nil {
		return solana.Signature{}, err
	}
	// Only a failed trial run is an answer. After any other error the bytes may have got through.
	if rejected, ok := errors.AsType[*chain.Error](node.Send(ctx, signed)); ok && rejected.Preflight != "" {
		return solana.Signature{}, fmt.Errorf("the transaction would fail with %s; run the command again to plan afresh", rejected.Preflight)
	}
	resend := func(ctx context.Context) error { return node.Send(ctx, signed) }
	return tx.Signatures[0], await(ctx, node, tx.Signatures[0], payer.Address(), before[0].Lamports, resend)
}

// Airdrop asks the node to fund the owner, and waits for it.
func (m Merchant) Airdrop(ctx context.Context, lamports uint64) error {
	before, _, err := Balances(ctx, m.Node, m.Owner.Address())
	if err != nil {
		return err
	}
	// A 429 is the faucet's limit, which lasts hours, or the node's own, which a pause cures.
	advise := func(err error) remote.Advice {
		if e, ok := errors.AsType[*chain.Error](err); ok {
			if pause, briefly := e.DeclinedForNow(); (briefly || e.RateLimited()) && pause <= 10*time.Second {
				return remote.Advice{Attempts: 2, Pause: pause}
			}
		}
		return remote.Advice{}
	}
	signature, err := remote.Retry(ctx, 1500*time.Millisecond, advise, func() (solana.Signature, error) {
		return m.Node.Airdrop(ctx, m.Owner.Address(), lamports)
	})
	if err != nil {
		return err
	}
	return Await(ctx, m.Node, signature, m.Owner.Address(), before)
}

// Await waits for someone else's transaction to a wallet that held lamports before it.
func Await(ctx context.Context, node *chain.Client, signature solana.Signature, to solana.PublicKey, lamports uint64) error {
	return await(ctx, node, signature, to, lamports, func(context.Context) error { return nil })
}

// await does not stop at a first status, which can come before any read shows
// the transaction. A moved balance proves that reads do, long before finality.
func await(ctx context.Context, node *chain.Client, signature solana.Signature, watched solana.PublicKey, lamports uint64, resend func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	unsettled, notes := ErrUnsettled, rate.Sometimes{Interval: 10 * time.Second}
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		status, err := node.RecentStatus(ctx, signature)
		switch {
		case err != nil:
		case status.Error != "":
			return fmt.Errorf("transaction %s failed with %s; run the command again to plan afresh", signature, status.Error)
		case status.Final:
			return nil
		case status.Seen:
			if now, err := node.Accounts(ctx, watched); err == nil && now[0].Lamports != lamports {
				return nil
			}
		default:
			err = resend(ctx)
		}
		if e, ok := errors.AsType[*chain.Error](err); ok && e.Preflight != chain.AlreadyProcessed && ctx.Err() == nil {
			unsettled = fmt.Errorf("%w (%w)", ErrUnsettled, err)
			if !e.RateLimited() { // which the client notes itself
				notes.Do(func() { remote.Note(ctx, "waiting: "+e.Error()) })
			}
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("transaction %s: %w", signature, unsettled)
		case <-time.After(pause):
		}
	}
}
