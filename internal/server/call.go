package server

import (
	"context"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/text"
)

// A call is one request: who made it, and what its log line will say. The zero
// value is a stranger, who can neither spend nor read purchases.
type call struct {
	identity
	local bool // it came over stdio, and so shares the operator's ids

	settings config.Settings // as config.toml stood when the call came
	broken   error           // why the file could not be used; settings are then older
	roster   *roster         // over HTTP, whom those settings trust
	body     []byte          // over HTTP, the bytes that the signature covers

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

// checkPrivate refuses a caller who has no ids of its own. A stranger's empty
// name would otherwise pass for the operator's, and an edit that broke
// config.toml may have been meant to remove the agent.
func (c *call) checkPrivate() error {
	switch {
	case c.local:
		return nil
	case c.agent == "":
		return notAnAgent(c.identity)
	default:
		return c.configured()
	}
}

// configured says why a broken config.toml stops the call, without naming the
// operator's folders.
func (c *call) configured() error {
	if c.broken == nil {
		return nil
	}
	c.note("error", c.broken.Error())
	cause := strings.ReplaceAll(c.broken.Error(), c.settings.Home+string(filepath.Separator), "")
	return problem(http.StatusServiceUnavailable, "config_invalid", "this call did nothing, and purchases are stopped until the operator mends this: %s", c.withhold(cause))
}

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
