package policy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pinbuy/pinbuy/internal/roles"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// A Roles is a bundle, tied to keys. What its methods forbid is a *pin.Refusal
// on approval; any other error is a fault in the policy.
type Roles struct {
	Bundle   *roles.Bundle
	Keys     map[roles.RoleID][]roles.Key
	AboveRaw uint64        // a total above this needs approval
	Expiry   time.Duration // of a call for approval
}

// Check finds what would keep the policy from being enforced as it was meant.
func (p Roles) Check() error {
	if _, routed := p.Bundle.Route(roles.Purchase); !routed {
		return fmt.Errorf("the bundle has no route for the task type %q; `buyer roles init FILE` writes one to copy", roles.Purchase)
	}
	for _, role := range slices.Sorted(maps.Keys(p.Keys)) {
		if !p.Bundle.Has(role) {
			return fmt.Errorf("[roles.keys] names the role %s, which the bundle lacks; use the id of one of its roles", text.Quote(string(role)))
		}
	}
	for _, seat := range seats(p.Bundle) {
		for _, key := range p.Keys[seat.Role] {
			if _, err := key.On(pin.Mainnet); err != nil {
				return fmt.Errorf("[roles.keys] gives %s the key %s; reviews and approvals need Solana keys", seat.Role, key)
			}
		}
	}
	return nil
}

// Admit refuses a purchase at a store unless one of the requester's roles and
// every executor covers it.
func (p Roles) Admit(requester roles.Key, network pin.Network, store string) error {
	task := Subject{Purchase: Purchase{Pin: pin.Pin{Network: network, Store: store}}}.Task()
	var held []string
	covered := false
	for role, keys := range p.Keys {
		if slices.Contains(keys, requester) {
			covered = covered || p.Bundle.Covers(role, task.Scope())
			held = append(held, fmt.Sprint(role, " ", p.Bundle.Scopes(role)))
		}
	}
	slices.Sort(held)
	asked := "a role that covers " + text.Line(string(task.Scope()))
	switch {
	case held == nil:
		return refusal(asked, "no role", "add the requester's key %s to a role under [roles.keys] in config.toml", requester)
	case !covered:
		return refusal(asked, strings.Join(held, ", "), "choose another store, or add the scope to an active role of %s in the bundle", requester)
	}
	err := p.Bundle.CheckTask(task)
	if problems, ok := errors.AsType[roles.Problems](err); ok && problems[0].Path == "task/inputs/scope" {
		return refusal(asked, "an executor that does not", "%s; add the scope to that role in the bundle", problems[0].Message)
	} else if err != nil {
		return fmt.Errorf("the role bundle cannot route a purchase, whose only input is scope: %w", err)
	}
	return nil
}

// Needs reports whether a pin needs reviews and approval.
func (p Roles) Needs(purchase pin.Pin) bool {
	total, fits := purchase.TotalRaw()
	return !fits || total > p.AboveRaw
}

// Open calls for approval of a purchase. The nonce is a fresh ARC id.
func (p Roles) Open(purchase Purchase, nonce string, now time.Time) (Case, error) {
	subject := Subject{purchase, nonce, now.Add(p.Expiry).UTC().Truncate(time.Second)}
	digest, err := subject.Digest(p.Bundle)
	return Case{Subject: subject, Digest: digest, Bundle: p.Bundle.Digest()}, err
}

// Current refuses unless c is live, and is about this purchase under today's bundle.
func (p Roles) Current(c Case, purchase Purchase, now time.Time) error {
	if err := c.Live(now); err != nil {
		return err
	}
	// A subject that the bundle now rejects has no digest, and so differs too.
	if today, _ := (Subject{purchase, c.Subject.Nonce, c.Subject.Expires}).Digest(p.Bundle); today == c.Digest {
		return nil
	}
	other := "request or requester"
	if c.Bundle != p.Bundle.Digest() {
		other = "role bundle"
	} else if c.Subject.Pin != purchase.Pin {
		other = "pin"
	}
	return refusal("an approval of this purchase", "one for another "+other, askAgain)
}

// Missing returns the seats for which c has no yes that counts today.
func (p Roles) Missing(c Case) []Seat {
	counted := p.counted(c)
	return slices.DeleteFunc(seats(p.Bundle), func(s Seat) bool { return filled(s, counted) })
}

func filled(s Seat, votes []Vote) bool {
	return slices.ContainsFunc(votes, func(v Vote) bool { return v.yes() && v.seat() == s })
}

// counted verifies every vote afresh, so a key that has lost its role has lost its votes.
func (p Roles) counted(c Case) (votes []Vote) {
	for _, v := range c.Votes {
		if slices.Contains(p.held(v.Key), v.seat()) && v.check(c, votes) == nil {
			votes = append(votes, v)
		}
	}
	return votes
}

func (p Roles) held(key roles.Key) []Seat {
	return slices.DeleteFunc(seats(p.Bundle), func(s Seat) bool { return !slices.Contains(p.Keys[s.Role], key) })
}

// Permit refuses unless c allows the wallet to sign the purchase now.
func (p Roles) Permit(c Case, purchase Purchase, now time.Time) error {
	if err := p.Current(c, purchase, now); err != nil {
		return err
	}
	if len(p.Missing(c)) > 0 {
		return refusal("every review and approval", "too few", "%s", p.Status(c))
	}
	return nil
}

// Status says who must still sign a live case, and until when.
func (p Roles) Status(c Case) string {
	var names []string
	for _, seat := range p.Missing(c) {
		name := string(seat.Role)
		if !slices.ContainsFunc(p.Keys[seat.Role], func(k roles.Key) bool { return c.Subject.independent(k) == nil }) {
			name += " (to which [roles.keys] gives no key that neither asks nor pays)"
		}
		names = append(names, name)
	}
	if names == nil {
		return "every role has signed; run the request again under its id before " + c.Subject.deadline()
	}
	return fmt.Sprintf("%s must still sign, before %s", strings.Join(names, " and "), c.Subject.deadline())
}

// Decides refuses a key that holds no role that reviews or approves.
func (p Roles) Decides(key roles.Key) error {
	if len(p.held(key)) == 0 {
		return refusal("a reviewer's or an approver's key", string(key), "use a key that [roles.keys] in config.toml gives such a role")
	}
	return nil
}

// Seat returns where a key would vote on c: in a seat that is still open, if it holds one.
func (p Roles) Seat(c Case, key roles.Key) (Seat, error) {
	if err := cmp.Or(p.Decides(key), c.Subject.independent(key)); err != nil {
		return Seat{}, err
	}
	held := p.held(key)
	open := slices.DeleteFunc(p.Missing(c), func(s Seat) bool { return !slices.Contains(held, s) })
	return append(open, held...)[0], nil
}

// Add returns c with a vote in place of any earlier one for its seat. So a no
// withdraws a yes, and a colleague can free a key that is needed in its other role.
func (p Roles) Add(c Case, v Vote, now time.Time) (Case, error) {
	if err := p.Current(c, c.Subject.Purchase, now); err != nil {
		return c, err
	}
	if !slices.Contains(p.held(v.Key), v.seat()) {
		return c, refusal("a role and a decision open to "+string(v.Key), text.Line(fmt.Sprint(v.Role, " and ", v.Decision)),
			"a reviewer's key decides pass or blocked, and an approver's approved or denied")
	}
	counted := p.counted(c)
	if err := v.check(c, counted); err != nil {
		return c, err
	}
	c.Votes = append(slices.DeleteFunc(counted, func(o Vote) bool { return o.seat() == v.seat() }), v)
	return c, nil
}
