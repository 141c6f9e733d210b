package wallet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/verify"
)

// An External holds a key outside this process: an SSHAgent or a Command. Its
// methods decline with a *pin.Refusal; any other error means "no answer".
type External interface {
	fmt.Stringer
	address(ctx context.Context) (solana.PublicKey, error)
	// sign gets nil for what has no pin, such as an HTTP request.
	sign(ctx context.Context, address solana.PublicKey, message []byte, checked *verify.Checked) (solana.Signature, error)
}

// ErrNoAnswer is wrapped when an External neither answers nor declines.
var ErrNoAnswer = errors.New("the signer gave no answer")

const (
	addressWait = 10 * time.Second
	signWait    = time.Minute // a blockhash lives no longer
)

// Open asks an External for its address, and returns a Key that signs through it.
func Open(ctx context.Context, e External) (Key, error) {
	address, err := within(ctx, addressWait, e, e.address)
	if err != nil {
		return Key{}, err
	}
	sign := func(ctx context.Context, message []byte, checked *verify.Checked) (solana.Signature, error) {
		return within(ctx, signWait, e, func(ctx context.Context) (solana.Signature, error) {
			return e.sign(ctx, address, message, checked)
		})
	}
	return Key{address: address, ed25519: sign}, nil
}

// within bounds a call, so that a signer that hangs cannot hold a purchase.
func within[T any](ctx context.Context, most time.Duration, e External, call func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, most)
	defer cancel()
	answer, err := call(ctx)
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("%w in time: check that %s is not stuck, or waiting for someone to confirm", ErrNoAnswer, e)
	}
	return answer, err
}
