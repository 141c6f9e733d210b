package sandbox

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
)

var errProcessed = invalidParams("Method does not support commitment below `confirmed`")

func (n *node) statuses(p params) (any, error) {
	const most, recentSlots = 256, 300
	var signatures []solana.Signature
	o, err := p.read(&signatures)
	if err != nil {
		return nil, err
	}
	if len(signatures) > most {
		return nil, invalidParams("Too many inputs provided; max %d", most)
	}
	statuses, b, err := n.ledger.Statuses(signatures...)
	list := make([]object, len(statuses))
	for i, s := range statuses {
		tx := s.Landed
		if tx == nil || !o.SearchTransactionHistory && b.Slot > tx.Slot+recentSlots {
			continue
		}
		list[i] = object{
			"slot": tx.Slot, "err": tx.Err.JSON(), "status": verdict(tx.Err), "confirmationStatus": "finalized",
			"confirmations": nil,
		}
		if !s.Final {
			list[i]["confirmationStatus"], list[i]["confirmations"] = "confirmed", b.Slot-tx.Slot
		}
	}
	return at(b, list), o.checkRead(b, err)
}

// signatures lists the transactions that name an address, newest first.
func (n *node) signatures(p params) (any, error) {
	const most = 1000
	var address solana.PublicKey
	o, err := p.read(&address)
	limit := *cmp.Or(o.Limit, new(most))
	switch {
	case err != nil:
		return nil, err
	case o.Commitment == processed:
		return nil, errProcessed
	case limit < 1 || limit > most:
		return nil, invalidParams("Invalid limit; max %d", most)
	}
	page := ledger.Page{Commitment: o.Commitment.level(), Limit: limit}
	if o.Before != nil {
		page.Before = *o.Before
	}
	if o.Until != nil {
		page.Until = *o.Until
	}
	history, b, err := n.ledger.History(address, page)
	if err := o.checkRead(b, err); err != nil {
		return nil, err
	}
	list := []object{}
	for _, entry := range history {
		tx, status := entry.Landed, "confirmed"
		if entry.Final {
			status = "finalized"
		}
		list = append(list, object{
			"signature": tx.Signature, "slot": tx.Slot, "err": tx.Err.JSON(), "memo": memos(tx.Bytes),
			"blockTime": tx.Time.Unix(), "confirmationStatus": status,
		})
	}
	return list, nil
}

// memos returns a transaction's memos as a node lists them, or nil if it has none.
func memos(raw []byte) *string {
	tx, err := solana.TransactionFromBytes(raw)
	if err != nil {
		return nil
	}
	var all []string
	for _, in := range tx.Message.Instructions {
		if tx.Message.AccountKeys[in.ProgramIDIndex] == solana.MemoProgramID {
			all = append(all, fmt.Sprintf("[%d] %s", len(in.Data), []byte(in.Data)))
		}
	}
	if all == nil {
		return nil
	}
	return new(strings.Join(all, "; "))
}

// verdict is the older form of `err`, which nodes still send.
func verdict(f *ledger.Failure) object {
	if f == nil {
		return object{"Ok": nil}
	}
	return object{"Err": f.JSON()}
}

func (n *node) transaction(p params) (any, error) {
	var signature solana.Signature
	o, err := p.read(&signature)
	if err != nil {
		return nil, err
	}
	if o.Commitment == processed {
		return nil, errProcessed
	}
	b, err := n.ledger.Head(o.Commitment.level())
	if err := o.checkRead(b, err); err != nil {
		return nil, err
	}
	landed, err := n.ledger.Transaction(signature)
	if landed == nil || landed.Slot > b.Slot {
		return nil, err
	}
	tx, err := solana.TransactionFromBytes(landed.Bytes)
	if err != nil {
		return nil, err
	}

	value := object{
		"slot": landed.Slot, "blockTime": landed.Time.Unix(), "meta": meta(landed.Result, &tx.Message),
		"transaction": tx,
	}
	switch versioned := tx.Message.IsVersioned(); {
	case versioned && o.MaxVersion == nil:
		return nil, &RPCError{Code: codeVersion, Message: `Transaction version (0) is not supported ` +
			`by the requesting client. ` +
			`Please try the request again with the following configuration parameter: "maxSupportedTransactionVersion": 0`}
	case versioned:
		value["version"] = 0
	case o.MaxVersion != nil:
		value["version"] = "legacy"
	}
	switch e := cmp.Or(o.Encoding, inJSON); e {
	case inJSON:
	case inParsed:
		value["transaction"] = parseTransaction(tx, landed.Result)
	default:
		value["transaction"], err = e.encode(landed.Bytes)
	}
	return value, err
}

func meta(r ledger.Result, m *solana.Message) object {
	writable, readonly := []solana.PublicKey{}, []solana.PublicKey{}
	for i, c := range r.Changes[len(m.AccountKeys):] {
		if i < m.NumWritableLookups() {
			writable = append(writable, c.Address)
		} else {
			readonly = append(readonly, c.Address)
		}
	}
	value := balances(r)
	value["status"], value["rewards"] = verdict(r.Err), []object{}
	value["logMessages"], value["computeUnitsConsumed"] = append([]string{}, r.Logs...), r.Units
	value["loadedAddresses"] = object{"writable": writable, "readonly": readonly}
	return value
}
