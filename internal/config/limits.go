package config

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

// Unlimited stands for a limit that nobody set.
const Unlimited uint64 = math.MaxUint64

const (
	defaultBudgetRaw = 2_000_000
	mainnetCapRaw    = 300_000
)

// Limits bound what purchases may spend, and where.
type Limits struct {
	BudgetRaw  uint64 // of a purchase that names no budget
	CeilingRaw uint64 // of any purchase, whatever it names

	MaxLamports, MaxFeeLamports uint64 // zero leaves verify's defaults

	Allow []AllowedSeller // nil allows every seller

	Lowered []Lowered // the settings that mainnet's caps override

	dailyRaw    uint64
	dailyByMint map[solana.PublicKey]uint64
	// On mainnet, dailyRaw is for this mint alone. A raw amount says nothing of
	// another token's worth, and --mint must not open a fresh total.
	onlyMint solana.PublicKey
}

// DailyRaw returns the total of a mint that 24 hours may spend.
func (l Limits) DailyRaw(mint solana.PublicKey) uint64 {
	if total, ok := l.dailyByMint[mint]; ok {
		return total
	}
	if !l.onlyMint.IsZero() && mint != l.onlyMint {
		return 0
	}
	return l.dailyRaw
}

// DailyRemedy says what to do when a mint's daily total is too low.
func (l Limits) DailyRemedy(mint solana.PublicKey) string {
	if _, listed := l.dailyByMint[mint]; !listed && !l.onlyMint.IsZero() && mint != l.onlyMint {
		return "on mainnet another token has no daily total until you give it one under [mainnet.daily_raw_by_mint] in config.toml"
	}
	return "wait, or raise daily_raw in config.toml"
}

func (s section) limits(network pin.Network) (Limits, error) {
	l := Limits{
		BudgetRaw: *s.BudgetRaw, CeilingRaw: Unlimited, Allow: s.Allow,
		MaxLamports: *cmp.Or(s.MaxLamports, new(uint64)), MaxFeeLamports: *cmp.Or(s.MaxFeeLamports, new(uint64)),
		dailyRaw: *s.DailyRaw, dailyByMint: map[solana.PublicKey]uint64{},
	}
	if network == pin.Mainnet {
		l.CeilingRaw = l.BudgetRaw
	}
	for _, limit := range []*uint64{s.MaxLamports, s.MaxFeeLamports} {
		if limit != nil && *limit < program.SignatureFee {
			return l, fmt.Errorf("a cap of %d lamports is below the fee of any purchase, %d; raise or remove max_lamports and max_fee_lamports", *limit, program.SignatureFee)
		}
	}
	for key, total := range s.DailyByMint {
		var mint Address
		if err := mint.UnmarshalText([]byte(key)); err != nil {
			return l, fmt.Errorf("a key of daily_raw_by_mint is %w", err)
		}
		l.dailyByMint[mint.Key()] = total
	}
	for _, origin := range s.AllowOrigins {
		listed := slices.ContainsFunc(l.Allow, func(a AllowedSeller) bool { return a.Origin == origin })
		if l.Allow != nil && !listed {
			l.Allow = append(slices.Clip(l.Allow), AllowedSeller{Origin: origin})
		}
	}
	for _, allowed := range s.Allow {
		if err := allowed.check(); err != nil {
			return l, err
		}
	}
	return l, nil
}

func (f file) mainnetMint() solana.PublicKey { return cmp.Or(f.Mainnet.Mint.Key(), program.USDC) }

// forMainnet keeps of the top-level section only what cannot put real money at
// risk: a devnet key, node or generous limit must never reach mainnet.
func (f file) forMainnet() section {
	s := f.section
	lower := func(limit *uint64) *uint64 {
		if limit != nil && *limit < mainnetCapRaw {
			return limit
		}
		return nil
	}
	byMint := map[string]uint64{}
	for mint, total := range s.DailyByMint {
		if strings.TrimSpace(mint) == f.mainnetMint().String() {
			byMint[mint] = min(total, *cmp.Or(lower(f.Mainnet.DailyRaw), new(uint64(mainnetCapRaw))))
		}
	}
	return section{
		Options: Options{Gecko: s.Gecko, Store: s.Store, PrepareWith: s.PrepareWith, RelayVia: s.RelayVia, Commitment: s.Commitment},
		Allow:   s.Allow, BudgetRaw: lower(s.BudgetRaw), DailyRaw: lower(s.DailyRaw), DailyByMint: byMint,
	}
}

// A Cap is one of mainnet's limits, by the setting under [mainnet] that raises it.
type Cap string

// The caps.
const (
	BudgetCap    Cap = "budget_raw"
	dailyCap     Cap = "daily_raw"
	dailyMintCap Cap = "daily_raw_by_mint"
)

// A Lowered is a limit that the operator set above one of mainnet's caps.
type Lowered struct {
	Setting        string
	SetRaw, CapRaw uint64
	Cap            Cap
}

func (l Lowered) String() string {
	return fmt.Sprintf("%s is %d raw units, and mainnet's cap lowers it to %d; only %s under [mainnet] in config.toml raises that",
		l.Setting, l.SetRaw, l.CapRaw, l.Cap)
}

// lowered compares the file's settings with mainnet's limits. One that [mainnet]
// itself overrides is left out, since the operator has chosen that.
func (f file) lowered(l Limits) (all []Lowered) {
	mint := f.mainnetMint()
	caps := map[Cap]uint64{BudgetCap: l.CeilingRaw, dailyCap: l.DailyRaw(mint), dailyMintCap: l.DailyRaw(mint)}
	compare := func(setting string, set *uint64, limit Cap) {
		if set != nil && *set > caps[limit] {
			all = append(all, Lowered{setting, *set, caps[limit], limit})
		}
	}
	if f.Mainnet.BudgetRaw == nil {
		compare("the top-level budget_raw", f.BudgetRaw, BudgetCap)
	}
	if _, chosen := f.Mainnet.DailyByMint[mint.String()]; !chosen {
		if total, listed := f.DailyByMint[mint.String()]; listed {
			compare("the top-level daily_raw_by_mint", &total, dailyMintCap)
		} else if f.Mainnet.DailyRaw == nil {
			compare("the top-level daily_raw", f.DailyRaw, dailyCap)
		}
	}
	for _, agent := range f.Agents {
		compare("the budget_raw of agent "+string(agent.Name), agent.BudgetRaw, BudgetCap)
		compare("the daily_raw of agent "+string(agent.Name), agent.DailyRaw, dailyCap)
	}
	for _, entry := range l.Allow {
		_, name, _ := entry.Seller()
		compare("the budget_raw of seller "+name, entry.BudgetRaw, BudgetCap)
		compare("the daily_raw of seller "+name, entry.DailyRaw, dailyCap)
	}
	return all
}
