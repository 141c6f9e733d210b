package doctor

import (
	"context"
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/program"
)

// token2022 examines the mint if it belongs to Token-2022, and reports whether it
// does. No store takes such a token, so there is then no store to examine.
func (e *exam) token2022(ctx context.Context, node *chain.Client) bool {
	if e.Mint == program.ClassMint || e.Mint == program.USDC {
		return false
	}
	mint, err := node.PayMint(ctx, e.Mint)
	if err != nil || mint.Program != solana.Token2022ProgramID {
		return false // reading the menu will meet the same error, and report it
	}
	if objection := mint.Extensions.Objection(); objection != "" {
		e.add("mint", Failed, fmt.Sprintf("%s is a Token-2022 mint with %s", e.Mint, objection), "pay in another token, with --mint")
		return true
	}
	e.add("mint", OK, fmt.Sprintf("paying in %s, of Token-2022", e.Mint), "")
	if delegate := mint.Extensions.Delegate(); !delegate.IsZero() {
		e.add("issuer", Warning, fmt.Sprintf("the permanent delegate %s can move or burn anyone's tokens of this mint", delegate),
			"hold no more of it than you trust its issuer with")
	}
	e.add("store", Skipped, "Token-2022 pays for URLs and links; stores take classic Token only", "")
	return true
}

// token2022Funds asks for no more than some tokens, since a seller usually pays the fee.
func (e *exam) token2022Funds(ctx context.Context, node *chain.Client, buyer solana.PublicKey) {
	raw, _, err := node.Balances(ctx, buyer, e.Mint)
	switch held := fmt.Sprintf("holds %d raw of %s", raw, e.Mint); {
	case err != nil:
		e.add("funds", Failed, err.Error(), "run "+e.command("doctor")+" again")
	case raw == 0:
		e.add("token", Failed, held, e.refill(false, "some", buyer))
	default:
		e.add("token", OK, held, "")
	}
}
