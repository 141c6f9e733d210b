// Package policy is the operator's rules for a payment on any rail: who may ask,
// which sellers, how much, whose approval, and the freeze.
//
//	policy.go    what the engine asks, before the pin and before the signature
//	allow.go     which sellers may be paid
//	budget.go    the cap on one purchase, and the daily limits
//	freeze.go    the switch that stops all new payments
//	approval.go  when a purchase waits for people; roles.go says whose votes count
//	case.go      what they vote on, and vote.go, what they sign
//	content.go   the query and body that they are shown
//	desk.go      where they see what waits, and vote
package policy

import (
	"context"
	"fmt"
	"slices"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/text"
)

// A Request is what the rules need to know of a request, besides its state.
type Request struct {
	Agent  string // empty for the operator
	DryRun bool

	// The operator's cap for this run, in raw units or in whole tokens.
	BudgetRaw *uint64
	Budget    string
	// LowerRaw is the requester's own cap, which can only lower the others.
	LowerRaw *uint64
}

// A Policy applies the rules to one request. It is a payment.Policy.
type Policy struct {
	caller   context.Context // bounds the waits for the journal
	journal  *journal.Journal
	req      Request
	opened   config.Settings // as the process first read them
	settings config.Settings // as they are now
	agent    config.Agent    // zero for the operator
	asked    payment.Asked   // zero until the request has been screened
	content  Content
}

// New reads the rules as config.toml now has them, so that an edit holds from
// the next request of a running process.
func New(ctx context.Context, settings config.Settings, j *journal.Journal, req Request) (*Policy, error) {
	p := &Policy{caller: ctx, journal: j, req: req, opened: settings}
	return p, p.reload()
}

func (p *Policy) reload() error {
	settings, err := p.opened.Reload()
	if err != nil {
		return err
	}
	p.settings = settings
	if p.req.Agent == "" {
		return nil
	}
	i := slices.IndexFunc(settings.Agents, func(a config.Agent) bool { return string(a.Name) == p.req.Agent })
	if i < 0 {
		unknown := fmt.Errorf("no agent is named %s", text.Quote(p.req.Agent))
		return text.WithRemedy(unknown, "add it to config.toml as an [[agent]]")
	}
	p.agent = settings.Agents[i]
	return nil
}

// Screen stops a request as soon as it is clear that Permit would, and calls for
// approval of a pin that needs it.
func (p *Policy) Screen(t *payment.Trace, s payment.State) error {
	status, err := p.admit(t, s)
	if err != nil || s.Pin == nil {
		return err
	}
	p.explainBudget(t, *s.Pin)
	return p.callForApproval(t, s, status)
}

// Permit is the last decision before the signer. It trusts nothing that was decided
// earlier: the settings, the votes and the time may all have changed since.
func (p *Policy) Permit(t *payment.Trace, s payment.State) (payment.Permit, error) {
	if err := p.reload(); err != nil {
		return payment.Permit{}, err
	}
	status, err := p.admit(t, s)
	if err != nil {
		return payment.Permit{}, err
	}
	if err := p.withinBudget(*s.Pin); err != nil {
		return payment.Permit{}, err
	}
	useApproval, err := p.requireApproval(t, s, status)
	if err != nil {
		return payment.Permit{}, err
	}
	confirm := func(documents payment.Documents, s payment.State) error {
		if err := checkFreeze(p.settings.Home); err != nil {
			return err
		}
		return useApproval(documents, s)
	}
	return payment.Permit{Limits: p.Limits(s.Asked.Mint), Confirm: confirm}, nil
}

// admit applies the rules that do not depend on the amount.
func (p *Policy) admit(t *payment.Trace, s payment.State) (roleStatus, error) {
	p.asked = s.Asked
	if err := checkFreeze(p.settings.Home); err != nil {
		return roleStatus{}, err
	}
	if err := p.allowSeller(s); err != nil {
		return roleStatus{}, err
	}
	return p.checkRoles(t, s)
}
