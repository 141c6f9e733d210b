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

	"github.com/pinbuy/pinbuy/internal/rail/letmebuy/class"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// A Tool names one of Gecko's tools.
type Tool string

// The tools that a buyer uses.
const (
	ListStores        Tool = "list_stores"
	PreparePurchase   Tool = "prepare_purchase"
	VerifySigned      Tool = "verify_signed_transaction"
	SubmitTransaction Tool = "submit_transaction"
)

const (
	defaultTimeout = 30 * time.Second
	defaultBackoff = 250 * time.Millisecond
	submitWait     = 120 * time.Second // how long Gecko polls for a status before it answers
	maxRetries     = 3
)

// Options adjust a Client. The zero value suits the sandbox.
type Options struct {
	Network pin.Network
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
	secrets  *strings.Replacer
	sessions *sessions
}

// New returns a client of the MCP endpoint at rawURL. It does no I/O.
func New(rawURL string, o Options) (*Client, error) {
	endpoint, err := url.Parse(strings.TrimSpace(rawURL))
	if err != nil || endpoint.Hostname() == "" || (endpoint.Scheme != "http" && endpoint.Scheme != "https") {
		// The parser's error is dropped because it quotes the URL.
		return nil, errors.New("the Gecko URL is not an http or https URL; give one like " + class.GeckoURL)
	}
	o.Network = cmp.Or(o.Network, pin.Sandbox)
	if o.Network.Genesis().IsZero() {
		return nil, fmt.Errorf("unknown network %s; use sandbox, devnet or mainnet", text.Quote(string(o.Network)))
	}
	o.Timeout = cmp.Or(o.Timeout, defaultTimeout)
	o.Backoff = cmp.Or(o.Backoff, defaultBackoff)
	return &Client{
		options:  o,
		host:     endpoint.Host,
		secrets:  secrets(endpoint),
		sessions: newSessions(newTransport(endpoint, o.HTTP), o.Timeout),
	}, nil
}

// Warm starts opening the session and returns at once. The session is shared,
// so it outlives ctx. If opening fails, the next call tries again.
func (c *Client) Warm(ctx context.Context) {
	if ctx.Err() == nil {
		c.sessions.current()
	}
}

// Close ends the session without waiting for the network. Later calls fail.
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
	if err := json.Unmarshal(raw, &answer); err != nil {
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
	result, err := c.retry(ctx, &mcp.CallToolParams{Name: string(tool), Arguments: arguments})
	var answer json.RawMessage
	if err == nil {
		answer, err = unwrap(result)
	}
	err = c.failed(tool, err)
	c.options.Log.Debug().Str("host", c.host).Str("tool", string(tool)).Dur("took", time.Since(started)).Err(err).Msg("gecko call")
	if err == nil && c.options.Tap != nil {
		c.options.Tap(tool, json.RawMessage(c.secrets.Replace(string(answer))))
	}
	return answer, err
}

// retry repeats a call once on a new session if the old one was lost, and a
// few times if the service is busy.
func (c *Client) retry(ctx context.Context, params *mcp.CallToolParams) (*mcp.CallToolResult, error) {
	reconnected, retries := false, 0
	for {
		result, err := c.sessions.call(ctx, params)
		if errors.Is(err, errSessionLost) && !reconnected {
			reconnected = true
			continue
		}
		// A failed submission may have been sent all the same, and only the
		// buyer's node can tell.
		asked, again := busy(result, err)
		if !again || retries == maxRetries || Tool(params.Name) == SubmitTransaction {
			return result, err
		}
		pause := max(asked, c.options.Backoff<<retries)
		if deadline, _ := ctx.Deadline(); pause >= time.Until(deadline) {
			return result, err
		}
		retries++
		c.options.Log.Debug().Str("host", c.host).Str("tool", params.Name).Dur("pause", pause).Msg("gecko is busy")
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// busy reports whether a call may succeed in a moment, and any pause that was
// asked for. A tool fails when the public node throttles Gecko, with no code to
// tell that from its other failures.
func busy(result *mcp.CallToolResult, err error) (time.Duration, bool) {
	if status, ok := errors.AsType[*statusError](err); ok {
		return status.retryAfter, status.busy()
	}
	return 0, err == nil && result.IsError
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
		if result.IsError && (err == nil || errors.Is(err, errNotObject)) {
			err = fmt.Errorf("the tool failed: %s", block.Text)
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
	return &callError{text.Line(fmt.Sprintf("Gecko at %s: %s: %s", c.host, tool, c.secrets.Replace(err.Error()))), err}
}
