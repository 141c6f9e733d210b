package app

import (
	"strings"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/server"
	"github.com/pinbuy/pinbuy/internal/text"
)

// Approved reports whether a purchase that awaited approval now has it.
func (a *App) Approved(o buyer.Outcome) bool {
	if o.Kind != buyer.AwaitingApproval {
		return false
	}
	waiting, err := policy.NewDesk(a.Remedies()).WaitingFor(o.Name())
	return err == nil && waiting.Approved
}

// PrintEarlier says what became of the purchase that an id stands for, if the
// id is why a request was refused.
func (a *App) PrintEarlier(p server.Answer) {
	if p.Earlier != nil {
		a.Out.Prosef(Warn, "%s The id stands for %s (%s).", p.Money, text.Quote(text.Cut(p.Earlier.Ask, 60)), p.Earlier.Kind)
	}
}

// withEarlier looks up the earlier purchase in this home's journal, for PrintEarlier.
func (a *App) withEarlier(o buyer.Outcome) (p server.Answer) {
	if o.Kind != buyer.Refused || o.Attempt > 0 || strings.Contains(o.ID, "/") {
		return p
	}
	if b, err := a.Open(buyer.Config{}); err == nil {
		if earlier, err := b.Lookup(o.Name()); err == nil {
			return server.TurnedAway(o, earlier)
		}
	}
	return p
}
