package app

import (
	"reflect"
	"testing"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

func TestEveryFlagReachesTheBuyer(t *testing.T) {
	home := t.TempDir()
	a := App{Flags: config.Options{
		Home: home, Network: pin.Devnet, Recorded: true,
		RPC: "http://127.0.0.1:1", WitnessRPC: "http://127.0.0.1:2", Gecko: "http://127.0.0.1:3", SignWith: "ssh-agent",
		Store: "a-store", Mint: config.Address(program.LookalikeMint), PrepareWith: "local", RelayVia: "gecko", PriorityFee: new(uint64(7)),
	}}
	want, err := a.Settings()
	if err != nil {
		t.Fatal(err)
	}
	b, err := buyer.Open(a.Configured(buyer.Config{}))
	if err != nil {
		t.Fatal(err)
	}
	if got := b.Home().Settings.Options; !reflect.DeepEqual(got, want.Options) {
		t.Errorf("got %+v\nwant %+v", got, want.Options)
	}
}
