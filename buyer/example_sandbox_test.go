package buyer_test

import (
	"context"
	"fmt"
	"log"

	"github.com/pinbuy/pinbuy/buyer"
)

// A test gets a chain and a home of its own, and reads what the wallet paid.
func ExampleStartSandbox() {
	box, err := buyer.StartSandbox(buyer.SandboxOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer box.Close()
	if err := box.Fund(box.Buyer, 1_500_000); err != nil { // enough for one espresso
		log.Println(err)
	}

	b, err := buyer.Open(box.Config)
	if err != nil {
		log.Println(err)
		return
	}
	defer b.Close()
	for _, id := range []string{"first", "first", "second"} {
		outcome, _ := b.Buy(context.Background(), buyer.Request{Ask: "one espresso", ID: id})
		left, _ := box.Balance(box.Buyer)
		fmt.Println(id, outcome.Kind, left)
	}
	// Output:
	// first landed 500000
	// first landed 500000
	// second refused 500000
}
