package store

import (
	"errors"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

var _ payment.Vetoer = (*Courier)(nil)

// Veto looks for the two marks that a purchase leaves besides the balance.
func (*Courier) Veto(s payment.State, st payment.Statement) error {
	switch {
	case guardIsSpent(s, st):
		return errors.New("its guard's allowance has been used up")
	case listsUnexplainedSale(s, st):
		return errors.New("the store lists a sale like this one")
	default:
		return nil
	}
}

// guardIsSpent reports whether the allowance has shrunk although nothing since the
// guard could have changed it. A deposit cannot, and nor can a failed transaction.
func guardIsSpent(s payment.State, st payment.Statement) bool {
	guard, left := s.Signed.Guard, st.After.AllowanceRaw
	if guard == nil || s.GuardSlot == 0 || left == nil || *left >= guard.AllowanceRaw {
		return false
	}
	account := s.Pin.Source()
	return !slices.ContainsFunc(st.Since(s), func(line payment.Line) bool {
		if line.Slot < s.GuardSlot || line.Signature == guard.Signature || line.Record == nil || line.Record.Error != "" {
			return false
		}
		change := line.Record.Tokens[account]
		return change.After <= change.Before
	})
}

// listsUnexplainedSale reads the store's list of its latest sales. A sale holds no
// signature, so any since the check that fits the pin could be this purchase, unless
// one of the statement's transactions made it.
func listsUnexplainedSale(s payment.State, st payment.Statement) bool {
	p := *s.Pin
	bought := map[string]int{} // units, by product
	for _, line := range st.Since(s) {
		if line.Record != nil && line.Record.Error == "" {
			for _, product := range productsIn(line.Record.Bytes, p) {
				bought[product]++
			}
		}
	}
	for _, sale := range st.After.Sales {
		if sale.ID < s.Signed.Before.TotalPurchases || !sale.Fits(p) {
			continue
		}
		if bought[sale.Product] == 0 {
			return true
		}
		bought[sale.Product]--
	}
	return false
}

// productsIn returns a name for each unit that a transaction buys at the pin's store and table.
func productsIn(wire []byte, p pin.Pin) (products []string) {
	tx, err := solana.TransactionFromBytes(wire)
	if err != nil {
		return nil
	}
	for _, instruction := range tx.Message.Instructions {
		called, err := tx.Message.Program(instruction.ProgramIDIndex)
		if err != nil || called != program.LetMeBuy {
			continue
		}
		call, err := program.DecodeStoreCall(instruction.Data)
		if err == nil && call.Op == program.MakePurchase && call.Store == p.Store && call.Table == p.Table {
			products = append(products, call.Text)
		}
	}
	return products
}
