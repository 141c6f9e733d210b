package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/httpsig"
	"github.com/pinbuy/pinbuy/verify"
)

func TestASignedPurchaseLandsOnceAndNamesItsAgent(t *testing.T) {
	w := newWorld(t).start()
	first := w.expect(order(w.alice, "a"), 200, "kind=landed", "agent=alice", "pin.requester=alice", "stored=false")
	w.expect(order(w.alice, "a"), 200, "stored=true", "signature="+first.at("signature"))
	w.expect(request(w.alice, "GET", "/v1/purchases/a", ""), 200, "signature="+first.at("signature"))
	w.expect(request(w.alice, "POST", "/v1/purchases", `{"id": "a", "ask": "beans"}`), 200, "refusal.field=request")
	w.expectSales(1)

	w.stop()
	lines := strings.Split(w.log.String(), "\n")
	document(lines[0]).has(t, "method=POST", "path=/v1/purchases", "status=200", "agent=alice", "id=a", "kind=landed")
	if n := strings.Count(w.log.String(), `"message":"request"`); n != 4 {
		t.Errorf("%d lines for 4 requests:\n%s", n, &w.log)
	}
}

func TestOfFiftyCopiesOnePassesAndNoneAfterARestart(t *testing.T) {
	w := newWorld(t).start()
	signed := order(w.alice, "a")
	var passed, reused atomic.Int32
	var copies sync.WaitGroup
	for range 50 {
		copies.Go(func() {
			if status, d := w.send(signed); d.at("kind") == "landed" {
				passed.Add(1)
			} else if status == 401 && d.at("reason") == "nonce_reused" {
				reused.Add(1)
			}
		})
	}
	copies.Wait()
	if passed.Load() != 1 || reused.Load() != 49 {
		t.Errorf("%d passed and %d were replays", passed.Load(), reused.Load())
	}
	w.stop()
	w.start().expect(signed, 401, "reason=nonce_reused")
	w.stop()
	must(0, os.Remove(filepath.Join(w.config.Home, "nonces.db")))
	w.start().expect(signed, 503, "reason=signature_verification_unavailable")
	w.expectSales(1)
}

func TestOnlyATrustedSignatureForThisOriginBuys(t *testing.T) {
	w := newWorld(t).start()
	w.expect(order(nil, "a"), 401, "reason=signature_missing")
	w.expect(request(nil, "GET", "/v1/purchases/a", ""), 401, "reason=signature_missing")
	w.expect(order(ethereum("b"), "a"), 401, "reason=principal_not_allowed")

	swapped := order(nil, "b")
	swapped.Header = order(w.alice, "a").Header
	w.expect(swapped, 401, "reason=bad_content_digest")

	elsewhere := order(nil, "a")
	elsewhere.URL.Host, elsewhere.Host = "other.example", "other.example"
	must(0, w.alice.Sign(elsewhere, must(io.ReadAll(elsewhere.Body)), time.Now()))
	w.expect(elsewhere, 401, "reason=bad_signature")
	w.expectSales(0)
	w.expect(order(w.alice, "a"), 200, "agent=alice")
}

func TestPurchasesArePrivate(t *testing.T) {
	w := newWorld(t).start()
	must(w.options.Buyer.Buy(t.Context(), buyer.Request{ID: "mine", Ask: "one espresso"}))
	hers := w.expect(order(w.alice, "a"), 200, "kind=landed")
	for _, id := range []string{"a", "mine", "alice%2Fa", "..%2Falice%2Fa", "%2Fmine"} {
		w.expect(request(w.bob, "GET", "/v1/purchases/"+id, ""), 404, "reason=not_found")
	}
	w.expect(order(w.bob, "alice/a"), 200, "refusal.field=request", "signature=null")
	if his := w.expect(order(w.bob, "a"), 200, "kind=landed"); his.at("signature") == hers.at("signature") {
		t.Error("two agents' ids named one purchase")
	}

	local := w.overStdio()
	local.call("get_purchase", `{"id": "mine"}`).has(t, "kind=landed")
	for _, id := range []string{"a", "alice/a", "/alice/a", ""} {
		local.call("get_purchase", `{"id": "`+id+`"}`).fails(t, "not_found")
	}
	local.call("buy", `{"id": "alice/a", "ask": "one espresso"}`).has(t, "refusal.field=request", "signature=null")
}

func TestCallersOnlyLowerCaps(t *testing.T) {
	w := newWorld(t).start()
	post := func(signer *httpsig.Signer, body string) *http.Request {
		return request(signer, "POST", "/v1/purchases", body)
	}
	w.expect(post(w.alice, `{"id": "1", "ask": "a tip", "budget_raw": 18446744073709551615}`), 200, "refusal.asked=at most 2000000")
	w.expect(post(w.alice, `{"id": "2", "ask": "one espresso", "budget_raw": 0}`), 200, "refusal.asked=at most 0")
	w.expect(post(w.bob, `{"id": "3", "ask": "beans", "budget_raw": 2000000}`), 200, "refusal.asked=at most 1000000")
	w.expect(post(w.bob, "\ufeff{\r\n"+`"id": "4", "ask": "one espresso", "store": " Dev3pack-Cafe ", "budget_raw": null}`), 200, "kind=landed")
	w.expect(order(w.bob, "5"), 200, "refusal.field=budget")

	for extra, cause := range map[string]string{
		`"mint": "x"`: "mint", `"network": "mainnet"`: "network", `"rpc_url": "x"`: "rpc_url", `"agent": "bob"`: "agent", `"budget": 1`: "budget",
		`"budget_raw": -1`: "budget_raw", `"budget_raw": 1.5`: "budget_raw", `"budget_raw": ""`: "budget_raw",
		`"budget_raw": 18446744073709551616`: "budget_raw", `"id": "7"`: "twice", `"table": 256`: "table", `"store": ""} {`: "one JSON object",
	} {
		d := w.expect(post(w.alice, `{"id": "6", "ask": "one espresso", `+extra+`}`), 400, "reason=invalid_request")
		if !strings.Contains(d.at("detail"), cause) {
			t.Errorf("%s: %s", extra, d)
		}
	}
	for _, body := range []string{``, `null`, `[]`, `{"ask": "one espresso"}`, `{"id": "7"}`, `{"id": "", "ask": "one espresso"}`} {
		w.expect(post(w.alice, body), 400)
	}
	w.expectSales(1)
}

func TestBuyingIsOffUntilAllowed(t *testing.T) {
	w := newWorld(t)
	w.options.AllowBuy = false
	w.start().expect(order(w.alice, "a"), 403, "reason=buying_disabled")
	w.expect(request(w.alice, "GET", "/v1/purchases/a", ""), 404)
	for _, s := range []session{w.overHTTP(w.alice), w.overStdio()} {
		s.call("quote", `{"ask": "beans"}`).says(t, "next", "cannot buy")
		var names []string
		for _, tool := range must(s.ListTools(t.Context(), nil)).Tools {
			if tool.Annotations.ReadOnlyHint {
				names = append(names, tool.Name)
			} else {
				t.Errorf("%s is listed", tool.Name)
			}
		}
		if fmt.Sprint(names) != "[check_purchase get_budget get_menu get_purchase list_purchases quote]" {
			t.Error(names)
		}
	}
}

func TestPrivateToolsNeedASignature(t *testing.T) {
	w := newWorld(t).start()
	stranger := w.overHTTP(nil)
	stranger.call("get_menu", `{}`).has(t, "menu.store=dev3pack-cafe", "refusal=null")
	stranger.call("get_menu", `{"store": "nowhere"}`).has(t, "menu=null", "refusal.field=store")

	call := func(params string) string {
		return `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {` + params + `}}`
	}
	const ping, buy = `{"jsonrpc": "2.0", "id": 2, "method": "ping"}`, `"name": "buy", "arguments": {"id": "a", "ask": "one espresso"}`
	for _, body := range []string{call(buy), call(`"name": "get_purchase", "arguments": {"id": "a"}`), " [" + ping + "," + call(buy) + "]"} {
		w.expect(request(nil, "POST", "/mcp", body), 401, "reason=signature_missing")
	}
	// The route reads this as get_menu and the SDK as buy.
	if d := w.expect(request(nil, "POST", "/mcp", call(buy+`, "Name": "get_menu"`)), 200, "result.isError=true"); !strings.Contains(string(d), "agent_required") {
		t.Error(d)
	}
	w.expect(request(nil, "POST", "/mcp", "["+strings.Repeat(ping+",", maxBatch)+ping+"]"), 400)
	w.expect(request(ethereum("b"), "POST", "/mcp", ping), 401, "reason=principal_not_allowed")
	w.expectSales(0)

	w.expect(request(w.alice, "POST", "/mcp", "["+ping+","+call(buy)+"]"), 200)
	w.overHTTP(w.alice).call("get_purchase", `{"id": "a"}`).has(t, "kind=landed", "pin.requester=alice")
	bob := w.overHTTP(w.bob)
	bob.call("get_purchase", `{"id": "a"}`).fails(t, "not_found")
	bob.call("buy", `{"id": "a", "ask": "two espressos"}`).has(t, "kind=refused", "refusal.field=quantity")
	bob.call("buy", `{"ask": "one espresso"}`).fails(t, "id")
	w.expectSales(1)
}

// A brokenSigner fails with a path that no pattern would recognise as one.
type brokenSigner struct {
	buyer.Signer
	home string
}

func (s brokenSigner) Sign(context.Context, verify.Checked) ([]byte, error) {
	return nil, errors.New("no answer from sign-helper:" + filepath.Base(s.home))
}

// A spoilingSigner puts a file in place of a folder as it signs.
type spoilingSigner struct {
	buyer.Signer
	folder string
}

func (s spoilingSigner) Sign(ctx context.Context, checked verify.Checked) ([]byte, error) {
	must(0, errors.Join(os.RemoveAll(s.folder), os.WriteFile(s.folder, nil, 0o600)))
	return s.Signer.Sign(ctx, checked)
}

func TestCallersSeeNoPathsOrURLSecrets(t *testing.T) {
	for name, c := range map[string]struct {
		spoil  func(*world)
		faults []fault.NodeFault
		status int
		want   string
	}{
		"no key": {func(w *world) { w.config.Signer, w.config.Keypair = nil, filepath.Join(w.config.Home, "absent.json") }, nil, 200, "refusal.field=key"},
		"damaged journal": {func(w *world) {
			must(0, os.WriteFile(filepath.Join(w.config.Home, "journal.db"), []byte("not a journal"), 0o600))
		}, nil, 500, "reason=server_fault"},
		"no evidence folder": {func(w *world) { w.config.Out = filepath.Join(w.config.Home, "bob.json", "out") }, nil, 500, "reason=server_fault"},
		"failing signer":     {func(w *world) { w.config.Signer = brokenSigner{w.config.Signer, w.config.Home} }, nil, 200, "detail=" + withheld},
		"evidence that cannot be written": {func(w *world) {
			must(0, os.MkdirAll(filepath.Join(w.config.Home, "evidence"), 0o700))
			w.config.Signer = spoilingSigner{w.config.Signer, filepath.Join(w.config.Home, "evidence")}
		}, nil, 200, "kind=landed"},
		"echoing node": {func(*world) {}, []fault.NodeFault{fault.HTTPStatus(403, "bad key "+nodeSecret)}, 200, "kind=unavailable"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.faults...)
			c.spoil(w)
			seen := w.start().expect(order(w.alice, "a"), c.status, c.want)
			_, stored := w.send(request(w.alice, "GET", "/v1/purchases/a", ""))
			_, refused := w.send(request(w.alice, "POST", "/v1/purchases", `{"id": "b", "ask": "a unicorn"}`))
			seen += stored + refused + w.overHTTP(w.alice).call("buy", `{"id": "a", "ask": "one espresso"}`) + w.overHTTP(nil).call("get_menu", `{}`)
			if strings.Contains(string(seen), "s home") || strings.Contains(string(seen), nodeSecret) {
				t.Error(seen)
			}
			if w.stop(); strings.Contains(w.log.String(), "s home") != (c.faults == nil) || strings.Contains(w.log.String(), nodeSecret) {
				t.Errorf("the log should name files, and no secret:\n%s", &w.log)
			}
		})
	}
}

func TestANodesOwnWordsReachTheCallerEvenIfTheyLookLikeAPath(t *testing.T) {
	w := newWorld(t, fault.HTTPStatus(403, "no access to /v1/rpc")).start()
	w.expect(order(w.alice, "a"), 200, "kind=unavailable").says(t, "detail", "/v1/rpc")
	w.expect(request(w.alice, "GET", "/v1/purchases/a", ""), 200).says(t, "detail", "/v1/rpc")
}

func TestACallersOwnSlashIsNoPath(t *testing.T) {
	w := newWorld(t).start()
	d := w.expect(request(w.alice, "POST", "/v1/purchases", `{"id": "a", "ask": "one espresso /now"}`), 200, "kind=refused")
	if strings.Contains(string(d), withheld) {
		t.Error(d)
	}
}

func TestAPurchaseOutlivesItsCallerAndTheStop(t *testing.T) {
	for path, body := range map[string]string{
		"/v1/purchases": `{"id": "gone", "ask": "one espresso"}`,
		"/mcp":          `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "buy", "arguments": {"id": "gone", "ask": "one espresso"}}}`,
	} {
		t.Run(path, func(t *testing.T) {
			node, holds := holding("simulateTransaction")
			w := newWorld(t, holds).start()
			ctx, hangUp := context.WithCancel(t.Context())
			go func() { <-node.arrived; hangUp() }()
			w.expect(request(w.alice, "POST", path, body).WithContext(ctx), 0)

			var waiting sync.WaitGroup
			waiting.Go(func() { w.expect(order(w.bob, "waits"), 200, "kind=landed") })
			<-node.arrived
			go func() {
				for status := 200; status != 0; {
					status, _ = w.send(request(nil, "GET", "/healthz", ""))
				}
				close(node.released)
			}()
			w.stop()
			if o := must(w.options.Buyer.Lookup("alice/gone")); o.Kind != buyer.Landed {
				t.Errorf("%s: %s", o.Kind, o.Detail)
			}
			waiting.Wait()
		})
	}
}

func TestOpenPurchasesResumeWhileServing(t *testing.T) {
	var restarted atomic.Bool
	ctx, crash := context.WithCancel(t.Context())
	node, holds := holding("getSignatureStatuses")
	w := newWorld(t,
		fault.On(fault.Method("sendTransaction").Nth(1), fault.Before(func(fault.Call) { crash() }), fault.Swallow()),
		fault.On(func(fault.Call) bool { return restarted.Load() }, holds))
	if o := must(w.open().Buy(ctx, buyer.Request{ID: "a", Agent: "alice", Ask: "one espresso"})); o.Kind != buyer.Pending {
		t.Fatal(o.Kind)
	}
	restarted.Store(true)
	w.start()
	<-node.arrived
	w.expect(request(w.alice, "GET", "/v1/purchases/a", ""), 200, "kind=pending")
	close(node.released)
	for w.expect(request(w.alice, "GET", "/v1/purchases/a", ""), 200).at("kind") == "pending" {
		time.Sleep(10 * time.Millisecond)
	}
	w.expect(request(w.alice, "GET", "/v1/purchases/a", ""), 200, "kind=landed")
	w.expectSales(1)
}

// publicListener claims an outside address, and is never served.
type publicListener struct{ net.Listener }

func (publicListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero, Port: 80} }

func TestBadSetUpStopsTheStart(t *testing.T) {
	key := ethereum("a").KeyID().String()
	a := "[[agent]]\nname = 'a'\nkeyid = '" + key + "'\n"
	for want, c := range map[string]struct{ origin, settings string }{
		"a and b share a key": {origin, a + strings.NewReplacer("'a'", "'b'", "eip155", "ERC8128").Replace(a)},
		"keyid of agent b":    {origin, "[[agent]]\nname = 'b'\nkeyid = '0x12'"},
		"--origin":            {"", a},
		"no path":             {origin + "/mcp", ""},
	} {
		home := t.TempDir()
		must(0, os.WriteFile(filepath.Join(home, config.FileName), []byte(c.settings), 0o600))
		o := HTTPOptions{Origin: c.origin, Options: Options{Settings: must(config.Load(config.Options{Home: home}))}}
		if _, err := NewHTTP(publicListener{}, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
