package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/pinbuy/pinbuy/buyer"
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
	token    string          // over HTTP, the bearer token, which must go no further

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
	cause := withheld
	if mistake, ok := errors.AsType[*config.FileError](c.broken); ok {
		cause = mistake.Public()
	}
	return problem(http.StatusServiceUnavailable, "config_invalid",
		"this call did nothing, and purchases are stopped until the operator mends the settings: %s", cause)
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

// A Reason names a kind of Problem. It is stable; scripts branch on it.
type Reason string

// A Problem says why a request got no result. It is an RFC 9457 document over
// HTTP, and a tool error over MCP.
type Problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Reason Reason `json:"reason"`
	Detail string `json:"detail"` // the cause and the remedy

	retryAfter int // in seconds, if more than one
}

func (p *Problem) Error() string { return text.Line(string(p.Reason) + ": " + p.Detail) }

// Is makes a busy or broken server an outage to its client.
func (p *Problem) Is(target error) bool {
	return target == buyer.ErrUnavailable && (p.Status == http.StatusTooManyRequests || p.Status >= http.StatusInternalServerError)
}

func problem(status int, reason Reason, format string, args ...any) *Problem {
	return &Problem{Title: http.StatusText(status), Status: status, Reason: reason, Detail: text.Line(fmt.Sprintf(format, args...))}
}

func invalid(format string, args ...any) *Problem {
	return problem(http.StatusBadRequest, "invalid_request", format, args...)
}

func notAnAgent(id identity) *Problem {
	return problem(http.StatusForbidden, "agent_required",
		"only an [[agent]] of config.toml may buy or read purchases; send its token or sign with its key, "+
			"for the network in its keyid, not as %s", id)
}

// problemOf returns what a caller may learn of err. An error that was not
// written for callers may name the operator's files, so only the log gets it.
func problemOf(ctx context.Context, err error) *Problem {
	c := callOf(ctx)
	p, public := errors.AsType[*Problem](err)
	switch {
	case public:
	case errors.Is(err, buyer.ErrUnavailable) && text.IsPrivate(err):
		c.note("error", err.Error())
		p = problem(http.StatusServiceUnavailable, "unavailable", withheld)
	case errors.Is(err, buyer.ErrUnavailable):
		cause, _ := text.Explain(err)
		p = problem(http.StatusServiceUnavailable, "unavailable",
			"%s", strings.TrimPrefix(cause, buyer.ErrUnavailable.Error()+": "))
	default:
		c.note("error", err.Error())
		p = problem(http.StatusInternalServerError, "server_fault",
			"this call sent nothing; the cause is in the server's log, so ask its operator")
	}
	c.note("reason", string(p.Reason))
	return p
}
