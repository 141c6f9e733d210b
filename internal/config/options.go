package config

import (
	"reflect"

	"github.com/pinbuy/pinbuy/pin"
)

// Options are where a setting is declared. The command line fills them in, each
// table of config.toml embeds them, and Settings embed the result. buyer.Config
// offers one to Go programs by having a field of the same name.
//
// A zero value leaves the choice to a weaker source.
type Options struct {
	Home     string      `toml:"-"`
	Network  pin.Network `toml:"-"`
	Recorded bool        `toml:"-"` // ignore the class's variables, its set-up and store.json

	// On the sandbox, an empty RPC, Gecko or Keypair is the embedded one's.
	RPC          string `toml:"rpc"`
	WitnessRPC   string `toml:"witness_rpc"`
	Gecko        string `toml:"gecko"`
	Faucet       string `toml:"faucet"`
	Keypair      string `toml:"keypair"` // a path; the file need not exist
	OwnerKeypair string `toml:"owner_keypair"`
	SignWith     string `toml:"signer"`

	Store       string  `toml:"store"`
	Mint        Address `toml:"mint"` // what purchases are paid in
	PrepareWith Word    `toml:"preparer"`
	RelayVia    Word    `toml:"relay"`
	Commitment  Word    `toml:"commitment"`

	PriorityFee *uint64 `toml:"priority_fee"` // micro-lamports a compute unit, on bytes built here
}

// Fill returns the struct into with each zero field taken from the field of
// from that has the same name and kind.
func Fill[Into, From any](into Into, from From) Into {
	fill(reflect.ValueOf(&into).Elem(), reflect.ValueOf(from))
	return into
}

func fill(into, from reflect.Value) {
	for field, value := range into.Fields() {
		switch weaker := from.FieldByName(field.Name); {
		case !weaker.IsValid() || weaker.Kind() != value.Kind():
		case field.Anonymous:
			fill(value, weaker)
		case value.IsZero():
			value.Set(weaker.Convert(field.Type))
		}
	}
}
