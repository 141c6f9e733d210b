package node

import (
	"cmp"
	"encoding/json"
	"math"
	"strconv"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/internal/solana/spl"
	"github.com/pinbuy/pinbuy/pin"
)

func (n *node) read(o options, addresses ...solana.PublicKey) ([]ledger.Account, ledger.Block, error) {
	accounts, b, err := n.ledger.Accounts(o.Commitment.level(), addresses...)
	return accounts, b, cmp.Or(err, o.reached(b))
}

// one reads the account that is a call's only parameter.
func (n *node) one(p params) (ledger.Account, ledger.Block, options, error) {
	var address solana.PublicKey
	o, err := p.read(&address)
	if err != nil {
		return ledger.Account{}, ledger.Block{}, o, err
	}
	accounts, b, err := n.read(o, address)
	return accounts[0], b, o, err
}

func (n *node) accountInfo(p params) (any, error) {
	a, b, o, err := n.one(p)
	if err != nil {
		return nil, err
	}
	list, err := wireAccounts(cmp.Or(o.Encoding, inBase58), a)
	return at(b, list[0]), err
}

func (n *node) balance(p params) (any, error) {
	a, b, _, err := n.one(p)
	return at(b, a.Lamports), err
}

func (n *node) multipleAccounts(p params) (any, error) {
	const most = 100
	var addresses []solana.PublicKey
	o, err := p.read(&addresses)
	if err != nil {
		return nil, err
	}
	if len(addresses) > most {
		return nil, invalidParams("Too many inputs provided; max %d", most)
	}
	accounts, b, err := n.read(o, addresses...)
	if err != nil {
		return nil, err
	}
	list, err := wireAccounts(cmp.Or(o.Encoding, inBase64), accounts...)
	return at(b, list), err
}

func (n *node) tokenBalance(p params) (any, error) {
	a, b, o, err := n.one(p)
	token, ok := spl.DecodeTokenAccount(a.Data)
	switch {
	case err != nil:
		return nil, err
	case !a.Exists():
		return nil, invalidParams("could not find account")
	case !ok || a.Owner != solana.TokenProgramID:
		return nil, invalidParams("not a Token account")
	}
	mints, _, err := n.read(o, token.Mint)
	if err != nil {
		return nil, err
	}
	mint, ok := spl.DecodeMint(mints[0].Data)
	if !ok {
		return nil, invalidParams("could not find mint")
	}
	return at(b, tokenAmount(token.Amount, mint.Decimals)), nil
}

// wireAccounts leaves null for an account that does not exist.
func wireAccounts(e encoding, accounts ...ledger.Account) ([]object, error) {
	const mostInBase58 = 128
	list := make([]object, len(accounts))
	for i, a := range accounts {
		if !a.Exists() {
			continue
		}
		if e == inBase58 && len(a.Data) > mostInBase58 {
			return list, &Error{Code: codeRequest, Message: "Encoded binary (base 58) data should be less than 128 bytes, please use Base64 encoding."}
		}
		data, err := e.encode(a.Data)
		if err != nil {
			return list, err
		}
		list[i] = object{
			"lamports": a.Lamports, "owner": a.Owner, "data": data, "space": len(a.Data),
			"executable": a.Executable, "rentEpoch": uint64(math.MaxUint64),
		}
	}
	return list, nil
}

func tokenAmount(raw uint64, decimals uint8) object {
	shown := pin.FormatAmount(raw, decimals)
	return object{"amount": strconv.FormatUint(raw, 10), "decimals": decimals, "uiAmount": json.Number(shown), "uiAmountString": shown}
}
