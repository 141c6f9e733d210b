package buyer_test

import (
	"context"
	"fmt"
	"log"

	"github.com/pinbuy/pinbuy/buyer"
)

func Example() {
	b, err := buyer.Open(buyer.Config{}) // the sandbox; set Network for devnet
	if err != nil {
		log.Fatal(err)
	}
	defer b.Close()

	// However often this runs, the id makes it pay once.
	outcome, err := b.Buy(context.Background(), buyer.Request{Ask: "one espresso", ID: "order-1"})
	if err == nil && outcome.Kind == buyer.Landed {
		fmt.Println("paid", outcome.Receipt.PaidRaw(), "for", outcome.Receipt.Product)
	}
	// Output: paid 1000000 for Espresso
}

func Example_refusal() {
	b, err := buyer.Open(buyer.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer b.Close()

	outcome, err := b.Buy(context.Background(), buyer.Request{Ask: "tip up to 2 USDC"})
	fmt.Println(outcome.Kind, outcome.Refusal, err)
	// Output: refused price_raw: asked at most 2000000, found 3000000 <nil>
}
