package sandbox

import (
	"encoding/base64"
	"encoding/json"
	"fmt"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/base58"

	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/internal/text"
)

// params is a call's list of parameters.
type params json.RawMessage

// read decodes the required parameters, and returns the options that may follow them.
func (p params) read(required ...any) (o options, err error) {
	var list []json.RawMessage
	if len(p) > 0 && json.Unmarshal(p, &list) != nil {
		return o, invalidParams("expected a list")
	}
	if len(list) < len(required) || len(list) > len(required)+1 {
		return o, invalidParams("expected %d and then options, got %d", len(required), len(list))
	}
	for i, raw := range list {
		switch {
		case i == len(required):
			err = text.Unmarshal(raw, &o)
		case string(raw) == "null":
			return o, invalidParams("parameter %d is null", i+1)
		default:
			err = text.Unmarshal(raw, required[i])
		}
		if err != nil {
			return o, invalidParams("%v", err)
		}
	}
	return o, nil
}

// options holds those of every method. Like a node, each ignores the others'.
type options struct {
	Commitment               commitment
	MinContextSlot           uint64
	Encoding                 encoding
	PreflightCommitment      commitment
	SkipPreflight            bool
	SigVerify                bool
	ReplaceRecentBlockhash   bool
	SearchTransactionHistory bool
	MaxVersion               *uint8 `json:"maxSupportedTransactionVersion"`
	DataSlice                *struct{ Offset, Length uint32 }
	Filters                  []filter
	WithContext              bool
	Limit                    *int
	Before, Until            *solana.Signature
	Accounts                 *struct {
		Encoding  encoding
		Addresses []solana.PublicKey
	}
}

// checkRead fails if a read did, or if its block is older than the caller demands.
func (o options) checkRead(b ledger.Block, readErr error) error {
	if readErr != nil {
		return readErr
	}
	if b.Slot < o.MinContextSlot {
		return &RPCError{
			Code: codeSlotTooNew, Message: "Minimum context slot has not been reached",
			Data: object{"contextSlot": b.Slot},
		}
	}
	return nil
}

// A commitment's zero value is a node's default.
type commitment uint8

const (
	finalized commitment = iota
	confirmed
	processed
)

func (c *commitment) UnmarshalText(name []byte) error {
	level, known := map[string]commitment{
		"finalized": finalized, "confirmed": confirmed, "processed": processed,
	}[string(name)]
	if !known {
		return fmt.Errorf("unknown commitment %q", name)
	}
	*c = level
	return nil
}

func (c commitment) level() ledger.Commitment {
	if c == finalized {
		return ledger.Finalized
	}
	return ledger.Confirmed
}

type encoding string

const (
	inBase58 encoding = "base58"
	inBase64 encoding = "base64"
	inJSON   encoding = "json"
	inParsed encoding = "jsonParsed"
)

func (e encoding) unsupported() error { return invalidParams("unsupported encoding %q", string(e)) }

// decode reads a transaction, which is in base58 unless the caller says otherwise.
func (e encoding) decode(encoded string) (raw []byte, err error) {
	switch {
	case e == inBase64:
		raw, err = base64.StdEncoding.DecodeString(encoded)
	case e != inBase58 && e != "":
		return nil, e.unsupported()
	default:
		raw, err = text.Transaction(encoded)
	}
	if err != nil {
		return nil, invalidParams("invalid encoding: %v", err)
	}
	return raw, nil
}

func (e encoding) encode(data []byte) ([2]string, error) {
	switch e {
	case inBase64:
		return [2]string{base64.StdEncoding.EncodeToString(data), string(e)}, nil
	case inBase58:
		return [2]string{base58.Encode(data), string(e)}, nil
	default:
		return [2]string{}, e.unsupported()
	}
}

// An object is a JSON object that is only ever written.
type object map[string]any

// at wraps a value with the slot that it was read at.
func at(b ledger.Block, value any) object {
	return object{"context": object{"slot": b.Slot}, "value": value}
}
