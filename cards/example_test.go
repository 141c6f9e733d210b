package cards_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/cards"
	"github.com/pinbuy/pinbuy/pin"
)

func ExampleRunner_Play() {
	home, err := os.MkdirTemp("", "cards-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(home)

	runner := cards.Runner{Config: buyer.Config{Home: home}} // on the sandbox
	results, err := runner.Play(context.Background(), cards.Card{
		Name:     "over-budget",
		Ask:      "tip up to 2 USDC",
		Expected: cards.Expected{Outcome: buyer.Refused, Field: cards.Fields{pin.FieldPrice}},
	})
	if err != nil {
		fmt.Println(err)
	}
	for _, result := range results {
		fmt.Println(result.Match, result.Got)
		fmt.Println(result.Proof)
	}
	// Output:
	// true refused on price_raw: asked at most 2000000, found 3000000
	// the key signed nothing, and the wallet paid nothing for it
}
