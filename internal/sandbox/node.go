package sandbox

// This file serves a ledger in Solana's JSON-RPC protocol, with a real
// node's defaults, limits and error codes. It reports no inner instructions.

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
)

const maxRequest = 50 << 10

// A node's error codes.
const (
	codeParse       = -32700
	codeRequest     = -32600
	codeMethod      = -32601
	codeParams      = -32602
	codeInternal    = -32603
	codeKeyLimit    = -32615
	codeServer      = -32000
	codePreflight   = -32002
	codeSignature   = -32003
	codeNoHistory   = -32011
	codeVersion     = -32015
	codeSlotTooNew  = -32016
	codeRateLimited = http.StatusTooManyRequests
)

// A RPCError is a JSON-RPC error.
type RPCError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    any    `json:"data,omitempty"`
	status  int    // of the HTTP answer, if not 200
}

func (e *RPCError) Error() string { return e.Message }

// The ways in which devnet's airdrop usually fails.
var (
	errRateLimited = &RPCError{
		Code: codeRateLimited, status: http.StatusTooManyRequests,
		Message: "You've either reached your airdrop limit today or the airdrop faucet has run dry.",
	}
	errInternal = &RPCError{Code: codeInternal, Message: "Internal error"}
)

var errMethod = &RPCError{Code: codeMethod, Message: "Method not found"}

func invalidParams(format string, args ...any) error {
	return &RPCError{Code: codeParams, Message: "Invalid params: " + fmt.Sprintf(format, args...)}
}

// An Airdrop sends lamports to an address.
type Airdrop func(to solana.PublicKey, lamports uint64) (solana.Signature, error)

type node struct {
	ledger  *ledger.Ledger
	airdrop Airdrop
	limits  *limiter
}

// NodeHandler answers JSON-RPC calls, alone or in batches, at any path.
func NodeHandler(l *ledger.Ledger, airdrop Airdrop, limits NodeLimits) http.Handler {
	return &node{l, airdrop, &limiter{NodeLimits: limits, windows: map[string]window{}}}
}

var methods = map[string]func(*node, params) (any, error){
	"getAccountInfo":                    (*node).accountInfo,
	"getBalance":                        (*node).balance,
	"getBlockHeight":                    fromHead(func(b ledger.Block) any { return b.Height }),
	"getEpochInfo":                      fromHead(epochInfo),
	"getFeeForMessage":                  (*node).feeForMessage,
	"getFirstAvailableBlock":            fromHead(func(ledger.Block) any { return 0 }), // as a node that has all history says
	"getGenesisHash":                    func(n *node, _ params) (any, error) { return n.ledger.Genesis(), nil },
	"getHealth":                         fromHead(func(ledger.Block) any { return "ok" }),
	"getLatestBlockhash":                fromHead(func(b ledger.Block) any { return at(b, blockhashOf(b)) }),
	"getMinimumBalanceForRentExemption": (*node).rent,
	"getMultipleAccounts":               (*node).multipleAccounts,
	"getProgramAccounts":                (*node).programAccounts,
	"getSignatureStatuses":              (*node).statuses,
	"getSignaturesForAddress":           (*node).signatures,
	"getSlot":                           fromHead(func(b ledger.Block) any { return b.Slot }),
	"getTokenAccountBalance":            (*node).tokenBalance,
	"getTokenAccountsByOwner":           (*node).tokenAccountsByOwner,
	"getTokenLargestAccounts":           (*node).largestAccounts,
	"getTokenSupply":                    (*node).tokenSupply,
	"getTransaction":                    (*node).transaction,
	"getVersion":                        (*node).version,
	"isBlockhashValid":                  (*node).blockhashValid,
	"requestAirdrop":                    (*node).requestAirdrop,
	"sandboxAdvance":                    (*node).advance,
	"sandboxAdvanceTime":                (*node).advanceTime,
	"sendTransaction":                   (*node).send,
	"simulateTransaction":               (*node).simulate,
}

type response struct {
	Version string          `json:"jsonrpc"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *RPCError       `json:"error,omitempty"`
	ID      json.RawMessage `json:"id"`
}

func (n *node) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "This is the sandbox's Solana node. POST a JSON-RPC call to it.", http.StatusMethodNotAllowed)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
	if err != nil {
		http.Error(w, fmt.Sprintf("A request is at most %d bytes.", maxRequest), http.StatusRequestEntityTooLarge)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	var calls []json.RawMessage
	batch := bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) && json.Unmarshal(body, &calls) == nil && len(calls) > 0
	if !batch {
		calls = []json.RawMessage{body}
	}
	answers, status := make([]response, len(calls)), http.StatusOK
	for i, call := range calls {
		answers[i] = respond(
			call, func(method string, p params) (json.RawMessage, error) { return n.run(method, p, w.Header()) },
		)
		if e := answers[i].Error; e != nil {
			status = max(status, e.status)
		}
	}
	w.WriteHeader(status)
	// A failed write means that the client has gone.
	if batch {
		_ = json.NewEncoder(w).Encode(answers)
	} else {
		_ = json.NewEncoder(w).Encode(answers[0])
	}
}

func (n *node) run(name string, p params, header http.Header) (json.RawMessage, error) {
	method := methods[name]
	if method == nil {
		return nil, errMethod
	}
	if err := n.limits.admit(name, header); err != nil {
		return nil, err
	}
	if err := n.withhold(name, p); err != nil {
		return nil, err
	}
	result, err := method(n, p)
	if err != nil {
		return nil, err
	}
	return json.Marshal(result)
}

// respond reads one call, and gives run's answer to it.
func respond(body []byte, run func(method string, p params) (json.RawMessage, error)) response {
	var call struct {
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Method  string          `json:"method"`
		Params  json.RawMessage `json:"params"`
	}
	err := json.Unmarshal(body, &call)
	answer := response{Version: "2.0", ID: call.ID}
	_, syntax := errors.AsType[*json.SyntaxError](err)
	switch {
	case syntax:
		answer.Error = &RPCError{Code: codeParse, Message: "Parse error"}
	case err != nil || call.Version != "2.0" || call.Method == "":
		answer.Error = &RPCError{Code: codeRequest, Message: "Invalid request"}
	default:
		answer.Result, err = run(call.Method, params(call.Params))
		answer.Error = wireError(err)
	}
	return answer
}

func wireError(err error) *RPCError {
	if e, ok := errors.AsType[*RPCError](err); ok || err == nil {
		return e
	}
	if errors.Is(err, ledger.ErrMalformed) {
		return &RPCError{Code: codeParams, Message: err.Error()}
	}
	return &RPCError{Code: codeInternal, Message: err.Error()}
}
