package verify_test

import (
	"fmt"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

// oneEspresso stands for pin.New, a preparer and the buyer's own node.
func oneEspresso() (p pin.Pin, unsigned []byte, facts verify.Facts) {
	s := newScene()
	unsigned, _ = program.Unsigned(buyer, blockhash, s.calls...)
	return s.pin, unsigned, s.facts
}

func ExampleCheck() {
	p, unsigned, facts := oneEspresso()
	checked, report := verify.Check(p, unsigned, facts, verify.Terms{})
	_, err := checked.Message()
	fmt.Println("mismatches:", len(report.Mismatches), "| can be signed:", err == nil)

	// The same bytes do not pass for an order of two.
	p.Quantity = 2
	checked, report = verify.Check(p, unsigned, facts, verify.Terms{})
	_, err = checked.Message()
	fmt.Println(report.Mismatches[0].Error(), "| can be signed:", err == nil)
	// Output:
	// mismatches: 0 | can be signed: true
	// quantity: asked 2, found 1 | can be signed: false
}
