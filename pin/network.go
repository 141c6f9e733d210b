package pin

import (
	"crypto/sha256"

	"github.com/gagliardetto/solana-go"
)

// A Network names a cluster. Only the genesis hash says which cluster a node
// serves; a URL or a label never does.
type Network string

// The networks on which the buyer runs.
const (
	Sandbox Network = "sandbox"
	Devnet  Network = "devnet"
	Mainnet Network = "mainnet"
)

var genesis = map[Network]solana.Hash{
	Sandbox: sha256.Sum256([]byte("pinbuy sandbox")),
	Devnet:  solana.MustHashFromBase58("EtWTRABZaYq6iMfeYKouRu166VU2xqa1wcaWoxPkrZBG"),
	Mainnet: solana.MustHashFromBase58("5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d"),
}

// Genesis returns the network's genesis hash, or zero for an unknown network.
func (n Network) Genesis() solana.Hash { return genesis[n] }

// Confirm refuses on cluster unless a node's genesis hash is this network's.
func (n Network) Confirm(found solana.Hash) error {
	if want, known := genesis[n]; known && found == want {
		return nil
	}
	name := "genesis " + found.String()
	for other, hash := range genesis {
		if hash == found {
			name = string(other)
		}
	}
	return &Refusal{
		Field: FieldCluster, Asked: Text(string(n)), Found: Text(name), Where: InMenu,
		Note: "the node serves another cluster", Remedy: "change the network flag or --rpc",
	}
}
