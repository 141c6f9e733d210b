package buyer

import (
	"context"
	"errors"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
	"github.com/pinbuy/pinbuy/verify"
)

// A Chain is the buyer's own node. An error means "no answer", never "not
// there", and every call may be repeated.
type Chain interface {
	// Cluster returns the genesis hash.
	Cluster(ctx context.Context) (solana.Hash, error)
	// Menu reads a store and the pay mint. If either is not what it should be,
	// the error is a *pin.Refusal.
	Menu(ctx context.Context, store string, mint solana.PublicKey) (pin.Menu, error)
	// Facts reads what verify needs. With nil bytes it simulates nothing, and
	// the pin may hold no more than Store, Buyer and Mint.
	Facts(ctx context.Context, p pin.Pin, unsigned []byte) (verify.Facts, error)
	// Read returns the balances and the store's sales, no older than minSlot.
	Read(ctx context.Context, p pin.Pin, minSlot uint64) (receipt.Read, error)
	// Send offers signed bytes once. Neither nil nor an error proves anything.
	Send(ctx context.Context, signed []byte) error
	// Status asks what became of a signature, searching the node's history.
	Status(ctx context.Context, signature solana.Signature) (receipt.Status, error)
	// Transaction returns the finalized record of a transaction.
	Transaction(ctx context.Context, signature solana.Signature) (receipt.Transaction, error)
	// Horizon says how far the finalized chain and the node's history reach.
	Horizon(ctx context.Context) (receipt.Horizon, error)
}

// A Preparer proposes the unsigned transaction for a pin. It is not trusted,
// and may be asked more than once. It declines with a *pin.Refusal; any other
// error means that it could not be reached.
type Preparer interface {
	Prepare(ctx context.Context, p pin.Pin) ([]byte, error)
}

// A Signer holds the buyer's key. Sign returns the whole signed transaction,
// which is checked again, and must pass it to nobody else. It declines with a
// *pin.Refusal.
//
// A purchase on Gecko's bytes asks twice with one pin: for the guard, then for the
// payment. If the guard is left over, a third call revokes it. checked.Purpose()
// tells them apart, and only verify.ForPayment moves tokens.
type Signer interface {
	Address() solana.PublicKey
	Sign(ctx context.Context, checked verify.Checked) ([]byte, error)
}

func (b *Buyer) chain() (Chain, error) {
	if b.config.Chain != nil {
		return b.config.Chain, nil
	}
	return b.home.Node()
}

// preparer returns nil when the bytes are built here.
func (b *Buyer) preparer() (Preparer, error) {
	switch {
	case b.settings.Local:
		return nil, nil
	case b.config.Preparer != nil:
		return b.config.Preparer, nil
	default:
		return b.home.Gecko()
	}
}

func (b *Buyer) signer(ctx context.Context) (Signer, error) {
	if b.config.Signer != nil {
		return b.config.Signer, nil
	}
	key, err := b.home.KeyWithin(ctx)
	if errors.Is(err, wallet.ErrNoAnswer) {
		err = payment.Outage(text.Private(err))
	}
	return key, err
}
