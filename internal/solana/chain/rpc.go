package chain

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/gagliardetto/solana-go"
)

const (
	maxAttempts     = 5
	maxNullAttempts = 3
	maxLagAttempts  = 7                // about 7 s, for a node to catch up with the best behind its URL
	maxBody         = 4 << 20          // a hundred stores take an eighth of it
	maxRetryAfter   = 15 * time.Second // the public nodes count in windows of 10 s
)

var errIncomplete = errors.New("the answer is incomplete")

// A request is one JSON-RPC call whose result decodes as T.
type request[T any] struct {
	method   string
	params   []any
	once     bool          // the call changes something, so only the caller may repeat it
	null     error         // what a null result means, where it means anything
	nullable bool          // a null result is an answer: the zero T
	check    func(T) error // rejects a result that decodes but cannot be relied on
}

// A config is the last parameter of most methods.
type config struct {
	Encoding            string           `json:"encoding,omitempty"`
	Commitment          Commitment       `json:"commitment,omitempty"`
	PreflightCommitment Commitment       `json:"preflightCommitment,omitempty"`
	MinContextSlot      uint64           `json:"minContextSlot,omitempty"`
	SearchHistory       bool             `json:"searchTransactionHistory,omitempty"`
	MaxVersion          uint8            `json:"maxSupportedTransactionVersion,omitempty"`
	Before              solana.Signature `json:"before,omitzero"`
	Limit               int              `json:"limit,omitempty"`
	Filters             []accountFilter  `json:"filters,omitempty"`
}

// current asks for state no older than any already seen.
func (c *Client) current() config {
	return config{Commitment: c.commitment, MinContextSlot: c.floor(c.commitment)}
}

// call makes a request, and repeats it while the failure may be a passing one.
func call[T any](ctx context.Context, c *Client, r request[T]) (T, error) {
	for attempt := 1; ; attempt++ {
		start := time.Now()
		result, failure := r.try(ctx, c)
		event := c.log.Debug().Str("host", c.host).Str("method", r.method).Int("attempt", attempt).Dur("took", time.Since(start))
		if failure == nil {
			event.Msg("node answered")
			return result, nil
		}
		failure.Host, failure.Method = c.host, r.method
		event.Err(failure).Msg("node call failed")

		last := r.once || attempt >= failure.attempts()
		// Jitter keeps callers that failed together from returning together.
		half := c.backoff << (attempt - 1) / 2
		wait := failure.retryAfter + half + rand.N(half+1)
		if last || !failure.passing() || failure.retryAfter > maxRetryAfter || !sleep(ctx, wait) {
			failure.cause = errors.Join(failure.cause, ctx.Err())
			var none T
			return none, failure
		}
	}
}

// callAt is call for the methods whose answer names its slot, which it returns.
// Older nodes ignore minContextSlot, so the slot is checked here too.
func callAt[T any](ctx context.Context, c *Client, r request[T], cfg config) (T, uint64, error) {
	type answer struct {
		Context struct{ Slot *uint64 }
		Value   *T
	}
	a, err := call(ctx, c, request[answer]{method: r.method, params: append(r.params, cfg), check: func(a answer) error {
		if a.Context.Slot == nil || a.Value == nil {
			return errIncomplete
		}
		if err := reached(*a.Context.Slot, cfg.MinContextSlot); err != nil || r.check == nil {
			return err
		}
		return r.check(*a.Value)
	}})
	if err != nil {
		var none T
		return none, 0, err
	}
	if cfg.Commitment != "" {
		c.saw(cfg.Commitment, *a.Context.Slot)
	}
	return *a.Value, *a.Context.Slot, nil
}

func counted(answered, asked int) error {
	if answered != asked {
		return fmt.Errorf("the answer has %d entries, not %d", answered, asked)
	}
	return nil
}

func (r request[T]) try(ctx context.Context, c *Client) (result T, _ *Error) {
	raw, failure := c.exchange(ctx, r.method, r.params)
	if failure != nil {
		return result, failure
	}
	var err error
	switch {
	case r.nullable && string(raw) == "null":
	case r.null != nil && string(raw) == "null":
		err = r.null
	case raw == nil || string(raw) == "null":
		err = errors.New("the answer has no result")
	default:
		if err = json.Unmarshal(raw, &result); err == nil && r.check != nil {
			err = r.check(result)
		}
	}
	if err != nil {
		return result, c.broken(err)
	}
	return result, nil
}

// A reply is JSON-RPC's envelope.
type reply struct {
	ID     json.RawMessage
	Result json.RawMessage
	Error  *struct {
		Code    int
		Message string
		Data    json.RawMessage
	}
}

// exchange posts one call and returns the result of the reply to that call.
func (c *Client) exchange(ctx context.Context, method string, params []any) (json.RawMessage, *Error) {
	if err := c.limits.wait(ctx, method); err != nil {
		return nil, c.broken(err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, fmt.Errorf("no answer in %s", c.timeout))
	defer cancel()
	id := c.lastID.Add(1)
	response, err := c.post(ctx, id, method, params)
	if err != nil {
		return nil, c.broken(err)
	}
	defer response.Body.Close()

	var r reply
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	if len(body) > maxBody {
		err = fmt.Errorf("the answer is over %d MiB", maxBody>>20)
	} else if err == nil && json.Unmarshal(body, &r) != nil {
		r, err = reply{}, errors.New("the answer is not JSON-RPC")
	}
	ours := string(r.ID) == strconv.FormatUint(id, 10)
	switch {
	// A node that could not read the call reports so under a null id.
	case response.StatusCode != http.StatusOK, r.Error != nil && (ours || string(r.ID) == "null"):
		return nil, c.rejected(response, r)
	case err != nil:
		return nil, c.broken(err)
	case !ours:
		return nil, c.broken(errors.New("the answer is not to this call"))
	}
	return r.Result, nil
}

func (c *Client) post(ctx context.Context, id uint64, method string, params []any) (*http.Response, error) {
	body, err := json.Marshal(struct {
		Version string `json:"jsonrpc"`
		ID      uint64 `json:"id"`
		Method  string `json:"method"`
		Params  []any  `json:"params,omitempty"`
	}{"2.0", id, method, params})
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	return c.http.Do(req)
}

// broken describes a call that got no usable answer.
func (c *Client) broken(err error) *Error {
	// A url.Error spells out the whole URL.
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	return &Error{Message: c.clean(err.Error()), cause: err}
}

// rejected describes a call that the node, or a proxy before it, turned down.
func (c *Client) rejected(response *http.Response, r reply) *Error {
	e := &Error{Status: response.StatusCode, Message: http.StatusText(response.StatusCode)}
	header := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		e.retryAfter = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(header); err == nil {
		e.retryAfter = max(time.Until(at), 0)
	}
	if r.Error != nil {
		e.Code, e.Message = r.Error.Code, c.clean(r.Error.Message)
		var preflight struct{ Err json.RawMessage }
		if json.Unmarshal(r.Error.Data, &preflight) == nil {
			e.Preflight = c.describe(preflight.Err)
		}
	}
	return e
}

// sleep reports whether d passed. It does not start a wait that ctx would cut short.
func sleep(ctx context.Context, d time.Duration) bool {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < d {
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
