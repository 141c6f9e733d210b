package gecko_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/testkit"
	"github.com/pinbuy/pinbuy/pin"
)

const (
	list   = string(gecko.ListStores)
	verify = string(gecko.VerifySigned)
	submit = string(gecko.SubmitTransaction)
)

type recording struct {
	Calls  map[string]json.RawMessage `json:"calls"`
	Signed []byte                     `json:"signed_transaction"`
}

func (r recording) replies() map[string]reply {
	replies := map[string]reply{}
	for tool, text := range r.Calls {
		replies[tool] = answer(string(text))
	}
	return replies
}

func espresso(t *testing.T) recording {
	return testkit.SharedJSON[recording](t, "recorded/cases/1-espresso.json")
}

func TestRecordedRefusalsDecodeToTheirCodes(t *testing.T) {
	for _, code := range []string{"product-unknown", "store-unknown", "signer-required", "receipt-failed"} {
		name := "recorded/refusals/" + code + ".json"
		raw := testkit.SharedJSON[struct{ Answer json.RawMessage }](t, name).Answer
		reason := testkit.SharedJSON[struct{ Answer struct{ Reason string } }](t, name).Answer.Reason
		s := serve(t, map[string]reply{prepare: answer(string(raw))})
		_, err := dial(t, s.url, gecko.Options{}).Prepare(t.Context(), order)
		if r := refusal(err); r == nil || r.Field != pin.Field("gecko:"+code) || r.Where != pin.InGecko || r.Note != reason {
			t.Errorf("%s: got %#v", code, err)
		}
	}
}

func TestRecordedAnswersAndBindings(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testkit.SharedPath(t, "recorded"), "ca*", "*.json"))
	if len(paths) != 10 {
		t.Fatalf("%d recordings, want 10", len(paths))
	}
	for _, path := range paths {
		rec := testkit.SharedJSON[recording](t, filepath.Join("recorded", filepath.Base(filepath.Dir(path)), filepath.Base(path)))
		var want struct{ Binding string }
		if err := json.Unmarshal(rec.Calls[prepare], &want); err != nil {
			t.Fatal(err)
		}
		c := dial(t, serve(t, rec.replies()).url, gecko.Options{Network: pin.Devnet})
		unsigned, err := c.Prepare(t.Context(), pin.Pin{Network: pin.Devnet})
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		if got, err := gecko.Binding(unsigned, gecko.Exact); got != want.Binding {
			t.Errorf("%s: binding %s, %v; want %s", path, got, err, want.Binding)
		}
		listing, err := c.Stores(t.Context(), program.ClassStoreName)
		store, ok := listing.Store(program.ClassStoreName)
		first := pin.Product{Name: "Espresso", PriceRaw: 1000000, Decimals: 6, Mint: program.ClassMint}
		if !ok || store.Authority != program.ClassAuthority || len(store.Products) != 6 || store.Products[0] != first {
			t.Errorf("%s: listing %+v, %v", path, listing, err)
		}
	}
}

func TestBinding(t *testing.T) {
	signed := espresso(t).Signed
	if got, _ := gecko.Binding(signed, gecko.Structural); got != "8208070540b1636bd6c83224c2d05a79b35e6945e58c2779509a8412057ff30a" {
		t.Errorf("structural binding %s", got)
	}
	for n := range signed {
		if _, err := gecko.Binding(signed[:n], gecko.Exact); err == nil {
			t.Errorf("the first %d bytes have a binding", n)
		}
	}
	if _, err := gecko.Binding(append(signed, 0), gecko.Exact); err == nil {
		t.Error("a trailing byte went unnoticed")
	}
}

func TestThreat28And32And42AnswersThatRefuse(t *testing.T) {
	for text, want := range map[string]pin.Field{
		`{"refused":false}`:                               pin.FieldWire,
		`{"transaction":null}`:                            pin.FieldWire,
		`{"transaction":"AQID"}`:                          pin.FieldWire,
		`{"transaction":{"unsigned_transaction":""}}`:     pin.FieldWire,
		`{"transaction":{"unsigned_transaction":"\n"}}`:   pin.FieldWire,
		`{"transaction":{"unsigned_transaction":7}}`:      pin.FieldWire,
		`{"transaction":{"unsigned_transaction":"A!ID"}}`: pin.FieldWire,
		`{"transaction":{"unsigned_transaction":"AQI"}}`:  pin.FieldWire,

		strings.Replace(prepared, "devnet", "mainnet", 1):             pin.FieldCluster,
		strings.Replace(prepared, "devnet", "unknown", 1):             pin.FieldCluster,
		`{"refused":true,"code":"store-unknown","network":"mainnet"}`: pin.FieldCluster,

		`{"refused":true,"code":"network-not-asserted","network":"unknown"}`: "gecko:network-not-asserted",
		strings.Replace(prepared, "false", "true", 1):                        "gecko:unknown",
		`{"refused":true,"code":"../\u001b[2J\nNew Code\u202e"}`:             "gecko:2j-new-code",
		`{"refused":true,"code":"` + strings.Repeat("a", 500) + `"}`:         pin.Field("gecko:" + strings.Repeat("a", 48)),
	} {
		unsigned, err := gecko.ReadPrepared(json.RawMessage(text), pin.Devnet)
		if r := refusal(err); unsigned != nil || r == nil || r.Field != want {
			t.Errorf("%s: got %v, %v; want a refusal on %s", text, unsigned, err, want)
		}
	}
}

func TestThreat13ClaimsBesideTheBytesAreIgnored(t *testing.T) {
	for _, height := range []string{"0", "9223372036854775808", `"soon"`} {
		text := `{"binding":7,"expires":{"last_valid_block_height":` + height + `},` + prepared[1:]
		if got, err := gecko.ReadPrepared(json.RawMessage(text), pin.Devnet); !bytes.Equal(got, []byte{1, 2, 3}) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}

func FuzzReadPrepared(f *testing.F) {
	f.Add([]byte(prepared))
	f.Add([]byte(`{"refused":true,"code":"a/b","reason":"\u001b"}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		unsigned, err := gecko.ReadPrepared(text, pin.Devnet)
		if (len(unsigned) == 0) == (err == nil) {
			t.Fatalf("got %v and %v, want exactly one", unsigned, err)
		}
		if err != nil && strings.ContainsAny(err.Error(), "\x1b\r\n") {
			t.Fatalf("unescaped error %q", err)
		}
	})
}

func TestThreat55PricesAreExact(t *testing.T) {
	stores := func(network string, price any) (gecko.Listing, error) {
		text := fmt.Sprintf(`{"network":%q,"stores":[{"fulfilment":{"telegram_channel_id":"@bar","set":true},"products":[{"price_raw":%v}]}]}`, network, price)
		return dial(t, serve(t, map[string]reply{list: answer(text)}).url, gecko.Options{}).Stores(t.Context(), "")
	}
	for _, price := range []uint64{1<<53 + 1, math.MaxUint64} {
		got, err := stores("devnet", price)
		if err != nil || got.Stores[0].Products[0].PriceRaw != price || got.Stores[0].Fulfilment != (gecko.Fulfilment{Channel: "@bar", Set: true}) {
			t.Errorf("%d: got %+v, %v", price, got, err)
		}
	}
	for _, price := range []string{"-1", "1e3", "0.5", "18446744073709551616"} {
		_, err := stores("devnet", price)
		wantFailure(t, err, "malformed")
	}
	_, err := stores("mainnet", 1)
	wantFailure(t, err, `the answer is for "mainnet"`)
}

func TestThreat57RelayNamesOnlyThePublicNode(t *testing.T) {
	rec := espresso(t)
	for network, node := range map[pin.Network]string{pin.Sandbox: program.DevnetRPC, pin.Devnet: program.DevnetRPC, pin.Mainnet: program.MainnetRPC} {
		s := serve(t, rec.replies())
		if err := dial(t, s.url, gecko.Options{Network: network}).Relay(t.Context(), rec.Signed, 1<<53+1); err != nil {
			t.Fatal(err)
		}
		want := fmt.Sprintf(`{"transaction":%q,"binding":%q,"last_valid_block_height":9007199254740993,"rpc_url":%q}`,
			base64.StdEncoding.EncodeToString(rec.Signed), "fe008d2d7e33b1ee4ae2725668f33e5296a154d0ad92e1927ff295d75c2c2677", node)
		for i, tool := range []string{verify, submit} {
			if got := s.seen("")[2+i]; got.step != tool || string(got.Params.Arguments) != want {
				t.Errorf("%s: called %s with %s", network, got.step, got.Params.Arguments)
			}
		}
	}
}

func TestRelayFailuresKeepTheReasonAndSubmitAtMostOnce(t *testing.T) {
	rec := espresso(t)
	for _, tc := range []struct {
		tool    string
		reply   reply
		want    string
		submits int
	}{
		{verify, answer(`{"verified":false,"reason":"does not match"}`), "not verified: does not match", 0},
		{verify, answer(`{}`), "not verified", 0},
		{submit, answer(`{"refused":true,"code":"send-failed","reason":"BlockhashNotFound"}`), "send-failed: BlockhashNotFound", 1},
		{submit, answer(`{"refused":false,"confirmed":false,"reason":"undecided"}`), "not confirmed: undecided", 1},
		{submit, result(block("node timed out", true)), "node timed out", 1},
		{submit, plain(503, "", ""), "HTTP 503", 1},
		{submit, plain(429, "", ""), "HTTP 429", 1},
		{submit, plain(200, "text/event-stream", "data: {\n\n"), submit, 1},
	} {
		replies := rec.replies()
		replies[tc.tool] = tc.reply
		s := serve(t, replies)
		wantFailure(t, dial(t, s.url, gecko.Options{}).Relay(t.Context(), rec.Signed, 1), tc.want)
		if n := s.count(submit); n != tc.submits {
			t.Errorf("%s: %d submissions, want %d", tc.want, n, tc.submits)
		}
	}
}
