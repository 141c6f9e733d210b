package server

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
)

func TestClientTellsUnsentFromUnknown(t *testing.T) {
	for name, answer := range map[string]fault.NodeFault{
		"a proxy's timeout": fault.HTTPStatus(504, "<html>"),
		"a proxy's retry":   fault.HTTPStatus(401, `{"status": 401, "reason": "nonce_reused"}`),
		"half an answer":    fault.HTTPStatus(200, `{"id": "a", "ki`),
		"a redirect":        fault.Redirect("/elsewhere"),
		"a dropped reply":   fault.DropReply(),
	} {
		proxy := httptest.NewServer(answer(http.NotFoundHandler()))
		client := must(NewClient(proxy.URL+"/", ethereum("a")))
		if _, err := client.Buy(t.Context(), PurchaseRequest{ID: "a"}); !errors.Is(err, ErrNoAnswer) {
			t.Errorf("%s: %v", name, err)
		}
		proxy.Close()
	}
	for status, outage := range map[int]bool{403: false, 429: true, 503: true} {
		if errors.Is(problem(status, "", ""), buyer.ErrUnavailable) != outage {
			t.Errorf("%d is an outage: %t", status, !outage)
		}
	}
	gone := httptest.NewServer(nil)
	gone.Close()
	if _, err := must(NewClient(gone.URL, ethereum("a"))).Buy(t.Context(), PurchaseRequest{ID: "a"}); !errors.Is(err, buyer.ErrUnavailable) {
		t.Errorf("no server: %v", err)
	}
}
