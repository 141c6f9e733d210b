// Package fault makes a node, a preparer, a merchant or a seller misbehave, from
// outside: the pipeline under test has no switches of its own. Tests and the
// hostile deck of cards share it.
//
// A node's faults are HTTP middleware, built from small pieces:
//
//	fault.Node(sandbox.NodeHandler(),
//		fault.On(fault.Method("sendTransaction").Nth(1), fault.DropReply()),
//		fault.On(fault.Method().Chance(0.1, seed), fault.Unavailable()),
//	)
package fault

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/pinbuy/pinbuy/internal/text"
)

// A NodeFault stands in front of a node and changes what a caller gets.
type NodeFault func(next http.Handler) http.Handler

// Node puts faults in front of a node. The first is nearest the caller.
func Node(node http.Handler, faults ...NodeFault) http.Handler {
	for _, fault := range slices.Backward(faults) {
		node = fault(node)
	}
	return node
}

// On applies faults to the calls that match, and lets the rest through.
func On(match Match, faults ...NodeFault) NodeFault {
	return func(next http.Handler) http.Handler {
		faulty := Node(next, faults...)
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if match(callOf(r)) {
				faulty.ServeHTTP(w, r)
			} else {
				next.ServeHTTP(w, r)
			}
		})
	}
}

// A Call is one JSON-RPC request.
type Call struct {
	ID     json.RawMessage
	Method string
	Params []json.RawMessage
}

// A Match picks calls. One that counts or draws sees only the calls that the
// Match before it picked.
type Match func(Call) bool

// Method picks every call of the named methods or, with no names, every call.
func Method(names ...string) Match {
	return func(c Call) bool { return len(names) == 0 || slices.Contains(names, c.Method) }
}

// Nth picks the nth call only, counting from 1.
func (m Match) Nth(n int) Match { return m.counting(func(i int) bool { return i == n }) }

// First picks the first n calls.
func (m Match) First(n int) Match { return m.counting(func(i int) bool { return i <= n }) }

// While picks calls as long as active reports true.
func (m Match) While(active func() bool) Match {
	return func(c Call) bool { return m(c) && active() }
}

func (m Match) counting(pick func(i int) bool) Match {
	var seen atomic.Int64
	return m.While(func() bool { return pick(int(seen.Add(1))) })
}

// nodeFault spares each fault the two closures that middleware needs.
func nodeFault(serve func(w http.ResponseWriter, r *http.Request, next http.Handler)) NodeFault {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { serve(w, r, next) })
	}
}

// callOf reads a request and leaves it readable. What is not JSON-RPC gives a
// Call with no method, and is the node's to reject.
func callOf(r *http.Request) (c Call) {
	_ = json.Unmarshal(bodyOf(r), &c)
	return c
}

func bodyOf(r *http.Request) []byte {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return body
}

// firstParam returns a call's first parameter, or zero if it is not a T.
func firstParam[T any](c Call) (param T) {
	if len(c.Params) > 0 {
		_ = text.Unmarshal(c.Params[0], &param)
	}
	return param
}

// A nodeReply is a node's answer, kept back from the caller.
type nodeReply struct {
	bytes.Buffer
	header http.Header
	status int
}

func (n *nodeReply) Header() http.Header    { return n.header }
func (n *nodeReply) WriteHeader(status int) { n.status = status }

func (n *nodeReply) copyTo(w http.ResponseWriter) {
	maps.Copy(w.Header(), n.header)
	w.WriteHeader(n.status)
	_, _ = w.Write(n.Bytes()) // a caller that has left is no concern of a fault
}

func askNode(node http.Handler, r *http.Request) *nodeReply {
	reply := &nodeReply{header: http.Header{}, status: http.StatusOK}
	node.ServeHTTP(reply, r)
	return reply
}

func writeReply(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body) // a caller that has left is no concern of a fault
}
