package roles

import (
	_ "embed" // for the starter bundle
)

// Starter is a bundle for purchases, with the roles requester, buyer, reviewer
// and approver. None of its scopes reaches mainnet.
//
//go:embed starter.json
var Starter string

// Purchase is the task type and the action kind of a purchase.
const Purchase = "purchase"

// PurchaseTask returns the task of buying from a store, whose scope is
// orders/<network>/<store>.
func PurchaseTask(id, network, store string) Task {
	return Task{
		ID: id, Type: Purchase, Objective: "Buy what was pinned, once.",
		Inputs:             Scalars{"scope": "orders/" + network + "/" + store},
		AcceptanceCriteria: []string{"The receipt from the chain matches the pin."},
	}
}
