package sandbox

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
)

func (n *node) read(o options, addresses ...solana.PublicKey) ([]ledger.Account, ledger.Block, error) {
	accounts, b, err := n.ledger.Accounts(o.Commitment.level(), addresses...)
	return accounts, b, o.checkRead(b, err)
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
	list, err := n.wireAccounts(o, inBase58, a)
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
	list, err := n.wireAccounts(o, inBase64, accounts...)
	return at(b, list), err
}

// wireAccounts leaves null for an account that does not exist.
func (n *node) wireAccounts(o options, usual encoding, accounts ...ledger.Account) ([]object, error) {
	o.Encoding = cmp.Or(o.Encoding, usual)
	list := make([]object, len(accounts))
	for i, a := range accounts {
		if !a.Exists() {
			continue
		}
		data, err := n.wireData(o, a)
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

// wireData falls back to base64, as a node does, for an account that it cannot parse.
func (n *node) wireData(o options, a ledger.Account) (any, error) {
	const mostInBase58 = 128
	if o.Encoding == inParsed {
		if parsed := n.parseAccount(o, a); parsed != nil {
			return parsed, nil
		}
		o.Encoding = inBase64
	}
	data := a.Data
	if part := o.DataSlice; part != nil {
		data = data[min(int(part.Offset), len(data)):]
		data = data[:min(int(part.Length), len(data))]
	}
	if o.Encoding == inBase58 && len(data) > mostInBase58 {
		return nil, &RPCError{
			Code:    codeRequest,
			Message: "Encoded binary (base 58) data should be less than 128 bytes, please use Base64 encoding.",
		}
	}
	return o.Encoding.encode(data)
}

// A filter is one condition of getProgramAccounts.
type filter struct {
	DataSize *int
	Memcmp   *struct {
		Offset   uint32
		Bytes    string
		Encoding encoding
	}
}

func (f filter) test() (func(data []byte) bool, error) {
	switch {
	case f.DataSize != nil:
		return func(data []byte) bool { return len(data) == *f.DataSize }, nil
	case f.Memcmp == nil:
		return nil, invalidParams("a filter is dataSize or memcmp")
	}
	want, err := f.Memcmp.Encoding.decode(f.Memcmp.Bytes)
	offset := int(f.Memcmp.Offset)
	return func(data []byte) bool { return offset <= len(data) && bytes.HasPrefix(data[offset:], want) }, err
}

func (n *node) programAccounts(p params) (any, error) {
	const mostFilters = 4
	var program solana.PublicKey
	o, err := p.read(&program)
	if err != nil {
		return nil, err
	}
	if len(o.Filters) > mostFilters {
		return nil, invalidParams("Too many filters provided; max %d", mostFilters)
	}
	owned, b, err := n.ledger.OwnedBy(o.Commitment.level(), program)
	if err := o.checkRead(b, err); err != nil {
		return nil, err
	}
	for _, f := range o.Filters {
		passes, err := f.test()
		if err != nil {
			return nil, err
		}
		owned = slices.DeleteFunc(owned, func(e ledger.Entry) bool { return !passes(e.Data) })
	}
	list, err := n.wireEntries(o, owned)
	if o.WithContext {
		return at(b, list), err
	}
	return list, err
}

func (n *node) wireEntries(o options, entries []ledger.Entry) ([]object, error) {
	list := make([]object, len(entries))
	for i, e := range entries {
		account, err := n.wireAccounts(o, inBase58, e.Account)
		if err != nil {
			return nil, err
		}
		list[i] = object{"pubkey": e.Address, "account": account[0]}
	}
	return list, nil
}
