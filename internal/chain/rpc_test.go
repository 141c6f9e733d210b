package chain_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/rs/zerolog"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/testkit"
)

func TestRow45JunkIsRetriedThenAnError(t *testing.T) {
	junk := map[string]fault.NodeFault{
		"503 with {}": fault.Unavailable(), "200 with {}": fault.HTTPStatus(200, "{}"), "a web page": fault.HTTPStatus(200, "<html>"),
		"null result": testkit.NullResult(), "empty result": fault.Result("{}"), "dropped reply": fault.DropReply(),
		"not reached": testkit.NotReached(), "unhealthy": fault.RPCError(-32005, "behind"),
	}
	for method, op := range reads {
		for name, bad := range junk {
			t.Run(method+"/"+name, func(t *testing.T) {
				var seen fault.Recorder
				err := op(t.Context(), mocked(t, fault.On(fault.Method(method), seen.Record(), bad)))
				want := 5
				if method == "getTransaction" && name == "null result" {
					want = 3
				} else if name == "not reached" {
					want = 7
				}
				if e, ok := errors.AsType[*chain.Error](err); !ok || e.Method != method || seen.Count() != want {
					t.Errorf("after %d calls, want %d: %v", seen.Count(), want, err)
				}
				if errors.Is(err, chain.ErrNoTransaction) != (want == 3) {
					t.Errorf("an outage and an absent transaction are confused: %v", err)
				}
				if err := op(t.Context(), mocked(t, fault.On(fault.Method(method).First(2), bad))); err != nil {
					t.Errorf("no recovery: %v", err)
				}
			})
		}
	}
}

func TestRow45PlausibleAnswersAreNotTrusted(t *testing.T) {
	for _, tt := range []struct {
		method string
		bad    fault.NodeFault
		want   string
	}{
		{"getMultipleAccounts", testkit.ShortArray(), "2 entries, not 3"},
		{"getMultipleAccounts", fault.Set("value.0", "{}"), "incomplete"},
		{"getMultipleAccounts", fault.Set("value.0.data.1", `"base58"`), "base64"},
		{"getMultipleAccounts", fault.Set("context", "{}"), "incomplete"},
		{"getSignatureStatuses", testkit.ShortArray(), "0 entries, not 1"},
		{"getSignatureStatuses", fault.Set("value.0", `{"slot":9,"confirmationStatus":"finalized"}`), "incomplete"},
		{"getSignatureStatuses", fault.Endless(), "over 4 MiB"},
		{"isBlockhashValid", fault.Set("value", "null"), "incomplete"},
		{"simulateTransaction", fault.Set("value", "{}"), "incomplete"},
		{"getLatestBlockhash", fault.Set("value.lastValidBlockHeight", "null"), "incomplete"},
		{"getTransaction", fault.Set("meta", "null"), "incomplete"},
		{"getTransaction", fault.Set("meta.postBalances", "[]"), "incomplete"},
		{"getTransaction", fault.Set("meta.preTokenBalances", "null"), "incomplete"},
		{"getTransaction", fault.Set("meta.preTokenBalances.0.accountIndex", "99"), "incomplete"},
		{"getTransaction", fault.Set("meta.preTokenBalances.0.uiTokenAmount.amount", `"1.5"`), "1.5"},
		{"getTransaction", fault.Set("transaction.0", `"AAAA"`), "not a transaction"},
		{"getFirstAvailableBlock", fault.HTTPStatus(200, `{"id":99,"result":1}`), "not to this call"},
		{"getGenesisHash", fault.HTTPStatus(500, fmt.Sprintf(`{"id":1,"result":%q}`, solana.Hash{1})), "HTTP 500"},
	} {
		err := reads[tt.method](t.Context(), mocked(t, fault.On(fault.Method(tt.method), tt.bad)))
		if err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%s: got %v, want %q", tt.method, err, tt.want)
		}
	}
}

func TestRow44FinalErrorsAreNotRetriedOrReadAsUnseen(t *testing.T) {
	for remedy, bad := range map[string]fault.NodeFault{
		"keeps history": fault.RPCError(-32011, "Transaction history is not available"),
		"a Solana node": fault.RPCError(-32601, "Method not found"),
		"check the key": fault.HTTPStatus(401, ""),
		"code -32700":   fault.HTTPStatus(200, `{"id":null,"error":{"code":-32700,"message":"Parse error"}}`),
	} {
		var seen fault.Recorder
		err := status(t.Context(), mocked(t, seen.Record(), bad))
		if err == nil || !strings.Contains(err.Error(), remedy) || seen.Count() != 1 {
			t.Errorf("after %d calls got %v, want %q after one", seen.Count(), err, remedy)
		}
	}
}

func TestWaitsAreBounded(t *testing.T) {
	limited := func(seconds int) fault.NodeFault {
		return fault.On(fault.Method().Nth(1), testkit.RetryAfter(seconds), testkit.RateLimitText())
	}
	for name, tt := range map[string]struct {
		bad                   fault.NodeFault
		deadline, least, most time.Duration
		want                  string
	}{
		"Retry-After is obeyed":         {limited(10), time.Hour, 10 * time.Second, 11 * time.Second, "<nil>"},
		"Retry-After past the deadline": {limited(10), 5 * time.Second, 0, 0, "HTTP 429"},
		"Retry-After of hours":          {limited(7200), time.Hour, 0, 0, "wait the 2h0m0s"},
		"backoff doubles":               {fault.Unavailable(), time.Hour, 1575 * time.Millisecond, 2925 * time.Millisecond, "HTTP 503"},
		"each attempt has a deadline":   {testkit.Hang(), time.Hour, 30 * time.Second, 33 * time.Second, "no answer in 6s"},
		"the caller's deadline wins":    {testkit.Hang(), time.Second, time.Second, time.Second, "deadline exceeded"},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), tt.deadline)
			defer cancel()
			start := time.Now()
			err := cluster(ctx, inMemory(tt.bad))
			if took := time.Since(start); took < tt.least || took > tt.most || !strings.Contains(fmt.Sprint(err), tt.want) {
				t.Errorf("%s: %v after %s", name, err, took)
			}
			if ctx.Err() != nil && !errors.Is(err, ctx.Err()) {
				t.Errorf("%s: %v hides the context's error", name, err)
			}
		})
	}
}

func TestRow57SecretsStayOutOfErrorsAndLogs(t *testing.T) {
	const tail = "/v2/MARKERpath?api-key=MARKER%2Fquery"
	basic := base64.StdEncoding.EncodeToString([]byte("MARKERuser:MARKERword"))
	echo := "bad key \x1b[2J\n" + tail + " MARKER/query MARKER%2fquery MARKERuser:MARKERword Basic " + basic
	var elsewhere fault.Recorder
	closed := httptest.NewServer(nil)
	closed.Close()
	for name, url := range map[string]string{
		"timeout":           serve(t, nil, testkit.Hang()),
		"429":               serve(t, nil, fault.HTTPStatus(429, echo)),
		"redirect":          serve(t, nil, fault.Redirect(serve(t, newMock(), elsewhere.Record())+tail)),
		"broken redirect":   serve(t, nil, fault.Redirect("http://127.0.0.1:port"+tail)),
		"refused":           closed.URL,
		"echo in an error":  serve(t, nil, fault.RPCError(-32600, echo)),
		"echo at the cut":   serve(t, nil, fault.RPCError(-32600, strings.Repeat("x", 1995)+"MARKERpath")),
		"echo in preflight": serve(t, nil, fault.HTTPStatus(200, `{"id":null,"error":{"code":-32002,"data":{"err":{"k":"MARKER\/query"}}}}`)),
		"echo in a result":  serve(t, nil, fault.Result(`"MARKERpath"`)),
	} {
		var log bytes.Buffer
		c := dial(strings.Replace(url, "//", "//MARKERuser:MARKERword@", 1)+tail, chain.Options{Log: zerolog.New(&log), Timeout: 50 * time.Millisecond})
		err := cluster(t.Context(), c)
		if err == nil || c.Host() != url[len("http://"):] || !strings.Contains(err.Error(), c.Host()) || !strings.Contains(log.String(), c.Host()) {
			t.Fatalf("%s: the host is not named: %v", name, err)
		}
		if all := err.Error() + log.String(); strings.Contains(all, "MARK") || strings.Contains(all, basic) || strings.ContainsAny(err.Error(), "\x1b\n") {
			t.Errorf("%s: %q", name, all)
		}
	}
	if elsewhere.Count() != 0 {
		t.Error("a redirect was followed")
	}
	for _, url := range []string{"", "MARKER", "ftp://MARKER@127.0.0.1", "http://127.0.0.1:x/MARKER", "http:///MARKER"} {
		if _, err := chain.New(url, chain.Options{}); err == nil || strings.Contains(err.Error(), "MARKER") {
			t.Errorf("%q: %v", url, err)
		}
	}
}

func TestRow43NoAnswerIsOlderThanOneAlreadySeen(t *testing.T) {
	for method, floor := range map[string]string{
		"getMultipleAccounts": "1000", "getLatestBlockhash": "1000", "isBlockhashValid": "1000",
		"simulateTransaction": "1000", "getSignatureStatuses": "1000", "getEpochInfo": "968",
	} {
		var seen fault.Recorder
		var lagging atomic.Bool
		c := mocked(t, fault.On(fault.Method(method).While(lagging.Load),
			seen.Record(), testkit.OldSlot(1), fault.Set("absoluteSlot", "967")))
		if err := errors.Join(read(t.Context(), c), horizon(t.Context(), c)); err != nil {
			t.Fatal(err)
		}
		lagging.Store(true)
		if err := reads[method](t.Context(), c); !strings.Contains(fmt.Sprint(err), "slot "+floor+" or later") {
			t.Errorf("%s: %v", method, err)
		}
		for _, call := range seen.Calls() {
			if cfg := call.Params[len(call.Params)-1]; !strings.Contains(string(cfg), `"minContextSlot":`+floor) {
				t.Errorf("%s asked with %s", method, cfg)
			}
		}
	}
}

func TestCommitmentSettingLeavesOutcomesFinalized(t *testing.T) {
	for _, level := range []chain.Commitment{chain.Confirmed, chain.Finalized} {
		var seen fault.Recorder
		c := dial(serve(t, newMock(), seen.Record()), chain.Options{Commitment: level})
		if err := errors.Join(horizon(t.Context(), c), facts(t.Context(), c), transaction(t.Context(), c), c.Send(t.Context(), unsigned)); err != nil {
			t.Fatal(err)
		}
		for _, call := range seen.Calls() {
			want := level
			if call.Method == "getEpochInfo" || call.Method == "getTransaction" {
				want = chain.Finalized
			}
			if n := len(call.Params); n > 0 && call.Method != "getSignatureStatuses" && !strings.Contains(string(call.Params[n-1]), `ommitment":"`+string(want)) {
				t.Errorf("at %s, %s asked with %s", level, call.Method, call.Params[n-1])
			}
		}
	}
	if _, err := chain.New("http://127.0.0.1", chain.Options{Commitment: "processed"}); err == nil {
		t.Error("processed, which a fork can undo, was accepted")
	}
}

func TestEachMethodIsOneRoundTripFor32Callers(t *testing.T) {
	for method, op := range reads {
		synctest.Test(t, func(t *testing.T) {
			c, start := inMemory(testkit.Delay(time.Second)), time.Now()
			var callers sync.WaitGroup
			for range 32 {
				callers.Go(func() {
					if err := op(t.Context(), c); err != nil || time.Since(start) != time.Second {
						t.Errorf("%s: %v after %s", method, err, time.Since(start))
					}
				})
			}
			callers.Wait()
		})
	}
}

func TestConnectionsAreKept(t *testing.T) {
	const calls = 32
	var peers sync.Map
	var arrived sync.WaitGroup
	node := fault.Node(newMock(), fault.Before(func(fault.Call) { arrived.Done(); arrived.Wait() }))
	c := dial(serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		peers.Store(r.RemoteAddr, true)
		node.ServeHTTP(w, r)
	})), chain.Options{})
	for range 3 {
		arrived.Add(calls)
		var callers sync.WaitGroup
		for range calls {
			callers.Go(func() { must(c.Status(t.Context(), signature)) })
		}
		callers.Wait()
	}
	opened := 0
	for range peers.Range {
		opened++
	}
	if opened >= 2*calls {
		t.Errorf("three waves of %d calls opened %d connections", calls, opened)
	}
}
