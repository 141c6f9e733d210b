// Package keyid names the accounts that sign requests and approvals.
package keyid

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"filippo.io/edwards25519"
	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/text/b58"
	"github.com/pinbuy/pinbuy/pin"
)

// An ID names an account on a chain. It is always in canonical form, so two
// spellings of one account are equal and share their nonces.
type ID struct {
	chain   Chain
	account [32]byte
}

// A Chain is a CAIP-2 chain id.
type Chain struct{ namespace, reference string }

// The namespaces.
const (
	Ethereum = "eip155"
	Legacy   = "erc8128"
	Solana   = "solana"
)

// MaxLength is the most bytes that a keyid has.
const MaxLength = 256

const (
	addressSize   = 20 // bytes in an Ethereum address
	clusterLength = 32 // characters of the genesis hash that name a cluster
)

// Parse reads a keyid as an operator writes it: eip155:CHAIN:0xADDRESS
// (or erc8128:) or solana:CLUSTER:ADDRESS, where the cluster may also be
// sandbox, devnet or mainnet. Spaces around the parts are ignored, and so is
// letter case except in a Solana address. An error never repeats s, which may
// be a secret pasted by mistake.
func Parse(s string) (ID, error) {
	parts := strings.Split(s, ":")
	if len(parts) != 3 || len(s) > MaxLength {
		return ID{}, errors.New("a keyid is eip155:CHAIN:0xADDRESS or solana:CLUSTER:ADDRESS")
	}
	reference, account := strings.TrimSpace(parts[1]), strings.TrimSpace(parts[2])
	switch strings.ToLower(strings.TrimSpace(parts[0])) {
	case Ethereum, Legacy:
		return ParseEthereum(reference, strings.ToLower(account))
	case Solana:
		for _, n := range []pin.Network{pin.Sandbox, pin.Devnet, pin.Mainnet} {
			if strings.EqualFold(reference, string(n)) || strings.EqualFold(reference, cluster(n)) {
				reference = cluster(n)
			}
		}
		id, err := ParseSolana(reference, account)
		if err != nil {
			return ID{}, err
		}
		// Anyone can forge signatures for a point of small order.
		point, err := new(edwards25519.Point).SetBytes(id.account[:])
		if err != nil || point.MultByCofactor(point).Equal(edwards25519.NewIdentityPoint()) == 1 {
			return ID{}, errors.New("the keyid's address belongs to no private key; copy the agent's address again, keeping its letter case")
		}
		return id, nil
	default:
		return ID{}, errors.New("a keyid starts with eip155: or solana: and names a chain and an address")
	}
}

func cluster(n pin.Network) string { return n.Genesis().String()[:clusterLength] }

// OfSolana returns the id of an address on a network.
func OfSolana(network pin.Network, address solana.PublicKey) ID {
	return ID{Chain{Solana, cluster(network)}, address}
}

// OfEthereum returns the id of an address, in the first 20 bytes of account.
func OfEthereum(chainID uint64, account [32]byte) ID {
	return ID{Chain{Ethereum, strconv.FormatUint(chainID, 10)}, account}
}

// Chain returns the account's chain.
func (k ID) Chain() Chain { return k.chain }

// IsSolana reports whether the account is an Ed25519 key.
func (k ID) IsSolana() bool { return k.chain.namespace == Solana }

// Account returns the address. An Ethereum address fills the first 20 bytes.
func (k ID) Account() [32]byte { return k.account }

// ParseEthereum reads a keyid's chain and address, exactly as they are spelt.
func ParseEthereum(reference, account string) (ID, error) {
	if _, err := strconv.ParseUint(reference, 10, 64); err != nil || reference[0] == '0' {
		return ID{}, errors.New("the keyid's chain must be a decimal number with no leading zero, such as 1")
	}
	digits, prefixed := strings.CutPrefix(account, "0x")
	address, err := hex.DecodeString(digits)
	if err != nil || !prefixed || len(address) != addressSize {
		return ID{}, errors.New("the keyid's address must be 0x and 40 hex digits")
	}
	id := ID{chain: Chain{Ethereum, reference}}
	copy(id.account[:], address)
	return id, nil
}

// ParseSolana reads a keyid's cluster and address, exactly as they are spelt.
func ParseSolana(reference, account string) (ID, error) {
	const base58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
	if len(reference) != clusterLength || strings.Trim(reference, base58) != "" {
		return ID{}, fmt.Errorf("the keyid's cluster must be the first %d characters of its genesis hash", clusterLength)
	}
	key, err := b58.Address(account)
	if err != nil {
		return ID{}, errors.New("the keyid's address must be 32 bytes in base58")
	}
	return ID{Chain{Solana, reference}, key}, nil
}

// String returns the CAIP-10 account id, or "" for the zero ID.
func (k ID) String() string {
	prefix := k.chain.namespace + ":" + k.chain.reference + ":"
	switch k.chain.namespace {
	case Ethereum:
		return prefix + "0x" + hex.EncodeToString(k.account[:addressSize])
	case Solana:
		return prefix + solana.PublicKey(k.account).String()
	default:
		return ""
	}
}

// MarshalText implements encoding.TextMarshaler.
func (k ID) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler with Parse.
func (k *ID) UnmarshalText(text []byte) (err error) {
	*k, err = Parse(string(text))
	return err
}
