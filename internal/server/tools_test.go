package server

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/program"
)

func TestBriefResultsLeadWithTheMoney(t *testing.T) {
	w := newWorld(t)
	w.options.Full = false
	s := w.start().overHTTP(w.alice)
	s.call("get_menu", `{}`).has(t, "decimals=6", `unpayable=["Module 3"]`).says(t, "products", `{"name":"Espresso","price_raw":1000000}`)
	s.call("get_menu", `{"store": "nowhere"}`).has(t, "refusal.field=store")
	s.call("buy", `{"id": "a", "ask": "one espresso"}`).has(t, "money=Paid 1 token (1000000 raw).", "kind=landed", "paid_raw=1000000", "stored=false")
	s.call("buy", `{"id": "a", "ask": "one espresso"}`).has(t, "kind=landed", "stored=true").says(t, "money", "Already paid 1 token")
	s.call("buy", `{"id": "a", "ask": "beans"}`).has(t, "kind=refused", "earlier.kind=landed", "earlier.paid_raw=1000000").says(t, "money", "already paid 1 token")
	s.call("get_purchase", `{"id": "a"}`).has(t, "money=Paid 1 token (1000000 raw).")
	for i, ask := range []string{"one espresso", "two espressos", "a tip", "module 3", "a unicorn", strings.Repeat("<", 300)} {
		d := w.expect(request(w.alice, "POST", "/mcp", toolCall("buy", fmt.Sprintf(`{"id": "%0128d", "ask": "%s"}`, i, ask))), 200)
		if len(d) > maxResult || !strings.Contains(string(d), `"text":"{\"money\":`) || strings.Contains(string(d), "--") {
			t.Errorf("%d bytes: %s", len(d), d)
		}
	}
	w.expectSales(2)
}

func TestAReusedIDSaysWhatBecameOfItsPurchase(t *testing.T) {
	w := newWorld(t).start()
	other := func(id string) string { return `{"id": "` + id + `", "ask": "a tip"}` }
	w.expect(order(w.alice, "a"), 200, "kind=landed", "earlier=")
	w.expect(request(w.alice, "POST", "/v1/purchases", other("a")), 200, "kind=refused", "refusal.field=request", "earlier.kind=landed", "earlier.ask=one espresso").
		says(t, "money", "already paid 1 token")
	w.expect(request(w.bob, "POST", "/v1/purchases", other("a")), 200, "kind=refused", "earlier=", "money=Nothing was paid.")
	w.expect(order(w.bob, "a"), 200, "earlier.kind=refused", "money=Nothing was paid.").says(t, "next", "new id")
}

func TestAQuoteAndTheBudgetSpendNothing(t *testing.T) {
	w := newWorld(t)
	w.config.Budget, w.options.Cap.Budget = "1.5", "1.5"
	alice, bob := w.start().overHTTP(w.alice), w.overHTTP(w.bob)
	alice.call("quote", `{"ask": "beans"}`).has(t, "total_raw=1500000", "fits=true", "pin.product=Beans", "pin.requester=alice")
	bob.call("quote", `{"ask": "beans"}`).has(t, "total_raw=1500000", "fits=false").says(t, "next", "over the cap of 1 token")
	alice.call("quote", `{"ask": "a unicorn"}`).has(t, "fits=false", "pin=").says(t, "next", "get_menu")
	alice.call("get_budget", `{}`).has(t, "budget_raw=1500000", "daily_raw=null", "left_raw=null", "frozen=false", "fits=")
	bob.call("get_budget", `{"total_raw": 1000000}`).has(t, "budget_raw=1000000", "left_raw=1000000", "fits=true")
	if log := must(w.options.Buyer.Log(1)); len(log) > 0 {
		t.Errorf("recorded: %v", log)
	}

	bob.call("buy", `{"id": "a", "ask": "one espresso"}`).has(t, "kind=landed")
	w.configure(func(s string) string { return "daily_raw = 5000000\n" + s })
	bob.call("get_budget", `{"total_raw": 1}`).has(t, "daily_raw=1000000", "spent_raw=1000000", "left_raw=0", "fits=false")
	freesAt := must(time.Parse(time.RFC3339, bob.call("get_budget", `{}`).at("frees_at")))
	if wait := time.Until(freesAt); wait < 23*time.Hour || wait > 25*time.Hour {
		t.Errorf("the total frees in %s", wait)
	}
	bob.call("get_budget", `{"total_raw": 1000001}`).has(t, "frees_at=",
		fmt.Sprint("balance_raw=", must(w.box.Balance(w.box.BuyerKey().PublicKey(), program.ClassMint))))
	bob.call("buy", `{"id": "b", "ask": "one espresso"}`).has(t, "refusal.field=budget").says(t, "frees_at", "Z")
	bob.call("quote", `{"ask": "one espresso"}`).has(t, "fits=false").says(t, "frees_at", "Z").says(t, "next", "daily total")
	alice.call("get_budget", `{"total_raw": 1500001}`).has(t, "daily_raw=5000000", "left_raw=4000000", "fits=false")

	w.configure(func(s string) string { return s + "[[allow]]\nstore = 'dev3pack-cafe'\ndaily_raw = 2000000\n" })
	alice.call("quote", `{"ask": "one espresso"}`).has(t, "fits=true")
	alice.call("quote", `{"ask": "beans"}`).has(t, "fits=false").says(t, "next", "this store's daily total").says(t, "frees_at", "Z")
	alice.call("buy", `{"id": "over", "ask": "beans"}`).has(t, "refusal.field=budget").says(t, "frees_at", "Z")

	must(0, policy.Freeze(w.config.Home))
	alice.call("get_budget", `{"total_raw": 1}`).has(t, "frozen=true", "fits=false")
	alice.call("quote", `{"ask": "beans"}`).has(t, "refusal.field=frozen")
	alice.call("buy", `{"id": "a", "ask": "beans"}`).has(t, "refusal.field=frozen").says(t, "next", "stopped all purchases")
	w.expectSales(1)
}

func TestEachCallerListsOnlyItsOwnPurchases(t *testing.T) {
	w := newWorld(t).start()
	for _, r := range []buyer.Request{{ID: "z", Agent: "alice"}, {ID: "alice"}, {ID: "a", Agent: "alice"}, {ID: "m", Agent: "alice"}, {ID: "z", Agent: "alice"}} {
		r.Ask = map[bool]string{true: "one espresso", false: "a unicorn"}[r.ID == "m"]
		must(w.options.Buyer.Buy(t.Context(), r))
	}
	for _, c := range []struct {
		session
		arguments, want string
	}{
		{w.overHTTP(w.alice), `{}`, "{[{z refused 0} {m landed 1000000} {a refused 0}] false}"},
		{w.overHTTP(w.alice), `{"limit": 1}`, "{[{z refused 0}] true}"},
		{w.overHTTP(w.bob), `{}`, "{[] false}"},
		{w.overStdio(), `{}`, "{[{alice refused 0}] false}"},
	} {
		var got struct {
			Purchases []struct {
				ID, Kind string
				Paid     uint64 `json:"paid_raw"`
			}
			More bool
		}
		if must(0, json.Unmarshal([]byte(c.call("list_purchases", c.arguments)), &got)); fmt.Sprint(got) != c.want {
			t.Errorf("got %v, want %s", got, c.want)
		}
	}
	for _, tool := range []string{"list_purchases", "get_budget", "quote"} {
		w.expect(request(nil, "POST", "/mcp", toolCall(tool, "{}")), 401)
	}
}

func TestAnOrderIsGivenOnceInWordsOrAsItems(t *testing.T) {
	w := newWorld(t)
	w.config.PrepareWith, w.config.BudgetRaw = buyer.BuildLocal, new(uint64(4_000_000))
	w.start()
	post := func(fields string, status int, wants ...string) document {
		t.Helper()
		return w.expect(request(w.alice, "POST", "/v1/purchases", "{"+fields+"}"), status, wants...)
	}
	const items = `"items": [{"product": "Espresso", "quantity": 2}, {"product": "Beans", "quantity": "1", "price_raw": null}]`
	post(`"id": "a", "ask": "beans", `+items, 400).says(t, "detail", "given twice")
	post(`"id": "a", "items": []`, 400).says(t, "detail", "missing")
	post(`"id": "a", "items": [{"product": "Beans"}]`, 400).says(t, "detail", "items[0].quantity is missing")
	post(`"id": "b", "ask": ""`, 200, "refusal.field=ask")
	post(`"id": "c", "items": [{"product": "Beans", "quantity": 1, "price_raw": 1}]`, 200, "refusal.field=price_raw")
	post(`"id": "d", "ask": "beans for table 4", "table": 0`, 200, "refusal.field=table")
	w.expectSales(0)
	post(`"id": "a", "ask": " ", `+items, 200, "kind=landed", "money=Paid 3.5 tokens (3500000 raw).")
	post(`"id": "a", `+items, 200, "stored=true")
	w.expectSales(3)
}
