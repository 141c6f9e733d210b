package audit

import (
	"context"
	"encoding/json"
	"maps"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

// A receiptScene is a sandbox that poses as devnet, and its buyer.
type receiptScene struct {
	*testing.T
	box    *sandbox.Sandbox
	buyer  solana.PrivateKey
	faults []fault.NodeFault
}

func newReceiptScene(t *testing.T) *receiptScene {
	box := must(sandbox.Open(sandbox.Options{Genesis: pin.Devnet.Genesis(), Manual: true}))
	t.Cleanup(func() { _ = box.Close() })
	return &receiptScene{T: t, box: box, buyer: box.BuyerKey()}
}

func (s *receiptScene) dial(context.Context) (*chain.Client, error) {
	server := httptest.NewServer(fault.Node(s.box.NodeHandler(), s.faults...))
	s.Cleanup(server.Close)
	return chain.New(server.URL, chain.Options{Backoff: time.Millisecond})
}

func (s *receiptScene) check(submissions ...Submission) []ReceiptResult {
	return ReceiptChecker{Network: pin.Devnet, Dial: s.dial}.Check(s.Context(), submissions)
}

func (s *receiptScene) wallet() solana.PrivateKey {
	key := must(solana.NewRandomPrivateKey())
	must(0, s.box.Fund(key.PublicKey(), solana.LAMPORTS_PER_SOL))
	return key
}

func (s *receiptScene) submit(key solana.PrivateKey, instructions ...solana.Instruction) solana.Signature {
	return must(s.box.Submit([]solana.PrivateKey{key}, instructions...)).Signature
}

func (s *receiptScene) pin(items ...pin.Item) pin.Pin {
	return pin.Pin{
		Ask: "an order", Network: pin.Devnet, Buyer: s.buyer.PublicKey(), Store: program.ClassStoreName, StoreAddress: program.StoreAddress(program.ClassStoreName),
		Authority: program.ClassAuthority, Mint: program.ClassMint, Decimals: program.ClassDecimals, Destination: program.ATA(program.ClassAuthority, program.ClassMint),
	}.WithLines(items...)
}

var (
	espresso = pin.Item{Product: "Espresso", Quantity: 1, PriceRaw: 1_000_000}
	beans    = pin.Item{Product: "Beans", Quantity: 2, PriceRaw: 1_500_000}
)

func purchases(p pin.Pin) (calls []solana.Instruction) {
	for _, line := range p.Lines() {
		call := program.Purchase{Store: p.Store, Product: line.Product, Buyer: p.Buyer, Authority: p.Authority, Mint: p.Mint}.Instruction()
		calls = append(calls, slices.Repeat([]solana.Instruction{call}, int(line.Quantity))...)
	}
	return calls
}

// buy lands a pin's purchases and any riders, and returns the receipt that the buyer would write.
func (s *receiptScene) buy(p pin.Pin, riders ...solana.Instruction) Submission {
	return s.land(p, must(ledger.Sign(must(s.box.LatestBlockhash()), []solana.PrivateKey{s.buyer}, append(purchases(p), riders...)...)))
}

func (s *receiptScene) land(p pin.Pin, signed []byte) Submission {
	signature := must(s.box.Send(signed, ledger.SendOptions{})).Signature
	node := must(chain.New(must(s.box.Serve("127.0.0.1:0")).RPC, chain.Options{}))
	tx := must(node.Transaction(s.Context(), signature))
	read := receipt.Read{Slot: tx.Slot, Authority: p.Authority}
	made := must(receipt.New(receipt.Purchase{Pin: p, Source: receipt.Devnet, Signed: signed}, read, read, tx))
	return Submission{Path: "receipt.json", Signature: signature, Says: must(documentOf(made))}
}

// edited sets pairs of a field and its value. A nil value removes the field.
func edited(c Submission, pairs ...any) Submission {
	says := maps.Clone(c.Says)
	for pair := range slices.Chunk(pairs, 2) {
		if says[pair[0].(string)] = string(must(json.Marshal(pair[1]))); pair[1] == nil {
			delete(says, pair[0].(string))
		}
	}
	c.Says = says
	return c
}

func templated(c Submission) Submission {
	return edited(c, "version", nil, "quantity", nil, "table", nil, "decimals", nil, "destination", nil, "fee_lamports", nil, "rent_lamports", nil)
}

func bareOf(c Submission) Submission { return Submission{Signature: c.Signature} }

// expect demands a verdict, and mismatches on exactly these fields.
func (s *receiptScene) expect(c Submission, verdict Verdict, mismatched ...string) ReceiptResult {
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
