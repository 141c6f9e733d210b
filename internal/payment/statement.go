package payment

import (
	"errors"
	"math"
	"math/big"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/receipt"
)

// A Statement is one node's account of the paying token account: its finalized
// transactions, and its balance after them. A node can lose a transaction and not
// know it, but then the rest do not add up to the balance. This file is pure.
type Statement struct {
	// Lines are the newest that the node lists, newest first.
	Lines []Line
	// After was read before the listing, which the node gave only once it had
	// reached After.Slot. It is zero if the listing was made without that demand.
	After receipt.Read
}

// A Line is one transaction of a Statement.
type Line struct {
	receipt.Mention
	Record *receipt.Transaction // nil if it has not been read
}

// Since returns the lines that came after a payment's check and up to the closing
// read, oldest first.
func (st Statement) Since(s State) (lines []Line) {
	listed := map[solana.Signature]bool{}
	for _, line := range slices.Backward(st.Lines) {
		afterClosing := st.After.Slot > 0 && line.Slot > st.After.Slot
		if line.Slot > s.Signed.Before.Slot && !afterClosing && !listed[line.Signature] {
			lines = append(lines, line)
		}
		listed[line.Signature] = true
	}
	return lines
}

// period returns the lines that decide a payment, and the balance after the last.
// It stops at the first line past the blockhash's life that shows the balance, so
// that the work does not grow with whatever the wallet has done since.
func (st Statement) period(s State, deadSlot uint64) (lines []Line, closingRaw uint64) {
	lines = st.Since(s)
	account := s.Pin.Source()
	for i, line := range lines {
		// Within a slot, a listing need not be in the order in which its transactions ran.
		sharesSlot := i > 0 && lines[i-1].Slot == line.Slot || i+1 < len(lines) && lines[i+1].Slot == line.Slot
		if line.Slot < deadSlot || sharesSlot {
			continue
		}
		if line.Record == nil { // reading it will tell whether it shows the balance
			return lines[:i+1], 0
		}
		if change, shown := line.Record.Tokens[account]; shown {
			return lines[:i+1], change.After
		}
	}
	return lines, st.After.BuyerRaw
}

// reaches reports whether the listing goes back to before a payment's check.
func (st Statement) reaches(s State) bool {
	return slices.ContainsFunc(st.Lines, func(line Line) bool { return line.Slot <= s.Signed.Before.Slot })
}

// find returns the line that is the payment, if there is one.
func (st Statement) find(signed Signed) (Line, bool) {
	for _, line := range st.Lines {
		if line.Signature == signed.Signature || line.Record != nil && signed.isIn(line.Record.Bytes) {
			return line, true
		}
	}
	return Line{}, false
}

// rulesOut succeeds if the statement proves that a payment has not landed. deadSlot
// is a finalized slot in which it could no longer land.
func (st Statement) rulesOut(s State, deadSlot uint64) error {
	if st.After.Slot < deadSlot {
		return errors.New("the token account's transactions have not been listed since the expiry")
	}
	if !st.reaches(s) {
		return cannotProve(NeedHistory, "the node lists no transaction of the token account "+
			"from before the signing at slot %d, so its history is too short", s.Signed.Before.Slot)
	}
	if line, listed := st.find(*s.Signed); listed {
		return errors.New("the node lists it as " + line.Signature.String() + ", but does not show it")
	}
	lines, closingRaw := st.period(s, deadSlot)
	account := s.Pin.Source()
	balance := new(big.Int).SetUint64(s.Signed.Before.BuyerRaw)
	for _, line := range lines {
		if line.Record == nil {
			return errors.New("the token account's transaction " + line.Signature.String() + " has not been read")
		}
		change := line.Record.Tokens[account]
		balance.Add(balance, new(big.Int).SetUint64(change.After))
		balance.Sub(balance, new(big.Int).SetUint64(change.Before))
	}
	if balance.Cmp(new(big.Int).SetUint64(closingRaw)) != 0 {
		return cannotProve(NeedHistory, "the transactions that the node lists would leave %d raw in the token account, "+
			"and it holds %d, so at least one is missing", balance, closingRaw)
	}
	return nil
}

// Outlived reports whether a finalized chain has left the bytes behind for good.
// The slots must agree, or one wrong height would call live bytes expired.
func (b Baseline) Outlived(h receipt.Horizon) bool {
	return h.Height > add(b.LastValidHeight, expiryMargin) && h.Slot > add(b.Slot, blockhashLife)
}

// deadSlot returns the earliest slot at which the chain had certainly outlived the
// bytes, or the largest number if it has not yet. Each slot adds at most one block.
func (b Baseline) deadSlot(h receipt.Horizon) uint64 {
	if !b.Outlived(h) {
		return math.MaxUint64
	}
	blocksSince := h.Height - (b.LastValidHeight + expiryMargin + 1)
	return max(h.Slot-min(h.Slot, blocksSince), b.Slot+blockhashLife+1)
}

// Sponsored reports whether someone else pays the fee. Their signature comes first
// and names the transaction, so it can be found only in the account's statement.
func (s Signed) Sponsored() bool { return signatureIn(s.Bytes, 0).IsZero() }

// isIn reports whether a transaction has the buyer's signature among its own. Anyone
// who has seen the signature could put it elsewhere, as in a memo.
func (s Signed) isIn(landed []byte) bool {
	if len(landed) == 0 || landed[0] != s.Bytes[0] {
		return false
	}
	for i := range int(landed[0]) {
		if signatureIn(landed, i) == s.Signature {
			return true
		}
	}
	return false
}

// signatureIn reads a legacy or version 0 transaction, which starts with a count
// and then its signatures. It returns zero past the end of the bytes.
func signatureIn(wire []byte, i int) (signature solana.Signature) {
	copy(signature[:], wire[min(len(wire), 1+i*solana.SignatureLength):])
	return signature
}
