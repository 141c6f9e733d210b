package chain

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/remote"
	"github.com/pinbuy/pinbuy/internal/text"
)

const (
	maxAttempts     = 5
	maxNullAttempts = 3
	maxLagAttempts  = 7 // about 6 s, for a node to catch up with the best behind its URL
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
	Until               solana.Signature `json:"until,omitzero"`
	Limit               int              `json:"limit,omitempty"`
	Filters             []accountFilter  `json:"filters,omitempty"`
}

// current asks for state no older than any already seen.
func (c *Client) current() config {
	return config{Commitment: c.commitment, MinContextSlot: c.Floor(c.commitment)}
}

// call makes a request, and repeats it while the failure may be temporary.
func call[T any](ctx context.Context, c *Client, r request[T]) (T, error) {
	attempt := 0
	advise := func(err error) remote.Advice {
		if failure, ok := errors.AsType[*Error](err); ok && !r.once {
			return failure.advice()
		}
		return remote.Advice{}
	}
	return remote.Retry(ctx, c.backoff, advise, func() (T, error) {
		attempt++
		start := time.Now()
		result, failure := r.try(ctx, c)
		event := c.log.Debug().Str("host", c.host).Str("method", r.method).
			Int("attempt", attempt).Dur("took", time.Since(start))
		if failure == nil {
			event.Msg("node answered")
			return result, nil
		}
		failure.Host, failure.Method = c.host, r.method
		event.Err(failure).Msg("node call failed")
		return result, failure
	})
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
	raw, failure := c.paced(ctx, r.method, r.params)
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
		err = text.Unmarshal(raw, &result)
		if err == nil && r.check != nil {
			err = r.check(result)
		}
	}
	if err != nil {
		return result, c.broken(err)
	}
	return result, nil
}

// A blob is bytes in the node's form: ["…", "base64"].
type blob []byte

func (b *blob) UnmarshalJSON(data []byte) (err error) {
	var pair [2]string
	if json.Unmarshal(data, &pair) != nil || pair[1] != "base64" {
		return errors.New("the answer's bytes are not in base64")
	}
	*b, err = base64.StdEncoding.DecodeString(pair[0])
	return err
}

// A unixTime is a block's time in seconds. Null decodes as zero.
type unixTime int64

// time returns the zero time for what no block can carry, and JSON could not write.
func (u unixTime) time() time.Time {
	const year10000 = 253402300800
	if u <= 0 || u >= year10000 {
		return time.Time{}
	}
	return time.Unix(int64(u), 0).UTC()
}
