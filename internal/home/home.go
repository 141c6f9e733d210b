// Package home is one opened home folder: its clients, evidence files and scores.
package home

// This file turns settings into clients. It makes each on first use, so
// a command pays only for what it needs, and starts the embedded sandbox for
// whatever the settings leave to it.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/rs/zerolog"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
)

// A Home is a home folder, opened for one network: its settings, its journal and
// its clients. It is safe for concurrent use.
type Home struct {
	Settings config.Settings
	Journal  *journal.Journal
	log      zerolog.Logger

	node, witness lazy[*chain.Client]
	gecko         lazy[*gecko.Client]
	key           lazy[wallet.Key]
	embedded      lazy[embedded]
}

type embedded struct {
	*sandbox.Sandbox
	urls sandbox.URLs
}

// Open opens the home that the settings describe. It does no I/O.
func Open(s config.Settings, log zerolog.Logger) *Home {
	return &Home{Settings: s, Journal: journal.New(s.Home), log: log}
}

// SandboxDir returns where a home keeps its sandbox.
func SandboxDir(home string) string { return filepath.Join(home, "sandbox") }

// Node returns the client of the buyer's own node.
func (h *Home) Node() (*chain.Client, error) {
	return h.node.get(func() (*chain.Client, error) {
		url, err := h.orEmbedded(h.Settings.RPC, func(e embedded) string { return e.urls.RPC })
		if err != nil {
			return nil, err
		}
		return h.dial(url)
	})
}

// Witness returns the client of the second node, which the settings must name.
func (h *Home) Witness() (*chain.Client, error) {
	return h.witness.get(func() (*chain.Client, error) { return h.dial(h.Settings.WitnessRPC) })
}

func (h *Home) dial(url string) (*chain.Client, error) {
	return chain.New(url, chain.Options{Commitment: chain.Commitment(h.Settings.Commitment), Log: h.log})
}

// GeckoURL returns Gecko's endpoint.
func (h *Home) GeckoURL() (string, error) {
	return h.orEmbedded(h.Settings.Gecko, func(e embedded) string { return e.urls.Gecko })
}

// Gecko returns the client of Gecko.
func (h *Home) Gecko() (*gecko.Client, error) {
	return h.gecko.get(func() (*gecko.Client, error) { return h.NewGecko(nil) })
}

// NewGecko returns a client that shows tap every answer. The caller closes it.
func (h *Home) NewGecko(tap func(gecko.Tool, json.RawMessage)) (*gecko.Client, error) {
	url, err := h.GeckoURL()
	if err != nil {
		return nil, err
	}
	o := gecko.Options{Network: h.Settings.Network, Log: h.log, Tap: tap}
	if h.Settings.Gecko != "" { // the key is no setting, so that nothing can save or show it
		o.APIKey = os.Getenv(gecko.KeyVariable)
	}
	return gecko.New(url, o)
}

// Key is KeyWithin for a caller with no deadline of its own.
func (h *Home) Key() (wallet.Key, error) { return h.KeyWithin(context.Background()) }

// KeyWithin returns the buyer's key. Trouble with the file, or a signer that
// declines, is a *pin.Refusal.
func (h *Home) KeyWithin(ctx context.Context) (wallet.Key, error) {
	return h.key.get(func() (wallet.Key, error) {
		if h.Settings.Signer != nil {
			return wallet.Open(ctx, h.Settings.Signer)
		}
		if h.Settings.Keypair == "" {
			e, err := h.sandbox()
			if err != nil {
				return wallet.Key{}, err
			}
			return wallet.FromPrivate(e.BuyerKey()), nil
		}
		key, err := wallet.Load(h.Settings.Keypair)
		if refusal, ok := errors.AsType[*pin.Refusal](err); ok && errors.Is(err, fs.ErrNotExist) && h.Settings.Network != pin.Sandbox {
			refusal.Remedy = missingKey(h.Settings.Network)
		}
		return key, err
	})
}

func missingKey(network pin.Network) string {
	if network == pin.Devnet {
		return "run `buyer setup --devnet`, or name a key file with --keypair"
	}
	return fmt.Sprintf("run `buyer wallet new --%s`, or name a key file with --keypair", network)
}

func (h *Home) orEmbedded(url string, pick func(embedded) string) (string, error) {
	if url != "" || h.Settings.Network != pin.Sandbox {
		return url, nil
	}
	e, err := h.sandbox()
	return pick(e), err
}

func (h *Home) sandbox() (embedded, error) {
	return h.embedded.get(func() (embedded, error) {
		box, err := sandbox.Open(sandbox.Options{Dir: SandboxDir(h.Settings.Home)})
		if err != nil {
			return embedded{}, err
		}
		urls, err := box.Serve("127.0.0.1:0")
		if err != nil {
			return embedded{}, errors.Join(err, box.Close())
		}
		return embedded{box, urls}, nil
	})
}

// Close ends the Gecko session and stops the embedded sandbox.
func (h *Home) Close() error {
	if client, made := h.gecko.peek(); made {
		client.Close()
	}
	if e, made := h.embedded.peek(); made {
		return e.Close()
	}
	return nil
}

// A lazy is a value made on first use. A failure is not kept, so a server
// recovers once its cause is mended.
type lazy[T any] struct {
	mu    sync.Mutex
	value T
	made  bool
}

func (l *lazy[T]) get(build func() (T, error)) (_ T, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.made {
		l.value, err = build()
		l.made = err == nil
	}
	return l.value, err
}

func (l *lazy[T]) peek() (T, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.value, l.made
}
