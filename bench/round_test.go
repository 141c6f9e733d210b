//go:build bench && linux

package bench

import (
	"bufio"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestRound counts what a model reads to buy two espressos and a bag of beans.
func TestRound(t *testing.T) {
	const menu = `"get_menu"`
	buy := func(id int, goods string) string {
		return fmt.Sprintf(`"buy", "arguments": {"id": "%d", %s}`, id, goods)
	}
	const espresso = `"ask": "one espresso"`
	long := converse(t, []string{"--full"}, menu, buy(1, espresso), buy(2, espresso), buy(3, `"ask": "beans"`))
	short := converse(t, []string{"--preparer=local"},
		menu, buy(1, `"items": [{"product": "Espresso", "quantity": 2}, {"product": "Beans", "quantity": 1}]`))
	total := func(answers []string) int { return len(strings.Join(answers, "")) }
	for _, answer := range long[1:] {
		if !strings.Contains(answer, `"kind":"landed"`) {
			t.Fatalf("a purchase did not land: %s", answer)
		}
	}
	if !strings.Contains(short[1], `"kind":"landed"`) || !strings.Contains(short[1], `"paid_raw":3500000`) {
		t.Fatalf("the round did not land whole: %s", short[1])
	}
	report(t, "a round for three, tool calls", float64(len(short)), atMost(2), "the menu, then one order")
	report(t, "its bytes, times those of full results", float64(total(short))/float64(total(long)), atMost(0.1),
		fmt.Sprintf("%d against %d in %d calls", total(short), total(long), len(long)))
	report(t, "a brief purchase, bytes", float64(len(short[1])), atMost(1200), fmt.Sprintf("a full one takes %d", len(long[1])))
}

// TestTools counts what a model reads before it can fetch anything.
func TestTools(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), filepath.Join(bin, "buyer"),
		"mcp", "--allow-fetch", "--allow-origin=https://api.example", "--home", t.TempDir())
	cmd.Env = []string{}
	cmd.Stdin = strings.NewReader(`{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18"}}
{"jsonrpc": "2.0", "id": 2, "method": "tools/list"}`)
	out, err := cmd.Output()
	check(t, err)
	_, list, _ := strings.Cut(string(out), "\n")
	if !strings.Contains(list, `"name":"fetch"`) {
		t.Fatalf("fetch is not listed: %s", out)
	}
	report(t, "the tool list for fetching alone, bytes", float64(len(list)), under(6000), fmt.Sprint(strings.Count(list, `"inputSchema"`), " tools"))
}

// converse calls tools of `buyer mcp` one after another, and returns each whole answer.
func converse(t *testing.T, flags []string, calls ...string) (answers []string) {
	cmd := exec.CommandContext(t.Context(), filepath.Join(bin, "buyer"), append([]string{"mcp", "--allow-buy", "--budget=4", "--home", t.TempDir()}, flags...)...)
	cmd.Env = []string{}
	in, err := cmd.StdinPipe()
	check(t, err)
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	lines := bufio.NewReader(out)
	ask := func(id int, method, params string) string {
		fmt.Fprintf(in, `{"jsonrpc": "2.0", "id": %d, "method": %q, "params": {%s}}`+"\n", id, method, params)
		answer, err := lines.ReadString('\n')
		check(t, err)
		return answer
	}
	ask(0, "initialize", `"protocolVersion": "2025-06-18"`)
	for i, call := range calls {
		answers = append(answers, ask(1+i, "tools/call", `"name": `+call))
	}
	check(t, in.Close())
	check(t, cmd.Wait())
	return answers
}
