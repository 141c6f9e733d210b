package roles

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"testing"

	"github.com/pinbuy/pinbuy/internal/testkit"
)

func shared(t testing.TB, name string) []byte {
	t.Helper()
	data, err := ReadFile(testkit.SharedPath(t, "role-contracts/"+name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func run(verb string, in Inputs) Report {
	verbs := Verbs()
	return verbs[slices.IndexFunc(verbs, func(v Verb) bool { return v.Name == verb })].Run(in)
}

// found lists each problem as "CODE path".
func found(ps Problems) (list []string) {
	for _, p := range ps {
		list = append(list, string(p.Code)+" "+p.Path)
	}
	return list
}

func codes(ps Problems) []Code {
	var list []Code
	for _, p := range ps {
		list = append(list, p.Code)
	}
	return distinct(list)
}

func fields(t *testing.T, r Report) (m map[string]any) {
	t.Helper()
	data, err := json.Marshal(r)
	if err != nil || json.Unmarshal(data, &m) != nil {
		t.Fatalf("%s: %v", data, err)
	}
	return m
}

type expected struct {
	Cases []struct {
		Name, Command, Basis string
		Inputs               map[Label]string
		Valid                bool
		Codes                []Code
		Errors               Problems
		Report               map[string]any
	}
	Digests []struct {
		Bundle, Task, Action string
		Subject              Digest `json:"subject_digest"`
	} `json:"pinned_digests"`
}

func TestSharedCases(t *testing.T) {
	cases := testkit.SharedJSON[expected](t, "role-contracts/expected.json").Cases
	if len(cases) < 68 {
		t.Fatalf("only %d cases", len(cases))
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			in := Inputs{}
			for label, name := range c.Inputs {
				in[label] = shared(t, name)
			}
			r := run(c.Command, in)
			if c.Name == "digest-escapes-and-numbers" {
				if !slices.Equal(found(r.Problems), []string{"LONE_SURROGATE action"}) {
					t.Errorf("want the documented refusal, got %v", r)
				}
				return
			}
			if r.Valid() != c.Valid || !slices.Equal(codes(r.Problems), c.Codes) {
				t.Errorf("want valid %t with %v, got %v", c.Valid, c.Codes, r)
			}
			if c.Basis != "read" && !slices.Equal(found(r.Problems), found(c.Errors)) {
				t.Errorf("want %v, got %v", found(c.Errors), r)
			}
			got := fields(t, r)
			for name, want := range c.Report {
				if !reflect.DeepEqual(got[name], want) {
					t.Errorf("%s: want %v, got %v", name, want, got[name])
				}
			}
		})
	}
}

func TestSharedScopes(t *testing.T) {
	cases := testkit.SharedJSON[[]struct {
		Allowed, Scope string
		Codes          []Code
	}](t, "role-contracts/scopes.json")
	if len(cases) < 24 {
		t.Fatalf("only %d cases", len(cases))
	}
	for _, c := range cases {
		r := run("explain", Inputs{
			bundleDoc: edit(t, shared(t, "examples/starter-bundle.json"), "roles/0/contract/authority/allowed_write_scopes/0", c.Allowed),
			taskDoc:   edit(t, shared(t, "examples/starter-task.json"), "inputs/scope", c.Scope),
		})
		if !slices.Equal(codes(r.Problems), c.Codes) {
			t.Errorf("%q in %q: want %v, got %v", c.Scope, c.Allowed, c.Codes, r)
		}
	}
}

// The typed values must give the digests that the files give.
func TestPinnedDigests(t *testing.T) {
	pinned := testkit.SharedJSON[expected](t, "role-contracts/expected.json").Digests
	if len(pinned) < 4 {
		t.Fatalf("only %d digests", len(pinned))
	}
	for _, c := range pinned {
		b, err := Load(testkit.SharedPath(t, "role-contracts/"+c.Bundle))
		if err != nil {
			t.Fatal(err)
		}
		got, err := b.Subject(testkit.SharedJSON[Task](t, "role-contracts/"+c.Task), testkit.SharedJSON[Action](t, "role-contracts/"+c.Action))
		if got != c.Subject {
			t.Errorf("%s: want %s, got %s, %v", c.Action, c.Subject, got, err)
		}
	}
}

// The one refused case gives ARC's digest once its surrogate is put back by
// hand, so its other escapes and numbers are canonical.
func TestEscapesAndNumbers(t *testing.T) {
	s, problems := readSubject(Inputs{
		bundleDoc: shared(t, "examples/starter-bundle.json"), taskDoc: shared(t, "examples/starter-task.json"),
		actionDoc: bytes.Replace(shared(t, "g1/action-escapes.json"), []byte(`\uD800`), []byte("HALF"), 1),
	})
	if problems != nil {
		t.Fatal(problems)
	}
	action := bytes.Replace(s.actionJSON, []byte("HALF"), []byte(`\ud800`), 1)
	whole := `{"action":` + string(action) + `,"bundle":` + string(s.bundle.canonical) + `,"profile":"task-action/0.3","task":` + string(s.canonical) + `}`
	if Sum([]byte(whole)) != "sha256:cfebcf5c61a798b696eb905053e2164cd5d14f95ec948948dcde858e53d2ece0" {
		t.Errorf("not canonical: %s", action)
	}
}
