package server

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pinbuy/pinbuy/internal/testkit"
)

func TestReportedInputs(t *testing.T) {
	testkit.SharedPath(t, "reported") // or it would pass with every case skipped
	for name, wants := range map[string]map[string][]string{
		"mcp-optional-null":         {"1": {"menu.store=dev3pack-cafe"}},
		"mcp-optional-blank":        {"1": {"passed=true", `unchecked=["token_account","funds","blockhash","simulation"]`}},
		"mcp-stringified-arguments": {"1": {"kind=landed", "pin.budget_raw=1500000"}, "2": {"passed=true"}, "3": {"kind=landed", "id=1042"}},
		"check-wrapped-answer":      {"1": {"passed=true"}, "2": {"passed=true"}},
	} {
		t.Run(name, func(t *testing.T) {
			in := must(os.Open(testkit.SharedPath(t, "reported/"+name+".jsonl")))
			defer in.Close()
			w := newWorld(t)
			w.open()
			var out strings.Builder
			must(0, Stdio(t.Context(), w.options.Options, in, &out))
			results := map[string]document{}
			for line := range strings.Lines(out.String()) {
				results[document(line).at("id")] = document(document(line).at("result.structuredContent"))
			}
			for id, want := range wants {
				results[id].has(t, want...)
			}
		})
	}
}

func TestSchemasSuitEveryClientAndDescribeEveryResult(t *testing.T) {
	type schema struct {
		Type        any
		Description string
		Properties  map[string]json.RawMessage
		Items       json.RawMessage
	}
	var walk func(path string, raw json.RawMessage, input bool)
	walk = func(path string, raw json.RawMessage, input bool) {
		var s schema
		must(0, json.Unmarshal(raw, &s))
		if _, single := s.Type.(string); input && (!single || s.Type == "object" && len(s.Properties) == 0) {
			t.Errorf("%s: %s", path, raw)
		}
		for name, property := range s.Properties {
			if walk(path+"."+name, property, input); !input && document(property).at("description") == "" {
				t.Errorf("%s.%s has no description", path, name)
			}
		}
		if s.Items != nil {
			walk(path+"[]", s.Items, input)
		}
	}
	w := newWorld(t)
	w.options.AllowFetch = true
	for _, w.options.Full = range []bool{false, true} {
		for _, tool := range must(w.overStdio().ListTools(t.Context(), nil)).Tools {
			input := must(json.Marshal(tool.InputSchema))
			for keyword := range strings.FieldsSeq("additionalProperties anyOf oneOf allOf const $ref") {
				if strings.Contains(string(input), strconv.Quote(keyword)) {
					t.Errorf("%s uses %s", tool.Name, keyword)
				}
			}
			walk(tool.Name, input, true)
			walk(tool.Name, must(json.Marshal(tool.OutputSchema)), false)
		}
	}
}

func TestAWrappedAnswerIsJudgedAsTheBareOne(t *testing.T) {
	const bare, other = `{"refused": false, "transaction": {"unsigned_transaction": "AA=="}}`, `{"refused": false, "transaction": {"unsigned_transaction": "AQ=="}}`
	block := func(text string) string { return `{"type": "text", "text": ` + strconv.Quote(text) + `}` }
	result := `{"content": [` + block("Prepared.") + `,` + block(bare) + `], "structuredContent": ` + strings.ReplaceAll(bare, " ", "") + `, "isError": false}`
	reply := `{"jsonrpc": "2.0", "id": 1, "result": ` + result + `}`
	stream := func(messages ...string) string {
		return strconv.Quote(": hello\r\nid: 1\r\ndata:\r\n\r\nevent: message\r\ndata: " + strings.Join(messages, "\r\n\r\ndata: "))
	}
	for _, kept := range []string{
		bare, result, reply, "[" + reply + "]", "[" + block(bare) + "]", block(bare), `{"structured_content": {"result": ` + strconv.Quote(bare) + `}}`,
		stream(`{"jsonrpc": "2.0", "method": "notifications/progress"}`, reply), stream(strings.Replace(reply, `"id"`, "\ndata: \"id\"", 1)),
	} {
		for _, form := range []string{kept, strconv.Quote(kept)} {
			var p preparedAnswer
			if err := json.Unmarshal([]byte(form), &p); err != nil || !sameJSON(p.bare, []byte(bare)) {
				t.Errorf("%s: got %s, %v", form, p.bare, err)
			}
		}
	}
	for kept, want := range map[string]string{
		strings.Replace(result, `"isError": false`, `"isError": true`, 1):        "marked as an error",
		strings.Replace(reply, `"isError": false`, `"is_error": "true"`, 1):      "marked as an error",
		stream(reply, `{"jsonrpc": "2.0", "id": 2, "error": {"code": 1}}`):       "marked as an error",
		`{"content": [` + block(bare) + `], "structuredContent": ` + other + `}`: "two different",
		"[" + block(bare) + "," + block(`{"refused": true}`) + "]":               "two different",
		`{"result": ` + other + `, ` + bare[1:]:                                  "two different",
		stream(reply, other):                                                     "two different",
		block(`{"transaction": {}, ` + bare[1:]):                                 "set twice",
		"[" + block(bare) + "," + block(other[:40]) + "]":                        "cut short",
		stream(reply, reply[:40]):                                                "cut short",
		`{"content": [` + block("Sorry.") + `]}`:                                 "no answer inside",
		strings.Repeat("[", 50) + bare + strings.Repeat("]", 50):                 "too deeply",
	} {
		if err := json.Unmarshal([]byte(kept), new(preparedAnswer)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", kept, err, want)
		}
	}
}

func TestAClientThatAsksHearsOfEachStep(t *testing.T) {
	w := newWorld(t).start()
	for id, s := range []session{w.overHTTP(w.alice), w.overStdio()} {
		call := &mcp.CallToolParams{Name: "buy", Arguments: fields{"id": id, "ask": "one espresso"}}
		call.SetProgressToken("p")
		must(s.CallTool(t.Context(), call))
		for n, heard := 1, ""; !strings.HasSuffix(heard, "receipt: ok"); n++ {
			if heard = <-s.progress; !strings.HasPrefix(heard, fmt.Sprint("p ", n, " ")) {
				t.Fatalf("notification %d is %s", n, heard)
			}
		}
	}
}

func TestArgumentsSentTwiceBuyNothing(t *testing.T) {
	w := newWorld(t).start()
	const capped, free = `{"id": "a", "ask": "one espresso", "budget_raw": 1}`, `{"id": "a", "ask": "one espresso"}`
	for _, again := range []string{`, "arguments": `, `}, "params": {"name": "buy", "arguments": `} {
		call := toolCall("buy", capped+again+free)
		w.expect(request(w.alice, "POST", "/mcp", call), 400, "error.code=-32600")
		var out strings.Builder
		must(0, Stdio(t.Context(), w.options.Options, strings.NewReader(call), &out))
		document(out.String()).has(t, "error.code=-32600")
	}
}

func TestABadMessageOverHTTPIsAnsweredInJSONRPC(t *testing.T) {
	w := newWorld(t).start()
	for body, code := range map[string]string{
		``: "-32700", `{"jsonrpc": "2.0"`: "-32700", `{}, {}`: "-32700",
		`[]`: "-32600", `7`: "-32600", `{}`: "-32600", `{"jsonrpc": "1.0", "id": 1, "method": "ping"}`: "-32600",
	} {
		w.expect(request(nil, "POST", "/mcp", body), 400, "jsonrpc=2.0", "id=null", "error.code="+code)
	}
}

func TestABriefToolErrorFitsToo(t *testing.T) {
	w := newWorld(t)
	w.options.Full = false
	result := w.start().expect(request(w.alice, "POST", "/mcp", toolCall("buy", `{"`+strings.Repeat("<", 300)+`": 1}`)), 200, "result.isError=true")
	if len(result) > 1200 || !strings.Contains(string(result), "invalid_request") {
		t.Errorf("%d bytes: %s", len(result), result)
	}
}
