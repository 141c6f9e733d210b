package chain_test

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

type object = map[string]any

var (
	espresso = pin.Pin{
		Buyer: solana.PublicKey{7}, Store: program.ClassStoreName, StoreAddress: program.StoreAddress(program.ClassStoreName),
		Authority: program.ClassAuthority, Product: "Espresso", Mint: program.ClassMint, Destination: program.ATA(program.ClassAuthority, program.ClassMint),
	}
	source    = program.ATA(espresso.Buyer, program.ClassMint)
	signature = solana.Signature{9}
	unsigned  = purchase(espresso, solana.Hash{1})
)

func purchase(p pin.Pin, blockhash solana.Hash) []byte {
	buy := program.Purchase{Store: p.Store, Product: p.Product, Buyer: p.Buyer, Authority: p.Authority, Mint: p.Mint}
	return must(program.Unsigned(p.Buyer, blockhash, buy.Instruction()))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A mock is a node at slot 1000 that holds these accounts. It gives each
// signature the slot that its first byte names.
type mock map[solana.PublicKey]chain.Account

func newMock() mock {
	store := program.ClassStore()
	store.TotalPurchases = 41
	store.Sales = []program.Sale{{ID: 40, Buyer: espresso.Buyer, Product: "Beans", Table: 3}}
	return mock{
		espresso.StoreAddress: {Owner: program.LetMeBuy, Data: store.Encode()},
		program.ClassMint:     {Owner: solana.TokenProgramID, Data: program.Mint{Decimals: 6}.Encode()},
		espresso.Buyer:        {Lamports: 1<<53 + 1},
		source:                {Owner: solana.TokenProgramID, Data: program.TokenAccount{Mint: program.ClassMint, Owner: espresso.Buyer, Amount: 5}.Encode()},
	}
}

func (m mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var c fault.Call
	_ = json.NewDecoder(r.Body).Decode(&c)
	_ = json.NewEncoder(w).Encode(object{"jsonrpc": "2.0", "id": c.ID, "result": m.result(c)})
}

func (m mock) result(c fault.Call) any {
	at := func(value any) any { return object{"context": object{"slot": 1000}, "value": value} }
	var entries []any
	switch c.Method {
	case "getGenesisHash":
		return pin.Sandbox.Genesis()
	case "getMultipleAccounts":
		for _, key := range param[[]solana.PublicKey](c, 0) {
			var entry any
			if a, ok := m[key]; ok {
				entry = object{"owner": a.Owner, "lamports": a.Lamports, "data": []any{append([]byte{}, a.Data...), "base64"}, "rentEpoch": uint64(1<<64 - 1)}
			}
			entries = append(entries, entry)
		}
		return at(entries)
	case "getSignatureStatuses":
		for _, s := range param[[]solana.Signature](c, 0) {
			entries = append(entries, object{"slot": s[0], "err": nil, "confirmationStatus": "finalized"})
		}
		return at(entries)
	case "getMinimumBalanceForRentExemption":
		return (128 + param[uint64](c, 0)) * 5080
	case "getLatestBlockhash":
		return at(object{"blockhash": solana.Hash{2}, "lastValidBlockHeight": 950})
	case "isBlockhashValid":
		return at(param[solana.Hash](c, 0) == solana.Hash{1})
	case "simulateTransaction":
		return at(object{"err": nil})
	case "getEpochInfo":
		return object{"blockHeight": 800, "absoluteSlot": 968}
	case "getFirstAvailableBlock":
		return 12
	case "getTransaction":
		balance := func(key solana.PublicKey, amount string) object {
			index := must(must(solana.TransactionFromBytes(unsigned)).GetAccountIndex(key))
			return object{"accountIndex": index, "uiTokenAmount": object{"amount": amount}}
		}
		return object{"slot": 9, "blockTime": nil, "transaction": []any{unsigned, "base64"}, "meta": object{
			"err": nil, "fee": 5000, "loadedAddresses": nil, "preBalances": []int{9000, 1}, "postBalances": []int{4000, 1},
			"preTokenBalances":  []object{balance(source, "9007199254740993")},
			"postTokenBalances": []object{balance(espresso.Destination, "2"), balance(source, "9007199254740991")},
		}}
	default:
		return solana.Signature{200}
	}
}

func param[T any](c fault.Call, i int) (v T) {
	return *must(&v, json.Unmarshal(c.Params[i], &v))
}

func serve(t *testing.T, node http.Handler, faults ...fault.NodeFault) string {
	server := httptest.NewServer(fault.Node(node, faults...))
	t.Cleanup(server.Close)
	return server.URL
}

func dial(url string, o chain.Options) *chain.Client {
	o.Backoff = cmp.Or(o.Backoff, time.Microsecond)
	return must(chain.New(url, o))
}

func mocked(t *testing.T, faults ...fault.NodeFault) *chain.Client {
	return dial(serve(t, newMock(), faults...), chain.Options{})
}

// direct reaches a handler without a socket, so that a test can run on synctest's clock.
type direct struct{ http.Handler }

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	d.ServeHTTP(w, r)
	return w.Result(), context.Cause(r.Context())
}

func inMemory(faults ...fault.NodeFault) *chain.Client {
	return must(chain.New("http://127.0.0.1", chain.Options{HTTP: &http.Client{Transport: direct{fault.Node(newMock(), faults...)}}}))
}

type operation func(context.Context, *chain.Client) error

func errorOf[T any](_ T, err error) error { return err }

func cluster(ctx context.Context, c *chain.Client) error { return errorOf(c.Cluster(ctx)) }
func facts(ctx context.Context, c *chain.Client) error {
	return errorOf(c.Facts(ctx, espresso, unsigned))
}
func read(ctx context.Context, c *chain.Client) error   { return errorOf(c.Read(ctx, espresso, 0)) }
func status(ctx context.Context, c *chain.Client) error { return errorOf(c.Status(ctx, signature)) }
func transaction(ctx context.Context, c *chain.Client) error {
	return errorOf(c.Transaction(ctx, signature))
}
func horizon(ctx context.Context, c *chain.Client) error { return errorOf(c.Horizon(ctx)) }

// reads maps each RPC method that may be repeated to an operation that calls it.
var reads = map[string]operation{
	"getGenesisHash": cluster, "getMultipleAccounts": read, "getLatestBlockhash": facts, "isBlockhashValid": facts,
	"simulateTransaction": facts, "getSignatureStatuses": status, "getTransaction": transaction,
	"getEpochInfo": horizon, "getFirstAvailableBlock": horizon,
	"getMinimumBalanceForRentExemption": func(ctx context.Context, c *chain.Client) error { return errorOf(c.Rent(ctx, 0)) },
}
