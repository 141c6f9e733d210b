package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/text"
)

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
		"only an [[agent]] of config.toml may buy or read purchases; send its token or sign with its key, for the network in its keyid, not as %s", id)
}

// problemOf returns what a caller may learn of err. An error that was not
// written for callers may name the operator's files, so only the log gets it.
func problemOf(ctx context.Context, err error) *Problem {
	c := callOf(ctx)
	p, public := errors.AsType[*Problem](err)
	switch {
	case public:
	case errors.Is(err, buyer.ErrUnavailable):
		p = problem(http.StatusServiceUnavailable, "unavailable", "%s", c.withhold(strings.TrimPrefix(err.Error(), buyer.ErrUnavailable.Error()+": ")))
	default:
		c.note("error", err.Error())
		p = problem(http.StatusInternalServerError, "server_fault", "this call sent nothing; the cause is in the server's log, so ask its operator")
	}
	c.note("reason", string(p.Reason))
	return p
}
