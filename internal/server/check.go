package server

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

// nodeTimeout keeps a caller's slow node from holding a request for long.
const nodeTimeout = 15 * time.Second

type checkQuery struct {
	Intent   intent         `json:"intent" jsonschema:"The contents of an intent file: what was asked, pinned before any transaction existed."`
	Prepared preparedAnswer `json:"prepared_answer" jsonschema:"The answer of Gecko's prepare_purchase, bare or as it came."`
	RPCURL   *string        `json:"rpc_url,omitempty" jsonschema:"A public https Solana node from which to read the store."`
}

// An intent is the part of an intent file that a check needs. The store's
// address and the destination are derived, whatever the file says of them.
type intent struct {
	Extensible
	Store     string  `json:"store"`
	Product   string  `json:"product"`
	Quantity  uint64  `json:"quantity"`
	BudgetRaw uint64  `json:"budget_raw"`
	Mint      string  `json:"mint"`
	Buyer     string  `json:"buyer"`
	Network   string  `json:"network" jsonschema:"devnet, mainnet or sandbox"`
	Authority string  `json:"store_authority"`
	PriceRaw  *uint64 `json:"menu_price_raw,omitempty" jsonschema:"The price of one unit; null if the product was not listed."`
	Table     uint8   `json:"table,omitempty"`
	Decimals  *uint8  `json:"decimals,omitempty"`
}

// A verdict starts with the class's four keys, which describe the first mismatch.
type verdict struct {
	Passed bool       `json:"passed" jsonschema:"Every field that could be checked agrees with the intent."`
	Field  *pin.Field `json:"field" jsonschema:"The first field that disagrees."`
	Asked  pin.Value  `json:"asked" jsonschema:"That field in the intent."`
	Found  pin.Value  `json:"found" jsonschema:"That field in the transaction."`

	Mismatches []pin.Refusal        `json:"mismatches" jsonschema:"Every field that disagrees."`
	Unchecked  []pin.Field          `json:"unchecked" jsonschema:"Fields of the transaction that could not be checked."`
	FromCaller map[string]pin.Value `json:"taken_from_caller" jsonschema:"Facts about the chain that were taken on the intent's word."`
}

func (s *service) check(ctx context.Context, q checkQuery) (verdict, error) {
	p, err := q.Intent.pin()
	if err != nil {
		return verdict{}, err
	}
	report, err := s.inspect(ctx, p, q)
	v := verdict{FromCaller: map[string]pin.Value{}}
	switch refusal, refused := errors.AsType[*pin.Refusal](err); {
	case refused: // before any comparison: with no bytes, verify lists all but wire
		unchecked := append([]pin.Field{pin.FieldWire}, verify.Inspect(p, nil, nil).Unchecked...)
		report = verify.Report{Mismatches: []pin.Refusal{*refusal}, Unchecked: unchecked}
	case err != nil:
		return verdict{}, err
	case q.RPCURL == nil:
		v.FromCaller["network"], v.FromCaller["store_authority"] = pin.Text(string(p.Network)), pin.Address(p.Authority)
		if q.Intent.PriceRaw != nil {
			v.FromCaller["menu_price_raw"] = pin.Number(p.PriceRaw)
		}
	}
	v.Passed, v.Mismatches, v.Unchecked = len(report.Mismatches) == 0, report.Mismatches, report.Unchecked
	if !v.Passed {
		first := v.Mismatches[0]
		v.Field, v.Asked, v.Found = &first.Field, first.Asked, first.Found
		callOf(ctx).note("refused", string(first.Field))
	}
	return v, nil
}

func (in intent) pin() (pin.Pin, error) {
	var bad error
	address := func(field, typed string) (a config.Address) {
		if err := a.UnmarshalText([]byte(typed)); err != nil || strings.TrimSpace(typed) == "" {
			bad = invalid("intent.%s must be a Solana address in base58", field)
		}
		return a
	}
	p := pin.Pin{
		Network: pin.Network(strings.ToLower(strings.TrimSpace(in.Network))),
		Store:   in.Store, StoreAddress: program.StoreAddress(in.Store),
		Product: in.Product, Quantity: in.Quantity, BudgetRaw: in.BudgetRaw, Table: in.Table,
		Buyer: address("buyer", in.Buyer).Key(), Mint: address("mint", in.Mint).Key(),
		Authority: address("store_authority", in.Authority).Key(),
		// A price that nobody knows could be any, so it must not pass for zero.
		PriceRaw: *cmp.Or(in.PriceRaw, new(uint64(math.MaxUint64))),
	}
	p.Destination = program.ATA(p.Authority, p.Mint)
	if p.Network.Genesis().IsZero() {
		bad = invalid("intent.network is %s; use devnet, mainnet or sandbox", text.Quote(in.Network))
	}
	return p, bad
}

func (s *service) inspect(ctx context.Context, p pin.Pin, q checkQuery) (verify.Report, error) {
	ctx, cancel := context.WithTimeout(ctx, nodeTimeout)
	defer cancel()
	ctx = chain.WithFailureHook(ctx, func(string) {}) // a caller's node is none of the operator's trouble
	node, err := s.callersNode(ctx, q.RPCURL)
	if err != nil {
		return verify.Report{}, err
	}
	unsigned, err := gecko.ReadPrepared(q.Prepared.bare, p.Network)
	if _, refused := errors.AsType[*pin.Refusal](err); err != nil && !refused {
		err = invalid("prepared_answer is not an answer of prepare_purchase: %v", err)
	}
	switch {
	case err != nil:
		return verify.Report{}, err
	case node == nil:
		return inspectAlone(p, q.Intent, unsigned), nil
	}
	facts, err := readFacts(ctx, node, p, unsigned)
	if err != nil {
		return verify.Report{}, err
	}
	// What the intent leaves open, the node supplies.
	p.Decimals = *cmp.Or(q.Intent.Decimals, &facts.Menu.PayDecimals)
	product, _ := facts.Menu.Product(p.Product) // verify refuses one that is not listed
	p.PriceRaw = *cmp.Or(q.Intent.PriceRaw, &product.PriceRaw)
	return verify.Inspect(p, unsigned, &facts), nil
}

func inspectAlone(p pin.Pin, in intent, unsigned []byte) verify.Report {
	report := verify.Inspect(p, unsigned, nil)
	for i := range report.Mismatches {
		if m := &report.Mismatches[i]; m.Field == pin.FieldPrice && in.PriceRaw == nil {
			m.Found, m.Note = pin.Value{}, "neither the intent nor the bytes hold a price; give rpc_url to read it from the chain"
		}
	}
	return report
}

// callersNode returns nil if the caller named no node.
func (s *service) callersNode(ctx context.Context, rawURL *string) (*chain.Client, error) {
	if rawURL == nil {
		return nil, nil
	}
	vetted, err := s.Guard.Vet(ctx, *rawURL)
	if err != nil {
		return nil, nodeFailure(err)
	}
	return chain.New(vetted, chain.Options{HTTP: s.guarded})
}

// readFacts asks for the cluster first, so that a URL which is no Solana node
// gets one request rather than seven.
func readFacts(ctx context.Context, node *chain.Client, p pin.Pin, unsigned []byte) (facts verify.Facts, err error) {
	genesis, err := node.Cluster(ctx)
	if err == nil {
		err = p.Network.Confirm(genesis)
	}
	if err == nil {
		facts, err = node.Facts(ctx, p, unsigned)
	}
	return facts, nodeFailure(err)
}

// nodeFailure keeps a refusal, and never turns an outage into a verdict.
func nodeFailure(err error) error {
	if _, refused := errors.AsType[*pin.Refusal](err); refused || err == nil {
		return err
	}
	return problem(http.StatusServiceUnavailable, "unavailable",
		"nothing was checked, because rpc_url gave no usable answer: %v", err)
}
