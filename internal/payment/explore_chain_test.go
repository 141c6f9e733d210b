package payment_test

import (
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

// Time runs in eras of 1,000 slots, and bytes can land only in the era of their
// check. Two eras are the least in which an id could pay twice.
const lastEra = 1

func horizonOf(era uint8) receipt.Horizon {
	slot := view{era: era}.slot()
	return receipt.Horizon{Height: slot, Slot: slot}
}

func eraOf(slot uint64) uint8 { return uint8(slot/1000 - 1) }

// A view is a point on the chain: an era, and how many transactions had landed.
type view struct{ era, count uint8 }

func (v view) slot() uint64 { return 1000*uint64(v.era+1) + uint64(v.count) }

// A txName is one of the transactions that an exploration can make.
type txName uint8

const (
	noTx txName = iota
	fundingTx
	depositTx
	spendTx
)

func paymentOf(k int) txName { return txName(10 + k) }
func guardOf(k int) txName   { return txName(20 + k) }
func revokeOf(k int) txName  { return txName(30 + k) }

func (n txName) attempt() int { return int(n % 10) }

func signatureOf(n txName) solana.Signature { return solana.Signature{byte(n), 1} }

// A toyTx is a transaction that has landed, with the token account as it left it.
type toyTx struct {
	name                    txName
	era, balance, allowance uint8
	failed                  bool
}

// A toyChain is the history of one token account.
type toyChain struct {
	era, count uint8
	landed     [8]toyTx
}

func (c toyChain) now() view { return view{c.era, c.count} }

// lagging is the view of a node that has yet to see this era's latest transaction.
func (c toyChain) lagging() view {
	if c.count > 0 && c.landed[c.count-1].era == c.era {
		return view{c.era, c.count - 1}
	}
	return c.now()
}

// views returns every point that the chain has passed.
func (c toyChain) views() []view {
	var at view
	views := []view{at}
	for at != c.now() {
		if at.count < c.count && c.landed[at.count].era == at.era {
			at.count++
		} else {
			at.era++
		}
		views = append(views, at)
	}
	return views
}

func (c toyChain) balanceAt(v view) uint64 {
	if v.count == 0 {
		return funds
	}
	return uint64(c.landed[v.count-1].balance)
}

func (c toyChain) allowanceAt(v view) uint64 {
	if v.count == 0 {
		return 0
	}
	return uint64(c.landed[v.count-1].allowance)
}

// with lands a transaction by the token program's rules: while the owner is its own
// delegate, every debit comes out of the allowance, and using that up removes it.
func (c toyChain) with(name txName, change int64, guardRaw uint64) toyChain {
	balance, allowance := int64(c.balanceAt(c.now())), int64(c.allowanceAt(c.now()))
	tx := toyTx{name: name, era: c.era}
	switch {
	case name == guardOf(name.attempt()):
		allowance = int64(guardRaw)
	case name == revokeOf(name.attempt()):
		allowance = 0
	case -change > balance || allowance > 0 && -change > allowance:
		tx.failed = true
	case allowance > 0 && change < 0:
		balance, allowance = balance+change, allowance+change
	default:
		balance += change
	}
	tx.balance, tx.allowance = uint8(balance), uint8(allowance)
	c.landed[c.count] = tx
	c.count++
	return c
}

func (c toyChain) positionOf(name txName) int {
	return slices.IndexFunc(c.landed[:c.count], func(tx toyTx) bool { return tx.name == name })
}

func (c toyChain) statusOf(name txName) receipt.Status {
	i := c.positionOf(name)
	if i < 0 {
		return receipt.Status{}
	}
	status := receipt.Status{Seen: true, Confirmed: true, Final: true, Slot: view{c.landed[i].era, uint8(i + 1)}.slot()}
	if c.landed[i].failed {
		status.Error = "error"
	}
	return status
}

func (c toyChain) debitOf(name txName) uint64 {
	i := c.positionOf(name)
	if i < 0 {
		return 0
	}
	return c.balanceAt(view{count: uint8(i)}) - uint64(c.landed[i].balance)
}

// report is what a node says of attempt k. It gives an era's horizon, answers the
// rest from a view that may be older, and has lost some transactions.
func (c toyChain) report(host payment.Host, s payment.State, k int, era uint8, read view, lost []txName) payment.NodeReport {
	r := payment.NodeReport{
		Host: host, Genesis: pin.Devnet.Genesis(), Horizon: horizonOf(era),
		Lookup:    &payment.Lookup{Status: receipt.Status{NodeSlot: c.now().slot()}},
		Statement: &payment.Statement{After: receipt.Read{Slot: read.slot(), BuyerRaw: c.balanceAt(read)}},
	}
	for i, tx := range slices.Backward(c.landed[:read.count]) {
		if slices.Contains(lost, tx.name) {
			continue
		}
		status := c.statusOf(tx.name)
		line := lineOf(signatureOf(tx.name), status.Slot, c.balanceAt(view{count: uint8(i)}), uint64(tx.balance))
		line.Record.Error = status.Error
		r.Statement.Lines = append(r.Statement.Lines, line)
		if tx.name != paymentOf(k) {
			continue
		}
		line.Record.Bytes = s.Signed.Bytes
		r.Lookup, r.Transaction = &payment.Lookup{Status: status, Signature: line.Signature}, line.Record
		if !tx.failed {
			r.Receipt = new(paid(status.Slot, int64(c.debitOf(tx.name))))
		}
	}
	if !slices.Contains(lost, fundingTx) {
		r.Statement.Lines = append(r.Statement.Lines, funding())
	}
	return r
}
