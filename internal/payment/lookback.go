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
	"github.com/pinbuy/pinbuy/receipt"
)

const (
	// lookBackTime is how far a home reads an account that it has never read.
	lookBackTime = 30 * 24 * time.Hour
	// lookBackSlots is about as long, at 400 ms a slot.
	lookBackSlots = uint64(lookBackTime / (400 * time.Millisecond))
	// firstPage is short, since little is new between two payments.
	firstPage = 20
	// slowLookBack is how long after the check a look-back may end before the check is repeated.
	slowLookBack = 3 * time.Second
)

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

// UnrecordedLog is the part of the journal that keeps what other homes have signed.
type UnrecordedLog interface {
	// ListedUpTo returns the slot below which an account has been listed, or zero.
	ListedUpTo(ctx context.Context, account PayingAccount) (slot uint64, err error)
	// NoteListed keeps those of tagged whose memo no attempt has. If upTo is not
	// zero, it becomes the account's ListedUpTo in the same commit.
	NoteListed(ctx context.Context, account PayingAccount, tagged []Unrecorded, upTo uint64) error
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
	isFirst := !a.listed
	if isFirst {
		account := AccountOf(*a.state.Pin)
		listing.Go(func() (err error) {
			a.newestListed, err = listNew(ctx, a.Journal, node, account, a.trace)
			return err
		})
	}
	proposal, proposeErr := a.propose(ctx)
	checkedAt = time.Now()
	maySign := proposeErr == nil || failedOnlyForAGuard(proposeErr)

	reader := &debitReader{node: node, trace: a.trace, poll: a.Poll}
	lookErr := listing.Wait()
	if lookErr == nil {
		a.listed = true
		chainTime := proposal.Baseline.ChainTime
		if proposeErr != nil { // it gave no time, and the machine's clock could hide a recent transaction
			chainTime = a.newestListed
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

// listNew saves the tagged transactions that are new on the account. It returns the
// block time of the newest transaction, or zero.
func listNew(
	ctx context.Context, log UnrecordedLog, node Node, account PayingAccount, t *Trace,
) (newest time.Time, _ error) {
	upTo, err := log.ListedUpTo(ctx, account)
	if err != nil {
		return newest, err
	}
	list := listing{node: node, address: account.Address, trace: t}
	var horizon receipt.Horizon
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return list.readUntil(groupCtx, func() bool { return list.covers(upTo) }) })
	if upTo == 0 {
		group.Go(func() (err error) {
			horizon, err = node.Horizon(groupCtx)
			return err
		})
	}
	err = group.Wait()
	if errors.Is(err, errors.ErrUnsupported) {
		t.Warn("this Chain cannot list an account's transactions, " +
			"so an id that another home has paid would not be noticed")
		return newest, nil
	}
	if err != nil {
		return newest, Outage(fmt.Errorf("the wallet's earlier payments could not be listed: %w", err))
	}
	if list.ended && horizon.FirstSlot > 0 && horizon.FirstSlot+lookBackSlots > horizon.Slot {
		t.Warn("this home is new to the wallet, and the node's history does not go back 30 days; "+
			"an id that was paid before slot %d would not be noticed", horizon.FirstSlot)
	}
	if len(list.entries) > 0 {
		newest = list.entries[0].BlockTime
	}
	return newest, log.NoteListed(ctx, account, list.tagged(account, upTo), list.nextUpTo(upTo))
}

// A listing is an account's transactions from the newest back, as far as has been read.
type listing struct {
	node    Node
	address solana.PublicKey
	minSlot uint64
	trace   *Trace

	entries []receipt.Mention
	ended   bool // the node has no older ones
}

// readUntil reads pages until enough says so, or there are no more. The pages grow,
// since a busy wallet most often needs only a little more than the first.
func (l *listing) readUntil(ctx context.Context, enough func() bool) error {
	for !l.ended && (len(l.entries) == 0 || !enough()) {
		page := receipt.Page{Limit: firstPage, MinSlot: l.minSlot}
		if read := len(l.entries); read > 0 {
			page.Before, page.Limit = l.oldest().Signature, min(2*read, receipt.MaxPage)
		}
		if page.Limit == receipt.MaxPage {
			l.trace.Note("reading the wallet's earlier transactions: %d so far", len(l.entries))
		}
		entries, err := l.node.Signatures(ctx, l.address, page)
		if err != nil {
			return err
		}
		l.entries, l.ended = append(l.entries, entries...), len(entries) < page.Limit
	}
	return nil
}

func (l *listing) oldest() receipt.Mention { return l.entries[len(l.entries)-1] }

// follows reports whether the listing carries on from an earlier one. It does not
// if there was none, or if this node is behind the one that gave it.
func (l *listing) follows(upTo uint64) bool { return upTo > 0 && l.entries[0].Slot >= upTo }

// covers reports whether the listing holds all that is new.
func (l *listing) covers(upTo uint64) bool {
	if l.follows(upTo) {
		return l.oldest().Slot < upTo
	}
	newest, oldest := l.entries[0].BlockTime, l.oldest().BlockTime
	return !oldest.IsZero() && newest.Sub(oldest) > lookBackTime
}

// nextUpTo returns the slot from which the next listing may start, or zero to
// keep the old one. Keeping it while it is near spares a commit for most payments.
func (l *listing) nextUpTo(upTo uint64) uint64 {
	const near = firstPage / 2
	if len(l.entries) == 0 {
		return 0
	}
	if l.follows(upTo) && (len(l.entries) <= near || l.entries[near].Slot < upTo) {
		return 0
	}
	return l.entries[0].Slot
}

// tagged returns the new transactions that ran cleanly and have the wallet's tag.
func (l *listing) tagged(account PayingAccount, upTo uint64) (found []Unrecorded) {
	at := time.Now() // a node may not know a block's time, and then the next newer one stands in
	for _, entry := range l.entries {
		if !entry.BlockTime.IsZero() {
			at = entry.BlockTime
		}
		memo, ours := MemoIn(entry.Memo, account.Wallet)
		if ours && entry.Error == "" && (entry.Slot >= upTo || !l.follows(upTo)) {
			found = append(found, Unrecorded{
				Account: account, Memo: memo, Signature: entry.Signature, Slot: entry.Slot, Time: at,
			})
		}
	}
	return found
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
				return Outage(fmt.Errorf("the wallet's transaction %s, which this home has no record of, is not settled: %w",
					u.Signature, err))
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

// Tag returns the tag of the attempt's request.
func (s State) Tag() Tag { return TagOf(s.Asked.Buyer, s.Key) }
