// Package policy is the operator's rules for a payment on any rail: who may ask,
// which sellers, how much, whose approval, and the freeze. The engine asks it
// once between the check and the signature.
package policy

import (
	"cmp"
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
	held     string          // why the budget is lower than was asked, if it is
}

// New reads the rules as config.toml now has them, so that an edit holds from
// the next request of a running process.
func New(ctx context.Context, settings config.Settings, j *journal.Journal, req Request) (*Policy, error) {
	g := &Policy{caller: ctx, journal: j, req: req, opened: settings}
	return g, g.reload()
}

func (g *Policy) reload() error {
	settings, err := g.opened.Reload()
	if err != nil {
		return err
	}
	g.settings = settings
	i := slices.IndexFunc(settings.Agents, func(a config.Agent) bool { return string(a.Name) == g.req.Agent })
	if i >= 0 {
		g.agent = settings.Agents[i]
	} else if g.req.Agent != "" {
		return fmt.Errorf("no agent is named %s; add it to config.toml as an [[agent]]", text.Quote(g.req.Agent))
	}
	return nil
}

// Screen stops a request as soon as it is clear that Permit would, and calls for
// approval of a pin that needs it.
func (g *Policy) Screen(t *payment.Trace, s payment.State) error {
	roles, err := g.admit(t, s)
	if err != nil || s.Pin == nil {
		return err
	}
	if g.held != "" {
		t.Warn("%s", g.held)
	}
	return g.callForApproval(t, s, roles)
}

// Permit is the last word before the signer. It trusts nothing that was decided
// earlier: the settings, the votes and the time may all have changed since.
func (g *Policy) Permit(t *payment.Trace, s payment.State) (payment.Permit, error) {
	if err := g.reload(); err != nil {
		return payment.Permit{}, err
	}
	roles, err := g.admit(t, s)
	if err != nil {
		return payment.Permit{}, err
	}
	if err := g.withinBudget(*s.Pin); err != nil {
		return payment.Permit{}, err
	}
	spend, err := g.approved(t, s, roles)
	return payment.Permit{Limits: g.Limits(s.Asked.Mint), Confirm: func(documents payment.Documents, s payment.State) error {
		return cmp.Or(checkFreeze(g.settings.Home), spend(documents, s))
	}}, err
}

// admit applies the rules that do not depend on the amount.
func (g *Policy) admit(t *payment.Trace, s payment.State) (standing, error) {
	if err := cmp.Or(checkFreeze(g.settings.Home), g.allowSeller(s)); err != nil {
		return standing{}, err
	}
	return g.standing(t, s)
}
