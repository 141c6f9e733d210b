// Package node serves a ledger in Solana's JSON-RPC protocol, with a real
// node's defaults, limits and error codes. It reports no inner instructions.
package node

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
	codePreflight   = -32002
	codeSignature   = -32003
	codeVersion     = -32015
	codeSlotTooNew  = -32016
	codeRateLimited = http.StatusTooManyRequests
)

// An Error is a JSON-RPC error.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    any    `json:"data,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// The ways in which devnet's airdrop usually fails.
var (
	ErrRateLimited = &Error{Code: codeRateLimited, Message: "You've either reached your airdrop limit today or the airdrop faucet has run dry."}
	ErrInternal    = &Error{Code: codeInternal, Message: "Internal error"}
)

func invalidParams(format string, args ...any) error {
	return &Error{Code: codeParams, Message: "Invalid params: " + fmt.Sprintf(format, args...)}
}

// An Airdrop sends lamports to an address.
type Airdrop func(to solana.PublicKey, lamports uint64) (solana.Signature, error)

type node struct {
	ledger  *ledger.Ledger
	airdrop Airdrop
}

// Handler answers JSON-RPC calls, alone or in batches, at any path.
func Handler(l *ledger.Ledger, airdrop Airdrop) http.Handler { return &node{l, airdrop} }

var methods = map[string]func(*node, params) (any, error){
	"getAccountInfo":                    (*node).accountInfo,
	"getBalance":                        (*node).balance,
	"getBlockHeight":                    fromHead(func(b ledger.Block) any { return b.Height }),
	"getEpochInfo":                      fromHead(epochInfo),
	"getFeeForMessage":                  (*node).feeForMessage,
	"getFirstAvailableBlock":            fromHead(func(b ledger.Block) any { return b.FirstSlot }),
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
	Error   *Error          `json:"error,omitempty"`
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
	// A failed write means that the client has gone.
	out := json.NewEncoder(w)
	var batch []json.RawMessage
	if !bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) || json.Unmarshal(body, &batch) != nil || len(batch) == 0 {
		answer := n.answer(body)
		if answer.Error == ErrRateLimited {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		_ = out.Encode(answer)
		return
	}
	answers := make([]response, len(batch))
	for i, call := range batch {
		answers[i] = n.answer(call)
	}
	_ = out.Encode(answers)
}

func (n *node) answer(body []byte) response {
	var call struct {
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Method  string          `json:"method"`
		Params  json.RawMessage `json:"params"`
	}
	err := json.Unmarshal(body, &call)
	answer := response{Version: "2.0", ID: call.ID}
	_, syntax := errors.AsType[*json.SyntaxError](err)
	switch method := methods[call.Method]; {
	case syntax:
		answer.Error = &Error{Code: codeParse, Message: "Parse error"}
	case err != nil || call.Version != "2.0" || call.Method == "":
		answer.Error = &Error{Code: codeRequest, Message: "Invalid request"}
	case method == nil:
		answer.Error = &Error{Code: codeMethod, Message: "Method not found"}
	default:
		result, err := method(n, params(call.Params))
		if err == nil {
			answer.Result, err = json.Marshal(result)
		}
		answer.Error = wireError(err)
	}
	return answer
}

func wireError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok || err == nil {
		return e
	}
	if errors.Is(err, ledger.ErrMalformed) {
		return &Error{Code: codeParams, Message: err.Error()}
	}
	return &Error{Code: codeInternal, Message: err.Error()}
}
