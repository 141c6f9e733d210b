package roles

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// edit sets the value at a path of keys and indexes.
func edit(t *testing.T, doc []byte, path string, value any) []byte {
	t.Helper()
	var root any
	if err := json.Unmarshal(doc, &root); err != nil {
		t.Fatal(err)
	}
	at, keys := root, strings.Split(path, "/")
	for n, key := range keys {
		if i, err := strconv.Atoi(key); err == nil {
			if n == len(keys)-1 {
				items(at)[i] = value
			}
			at = items(at)[i]
			continue
		}
		if n == len(keys)-1 {
			at.(map[string]any)[key] = value
		}
		at = member(at, key)
	}
	return marshal(root)
}

func marshal(v any) []byte {
	data, _ := json.Marshal(v)
	return data
}

func starter(t *testing.T) *Bundle {
	t.Helper()
	b, err := Parse([]byte(Starter))
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestParse(t *testing.T) {
	nested := func(n int, inner string) string { return strings.Repeat("[", n) + inner + strings.Repeat("]", n) }
	for doc, want := range map[string]Code{
		nested(64, "1"): "", nested(65, ""): "", nested(65, "1"): "JSON_INVALID", nested(20_000, ""): "JSON_INVALID",
		"[" + strings.Repeat("0,", 49_998) + "0]": "",
		"[" + strings.Repeat("0,", 49_999) + "0]": "INPUT_NODE_LIMIT",
		"1" + strings.Repeat(" ", maxBytes-1):     "",
		"1" + strings.Repeat(" ", maxBytes):       "INPUT_TOO_LARGE",

		"": "JSON_INVALID", "{} {}": "JSON_INVALID", "[1,]": "JSON_INVALID", "\"\xff\"": "JSON_INVALID", "null": "",
		`{"a":1,"\u0061":2}`: "JSON_INVALID", `{"a":1,"A":2}`: "", `{"a":1e999,"a":1}`: "JSON_INVALID",
		"-9007199254740991": "", "-9007199254740992": "UNSAFE_INTEGER", "1e-999": "",
		`[1e999,{"__proto__":1}]`: "NONFINITE_NUMBER", `{"__proto__":1e999}`: "RESERVED_JSON_KEY",
		`"\ud83d\ude00"`: "", `"\\ud800"`: "", `"\ufffd"`: "", `"\ude00\ud83d"`: "LONE_SURROGATE", `{"\ud800":1}`: "LONE_SURROGATE",
	} {
		var got Code
		if _, ps := parse(taskDoc, []byte(doc)); ps != nil {
			got = ps[0].Code
		}
		if got != want {
			t.Errorf("%.40q (%d bytes): want %q, got %q", doc, len(doc), want, got)
		}
	}
}

func TestBundleEdits(t *testing.T) {
	const role, runtime = "roles/0/contract/", "RUNTIME_SPECIFIC_DECLARATION bundle/roles/0"
	for _, c := range []struct {
		path  string
		value any
		want  []string
	}{
		{"schema_version", 0.1, []string{"SCHEMA_TYPE bundle/schema_version"}},
		{"policy_version", "", []string{"SCHEMA_MINLENGTH bundle/policy_version", "SCHEMA_PATTERN bundle/policy_version"}},
		{"policy_version", whitespace, []string{"SCHEMA_PATTERN bundle/policy_version"}},
		{"policy_version", "\u0085", nil},
		{"policy", map[string]any{"\ue000": 1, "\U00010000": 1}, []string{
			"SCHEMA_REQUIRED bundle/policy/capabilities", "SCHEMA_REQUIRED bundle/policy/read_only_forbids",
			"SCHEMA_ADDITIONALPROPERTIES bundle/policy/\U00010000", "SCHEMA_ADDITIONALPROPERTIES bundle/policy/\ue000",
		}},
		{role + "id", "a.b", []string{"SCHEMA_PATTERN bundle/" + role + "id"}},
		{role + "id", strings.Repeat("a", 97), []string{"SCHEMA_MAXLENGTH bundle/" + role + "id"}},
		{role + "version", json.RawMessage("1.0"), nil},
		{role + "version", 0, []string{"SCHEMA_MINIMUM bundle/" + role + "version"}},
		{role + "status", "Active", []string{"SCHEMA_ENUM bundle/" + role + "status"}},
		{role + "contract/output_schema", map[string]any{"a": "model: x"}, nil},
		{"roles/0/body", "Max-Turns = 1\r\n\u00a0max_turns: 2\ntools:", []string{runtime, runtime}},
		{"roles/0/body", `.Claude\.codex/x`, []string{runtime}},
		{"roles/0/body", "the model: x\rtools: y\nmodel\n: a/.claudes", nil},
	} {
		r := run("validate", Inputs{bundleDoc: edit(t, []byte(Starter), c.path, c.value)})
		if !slices.Equal(found(r.Problems), c.want) {
			t.Errorf("%s = %q: want %v, got %v", c.path, c.value, c.want, r)
		}
	}
}

func TestURIs(t *testing.T) {
	for want, uris := range map[bool][]string{
		true: {
			"repository://a/b.md", "https://a.example/100%", " HTTPS:a.example ", `https:\\a.example\@b`, "https://:@a.example:",
			"https://[::1]:8443/", "https://0x7f.1", "https://bücher.example", "https://a%2Eexample",
		},
		false: {
			"repository://A/b", "repository://a", "https://", "https://u@a.example", "https://:p@a.example", "https://a b",
			"https://a.example:65536", "https://1.2.3.256", "https://a.1", "https://09", "https://[1.2.3.4]", "https://a%2fb",
		},
	} {
		for _, uri := range uris {
			if validURI(uri) != want {
				t.Errorf("%q: want %t", uri, want)
			}
		}
	}
}

func TestReadFile(t *testing.T) {
	dir := t.TempDir()
	save := func(name, content string) string {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	windows := save("windows", "\ufeff"+strings.ReplaceAll(Starter, "\n", "\r\n"))
	if b, err := Load(windows); err != nil || b.Digest() != starter(t).Digest() {
		t.Errorf("a BOM and CRLF changed the bundle: %v", err)
	}
	refused := map[string]string{dir: "regular file", save("wide", "\xff\xfe{\x00}\x00"): "UTF-8", save("big", strings.Repeat(" ", maxBytes+1)): "limit"}
	if link := filepath.Join(dir, "link"); os.Symlink(windows, link) == nil {
		refused[link] = "link"
	}
	for path, cause := range refused {
		if _, err := ReadFile(path); err == nil || !strings.Contains(strings.TrimPrefix(err.Error(), path), cause) {
			t.Errorf("%s: want %q, got %v", path, cause, err)
		}
	}
}

func TestStarterScopes(t *testing.T) {
	b := starter(t)
	for _, c := range []struct {
		role           RoleID
		network, store string
		want           bool
	}{
		{"requester", "sandbox", "dev3pack-cafe", true}, {"requester", "sandbox", "dev3pack-cafe2", false},
		{"buyer", "devnet", "any", true}, {"buyer", "mainnet", "any", false}, {"buyer", "devnet", "../mainnet/any", false},
		{"reviewer", "sandbox", "dev3pack-cafe", false}, {"stranger", "sandbox", "dev3pack-cafe", false},
	} {
		if b.Covers(c.role, PurchaseTask("t", c.network, c.store).Scope()) != c.want {
			t.Errorf("%+v", c)
		}
	}
	dormant, err := Parse(edit(t, []byte(Starter), "roles/0/contract/status", "dormant"))
	if err != nil || dormant.Covers("requester", "orders/sandbox/dev3pack-cafe") || dormant.Digest() == b.Digest() {
		t.Errorf("a dormant role kept its scopes, or the bundle its digest: %v", err)
	}
}

func TestTypedPurchase(t *testing.T) {
	b, task, action := starter(t), PurchaseTask("t", "sandbox", "cafe"), Action{ID: "a", Kind: Purchase}
	route, _ := b.Route(Purchase)
	digest, err := b.Subject(task, action)
	if err != nil {
		t.Fatal(err)
	}
	l := Lifecycle{RunID: "r", Subject: digest, Events: []Event{
		{"e1", route.Reviewers[0], Review, digest, Pass, nil},
		{"e2", route.Approvers()[0], Approval, digest, Approved, nil},
		{"e3", route.Executors[0], Execution, digest, Succeeded, []Artifact{{ID: "receipt", SHA256: Sum(nil)}}},
	}}
	if err := b.CheckLifecycle(task, action, l); err != nil {
		t.Error(err)
	}
	action.Parameters = Scalars{"amount_raw": "2"}
	if ps, _ := errors.AsType[Problems](b.CheckLifecycle(task, action, l)); !slices.Equal(codes(ps), []Code{"G3_SUBJECT_MISMATCH"}) {
		t.Errorf("a changed action kept its approval: %v", ps)
	}
	action.Parameters = Scalars{"amount_raw": uint64(1<<53 + 1)}
	if _, err := b.Subject(task, action); err == nil {
		t.Error("an amount that float64 rounds got a digest")
	}
}

func TestMalformedLifecycle(t *testing.T) {
	in := Inputs{bundleDoc: []byte(Starter), taskDoc: marshal(PurchaseTask("t", "sandbox", "cafe")), actionDoc: marshal(Action{ID: "a", Kind: "k"})}
	for doc, want := range map[string][]string{
		`7`:  {"SCHEMA_TYPE lifecycle"},
		`[]`: {"SCHEMA_TYPE lifecycle", "G3_SUBJECT_MISMATCH lifecycle/subject_digest"},
		`{"schema_version":"0.4","run_id":"r","events":[null]}`: {
			"SCHEMA_TYPE lifecycle/events/0", "G3_SUBJECT_MISMATCH lifecycle/events/0/subject_digest",
			"G3_SUBJECT_MISMATCH lifecycle/subject_digest", "SCHEMA_REQUIRED lifecycle/subject_digest",
		},
	} {
		in[lifecycleDoc] = []byte(doc)
		if r := run("lifecycle", in); !slices.Equal(found(r.Problems), want) || fields(t, r)["artifact_identity_consistent"] != false {
			t.Errorf("%s: want %v, got %v", doc, want, r)
		}
	}
}

// Whatever one document holds, every verb ends in a report, and only a
// surrogate escape is blamed on a surrogate.
func FuzzVerbs(f *testing.F) {
	task, action := marshal(PurchaseTask("t", "sandbox", "cafe")), marshal(Action{ID: "a", Kind: "k"})
	for _, seed := range []string{Starter, string(task), string(action), `{"events":[{"artifacts":[{}]}]}`, " -0.0e0 "} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, verb := range Verbs() {
			in := Inputs{bundleDoc: []byte(Starter), taskDoc: task, actionDoc: action}
			in[verb.Needs[len(verb.Needs)-1]] = data
			r := verb.Run(in)
			if fields(t, r)["valid"] != r.Valid() ||
				slices.Contains(codes(r.Problems), "LONE_SURROGATE") && !strings.Contains(strings.ToLower(string(data)), `\ud`) {
				t.Errorf("%s: %v", verb.Name, r)
			}
		}
	})
}
