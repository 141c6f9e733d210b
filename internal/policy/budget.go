package policy

import (
	"fmt"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// AskedBudget describes the caps that the requester itself chose. An id is bound
// to those alone, or a change in config.toml would make a retry look like another request.
func (r Request) AskedBudget() string {
	var caps []string
	if r.Agent == "" && r.Budget != "" {
		caps = append(caps, text.Line(strings.ReplaceAll(strings.TrimSpace(r.Budget), ",", "."))+" tokens")
	}
	if r.Agent == "" && r.BudgetRaw != nil {
		caps = append(caps, fmt.Sprint(*r.BudgetRaw))
	}
	if r.LowerRaw != nil {
		caps = append(caps, fmt.Sprint(*r.LowerRaw))
	}
	return strings.Join(caps, " and ")
}

// Budget returns the lowest cap on one payment, in a mint with these decimals.
func (g *Policy) Budget(decimals uint8) (budget uint64, err error) {
	switch r := g.req; {
	case r.BudgetRaw != nil:
		budget = *r.BudgetRaw
	case r.Budget == "":
		budget = g.settings.BudgetRaw
	default:
		if budget, err = pin.ParseAmount(r.Budget, decimals); err != nil {
			return 0, &pin.Refusal{
				Field: pin.FieldBudget, Asked: pin.Text(fmt.Sprintf("an amount with at most %d decimals, such as 2.5", decimals)),
				Found: pin.Name(text.Cut(r.Budget, 100)), Where: pin.InMenu, Note: err.Error(),
			}
		}
	}
	if ceiling := g.settings.CeilingRaw; budget > ceiling {
		g.held = fmt.Sprintf("the budget is held to mainnet's cap of %d; only budget_raw under [mainnet] in config.toml raises that", ceiling)
		budget = ceiling
	}
	for _, lower := range []*uint64{g.agent.BudgetRaw, g.req.LowerRaw} {
		if lower != nil {
			budget = min(budget, *lower)
		}
	}
	return budget, nil
}

// withinBudget holds whatever the rail has put in its pin, and after an edit of the cap.
func (g *Policy) withinBudget(p pin.Pin) error {
	budget, err := g.Budget(p.Decimals)
	if total, fits := p.TotalRaw(); err == nil && (!fits || total > budget) {
		return &pin.Refusal{
			Field: pin.FieldPrice, Asked: pin.AtMost(budget), Found: pin.Number(total), Where: pin.InSigner,
			Note: "the cap on one purchase is now lower than this; order something cheaper, or raise budget_raw in config.toml",
		}
	}
	return err
}

// Limits returns the daily totals that bind the requester in a mint: everyone's,
// then its own.
func (g *Policy) Limits(mint solana.PublicKey) (limits []payment.DailyLimit) {
	budget := payment.DailyScope{Network: g.settings.Network, Mint: mint}
	if total := g.settings.DailyRaw(mint); total != config.Unlimited {
		limits = append(limits, payment.DailyLimit{Scope: budget, TotalRaw: total})
	}
	if budget.Agent = g.req.Agent; g.agent.DailyRaw != nil {
		limits = append(limits, payment.DailyLimit{Scope: budget, TotalRaw: *g.agent.DailyRaw})
	}
	return limits
}

// Explain words the refusal of a payment that is over a daily total.
func (g *Policy) Explain(over *payment.OverError) *pin.Refusal {
	whose, remedy := "the", g.settings.DailyRemedy(over.Scope.Mint)
	if over.Scope.Agent != "" {
		whose = "this agent's"
	}
	if over.AmountRaw > over.TotalRaw && over.TotalRaw > 0 {
		remedy = "no wait would make room for this, so order less, or raise daily_raw in config.toml"
	} else if over.ReservedRaw > 0 {
		remedy = "`buyer resume` frees what can no longer land; otherwise " + remedy
	}
	return &pin.Refusal{
		Field: pin.FieldBudget, Asked: pin.AtMost(over.Left(over.TotalRaw)), Found: pin.Number(over.AmountRaw), Where: pin.InSigner,
		Note: fmt.Sprintf("of %s 24-hour total of %d in mint %s, %d is spent and %d reserved; %s",
			whose, over.TotalRaw, over.Scope.Mint, over.SpentRaw, over.ReservedRaw, remedy),
	}
}

// FeeCaps returns the caps on fee and rent together, and on the fee alone.
func (g *Policy) FeeCaps() (maxLamports, maxFeeLamports uint64) {
	return g.settings.MaxLamports, g.settings.MaxFeeLamports
}
