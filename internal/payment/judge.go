package payment

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

const (
	// expiryMargin is added to a blockhash's last valid height, in blocks.
	expiryMargin = 32
	// blockhashLife is in blocks, so at least as many slots pass before an expiry.
	blockhashLife = 150
	// statusCache is how many slots back a node knows every status without its storage.
	statusCache = 300
)

// Evidence is everything that a verdict on a released payment rests on. What
// could not be read is missing, and a missing part never helps a proof.
type Evidence struct {
	Payment State
	Now     time.Time // by the machine's clock; it only dates the end

	Node    Testimony  // the buyer's own
	Witness *Testimony // nil if no second node was asked
	// Embedded says that Node is the sandbox inside this process.
	Embedded bool

	Account *Account // nil if it was not read
}

// A Testimony is one node's answers about a payment.
type Testimony struct {
	Host    Host
	Genesis solana.Hash
	Horizon receipt.Horizon // read before Sighting; zero if it was not

	Sighting *Sighting // nil if the node gave no answer
	// Transaction is the record of a final Sighting, and Receipt what the rail
	// makes of one that ran cleanly.
	Transaction *receipt.Transaction
	Receipt     *receipt.Receipt

	Trouble error // why something above is missing
}

func (t Testimony) seen() bool { return t.Sighting != nil && t.Sighting.Seen }

// A Sighting is a node's answer to "do you know this payment?".
type Sighting struct {
	receipt.Status
	Signature solana.Signature // under which it was seen
	// FromHistory says that the node searched its storage, not its recent statuses.
	FromHistory bool
}

// An Account is the state of the paying token account after the expiry. A
// node's history can be lost; this cannot.
type Account struct {
	Slot, BalanceRaw uint64
	// Known holds the wallet's other payments in this mint that have landed.
	// Unsettled says that there may be more.
	Known     []receipt.Receipt
	Unsettled bool
	Sales     Sales
}

// restored returns what the account would hold now, had no known payment left it after a slot.
func (a Account) restored(since uint64) uint64 {
	balance := a.BalanceRaw
	for _, known := range a.Known {
		if known.Slot > since && known.Slot <= a.Slot {
			balance = add(balance, known.PaidRaw())
		}
	}
	return balance
}

// Sales is what the seller's own on-chain record says, on a rail that has one.
type Sales struct {
	// Complete says that it lists every sale since the payment was checked.
	Complete bool
	// Unexplained says that it lists one like this payment that is none of Account.Known.
	Unexplained bool
}

// A Verdict either ends a released payment or names what is missing. Only
// Judge can make one that ends it.
type Verdict struct {
	Attempt
	signature solana.Signature
	end       *End

	// Gap is why the payment is still pending; nil if it has ended.
	Gap error
}

// An unprovable gap is one that more waiting on the same nodes cannot close.
type unprovable struct{ error }

func (u unprovable) Unwrap() error { return u.error }

// Unprovable reports whether the payment stays pending until a person acts.
func (v Verdict) Unprovable() bool {
	_, is := errors.AsType[unprovable](v.Gap)
	return is
}

func cannotProve(format string, args ...any) error {
	return unprovable{fmt.Errorf("its blockhash has expired, but nothing proves that it did not land: "+format, args...)}
}

// Judge decides a released payment. It is pure.
func Judge(e Evidence) Verdict {
	end, gap := e.decide()
	if gap != nil {
		return Verdict{Attempt: e.Payment.Attempt, Gap: gap}
	}
	end.At = e.Now
	return Verdict{Attempt: e.Payment.Attempt, signature: e.Payment.Signed.Signature, end: &end}
}

func (e Evidence) decide() (End, error) {
	if e.Payment.Signed == nil || e.Payment.Pin == nil {
		return End{}, unprovable{errors.New("nothing was signed, so there is nothing to judge")}
	}
	if err := e.Node.serves(e.Payment.Asked.Network); err != nil {
		return End{}, err
	}
	// Whichever node has seen the payment outranks one that has not.
	var seen error
	for _, t := range []*Testimony{&e.Node, e.Witness} {
		if t != nil && t.serves(e.Payment.Asked.Network) == nil && t.seen() {
			end, gap := t.landing(e.Payment)
			if gap == nil {
				return end, nil
			}
			seen = cmp.Or(seen, gap)
		}
	}
	if seen != nil {
		return End{}, seen
	}
	return End{Kind: Expired, Detail: fmt.Sprintf("it was valid until height %d, and the final chain is at %d without it",
		e.Payment.Signed.LastValidHeight, e.Node.Horizon.Height)}, e.expiry()
}

// serves fails unless the node is on the payment's cluster. Any other would
// honestly say that it has never seen the payment.
func (t Testimony) serves(network pin.Network) error {
	if t.Genesis.IsZero() {
		return cmp.Or(t.Trouble, errors.New("the node has not named its cluster"))
	}
	if err := network.Confirm(t.Genesis); err != nil {
		return unprovable{err}
	}
	return nil
}

// landing reads a payment that a node has seen. A status alone decides nothing:
// the finalized chain must show our very bytes.
func (t Testimony) landing(s State) (End, error) {
	tx, made := t.Transaction, t.Receipt
	switch {
	case !t.Sighting.Final:
		return End{}, errors.New("it is in a block that is not final yet")
	case tx != nil && !s.Signed.Matches(tx.Bytes):
		return End{}, errors.New("the node returned other bytes than the signed ones; ask another node")
	case tx != nil && tx.Error != "" && t.Sighting.Error != "":
		end := End{Kind: Failed, Detail: "the chain rejected it with " + tx.Error}
		if t.Sighting.Signature == s.Signed.Signature { // else someone else paid the fee
			end.FeeLamports = tx.FeeLamports
		}
		return end, nil
	case tx == nil || tx.Error != "" || made == nil:
		return End{}, fmt.Errorf("it is final, but its record cannot be read: %w", cmp.Or(t.Trouble, errors.New("the node's answers disagree")))
	}
	end := End{Kind: Landed, Receipt: made, FeeLamports: made.FeeLamports, SpentRaw: made.PaidRaw(), SpentAt: tx.BlockTime}
	if !made.Reconciled {
		end.Kind, end.Detail = Mismatch, strings.Join(made.Findings, "; ")
	}
	return end, nil
}

// expiry proves that bytes which no node has seen never landed and never will.
// A wrong proof lets the id pay twice, so all four conditions must hold.
func (e Evidence) expiry() error {
	signed, account := *e.Payment.Signed, e.Account

	// 1. The finalized chain is past the blockhash's life.
	if !signed.Outlived(e.Node.Horizon) {
		return cmp.Or(e.Node.Trouble, errNotSeen)
	}
	if signed.Served && e.Embedded {
		return cannotProve("it was sent to a served sandbox; pass the same --rpc")
	}

	// 2. A node that has come that far explicitly does not know the payment.
	// A witness, if there is one or was one at the signing, must say so too.
	witnessed, err := e.witnessed()
	if err != nil {
		return err
	}
	nodeGap := e.Node.denies(signed)
	if nodeGap != nil && !witnessed {
		return nodeGap
	}

	if account == nil || account.Slot < e.Node.Horizon.Slot {
		return cmp.Or(e.Node.Trouble, errors.New("the paying account has not been read since the expiry"))
	}
	restored := account.restored(signed.Before.Slot)

	// 4. Nothing contradicts it. This outranks every node's word.
	var contradiction string
	switch {
	case restored < signed.Before.BuyerRaw:
		contradiction = fmt.Sprintf("the wallet's balance has fallen by %d raw, which no known payment explains", signed.Before.BuyerRaw-restored)
	case account.Sales.Unexplained:
		contradiction = "the seller lists a sale like this one, which no known payment explains"
	}
	if contradiction != "" && account.Unsettled {
		return errors.New(contradiction + ", and the wallet has another payment to settle")
	} else if contradiction != "" {
		return cannotProve("%s; a node that has kept its history can give the receipt (--rpc or --witness-rpc)", contradiction)
	}

	// 3. Account state agrees. A payment of nothing leaves no mark on a balance,
	// and a witness cannot stand in for both our node and the state.
	balanceAgrees := restored == signed.Before.BuyerRaw && e.Payment.TotalRaw() > 0
	witnessStandsIn := witnessed && nodeGap == nil && e.Witness.Horizon.FirstSlot <= signed.Slot
	if balanceAgrees || account.Sales.Complete || witnessStandsIn {
		return nil
	}
	return cannotProve("neither the wallet's balance nor the seller's own record can rule it out, as after a deposit; " +
		"that takes two nodes with history back to the signing: yours (--rpc), and a node on another host (--witness-rpc)")
}

var errNotSeen = errors.New("the node has not seen it yet")

// witnessed reports whether a second node denies the payment. It fails if one
// should have, and has not.
func (e Evidence) witnessed() (bool, error) {
	noted, witness := e.Payment.Signed.Witness, e.Witness
	if witness != nil && witness.Host == e.Node.Host {
		witness = nil // a node is no witness for itself
	}
	switch {
	case noted != "" && noted == e.Node.Host:
		// The witness of the signing is now our own node, and must be heard as that.
		if err := e.Node.denies(*e.Payment.Signed); err != nil {
			return false, err
		}
	case noted != "" && (witness == nil || witness.Host != noted):
		return false, cannotProve("it was signed with %s as its witness, which must agree; name that node with --witness-rpc", noted)
	}
	if witness == nil {
		return false, nil
	}
	if err := cmp.Or(witness.serves(e.Payment.Asked.Network), witness.denies(*e.Payment.Signed)); err != nil {
		return false, fmt.Errorf("the witness node: %w", err)
	}
	return true, nil
}

// denies succeeds if the node gave an explicit "not known" that covers the
// bytes' whole life.
func (t Testimony) denies(signed Signed) error {
	switch {
	case t.Sighting == nil || t.Sighting.Seen:
		return cmp.Or(t.Trouble, errors.New("the node has not said that it does not know the payment"))
	case !signed.Outlived(t.Horizon):
		return cmp.Or(t.Trouble, errors.New("it has not passed the expiry yet"))
	case t.Sighting.NodeSlot < t.Horizon.Slot:
		return errors.New("the node that answered is behind the final chain")
	case t.Horizon.FirstSlot > signed.Slot && (t.Sighting.FromHistory || t.Sighting.NodeSlot > add(signed.Slot, statusCache)):
		return cannotProve("the node's history starts at slot %d, after the signing at %d; name a node with longer history",
			t.Horizon.FirstSlot, signed.Slot)
	default:
		return nil
	}
}

// Outlived reports whether a finalized chain has left the bytes behind for good.
// The slots must agree, or one wrong height would call live bytes expired.
func (b Baseline) Outlived(h receipt.Horizon) bool {
	return h.Height > add(b.LastValidHeight, expiryMargin) && h.Slot > add(b.Slot, blockhashLife)
}
