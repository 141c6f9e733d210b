package server

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
)

// A route is served once the gate has let its request in. The caller and the
// body are in callOf(r.Context()), and an error becomes a problem document.
type route struct {
	pattern string
	access  access
	serve   func(*HTTP, http.ResponseWriter, *http.Request) error
}

// routes is every route; a test compares it with docs/openapi.json.
var routes = []route{
	{"GET /healthz", probe, (*HTTP).health},
	{"POST /mcp", anyone, (*HTTP).serveMCP},
	{"POST /v1/purchases", signed, (*HTTP).postPurchase},
	{"GET /v1/purchases/{id}", signed, (*HTTP).getPurchase},
	{"GET /v1/purchases/{id}/approval", signed, (*HTTP).getApproval},
	{"POST /v1/purchases/{id}/approval", signed, (*HTTP).postApproval},
}

func reply[T any](w http.ResponseWriter, document T) error {
	return write(w, http.StatusOK, "application/json", document)
}

func (*HTTP) health(w http.ResponseWriter, _ *http.Request) error {
	return reply(w, map[string]bool{"ok": true})
}

func (h *HTTP) postPurchase(w http.ResponseWriter, r *http.Request) error {
	order, err := h.orders.read(callOf(r.Context()).body)
	if err != nil {
		return err
	}
	outcome, err := h.buy(r.Context(), order)
	if err != nil {
		return err
	}
	return reply(w, outcome)
}

func (h *HTTP) getPurchase(w http.ResponseWriter, r *http.Request) error {
	outcome, err := h.purchase(r.Context(), purchaseQuery{ID: r.PathValue("id")})
	if err != nil {
		return err
	}
	return reply(w, outcome)
}

// maxBatch keeps one request from carrying thousands past the limits.
const maxBatch = 8

// serveMCP challenges an unsigned request that calls a private tool, so that a
// client learns to sign. Those tools check their caller again, so nothing rests
// on this reading of the body being the SDK's.
func (h *HTTP) serveMCP(w http.ResponseWriter, r *http.Request) error {
	c := callOf(r.Context())
	batch := bytes.TrimSpace(c.body)
	if !bytes.HasPrefix(batch, []byte("[")) {
		batch = []byte("[" + string(batch) + "]")
	}
	var messages []struct {
		Method string
		Params struct{ Name string }
	}
	if json.Unmarshal(batch, &messages) != nil || len(messages) == 0 || len(messages) > maxBatch {
		return invalid("send one JSON-RPC message, or a batch of at most %d", maxBatch)
	}
	for _, m := range messages {
		c.note("rpc", m.Method)
		if private := m.Params.Name == toolBuy || m.Params.Name == toolPurchase; private && c.key == nobody {
			return h.gate.authenticate(c, r)
		}
	}
	r.Body = io.NopCloser(bytes.NewReader(c.body))
	h.mcp.ServeHTTP(w, r)
	return nil
}
