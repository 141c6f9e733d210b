package sandbox_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/pin"
)

type object = map[string]any

// A world is the class store, a buyer with two class tokens, and a stand-in.
type world struct {
	*ledger.Ledger
	tb    testing.TB
	url   string
	key   solana.PrivateKey
	order pin.Pin
}

func newWorld(tb testing.TB, o sandbox.GeckoOptions) *world {
	tb.Helper()
	return newWorldOn(tb, ledger.Options{Manual: true}, o)
}

func newWorldOn(tb testing.TB, chain ledger.Options, o sandbox.GeckoOptions) *world {
	tb.Helper()
	l, err := ledger.Open(chain)
	noError(tb, err)
	w := &world{Ledger: l, tb: tb, key: solana.NewWallet().PrivateKey}
	w.order = pin.Pin{Network: pin.Sandbox, Store: program.ClassStoreName, Product: "Espresso", Buyer: w.key.PublicKey(), Table: 4}
	noError(tb, l.SetStore(program.ClassStore()), l.SetMint(program.ClassMint, program.Mint{Decimals: 6}), l.SetMint(program.LookalikeMint, program.Mint{Decimals: 6}))
	w.fund(w.order.Buyer)
	web := httptest.NewServer(sandbox.GeckoHandler(l, o))
	tb.Cleanup(web.Close)
	w.url = web.URL
	return w
}

func noError(tb testing.TB, errs ...error) {
	tb.Helper()
	if err := errors.Join(errs...); err != nil {
		tb.Fatal(err)
	}
}

func (w *world) fund(buyer solana.PublicKey) {
	noError(w.tb, w.Fund(buyer, solana.LAMPORTS_PER_SOL), w.SetBalance(buyer, program.ClassMint, 2_000_000))
}

func (w *world) client() *gecko.Client {
	c, err := gecko.New(w.url, gecko.Options{})
	noError(w.tb, err)
	w.tb.Cleanup(c.Close)
	return c
}

// signed prepares and signs the order, and returns its last valid height.
func (w *world) signed() ([]byte, uint64) {
	tx, err := w.client().Prepare(w.tb.Context(), w.order)
	noError(w.tb, err)
	signature, err := w.key.Sign(tx[65:])
	head, headErr := w.Head(ledger.Confirmed)
	noError(w.tb, err, headErr)
	copy(tx[1:], signature[:])
	return tx, head.LastValidHeight
}

// call uses a stock MCP client, which can send what ours never would.
func (w *world) call(tool gecko.Tool, arguments object) (text string, isError bool) {
	ctx := w.tb.Context()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(ctx, &mcp.StreamableClientTransport{Endpoint: w.url}, nil)
	noError(w.tb, err)
	defer session.Close()
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: string(tool), Arguments: arguments})
	noError(w.tb, err)
	if result.StructuredContent != nil {
		w.tb.Error("Gecko gives no structured content")
	}
	return result.Content[0].(*mcp.TextContent).Text, result.IsError
}

func (w *world) answer(tool gecko.Tool, arguments object) object {
	w.tb.Helper()
	text, isError := w.call(tool, arguments)
	var answer object
	if err := json.Unmarshal([]byte(text), &answer); isError || err != nil {
		w.tb.Fatalf("%s %v: %s", tool, arguments, text)
	}
	return answer
}

func with(base, changes object) object {
	merged := maps.Clone(base)
	maps.Copy(merged, changes)
	return merged
}

// shape lists every path in a JSON value with the type found there.
func shape(path string, value any) (paths []string) {
	switch v := value.(type) {
	case object:
		for key, inner := range v {
			paths = append(paths, shape(path+"."+key, inner)...)
		}
	case []any:
		for _, inner := range v {
			paths = append(paths, shape(path+"[]", inner)...)
		}
	}
	paths = append(paths, fmt.Sprintf("%s:%T", path, value))
	slices.Sort(paths)
	return slices.Compact(paths)
}

func sameShape(t *testing.T, name string, got, recorded object) {
	t.Helper()
	if got, want := shape("", got), shape("", recorded); !slices.Equal(got, want) {
		t.Errorf("%s:\n got %v\nwant %v", name, got, want)
	}
}

func sameJSON(t *testing.T, name string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s:\n got %v\nwant %v", name, got, want)
	}
}
