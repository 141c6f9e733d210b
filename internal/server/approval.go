package server

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

const approvalRefused Reason = "approval_refused"

// A sentVote is a vote without its key, which is the one that signed the
// request. It has a signature of its own because an audit must be able to verify
// it long after the request is gone.
type sentVote struct {
	policy.Ballot
	Signature string `json:"signature"`
}

func (c *call) question(name string, id identity) (policy.Question, error) {
	if err := c.configured(); err != nil { // the edit may have taken a role away
		return policy.Question{}, err
	}
	question, err := policy.NewDesk(c.settings).Question(name, id.voter())
	return question, approvalProblem(err)
}

// vote reads the vote in the body.
func (c *call) vote(name string, id identity) (policy.Vote, error) {
	sent, badBody := read[sentVote](c.body)
	signature, badSignature := text.Signature(sent.Signature)
	if badBody == nil && badSignature == nil {
		return policy.Vote{Ballot: sent.Ballot, Key: id.voter(), Signature: signature}, c.configured()
	}
	// A mended body would not help a caller who has no say, or the wrong id.
	question, err := c.question(name, id)
	if err != nil {
		return policy.Vote{}, err
	}
	yes := policy.Ballot{Subject: question.Digest, Role: question.Seat.Role, Decision: question.Seat.Decision(true)}
	return policy.Vote{}, invalid(`send exactly subject_digest, role, decision (%s or %s) and signature, as "buyer approve --url" does. `+
		"The signature is Ed25519, in base58; for a yes to the subject that GET now shows, it is of %q",
		yes.Decision, question.Seat.Decision(false), yes.Statement())
}

func (*HTTP) permitQuestion(id identity, r *http.Request) error {
	_, err := callOf(r.Context()).question(r.PathValue("id"), id)
	return ifForbidden(err)
}

func (*HTTP) permitVote(id identity, r *http.Request) error {
	c, name := callOf(r.Context()), r.PathValue("id")
	vote, err := c.vote(name, id)
	if err == nil {
		err = approvalProblem(policy.NewDesk(c.settings).Check(name, vote))
	}
	return ifForbidden(err)
}

func (*HTTP) permitVoter(id identity, r *http.Request) error {
	return ifForbidden(approvalProblem(policy.NewDesk(callOf(r.Context()).settings).Decides(id.voter())))
}

// ifForbidden leaves any other problem to the route, after the nonce is spent.
func ifForbidden(err error) error {
	if p, ok := errors.AsType[*Problem](err); ok && p.Status == http.StatusForbidden {
		return p
	}
	return nil
}

// Approvals is the list of what waits.
type Approvals struct {
	Waiting []policy.Waiting `json:"approvals"`
}

func (*HTTP) getApprovals(w http.ResponseWriter, r *http.Request) error {
	c := callOf(r.Context())
	d := policy.NewDesk(c.settings)
	if err := c.configured(); err != nil {
		return err
	}
	if err := d.Decides(c.voter()); err != nil {
		return approvalProblem(err)
	}
	waiting, err := d.Waiting()
	if err != nil {
		return approvalProblem(err)
	}
	return reply(w, Approvals{waiting})
}

func (*HTTP) getApproval(w http.ResponseWriter, r *http.Request) error {
	c := callOf(r.Context())
	question, err := c.question(r.PathValue("id"), c.identity)
	if err != nil {
		return err
	}
	return reply(w, question)
}

func (*HTTP) postApproval(w http.ResponseWriter, r *http.Request) error {
	c, name := callOf(r.Context()), r.PathValue("id")
	vote, err := c.vote(name, c.identity)
	if err != nil {
		return err
	}
	tally, err := policy.NewDesk(c.settings).Decide(name, vote)
	if err != nil {
		return approvalProblem(err)
	}
	c.note("decision", fmt.Sprint(vote.Role, " ", vote.Decision))
	return reply(w, tally)
}

func approvalProblem(err error) error {
	if refusal, ok := errors.AsType[*pin.Refusal](err); ok {
		return problem(http.StatusForbidden, approvalRefused,
			"asked %s, found %s; %s", refusal.Asked, refusal.Found, refusal.Advice())
	}
	if errors.Is(err, policy.ErrNoCase) || errors.Is(err, policy.ErrNoRoles) {
		return problem(http.StatusNotFound, "not_found", "%v", err)
	}
	return err
}
