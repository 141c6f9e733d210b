package gecko

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Naming the version spares the SDK's discovery request, which Gecko refuses.
const protocolVersion = "2025-06-18"

var (
	errClosed      = errors.New("the client is closed")
	errSessionLost = errors.New("the server no longer knows the session; try again")
)

// sessions keeps at most one MCP session, opened on demand and shared.
type sessions struct {
	transport *transport
	timeout   time.Duration
	life      context.Context // an opening belongs to no one caller
	end       context.CancelCauseFunc

	mu     sync.Mutex
	latest *session
}

// A session's other fields may be read once ready is closed.
type session struct {
	ready chan struct{}
	mcp   *mcp.ClientSession
	err   error
}

func newSessions(t *transport, timeout time.Duration) *sessions {
	life, end := context.WithCancelCause(context.Background())
	return &sessions{transport: t, timeout: timeout, life: life, end: end}
}

// current returns the session that is open or opening, or starts one.
func (ss *sessions) current() *session {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	if ss.latest == nil {
		ss.latest = &session{ready: make(chan struct{})}
		go ss.open(ss.latest)
	}
	return ss.latest
}

func (ss *sessions) open(s *session) {
	defer close(s.ready)
	ctx, cancel := withLimits(ss.life, ss.timeout)
	defer cancel()
	if ctx.Err() == nil {
		client := mcp.NewClient(&mcp.Implementation{Name: "pinbuy", Version: "1"}, nil)
		s.mcp, s.err = client.Connect(ctx, &mcp.StreamableClientTransport{
			Endpoint:             ss.transport.origin(),
			HTTPClient:           &http.Client{Transport: ss.transport},
			MaxRetries:           -1,   // Gecko's streams cannot be resumed
			DisableStandaloneSSE: true, // it costs a round trip and can block past any deadline
		}, &mcp.ClientSessionOptions{ProtocolVersion: protocolVersion})
	}
	if ctx.Err() != nil {
		s.err = context.Cause(ctx)
	}
	if s.err != nil {
		ss.drop(s)
	}
}

// drop makes the next caller open a new session. Calls under way on s finish.
func (ss *sessions) drop(s *session) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	if s == nil || ss.latest != s {
		return
	}
	ss.latest = nil
	go func() {
		if <-s.ready; s.mcp != nil {
			_ = s.mcp.Close() // a courtesy; the server also ends idle sessions
		}
	}()
}

func (ss *sessions) close() {
	ss.end(errClosed)
	ss.mu.Lock()
	s := ss.latest
	ss.mu.Unlock()
	ss.drop(s)
}

// call makes one attempt. After errSessionLost it can be repeated at once.
func (ss *sessions) call(ctx context.Context, params *mcp.CallToolParams) (*mcp.CallToolResult, error) {
	s := ss.current()
	select {
	case <-s.ready:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if s.err != nil {
		return nil, s.err
	}
	result, err := s.mcp.CallTool(ctx, params)
	status, answered := errors.AsType[*statusError](err)
	if err == nil || answered && status.busy() {
		return result, err
	}
	// After junk, or a reply that was cut short, the SDK fails every later call.
	ss.drop(s)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case answered && status.code == http.StatusNotFound, errors.Is(err, mcp.ErrConnectionClosed):
		return nil, errSessionLost
	}
	return nil, err
}
