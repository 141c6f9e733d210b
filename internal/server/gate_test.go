package server

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/internal/config"
)

func TestATokenIsAnAgentLikeAnyOther(t *testing.T) {
	w := newWorld(t)
	token := w.issue(config.Agent{Name: "carol", DailyRaw: new(uint64(1_000_000))})
	w.start().expect(order(w.alice, "hers"), 200, "kind=landed")
	w.expect(bearing(token, request(nil, "GET", "/v1/purchases/hers", "")), 404)
	w.expect(bearing(" "+token, order(nil, "a")), 200, "kind=landed", "pin.requester=carol")
	w.expect(bearing(token, request(nil, "POST", "/mcp", toolCall("buy", `{"id": "b", "ask": "one espresso"}`))), 200, "result.structuredContent.refusal.field=budget")
	for _, wrong := range []string{"", token + "a", strings.ToUpper(token), string(config.HashToken(token))} {
		w.expect(bearing(wrong, order(nil, "c")), 401, "reason=invalid_token")
	}
	w.expect(bearing("the proxy's", order(w.alice, "d")), 200, "agent=alice")
	w.expectSales(3)
	if w.stop(); strings.Contains(w.log.String(), token) {
		t.Error("the log holds the token")
	}
}

func TestAProxysTokenIsIgnoredUntilOneIsIssued(t *testing.T) {
	w := newWorld(t).start()
	menu := bearing("the proxy's", request(nil, "POST", "/mcp", toolCall("get_menu", "{}")))
	w.expect(menu, 200)
	w.issue(config.Agent{Name: "carol"})
	w.expect(menu, 401, "reason=invalid_token")
}

func TestATokenNeverTravelsInTheClear(t *testing.T) {
	for c, want := range map[[2]string]bool{
		{"127.0.0.1", "http://127.0.0.1:1"}: true, {"::1", "http://LocalHost:1"}: true, {"0.0.0.0", " HTTPS://buyer.example"}: true,
		{"127.0.0.1", "http://buyer.example"}: false, {"0.0.0.0", "http://127.0.0.1:1"}: false, {"0.0.0.0", "http://0.0.0.0:1"}: false,
	} {
		if hidesTokens(net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.MustParseAddr(c[0]), 1)), c[1]) != want {
			t.Errorf("%v: want %t", c, want)
		}
	}
	w := newWorld(t)
	w.options.Origin = "http://buyer.example"
	w.start().expect(bearing(w.issue(config.Agent{Name: "carol"}), order(nil, "a")), 403, "reason=token_needs_https")
	w.expectSales(0)
}

func TestTheGateFollowsTheConfig(t *testing.T) {
	w := newWorld(t).start()
	dave := ethereum("d")
	read := func() string { _, d := w.send(request(dave, "GET", "/v1/purchases/a", "")); return d.at("reason") }
	must(0, config.AddAgent(w.config.Home, config.Agent{Name: "dave", KeyID: config.Trimmed(dave.KeyID().String())}))
	token := w.issue(config.Agent{Name: "carol"})
	if w.expect(bearing(token, request(nil, "GET", "/v1/purchases/a", "")), 404); read() != "not_found" {
		t.Error("a new agent is not trusted:", read())
	}
	// An edit that keeps the file's size.
	w.configure(strings.NewReplacer(dave.KeyID().String(), ethereum("e").KeyID().String()).Replace)
	must(0, config.RemoveAgent(w.config.Home, "carol"))
	if w.expect(bearing(token, order(nil, "a")), 401, "reason=invalid_token"); read() != "principal_not_allowed" {
		t.Error("a removed agent is trusted:", read())
	}
	w.expectSales(0)
}

func TestABrokenConfigStopsPurchasesAndSaysWhy(t *testing.T) {
	w := newWorld(t).start()
	local, remote := w.overStdio(), w.overHTTP(w.alice)
	var good string
	w.configure(func(s string) string { good = s; return s })
	for cause, broken := range map[string]string{`line 1: unknown setting \"dialy_raw\"`: "dialy_raw = 1\n" + good, "is empty": ""} {
		w.configure(func(string) string { return broken })
		if d := w.expect(order(w.alice, "a"), 503, "reason=config_invalid").says(t, "detail", cause); strings.Contains(string(d), "s home") {
			t.Error(d)
		}
		w.expect(request(w.alice, "GET", "/v1/purchases/a", ""), 503, "reason=config_invalid")
		w.expect(order(nil, "a"), 401)
		for _, s := range []session{local, remote} {
			s.call("buy", `{"id": "a", "ask": "one espresso"}`).fails(t, cause)
			s.call("get_menu", `{}`).has(t, "refusal=null")
		}
	}
	w.expectSales(0)
	w.configure(func(string) string { return good })
	w.expect(order(w.alice, "a"), 200, "kind=landed")
}

func TestAForbiddenRequestKeepsItsNonce(t *testing.T) {
	w := newWorld(t)
	w.options.AllowBuy = false
	buy, foreign := order(w.alice, "a"), request(w.alice, "POST", "/mcp", toolCall("get_menu", "{}"))
	foreign.Header.Set("Origin", "https://other.example")
	w.start()
	for range 2 {
		w.expect(buy, 403, "reason=buying_disabled")
		w.expect(foreign, 403, "reason=cross_origin")
	}
	w.stop()
	w.options.AllowBuy = true
	fresh := order(w.alice, "a")
	w.start().expect(fresh, 200, "kind=landed")
	w.expect(fresh, 401, "reason=nonce_reused")
}

func TestAWrongHostIsForbiddenAndKeepsItsNonce(t *testing.T) {
	w := newWorld(t)
	w.options.Origin = ""
	w.start()
	body := toolCall("get_menu", "{}")
	signed := must(http.NewRequest(http.MethodPost, "http://"+w.address+"/mcp", strings.NewReader(body)))
	signed.Header.Set("Content-Type", jsonType)
	must(0, w.alice.Sign(signed, []byte(body), time.Now()))
	for _, host := range []string{"rebound.example", "localhost.rebound.example:8128"} {
		signed.Host = host
		w.expect(signed, 403, "reason=cross_origin")
	}
	signed.Host = "localhost:8128"
	w.expect(signed, 200)
	w.expect(signed, 401, "reason=nonce_reused")
}

func TestEverySpellingOfARouteIsServedAndGuarded(t *testing.T) {
	w := newWorld(t).start()
	get := toolCall("get_purchase", `{"id": "a"}`)
	for _, path := range []string{"/mcp/", "//mcp", "/mcp//"} {
		foreign := request(nil, "POST", path, toolCall("get_menu", "{}"))
		foreign.Header.Set("Sec-Fetch-Site", "cross-site")
		moved := request(w.alice, "POST", "/mcp", get)
		moved.URL.Path = path
		w.expect(request(w.alice, "POST", path, get), 200, "result.isError=true")
		w.expect(request(nil, "POST", path, get), 401, "reason=signature_missing")
		w.expect(moved, 401, "reason=bad_signature")
		w.expect(foreign, 403)
	}
	w.expect(request(w.alice, "POST", "/v1/purchases/", `{"id": "a", "ask": "one espresso"}`), 200, "kind=landed")
	w.expect(request(w.alice, "GET", "/v1/purchases/a/", ""), 200, "kind=landed")
}

func TestTheAnswerIsOfATypeThatTheClientAccepts(t *testing.T) {
	w := newWorld(t).start()
	for accept, want := range map[string][2]string{ // without progress, and with
		"": {jsonType, jsonType}, "*/*": {jsonType, jsonType}, "text/html": {jsonType, jsonType}, jsonType: {jsonType, jsonType},
		"Text/Event-Stream":                        {streamType, streamType},
		"application/json, text/event-stream":      {jsonType, streamType},
		"application/json;q=0, */*, text/*":        {streamType, streamType},
		"application/json, text/event-stream; q=0": {jsonType, jsonType},
	} {
		for i, meta := range []string{"", `, "_meta": {"progressToken": 1}`} {
			r := request(nil, "POST", "/mcp", "\ufeff"+toolCall("get_menu", "{}"+meta))
			r.Header.Set("Accept", accept)
			response, err := w.RoundTrip(r)
			must(0, err)
			response.Body.Close()
			if got := fmt.Sprint(response.StatusCode, " ", response.Header.Get("Content-Type")); got != "200 "+want[i] {
				t.Errorf("Accept: %s%s: %s", accept, meta, got)
			}
		}
	}
}
