package cli

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
)

func init() { scriptCommands["liars"] = liars }

// liars follows devnet. It lists a product whose name attacks a terminal, and
// serves a node and a Gecko whose words do: $RUDE_RPC, whose URL holds a key
// that its errors repeat, and $RUDE_GECKO, which declines.
func liars(ts *testscript.TestScript, _ bool, _ []string) {
	const attack, key = "\x1b[2J\x1b]52;c;QQ\a\r\n\u202e\u3164", "SECRETKEY"
	box, store := servedBy(ts).box, program.ClassStore()
	store.Products[0].Name = "Tea" + attack
	ts.Check(box.Stock(store))
	ts.Setenv("TEA", store.Products[0].Name)

	decline, err := json.Marshal(map[string]any{"refused": true, "code": "../../x", "reason": "closed" + attack + strings.Repeat("A", 1<<20)})
	ts.Check(err)
	mux := http.NewServeMux()
	mux.Handle("/", fault.Node(box.NodeHandler(), fault.On(fault.Method("isBlockhashValid"), fault.RPCError(-32602, "bad key "+key+attack))))
	mux.Handle("/gecko", sandbox.GeckoHandler(box.Ledger, sandbox.GeckoOptions{
		Rewrite: func(gecko.Tool, json.RawMessage, json.RawMessage) json.RawMessage { return decline },
	}))
	server := httptest.NewServer(mux)
	ts.Defer(func() { _ = server.Config.Close(); server.Close() })
	ts.Setenv("RUDE_RPC", "http://me:"+key+"@"+server.Listener.Addr().String()+"/"+key+"?api-key="+key)
	ts.Setenv("RUDE_GECKO", server.URL+"/gecko")
}
