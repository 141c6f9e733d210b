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

// A Links is a home folder, opened for one network: its settings, its journal and
// its clients. It is safe for concurrent use.
type Links struct {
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

// New opens the home that the settings describe. It does no I/O.
func New(s config.Settings, log zerolog.Logger) *Links {
	return &Links{Settings: s, Journal: journal.New(s.Home), log: log}
}

// SandboxDir returns where a home keeps its sandbox.
func SandboxDir(home string) string { return filepath.Join(home, "sandbox") }

// Node returns the client of the buyer's own node.
func (l *Links) Node() (*chain.Client, error) {
	return l.node.get(func() (*chain.Client, error) {
		url, err := l.orEmbedded(l.Settings.RPC, func(e embedded) string { return e.urls.RPC })
		if err != nil {
			return nil, err
		}
		return l.dial(url)
	})
}

// Witness returns the client of the second node, which the settings must name.
func (l *Links) Witness() (*chain.Client, error) {
	return l.witness.get(func() (*chain.Client, error) { return l.dial(l.Settings.WitnessRPC) })
}

func (l *Links) dial(url string) (*chain.Client, error) {
	return chain.New(url, chain.Options{Commitment: chain.Commitment(l.Settings.Commitment), Log: l.log})
}

// GeckoURL returns Gecko's endpoint.
func (l *Links) GeckoURL() (string, error) {
	return l.orEmbedded(l.Settings.Gecko, func(e embedded) string { return e.urls.Gecko })
}

// Gecko returns the client of Gecko.
func (l *Links) Gecko() (*gecko.Client, error) {
	return l.gecko.get(func() (*gecko.Client, error) { return l.NewGecko(nil) })
}

// NewGecko returns a client that shows tap every answer. The caller closes it.
func (l *Links) NewGecko(tap func(gecko.Tool, json.RawMessage)) (*gecko.Client, error) {
	url, err := l.GeckoURL()
	if err != nil {
		return nil, err
	}
	o := gecko.Options{Network: l.Settings.Network, Log: l.log, Tap: tap}
	if l.Settings.Gecko != "" { // the key is no setting, so that nothing can save or show it
		o.APIKey = os.Getenv(gecko.KeyVariable)
	}
	return gecko.New(url, o)
}

// Key is KeyWithin for a caller with no deadline of its own.
func (l *Links) Key() (wallet.Key, error) { return l.KeyWithin(context.Background()) }

// KeyWithin returns the buyer's key. Trouble with the file, or a signer that
// declines, is a *pin.Refusal.
func (l *Links) KeyWithin(ctx context.Context) (wallet.Key, error) {
	return l.key.get(func() (wallet.Key, error) {
		if l.Settings.Signer != nil {
			return wallet.Open(ctx, l.Settings.Signer)
		}
		if l.Settings.Keypair == "" {
			e, err := l.sandbox()
			if err != nil {
				return wallet.Key{}, err
			}
			return wallet.FromPrivate(e.BuyerKey()), nil
		}
		key, err := wallet.Load(l.Settings.Keypair)
		if refusal, ok := errors.AsType[*pin.Refusal](err); ok && errors.Is(err, fs.ErrNotExist) && l.Settings.Network != pin.Sandbox {
			refusal.Remedy = missingKey(l.Settings.Network)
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

func (l *Links) orEmbedded(url string, pick func(embedded) string) (string, error) {
	if url != "" || l.Settings.Network != pin.Sandbox {
		return url, nil
	}
	e, err := l.sandbox()
	return pick(e), err
}

func (l *Links) sandbox() (embedded, error) {
	return l.embedded.get(func() (embedded, error) {
		box, err := sandbox.Open(sandbox.Options{Dir: SandboxDir(l.Settings.Home)})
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
func (l *Links) Close() error {
	if client, made := l.gecko.peek(); made {
		client.Close()
	}
	if e, made := l.embedded.peek(); made {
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
