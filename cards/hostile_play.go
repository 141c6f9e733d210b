package cards

import (
	"context"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
	"github.com/pinbuy/pinbuy/verify"
)

// play serves the staged world and runs its script.
func (w *world) play(ctx context.Context) buyer.Outcome {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		w.must(err)
		return buyer.Outcome{}
	}
	mux := http.NewServeMux()
	mux.Handle("/", w.calls.Record()(fault.Node(w.NodeHandler(), w.faults...)))
	mux.Handle("/gecko", w.recordGeckoRequests(sandbox.GeckoHandler(w.Ledger, w.gecko)))
	if w.fetch != nil {
		mux.Handle("/v2", w.seller)
		w.fetch.URL = "http://" + listener.Addr().String() + "/v2?key=" + sellerKey
	}
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go server.Serve(listener) //nolint:errcheck // It returns when the server is closed.
	defer server.Close()

	host := listener.Addr().String()
	rpc := url.URL{Scheme: "http", Host: host}
	if w.secret != "" {
		rpc.User, rpc.Path, rpc.RawQuery = url.UserPassword("me", w.secret), "/"+w.secret, "api-key="+w.secret
	}
	w.config.RPC, w.config.Gecko = rpc.String(), "http://"+host+"/gecko"
	return w.script(func() buyer.Outcome {
		outcome, err := w.buy(ctx)
		w.must(err)
		return outcome
	})
}

func (w *world) recordGeckoRequests(next http.Handler) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		request, _ := httputil.DumpRequest(r, true) // a caller may leave at any time
		w.mu.Lock()
		w.toGecko = append(w.toGecko, request...)
		w.mu.Unlock()
		next.ServeHTTP(out, r)
	})
}

// buy runs the request as a new process would: with new clients, on the same home.
func (w *world) buy(ctx context.Context) (buyer.Outcome, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	transport := &http.Transport{MaxIdleConnsPerHost: 8, DialContext: w.dial}
	defer transport.CloseIdleConnections()
	config, client := w.config, &http.Client{Transport: transport}
	node, err := chain.New(config.RPC, chain.Options{HTTP: client, Log: config.Log, Backoff: config.Poll})
	if err != nil {
		return buyer.Outcome{}, err
	}
	preparer, err := gecko.New(config.Gecko, gecko.Options{Network: pin.Sandbox, HTTP: client, Log: config.Log})
	if err != nil {
		return buyer.Outcome{}, err
	}
	defer preparer.Close()
	config.Chain = &clockedNode{Chain: node, lister: node, w: w, stop: stop}
	if w.fetch != nil {
		config.Chain = node // a fetch keeps time by its searches
	}
	if config.PrepareWith != buyer.BuildLocal {
		config.Preparer = preparer
	}
	if config.Keypair == "" {
		config.Signer = countedKey{wallet.FromPrivate(w.BuyerKey()), w}
	}
	b, err := buyer.Open(config)
	if err != nil {
		return buyer.Outcome{}, err
	}
	defer b.Close()
	if w.fetch != nil {
		request := *w.fetch
		request.Transport = transport
		w.onSearch.Store(new(w.searchClock(stop)))
		return b.Fetch(ctx, request)
	}
	request := w.request
	request.OnStep = func(step buyer.Step) {
		if move := w.after[step.Name]; move != nil {
			move()
		}
	}
	return b.Buy(ctx, request)
}

// A clockedNode keeps time by the buyer's looks at a status, so that a play
// ends the same way on a slow machine: blocks near finality with each look, and
// the buyer is stopped after its last.
type clockedNode struct {
	buyer.Chain
	lister             buyer.Lister
	w                  *world
	stop               context.CancelFunc
	looks, upkeepLooks int // at the payment; at its guard or a Revoke
}

func (n *clockedNode) Status(ctx context.Context, signature solana.Signature) (receipt.Status, error) {
	if _, isUpkeep := n.w.upkeep.Load(signature); isUpkeep {
		n.upkeepLooks++
		if n.upkeepLooks > n.w.looks {
			n.stop()
		}
		return n.Chain.Status(ctx, signature)
	}
	n.looks++
	if n.looks > n.w.looks {
		n.stop()
	} else if n.looks > 1 {
		n.w.must(n.w.Advance(n.w.gap / 4))
	}
	return n.Chain.Status(ctx, signature)
}

func (n *clockedNode) Signatures(ctx context.Context, address solana.PublicKey, page receipt.Page) ([]receipt.Mention, error) {
	return n.lister.Signatures(ctx, address, page)
}

// searchClock keeps a fetch's time by its searches of the chain. After two in
// vain, the buyer is stopped if it is to end pending; otherwise its payment expires.
func (w *world) searchClock(stop context.CancelFunc) func() {
	var searches atomic.Int64
	pending := w.awaited == buyer.Pending
	return func() {
		switch n := searches.Add(1); {
		case n == 3 && !pending:
			w.must(w.Advance(2 * ledger.BlockhashLife))
		case n == 3 || n == 100: // the second is for a buyer that would never end
			stop()
		case n > 3 && !pending: // the proof of expiry waits for finality
			w.must(w.Advance(w.gap / 4))
		}
	}
}

// A countedKey is the buyer's key, with a count of the payments that it signs, and a list of the rest.
type countedKey struct {
	wallet.Key
	w *world
}

func (k countedKey) Sign(ctx context.Context, checked verify.Checked) ([]byte, error) {
	signed, err := k.Key.Sign(ctx, checked)
	if err != nil {
		return nil, err
	}
	if checked.Purpose() != verify.ForPayment {
		k.w.upkeep.Store(solana.SignatureFromBytes(signed[1:program.MessageOffset]), checked.Purpose())
		return signed, nil
	}
	k.w.signatures.Add(1)
	if k.w.tamper != nil {
		k.w.tamper(signed)
	}
	return signed, nil
}
