// Package gecko is the client of Gecko, the hosted MCP service that lists
// let_me_buy stores, prepares unsigned purchases and relays signed ones.
// Whatever Gecko says is a proposal, never evidence.
package gecko

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rs/zerolog"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/remote"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

const (
	defaultTimeout = 30 * time.Second
	defaultBackoff = 250 * time.Millisecond
	submitWait     = 120 * time.Second // how long Gecko polls for a status before it answers
	maxAttempts    = 4
)

// Options adjust a Client. The zero value suits the sandbox.
type Options struct {
	Network pin.Network
	// APIKey opens a gated endpoint. It is sent only over https or to loopback.
	APIKey string
	// HTTP supplies the transport. Its timeout and redirect policy are not used.
	HTTP *http.Client
	Log  zerolog.Logger
	// Timeout bounds one tool call with its retries; 30 s by default. A
	// submission gets two minutes more, because Gecko waits for a block.
	Timeout time.Duration
	// Backoff is the first pause before a retry, and doubles; 250 ms by default.
	Backoff time.Duration
	// Tap sees every answer and decline, unwrapped and without the URL's
	// secrets, on the caller's goroutine.
	Tap func(tool Tool, answer json.RawMessage)
}

// A Client calls Gecko over one MCP session. It is safe for concurrent use.
type Client struct {
	options  Options
	host     string
	secrets  remote.Secrets
	sessions *sessions
}

// New returns a client of the MCP endpoint at rawURL. It does no I/O.
func New(rawURL string, o Options) (*Client, error) {
	endpoint, err := url.Parse(strings.TrimSpace(rawURL))
	if err != nil || endpoint.Hostname() == "" || (endpoint.Scheme != "http" && endpoint.Scheme != "https") {
		// The parser's error is dropped because it quotes the URL.
		return nil, errors.New("the Gecko URL is not an http or https URL; give one like " + program.GeckoURL)
	}
	o.Network = cmp.Or(o.Network, pin.Sandbox)
	if o.Network.Genesis().IsZero() {
		return nil, fmt.Errorf("unknown network %s; use sandbox, devnet or mainnet", text.Quote(string(o.Network)))
	}
	o.Timeout = cmp.Or(o.Timeout, defaultTimeout)
	o.Backoff = cmp.Or(o.Backoff, defaultBackoff)
	key, err := keyFor(endpoint, o.APIKey)
	if err != nil {
		return nil, err
	}
	t := newTransport(endpoint, key, o.HTTP)
	return &Client{options: o, host: endpoint.Host, secrets: t.secrets, sessions: newSessions(t, o.Timeout)}, nil
}

// Warm starts opening the session and returns at once. The session is shared,
// so it outlives ctx. If opening fails, the next call tries again.
func (c *Client) Warm(ctx context.Context) {
	c.sessions.hold()
	if ctx.Err() == nil {
		c.sessions.current()
	}
}

// Release undoes one Warm. After the last, the session is ended in the
// background, since Gecko keeps every session until told. A later call opens
// another, which is kept until it has been idle for a minute.
func (c *Client) Release() { c.sessions.release() }

// Close ends the session, and waits a moment for Gecko to be told. Later calls fail.
func (c *Client) Close() { c.sessions.close() }

// label is Gecko's name for a network. It has none for the sandbox, and takes
// a missing label for mainnet.
func label(n pin.Network) string {
	if n == pin.Sandbox {
		return string(pin.Devnet)
	}
	return string(n)
}

func malformed(err error) error {
	return errors.New(text.Line("the answer is malformed: " + err.Error()))
}

// ask runs a tool and decodes its answer.
func ask[Answer, Arguments any](ctx context.Context, c *Client, tool Tool, arguments Arguments) (Answer, error) {
	var answer, none Answer
	raw, err := call(ctx, c, tool, arguments)
	if err != nil {
		return none, err
	}
	if err := text.Unmarshal(raw, &answer); err != nil {
		return none, c.failed(tool, malformed(err))
	}
	return answer, nil
}

// call runs a tool and returns its answer or its decline: a JSON object.
func call[Arguments any](ctx context.Context, c *Client, tool Tool, arguments Arguments) (json.RawMessage, error) {
	timeout := c.options.Timeout
	if tool == SubmitTransaction {
		timeout += submitWait
	}
	ctx, cancel := withLimits(ctx, timeout)
	defer cancel()

	started := time.Now()
	advise := worth
	if tool == SubmitTransaction {
		// A failed submission may have been sent all the same, and only the buyer's node can tell.
		advise = func(error) remote.Advice { return remote.Advice{} }
	}
	answer, err := remote.Retry(ctx, c.options.Backoff, advise, func() (json.RawMessage, error) {
		result, err := use(ctx, c.sessions, func(s *mcp.ClientSession) (*mcp.CallToolResult, error) {
			return s.CallTool(ctx, &mcp.CallToolParams{Name: string(tool), Arguments: arguments})
		})
		if err != nil {
			return nil, err
		}
		return unwrap(result)
	})
	err = c.failed(tool, err)
	c.options.Log.Debug().Str("host", c.host).Str("tool", string(tool)).Dur("took", time.Since(started)).Err(err).Msg("gecko call")
	if err == nil && c.options.Tap != nil {
		c.options.Tap(tool, json.RawMessage(c.secrets.Hide(string(answer))))
	}
	return answer, err
}

// A toolFailure is a result marked as an error.
type toolFailure struct{ error }

// worth says whether a call may succeed in a moment. A tool fails when the public
// node throttles Gecko, with no code to tell that from its other failures.
func worth(err error) remote.Advice {
	status, answered := errors.AsType[*statusError](err)
	_, toolFailed := errors.AsType[toolFailure](err)
	switch {
	case answered && status.code == http.StatusTooManyRequests:
		return remote.Advice{Attempts: remote.UntilDeadline, Pause: status.retryAfter}
	case answered && status.busy():
		return remote.Advice{Attempts: maxAttempts, Pause: status.retryAfter}
	case toolFailed:
		return remote.Advice{Attempts: maxAttempts}
	}
	return remote.Advice{}
}

// unwrap takes the answer from a result's text block. Structured content is
// never read: its numbers pass through float64, which rounds amounts.
func unwrap(result *mcp.CallToolResult) (json.RawMessage, error) {
	for _, content := range result.Content {
		block, ok := content.(*mcp.TextContent)
		if !ok {
			continue
		}
		answer := json.RawMessage(block.Text)
		err := toolError(answer)
		if result.IsError {
			if err == nil || errors.Is(err, errNotObject) {
				err = fmt.Errorf("the tool failed: %s", block.Text)
			}
			err = toolFailure{err}
		}
		if err != nil {
			return nil, err
		}
		return answer, nil
	}
	return nil, errors.New("the result holds no text")
}

var errNotObject = errors.New("the answer is not a JSON object")

// toolError returns nil if answer is an object that reports no failure.
func toolError(answer json.RawMessage) error {
	var object *struct {
		Error string `json:"error"`
	}
	if json.Unmarshal(answer, &object) != nil || object == nil {
		return errNotObject
	}
	if object.Error != "" {
		return fmt.Errorf("the tool failed: %s", object.Error)
	}
	return nil
}

// A callError is safe to print, whatever a server put into its cause.
type callError struct {
	message string
	cause   error
}

func (e *callError) Error() string { return e.message }
func (e *callError) Unwrap() error { return e.cause }

// failed names the tool and the host in err, which may be nil.
func (c *Client) failed(tool Tool, err error) error {
	if err == nil {
		return nil
	}
	// What the SDK wraps around a transport's error tells a user nothing.
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return &callError{text.Line(fmt.Sprintf("Gecko at %s: %s: %s", c.host, tool, c.secrets.Hide(err.Error()))), err}
}
