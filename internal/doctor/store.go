package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/merchant"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// menu returns the store's menu, which is empty if it cannot be read.
func (e *exam) menu(ctx context.Context, node *chain.Client) pin.Menu {
	menu, err := node.Menu(ctx, e.Store, e.Mint)
	refusal, refused := errors.AsType[*pin.Refusal](err)
	publish := "run " + e.command("store publish") + " if it is yours, or name another with --store"
	switch {
	case refused && refusal.Field == pin.FieldMint:
		e.add("mint", Failed, fmt.Sprintf("%s is not a token: found %s", e.Mint, refusal.Found),
			"find the store's tokens with "+e.command("store sales --store "+e.Store)+
				", and give one as --mint, GECKO_PAY_MINT or mint in config.toml")
		return menu
	case refused:
		e.add("store", Failed, fmt.Sprintf("%s: found %s", refusal.Asked, refusal.Found), publish)
		return menu
	case err != nil:
		e.add("store", Failed, err.Error(), "run "+e.command("doctor")+" again")
		return menu
	}
	e.add("store", OK, fmt.Sprintf("%s lists %d products, and pays %s", text.Quote(menu.Store), len(menu.Products),
		menu.Authority), "")
	if err := program.CheckChannel(menu.Channel); err != nil && !errors.Is(err, program.ErrNoChannel) {
		e.add("channel", Warning, err.Error(),
			"if the store is yours, correct store.json and run "+e.command("store publish"))
	}
	switch {
	case len(menu.Products) == 0:
		e.add("mint", Failed, "the menu is empty", publish)
	case slices.ContainsFunc(menu.Products, func(p pin.Product) bool { return p.Mint == e.Mint }):
		e.add("mint", OK, "paying in "+e.Mint.String(), "")
	default:
		e.add("mint", Failed, "nothing on the menu is priced in "+e.Mint.String(),
			"run "+e.command(fmt.Sprintf("doctor --store %s --mint %s", e.Store,
				menu.Products[0].Mint))+", and buy with that --mint")
	}
	return menu
}

func (e *exam) funds(ctx context.Context, node *chain.Client, buyer solana.PublicKey, menu pin.Menu) {
	// The first purchase in a token may also open the store's account for it.
	walletRent, walletErr := node.Rent(ctx, 0)
	accountRent, accountErr := node.Rent(ctx, program.TokenAccountSize)
	cheapest, mints := map[solana.PublicKey]uint64{}, []solana.PublicKey{}
	for _, p := range menu.Products {
		if price, seen := cheapest[p.Mint]; !seen || p.PriceRaw < price {
			cheapest[p.Mint], mints = p.PriceRaw, append(mints, p.Mint)
		}
	}
	lamports, holdings, err := merchant.Balances(ctx, node, buyer, mints...)
	if err = errors.Join(err, walletErr, accountErr); err != nil {
		e.add("funds", Failed, err.Error(), "run "+e.command("doctor")+" again")
		return
	}
	if need := walletRent + accountRent + 2*program.SignatureFee; lamports < need {
		e.add("sol", Failed, fmt.Sprintf("holds %s SOL, and a purchase can need %s", merchant.SOL(lamports),
			merchant.SOL(need)),
			e.refill(true, merchant.SOL(need-lamports)+" SOL", buyer))
	} else {
		e.add("sol", OK, merchant.SOL(lamports)+" SOL", "")
	}
	for _, h := range holdings {
		e.token(h, cheapest[h.Mint], buyer)
	}
}

func (e *exam) token(h merchant.Holding, need uint64, buyer solana.PublicKey) {
	known := h.Mint == program.ClassMint || h.Mint == program.LookalikeMint || h.Mint == e.OwnMint
	// Anyone can list a product in a token of their own, which nobody need hold.
	status := Warning
	if known || h.Mint == e.Mint {
		status = Failed
	}
	switch held := fmt.Sprintf("holds %d raw of %s", h.Raw, h.Mint); {
	case h.Frozen:
		e.add("token", status, held+", frozen",
			"ask the token's issuer to thaw it, or buy with another key: "+e.command("wallet new --keypair FILE"))
	case h.Raw < need:
		// The class faucet refills only an empty balance.
		bySetup := known && h.Raw == 0 || h.Mint == e.OwnMint && h.Raw < merchant.LowRaw
		e.add("token", status, fmt.Sprintf("%s, and its cheapest product costs %d", held, need),
			e.refill(bySetup, fmt.Sprintf("%d raw of it", need-h.Raw), buyer))
	default:
		e.add("token", OK, held, "")
	}
}

func (e *exam) refill(bySetup bool, amount string, buyer solana.PublicKey) string {
	send := fmt.Sprintf("have %s sent to %s", amount, buyer)
	switch {
	case e.Network == pin.Devnet && bySetup:
		return "run " + e.command("setup") + ", or " + send
	case e.Network == pin.Sandbox && e.Keypair == "":
		return "start afresh with `" + e.Command(e.Network, "sandbox --reset") + "`"
	}
	return send + ", then run " + e.command("doctor")
}
