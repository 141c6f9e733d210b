package server

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/pinbuy/pinbuy/internal/agent/httpsig"
	"github.com/pinbuy/pinbuy/internal/text"
)

// A call is one request: who made it, and what its log line will say. The zero
// value is a stranger, who can neither spend nor read purchases.
type call struct {
	key   httpsig.KeyID // the trusted key that signed, if any
	agent string        // that key's [[agent]], if it has one
	local bool          // it came over stdio, and so shares the operator's ids
	body  []byte        // over HTTP, the bytes that the signature covers

	mu    sync.Mutex // the tools of a batch run side by side
	notes map[string][]string
}

type callKey struct{}

func (c *call) into(ctx context.Context) context.Context {
	return context.WithValue(ctx, callKey{}, c)
}

func callOf(ctx context.Context) *call {
	if c, ok := ctx.Value(callKey{}).(*call); ok {
		return c
	}
	return &call{}
}

// hasPurchases reports whether the caller has ids of its own. A stranger's
// empty name would otherwise pass for the operator's.
func (c *call) hasPurchases() bool { return c.local || c.agent != "" }

// note adds a field to the log line.
func (c *call) note(field, value string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.notes == nil {
		c.notes = map[string][]string{}
	}
	c.notes[field] = append(c.notes[field], value)
}

func (c *call) log(line *zerolog.Event, began time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for field, values := range c.notes {
		line.Str(field, text.Line(strings.Join(values, ", ")))
	}
	line.Dur("took_ms", time.Since(began)).Msg("request")
}
