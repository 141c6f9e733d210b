package policy

import (
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/roles"
	"github.com/pinbuy/pinbuy/internal/text"
)

// A Seat is one signature that a purchase needs: that of one role, as a reviewer or as the approver.
type Seat struct {
	Role  roles.RoleID `json:"role"`
	Phase roles.Phase  `json:"phase"` // review or approval
}

func seats(bundle *roles.Bundle) (all []Seat) {
	route, _ := bundle.Route(roles.Purchase)
	for _, role := range route.Reviewers {
		all = append(all, Seat{role, roles.Review})
	}
	for _, role := range route.Approvers() {
		all = append(all, Seat{role, roles.Approval})
	}
	return all
}

// Decision returns ARC's term in this seat for yes or for no.
func (s Seat) Decision(yes bool) roles.Decision {
	switch {
	case s.Phase == roles.Review && yes:
		return roles.Pass
	case s.Phase == roles.Review:
		return roles.Blocked
	case yes:
		return roles.Approved
	default:
		return roles.Denied
	}
}

// A Ballot is one role's decision about one subject.
type Ballot struct {
	Subject  roles.Digest   `json:"subject_digest"`
	Role     roles.RoleID   `json:"role"`
	Decision roles.Decision `json:"decision"`
}

// Statement returns the text that is signed. Its first line keeps it from being
// a transaction or an HTTP signature base.
func (b Ballot) Statement() string {
	return fmt.Sprintf("pinbuy approval 1\nsubject: %s\nrole: %s\ndecision: %s", b.Subject, b.Role, b.Decision)
}

func (b Ballot) yes() bool { return b.Decision == roles.Pass || b.Decision == roles.Approved }

// seat returns the zero Seat, which no route has, for a word that decides nothing.
func (b Ballot) seat() Seat {
	switch b.Decision {
	case roles.Pass, roles.Blocked:
		return Seat{b.Role, roles.Review}
	case roles.Approved, roles.Denied:
		return Seat{b.Role, roles.Approval}
	default:
		return Seat{}
	}
}

// A VoteSigner holds a reviewer's or an approver's key, as wallet.Key does.
type VoteSigner interface {
	Address() solana.PublicKey
	SignDecision(statement string) (solana.Signature, error)
}

// Sign turns the ballot into a vote.
func (b Ballot) Sign(signer VoteSigner) (Vote, error) {
	signature, err := signer.SignDecision(b.Statement())
	return Vote{b, roles.KeyAt(signer.Address()), signature}, err
}

// A Vote is a signed ballot.
type Vote struct {
	Ballot
	Key       roles.Key        `json:"key"`
	Signature solana.Signature `json:"signature"`
}

// check refuses a vote that could not count on c beside the others, whichever
// keys hold the roles.
func (v Vote) check(c Case, others []Vote) error {
	address, err := text.Address(string(v.Key))
	twice := slices.IndexFunc(others, func(o Vote) bool { return o.Key == v.Key && o.seat() != v.seat() })
	switch {
	case v.Subject != c.Digest:
		return refusal("a decision on "+string(c.Digest), "one on another subject",
			"the purchase has changed since it was shown; look at it again")
	case err != nil || !v.Signature.Verify(address, []byte(v.Statement())):
		return refusal("a signature by "+string(v.Key), "one that does not verify",
			"sign the statement for this subject, role and decision")
	case twice >= 0 && v.yes():
		return refusal("a key that has not signed", fmt.Sprintf("%s, which signed as %s", v.Key, others[twice].Role),
			"one key counts once, whatever roles it holds; another key must sign as %s", v.Role)
	}
	return c.Subject.independent(v.Key)
}

// independent refuses the keys that would be approving their own spending.
func (p Purchase) independent(key roles.Key) error {
	const (
		asked = "a key that neither asks nor pays"
		note  = "nobody decides on their own purchase; use another key of the role"
	)
	switch key {
	case p.Requester:
		return refusal(asked, "the requester's, "+string(key), note)
	case roles.KeyAt(p.Pin.Buyer):
		return refusal(asked, "the wallet's, "+string(key), note)
	default:
		return nil
	}
}
