package roles_test

import (
	"testing"

	"github.com/pinbuy/pinbuy/internal/roles"
)

func TestOneApproverCoversEverySellerOnEveryNetwork(t *testing.T) {
	bundle, err := roles.Parse([]byte(roles.OneApprover))
	if err != nil {
		t.Fatal(err)
	}
	for _, network := range []string{"sandbox", "devnet", "mainnet"} {
		for _, seller := range []string{
			"any-store", "Dt8quRFWgTMrrDgVa4GGFRJWksncskbs1tpYAQHkEPwJ",
			"https://api.example", "http://[::1]:8080", "https://bücher.example", "https://_pay.example",
		} {
			task := roles.PurchaseTask("a", network, seller)
			if err := bundle.CheckTask(task); err != nil || !bundle.Covers("requester", task.Scope()) {
				t.Errorf("%s: %v", task.Scope(), err)
			}
		}
	}
}
