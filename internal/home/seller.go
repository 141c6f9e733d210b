package home

import (
	"errors"
	"net/http"

	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/pin"
)

// Seller returns the way to the embedded sandbox's x402 seller if the origin is
// that one's, and otherwise nil.
func (h *Home) Seller(origin string) http.RoundTripper {
	if origin != sandbox.SellerOrigin {
		return nil
	}
	return embeddedSeller{h}
}

type embeddedSeller struct{ opened *Home }

func (s embeddedSeller) RoundTrip(r *http.Request) (*http.Response, error) {
	if settings := s.opened.Settings; settings.Network != pin.Sandbox || settings.RPC != "" {
		return nil, errors.New("it exists only on the built-in sandbox, with no --rpc; `buyer sandbox` prints the URL of a served one's seller")
	}
	box, err := s.opened.sandbox()
	if err != nil {
		return nil, err
	}
	return box.SellerTransport().RoundTrip(r)
}
