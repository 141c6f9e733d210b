// Package wallet keeps secret keys. A secret never leaves it, and there is no
// call that signs arbitrary bytes: a purchase needs a verify.Checked, a Manager
// signs only store and token maintenance, SignRequest signs only HTTP text, and
// SignDecision only a review or an approval.
package wallet

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

var errNoKey = errors.New("no key is loaded")

// A Key can sign for one address.
type Key struct {
	address solana.PublicKey
	// The secret is inside a closure, where no printer or encoder can reach it.
	ed25519 func(context.Context, []byte, *verify.Checked) (solana.Signature, error)
}

// FromPrivate wraps a secret that is already in memory. Anything but a seed and
// its own public key gives the zero Key, which signs nothing.
func FromPrivate(secret solana.PrivateKey) Key {
	if !IsSecret(secret) {
		return Key{}
	}
	secret = slices.Clone(secret)
	sign := func(_ context.Context, message []byte, _ *verify.Checked) (solana.Signature, error) {
		return secret.Sign(message)
	}
	return Key{address: secret.PublicKey(), ed25519: sign}
}

// Address returns the key's public address.
func (k Key) Address() solana.PublicKey { return k.address }

// String returns the address.
func (k Key) String() string { return k.address.String() }

// Sign signs a checked payment, guard or Revoke, and returns the whole transaction.
// It refuses on buyer if the purchase was pinned for another key.
func (k Key) Sign(ctx context.Context, checked verify.Checked) ([]byte, error) {
	message, err := checked.Message()
	if err != nil {
		return nil, err
	}
	p := checked.Pin()
	if p.Buyer != k.address {
		return nil, &pin.Refusal{
			Field: pin.FieldBuyer, Asked: pin.Address(p.Buyer), Found: pin.Address(k.address), Where: pin.InSigner,
			Note: "the purchase was pinned for another key", Remedy: "name that key with --keypair or --signer",
		}
	}
	signature, err := k.ed25519(ctx, message, &checked)
	if err != nil {
		return nil, err
	}
	return checked.Transaction(signature), nil
}

// SignRequest signs an RFC 9421 signature base. Such text begins with a double
// quote, which as a Solana message would call for 34 signatures: more than fit
// in a transaction. So the result can never move money.
func (k Key) SignRequest(base []byte) ([]byte, error) {
	lastLine := base[bytes.LastIndexByte(base, '\n')+1:]
	if !bytes.HasPrefix(base, []byte(`"`)) || !bytes.HasPrefix(lastLine, []byte(`"@signature-params": `)) {
		return nil, errors.New("refusing to sign: not the signature base of an HTTP request")
	}
	return k.sign(base)
}

// SignDecision signs a review or an approval. Such text begins with "p", which
// as a Solana message would call for 112 signatures, and begins no signature base.
func (k Key) SignDecision(statement string) (solana.Signature, error) {
	if !strings.HasPrefix(statement, "pinbuy approval 1\n") {
		return solana.Signature{}, errors.New("refusing to sign: not a review or an approval")
	}
	signature, err := k.sign([]byte(statement))
	return solana.SignatureFromBytes(signature), err
}

// sign signs what is not a payment.
func (k Key) sign(message []byte) ([]byte, error) {
	if k.ed25519 == nil {
		return nil, errNoKey
	}
	signature, err := k.ed25519(context.Background(), message, nil)
	return signature[:], err
}
