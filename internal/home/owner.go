package home

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"io/fs"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
)

// ConfirmedNode returns the node once its genesis hash has proved it to be on
// the settings' network.
func (h *Home) ConfirmedNode(ctx context.Context) (*chain.Client, error) {
	node, err := h.Node()
	if err != nil {
		return nil, err
	}
	genesis, err := node.Cluster(ctx)
	if err != nil {
		return nil, err
	}
	return node, h.Settings.Network.Confirm(genesis)
}

// Owner returns the store owner's key, narrowed so that it cannot buy. The
// sandbox asks for no file: its owner's key is fixed, and guards nothing real.
func (h *Home) Owner() (wallet.Manager, error) {
	key, err := wallet.Load(h.Settings.OwnerKeypair)
	if refusal, ok := errors.AsType[*pin.Refusal](err); ok && errors.Is(err, fs.ErrNotExist) {
		switch h.Settings.Network {
		case pin.Sandbox:
			seed := sha256.Sum256([]byte("pinbuy sandbox owner"))
			key, err = wallet.FromPrivate(solana.PrivateKey(ed25519.NewKeyFromSeed(seed[:]))), nil
		case pin.Devnet:
			refusal.Remedy = "run `buyer setup --devnet`, or name the owner's key file with --owner"
		default:
			refusal.Remedy = "run `buyer wallet new --mainnet --owner`, or name the owner's key file with --owner"
		}
	}
	return key.Manager(), err
}
