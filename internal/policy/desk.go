package policy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/roles"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
)

var (
	// ErrNoRoles means that no bundle is configured.
	ErrNoRoles = text.WithRemedy(errors.New("no role bundle is configured, so no purchase awaits approval"),
		"`buyer approvals setup --above AMOUNT` has larger purchases wait for you")
	// ErrNoCase is wrapped when a request has made no call for approval.
	ErrNoCase = errors.New("no approval was asked for")
)

// A Desk is where the reviewers and approvers of one home see what waits, and
// vote. It needs neither the wallet's key nor a network. Requests are named as
// the operator knows them: ID, or AGENT/ID. What the rules forbid is a *pin.Refusal.
type Desk struct {
	settings config.Settings
	journal  *journal.Journal
}

// NewDesk returns the desk of the settings' home.
func NewDesk(s config.Settings) *Desk { return &Desk{s, journal.New(s.Home)} }

// Callers returns the keyids under which the roles' Solana keys may sign
// requests. A key is the same on every network, so its holder need not name one.
func (d *Desk) Callers() (ids []wallet.KeyID, _ error) {
	rules, err := LoadRoles(d.settings.Roles)
	if rules == nil {
		return nil, err
	}
	for _, keys := range rules.Keys {
		for _, key := range keys {
			for _, network := range []pin.Network{pin.Sandbox, pin.Devnet, pin.Mainnet} {
				if id, err := key.On(network); err == nil {
					ids = append(ids, id)
				}
			}
		}
	}
	return ids, nil
}

// A Question is a subject as one key is asked to decide it.
type Question struct {
	Subject Subject         `json:"subject"`
	Digest  roles.Digest    `json:"subject_digest"`
	Seat    Seat            `json:"seat"`
	Votes   []Vote          `json:"votes"`
	Bundle  json.RawMessage `json:"bundle"`
	// Content is there if the subject has a content digest, and a vote is still missing.
	Content *Content `json:"content,omitempty"`
}

// Ballot returns the question's ballot for yes or for no. It works the digest out
// from the subject, so that a server cannot show one purchase and have another signed.
func (q Question) Ballot(name string, yes bool) (Ballot, error) {
	const unsigned = "so nothing was signed"
	bundle, err := roles.Parse(q.Bundle)
	if err != nil {
		return Ballot{}, fmt.Errorf("the answer holds no valid role bundle, %s: %w", unsigned, err)
	}
	digest, err := q.Subject.Digest(bundle)
	switch {
	case err != nil || digest != q.Digest || q.Subject.Request != name || !bundle.Has(q.Seat.Role):
		return Ballot{}, fmt.Errorf("the answer's pin, digest and role are not those of %s, %s; tell the server's operator",
			text.Quote(name), unsigned)
	case q.Content != nil && q.Content.digest() != q.Subject.ContentDigest:
		return Ballot{}, fmt.Errorf("the answer's query and body are not those of %s, %s; tell the server's operator",
			text.Quote(name), unsigned)
	case yes && q.Content == nil && q.Subject.ContentDigest != "":
		return Ballot{}, fmt.Errorf("the query and body of %s are no longer kept, %s; "+
			"run the request again under its id, which pays it if it is approved, and otherwise shows them again",
			text.Quote(name), unsigned)
	}
	return Ballot{Subject: digest, Role: q.Seat.Role, Decision: q.Seat.Decision(yes)}, nil
}

// Question returns what a key may decide about a request.
func (d *Desk) Question(name string, key roles.Key) (Question, error) {
	rules, c, err := d.find(name, key)
	if err != nil {
		return Question{}, err
	}
	if err := rules.Current(c, c.Subject.Purchase, time.Now()); err != nil {
		return Question{}, err
	}
	seat, err := rules.Seat(c, key)
	if err != nil {
		return Question{}, err
	}
	content, err := contentsOf(d.settings.Home).read(c)
	return Question{c.Subject, c.Digest, seat, append([]Vote{}, c.Votes...), rules.Bundle.JSON(), content}, err
}

// A Tally is how a request stands after a vote.
type Tally struct {
	Request string `json:"request"`
	Vote    Vote   `json:"vote"`
	Denied  bool   `json:"denied"`
	Missing []Seat `json:"missing"`
	Detail  string `json:"detail"`
}

// Decide records a vote.
func (d *Desk) Decide(name string, v Vote) (Tally, error) {
	rules, _, err := d.find(name, v.Key)
	if err != nil {
		return Tally{}, err
	}
	c, err := CasesIn(d.journal).addVote(context.Background(), payment.ParseKey(name), rules, v)
	if err != nil {
		return Tally{}, err
	}
	tally := Tally{name, v, c.Denial() != nil, []Seat{}, "the denial is final for this id"}
	if !tally.Denied {
		tally.Missing, tally.Detail = rules.Missing(c), rules.Status(c)
	}
	if len(tally.Missing) == 0 {
		contentsOf(d.settings.Home).forget(c)
	}
	return tally, nil
}

// Check returns what Decide would object to, and records nothing.
func (d *Desk) Check(name string, v Vote) error {
	rules, c, err := d.find(name, v.Key)
	if err == nil {
		_, err = rules.Add(c, v, time.Now())
	}
	return err
}

// Decides refuses a key that neither reviews nor approves.
func (d *Desk) Decides(key roles.Key) error {
	rules, err := d.loadRoles()
	if err != nil {
		return err
	}
	return rules.Decides(key)
}

func (d *Desk) loadRoles() (*Roles, error) {
	rules, err := LoadRoles(d.settings.Roles)
	if err == nil && rules == nil {
		err = ErrNoRoles
	}
	return rules, err
}

// find judges the key first, so that one which may not vote learns nothing of the ids in use.
func (d *Desk) find(name string, key roles.Key) (*Roles, Case, error) {
	rules, err := d.loadRoles()
	if err != nil {
		return nil, Case{}, err
	}
	if err := rules.Decides(key); err != nil {
		return nil, Case{}, err
	}
	c, err := d.caseOf(name)
	return rules, c, err
}

// caseOf never takes a bare id for an agent's, since any agent can choose any
// id. It names the candidates instead.
func (d *Desk) caseOf(name string) (Case, error) {
	c, err := CasesIn(d.journal).Latest(context.Background(), payment.ParseKey(name))
	if err != nil || c.Exists() {
		return c, err
	}
	var names []string
	for _, agent := range d.settings.Agents {
		key := payment.Key{Agent: string(agent.Name), ID: name}
		if other, _ := CasesIn(d.journal).Latest(context.Background(), key); other.Exists() {
			names = append(names, key.String())
		}
	}
	hint := "check the id, and that the total is above approval_above"
	if names != nil {
		hint = "an agent's purchase is named AGENT/ID, here " + strings.Join(names, " or ")
	}
	return c, fmt.Errorf("%w %s; %s", ErrNoCase, text.Quote(name), hint)
}

// An ApprovalHistory is the four ARC documents of a request's latest call for approval.
type ApprovalHistory struct {
	Bundle    json.RawMessage `json:"bundle"`
	Task      roles.Task      `json:"task"`
	Action    roles.Action    `json:"action"`
	Lifecycle roles.Lifecycle `json:"lifecycle"`
	Complete  bool            `json:"complete"` // it has the review and approval that the verb lifecycle demands
}

// History exports a request under the bundle that was in force for it.
func (d *Desk) History(name string) (ApprovalHistory, error) {
	c, err := d.caseOf(name)
	if err != nil {
		return ApprovalHistory{}, err
	}
	bundle, err := CasesIn(d.journal).Bundle(context.Background(), c)
	if err != nil {
		return ApprovalHistory{}, err
	}
	var spender payment.State
	if c.SpentBy != 0 {
		spender, err = d.journal.At(context.Background(), c.SpentBy)
	}
	if err != nil {
		return ApprovalHistory{}, err
	}
	var execution roles.Decision
	switch end := spender.End; {
	case end == nil || end.Abandoned:
	case end.Receipt != nil && end.Receipt.Reconciled:
		execution = roles.Succeeded
	default:
		execution = roles.Failed
	}
	h := ApprovalHistory{
		Bundle: bundle.JSON(), Task: c.Subject.Task(), Action: c.Subject.Action(),
		Lifecycle: c.Lifecycle(bundle, execution),
	}
	h.Complete = bundle.CheckLifecycle(h.Task, h.Action, h.Lifecycle) == nil
	return h, nil
}
