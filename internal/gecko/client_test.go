package gecko_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

const prepare = string(gecko.PreparePurchase)

func refusal(err error) *pin.Refusal {
	r, _ := errors.AsType[*pin.Refusal](err)
	return r
}

func mustPrepare(t *testing.T, c *gecko.Client) {
	t.Helper()
	if got, err := c.Prepare(t.Context(), order); err != nil || !bytes.Equal(got, []byte{1, 2, 3}) {
		t.Errorf("Prepare = %v, %v", got, err)
	}
}

func TestPrepareSendsThePinInThreeRequests(t *testing.T) {
	s := serve(t, map[string]reply{prepare: answer(prepared)})
	var tapped string
	c := dial(t, s.url, gecko.Options{Tap: func(tool gecko.Tool, a json.RawMessage) { tapped += fmt.Sprintf("%s %s", tool, a) }})
	c.Warm(t.Context())
	mustPrepare(t, c)
	if n := s.count(""); n != 3 {
		t.Errorf("%d requests, want 2 to open and 1 to call", n)
	}
	want := `{"store":"dev3pack-cafe","product":"Espresso","buyer":"` + program.ClassAuthority.String() + `","network":"devnet","table":7}`
	if got := string(s.seen(prepare)[0].Params.Arguments); got != want {
		t.Errorf("arguments %s, want %s", got, want)
	}
	if tapped != prepare+" "+prepared {
		t.Errorf("tapped %s", tapped)
	}
	_, err := c.Prepare(t.Context(), pin.Pin{Network: pin.Mainnet})
	wantFailure(t, err, "the pin is for")
}

func TestPlainJSONReplyAndOpenStream(t *testing.T) {
	asJSON := func(w http.ResponseWriter, r request) {
		plain(200, "application/json", fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, r.ID, block(prepared, false)))(w, r)
	}
	heldOpen := func(w http.ResponseWriter, r request) {
		answer(prepared)(w, r)
		_ = http.NewResponseController(w).Flush()
		hang(w, r)
	}
	c := dial(t, serve(t, map[string]reply{prepare: first(1, asJSON, heldOpen)}).url, gecko.Options{})
	mustPrepare(t, c)
	mustPrepare(t, c)
}

func TestCallersShareOneSessionAndReconnectOnce(t *testing.T) {
	s := serve(t, map[string]reply{prepare: answer(prepared)})
	c := dial(t, s.url, gecko.Options{})
	for sessions := 1; sessions <= 5; sessions++ {
		var callers sync.WaitGroup
		for range 16 {
			callers.Go(func() { mustPrepare(t, c) })
		}
		callers.Wait()
		if n := s.count("initialize"); n != sessions {
			t.Fatalf("%d openings, want %d", n, sessions)
		}
		s.redeploy()
	}
}

func TestFailedOpeningIsRetriedByTheNextCall(t *testing.T) {
	s := serve(t, map[string]reply{"initialize": first(1, plain(403, "text/plain", "no"), opened), prepare: answer(prepared)})
	c := dial(t, s.url, gecko.Options{})
	_, err := c.Prepare(t.Context(), order)
	wantFailure(t, err, "HTTP 403")
	mustPrepare(t, c)
}

func TestOneCallerLeavingDoesNotEndTheOpening(t *testing.T) {
	ctx, leave := context.WithCancel(t.Context())
	left := make(chan struct{})
	s := serve(t, map[string]reply{prepare: answer(prepared), "initialize": func(w http.ResponseWriter, r request) {
		leave()
		<-left
		opened(w, r)
	}})
	c := dial(t, s.url, gecko.Options{})
	if _, err := c.Prepare(ctx, order); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
	close(left)
	mustPrepare(t, c)
	if n := s.count("initialize"); n != 1 {
		t.Errorf("%d openings", n)
	}
}

func TestCloseWaitsOnlyBrieflyForTheServer(t *testing.T) {
	closed := make(chan struct{})
	s := serve(t, map[string]reply{prepare: answer(prepared), "DELETE": func(http.ResponseWriter, request) {
		select {
		case <-closed:
		case <-time.After(30 * time.Second):
			t.Error("Close waited on for the reply to DELETE")
		}
	}})
	c := dial(t, s.url, gecko.Options{})
	mustPrepare(t, c)
	c.Close()
	close(closed)
	_, err := c.Prepare(t.Context(), order)
	wantFailure(t, err, "closed")
}

func TestThreat45FailuresAreBoundedAndPass(t *testing.T) {
	huge := strings.Repeat("x", 9<<20)
	for name, tc := range map[string]struct {
		reply reply
		calls int
		want  string
	}{
		"node error":      {result(block(`{"error":"RpcError: throttled"}`, true)), 4, "failed: RpcError: throttled"},
		"schema error":    {result(block("Input validation error: 256 is too large", true)), 4, "256 is too large"},
		"bytes in error":  {result(block(prepared, true)), 4, "the tool failed"},
		"unflagged error": {answer(`{"error":"no such network"}`), 1, "no such network"},
		"not JSON":        {answer("hello"), 1, "not a JSON object"},
		"null answer":     {answer("null"), 1, "not a JSON object"},
		"mistyped answer": {answer(`{"refused":"no"}`), 1, "malformed"},
		"null result":     {result("null"), 1, "no text"},
		"null block":      {result(`{"content":[null]}`), 1, prepare},
		"502 as text":     {plain(502, "text/plain", "no\nupstream \x1b"), 4, `HTTP 502 no upstream \x1b`},
		"503":             {plain(503, "application/json", "{}"), 4, "HTTP 503"},
		"400":             {plain(400, "text/plain", ""), 1, "HTTP 400"},
		"always lost":     {lost, 2, "no longer knows the session"},
		"web page":        {plain(200, "text/html", "<p>"), 1, "text/html"},
		"junk event":      {plain(200, "text/event-stream", "data: {\n\n"), 1, "decode"},
		"empty stream":    {plain(200, "text/event-stream", ""), 1, "without response"},
		"dropped":         {func(http.ResponseWriter, request) { panic(http.ErrAbortHandler) }, 1, "check the connection"},
		"huge event":      {plain(200, "text/event-stream", "data: "+huge), 1, "over the limit of 8 MiB"},
		"huge JSON":       {plain(200, "application/json", huge), 1, "over the limit of 8 MiB"},
		"long Retry-After": {func(w http.ResponseWriter, _ request) {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		}, 1, "HTTP 429"},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, map[string]reply{prepare: first(tc.calls, tc.reply, answer(prepared))})
			c := dial(t, s.url, gecko.Options{})
			_, err := c.Prepare(t.Context(), order)
			wantFailure(t, err, tc.want)
			if n := s.count(prepare); n != tc.calls {
				t.Errorf("%d calls, want %d", n, tc.calls)
			}
			mustPrepare(t, c)
		})
	}
}

func TestThreat45BusyAndSilentAtEachStep(t *testing.T) {
	for step, honest := range map[string]reply{
		"initialize": opened, "notifications/initialized": plain(202, "", ""), prepare: answer(prepared),
	} {
		t.Run(step, func(t *testing.T) {
			replies := map[string]reply{prepare: answer(prepared)}
			replies[step] = first(3, plain(503, "", ""), honest)
			mustPrepare(t, dial(t, serve(t, replies).url, gecko.Options{}))

			silent := serve(t, map[string]reply{step: hang})
			_, err := dial(t, silent.url, gecko.Options{Timeout: 50 * time.Millisecond}).Prepare(t.Context(), order)
			wantFailure(t, err, "no answer within 50ms")
			if !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("%v is not a deadline error", err)
			}
		})
	}
}

func TestReplyCutShortDoesNotSpoilTheNextCall(t *testing.T) {
	stalled := func(w http.ResponseWriter, r request) {
		plain(200, "application/json", "{")(w, r)
		_ = http.NewResponseController(w).Flush()
		hang(w, r)
	}
	s := serve(t, map[string]reply{prepare: first(1, stalled, answer(prepared))})
	c := dial(t, s.url, gecko.Options{})
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err := c.Prepare(ctx, order)
	wantFailure(t, err, "deadline")
	mustPrepare(t, c)
}

func TestThreat32ServerErrorsAreEscapedAndBounded(t *testing.T) {
	s := serve(t, map[string]reply{prepare: result(block("\x1b[2J\r\n\u202e\u3164"+strings.Repeat("x", 1<<16), true))})
	_, err := dial(t, s.url, gecko.Options{}).Prepare(t.Context(), order)
	wantFailure(t, err, `\x1b[2J\r\n\u202e\u3164`)
	if n := len(err.Error()); n > 4096 {
		t.Errorf("the error has %d bytes", n)
	}
}

func TestThreat57URLSecretsStayOutOfErrorsAndLogs(t *testing.T) {
	const path = "/MARKERpath/mcp?key=MARKERquery"
	elsewhere := serve(t, nil)
	down := httptest.NewServer(nil)
	down.Close()
	servers := map[string]string{"down": down.URL}
	for name, r := range map[string]reply{
		"timeout": hang,
		"429":     plain(429, "text/plain", path),
		"echo":    result(block("cannot serve "+path+" for MARKERpassword", true)),
		"decline": answer(`{"refused":true,"code":"x","reason":"` + path + `"}`),
		"redirect": func(w http.ResponseWriter, r request) {
			http.Redirect(w, r.http, elsewhere.url+path, http.StatusTemporaryRedirect)
		},
	} {
		servers[name] = serve(t, map[string]reply{prepare: func(w http.ResponseWriter, req request) {
			if _, password, _ := req.http.BasicAuth(); password != "MARKERpassword" || req.http.RequestURI != path {
				t.Errorf("the request went to %s with password %q", req.http.RequestURI, password)
			}
			r(w, req)
		}}).url
	}
	for name, url := range servers {
		var log bytes.Buffer
		host := strings.TrimPrefix(url, "http://")
		c := dial(t, "http://me:MARKERpassword@"+host+path, gecko.Options{Timeout: 200 * time.Millisecond, Log: zerolog.New(&log)})
		_, err := c.Prepare(t.Context(), order)
		if said := fmt.Sprint(err, &log); err == nil || strings.Contains(said, "MARKER") || !strings.Contains(said, host) {
			t.Errorf("%s: %s", name, said)
		}
	}
	if elsewhere.count("") != 0 {
		t.Error("the redirect was followed")
	}
	for _, bad := range []string{"", "MARKER", "ftp://127.0.0.1/MARKER", "http://127.0.0.1:MARKER", "http:///MARKER"} {
		if _, err := gecko.New(bad, gecko.Options{}); err == nil || strings.Contains(err.Error(), "MARKER") {
			t.Errorf("New(%q): %v", bad, err)
		}
	}
}

func TestAToolWhoseNodeIsThrottledIsAskedAgain(t *testing.T) {
	for _, text := range []string{`{"error": "RpcError: 429"}`, "HTTP Error 429: Too Many Requests"} {
		s := serve(t, map[string]reply{"prepare_purchase": first(2, result(block(text, true)), answer(prepared))})
		if _, err := dial(t, s.url, gecko.Options{}).Prepare(t.Context(), order); err != nil || s.count("prepare_purchase") != 3 {
			t.Errorf("after %d calls: %v", s.count("prepare_purchase"), err)
		}
	}
}

func TestPingsMayPrecedeAnAnswerThatComesInPieces(t *testing.T) {
	s := serve(t, map[string]reply{prepare: func(w http.ResponseWriter, r request) {
		w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
		ping := ": ping - 2026-09-28 10:00:15.000001+00:00\r\n\r\n"
		event := "event: message\r\ndata: {\"jsonrpc\":\"2.0\",\"id\":" + string(r.ID) + ",\"result\":" + block(prepared, false) + "}\r\n\r\n"
		for _, b := range []byte(ping + ping + event) {
			_, _ = w.Write([]byte{b})
			_ = http.NewResponseController(w).Flush()
		}
	}})
	mustPrepare(t, dial(t, s.url, gecko.Options{}))
}

func TestARateLimitIsWaitedOutAndQuotedAtTheDeadline(t *testing.T) {
	limited := plain(429, "text/plain", "slow down")
	mustPrepare(t, dial(t, serve(t, map[string]reply{prepare: first(9, limited, answer(prepared))}).url, gecko.Options{}))

	ctx, cancel := context.WithCancel(t.Context())
	s := serve(t, map[string]reply{prepare: first(2, limited, func(w http.ResponseWriter, r request) { cancel(); hang(w, r) })})
	_, err := dial(t, s.url, gecko.Options{}).Prepare(ctx, order)
	wantFailure(t, err, "HTTP 429 slow down")
}

func TestCloseEndsASessionThatIsOpenOrStillOpening(t *testing.T) {
	s := serve(t, map[string]reply{prepare: answer(prepared)})
	for n, use := range []func(*gecko.Client){func(c *gecko.Client) { mustPrepare(t, c) }, func(c *gecko.Client) { c.Warm(t.Context()) }} {
		c := dial(t, s.url, gecko.Options{})
		use(c)
		c.Close()
		s.await(t, "DELETE", n+1)
	}
}

func TestTheLastReleaseEndsTheSession(t *testing.T) {
	s := serve(t, map[string]reply{prepare: answer(prepared)})
	c := dial(t, s.url, gecko.Options{})
	c.Warm(t.Context())
	c.Warm(t.Context())
	c.Release()
	mustPrepare(t, c)
	if n := s.count("initialize"); n != 1 {
		t.Errorf("%d openings while a caller still needed the first", n)
	}
	c.Release()
	s.await(t, "DELETE", 1)
	for range 3 {
		c.Warm(t.Context())
		mustPrepare(t, c)
		c.Release()
	}
	if n := s.count("initialize"); n != 2 {
		t.Errorf("%d openings for a client that is used again and again", n)
	}
}
