package sandbox

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/pin"
)

func (n *node) mint(o options, address solana.PublicKey) (program.Mint, ledger.Block, error) {
	accounts, b, err := n.read(o, address)
	mint, _, ok := program.DecodeAnyMint(accounts[0].Owner, accounts[0].Data)
	switch {
	case err != nil:
	case !accounts[0].Exists():
		err = invalidParams("could not find mint")
	case !ok:
		err = invalidParams("not a Token mint")
	}
	return mint, b, err
}

func (n *node) tokenBalance(p params) (any, error) {
	a, b, o, err := n.one(p)
	token, _, ok := program.DecodeAnyTokenAccount(a.Owner, a.Data)
	switch {
	case err != nil:
		return nil, err
	case !a.Exists():
		return nil, invalidParams("could not find account")
	case !ok:
		return nil, invalidParams("not a Token account")
	}
	mint, _, err := n.mint(o, token.Mint)
	return at(b, tokenAmount(token.Amount, mint.Decimals)), err
}

func (n *node) tokenSupply(p params) (any, error) {
	var address solana.PublicKey
	o, err := p.read(&address)
	if err != nil {
		return nil, err
	}
	mint, b, err := n.mint(o, address)
	return at(b, tokenAmount(mint.Supply, mint.Decimals)), err
}

// tokenAccounts returns those of a token program's accounts that pass a test.
func (n *node) tokenAccounts(
	o options, programID solana.PublicKey, passes func(program.TokenAccount) bool,
) ([]ledger.Entry, ledger.Block, error) {
	owned, b, err := n.ledger.OwnedBy(o.Commitment.level(), programID)
	return slices.DeleteFunc(owned, func(e ledger.Entry) bool {
		token, _, ok := program.DecodeAnyTokenAccount(e.Owner, e.Data)
		return !ok || !passes(token)
	}), b, o.checkRead(b, err)
}

func (n *node) tokenAccountsByOwner(p params) (any, error) {
	var owner solana.PublicKey
	var by struct{ Mint, ProgramID *solana.PublicKey }
	o, err := p.read(&owner, &by)
	programID := *cmp.Or(by.ProgramID, &solana.TokenProgramID)
	switch {
	case err != nil:
	case (by.Mint == nil) == (by.ProgramID == nil):
		err = invalidParams("expected either mint or programId")
	case by.Mint != nil:
		_, _, err = n.mint(o, *by.Mint)
	case programID != solana.TokenProgramID && programID != solana.Token2022ProgramID:
		err = invalidParams("unrecognized Token program id")
	}
	if err != nil {
		return nil, err
	}
	held, b, err := n.tokenAccounts(o, programID, func(t program.TokenAccount) bool {
		return t.Owner == owner && (by.Mint == nil || t.Mint == *by.Mint)
	})
	if err != nil {
		return nil, err
	}
	list, err := n.wireEntries(o, held)
	return at(b, list), err
}

func (n *node) largestAccounts(p params) (any, error) {
	const most = 20
	var address solana.PublicKey
	o, err := p.read(&address)
	if err != nil {
		return nil, err
	}
	mint, _, err := n.mint(o, address)
	if err != nil {
		return nil, err
	}
	held, b, err := n.tokenAccounts(
		o, solana.TokenProgramID, func(t program.TokenAccount) bool { return t.Mint == address },
	)
	amount := func(e ledger.Entry) uint64 {
		token, _ := program.DecodeTokenAccount(e.Data)
		return token.Amount
	}
	slices.SortStableFunc(held, func(a, b ledger.Entry) int { return cmp.Compare(amount(b), amount(a)) })
	list := make([]object, min(len(held), most))
	for i := range list {
		list[i] = tokenAmount(amount(held[i]), mint.Decimals)
		list[i]["address"] = held[i].Address
	}
	return at(b, list), err
}

func tokenAmount(raw uint64, decimals uint8) object {
	shown := pin.FormatAmount(raw, decimals)
	return object{
		"amount": strconv.FormatUint(raw, 10), "decimals": decimals, "uiAmount": json.Number(shown),
		"uiAmountString": shown,
	}
}
