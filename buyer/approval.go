package buyer

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/policy/approval"
	"github.com/pinbuy/pinbuy/pin"
)

// A standing is what the roles say of a request at one moment.
type standing struct {
	policy    *approval.Policy // nil if no bundle is configured
	requester approval.Key
	latest    approval.Case
}

// admit refuses a request that was denied or is out of scope. It reads the
// bundle each time, so that an edit binds a running server too.
func (r *run) admit() (s standing, err error) {
	if s.policy, err = r.settings.Roles.Policy(); err != nil {
		return s, err
	}
	// Only a retry can have a case. Its denial outlives even the bundle.
	if s.policy != nil || r.record.Attempt > 1 {
		if s.latest, err = r.journal.Case(r.record.Key); err != nil {
			return s, err
		}
	}
	if err := s.latest.Denial(); err != nil {
		r.record.Approval = &s.latest
		return s, err
	}
	if s.policy == nil {
		return s, nil
	}
	asked := r.record.Asked
	s.requester = approval.Address(asked.Buyer)
	if agent, _ := r.agent(r.req.Agent); r.req.Agent != "" {
		if s.requester, err = approval.ParseKey(string(agent.KeyID)); err != nil {
			return s, fmt.Errorf("config.toml: the keyid of agent %s: %w", agent.Name, err)
		}
	}
	return s, s.policy.Admit(s.requester, asked.Network, asked.Store)
}

func (s standing) purchase(r journal.Record) approval.Purchase {
	return approval.Purchase{Request: r.Key.String(), Requester: s.requester, Pin: *r.Pin}
}

// seekApproval brings the request's case in line with the new pin, and says who
// must still sign. It returns "" if the attempt may go on.
func (r *run) seekApproval(s standing) (awaiting string, err error) {
	if s.policy == nil {
		return "", nil
	}
	// The check will refuse a pin over its budget, so nobody is asked about one.
	total, fits := r.record.Pin.TotalRaw()
	needed := fits && total <= r.record.Pin.BudgetRaw && s.policy.Needs(*r.record.Pin)
	purchase, now := s.purchase(r.record), time.Now()
	if needed && r.req.DryRun && s.policy.Permit(s.latest, purchase, now) != nil {
		r.warn("a total of %d is above approval_above, so a real run would await approval", total)
	}
	if r.req.DryRun || !needed && !s.latest.Exists() {
		return "", nil
	}
	var void string
	c, err := r.journal.Revise(r.record.Key, s.policy.Bundle, func(c approval.Case) (approval.Case, error) {
		if !needed {
			return approval.Case{}, nil // or its votes would revive if the price came back
		}
		stale, isStale := errors.AsType[*pin.Refusal](s.policy.Current(c, purchase, now))
		if !isStale {
			return c, nil
		}
		if len(c.Votes) > 0 {
			void = fmt.Sprintf("; the earlier approval is %s", stale.Found)
		}
		return s.policy.Open(purchase, strings.ToLower(rand.Text()), now)
	})
	if err != nil || !needed || len(s.policy.Missing(c)) == 0 {
		return "", err
	}
	r.record.Approval = &c
	return s.policy.Status(c) + void, nil
}

// permit is the last word before the signer, whichever signer it is. It trusts
// nothing that was decided earlier: the bundle, the votes and the time may all
// have changed while the bytes were prepared.
func (r *run) permit() error {
	if r.settings.Roles.Bundle == "" {
		return nil
	}
	s, err := r.admit()
	if err != nil || !s.policy.Needs(*r.record.Pin) {
		return err
	}
	if err := s.policy.Permit(s.latest, s.purchase(r.record), time.Now()); err != nil {
		return err
	}
	r.record.Approval = &s.latest // the journal's Commit spends it
	return nil
}

// withVotes brings an outcome that awaits approval up to date, so that whoever
// polls it learns of a vote.
func (b *Buyer) withVotes(record journal.Record) (Outcome, error) {
	if record.End == nil || Kind(record.End.Kind) != AwaitingApproval {
		return outcomeOf(record), nil
	}
	c, err := b.journal.Case(record.Key)
	if err != nil {
		return Outcome{}, err
	}
	if denial, denied := errors.AsType[*pin.Refusal](c.Denial()); denied {
		record.End = &journal.End{Kind: string(Refused), Mismatches: []pin.Refusal{*denial}}
	} else if policy, _ := b.settings.Roles.Policy(); policy != nil { // a broken policy is Buy's to report
		record.End.Detail = policy.Status(c)
		if stale, isStale := errors.AsType[*pin.Refusal](policy.Current(c, c.Subject.Purchase, time.Now())); isStale {
			record.End.Detail = fmt.Sprintf("its call for approval is %s; %s", stale.Found, stale.Note)
		}
	}
	return outcomeOf(record), nil
}
