package server

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pinbuy/pinbuy/internal/text"
)

// maxBatch keeps one request from carrying thousands past the limits.
const maxBatch = 8

const jsonType, streamType = "application/json", "text/event-stream"

// streamable serves the tools in one media type. With no sessions, each request
// stands on its own signature or token.
func streamable(tools *mcp.Server, mediaType string) http.Handler {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, &mcp.StreamableHTTPOptions{
		Stateless: true, JSONResponse: mediaType == jsonType,
		MaxRequestBodyBytes:        -1,   // the gate has applied the operator's limit
		DisableLocalhostProtection: true, // permitSameOrigin has judged Host, before the nonce was spent
	})
}

// permitSameOrigin keeps web pages out, even one whose own name has been made to
// resolve to this machine. A local proxy may forward the public Host.
func (h *HTTP) permitSameOrigin(_ identity, r *http.Request) error {
	reached, _ := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	if !h.proxied && isLoopback(reached) && !namesLoopback(&url.URL{Host: r.Host}) {
		return problem(http.StatusForbidden, "cross_origin",
			"this server is not %s; use its loopback address, or ask the operator to give that URL as --origin", text.Quote(r.Host))
	}
	if err := new(http.CrossOriginProtection).Check(r); err != nil {
		return problem(http.StatusForbidden, "cross_origin", "a page of another origin cannot use this server: %v", err)
	}
	return nil
}

// serveMCP challenges a stranger who calls a private tool, so that a client
// learns to authenticate. Those tools check their caller again, so nothing
// rests on this reading of the body being the SDK's.
func (h *HTTP) serveMCP(w http.ResponseWriter, r *http.Request) error {
	c := callOf(r.Context())
	body := bytes.TrimSpace(bytes.TrimPrefix(c.body, []byte("\ufeff")))
	batch := body
	if !bytes.HasPrefix(batch, []byte("[")) {
		batch = []byte("[" + string(batch) + "]")
	}
	var messages []struct {
		Method string
		Params struct {
			Name      string
			Arguments sentOnce
			Meta      struct{ ProgressToken *json.RawMessage } `json:"_meta"`
		}
	}
	if !json.Valid(body) {
		return rejectRPC(w, jsonrpc.CodeParseError, "the body is not JSON; send one JSON-RPC message")
	}
	if json.Unmarshal(batch, &messages) != nil || len(messages) == 0 || len(messages) > maxBatch || !allJSONRPC(batch) {
		return rejectRPC(w, jsonrpc.CodeInvalidRequest,
			fmt.Sprintf("send one JSON-RPC 2.0 message, or a batch of at most %d, with each key once", maxBatch))
	}
	wantsProgress := false
	for _, m := range messages {
		c.note("rpc", m.Method)
		if h.private[m.Params.Name] && c.identity == (identity{}) {
			_, err := signer(r, nil) // there is no signature, so this fails
			return err
		}
		wantsProgress = wantsProgress || m.Params.Meta.ProgressToken != nil
	}
	handler := h.mcp[negotiate(r.Header, wantsProgress)]
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.Header.Set("Accept", jsonType+", "+streamType) // the SDK turns away any less
	handler.ServeHTTP(w, r)
	return nil
}

func allJSONRPC(batch []byte) bool {
	var messages []json.RawMessage
	if json.Unmarshal(batch, &messages) != nil {
		return false
	}
	for _, message := range messages {
		if _, err := jsonrpc.DecodeMessage(message); err != nil {
			return false
		}
	}
	return true
}

// rpcError is JSON-RPC's answer to a message whose id cannot be read.
func rpcError(code int, remedy string) json.RawMessage {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`, code, remedy)
}

func rejectRPC(w http.ResponseWriter, code int, remedy string) error {
	return write(w, http.StatusBadRequest, jsonType, rpcError(code, remedy))
}

// negotiate chooses JSON, unless the client names a stream and either wants
// progress, which only a stream can carry, or takes no JSON.
func negotiate(header http.Header, wantsProgress bool) string {
	accepted := map[string]bool{}
	for entry := range strings.SplitSeq(strings.Join(header.Values("Accept"), ","), ",") {
		mediaType, parameters, _ := mime.ParseMediaType(entry)
		quality, err := strconv.ParseFloat(parameters["q"], 64)
		accepted[mediaType] = err != nil || quality > 0
	}
	takesJSON, named := accepted[jsonType]
	takesJSON = takesJSON || !named && (accepted["application/*"] || accepted["*/*"])
	if (accepted[streamType] || accepted["text/*"]) && (wantsProgress || !takesJSON) {
		return streamType
	}
	return jsonType
}
