package server

import (
	"bufio"
	"context"
	"io"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/buyer"
)

func TestStdioFinishesAPurchase(t *testing.T) {
	for _, end := range []string{"input ends", "signal", "client dies"} {
		t.Run(end, func(t *testing.T) {
			node, holds := holding("simulateTransaction")
			w := newWorld(t, holds)
			w.open()
			in, calls := io.Pipe()
			answers, out := io.Pipe()
			ctx, signal := context.WithCancel(t.Context())
			defer signal()
			done := make(chan error)
			go func() { done <- Stdio(ctx, w.options.Options, in, out) }()

			lines := bufio.NewReader(answers)
			must(io.WriteString(calls, `{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18"}}`+"\r\n"))
			must(lines.ReadString('\n'))
			must(io.WriteString(calls, `{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "buy", "arguments": {"id": "a", "ask": "one espresso"}}}`+"\n"))
			<-node.arrived
			switch end {
			case "signal":
				signal()
			case "client dies":
				answers.Close()
				fallthrough
			default:
				calls.Close()
			}
			close(node.released)
			if end == "client dies" {
				if <-done == nil {
					t.Error("the lost answer was not reported")
				}
			} else {
				document(must(lines.ReadString('\n'))).has(t, "result.structuredContent.kind=landed")
				must(0, <-done)
			}
			if o := must(w.options.Buyer.Lookup("a")); o.Kind != buyer.Landed {
				t.Errorf("%s: %s", o.Kind, o.Detail)
			}
		})
	}
}

func TestStdioAnswersABadLineAndGoesOn(t *testing.T) {
	w := newWorld(t)
	w.open()
	const ping = `{"jsonrpc": "2.0", "id": 1, "method": "ping"}`
	for bad, code := range map[string]string{
		"oops": "-32700", ping[:20]: "-32700", ping + ping: "-32700", "\xff\x1b": "-32700",
		"{}": "-32600", "null": "-32600", "[" + ping + "]": "-32600", strings.Repeat(" ", 2*maxLine) + ping: "-32600",
	} {
		var out strings.Builder
		must(0, Stdio(t.Context(), w.options.Options, strings.NewReader(bad+"\n\r\n\ufeff"+ping+" "), &out))
		rejection, answer, _ := strings.Cut(out.String(), "\n")
		document(rejection).has(t, "id=null", "error.code="+code)
		document(answer).has(t, "id=1", "result={}")
	}
}
