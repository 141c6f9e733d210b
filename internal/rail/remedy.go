package rail

import (
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

// Advise adds what the operator can do to the refusals of a check. Package verify
// gives only causes, since its reader may have no flags and no config.toml.
func Advise(mismatches []pin.Refusal, p pin.Pin, f verify.Facts, terms verify.Terms) {
	for i := range mismatches {
		mismatches[i].Remedy = remedy(mismatches[i], i == 0, p, f, terms)
	}
}

// remedy blames a preparer only in the first refusal, since the others may follow from that.
func remedy(r pin.Refusal, first bool, p pin.Pin, f verify.Facts, terms verify.Terms) string {
	atStore := p.Rail == pin.RailStore
	fromGecko := atStore && !terms.Locked && r.Where == pin.InPrepared
	allowanceRaw, guardStands := f.Source.OwnAllowance()
	totalRaw, _ := p.TotalRaw()
	switch {
	case r.Field == pin.FieldPrice:
		return priceRemedy(r, p)
	case r.Field == pin.FieldFee && terms.PriorityFee > 0:
		return "lower --priority-fee, or raise max_fee_lamports"
	case r.Field == pin.FieldFee:
		return "the caps are max_fee_lamports and max_lamports in config.toml"
	case r.Field == pin.FieldStore && r.Where == pin.InMenu:
		return "check --store and the network"
	case r.Field == pin.FieldMint && r.Where == pin.InMenu && atStore:
		return "correct --mint if that is the mistake"
	case r.Field == pin.FieldTokenAccount && guardStands && allowanceRaw < totalRaw && !f.Source.Frozen:
		return allowanceRemedy(p, f.Source)
	case r.Field == pin.FieldQuantity && fromGecko && p.Units() > 1:
		return "--preparer local buys them all in one transaction"
	case r.Field == pin.FieldFunds && first && atStore && p.Network == pin.Devnet:
		return devnetFundsRemedy(p, f.Source.AmountRaw < totalRaw)
	case r.Field == pin.FieldBlockhash || r.Field == pin.FieldSimulation:
		return ""
	case fromGecko && first:
		return "--preparer local builds the bytes here"
	default:
		return ""
	}
}

// allowanceRemedy says what removes the buyer's own allowance, where this run has not.
func allowanceRemedy(p pin.Pin, source verify.TokenAccount) string {
	byHand := "`spl-token revoke " + p.Source().String() + "`"
	if !source.Classic {
		return "remove it with " + byHand
	}
	return "a payment that is no dry run revokes it first; so does " + byHand +
		", and `buyer resume` if this home made that purchase"
}

// devnetFundsRemedy says where test funds come from. The class's faucet has SOL
// and the class's tokens, and any other token is a student's own.
func devnetFundsRemedy(p pin.Pin, lacksToken bool) string {
	if lacksToken && p.Mint != program.ClassMint && p.Mint != program.LookalikeMint {
		return "the token's maker can do that with `buyer store give`"
	}
	return "or run `buyer setup --devnet`"
}

// priceRemedy names the cap to raise, if the price is over the budget.
func priceRemedy(r pin.Refusal, p pin.Pin) string {
	const mainnetCap = "budget_raw under [mainnet] in config.toml" // no flag raises it
	atStore := p.Rail == pin.RailStore
	switch {
	case atStore && r.Where != pin.InPrepared, !atStore && p.PriceRaw <= p.BudgetRaw:
		return ""
	case atStore && p.Network == pin.Mainnet:
		return "or raise " + mainnetCap + " and any cap in the request"
	case atStore:
		return "or raise --budget and any cap in the request"
	case p.Network == pin.Mainnet:
		return "to pay it, raise --budget and " + mainnetCap
	default:
		return "to pay it, raise --budget"
	}
}
