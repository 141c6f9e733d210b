package chain

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/pinbuy/pinbuy/internal/remote"
)

const maxBody = 4 << 20 // a hundred stores take an eighth of it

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

type failureHookKey struct{}

// WithFailureHook returns a context under which hook is told of each round trip that
// a node rejected or left unanswered, retries too. It may be called from any goroutine.
func WithFailureHook(ctx context.Context, hook func(method string)) context.Context {
	return context.WithValue(ctx, failureHookKey{}, hook)
}

// paced makes one exchange when the node's limits allow it.
func (c *Client) paced(ctx context.Context, method string, params []any) (json.RawMessage, *Error) {
	done, failure := c.pacer.admit(ctx, method)
	if failure != nil {
		return nil, failure
	}
	defer done()
	result, failure := c.exchange(ctx, method, params)
	if failure != nil {
		failure.Host, failure.Method = c.host, method
		if hook, ok := ctx.Value(failureHookKey{}).(func(string)); ok && ctx.Err() == nil {
			hook(method)
		}
	}
	c.pacer.record(ctx, failure, max(c.backoff*9/10, time.Microsecond))
	return result, failure
}

// exchange posts one call and returns the result of the reply to that call.
func (c *Client) exchange(ctx context.Context, method string, params []any) (json.RawMessage, *Error) {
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
		r, err = reply{}, fmt.Errorf("the answer is not JSON-RPC: %s", cmp.Or(c.secrets.Excerpt(body), "it is empty"))
	}
	ours := string(r.ID) == strconv.FormatUint(id, 10)
	switch {
	// A node that could not read the call reports so under a null id.
	case response.StatusCode != http.StatusOK, r.Error != nil && (ours || string(r.ID) == "null"):
		return nil, c.rejected(response, r, body)
	case err != nil:
		return nil, c.broken(err)
	case !ours && r.Result == nil:
		return nil, c.broken(errors.New("the answer is not to this call: " + c.secrets.Excerpt(body)))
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
func (c *Client) rejected(response *http.Response, r reply, body []byte) *Error {
	e := &Error{Status: response.StatusCode, retryAfter: remote.RetryAfter(response.Header)}
	e.methodOff = response.Header.Get("X-Ratelimit-Method-Limit") == "0"
	e.methodSpent = response.Header.Get("X-Ratelimit-Method-Remaining") == "0"
	if r.Error != nil && r.Error.Message != "" {
		e.Message = c.clean(r.Error.Message)
	} else {
		e.Message = cmp.Or(c.secrets.Excerpt(body), http.StatusText(response.StatusCode))
	}
	if r.Error != nil {
		e.Code = r.Error.Code
		var preflight struct{ Err json.RawMessage }
		if json.Unmarshal(r.Error.Data, &preflight) == nil {
			e.Preflight = c.describe(preflight.Err)
		}
	}
	return e
}
