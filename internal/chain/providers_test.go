package chain_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/receipt"
)

func TestGetTransactionSendsOnlyOptionsThatEveryNodeTakes(t *testing.T) {
	var seen fault.Recorder
	c := mocked(t, seen.Record(), fault.Set("blockTime", "1790000000"))
	must(0, horizon(t.Context(), c))
	equal(t, must(c.Transaction(t.Context(), signature)).BlockTime, time.Unix(1790000000, 0).UTC())
	equal(t, string(seen.Calls("getTransaction")[0].Params[1]), `{"encoding":"base64","commitment":"finalized","maxSupportedTransactionVersion":1}`)
}

func TestOnlyCloudbreaksLagIsLag(t *testing.T) {
	for message, calls := range map[string]int{"RPC_SLOT_BEHIND_MIN_CONTEXT_SLOT": 4, "Server error": 1} {
		var seen fault.Recorder
		err := read(t.Context(), mocked(t, seen.Record(), fault.On(fault.Method().First(3), fault.RPCError(-32000, message))))
		if seen.Count() != calls || (err == nil) != (calls > 1) {
			t.Errorf("%s: %v after %d calls", message, err, seen.Count())
		}
	}
}

func TestReadsAreSplitToFitACap(t *testing.T) {
	keys := make([]solana.PublicKey, 130)
	keys[0], keys[4], keys[129] = program.ClassMint, espresso.Buyer, source
	for _, refusal := range []fault.NodeFault{
		fault.HTTPStatus(413, `{"id":1,"error":{"code":-32602,"message":"limited"}}`), fault.HTTPStatus(413, ""), fault.RPCError(-32615, "limited to a range"),
	} {
		for _, limit := range []int{100, 50, 5, 4, 2, 1} {
			var refused fault.Recorder
			tooMany := func(c fault.Call) bool { return len(param[[]string](c, 0)) > limit }
			early := func(c fault.Call) bool { return param[[]solana.PublicKey](c, 0)[0] == program.ClassMint }
			c := mocked(t, fault.On(tooMany, refused.Record(), refusal), fault.On(early, fault.Set("context.slot", "1001")))
			accounts, slot, err := c.AccountsAt(t.Context(), chain.Finalized, 990, keys...)
			if limit == 1 {
				equal(t, err != nil && strings.Contains(err.Error(), "larger calls"), true)
				continue
			}
			must(0, err)
			equal(t, []uint64{slot, accounts[0].Slot, accounts[1].Slot, accounts[129].Slot}, []uint64{1000, 1001, 1001, 1000})
			for i, a := range accounts {
				equal(t, a.Exists, !keys[i].IsZero())
			}
			equal(t, c.KeyCap() <= limit, true)
		}
	}
}

func TestAnyErrorBodyIsShown(t *testing.T) {
	for _, tt := range []struct {
		status     int
		body, want string
	}{
		{401, "Invalid\r\n api key \x1b[2J", `Invalid api key \x1b[2J (HTTP 401)`},
		{403, `{"error":"origin not allowed"}`, "origin not allowed"},
		{403, `{"error":{"code":403,"details":"blocked"}}`, "blocked"},
		{200, `{"error":"plan spent"}`, "plan spent"},
		{200, `{"error":{"code":-1,"message":"no id here"}}`, "no id here"},
		{404, "", "Not Found (HTTP 404)"},
		{502, strings.Repeat("x", 1<<20), "x… (HTTP 502)"},
	} {
		err := cluster(t.Context(), mocked(t, fault.HTTPStatus(tt.status, tt.body)))
		if !strings.Contains(fmt.Sprint(err), tt.want) || len(err.Error()) > 400 {
			t.Errorf("got %.500v, want %q", err, tt.want)
		}
	}
}

func TestLongBase58IsRefusedUnread(t *testing.T) {
	long := `"` + strings.Repeat("z", 900_000) + `"`
	for method, bad := range map[string]fault.NodeFault{
		"getGenesisHash": fault.Result(long), "getLatestBlockhash": fault.Set("value.blockhash", long),
		"getMultipleAccounts": fault.Set("value.0.owner", long), "getTransaction": fault.Set("meta.loadedAddresses", `{"writable":[`+long+`]}`),
	} {
		var seen fault.Recorder
		err := reads[method](t.Context(), mocked(t, fault.On(fault.Method(method), seen.Record(), bad)))
		if !strings.Contains(fmt.Sprint(err), "base58 characters") || seen.Count() != 1 {
			t.Errorf("%s: %.300v after %d calls", method, err, seen.Count())
		}
	}
}

func TestHistoryIsProbedOnce(t *testing.T) {
	var seen fault.Recorder
	c := mocked(t, seen.Record(), fault.On(fault.Method().Nth(1), fault.RPCError(-32011, "Transaction history is not available from this node")))
	if e, ok := errors.AsType[*chain.Error](c.ProbeHistory(t.Context())); !ok || !e.NoHistory() || e.Status != http.StatusOK {
		t.Errorf("got %v", e)
	}
	must(0, errors.Join(c.ProbeHistory(t.Context()), c.ProbeHistory(t.Context())))
	equal(t, seen.Count(), 2)
	equal(t, param[[]solana.Signature](seen.Calls()[0], 0)[0].IsZero(), false)
}

func TestAPageThatCannotBeReliedOnIsAnError(t *testing.T) {
	entry := func(s byte, slot int) string {
		return fmt.Sprintf(`{"signature":%q,"slot":%d,"err":null}`, solana.Signature{s}, slot)
	}
	for _, page := range []string{
		"null", "[null]", `[{"slot":1,"err":null}]`, "[" + entry(9, 5) + "]",
		"[" + entry(1, 5) + "," + entry(2, 6) + "]", "[" + entry(1, 5) + "," + entry(2, 4) + "," + entry(3, 3) + "]",
	} {
		if got, err := mocked(t, fault.Result(page)).Signatures(t.Context(), source, receipt.Page{Before: signature, Limit: 2}); err == nil {
			t.Errorf("%s gave %v", page, got)
		}
	}
}

func TestListingsOnTheSandbox(t *testing.T) {
	o := newOrder(t, 0)
	c, to := o.client, solana.PublicKey{8}
	first, second := must(c.Airdrop(t.Context(), to, solana.LAMPORTS_PER_SOL)), must(c.Airdrop(t.Context(), to, solana.LAMPORTS_PER_SOL/2))
	var page receipt.Page
	for _, want := range []solana.Signature{second, first} {
		page.Limit = 1
		listed := must(c.Signatures(t.Context(), to, page))
		equal(t, listed[0].Signature, want)
		page.Before = want
	}
	equal(t, len(must(c.Signatures(t.Context(), to, page))), 0)

	own := func(holdings []chain.Holding) (n int) {
		for _, h := range holdings {
			if h.Owner == o.pin.Buyer && h.Mint == o.pin.Mint && h.Amount > 0 {
				n++
			}
		}
		return n
	}
	equal(t, own(must(c.Holdings(t.Context(), o.pin.Buyer))), 1)
	equal(t, own(must(c.Holders(t.Context(), o.pin.Mint))), 1)
}
