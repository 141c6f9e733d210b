package payment

// This file keeps an id from paying again after its home was lost or restored.
// Before it signs, an attempt lists what is new on the paying account. A
// transaction there that has our tag and that the journal lacks is Unrecorded.
// If our key signed it and it paid, it uses its id up and counts as spent. If it
// is a guard whose purchase can still land, nothing is signed until that is decided,
// since any payment or Revoke of ours could remove the guard.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"
	"golang.org/x/sync/errgroup"

	"github.com/pinbuy/pinbuy/pin"
)

// slowLookBack is how long after the check a look-back may end before the check is repeated.
const slowLookBack = 3 * time.Second

// errCheckAgain means that the look-back has outlasted the proposal beside it.
var errCheckAgain = errors.New("the check is out of date")

// A PayingAccount is the token account that a wallet pays from.
type PayingAccount struct {
	Network pin.Network      `json:"network"`
	Wallet  solana.PublicKey `json:"wallet"`
	Mint    solana.PublicKey `json:"mint"`
	Address solana.PublicKey `json:"address"`
}

// AccountOf returns the account that a pin pays from.
func AccountOf(p pin.Pin) PayingAccount { return PayingAccount{p.Network, p.Buyer, p.Mint, p.Source()} }

// An Unrecorded is a transaction that has a wallet's tag, and a memo that the journal lacks.
type Unrecorded struct {
	Account   PayingAccount    `json:"account"`
	Memo      Memo             `json:"memo"`
	Signature solana.Signature `json:"signature"`
	Slot      uint64           `json:"slot"`
	Time      time.Time        `json:"time"`
	// Paid is nil until the transaction has been read. One that paid nothing is dropped.
	Paid *Debit `json:"paid,omitempty"`
}

// A Debit is a transaction in which the wallet's key spent from its account.
type Debit struct {
	Signature    solana.Signature `json:"signature"`
	OwnSignature solana.Signature `json:"own_signature"` // differs if someone else paid the fee
	AmountRaw    uint64           `json:"amount_raw"`
}

// Refusal refuses the request that u has paid for.
func (u Unrecorded) Refusal(id string) *pin.Refusal {
	return &pin.Refusal{
		Field: pin.FieldRequest, Where: pin.OnChain,
		Asked: pin.Name(id), Found: pin.Text("paid in " + u.Paid.Signature.String()),
		Note: fmt.Sprintf("this wallet paid %d raw under this id on %s, and this home has no record of it; "+
			"take a new id only for a separate purchase", u.Paid.AmountRaw, u.Time.UTC().Format(time.DateOnly)),
	}
}

// A Bookmark says where the next listing of an account may stop.
type Bookmark struct {
	Slot uint64 // the account has been listed below it; zero if it never has
	// OnlyFor names a node whose history was too short. Any other must read that part again.
	OnlyFor Host
}

// UnrecordedLog is the part of the journal that keeps what other homes have signed.
type UnrecordedLog interface {
	// Bookmark returns an account's furthest one that a node may use.
	Bookmark(ctx context.Context, account PayingAccount, node Host) (Bookmark, error)
	// NoteListed keeps those of tagged whose memo no attempt has. It saves the
	// bookmark in the same commit, unless its slot is zero.
	NoteListed(ctx context.Context, account PayingAccount, tagged []Unrecorded, next Bookmark) error
	// Unrecorded returns those that have a tag, and the account's unread ones of the
	// day before chainTime. A zero chainTime is estimated.
	Unrecorded(ctx context.Context, account PayingAccount, tag Tag, chainTime time.Time) ([]Unrecorded, error)
	// NoteRead keeps what a transaction paid, and counts it once. It drops one that
	// paid nothing, or that an attempt signed after all, and then reports false.
	NoteRead(ctx context.Context, u Unrecorded, chainTime time.Time) (kept bool, err error)
}

// proposeUnlessPaid gets a proposal and, at the same time, looks back on the chain.
func (a *attempt) proposeUnlessPaid(ctx context.Context, node Node) (_ Proposal, checkedAt time.Time, _ error) {
	var listing errgroup.Group
	isFirst := a.history == nil
	if isFirst {
		account := AccountOf(*a.state.Pin)
		listing.Go(func() error {
			history, err := listNew(ctx, a.Journal, node, account, a.trace)
			if err == nil {
				a.history = &history
			}
			return err
		})
	}
	proposal, proposeErr := a.propose(ctx)
	checkedAt = time.Now()
	maySign := proposeErr == nil || failedOnlyForAGuard(proposeErr)

	reader := &debitReader{node: node, trace: a.trace, poll: a.Poll}
	lookErr := listing.Wait()
	if lookErr == nil {
		chainTime := proposal.Baseline.ChainTime
		if proposeErr != nil { // it gave no time, and the machine's clock could hide a recent transaction
			chainTime = a.history.newest
		}
		lookErr = a.refuseIfPaid(ctx, reader, chainTime, maySign)
	}
	_, paid := errors.AsType[*pin.Refusal](lookErr)
	switch {
	case paid: // this matters more than any other refusal, which would invite a new id
		return proposal, checkedAt, lookErr
	case !maySign:
		return proposal, checkedAt, proposeErr
	case lookErr != nil:
		return proposal, checkedAt, lookErr
	case reader.waited, isFirst && time.Since(checkedAt) > slowLookBack:
		return proposal, checkedAt, errCheckAgain
	default:
		return proposal, checkedAt, proposeErr
	}
}

// refuseIfPaid returns a refusal if another home has paid for this request. It
// also reads the other unrecorded transactions of the day before chainTime, so
// that they count against the daily totals. It waits for a guarded purchase of
// this id that can still land, and with maySign for one of any id.
func (a *attempt) refuseIfPaid(ctx context.Context, reader *debitReader, chainTime time.Time, maySign bool) error {
	account, tag := AccountOf(*a.state.Pin), a.state.Tag()
	found, err := a.Journal.Unrecorded(ctx, account, tag, chainTime)
	if err != nil {
		return err
	}
	slices.SortStableFunc(found, func(x, y Unrecorded) int { return x.Time.Compare(y.Time) })
	var refusal error
	for i, u := range found {
		sameID := u.Memo.Tag() == tag
		if u.Paid == nil {
			a.trace.Note("reading a transaction that this home has no record of: %d of %d", i+1, len(found))
			wait := refusal == nil && (sameID || maySign)
			u.Paid, err = reader.debitOf(ctx, u, wait)
			switch {
			case errors.Is(err, errMayStillPay) && !wait:
				continue // the next payment reads it again
			case err != nil && refusal != nil:
				return refusal
			case err != nil:
				return u.unsettled(err)
			}
			kept, err := a.Journal.NoteRead(ctx, u, chainTime)
			if err != nil {
				return err
			}
			sameID = sameID && kept
		}
		if sameID {
			refusal = u.Refusal(a.state.Key.ID)
		}
	}
	return refusal
}

// awaitOtherHomes returns once no guarded purchase of another home can land. In a
// restored home, the allowance that looks like its own leftover may be guarding one.
func (r *run) awaitOtherHomes(ctx context.Context) error {
	nodes, err := r.nodes()
	if err != nil || nodes.OwnCannotList {
		return err
	}
	account := AccountOf(*r.state.Pin)
	history, err := listNew(ctx, r.Journal, nodes.Own, account, r.trace)
	if err != nil {
		return err
	}
	found, err := r.Journal.Unrecorded(ctx, account, r.state.Tag(), history.newest)
	if err != nil {
		return err
	}
	reader := &debitReader{node: nodes.Own, trace: r.trace, poll: r.Poll}
	for _, u := range found {
		if u.Paid != nil {
			continue
		}
		u.Paid, err = reader.debitOf(ctx, u, true)
		if err != nil {
			return u.unsettled(err)
		}
		if _, err := r.Journal.NoteRead(ctx, u, history.newest); err != nil {
			return err
		}
	}
	return nil
}

func (u Unrecorded) unsettled(cause error) error {
	return Outage(fmt.Errorf("the wallet's transaction %s, which this home has no record of, is not settled: %w",
		u.Signature, cause))
}

// Tag returns the tag of the attempt's request.
func (s State) Tag() Tag { return TagOf(s.Asked.Buyer, s.Key) }
