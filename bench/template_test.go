//go:build bench && linux

package bench

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

type object = map[string]any

// buyAsTemplate lands one espresso by the class template's calls, one after
// another. It starts no process and writes no file, which favours it.
func buyAsTemplate(t *testing.T, n network) cost {
	start, key := time.Now(), n.BuyerKey()
	c := connectAsTemplate(t, n)
	prepared := c.prepare("Espresso")
	before := c.read()

	check(t, pin.Devnet.Confirm(call[solana.Hash](c, n.rpc, "getGenesisHash", []any{})))
	if call[uint64](c, n.rpc, "getBlockHeight", []any{object{"commitment": "confirmed"}}) > prepared.Expires.Height {
		t.Fatal("the template's bytes have expired")
	}
	signed := prepared.Transaction.Unsigned
	signature, err := key.Sign(signed[1+solana.SignatureLength:])
	check(t, err)
	copy(signed[1:], signature[:])

	relay := object{"transaction": signed, "binding": prepared.Binding, "last_valid_block_height": prepared.Expires.Height, "rpc_url": program.DevnetRPC}
	verified := tool[struct{ Verified bool }](c, "verify_signed_transaction", relay).Verified
	confirmed := tool[struct{ Confirmed bool }](c, "submit_transaction", relay).Confirmed
	if paid := before - c.read(); !verified || !confirmed || paid != 1_000_000 || c.calls != 14 {
		t.Fatalf("the template paid %d in %d calls; verified %t, confirmed %t", paid, c.calls, verified, confirmed)
	}
	return since(start)
}

// smokeAsTemplate runs the template's six cases, each on a new session. Its
// checks come after Gecko's prepare, but for the ticket's, which is taken to
// fail at the pin.
func smokeAsTemplate(t *testing.T, n network) cost {
	start := time.Now()
	buyAsTemplate(t, n)
	connectAsTemplate(t, n)
	for _, product := range []string{"Module 3", "Tip", "Beans", "Latte"} {
		i := slices.IndexFunc(program.ClassStore().Products, func(p program.Product) bool { return strings.HasPrefix(p.Name, product) })
		if len(connectAsTemplate(t, n).prepare(program.ClassStore().Products[i].Name).Transaction.Unsigned) == 0 {
			t.Fatalf("the template got no bytes for %s", product)
		}
	}
	return since(start)
}

// connectAsTemplate opens a session and reads the menu.
func connectAsTemplate(t *testing.T, n network) *template {
	c := &template{t: t, network: n}
	c.post(n.gecko, object{"id": 0, "method": "initialize", "params": object{
		"protocolVersion": "2025-06-18", "capabilities": object{}, "clientInfo": object{"name": "template", "version": "1"},
	}})
	c.post(n.gecko, object{"method": "notifications/initialized"})
	tool[object](c, "list_stores", object{"store": program.ClassStoreName, "network": "devnet"})
	return c
}

type preparation struct {
	Binding     string
	Transaction struct {
		Unsigned []byte `json:"unsigned_transaction"`
	}
	Expires struct {
		Height uint64 `json:"last_valid_block_height"`
	}
}

func (c *template) prepare(product string) preparation {
	return tool[preparation](c, "prepare_purchase", object{"store": program.ClassStoreName, "product": product, "buyer": c.BuyerKey().PublicKey(), "network": "devnet"})
}

type template struct {
	network
	t       *testing.T
	session string
	calls   int
}

// read fetches the store and both token accounts, and returns the buyer's balance.
func (c *template) read() uint64 {
	var account struct{ Value struct{ Data []string } }
	for _, address := range []solana.PublicKey{
		program.StoreAddress(program.ClassStoreName), program.ATA(program.ClassAuthority, program.ClassMint), program.ATA(c.BuyerKey().PublicKey(), program.ClassMint),
	} {
		account = call[struct{ Value struct{ Data []string } }](c, c.rpc, "getAccountInfo", []any{address, object{"encoding": "base64", "commitment": "confirmed"}})
	}
	data, err := base64.StdEncoding.DecodeString(account.Value.Data[0])
	check(c.t, err)
	tokens, _ := program.DecodeTokenAccount(data)
	return tokens.Amount
}

// post returns the JSON of a reply, which Gecko wraps in an event stream.
func (c *template) post(url string, message object) []byte {
	c.calls++
	message["jsonrpc"] = "2.0"
	body, err := json.Marshal(message)
	check(c.t, err)
	request, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(body))
	check(c.t, err)
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Mcp-Session-Id": {c.session},
	}
	response, err := http.DefaultClient.Do(request)
	check(c.t, err)
	defer response.Body.Close()
	c.session = cmp.Or(c.session, response.Header.Get("Mcp-Session-Id"))
	body, err = io.ReadAll(response.Body)
	check(c.t, err)
	if _, event, streamed := bytes.Cut(body, []byte("\ndata: ")); streamed {
		return event
	}
	return body
}

func call[T any](c *template, url, method string, params any) T {
	var reply struct{ Result *T }
	body := c.post(url, object{"id": c.calls, "method": method, "params": params})
	if err := json.Unmarshal(body, &reply); err != nil || reply.Result == nil {
		c.t.Fatalf("%s: %v: %s", method, err, body)
	}
	return *reply.Result
}

func tool[T any](c *template, name string, arguments object) (answer T) {
	result := call[struct{ Content [1]struct{ Text string } }](c, c.gecko, "tools/call", object{"name": name, "arguments": arguments})
	if err := json.Unmarshal([]byte(result.Content[0].Text), &answer); err != nil {
		c.t.Fatalf("%s: %s", name, result.Content[0].Text)
	}
	return answer
}
