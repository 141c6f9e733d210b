package server

import "net/http"

// A route is served once the gate has let its request in. The caller and the
// body are in callOf(r.Context()), and an error becomes a problem document.
type route struct {
	pattern string
	access  access
	// permit holds the route's reasons for a 403. It is asked before the nonce
	// is spent, as ERC-8128 demands, and so must change nothing.
	permit func(*HTTP, identity, *http.Request) error
	serve  func(*HTTP, http.ResponseWriter, *http.Request) error
}

// routes is every route; a test compares it with docs/openapi.json.
var routes = []route{
	{"GET /healthz", probe, nil, (*HTTP).health},
	{"GET /readyz", probe, nil, (*HTTP).ready},
	{"GET /metrics", known, (*HTTP).permitAgent, (*HTTP).metrics},
	{"POST /mcp", anyone, (*HTTP).permitSameOrigin, (*HTTP).serveMCP},
	{"POST /v1/purchases", known, (*HTTP).permitBuying, (*HTTP).postPurchase},
	{"GET /v1/purchases/{id}", known, (*HTTP).permitAgent, (*HTTP).getPurchase},
	{"GET /v1/approvals", known, (*HTTP).permitVoter, (*HTTP).getApprovals},
	{"GET /v1/purchases/{id}/approval", known, (*HTTP).permitQuestion, (*HTTP).getApproval},
	{"POST /v1/purchases/{id}/approval", known, (*HTTP).permitVote, (*HTTP).postApproval},
}

func reply[T any](w http.ResponseWriter, document T) error {
	return write(w, http.StatusOK, "application/json", document)
}

func (*HTTP) permitAgent(id identity, _ *http.Request) error {
	if id.agent == "" {
		return notAnAgent(id)
	}
	return nil
}

func (h *HTTP) permitBuying(id identity, r *http.Request) error {
	if err := h.permitAgent(id, r); err != nil || h.AllowBuy {
		return err
	}
	return problem(http.StatusForbidden, "buying_disabled", "this server does not buy; ask its operator to start it with --allow-buy")
}

func (h *HTTP) postPurchase(w http.ResponseWriter, r *http.Request) error {
	order, err := read[Order](callOf(r.Context()).body)
	if err != nil {
		return err
	}
	purchase, err := h.buy(r.Context(), order)
	if err != nil {
		return err
	}
	return reply(w, purchase)
}

func (h *HTTP) getPurchase(w http.ResponseWriter, r *http.Request) error {
	if err := callOf(r.Context()).checkPrivate(); err != nil {
		return err
	}
	purchase, err := h.purchase(r.Context(), purchaseQuery{ID: r.PathValue("id")})
	if err != nil {
		return err
	}
	return reply(w, purchase)
}
