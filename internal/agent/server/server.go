// Package server lets other agents check and buy without holding the wallet's
// key: MCP tools over stdio and HTTP, and a small HTTP API. Over HTTP, whatever
// spends or reads purchases needs the signature or token of a trusted agent.
package server

import (
	"context"
	"net/http"
	"sync"

	"github.com/rs/zerolog"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/agent/urlguard"
	"github.com/pinbuy/pinbuy/internal/policy/config"
	"github.com/pinbuy/pinbuy/internal/text"
)

// Options are the operator's choices, whatever the transport.
type Options struct {
	Buyer    *buyer.Buyer
	Settings config.Settings // Buyer's, as config.toml stood at the start
	AllowBuy bool
	Brief    bool           // the tools give short results
	Guard    urlguard.Guard // for the nodes that callers name
	Log      zerolog.Logger // gets one line a request
	Version  string
}

// A service is what the tools and the routes do, for a caller already known.
type service struct {
	Options
	guarded *http.Client
}

func newService(o Options) *service { return &service{o, o.Guard.Client()} }

// resume settles what an earlier process left open, without delaying callers:
// a dead node would hold it for the whole timeout. Stopping it loses nothing.
func (s *service) resume(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var work sync.WaitGroup
	work.Go(func() {
		outcomes, err := s.Buyer.Resume(ctx, nil)
		if err != nil {
			s.Log.Error().Str("error", text.Line(err.Error())).Msg("resume")
		}
		for _, o := range outcomes {
			s.Log.Info().Str("agent", o.Agent).Str("id", o.ID).Str("kind", string(o.Kind)).Msg("resume")
		}
	})
	return func() { cancel(); work.Wait() }
}
