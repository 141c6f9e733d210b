package roles

import (
	_ "embed" // for the bundles
	"encoding/hex"
	"net/url"
	"strings"
)

// Starter is a bundle for purchases, with the roles requester, buyer, reviewer
// and approver. None of its scopes reaches mainnet.
//
//go:embed starter.json
var Starter string

// OneApprover is a bundle in which one person decides, for every seller and
// network. ARC demands a review on every route and makes a further approval
// optional, so the role approver is the route's one reviewer.
//
//go:embed one_approver.json
var OneApprover string

// Purchase is the task type and the action kind of a purchase.
const Purchase = "purchase"

// PurchaseTask returns the task of buying from a store, whose scope is
// orders/<network>/<store>. An HTTP seller's origin stands there as
// <scheme>/<host>[/<port>], since a scope has no colon.
func PurchaseTask(id, network, store string) Task {
	if origin, err := url.Parse(store); err == nil && origin.Scheme != "" && origin.Host != "" {
		store = strings.TrimSuffix(origin.Scheme+"/"+hostSegment(origin.Hostname())+"/"+origin.Port(), "/")
	}
	return Task{
		ID: id, Type: Purchase, Objective: "Buy what was pinned, once.",
		Inputs:             Scalars{"scope": "orders/" + network + "/" + store},
		AcceptanceCriteria: []string{"The receipt from the chain matches the pin."},
	}
}

// hostSegment spells a host with the few characters that a scope allows.
func hostSegment(host string) string {
	if strings.Contains(host, ":") {
		host = "ipv6_" + strings.ReplaceAll(host, ":", "_")
	}
	if !Scope(host).valid() { // such as a name in another script
		return "hex_" + hex.EncodeToString([]byte(host))
	}
	return host
}
