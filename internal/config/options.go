package config

import (
	"cmp"
	"slices"

	"github.com/pinbuy/pinbuy/pin"
)

// Options are where a setting is declared. The command line fills them in, each
// table of config.toml embeds them, and Settings embed the result.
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

	// AllowOrigins count as [[allow]] entries for one run, but start no list
	// where config.toml has none, since that would refuse every store.
	AllowOrigins []Origin `toml:"-"`
}

// Over fills what o leaves open from a weaker source. The literal has no keys,
// so it stops compiling when a setting is added and not copied here.
func (o Options) Over(weaker Options) Options {
	return Options{
		cmp.Or(o.Home, weaker.Home),
		cmp.Or(o.Network, weaker.Network),
		cmp.Or(o.Recorded, weaker.Recorded),
		cmp.Or(o.RPC, weaker.RPC),
		cmp.Or(o.WitnessRPC, weaker.WitnessRPC),
		cmp.Or(o.Gecko, weaker.Gecko),
		cmp.Or(o.Faucet, weaker.Faucet),
		cmp.Or(o.Keypair, weaker.Keypair),
		cmp.Or(o.OwnerKeypair, weaker.OwnerKeypair),
		cmp.Or(o.SignWith, weaker.SignWith),
		cmp.Or(o.Store, weaker.Store),
		cmp.Or(o.Mint, weaker.Mint),
		cmp.Or(o.PrepareWith, weaker.PrepareWith),
		cmp.Or(o.RelayVia, weaker.RelayVia),
		cmp.Or(o.Commitment, weaker.Commitment),
		cmp.Or(o.PriorityFee, weaker.PriorityFee),
		slices.Concat(o.AllowOrigins, weaker.AllowOrigins),
	}
}
