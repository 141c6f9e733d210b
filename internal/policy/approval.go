package policy

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/roles"
	"github.com/pinbuy/pinbuy/pin"
)

// A roleStatus is what the roles say of a request at one moment.
type roleStatus struct {
	rules     *Roles // nil if no bundle is configured
	requester roles.Key
	latest    Case
}

// ShowApprovers gives the policy the query and body that the request pays for.
func (p *Policy) ShowApprovers(query string, body, salt []byte) {
	p.content = Content{Query: strings.ToValidUTF8(query, "\ufffd"), Body: body, Salt: salt}
}

func (p *Policy) purchase(s payment.State, status roleStatus) Purchase {
	return Purchase{Request: s.Key.String(), Requester: status.requester, Pin: *s.Pin, ContentDigest: p.content.digest()}
}

// checkRoles refuses a request that was denied or is out of scope. It reads the
// bundle each time, so that an edit binds a running server too.
func (p *Policy) checkRoles(t *payment.Trace, s payment.State) (status roleStatus, err error) {
	status.rules, err = LoadRoles(p.settings.Roles)
	if err != nil {
		return status, err
	}
	// Only a retry can have a case. Its denial holds even if the bundle is gone.
	if status.rules != nil || s.Attempt > 1 {
		status.latest, err = CasesIn(p.journal).Latest(p.caller, s.Key)
		if err != nil {
			return status, err
		}
	}
	if denial := status.latest.Denial(); denial != nil {
		return status, errors.Join(denial, recordCase(t, status.latest))
	}
	if status.rules == nil {
		return status, nil
	}
	status.requester = roles.KeyAt(s.Asked.Buyer)
	if p.req.Agent != "" {
		status.requester, err = p.agent.Requester()
		if err != nil {
			return status, err
		}
	}
	return status, status.rules.Admit(status.requester, s.Asked.Network, s.Asked.Seller)
}

// recordCase puts a case in the attempt's story, for the audit.
func recordCase(t *payment.Trace, c Case) error {
	record, err := json.Marshal(c)
	t.Approval(record)
	return err
}

// callForApproval brings the request's case in line with the new pin, and stops
// the attempt while somebody must still sign.
func (p *Policy) callForApproval(t *payment.Trace, s payment.State, status roleStatus) error {
	ForgetExpired(p.settings.Home)
	if status.rules == nil {
		return nil
	}
	// Nobody is asked about a pin that could never be paid. The check refuses one
	// over its budget.
	total, fits := s.Pin.TotalRaw()
	if !fits || total > s.Pin.BudgetRaw || !status.rules.Needs(*s.Pin) {
		return p.dropCase(s, status)
	}
	if err := p.couldEverFit(s); err != nil {
		return err
	}
	if !p.req.DryRun {
		return p.awaitVotes(t, s, status)
	}
	if status.rules.Permit(status.latest, p.purchase(s, status), time.Now()) != nil {
		t.Warn("a total of %d is above approval_above, so a real run would await approval", total)
	}
	return nil
}

// couldEverFit refuses a total that is above a whole daily limit.
func (p *Policy) couldEverFit(s payment.State) error {
	for _, limit := range p.Limits(s.Asked.Mint) {
		if s.TotalRaw() <= limit.TotalRaw {
			continue
		}
		usage, err := p.journal.Usage(p.caller, limit.Scope, time.Time{})
		if err != nil {
			return err
		}
		return &payment.OverError{DailyLimit: limit, Usage: usage, AmountRaw: s.TotalRaw()}
	}
	return nil
}

// dropCase removes the case of a request that no longer needs one. Its votes
// would otherwise count again if the price came back.
func (p *Policy) dropCase(s payment.State, status roleStatus) error {
	if p.req.DryRun || !status.latest.Exists() {
		return nil
	}
	contentsOf(p.settings.Home).forget(status.latest)
	_, err := CasesIn(p.journal).Revise(p.caller, s.Key, status.rules.Bundle, func(Case) (Case, error) { return Case{}, nil })
	return err
}

// awaitVotes opens a case unless the request has a current one, and stops the
// attempt unless that has every vote.
func (p *Policy) awaitVotes(t *payment.Trace, s payment.State, status roleStatus) error {
	rules, purchase, now := status.rules, p.purchase(s, status), time.Now()
	contents := contentsOf(p.settings.Home)
	if rules.Current(status.latest, purchase, now) != nil {
		contents.forget(status.latest)
		if err := contents.checkRoom(purchase.Requester, p.content); err != nil {
			return err
		}
	}
	var voided string
	c, err := CasesIn(p.journal).Revise(p.caller, s.Key, rules.Bundle, func(c Case) (Case, error) {
		stale, isStale := errors.AsType[*pin.Refusal](rules.Current(c, purchase, now))
		if !isStale {
			return c, nil
		}
		if len(c.Votes) > 0 {
			voided = fmt.Sprintf("; the earlier approval is %s", stale.Found)
		}
		return rules.Open(purchase, strings.ToLower(rand.Text()), now)
	})
	if err != nil {
		return err
	}
	if len(rules.Missing(c)) == 0 {
		contents.forget(c)
		return nil
	}
	if err := errors.Join(contents.keep(c, p.content), recordCase(t, c)); err != nil {
		return err
	}
	p.forgetIfDecided(s.Key, rules, c)
	return &payment.Stop{Kind: payment.AwaitingApproval, Detail: rules.Status(c) + voided}
}

// forgetIfDecided covers a last vote that came between reading a case and saving its
// content: the voter found nothing to remove. If the journal cannot be read, the
// content goes when the case expires.
func (p *Policy) forgetIfDecided(key payment.Key, rules *Roles, c Case) {
	if c.Subject.ContentDigest == "" {
		return
	}
	latest, err := CasesIn(p.journal).Latest(p.caller, key)
	if err == nil && (latest.Digest != c.Digest || latest.Denial() != nil || len(rules.Missing(latest)) == 0) {
		contentsOf(p.settings.Home).forget(c)
	}
}

// requireApproval refuses a pin that lacks an approval which it needs. What it
// returns uses the approval up, in the commit of the signed bytes.
func (p *Policy) requireApproval(t *payment.Trace, s payment.State, status roleStatus) (payment.Confirm, error) {
	if p.req.DryRun || status.rules == nil || !status.rules.Needs(*s.Pin) {
		return useUp(Case{}), nil
	}
	if err := status.rules.Permit(status.latest, p.purchase(s, status), time.Now()); err != nil {
		return nil, err
	}
	return useUp(status.latest), recordCase(t, status.latest)
}
