package doctor

import (
	"slices"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/pin"
)

func TestAnOpenPurchaseFailsItsOwnNetwork(t *testing.T) {
	settings, err := config.Load(config.Options{Home: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	opened := home.Open(settings, zerolog.Nop())
	defer opened.Close()
	for _, network := range []pin.Network{pin.Devnet, pin.Sandbox} {
		open := payment.Opened{Key: payment.Key{ID: "on-" + string(network)}, Attempt: 1, Order: payment.Order{Asked: payment.Asked{Network: network}}}
		if _, err := journal.New(settings.Home).Apply(t.Context(), open.Key, open); err != nil {
			t.Fatal(err)
		}
		report := Run(t.Context(), opened, "test", func(Check) {})
		named := slices.ContainsFunc(report.Checks, func(c Check) bool {
			return c.Status == Failed && c.Detail == "1 open: on-sandbox" && strings.Contains(c.Fix, "buyer resume")
		})
		if want := network == pin.Sandbox; named != want || report.Healthy == want {
			t.Errorf("with one open on %s: %+v", network, report)
		}
	}
}
