package httpsig

import (
	"crypto/ed25519"
	"errors"
	"strconv"
	"strings"

	"github.com/decred/dcrd/dcrec/secp256k1/v4"
	"github.com/decred/dcrd/dcrec/secp256k1/v4/ecdsa"
	"golang.org/x/crypto/sha3"

	"github.com/pinbuy/pinbuy/internal/wallet"
)

// A KeyID names the account that signed a request.
type KeyID = wallet.KeyID

// ParseKeyID reads a keyid as an operator writes it.
func ParseKeyID(s string) (KeyID, error) { return wallet.ParseKeyID(s) }

// A profile is one dialect of RFC 9421, named by its tag parameter. The
// profile picks the algorithm; the alg parameter never does.
type profile string

const (
	currentProfile profile = "erc8128"
	solanaProfile  profile = "solana-request"
	legacyProfile  profile = "" // has no tag
)

// keyID reads a keyid parameter. Unlike ParseKeyID it allows only the
// spellings that the profile does.
func (p profile) keyID(s string) (KeyID, error) {
	namespace, rest, _ := strings.Cut(s, ":")
	reference, account, _ := strings.Cut(rest, ":")
	switch {
	case len(s) > wallet.MaxKeyID:
		return KeyID{}, errors.New("the keyid is too long")
	case p == solanaProfile && namespace == wallet.SolanaNamespace:
		return wallet.ParseSolanaKeyID(reference, account)
	case p == currentProfile && namespace == wallet.EthereumNamespace && s == strings.ToLower(s),
		p == legacyProfile && namespace == wallet.LegacyNamespace:
		return wallet.ParseEthereumKeyID(reference, account)
	default:
		return KeyID{}, errors.New("tag erc8128 needs a lowercase eip155: keyid, and tag solana-request a solana: keyid")
	}
}

// required lists what a signature must cover to authorise m and no other
// request.
func (p profile) required(m message) []string {
	names := []string{"@scheme", "@authority", "@method", "@path", "@query"}
	headers := []string{"content-digest", "content-type"}
	if p == legacyProfile {
		names, headers = []string{"@authority", "@method", "@path"}, nil
		if m.query != "" {
			names = append(names, "@query")
		}
		if len(m.body) > 0 {
			names = append(names, "content-digest")
		}
	}
	for _, name := range headers {
		if len(m.header.Values(name)) > 0 {
			names = append(names, name)
		}
	}
	return names
}

// signedBy reports whether signature is k's over base.
func signedBy(k KeyID, base, signature []byte) bool {
	account := k.Account()
	if k.IsSolana() {
		return ed25519.Verify(account[:], base, signature)
	}
	// Recovery also accepts a high s and other values of v, which would let
	// anyone derive a second valid signature from the first.
	var s secp256k1.ModNScalar
	if len(signature) != 65 || (signature[64] != 27 && signature[64] != 28) ||
		s.SetByteSlice(signature[32:64]) || s.IsOverHalfOrder() {
		return false
	}
	// The wire has v last; the library wants it first.
	key, _, err := ecdsa.RecoverCompact(append([]byte{signature[64]}, signature[:64]...), eip191(base))
	return err == nil && ethereumAccount(key) == account
}

func eip191(base []byte) []byte {
	return keccak(append([]byte("\x19Ethereum Signed Message:\n"+strconv.Itoa(len(base))), base...))
}

func ethereumAccount(key *secp256k1.PublicKey) (account [32]byte) {
	copy(account[:], keccak(key.SerializeUncompressed()[1:])[12:])
	return account
}

func keccak(data []byte) []byte {
	h := sha3.NewLegacyKeccak256()
	h.Write(data)
	return h.Sum(nil)
}
