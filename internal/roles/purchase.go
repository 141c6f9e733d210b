package roles

import (
	_ "embed" // for the starter bundle
	"net/url"
	"strings"
)

// Starter is a bundle for purchases, with the roles requester, buyer, reviewer
// and approver. None of its scopes reaches mainnet.
//
//go:embed starter.json
var Starter string

// Purchase is the task type and the action kind of a purchase.
const Purchase = "purchase"

// PurchaseTask returns the task of buying from a store, whose scope is
// orders/<network>/<store>. An x402 seller's origin stands there as
// <scheme>/<host>[/<port>], since a scope has no colon.
func PurchaseTask(id, network, store string) Task {
	if origin, err := url.Parse(store); err == nil && origin.Scheme != "" && origin.Host != "" {
		host := origin.Hostname()
		if strings.Contains(host, ":") {
			host = "ipv6_" + strings.ReplaceAll(host, ":", "_")
		}
		store = strings.TrimSuffix(origin.Scheme+"/"+host+"/"+origin.Port(), "/")
	}
	return Task{
		ID: id, Type: Purchase, Objective: "Buy what was pinned, once.",
		Inputs:             Scalars{"scope": "orders/" + network + "/" + store},
		AcceptanceCriteria: []string{"The receipt from the chain matches the pin."},
	}
}
