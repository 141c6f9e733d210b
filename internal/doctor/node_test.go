package doctor

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rs/zerolog"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/testkit"
)

type probeCase struct {
	gap     uint64
	faults  []fault.NodeFault
	gecko   string // a URL, or a path on the sandbox
	key     string
	witness []fault.NodeFault

	check  string
	status Status
	detail string
}

func (tt probeCase) run(t *testing.T) Report {
	box, err := sandbox.Open(sandbox.Options{Dir: t.TempDir(), Manual: true, FinalityGap: tt.gap})
	if err != nil {
		t.Fatal(err)
	}
	defer box.Close()
	urls, err := box.Serve("127.0.0.1:0")
	if err != nil || box.Advance(tt.gap+1) != nil {
		t.Fatal(err)
	}
	var seen fault.Recorder
	serve := func(faults []fault.NodeFault) string {
		server := httptest.NewServer(fault.Node(box.NodeHandler(), append([]fault.NodeFault{seen.Record()}, faults...)...))
		t.Cleanup(server.Close)
		return server.URL + "/?api-key=MARKER"
	}
	flags := config.Options{Home: t.TempDir(), RPC: serve(tt.faults), Gecko: urls.Gecko, Keypair: box.KeyPath()}
	if strings.HasPrefix(tt.gecko, "/") {
		flags.Gecko = urls.RPC + tt.gecko
	} else if tt.gecko != "" {
		flags.Gecko = tt.gecko
	}
	if tt.witness != nil {
		flags.WitnessRPC = serve(tt.witness)
	}
	t.Setenv("GECKO_API_KEY", tt.key)
	settings, err := config.Load(flags)
	if err != nil {
		t.Fatal(err)
	}
	opened := home.Open(settings, zerolog.Nop())
	defer opened.Close()
	report := Run(t.Context(), opened, "test", func(Check) {})
	if n := seen.Count("sendTransaction", "requestAirdrop"); n > 0 {
		t.Errorf("%d calls that spend", n)
	}
	all, _ := json.Marshal(report)
	if strings.Contains(string(all), "MARKER") || tt.key != "" && strings.Contains(string(all), tt.key) ||
		strings.Contains(report.Summary, flags.Home) || strings.Contains(report.Summary, box.BuyerKey().PublicKey().String()) {
		t.Errorf("something private is in %s", all)
	}
	return report
}

func TestProbes(t *testing.T) {
	on := func(bad fault.NodeFault, methods ...string) []fault.NodeFault {
		return []fault.NodeFault{fault.On(fault.Method(methods...), bad)}
	}
	noHistory := on(fault.RPCError(-32011, "Transaction history is not available from this node"), "getSignatureStatuses", "getTransaction", "getSignaturesForAddress")
	strict := fault.RPCError(-32602, "Invalid params: unknown field(s), key MARKER")
	blocked := fault.HTTPStatus(http.StatusForbidden, `{"jsonrpc":"2.0","error":{"code":-32602,"message":"blocked parameter: params.0.#"}}`)
	cappedBy := func(n int, refusal fault.NodeFault) []fault.NodeFault {
		return []fault.NodeFault{fault.On(func(c fault.Call) bool {
			return c.Method == "getMultipleAccounts" && strings.Count(string(c.Params[0]), ",") >= n
		}, refusal)}
	}
	capped := func(n int) []fault.NodeFault {
		return cappedBy(n, fault.HTTPStatus(http.StatusRequestEntityTooLarge, "too many keys"))
	}
	other := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server {
		return mcp.NewServer(&mcp.Implementation{Name: "other", Version: "1"}, nil)
	}, nil))
	defer other.Close()

	for name, tt := range map[string]probeCase{
		"a plain node":              {check: "accounts", status: OK, detail: "100 at a time"},
		"no history":                {faults: noHistory, check: "history", status: Failed, detail: "-32011"},
		"strict on receipts":        {faults: on(strict, "getTransaction"), check: "options", status: Failed, detail: "no receipt"},
		"strict on a check":         {faults: on(strict, "simulateTransaction"), check: "options", status: Failed, detail: "simulateTransaction"},
		"no listings":               {faults: on(fault.RPCError(-32601, "Method not found"), "getSignaturesForAddress"), check: "options", status: Failed, detail: "Method not found"},
		"a plan without them":       {faults: on(blocked, "getSignaturesForAddress"), check: "options", status: Failed, detail: "switched off"},
		"a witness without them":    {witness: on(blocked, "getSignaturesForAddress"), check: "witness", status: Failed, detail: "no fetch is signed"},
		"a witness with no horizon": {witness: on(blocked, "getEpochInfo"), check: "witness", status: Failed, detail: "getEpochInfo"},
		"ten keys, by a 403":        {faults: cappedBy(10, blocked), check: "accounts", status: OK, detail: "10 at a time"},
		"five keys":                 {faults: capped(5), check: "accounts", status: OK, detail: "5 at a time"},
		"one key":                   {faults: capped(1), check: "accounts", status: Failed, detail: "too many keys"},
		"slow finality":             {gap: 32, check: "finality", status: Warning, detail: "32 slots"},
		"a limit":                   {faults: []fault.NodeFault{fault.On(fault.Method("getSignaturesForAddress").Nth(1), testkit.RateLimitText())}, check: "limits", status: Warning, detail: "Too many requests"},
		"a bad key":                 {faults: on(fault.HTTPStatus(401, "invalid key MARKER")), check: "node", status: Failed, detail: "invalid key ***"},
		"a forgetful witness":       {witness: noHistory, check: "witness", status: Failed, detail: "-32011"},
		"another MCP server":        {gecko: other.URL, check: "gecko", status: Failed, detail: "prepare_purchase"},
		"no Gecko key":              {gecko: "/bootcamp/mcp", check: "gecko", status: Failed, detail: "missing_token"},
		"a wrong Gecko key":         {gecko: "/bootcamp/mcp", key: "gecko_sk_MARKER", check: "gecko", status: Failed, detail: "invalid_token"},
		"the Gecko key":             {gecko: "/bootcamp/mcp", key: sandbox.GeckoKey, check: "gecko", status: OK, detail: "GECKO_API_KEY was sent"},
	} {
		t.Run(name, func(t *testing.T) {
			report := tt.run(t)
			found := slices.ContainsFunc(report.Checks, func(c Check) bool {
				return c.Name == tt.check && c.Status == tt.status && strings.Contains(c.Detail, tt.detail) && (c.Status == OK) == (c.Fix == "")
			})
			if !found || report.Healthy != (tt.status != Failed) || !strings.Contains(report.Summary, tt.detail) {
				t.Errorf("%+v", report)
			}
		})
	}
}

func TestTheSummaryNamesAProviderButNotAnEndpoint(t *testing.T) {
	e := exam{show: func(Check) {}, Settings: config.Settings{Options: config.Options{
		RPC: "https://my-own.solana-devnet.provider.example/key", WitnessRPC: "http://192.0.2.7:8899", Gecko: "https://api.devnet.solana.com",
	}}}
	e.observe(Check{Name: "node", Status: OK, Detail: "my-own.solana-devnet.provider.example, 192.0.2.7:8899, api.devnet.solana.com"})
	if got := e.summary("test"); !strings.HasSuffix(got, "node: ok: ***.provider.example, ***:8899, api.devnet.solana.com") {
		t.Error(got)
	}
}
