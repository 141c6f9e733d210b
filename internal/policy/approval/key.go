// Package approval holds the rules that make a role bundle binding: who may ask
// for a purchase, what is signed about it, and whose signatures count. It reads
// no file, network or clock.
package approval

import (
	"errors"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/agent/httpsig"
	"github.com/pinbuy/pinbuy/pin"
)

// A Key is an account with its chain left off, in its one canonical spelling.
// Two Keys are equal when their bytes are, so nobody gains a second voice by
// naming another chain.
type Key string

// ParseKey reads a Solana address or a keyid. An error never repeats s, which
// may be a secret pasted by mistake.
func ParseKey(s string) (Key, error) {
	if strings.Contains(s, ":") {
		id, err := httpsig.ParseKeyID(s)
		return KeyOf(id), err
	}
	id, err := Key(s).On(pin.Mainnet)
	if err != nil {
		return "", errors.New("write a key's Solana address in its exact letter case, or a keyid such as eip155:1:0xADDRESS")
	}
	return KeyOf(id), nil
}

// KeyOf returns the key behind a keyid.
func KeyOf(id httpsig.KeyID) Key {
	spelled := id.String()
	return Key(spelled[strings.LastIndexByte(spelled, ':')+1:])
}

// Address returns the key of a Solana address.
func Address(address solana.PublicKey) Key { return Key(address.String()) }

// On returns a Solana key's keyid on a network. It fails for an Ethereum key.
func (k Key) On(network pin.Network) (httpsig.KeyID, error) {
	return httpsig.ParseKeyID("solana:" + string(network) + ":" + string(k))
}
