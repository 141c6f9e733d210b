package server

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
)

func TestSearchListsAndAllowsNothing(t *testing.T) {
	w := newWorld(t)
	var published atomic.Bool
	catalog := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if !published.Load() {
			http.NotFound(out, r)
			return
		}
		fmt.Fprint(out, `{"providers": [{"title": "Air Quality", "service_url": "https://air.example", "min_price_usd": 0.001}]}`)
	}))
	defer catalog.Close()
	w.options.AllowFetch, w.options.Catalog = true, catalog.URL
	s := w.overStdio()
	s.call("search", `{"words": "air"}`).fails(t, "answered 404")
	published.Store(true)
	s.call("search", `{"words": " "}`).fails(t, "give the words")
	s.call("search", `{"words": "air"}`).has(t, "total=1").says(t, "services", `"price":"from $0.001"`)
	s.call("fetch", fetchOf("a", "https://air.example/")).has(t, "refusal.field=store")
	w.start().expect(request(nil, "POST", "/mcp", toolCall("search", `{"words": "air"}`)), 401)
}
