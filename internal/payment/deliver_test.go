package payment_test

import (
	"testing"

	"github.com/pinbuy/pinbuy/internal/payment"
)

// A collector has asked for its goods once the stage has counted a delivery.
type collector struct{ *stage }

func (c collector) Collected() bool { return c.count("deliver") > 0 }

func TestGoodsAreAskedForAgainOnlyByTheRequestThatPaid(t *testing.T) {
	for ask, deliveries := range map[string]int{order.Asked.Ask: 1, "one coffee": 0} {
		play(t, func(s *stage) {
			s.pay("a", payment.PhaseLanded)
			release := must(s.Journal.Claim(key)) // another caller has the id
			defer release()
			s.recount()
			req := s.request("a")
			req.Asked.Ask, req.Collector = ask, collector{s}
			must(s.try(req))
			s.counted("deliver", deliveries)
		})
	}
}
