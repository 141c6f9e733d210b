package config

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestTheExampleRolesLoadHoweverTheyAreSaved(t *testing.T) {
	isolate(t)
	_, commented, _ := strings.Cut(Example, "# [roles]")
	example := "[roles]" + strings.ReplaceAll(commented, "\n# ", "\n")
	write(t, FileName, example)
	want, err := load(t, Options{}).Roles.Approvals()
	if err != nil || want.AboveRaw != 1_000_000 || want.Expiry != 24*time.Hour || len(want.Keys["requester"]) != 1 {
		t.Fatalf("%+v, %v", want, err)
	}
	write(t, FileName, "\ufeff"+strings.NewReplacer(
		"\n", " \r\n", "requester =", "Requester =", `"eip155`, `" EIP155`, `"24h"`, `" 24H"`, "= 1000000", `= "1000000"`, "[roles.keys]", "[Roles.Keys]",
	).Replace(example))
	if got, err := load(t, Options{}).Roles.Approvals(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v (%v)\nwant %+v", got, err, want)
	}
}

func TestBadRolesNameTheCause(t *testing.T) {
	isolate(t)
	for content, want := range map[string]string{
		"approval_above = 0":                        "names no bundle",
		"bundle = 'b'\napproval_expiry = '2 days'":  `such as "30m"`,
		"bundle = 'b'\napproval_expiry = '-1h'":     "at least a second",
		"bundle = 'b'\nkeys.reviewer = ['SECRET0']": `key 1 of "reviewer"`,
	} {
		write(t, FileName, "[roles]\n"+content)
		if _, err := Load(Options{}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q: %v, want %s", content, err, want)
		}
	}
}
