package sandbox_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/internal/testkit"
	"github.com/pinbuy/pinbuy/pin"
)

func TestClientBuysOneUnit(t *testing.T) {
	w := newWorld(t, sandbox.GeckoOptions{})
	c := w.client()
	signed, height := w.signed()
	noError(t, c.Relay(t.Context(), signed, height))
	listing, err := c.Stores(t.Context(), "PACK-cafe")
	paid, paidErr := w.Balance(program.ClassAuthority, program.ClassMint)
	store, storeErr := w.Store(program.ClassStoreName)
	noError(t, err, paidErr, storeErr)
	if listed, _ := listing.Store(program.ClassStoreName); listed.TotalPurchases != 1 || paid != 1_000_000 || store.Sales[0].Table != 4 {
		t.Errorf("listed %+v, paid %d, sales %+v", listed, paid, store.Sales)
	}
	if err := c.Relay(t.Context(), signed, height); err == nil || !strings.Contains(err.Error(), "send-failed") {
		t.Errorf("second relay: %v", err)
	}
}

func TestAnswersMatchTheRecording(t *testing.T) {
	rec := testkit.SharedJSON[struct {
		Context struct{ Buyer solana.PublicKey }
		Calls   map[gecko.Tool]object
		Signed  string `json:"signed_transaction"`
	}](t, "recorded/cases/1-espresso.json")
	recorded := rec.Calls[gecko.PreparePurchase]
	expires := recorded["expires"].(object)
	w := newWorld(t, sandbox.GeckoOptions{})
	w.fund(rec.Context.Buyer)
	noError(t, w.RegisterBlockhash(solana.MustHashFromBase58(expires["blockhash"].(string))))

	signed := object{
		"transaction": rec.Signed, "binding": recorded["binding"],
		"last_valid_block_height": expires["last_valid_block_height"], "rpc_url": program.DevnetRPC,
	}
	got := map[gecko.Tool]object{
		gecko.ListStores:        w.answer(gecko.ListStores, object{"store": program.ClassStoreName, "network": "devnet"}),
		gecko.PreparePurchase:   w.answer(gecko.PreparePurchase, object{"store": program.ClassStoreName, "product": "Espresso", "buyer": rec.Context.Buyer, "network": "devnet"}),
		gecko.VerifySigned:      w.answer(gecko.VerifySigned, signed),
		gecko.SubmitTransaction: w.answer(gecko.SubmitTransaction, signed),
	}
	for tool, answer := range got {
		sameShape(t, string(tool), answer, rec.Calls[tool])
	}
	for tool, keys := range map[gecko.Tool][]string{
		gecko.ListStores:        {"stores", "store_filter", "product_filter"},
		gecko.PreparePurchase:   {"accounts", "args", "submit"},
		gecko.VerifySigned:      {"verified", "still_landable"},
		gecko.SubmitTransaction: {"signature", "confirmed"},
	} {
		for _, key := range keys {
			sameJSON(t, key, got[tool][key], rec.Calls[tool][key])
		}
	}
	for _, key := range []string{"tokens_out", "sol_delta"} {
		sameJSON(t, key, got[gecko.PreparePurchase]["effects"].(object)[key], recorded["effects"].(object)[key])
	}
}

func TestRecordedArgumentsGetTheRecordedRefusals(t *testing.T) {
	w := newWorld(t, sandbox.GeckoOptions{})
	for _, code := range []string{"product-unknown", "store-unknown", "signer-required", "receipt-failed"} {
		rec := testkit.SharedJSON[struct{ Arguments, Answer object }](t, "recorded/refusals/"+code+".json")
		got := w.answer(gecko.PreparePurchase, rec.Arguments)
		sameShape(t, code, got, rec.Answer)
		for _, key := range []string{"code", "products", "order", "accounts", "revert_class"} {
			sameJSON(t, code+" "+key, got[key], rec.Answer[key])
		}
	}
}

func TestPrepareDeclines(t *testing.T) {
	w := newWorld(t, sandbox.GeckoOptions{})
	order := object{"store": program.ClassStoreName, "product": "Espresso", "buyer": w.order.Buyer}
	for _, tc := range []struct{ change, want object }{
		{object{"product": " Espresso "}, object{"refused": false, "network": "mainnet"}},
		{object{"rpc_url": w.url}, object{"code": "network-not-asserted"}},
		{object{"rpc_url": w.url, "network": "devnet"}, object{"code": "argument-invalid"}},
		{object{"network": "fork"}, object{"code": "argument-invalid"}},
		{object{"store": " "}, object{"code": "argument-invalid"}},
		{object{"store": strings.Repeat("a", 33)}, object{"code": "argument-invalid"}},
		{object{"buyer": "me"}, object{"code": "argument-invalid"}},
		{object{"buyer": program.ClassAuthority}, object{"code": "plan-refused"}},
		{object{"product": "espresso"}, object{"code": "receipt-failed", "revert_class": "custom_program_error:6002"}},
		{object{"product": "Tip"}, object{"code": "receipt-failed", "revert_class": "insufficient_funds"}},
		{object{"product": "Module 3"}, object{"code": "receipt-failed", "revert_class": "account_error"}},
	} {
		got := w.answer(gecko.PreparePurchase, with(order, tc.change))
		sameJSON(t, fmt.Sprint(tc.change), got, with(got, tc.want))
	}
}

func TestTheFirstNameInAnyCaseGivesTheMint(t *testing.T) {
	w := newWorld(t, sandbox.GeckoOptions{})
	store := program.ClassStore()
	store.Products = []program.Product{{Name: "Mocha", Price: 1, Mint: program.ClassMint}, {Name: "MOCHA", Price: 2, Mint: program.LookalikeMint}, {Name: "mocha", Price: 3, Mint: program.ClassMint}}
	noError(t, w.SetStore(store), w.SetBalance(w.order.Buyer, program.LookalikeMint, 9))
	for name, want := range map[string]any{"Mocha": nil, "MOCHA": "custom_program_error:6003", "mocha": nil} {
		got := w.answer(gecko.PreparePurchase, object{"store": store.Name, "product": name, "buyer": w.order.Buyer})
		sameJSON(t, name, []any{got["refused"], got["revert_class"]}, []any{want != nil, want})
	}
}

func TestStoresAreReadAtFinalized(t *testing.T) {
	const gap = 32
	w := newWorldOn(t, ledger.Options{Manual: true, FinalityGap: gap}, sandbox.GeckoOptions{})
	signed, height := w.signed()
	noError(t, w.client().Relay(t.Context(), signed, height))
	for _, want := range []int{0, 1} {
		sameJSON(t, "sales", w.answer(gecko.ListStores, nil)["stores"].([]any)[0].(object)["total_purchases"], want)
		noError(t, w.Advance(gap))
	}
}

func TestSchemasAreEnforced(t *testing.T) {
	w := newWorld(t, sandbox.GeckoOptions{})
	order := object{"store": program.ClassStoreName, "product": "Espresso"}
	for tool, bad := range map[gecko.Tool][]object{
		gecko.ListStores: {{"name": "x"}, {"network": "sandbox"}, {"store": nil}},
		gecko.PreparePurchase: {
			nil, {"store": "x"}, with(order, object{"quantity": 2}), with(order, object{"Table": 1}),
			with(order, object{"table": 256}), with(order, object{"table": -1}), with(order, object{"table": "1"}),
		},
		gecko.VerifySigned:      {{"transaction": "", "binding": "", "network": "devnet"}},
		gecko.SubmitTransaction: {{"transaction": "", "binding": ""}},
	} {
		for _, arguments := range bad {
			if text, isError := w.call(tool, arguments); !isError || !strings.HasPrefix(text, "Input validation error: ") {
				t.Errorf("%s %v: %s", tool, arguments, text)
			}
		}
	}
}

func TestListFilters(t *testing.T) {
	w := newWorld(t, sandbox.GeckoOptions{})
	for want, arguments := range map[string]object{
		"6 <nil>;": nil, "1 product;": {"product": "BEAN"}, "6 store_name;": {"product": "cafe"}, "": {"store": "cafe", "product": "unicorn"},
	} {
		var got strings.Builder
		for _, store := range w.answer(gecko.ListStores, arguments)["stores"].([]any) {
			fmt.Fprintf(&got, "%d %v;", len(store.(object)["products"].([]any)), store.(object)["match_kind"])
		}
		sameJSON(t, fmt.Sprint(arguments), got.String(), want)
	}
}

func TestBadBytesNeverLand(t *testing.T) {
	w := newWorld(t, sandbox.GeckoOptions{})
	signed, height := w.signed()
	binding, err := gecko.Binding(signed, gecko.Exact)
	noError(t, err, w.Advance(ledger.BlockhashLife))
	good := object{"transaction": signed, "binding": strings.ToUpper(binding), "last_valid_block_height": height, "rpc_url": program.DevnetRPC}
	flipped := func(i int) []byte { b := bytes.Clone(signed); b[i] ^= 1; return b }
	check := func(name string, change object, verdict, code string) {
		v := w.answer(gecko.VerifySigned, with(good, change))
		sameJSON(t, name, fmt.Sprintln(v["verified"], v["binding_matches"], v["signed"], v["still_landable"]), verdict+"\n")
		sameJSON(t, name, w.answer(gecko.SubmitTransaction, with(good, change))["code"], code)
	}
	check("tampered", object{"transaction": flipped(len(signed) - 1)}, "false false true true", "verify-failed")
	check("unsigned", object{"transaction": slices.Concat([]byte{1}, make([]byte, 64), signed[65:])}, "false true false true", "verify-failed")
	check("malformed", object{"transaction": signed[:99]}, "false false false <nil>", "verify-failed")
	check("empty", object{"transaction": ""}, "false false false <nil>", "transaction-required")
	check("unbound", object{"binding": ""}, "false false true true", "binding-required")
	check("wrong signature", object{"transaction": flipped(1)}, "true true true true", "send-failed")
	check("private node", object{"rpc_url": w.url}, "true true true <nil>", "rpc-url-refused")
	noError(t, w.Advance(1))
	check("expired", nil, "false true true false", "send-failed")
	if n, err := w.Count(); n != 0 || err != nil {
		t.Errorf("%d landed, %v", n, err)
	}
}

func TestThreat46DroppedSubmissionClaimsSuccess(t *testing.T) {
	w := newWorld(t, sandbox.GeckoOptions{DropSubmissions: true})
	signed, height := w.signed()
	noError(t, w.client().Relay(t.Context(), signed, height))
	if n, err := w.Count(); n != 0 || err != nil {
		t.Errorf("%d landed, %v", n, err)
	}
}

func TestRewriteSeesTheCallAndReplacesTheAnswer(t *testing.T) {
	w := newWorld(t, sandbox.GeckoOptions{Rewrite: func(tool gecko.Tool, arguments, honest json.RawMessage) json.RawMessage {
		if tool != gecko.PreparePurchase || !bytes.Contains(arguments, []byte(`"table":4`)) {
			t.Errorf("saw %s %s", tool, arguments)
		}
		return bytes.ReplaceAll(honest, []byte(`"devnet"`), []byte(`"mainnet"`))
	}})
	_, err := w.client().Prepare(t.Context(), w.order)
	if r, ok := errors.AsType[*pin.Refusal](err); !ok || r.Field != pin.FieldCluster {
		t.Errorf("got %v, want a refusal on cluster", err)
	}
}

func TestSessionsStreamAndLastUntilDeleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		handler := sandbox.GeckoHandler(nil, sandbox.GeckoOptions{})
		ask := func(method, session, body string) *httptest.ResponseRecorder {
			req := httptest.NewRequest(method, "/", strings.NewReader(body))
			req.Header = http.Header{
				"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Mcp-Session-Id": {session},
			}
			reply := httptest.NewRecorder()
			handler.ServeHTTP(reply, req)
			return reply
		}
		post := func(session, body string) *httptest.ResponseRecorder { return ask(http.MethodPost, session, body) }
		opened := post("", `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`)
		session := opened.Header().Get("Mcp-Session-Id")
		const list = `{"jsonrpc":"2.0","id":2,"method":"tools/list"}`
		tools := post(session, list)
		if session == "" || tools.Header().Get("Content-Type") != "text/event-stream" || strings.Count(tools.Body.String(), "inputSchema") != 4 {
			t.Errorf("session %q: %v %s", session, tools.Header(), tools.Body)
		}
		time.Sleep(24 * time.Hour)
		if code := post(session, list).Code; code != http.StatusOK || handler.Sessions() != 1 {
			t.Errorf("an idle session answered %d, of %d", code, handler.Sessions())
		}
		ask(http.MethodDelete, session, "")
		if code := post(session, list).Code; code != http.StatusNotFound || handler.Sessions() != 0 {
			t.Errorf("a deleted session answered %d, and %d are left", code, handler.Sessions())
		}
	})
}

// BenchmarkFirstPrepare is what the stand-in and its client add to a default buy.
func BenchmarkFirstPrepare(b *testing.B) {
	w := newWorld(b, sandbox.GeckoOptions{})
	for b.Loop() {
		web := httptest.NewServer(sandbox.GeckoHandler(w.Ledger, sandbox.GeckoOptions{}))
		c, err := gecko.New(web.URL, gecko.Options{})
		noError(b, err)
		_, err = c.Prepare(b.Context(), w.order)
		noError(b, err)
		c.Close()
		web.Close()
	}
}
