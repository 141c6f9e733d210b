package pin_test

import (
	"errors"
	"fmt"

	"github.com/pinbuy/pinbuy/pin"
)

func ExampleNew() {
	// buyer.Buyer.Menu reads a real menu from the chain.
	menu := pin.Menu{Store: "cafe", PayDecimals: 6, Products: []pin.Product{
		{Name: "Espresso", PriceRaw: 1_000_000, Decimals: 6},
	}}
	for _, ask := range []string{"two espressos, up to 2.5 USDC in total", "one latte"} {
		p, err := pin.New(pin.Request{Ask: ask, Network: pin.Devnet, BudgetRaw: 5_000_000}, menu)
		if refusal, ok := errors.AsType[*pin.Refusal](err); ok {
			fmt.Println("refused on", refusal.Field)
			continue
		}
		fmt.Println(p.Quantity, p.Product, "for at most", pin.FormatAmount(p.BudgetRaw, p.Decimals))
	}
	// Output:
	// 2 Espresso for at most 2.5
	// refused on product
}

func ExampleParseAmount() {
	fmt.Println(pin.ParseAmount("2,5", 6))
	// Output: 2500000 <nil>
}
