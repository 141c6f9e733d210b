package gecko

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Naming the version spares the SDK's discovery request, which Gecko refuses.
const protocolVersion = "2025-06-18"

const (
	idleFor  = time.Minute // that a session is kept for a server's next purchase
	farewell = time.Second // that a closing client waits for its sessions to end
)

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

	mu      sync.Mutex
	latest  *session
	holders int             // callers that have said they will need it
	ending  []chan struct{} // each is closed once a dropped session has ended
	idle    *time.Timer     // nil until the first time that nobody needs it
	closed  bool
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
	if ss.closed {
		s := &session{ready: make(chan struct{}), err: errClosed}
		close(s.ready)
		return s
	}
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
	if ss.latest == s {
		ss.retire()
	}
}

// retire ends the latest session in the background. The caller holds mu.
func (ss *sessions) retire() {
	s := ss.latest
	if s == nil {
		return
	}
	ss.latest = nil
	ended := make(chan struct{})
	ss.ending = append(ss.ending, ended)
	go func() {
		if <-s.ready; s.mcp != nil {
			_ = s.mcp.Close() // nothing more can be done about a DELETE that fails
		}
		close(ended)
		ss.mu.Lock()
		defer ss.mu.Unlock()
		ss.ending = slices.DeleteFunc(ss.ending, func(c chan struct{}) bool { return c == ended })
	}()
}

func (ss *sessions) hold() {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	ss.holders++
}

// release ends the session at once the first time that nobody needs it. A client
// that is used again belongs to a server, which keeps it for the next purchase.
func (ss *sessions) release() {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	ss.holders = max(ss.holders-1, 0)
	switch {
	case ss.holders > 0:
	case ss.idle == nil:
		ss.retire()
		ss.idle = time.AfterFunc(idleFor, ss.retireIfIdle)
	default:
		ss.idle.Reset(idleFor)
	}
}

func (ss *sessions) retireIfIdle() {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	if ss.holders == 0 {
		ss.retire()
	}
}

// close lets an opening finish, since only its answer names the session to end.
func (ss *sessions) close() {
	defer ss.end(errClosed)
	ss.mu.Lock()
	if ss.closed {
		ss.mu.Unlock()
		return
	}
	ss.closed = true
	ss.retire()
	ending := slices.Clone(ss.ending)
	ss.mu.Unlock()
	late := time.After(farewell)
	for _, ended := range ending {
		select {
		case <-ended:
		case <-late:
			return
		}
	}
}

// use makes one request, and repeats it once on a new session if the old one was lost.
func use[T any](ctx context.Context, ss *sessions, request func(*mcp.ClientSession) (T, error)) (T, error) {
	result, err := useOnce(ctx, ss, request)
	if errors.Is(err, errSessionLost) {
		return useOnce(ctx, ss, request)
	}
	return result, err
}

func useOnce[T any](ctx context.Context, ss *sessions, request func(*mcp.ClientSession) (T, error)) (none T, _ error) {
	s := ss.current()
	select {
	case <-s.ready:
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
	if s.err != nil {
		return none, s.err
	}
	result, err := request(s.mcp)
	status, answered := errors.AsType[*statusError](err)
	if err == nil || answered && status.busy() {
		return result, err
	}
	// After junk, or a reply that was cut short, the SDK fails every later call.
	ss.drop(s)
	switch {
	case ctx.Err() != nil:
		return none, context.Cause(ctx)
	case answered && status.code == http.StatusNotFound, errors.Is(err, mcp.ErrConnectionClosed):
		return none, errSessionLost
	}
	return none, err
}
