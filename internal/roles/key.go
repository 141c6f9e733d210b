package roles

import (
	"errors"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
)

// A Key is an account with its chain left off, in its one canonical spelling.
// Two Keys are equal when their bytes are, so nobody gains a second voice by
// naming another chain.
type Key string

// Anyone stands for the operator and every agent, present or future. It can ask
// for a purchase, and can never sign a vote.
const Anyone Key = "*"

// BearerKey stands in for the key of an agent that has only a token. It can ask
// for a purchase, and can never sign a vote.
func BearerKey(agent string) Key { return Key("agent:" + agent) }

// ParseKey reads a Solana address, a keyid, or agent:NAME. An error never
// repeats s, which may be a secret pasted by mistake.
func ParseKey(s string) (Key, error) {
	if name, ok := strings.CutPrefix(strings.ToLower(strings.TrimSpace(s)), "agent:"); ok {
		return BearerKey(strings.TrimSpace(name)), nil
	}
	if strings.Contains(s, ":") {
		id, err := wallet.ParseKeyID(s)
		return KeyOf(id), err
	}
	id, err := Key(s).On(pin.Mainnet)
	if err != nil {
		return "", errors.New("write a key's Solana address in its exact letter case, a keyid such as eip155:1:0xADDRESS, or agent:NAME for an agent with a token")
	}
	return KeyOf(id), nil
}

// KeyOf returns the key behind a keyid.
func KeyOf(id wallet.KeyID) Key {
	spelled := id.String()
	return Key(spelled[strings.LastIndexByte(spelled, ':')+1:])
}

// KeyAt returns the key of a Solana address.
func KeyAt(address solana.PublicKey) Key { return Key(address.String()) }

// On returns a Solana key's keyid on a network. It fails for an Ethereum key.
func (k Key) On(network pin.Network) (wallet.KeyID, error) {
	return wallet.ParseKeyID("solana:" + string(network) + ":" + string(k))
}
