package buyer

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/policy/config"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// Spending is how one mint's daily total stands, in raw units.
type Spending struct {
	Network     pin.Network      `json:"network"`
	Mint        solana.PublicKey `json:"mint"`
	SpentRaw    uint64           `json:"spent_raw"`    // in the last 24 hours
	ReservedRaw uint64           `json:"reserved_raw"` // by open purchases, however old
	DailyRaw    *uint64          `json:"daily_raw"`    // nil if there is no daily total
	LeftRaw     *uint64          `json:"left_raw"`
}

// Spending reports on the pay mint and on every other that b's network has used.
func (b *Buyer) Spending() ([]Spending, error) {
	usages, err := b.journal.Usages(b.settings.Network)
	if err != nil {
		return nil, err
	}
	if _, used := usages[b.settings.Mint]; !used {
		usages[b.settings.Mint] = journal.Usage{}
	}
	var all []Spending
	for mint, usage := range usages {
		s := Spending{Network: b.settings.Network, Mint: mint, SpentRaw: usage.SpentRaw, ReservedRaw: usage.ReservedRaw}
		if total := b.settings.DailyRaw(mint); total != config.Unlimited {
			s.DailyRaw, s.LeftRaw = &total, new(usage.Left(total))
		}
		all = append(all, s)
	}
	slices.SortFunc(all, func(x, y Spending) int { return bytes.Compare(x.Mint[:], y.Mint[:]) })
	return all, nil
}

// agent returns a trusted agent's limits; the operator has none of its own.
func (b *Buyer) agent(name string) (config.Agent, bool) {
	for _, agent := range b.settings.Agents {
		if string(agent.Name) == name {
			return agent, true
		}
	}
	return config.Agent{}, name == ""
}

func (b *Buyer) checkAgent(name string) error {
	if _, known := b.agent(name); !known {
		return fmt.Errorf("no agent is named %s; add it to config.toml as an [[agent]]", text.Quote(name))
	}
	return nil
}

// askedBudget describes the caps that the requester itself chose. A change in
// config.toml must not make a retry look like another request.
func (b *Buyer) askedBudget(req Request) string {
	var caps []string
	if req.Agent == "" && b.config.Budget != "" {
		caps = append(caps, text.Line(strings.ReplaceAll(strings.TrimSpace(b.config.Budget), ",", "."))+" tokens")
	}
	if req.Agent == "" && b.config.BudgetRaw != nil {
		caps = append(caps, fmt.Sprint(*b.config.BudgetRaw))
	}
	if req.BudgetRaw != nil {
		caps = append(caps, fmt.Sprint(*req.BudgetRaw))
	}
	return strings.Join(caps, " and ")
}

// budget returns the lowest cap that applies; the words may lower it further.
func (r *run) budget(decimals uint8) (budget uint64, err error) {
	switch c := r.config; {
	case c.BudgetRaw != nil:
		budget = *c.BudgetRaw
	case c.Budget == "":
		budget = r.settings.BudgetRaw
	default:
		if budget, err = pin.ParseAmount(c.Budget, decimals); err != nil {
			return 0, &pin.Refusal{
				Field: pin.FieldBudget, Asked: pin.Text(fmt.Sprintf("an amount with at most %d decimals, such as 2.5", decimals)),
				Found: pin.Name(text.Cut(c.Budget, 100)), Where: pin.InMenu, Note: err.Error(),
			}
		}
	}
	if ceiling := r.settings.CeilingRaw; budget > ceiling {
		r.warn("the budget is held to mainnet's cap of %d; only budget_raw under [mainnet] in config.toml raises that", ceiling)
		budget = ceiling
	}
	agent, _ := r.agent(r.req.Agent)
	for _, lower := range []*uint64{agent.BudgetRaw, r.req.BudgetRaw} {
		if lower != nil {
			budget = min(budget, *lower)
		}
	}
	return budget, nil
}

func (b *Buyer) allowStore(store string) error {
	var names []string
	for _, allowed := range b.settings.Allow {
		names = append(names, string(allowed.Store))
	}
	if b.settings.Allow == nil || slices.Contains(names, store) {
		return nil
	}
	return &pin.Refusal{
		Field: pin.FieldStore, Asked: pin.Name(store), Found: pin.Names(names), Where: pin.InMenu,
		Note: "only these stores are allowed; add an [[allow]] entry to config.toml",
	}
}

// allowAuthority stops a store that was closed and opened again by a stranger,
// and a node that lies about who owns it.
func (b *Buyer) allowAuthority(menu pin.Menu) error {
	for _, allowed := range b.settings.Allow {
		if pinned := allowed.Authority.Key(); string(allowed.Store) == menu.Store && !pinned.IsZero() && pinned != menu.Authority {
			return &pin.Refusal{
				Field: pin.FieldDestination, Asked: pin.Address(pinned), Found: pin.Address(menu.Authority), Where: pin.InMenu,
				Note: "the store's authority is not the one that config.toml pins; ask the merchant before you change it there",
			}
		}
	}
	return nil
}

// reserve sets the pinned total aside against every daily total, atomically.
// A dry run only asks whether it would fit.
func (r *run) reserve() error {
	p := r.record.Pin
	amount, _ := p.TotalRaw() // verify has refused an overflow
	everyone := journal.Account{Network: p.Network, Mint: p.Mint}
	var limits []journal.Limit
	if total := r.settings.DailyRaw(p.Mint); total != config.Unlimited {
		limits = append(limits, journal.Limit{Account: everyone, TotalRaw: total})
	}
	if agent, _ := r.agent(r.req.Agent); agent.DailyRaw != nil {
		limits = append(limits, journal.Limit{Account: journal.Account{Network: p.Network, Mint: p.Mint, Agent: r.req.Agent}, TotalRaw: *agent.DailyRaw})
	}
	var err error
	switch {
	case !r.req.DryRun:
		err = r.journal.Reserve(&r.record, amount, limits, r.turn)
	case len(limits) > 0:
		err = r.journal.Fits(amount, limits)
	}
	over, isOver := errors.AsType[*journal.OverError](err)
	if !isOver {
		return err
	}
	whose, remedy := "the", "wait, or raise daily_raw in config.toml"
	if over.Account != everyone {
		whose = "this agent's"
	}
	if over.ReservedRaw > 0 {
		remedy = "`buyer resume` frees what can no longer land; otherwise " + remedy
	}
	return &pin.Refusal{
		Field: pin.FieldBudget, Asked: pin.AtMost(over.Left(over.TotalRaw)), Found: pin.Number(amount), Where: pin.InSigner,
		Note: fmt.Sprintf("of %s 24-hour total of %d in mint %s, %d is spent and %d reserved; %s",
			whose, over.TotalRaw, p.Mint, over.SpentRaw, over.ReservedRaw, remedy),
	}
}
