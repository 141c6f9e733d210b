package claims

import (
	"context"
	"encoding/json"
	"maps"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/proof/fields"
	"github.com/pinbuy/pinbuy/internal/rail/letmebuy/class"
	"github.com/pinbuy/pinbuy/internal/rail/letmebuy/codec"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/sandbox/fault"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/internal/solana/chain"
	"github.com/pinbuy/pinbuy/internal/solana/spl"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A scene is a sandbox that poses as devnet, and its buyer.
type scene struct {
	*testing.T
	box    *sandbox.Sandbox
	buyer  solana.PrivateKey
	faults []fault.NodeFault
}

func newScene(t *testing.T) *scene {
	box := must(sandbox.Open(sandbox.Options{Genesis: pin.Devnet.Genesis(), Manual: true}))
	t.Cleanup(func() { _ = box.Close() })
	return &scene{T: t, box: box, buyer: box.BuyerKey()}
}

func (s *scene) dial(context.Context) (*chain.Client, error) {
	server := httptest.NewServer(fault.Node(s.box.NodeHandler(), s.faults...))
	s.Cleanup(server.Close)
	return chain.New(server.URL, chain.Options{Backoff: time.Millisecond})
}

func (s *scene) check(claims ...Claim) []Result {
	return Checker{Network: pin.Devnet, Dial: s.dial}.Check(s.Context(), claims)
}

func (s *scene) wallet() solana.PrivateKey {
	key := must(solana.NewRandomPrivateKey())
	must(0, s.box.Fund(key.PublicKey(), solana.LAMPORTS_PER_SOL))
	return key
}

func (s *scene) submit(key solana.PrivateKey, instructions ...solana.Instruction) solana.Signature {
	return must(s.box.Submit([]solana.PrivateKey{key}, instructions...)).Signature
}

func (s *scene) pin(items ...pin.Item) pin.Pin {
	return pin.Pin{
		Ask: "an order", Network: pin.Devnet, Buyer: s.buyer.PublicKey(), Store: class.StoreName, StoreAddress: codec.StoreAddress(class.StoreName),
		Authority: class.Authority, Mint: class.Mint, Decimals: class.Decimals, Destination: spl.ATA(class.Authority, class.Mint),
	}.WithLines(items...)
}

var (
	espresso = pin.Item{Product: "Espresso", Quantity: 1, PriceRaw: 1_000_000}
	beans    = pin.Item{Product: "Beans", Quantity: 2, PriceRaw: 1_500_000}
)

func purchases(p pin.Pin) (calls []solana.Instruction) {
	for _, line := range p.Lines() {
		call := codec.Purchase{Store: p.Store, Product: line.Product, Buyer: p.Buyer, Authority: p.Authority, Mint: p.Mint}.Instruction()
		calls = append(calls, slices.Repeat([]solana.Instruction{call}, int(line.Quantity))...)
	}
	return calls
}

// buy lands a pin's purchases and any riders, and returns the receipt that the buyer would write.
func (s *scene) buy(p pin.Pin, riders ...solana.Instruction) Claim {
	return s.land(p, must(ledger.Sign(must(s.box.LatestBlockhash()), []solana.PrivateKey{s.buyer}, append(purchases(p), riders...)...)))
}

func (s *scene) land(p pin.Pin, signed []byte) Claim {
	signature := must(s.box.Send(signed, ledger.SendOptions{})).Signature
	node := must(chain.New(must(s.box.Serve("127.0.0.1:0")).RPC, chain.Options{}))
	tx := must(node.Transaction(s.Context(), signature))
	read := receipt.Read{Slot: tx.Slot, Authority: p.Authority}
	made := must(receipt.New(receipt.Purchase{Pin: p, Source: receipt.Devnet, Signed: signed}, read, read, tx))
	return Claim{Path: "receipt.json", Signature: signature, Says: must(fields.Of(made))}
}

// edited sets pairs of a field and its value. A nil value removes the field.
func edited(c Claim, pairs ...any) Claim {
	says := maps.Clone(c.Says)
	for pair := range slices.Chunk(pairs, 2) {
		if says[pair[0].(string)] = string(must(json.Marshal(pair[1]))); pair[1] == nil {
			delete(says, pair[0].(string))
		}
	}
	c.Says = says
	return c
}

func templated(c Claim) Claim {
	return edited(c, "version", nil, "quantity", nil, "table", nil, "decimals", nil, "destination", nil, "fee_lamports", nil, "rent_lamports", nil)
}

func bareOf(c Claim) Claim { return Claim{Signature: c.Signature} }

// expect demands a verdict, and mismatches on exactly these fields.
func (s *scene) expect(c Claim, verdict Verdict, mismatched ...string) Result {
	s.Helper()
	r := s.check(c)[0]
	var got []string
	for _, m := range r.Mismatches {
		got = append(got, m.Field)
	}
	if r.Verdict != verdict || !slices.Equal(got, mismatched) {
		s.Errorf("got %s %q, want %s on %v", r.Verdict, r.Explain(), verdict, mismatched)
	}
	return r
}
