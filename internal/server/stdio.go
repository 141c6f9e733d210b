package server

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Stdio serves MCP on a pair of streams until the input ends or ctx does, and
// then answers the calls in progress. The caller is whoever started the
// process, so it needs no signature and shares the operator's ids.
func Stdio(ctx context.Context, o Options, in io.ReadCloser, out io.WriteCloser) error {
	s := newService(o)
	if s.AllowBuy {
		defer s.resume(ctx)()
	}
	tools := s.tools()
	tools.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			c := &call{local: true}
			c.note("method", method)
			defer c.log(s.Log.Info(), time.Now())
			return next(c.into(ctx), method, request)
		}
	})
	conn, err := (&mcp.IOTransport{Reader: in, Writer: out}).Connect(ctx)
	if err != nil {
		return err
	}
	return tools.Run(context.WithoutCancel(ctx), &draining{Connection: conn, stop: ctx, changed: make(chan struct{}, 1), owed: map[jsonrpc.ID]bool{}})
}

// A draining connection reports the end of its input only once every call has
// its answer. The SDK would drop those answers, a receipt among them.
type draining struct {
	mcp.Connection
	stop    context.Context
	changed chan struct{}

	mu   sync.Mutex
	owed map[jsonrpc.ID]bool
}

func (d *draining) Connect(context.Context) (mcp.Connection, error) { return d, nil }

func (d *draining) Read(context.Context) (jsonrpc.Message, error) {
	message, err := d.Connection.Read(d.stop)
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
		d.update(func() { d.owed[request.ID] = true })
	}
	for err != nil && d.owes() {
		<-d.changed
	}
	if err != nil && d.stop.Err() != nil {
		err = io.EOF
	}
	return message, err
}

func (d *draining) Write(ctx context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		defer d.update(func() { delete(d.owed, response.ID) })
	}
	return d.Connection.Write(ctx, message)
}

// Close is how the SDK gives up on a client that no longer reads.
func (d *draining) Close() error {
	d.update(func() { clear(d.owed) })
	return d.Connection.Close()
}

func (d *draining) update(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change()
	select {
	case d.changed <- struct{}{}:
	default:
	}
}

func (d *draining) owes() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.owed) > 0
}
