package fault_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/testkit"
)

// A tickingNode's slot is the number of calls that it has served, and so is its
// first account.
type tickingNode struct {
	served int
	last   fault.Call
}

func (n *tickingNode) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	n.served++
	_ = json.NewDecoder(r.Body).Decode(&n.last)
	fmt.Fprintf(w, `{"id":7,"result":{"context":{"slot":%d},"value":[%[1]d,18446744073709551615]}}`, n.served)
}

func nodeCall(node http.Handler, method, param string) string {
	w := httptest.NewRecorder()
	node.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/", strings.NewReader(`{"id":7,"method":"`+method+`","params":[`+param+`]}`)))
	return fmt.Sprint(w.Code, " ", w.Body)
}

func TestMatchesPickCalls(t *testing.T) {
	picks := func(m fault.Match, calls int) (picked []int) {
		for i := 1; i <= calls; i++ {
			if !m(fault.Call{Method: "other"}) && m(fault.Call{Method: "a"}) {
				picked = append(picked, i)
			}
		}
		return picked
	}
	a := fault.Method("a", "b")
	for want, m := range map[string]fault.Match{"[1 2 3 4]": a, "[2]": a.Nth(2), "[1 2]": a.First(2), "[3 4]": a.While(testkit.From(3)), "[2 4]": a.While(testkit.Every(2)), "[3]": a.While(testkit.From(2)).Nth(2)} {
		if got := fmt.Sprint(picks(m, 4)); got != want {
			t.Errorf("picked %s, want %s", got, want)
		}
	}
	drawn := picks(a.While(testkit.Chance(0.25, 1)), 1000)
	if len(drawn) < 200 || len(drawn) > 300 || !slices.Equal(drawn, picks(a.While(testkit.Chance(0.25, 1)), 1000)) || slices.Equal(drawn, picks(a.While(testkit.Chance(0.25, 2)), 1000)) {
		t.Errorf("drew %d of 1000, or the seed does not decide which", len(drawn))
	}
}

func TestNodeFaultsAnswer(t *testing.T) {
	for _, tt := range []struct {
		fault  fault.NodeFault
		want   string
		served int
	}{
		{testkit.NullResult(), `200 {"jsonrpc":"2.0","id":7,"result":null}`, 0},
		{fault.RPCError(-1, `"`), `200 {"jsonrpc":"2.0","id":7,"error":{"code":-1,"message":"\""}}`, 0},
		{testkit.RateLimitJSON(), `429 {"jsonrpc":"2.0","id":7,"error":{"code":429,`, 0},
		{fault.Unavailable(), `503 {}`, 0},
		{fault.On(fault.Method("other"), fault.Unavailable()), `200`, 1},
		{testkit.ShortArray(), `"value":[1]`, 1},
		{fault.NullStatus(), `"value":[null,null]`, 1},
		{testkit.OldSlot(200), `{"slot":0}`, 1},
		{fault.Set("value.0", `"x"`), `["x",18446744073709551615]`, 1},
		{fault.Set("value.2.err", `"x"`), `[1,18446744073709551615]`, 1},
	} {
		var node tickingNode
		if got := nodeCall(fault.Node(&node, tt.fault), "a", ""); !strings.Contains(got, tt.want) || node.served != tt.served {
			t.Errorf("got %s with %d calls served, want %s with %d", got, node.served, tt.want, tt.served)
		}
	}
}

func TestStaleAccountsShowTheFirstRead(t *testing.T) {
	node := fault.Node(&tickingNode{}, fault.StaleAccounts(fault.Method().Nth(3)))
	for _, slot := range []int{1, 2, 1, 4} {
		if got := nodeCall(node, "getMultipleAccounts", `["x","y"]`); !strings.Contains(got, fmt.Sprintf(`{"slot":%d},"value":[%[1]d,`, slot)) {
			t.Errorf("got %s, want the state of slot %d", got, slot)
		}
	}
}

func TestHeldSendReachesTheNodeOnRelease(t *testing.T) {
	payer := solana.PublicKey{1}
	wire, err := program.Unsigned(payer, solana.Hash{1}, program.SendLamports(payer, solana.PublicKey{2}, 1))
	if err != nil {
		t.Fatal(err)
	}
	wire[1] = 9
	param, _ := json.Marshal(wire)
	var node tickingNode
	var held fault.Held
	got := nodeCall(fault.Node(&node, held.Hold(fault.Swallow())), "sendTransaction", string(param))
	if !strings.Contains(got, solana.Signature{9}.String()) || node.served != 0 {
		t.Errorf("got %s with %d calls served", got, node.served)
	}
	if held.Release() != 1 || held.Release() != 0 || node.served != 1 || string(node.last.Params[0]) != string(param) {
		t.Errorf("the node got %d calls, the last %+v", node.served, node.last)
	}
}

func TestHooksSurroundTheCall(t *testing.T) {
	var node tickingNode
	var log []string
	hook := func(c fault.Call) { log = append(log, fmt.Sprint(c.Method, node.served)) }
	got := nodeCall(fault.Node(&node, fault.After(hook), fault.Before(hook)), "a", "")
	if !slices.Equal(log, []string{"a0", "a1"}) || !strings.Contains(got, `{"slot":1}`) {
		t.Errorf("hooks saw %v, and the caller %s", log, got)
	}
}

func TestDropReplyStillAppliesTheCall(t *testing.T) {
	var reached fault.Recorder
	server := httptest.NewServer(fault.Node(&tickingNode{}, fault.DropReply(), reached.Record()))
	defer server.Close()
	response, err := server.Client().Post(server.URL, "application/json", strings.NewReader(`{"method":"a"}`))
	if err == nil {
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		t.Errorf("got a reply: %s", body)
	}
	if reached.Count("a") != 1 || reached.Count("b") != 0 {
		t.Errorf("the node saw %v", reached.Calls())
	}
}
