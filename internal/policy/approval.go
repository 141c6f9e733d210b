package policy

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/roles"
	"github.com/pinbuy/pinbuy/pin"
)

// A standing is what the roles say of a request at one moment.
type standing struct {
	policy    *Roles // nil if no bundle is configured
	requester roles.Key
	latest    Case
}

func (r standing) purchase(s payment.State) Purchase {
	return Purchase{Request: s.Key.String(), Requester: r.requester, Pin: *s.Pin}
}

// standing refuses a request that was denied or is out of scope. It reads the
// bundle each time, so that an edit binds a running server too.
func (g *Policy) standing(t *payment.Trace, s payment.State) (r standing, err error) {
	if r.policy, err = LoadRoles(g.settings.Roles); err != nil {
		return r, err
	}
	// Only a retry can have a case. Its denial outlives even the bundle.
	if r.policy != nil || s.Attempt > 1 {
		if r.latest, err = CasesIn(g.journal).Latest(g.caller, s.Key); err != nil {
			return r, err
		}
	}
	if denial := r.latest.Denial(); denial != nil {
		return r, errors.Join(denial, keep(t, r.latest))
	}
	if r.policy == nil {
		return r, nil
	}
	if r.requester = roles.KeyAt(s.Asked.Buyer); g.req.Agent != "" {
		if r.requester, err = g.agent.Requester(); err != nil {
			return r, fmt.Errorf("config.toml: agent %s: %w", g.agent.Name, err)
		}
	}
	return r, r.policy.Admit(r.requester, s.Asked.Network, s.Asked.Store)
}

// keep puts a case in the attempt's story, for the audit.
func keep(t *payment.Trace, c Case) error {
	record, err := json.Marshal(c)
	t.Approval(record)
	return err
}

// callForApproval brings the request's case in line with the new pin, and stops
// the attempt while somebody must still sign.
func (g *Policy) callForApproval(t *payment.Trace, s payment.State, r standing) error {
	if r.policy == nil {
		return nil
	}
	// Nobody is asked about a pin that could never be paid. The check refuses one
	// over its budget.
	total, fits := s.Pin.TotalRaw()
	needed := fits && total <= s.Pin.BudgetRaw && r.policy.Needs(*s.Pin)
	for _, limit := range g.Limits(s.Asked.Mint) {
		if needed && total > limit.TotalRaw {
			usages, err := g.journal.Usages(g.caller, s.Asked.Network, limit.Scope.Agent, time.Time{})
			return errors.Join(&payment.OverError{DailyLimit: limit, Usage: usages[s.Asked.Mint], AmountRaw: total}, err)
		}
	}
	purchase, now := r.purchase(s), time.Now()
	if needed && g.req.DryRun && r.policy.Permit(r.latest, purchase, now) != nil {
		t.Warn("a total of %d is above approval_above, so a real run would await approval", total)
	}
	if g.req.DryRun || !needed && !r.latest.Exists() {
		return nil
	}
	var void string
	c, err := CasesIn(g.journal).Revise(g.caller, s.Key, r.policy.Bundle, func(c Case) (Case, error) {
		if !needed {
			return Case{}, nil // or its votes would revive if the price came back
		}
		stale, isStale := errors.AsType[*pin.Refusal](r.policy.Current(c, purchase, now))
		if !isStale {
			return c, nil
		}
		if len(c.Votes) > 0 {
			void = fmt.Sprintf("; the earlier approval is %s", stale.Found)
		}
		return r.policy.Open(purchase, strings.ToLower(rand.Text()), now)
	})
	if err != nil || !needed || len(r.policy.Missing(c)) == 0 {
		return err
	}
	return errors.Join(&payment.Stop{Kind: payment.AwaitingApproval, Detail: r.policy.Status(c) + void}, keep(t, c))
}

// approved refuses a pin that lacks an approval which it needs. What it returns
// uses the approval up, in the commit of the signed bytes.
func (g *Policy) approved(t *payment.Trace, s payment.State, r standing) (payment.Confirm, error) {
	if g.req.DryRun || r.policy == nil || !r.policy.Needs(*s.Pin) {
		return Spend(Case{}), nil
	}
	if err := r.policy.Permit(r.latest, r.purchase(s), time.Now()); err != nil {
		return nil, err
	}
	return Spend(r.latest), keep(t, r.latest)
}

// LoadRoles reads the bundle as its file now stands. It is nil only if no bundle is
// configured: one that cannot be used must not pass for none.
func LoadRoles(r config.Roles) (*Roles, error) {
	if r.Bundle == "" {
		return nil, nil
	}
	set, err := r.Approvals()
	p := Roles{Keys: set.Keys, AboveRaw: set.AboveRaw, Expiry: set.Expiry}
	if err == nil {
		p.Bundle, err = roles.Load(string(r.Bundle))
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("the bundle %s is missing; put it back, or write one with `buyer roles init`", r.Bundle)
	}
	if err == nil {
		err = p.Check()
	}
	if err != nil {
		return nil, fmt.Errorf("[roles] in config.toml cannot be enforced, so nothing is bought: %w", err)
	}
	return &p, nil
}
