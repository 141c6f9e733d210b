package wallet

// This file names the accounts that sign requests and approvals.

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"filippo.io/edwards25519"
	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// A KeyID names an account on a chain. It is always in canonical form, so two
// spellings of one account are equal and share their nonces.
type KeyID struct {
	chain   KeyChain
	account [32]byte
}

// A KeyChain is a CAIP-2 chain id.
type KeyChain struct{ namespace, reference string }

// The namespaces.
const (
	EthereumNamespace = "eip155"
	LegacyNamespace   = "erc8128"
	SolanaNamespace   = "solana"
)

// MaxKeyID is the most bytes that a keyid has.
const MaxKeyID = 256

const (
	addressSize   = 20 // bytes in an Ethereum address
	clusterLength = 32 // characters of the genesis hash that name a cluster
)

// ParseKeyID reads a keyid as an operator writes it: eip155:CHAIN:0xADDRESS
// (or erc8128:) or solana:CLUSTER:ADDRESS, where the cluster may also be
// sandbox, devnet or mainnet. Spaces around the parts are ignored, and so is
// letter case except in a Solana address. An error never repeats s, which may
// be a secret pasted by mistake.
func ParseKeyID(s string) (KeyID, error) {
	parts := strings.Split(s, ":")
	if len(parts) != 3 || len(s) > MaxKeyID {
		return KeyID{}, errors.New("a keyid is eip155:CHAIN:0xADDRESS or solana:CLUSTER:ADDRESS")
	}
	reference, account := strings.TrimSpace(parts[1]), strings.TrimSpace(parts[2])
	switch strings.ToLower(strings.TrimSpace(parts[0])) {
	case EthereumNamespace, LegacyNamespace:
		return ParseEthereumKeyID(reference, strings.ToLower(account))
	case SolanaNamespace:
		for _, n := range []pin.Network{pin.Sandbox, pin.Devnet, pin.Mainnet} {
			if strings.EqualFold(reference, string(n)) || strings.EqualFold(reference, cluster(n)) {
				reference = cluster(n)
			}
		}
		id, err := ParseSolanaKeyID(reference, account)
		if err != nil {
			return KeyID{}, err
		}
		// Anyone can forge signatures for a point of small order.
		point, err := new(edwards25519.Point).SetBytes(id.account[:])
		if err != nil || point.MultByCofactor(point).Equal(edwards25519.NewIdentityPoint()) == 1 {
			return KeyID{}, errors.New("the keyid's address belongs to no private key; copy the agent's address again, keeping its letter case")
		}
		return id, nil
	default:
		return KeyID{}, errors.New("a keyid starts with eip155: or solana: and names a chain and an address")
	}
}

func cluster(n pin.Network) string { return n.Genesis().String()[:clusterLength] }

// SolanaKeyID returns the id of an address on a network.
func SolanaKeyID(network pin.Network, address solana.PublicKey) KeyID {
	return KeyID{KeyChain{SolanaNamespace, cluster(network)}, address}
}

// EthereumKeyID returns the id of an address, in the first 20 bytes of account.
func EthereumKeyID(chainID uint64, account [32]byte) KeyID {
	return KeyID{KeyChain{EthereumNamespace, strconv.FormatUint(chainID, 10)}, account}
}

// Chain returns the account's chain.
func (k KeyID) Chain() KeyChain { return k.chain }

// IsSolana reports whether the account is an Ed25519 key.
func (k KeyID) IsSolana() bool { return k.chain.namespace == SolanaNamespace }

// Account returns the address. An Ethereum address fills the first 20 bytes.
func (k KeyID) Account() [32]byte { return k.account }

// ParseEthereumKeyID reads a keyid's chain and address, exactly as they are spelt.
func ParseEthereumKeyID(reference, account string) (KeyID, error) {
	if _, err := strconv.ParseUint(reference, 10, 64); err != nil || reference[0] == '0' {
		return KeyID{}, errors.New("the keyid's chain must be a decimal number with no leading zero, such as 1")
	}
	digits, prefixed := strings.CutPrefix(account, "0x")
	address, err := hex.DecodeString(digits)
	if err != nil || !prefixed || len(address) != addressSize {
		return KeyID{}, errors.New("the keyid's address must be 0x and 40 hex digits")
	}
	id := KeyID{chain: KeyChain{EthereumNamespace, reference}}
	copy(id.account[:], address)
	return id, nil
}

// ParseSolanaKeyID reads a keyid's cluster and address, exactly as they are spelt.
func ParseSolanaKeyID(reference, account string) (KeyID, error) {
	const base58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
	if len(reference) != clusterLength || strings.Trim(reference, base58) != "" {
		return KeyID{}, fmt.Errorf("the keyid's cluster must be the first %d characters of its genesis hash", clusterLength)
	}
	key, err := text.Address(account)
	if err != nil {
		return KeyID{}, errors.New("the keyid's address must be 32 bytes in base58")
	}
	return KeyID{KeyChain{SolanaNamespace, reference}, key}, nil
}

// String returns the CAIP-10 account id, or "" for the zero ID.
func (k KeyID) String() string {
	prefix := k.chain.namespace + ":" + k.chain.reference + ":"
	switch k.chain.namespace {
	case EthereumNamespace:
		return prefix + "0x" + hex.EncodeToString(k.account[:addressSize])
	case SolanaNamespace:
		return prefix + solana.PublicKey(k.account).String()
	default:
		return ""
	}
}

// MarshalText implements encoding.TextMarshaler.
func (k KeyID) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler with ParseKeyID.
func (k *KeyID) UnmarshalText(text []byte) (err error) {
	*k, err = ParseKeyID(string(text))
	return err
}
