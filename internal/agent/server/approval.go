package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/policy/approval"
	"github.com/pinbuy/pinbuy/internal/policy/approval/desk"
	"github.com/pinbuy/pinbuy/pin"
)

const approvalRefused Reason = "approval_refused"

// A sentVote is a vote without its key, which is the one that signed the
// request. It has a signature of its own because an audit must be able to verify
// it long after the request is gone.
type sentVote struct {
	approval.Ballot
	Signature string `json:"signature"`
}

func (h *HTTP) getApproval(w http.ResponseWriter, r *http.Request) error {
	docket, err := h.desk.Docket(r.PathValue("id"), approval.KeyOf(callOf(r.Context()).key))
	if err != nil {
		return approvalProblem(err)
	}
	return reply(w, docket)
}

func (h *HTTP) postApproval(w http.ResponseWriter, r *http.Request) error {
	c, name := callOf(r.Context()), r.PathValue("id")
	key := approval.KeyOf(c.key)
	sent, badBody := h.votes.read(c.body)
	signature, badSignature := solana.SignatureFromBase58(sent.Signature)
	if badBody != nil || badSignature != nil {
		// A mended body would not help a caller who has no say, or the wrong id.
		docket, err := h.desk.Docket(name, key)
		if err != nil {
			return approvalProblem(err)
		}
		yes := approval.Ballot{Subject: docket.Digest, Role: docket.Seat.Role, Decision: docket.Seat.Decision(true)}
		return invalid(`send exactly subject_digest, role, decision (%s or %s) and signature, as "buyer approve --url" does. `+
			"The signature is Ed25519, in base58; for a yes to the subject that GET now shows, it is of %q",
			yes.Decision, docket.Seat.Decision(false), yes.Statement())
	}
	tally, err := h.desk.Decide(name, approval.Vote{Ballot: sent.Ballot, Key: key, Signature: signature})
	if err != nil {
		return approvalProblem(err)
	}
	c.note("decision", fmt.Sprint(sent.Role, " ", sent.Decision))
	return reply(w, tally)
}

func approvalProblem(err error) error {
	if refusal, ok := errors.AsType[*pin.Refusal](err); ok {
		return problem(http.StatusForbidden, approvalRefused, "asked %s, found %s; %s", refusal.Asked, refusal.Found, refusal.Note)
	}
	if errors.Is(err, desk.ErrNoCase) || errors.Is(err, desk.ErrNoRoles) {
		return problem(http.StatusNotFound, "not_found", "%v", err)
	}
	return err
}

// Docket asks what the client's key may decide about the request ID or AGENT/ID.
// Here and in Decide, what the roles forbid is a *pin.Refusal.
func (c *Client) Docket(ctx context.Context, name string) (desk.Docket, error) {
	return sendApproval[desk.Docket](ctx, c, http.MethodGet, name, nil)
}

// Decide sends a vote by the client's key. Sending it again does no harm.
func (c *Client) Decide(ctx context.Context, name string, v approval.Vote) (desk.Tally, error) {
	body, err := json.Marshal(sentVote{v.Ballot, v.Signature.String()})
	if err != nil {
		return desk.Tally{}, err
	}
	return sendApproval[desk.Tally](ctx, c, http.MethodPost, name, body)
}

func sendApproval[T any](ctx context.Context, c *Client, method, name string, body []byte) (T, error) {
	answer, err := send[T](ctx, c, method, "/v1/purchases/"+url.PathEscape(name)+"/approval", body)
	if p, ok := errors.AsType[*Problem](err); ok && p.Reason == approvalRefused {
		err = &pin.Refusal{Field: pin.FieldApproval, Where: pin.InSigner, Note: p.Detail}
	}
	return answer, err
}
