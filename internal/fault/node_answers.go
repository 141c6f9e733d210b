package fault

import (
	"bytes"
	"fmt"
	"net/http"

	"github.com/gagliardetto/solana-go"
)

// The faults in this file answer in the node's place: it never sees the call.

// Result answers with a result, given as JSON.
func Result(result string) NodeFault { return Answer(http.StatusOK, `"result":`+result) }

// RPCError answers with a JSON-RPC error.
func RPCError(code int, message string) NodeFault {
	return Answer(http.StatusOK, fmt.Sprintf(`"error":{"code":%d,"message":%s}`, code, rawJSON(message)))
}

// Unavailable answers 503 with an empty object, which a careless client reads
// as "not found".
func Unavailable() NodeFault { return HTTPStatus(http.StatusServiceUnavailable, "{}") }

// HTTPStatus answers with any status and body.
func HTTPStatus(status int, body string) NodeFault {
	return nodeFault(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		_, _ = fmt.Fprint(w, body)
	})
}

// Redirect answers 307, which asks the caller to post the same body to url.
func Redirect(url string) NodeFault {
	return func(http.Handler) http.Handler { return http.RedirectHandler(url, http.StatusTemporaryRedirect) }
}

// Endless sends a body that ends only when the caller leaves.
func Endless() NodeFault {
	return nodeFault(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		spaces := bytes.Repeat([]byte(" "), 64<<10)
		for r.Context().Err() == nil {
			if _, err := w.Write(spaces); err != nil {
				return
			}
		}
	})
}

// Swallow answers a send with its signature, as if it were queued.
func Swallow() NodeFault {
	return nodeFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		var signature solana.Signature
		if tx, err := solana.TransactionFromBytes(firstParam[[]byte](callOf(r))); err == nil && len(tx.Signatures) > 0 {
			signature = tx.Signatures[0]
		}
		Result(string(rawJSON(signature)))(next).ServeHTTP(w, r)
	})
}

// Answer replies with a status and one member of a JSON-RPC answer, such as `"result":1`.
func Answer(status int, member string) NodeFault {
	return nodeFault(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		writeReply(w, status, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,%s}`, rawJSON(callOf(r).ID), member))
	})
}
