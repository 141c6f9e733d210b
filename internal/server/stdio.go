package server

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxLine bounds one message on standard input.
const maxLine = 1 << 20

// Stdio serves MCP on a pair of streams until the input ends or ctx does, and
// then answers the calls in progress. The caller is whoever started the
// process, so it needs no signature and shares the operator's ids.
func Stdio(ctx context.Context, o Options, in io.Reader, out io.Writer) error {
	s := newService(o)
	defer s.start(ctx, s.spends())()
	tools := s.tools()
	tools.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			c := s.localCall()
			c.note("method", method)
			defer c.log(s.Log.Info(), time.Now())
			return next(c.into(ctx), method, request)
		}
	})
	l := &lines{out: out, incoming: make(chan jsonrpc.Message), changed: make(chan struct{}, 1), owed: map[jsonrpc.ID]bool{}}
	l.reading, l.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, func() { l.stop(io.EOF) })()
	go func() { l.stop(l.receive(bufio.NewReaderSize(in, maxLine))) }()
	return tools.Run(context.WithoutCancel(ctx), l)
}

// lines is a connection of one JSON-RPC message a line. The SDK's own ends the
// session at the first bad line, and at the end of its input drops the answers
// that it still owes, a receipt among them.
type lines struct {
	out      io.Writer
	incoming chan jsonrpc.Message
	reading  context.Context
	stop     context.CancelCauseFunc
	changed  chan struct{}
	writing  sync.Mutex

	mu   sync.Mutex
	owed map[jsonrpc.ID]bool
}

func (l *lines) Connect(context.Context) (mcp.Connection, error) { return l, nil }

func (*lines) SessionID() string { return "" }

// receive passes messages on, and itself answers the lines that hold none.
func (l *lines) receive(in *bufio.Reader) error {
	for {
		line, long, err := in.ReadLine()
		line = bytes.Clone(bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))))
		for more := long; more; {
			_, more, _ = in.ReadLine() // an error comes again with the next line
		}
		switch message, bad := jsonrpc.DecodeMessage(line); {
		case long:
			err = l.reject(jsonrpc.CodeInvalidRequest, fmt.Sprintf("send a line of less than %d bytes", maxLine))
		case len(line) == 0:
		case !json.Valid(line):
			err = l.reject(jsonrpc.CodeParseError, "the line is not JSON; send each message whole on a line of its own")
		case bad != nil:
			err = l.reject(jsonrpc.CodeInvalidRequest, "send one JSON-RPC 2.0 message a line, and no batch")
		case repeatsArguments(line):
			err = l.reject(jsonrpc.CodeInvalidRequest, "the arguments are sent twice; keep one set")
		default:
			select {
			case l.incoming <- message:
			case <-l.reading.Done():
				return nil
			}
		}
		if err != nil {
			return err
		}
	}
}

func repeatsArguments(message []byte) bool {
	var call struct{ Params struct{ Arguments sentOnce } }
	return errors.Is(json.Unmarshal(message, &call), errSentTwice)
}

func (l *lines) reject(code int, remedy string) error { return l.send(rpcError(code, remedy)) }

// Read reports the end of the input only once every call has its answer.
func (l *lines) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-l.incoming:
		if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
			l.update(func() { l.owed[request.ID] = true })
		}
		return message, nil
	case <-l.reading.Done():
	}
	for l.owes() {
		<-l.changed
	}
	return nil, context.Cause(l.reading)
}

func (l *lines) Write(_ context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		defer l.update(func() { delete(l.owed, response.ID) })
	}
	encoded, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return l.send(encoded)
}

func (l *lines) send(line []byte) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	_, err := l.out.Write(append(line, '\n'))
	return err
}

// Close is how the SDK gives up on a client that no longer reads.
func (l *lines) Close() error {
	l.stop(io.EOF)
	l.update(func() { clear(l.owed) })
	return nil
}

func (l *lines) update(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
	signal(l.changed)
}

func (l *lines) owes() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.owed) > 0
}
