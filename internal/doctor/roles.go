package doctor

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/roles"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// roles checks a configured bundle, that each requester may buy at the store,
// and that its large purchases could be approved. wallet is "" without a key.
func (e *exam) roles(wallet roles.Key) {
	policy, err := policy.LoadRoles(e.Roles)
	if err != nil {
		e.add("roles", Failed, err.Error(), "correct the bundle, or [roles] in "+config.FileName)
	}
	if policy == nil {
		return
	}
	e.add("roles", OK, fmt.Sprintf("%s; a total above %d raw needs approval", e.Roles.Bundle, policy.AboveRaw), "")
	admitted := false
	ask := func(name string, key roles.Key) {
		admitted = e.requester(policy, name, key, wallet) || admitted
	}
	if wallet != "" {
		ask("the wallet", wallet)
	}
	for _, agent := range e.Agents {
		if key, err := agent.Requester(); err != nil {
			e.add("requester", Failed, err.Error(), "correct its keyid in "+config.FileName)
		} else {
			ask("agent "+string(agent.Name), key)
		}
	}
	if !admitted && wallet != "" {
		e.add("roles", Failed, "nobody may buy at "+text.Quote(e.Store), "give one requester a role that covers the store")
	}
}

// requester reports whether a key may ask. That it may not is only a warning,
// since the operator may mean it for another store.
func (e *exam) requester(policy *policy.Roles, name string, key, wallet roles.Key) bool {
	err := policy.Admit(key, e.Network, e.Store)
	if refusal, ok := errors.AsType[*pin.Refusal](err); ok {
		e.add("requester", Warning, fmt.Sprintf("%s needs %s, and has %s", name, refusal.Asked, refusal.Found), refusal.Advice())
	} else if err != nil {
		e.add("requester", Failed, err.Error(), "take the other required inputs out of the bundle")
	} else if short := unfilled(policy, key, wallet); short != nil {
		e.add("requester", Failed, fmt.Sprintf("nothing that %s asks can be approved: no separate key is left for %s", name, strings.Join(short, " and ")),
			"under [roles.keys], give each reviewer and the approver a key of its own that neither asks nor pays")
	} else {
		e.add("requester", OK, name+" may ask, and be approved", "")
	}
	return err == nil
}

// unfilled returns the roles left over when as many seats as possible have a key
// each. A seat may take another's key if that one can find a different key.
func unfilled(rules *policy.Roles, barred ...roles.Key) (short []string) {
	holder := map[roles.Key]policy.Seat{}
	var fill func(seat policy.Seat, tried *[]roles.Key) bool
	fill = func(seat policy.Seat, tried *[]roles.Key) bool {
		for _, key := range rules.Keys[seat.Role] {
			if slices.Contains(*tried, key) {
				continue
			}
			*tried = append(*tried, key)
			if other, taken := holder[key]; !taken || fill(other, tried) {
				holder[key] = seat
				return true
			}
		}
		return false
	}
	for _, seat := range rules.Missing(policy.Case{}) {
		if !fill(seat, new(slices.Clone(barred))) {
			short = append(short, string(seat.Role))
		}
	}
	return short
}
