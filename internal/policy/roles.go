package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/roles"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// Roles are a bundle, tied to keys. What their methods forbid is a *pin.Refusal
// on approval; any other error is a fault in the set-up. The methods read no
// file, network or clock.
type Roles struct {
	Bundle   *roles.Bundle
	Keys     map[roles.RoleID][]roles.Key
	AboveRaw uint64        // a total above this needs approval
	Expiry   time.Duration // of a call for approval
}

// LoadRoles reads the bundle as its file now stands. It is nil only if no bundle is
// configured: one that cannot be used must not pass for none.
func LoadRoles(table config.Roles) (*Roles, error) {
	if table.Bundle == "" {
		return nil, nil
	}
	rules, err := readRoles(table)
	if err != nil {
		return nil, fmt.Errorf("[roles] in config.toml cannot be enforced, so nothing is bought: %w", err)
	}
	return &rules, nil
}

func readRoles(table config.Roles) (Roles, error) {
	set, err := table.Approvals()
	if err != nil {
		return Roles{}, err
	}
	bundle, err := roles.Load(string(table.Bundle))
	if errors.Is(err, fs.ErrNotExist) {
		missing := fmt.Errorf("the bundle %s is missing", table.Bundle)
		err = text.WithRemedy(missing, "put it back, or write one with `buyer roles init`")
	}
	if err != nil {
		return Roles{}, err
	}
	rules := Roles{Bundle: bundle, Keys: set.Keys, AboveRaw: set.AboveRaw, Expiry: set.Expiry}
	return rules, rules.Check()
}

// Check finds what would keep the policy from being enforced as it was meant.
func (r Roles) Check() error {
	if _, routed := r.Bundle.Route(roles.Purchase); !routed {
		unrouted := fmt.Errorf("the bundle has no route for the task type %q", roles.Purchase)
		return text.WithRemedy(unrouted, "`buyer roles init FILE` writes one to copy")
	}
	for _, role := range slices.Sorted(maps.Keys(r.Keys)) {
		if !r.Bundle.Has(role) {
			return fmt.Errorf("[roles.keys] names the role %s, which the bundle lacks; use the id of one of its roles",
				text.Quote(string(role)))
		}
	}
	for _, seat := range seats(r.Bundle) {
		for _, key := range r.Keys[seat.Role] {
			if _, err := key.On(pin.Mainnet); err != nil {
				return fmt.Errorf("[roles.keys] gives %s the key %s; reviews and approvals need Solana keys", seat.Role, key)
			}
		}
	}
	return nil
}

// Admit refuses a purchase at a store unless one of the requester's roles and
// every executor covers it.
func (r Roles) Admit(requester roles.Key, network pin.Network, store string) error {
	task := Subject{Purchase: Purchase{Pin: pin.Pin{Network: network, Store: store}}}.Task()
	var held []string
	covered := false
	for role, keys := range r.Keys {
		if slices.Contains(keys, requester) || slices.Contains(keys, roles.Anyone) {
			covered = covered || r.Bundle.Covers(role, task.Scope())
			held = append(held, fmt.Sprint(role, " ", r.Bundle.Scopes(role)))
		}
	}
	slices.Sort(held)
	outOfScope := func(found, note, remedy string) error {
		return &pin.Refusal{
			Field: pin.FieldApproval, Asked: pin.Text("a role that covers " + text.Line(string(task.Scope()))),
			Found: pin.Text(found), Where: pin.InSigner, Note: note, Remedy: remedy,
		}
	}
	switch {
	case held == nil:
		return outOfScope("no role", fmt.Sprintf("the requester %s may not ask for purchases", requester),
			fmt.Sprintf("add the requester's key %s to a role under [roles.keys] in config.toml", requester))
	case !covered:
		return outOfScope(strings.Join(held, ", "), "the requester may not buy from this seller",
			fmt.Sprintf("choose another store, or add the scope to an active role of %s in the bundle", requester))
	}
	err := r.Bundle.CheckTask(task)
	if problems, ok := errors.AsType[roles.Problems](err); ok && problems[0].Path == "task/inputs/scope" {
		return outOfScope("an executor that does not", problems[0].Message, "add the scope to that role in the bundle")
	}
	if err != nil {
		return fmt.Errorf("the role bundle cannot route a purchase, whose only input is scope: %w", err)
	}
	return nil
}

// Needs reports whether a pin needs reviews and approval.
func (r Roles) Needs(purchase pin.Pin) bool {
	total, fits := purchase.TotalRaw()
	return !fits || total > r.AboveRaw
}

// Open calls for approval of a purchase. The nonce is a fresh ARC id.
func (r Roles) Open(purchase Purchase, nonce string, now time.Time) (Case, error) {
	subject := Subject{purchase, nonce, now.Add(r.Expiry).UTC().Truncate(time.Second)}
	digest, err := subject.Digest(r.Bundle)
	return Case{Subject: subject, Digest: digest, Bundle: r.Bundle.Digest()}, err
}

// Current refuses unless c is live, and is about this purchase under today's bundle.
func (r Roles) Current(c Case, purchase Purchase, now time.Time) error {
	if err := c.Live(now); err != nil {
		return err
	}
	// A subject that the bundle now rejects has no digest, and so differs too.
	today, _ := Subject{purchase, c.Subject.Nonce, c.Subject.Expires}.Digest(r.Bundle)
	if today == c.Digest {
		return nil
	}
	other := "request or requester"
	if c.Bundle != r.Bundle.Digest() {
		other = "role bundle"
	} else if c.Subject.Pin != purchase.Pin {
		other = "pin"
	}
	return refusal("an approval of this purchase", "one for another "+other, askAgain)
}

// Missing returns the seats for which c has no yes that counts today.
func (r Roles) Missing(c Case) []Seat {
	counted := r.counted(c)
	return slices.DeleteFunc(seats(r.Bundle), func(s Seat) bool { return filled(s, counted) })
}

func filled(s Seat, votes []Vote) bool {
	return slices.ContainsFunc(votes, func(v Vote) bool { return v.yes() && v.seat() == s })
}

// counted verifies every vote afresh, so a key that has lost its role has lost its votes.
func (r Roles) counted(c Case) (votes []Vote) {
	for _, v := range c.Votes {
		if slices.Contains(r.held(v.Key), v.seat()) && v.check(c, votes) == nil {
			votes = append(votes, v)
		}
	}
	return votes
}

func (r Roles) held(key roles.Key) []Seat {
	return slices.DeleteFunc(seats(r.Bundle), func(s Seat) bool { return !slices.Contains(r.Keys[s.Role], key) })
}

// Permit refuses unless c allows the wallet to sign the purchase now.
func (r Roles) Permit(c Case, purchase Purchase, now time.Time) error {
	if err := r.Current(c, purchase, now); err != nil {
		return err
	}
	if len(r.Missing(c)) > 0 {
		return refusal("every review and approval", "too few", "%s", r.Status(c))
	}
	return nil
}

// Status says who must still sign a live case, and until when.
func (r Roles) Status(c Case) string {
	var names []string
	for _, seat := range r.Missing(c) {
		name := string(seat.Role)
		if !slices.ContainsFunc(r.Keys[seat.Role], func(k roles.Key) bool { return c.Subject.independent(k) == nil }) {
			name += " (which has no key that neither asks nor pays)"
		}
		names = append(names, name)
	}
	if names == nil {
		return "every role has signed; run the request again under its id before " + c.Subject.deadline()
	}
	return fmt.Sprintf("%s must still sign, before %s", strings.Join(names, " and "), c.Subject.deadline())
}

// Decides refuses a key that holds no role that reviews or approves.
func (r Roles) Decides(key roles.Key) error {
	if len(r.held(key)) == 0 {
		return refusal("a reviewer's or an approver's key", string(key),
			"use a key that the operator has given such a role")
	}
	return nil
}

// Seat returns where a key would vote on c: in a seat that is still open, if it holds one.
func (r Roles) Seat(c Case, key roles.Key) (Seat, error) {
	if err := r.Decides(key); err != nil {
		return Seat{}, err
	}
	if err := c.Subject.independent(key); err != nil {
		return Seat{}, err
	}
	held := r.held(key)
	open := slices.DeleteFunc(r.Missing(c), func(s Seat) bool { return !slices.Contains(held, s) })
	return append(open, held...)[0], nil
}

// Add returns c with a vote in place of any earlier one for its seat. So a no
// withdraws a yes, and a colleague can free a key that is needed in its other role.
func (r Roles) Add(c Case, v Vote, now time.Time) (Case, error) {
	if err := r.Current(c, c.Subject.Purchase, now); err != nil {
		return c, err
	}
	if !slices.Contains(r.held(v.Key), v.seat()) {
		return c, refusal("a role and a decision open to "+string(v.Key), text.Line(fmt.Sprint(v.Role, " and ", v.Decision)),
			"a reviewer's key decides pass or blocked, and an approver's approved or denied")
	}
	counted := r.counted(c)
	if err := v.check(c, counted); err != nil {
		return c, err
	}
	c.Votes = append(slices.DeleteFunc(counted, func(o Vote) bool { return o.seat() == v.seat() }), v)
	return c, nil
}
