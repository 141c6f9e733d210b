package payment

import (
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
)

// Evidence is everything that a verdict on a released payment rests on. What
// could not be read is missing, and a missing part never helps a proof.
type Evidence struct {
	Payment State
	Now     time.Time // by the machine's clock; it only dates the end

	Node    NodeReport  // the buyer's own
	Witness *NodeReport // nil if no second node was asked
}

// A NodeReport is one node's answers about a payment.
type NodeReport struct {
	Host    Host
	Genesis solana.Hash
	Horizon receipt.Horizon // read before all that follows; zero if it was not

	Lookup *Lookup // nil if the node gave no answer
	// Transaction is the record of a final Lookup, and Receipt what the rail
	// makes of one that ran cleanly.
	Transaction *receipt.Transaction
	Receipt     *receipt.Receipt

	Statement *Statement // nil if it was not read
	Veto      error      // the rail's, of an expiry by that Statement

	Trouble error // why something above is missing
}

func (r NodeReport) seen() bool { return r.Lookup != nil && r.Lookup.Seen }

// missing explains a missing answer by the node's own error, if there was one.
func (r NodeReport) missing(otherwise error) error {
	if r.Trouble != nil {
		return r.Trouble
	}
	return otherwise
}

// A Lookup is a node's answer to "do you know this payment?".
type Lookup struct {
	receipt.Status
	Signature solana.Signature // under which it was seen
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

// A Need is what a pending payment lacks, when more waiting on the same nodes cannot end it.
type Need uint8

// The needs.
const (
	NeedNothing     Need = iota // waiting may be enough
	NeedHistory                 // a node that lists all of the token account's transactions
	NeedWitness                 // a witness on the payment's cluster: the one of the signing, if it had one
	NeedSigningNode             // a node of the chain on which it was signed
)

// An unprovable is a gap with a Need.
type unprovable struct {
	error
	need Need
}

func (u unprovable) Unwrap() error { return u.error }

func needOf(gap error) Need {
	u, _ := errors.AsType[unprovable](gap)
	return u.need
}

// Need returns what a person must supply before the payment can end.
func (v Verdict) Need() Need { return needOf(v.Gap) }

func cannotProve(need Need, format string, args ...any) error {
	const start = "its blockhash has expired, but nothing proves that it did not land: "
	return unprovable{fmt.Errorf(start+format, args...), need}
}

var errNotSeen = errors.New("the node has not seen it yet")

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
	s := e.Payment
	if s.Signed == nil || s.Pin == nil {
		return End{}, errors.New("nothing was signed, so there is nothing to judge")
	}
	if err := e.Node.serves(s.Asked.Network); err != nil {
		return End{}, err
	}

	// A node that has seen the payment outranks one that has not.
	witnessSawIt := e.Witness != nil && e.Witness.seen() && e.Witness.serves(s.Asked.Network) == nil
	if witnessSawIt {
		end, gap := e.Witness.landing(s)
		if gap == nil || !e.Node.seen() {
			return end, gap
		}
	}
	if e.Node.seen() {
		return e.Node.landing(s)
	}

	if gap := e.expiry(); gap != nil {
		return End{}, gap
	}
	return End{Kind: Expired, Detail: fmt.Sprintf("it was valid until height %d, and the final chain is at %d without it",
		s.Signed.LastValidHeight, e.Node.Horizon.Height)}, nil
}

// serves fails unless the node is on the payment's cluster. Any other would
// honestly say that it has never seen the payment.
func (r NodeReport) serves(network pin.Network) error {
	if r.Genesis.IsZero() {
		return r.missing(errors.New("the node has not named its cluster"))
	}
	if err := network.Confirm(r.Genesis); err != nil {
		return unprovable{err, NeedSigningNode}
	}
	return nil
}

// landing reads a payment that a node has seen. A status alone decides nothing:
// the finalized chain must show our very bytes.
func (r NodeReport) landing(s State) (End, error) {
	tx, made := r.Transaction, r.Receipt
	switch {
	case !r.Lookup.Final:
		return End{}, errors.New("it is in a block that is not final yet")
	case tx != nil && !s.Signed.Matches(tx.Bytes):
		return End{}, errors.New("the node returned other bytes than the signed ones; ask another node")
	case tx != nil && tx.Error != "" && r.Lookup.Error != "":
		end := End{Kind: Failed, Detail: "the chain rejected it with " + tx.Error}
		if r.Lookup.Signature == s.Signed.Signature { // else someone else paid the fee
			end.FeeLamports = tx.FeeLamports
		}
		return end, nil
	case tx == nil || tx.Error != "" || made == nil:
		cause := r.missing(errors.New("the node's answers disagree"))
		return End{}, fmt.Errorf("it is final, but its record cannot be read: %w", cause)
	}
	end := End{Kind: Landed, Receipt: made, FeeLamports: made.FeeLamports, SpentRaw: made.PaidRaw(), SpentAt: tx.BlockTime}
	if !made.Reconciled {
		end.Kind, end.Detail = Mismatch, strings.Join(made.Findings, "; ")
	}
	return end, nil
}

// expiry proves that bytes which no node has seen never landed and never will.
// A wrong proof lets the id pay twice.
func (e Evidence) expiry() error {
	s := e.Payment
	if !s.Signed.Outlived(e.Node.Horizon) {
		return e.Node.missing(errNotSeen)
	}
	signedElsewhere := s.Signed.Node != "" && s.Signed.Node != Private || s.Signed.WasServed
	if e.Node.Host == Private && signedElsewhere {
		return cannotProve(NeedSigningNode, "it was signed through another node, and this one has a chain of its own")
	}
	witness, err := e.consultedWitness()
	if err != nil {
		return err
	}
	gap := e.Node.rulesOut(s)
	if gap == nil || witness == nil {
		return gap
	}
	// The witness's statement may serve where our own node's falls short.
	witnessGap := witness.rulesOut(s)
	switch {
	case witnessGap == nil:
		return nil
	case needOf(gap) != NeedNothing && needOf(witnessGap) == NeedNothing: // it is worth waiting for
		return fmt.Errorf("the witness node: %w", witnessGap)
	default:
		return gap
	}
}

// consultedWitness returns the second node's report, or nil if there is none. It
// fails until every witness has had its chance to say that the payment landed.
func (e Evidence) consultedWitness() (*NodeReport, error) {
	s, witness := e.Payment, e.Witness
	noted := s.Signed.Witness
	switch {
	case noted == "":
	case noted == e.Node.Host: // the witness of the signing is now our own node
		if err := e.Node.hasAnswered(s); err != nil {
			return nil, err
		}
	case witness == nil || witness.Host != noted && noted != UnnamedWitness:
		return nil, cannotProve(NeedWitness, "it was signed with %s as its witness, which must agree", noted)
	}
	if witness == nil {
		return nil, nil
	}
	err := witness.hasAnswered(s)
	if needOf(err) == NeedSigningNode {
		err = unprovable{err, NeedWitness}
	}
	if err != nil {
		return nil, fmt.Errorf("the witness node: %w", err)
	}
	return witness, nil
}

// hasAnswered succeeds if a node has said all that it can about the payment, since the expiry.
func (r NodeReport) hasAnswered(s State) error {
	if err := r.serves(s.Asked.Network); err != nil {
		return err
	}
	if s.Signed.Sponsored() && errors.Is(r.Trouble, ErrNoListing) { // it has no way to look
		return nil
	}
	return r.denies(s)
}

// denies succeeds if the node said, from past the expiry, that it does not know the payment.
func (r NodeReport) denies(s State) error {
	switch {
	case !s.Signed.Outlived(r.Horizon):
		return r.missing(errors.New("it has not passed the expiry yet"))
	case r.Lookup == nil:
		return r.missing(errors.New("the node has not said that it does not know the payment"))
	case r.Lookup.NodeSlot < s.Signed.deadSlot(r.Horizon):
		return r.missing(errors.New("the node that answered is behind the final chain"))
	default:
		return nil
	}
}

// rulesOut succeeds if one node's answers prove the expiry.
func (r NodeReport) rulesOut(s State) error {
	if errors.Is(r.Trouble, ErrNoListing) {
		return cannotProve(NeedHistory, "%w", r.Trouble)
	}
	if err := r.denies(s); err != nil {
		return err
	}
	if r.Statement == nil {
		return r.missing(errors.New("the token account's transactions have not been listed"))
	}
	if err := r.Statement.rulesOut(s, s.Signed.deadSlot(r.Horizon)); err != nil {
		return r.missing(err)
	}
	if r.Veto != nil {
		return r.missing(cannotProve(NeedHistory, "%w, which none of the token account's transactions explains", r.Veto))
	}
	return nil
}
