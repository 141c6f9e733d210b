package policy

import (
	"fmt"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/program"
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

// operatorBudget returns the cap that the operator chose for this run, or else usualRaw.
func (r Request) operatorBudget(usualRaw uint64, decimals uint8) (uint64, error) {
	switch {
	case r.BudgetRaw != nil:
		return *r.BudgetRaw, nil
	case r.Budget == "":
		return usualRaw, nil
	}
	budget, err := pin.ParseAmount(r.Budget, decimals)
	if err != nil {
		return 0, &pin.Refusal{
			Field: pin.FieldBudget, Where: pin.InMenu, Note: err.Error(),
			Asked: pin.Text(fmt.Sprintf("an amount with at most %d decimals, such as 2.5", decimals)),
			Found: pin.Name(text.Cut(r.Budget, 100)),
		}
	}
	return budget, nil
}

// Lowered lists what mainnet's caps lower of the operator's settings, this run's
// cap included. It asks no node, so that a server can say so as it starts.
func (r Request) Lowered(s config.Settings) []string {
	const usdcDecimals = 6
	var notices []string
	budget, err := r.operatorBudget(s.BudgetRaw, usdcDecimals)
	switch {
	case s.CeilingRaw == config.Unlimited:
	case r.Budget != "" && s.Mint != program.USDC: // its decimals are not known yet
		notices = append(notices, fmt.Sprintf("a budget of %s tokens holds only up to mainnet's cap of %d raw units; "+
			"only budget_raw under [mainnet] in config.toml raises that", text.Line(r.Budget), s.CeilingRaw))
	case err == nil && budget > s.CeilingRaw:
		lowered := config.Lowered{Setting: "the budget", SetRaw: budget, CapRaw: s.CeilingRaw, Cap: config.BudgetCap}
		notices = append(notices, lowered.String())
	}
	for _, lowered := range s.Lowered {
		notices = append(notices, lowered.String())
	}
	return notices
}

// Budget returns the lowest cap on one payment, in a mint with these decimals.
// Once the request has been screened, that includes its seller's.
func (p *Policy) Budget(decimals uint8) (uint64, error) {
	budget, err := p.req.operatorBudget(p.settings.BudgetRaw, decimals)
	if err != nil {
		return 0, err
	}
	budget = min(budget, p.settings.CeilingRaw, p.sellerLimits().budgetRaw)
	return min(budget, orUnlimited(p.agent.BudgetRaw), orUnlimited(p.req.LowerRaw)), nil
}

func orUnlimited(limit *uint64) uint64 {
	if limit == nil {
		return config.Unlimited
	}
	return *limit
}

// explainBudget warns when a pin's budget is lower than the operator would expect.
func (p *Policy) explainBudget(t *payment.Trace, pinned pin.Pin) {
	total, _ := pinned.TotalRaw()
	chosen, _ := p.req.operatorBudget(p.settings.BudgetRaw, pinned.Decimals) // the rail has reported any error
	if ceiling := p.settings.CeilingRaw; chosen > ceiling || total > ceiling {
		t.Warn("the budget is held to mainnet's cap of %d; only budget_raw under [mainnet] in config.toml raises that", ceiling)
	}
	if sellerCap := p.sellerLimits().budgetRaw; total > sellerCap {
		t.Warn("the budget is held to this seller's cap of %d, the budget_raw of its [[allow]] entry", sellerCap)
	}
}

// withinBudget holds whatever the rail has put in its pin, and after an edit of the cap.
func (p *Policy) withinBudget(pinned pin.Pin) error {
	budget, err := p.Budget(pinned.Decimals)
	if err != nil {
		return err
	}
	if total, fits := pinned.TotalRaw(); !fits || total > budget {
		return &pin.Refusal{
			Field: pin.FieldPrice, Asked: pin.AtMost(budget), Found: pin.Number(total), Where: pin.InSigner,
			Note:   "the cap on one purchase is now lower than this",
			Remedy: "order something cheaper, or raise budget_raw in config.toml",
		}
	}
	return nil
}

// Limits returns the daily limits that bind the request in a mint: everyone's,
// its agent's and, once it has been screened, its seller's.
func (p *Policy) Limits(mint solana.PublicKey) (limits []payment.DailyLimit) {
	add := func(totalRaw uint64, agent, seller string) {
		if totalRaw != config.Unlimited {
			scope := payment.DailyScope{Network: p.settings.Network, Mint: mint, Agent: agent, Seller: seller}
			limits = append(limits, payment.DailyLimit{Scope: scope, TotalRaw: totalRaw})
		}
	}
	add(p.settings.DailyRaw(mint), "", "")
	add(orUnlimited(p.agent.DailyRaw), p.req.Agent, "")
	add(p.sellerLimits().dailyRaw, "", p.asked.Seller)
	return limits
}

// UntilFits returns how long it takes until an amount of the pay mint fits every daily
// limit at a seller. It is zero if it fits now, or if no wait would make room for it.
func (p *Policy) UntilFits(
	rail pin.Rail, seller string, amountRaw uint64, chainTime func() time.Time,
) (longest time.Duration, _ error) {
	p.asked = payment.Asked{Network: p.settings.Network, Rail: rail, Seller: seller, Mint: p.settings.Mint}
	limits := p.Limits(p.settings.Mint)
	if len(limits) == 0 {
		return 0, nil
	}
	now := chainTime()
	for _, limit := range limits {
		usage, err := p.journal.Usage(p.caller, limit.Scope, now)
		switch {
		case err != nil:
			return 0, err
		case amountRaw <= usage.Left(limit.TotalRaw):
			continue
		case amountRaw > limit.TotalRaw || usage.ReservedRaw > limit.TotalRaw-amountRaw:
			return 0, nil
		}
		mayStay := limit.TotalRaw - amountRaw - usage.ReservedRaw
		wait, frees, err := p.journal.UntilFreed(p.caller, limit.Scope, usage.SpentRaw-mayStay, now)
		if err != nil || !frees {
			return 0, err
		}
		longest = max(longest, wait)
	}
	return longest, nil
}

// Explain returns the refusal of a payment that is over a daily limit.
func (p *Policy) Explain(over *payment.OverError) *pin.Refusal {
	whose, setting := "the", "daily_raw in config.toml"
	remedy := p.settings.DailyRemedy(over.Scope.Mint)
	switch {
	case over.Scope.Agent != "":
		whose = "this agent's"
	case over.Scope.Seller != "":
		whose, setting = "this seller's", "daily_raw in its [[allow]] entry in config.toml"
		remedy = "wait, or raise " + setting
	}
	note := fmt.Sprintf("of %s 24-hour total of %d in mint %s, %d is spent and %d reserved",
		whose, over.TotalRaw, over.Scope.Mint, over.SpentRaw, over.ReservedRaw)
	switch {
	case over.AmountRaw > over.TotalRaw && over.TotalRaw > 0:
		note += "; no wait would make room for this"
		remedy = "order less, or raise " + setting
	case over.ReservedRaw > 0:
		remedy = "`buyer resume` frees what can no longer land; otherwise " + remedy
	}
	return &pin.Refusal{
		Field: pin.FieldBudget, Asked: pin.AtMost(over.Left(over.TotalRaw)), Found: pin.Number(over.AmountRaw),
		Where: pin.InSigner, Note: note, Remedy: remedy,
	}
}

// FeeCaps returns the caps on fee and rent together, and on the fee alone.
func (p *Policy) FeeCaps() (maxLamports, maxFeeLamports uint64) {
	return p.settings.MaxLamports, p.settings.MaxFeeLamports
}
