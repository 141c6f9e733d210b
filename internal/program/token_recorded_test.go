package program_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/testkit"
)

func TestRecordedMintsAreJudgedByValue(t *testing.T) {
	type fixture struct {
		Mints []struct {
			Name       string
			Owner      solana.PublicKey
			Extensions []program.Extension
			Data       []byte
		}
	}
	recorded := testkit.SharedJSON[fixture](t, "reference/token-2022-mints.json")
	want := map[string]string{"PYUSD": "", "USDG": "", "BERN": "a transfer fee", "sUSD": "interest"}
	for _, m := range recorded.Mints {
		_, extensions, ok := program.DecodeAnyMint(m.Owner, m.Data)
		if slices.Sort(m.Extensions); !ok || !slices.Equal(slices.Sorted(maps.Keys(extensions)), m.Extensions) {
			t.Errorf("%s: read %v, %v", m.Name, extensions, ok)
		}
		if got := extensions.Objection(); !strings.HasPrefix(got, want[m.Name]) || (got == "") != (want[m.Name] == "") {
			t.Errorf("%s: %q", m.Name, got)
		}
		if _, _, ok := program.DecodeAnyMint(solana.TokenProgramID, m.Data); ok {
			t.Errorf("%s passes as a classic mint", m.Name)
		}
		if _, _, ok := program.DecodeAnyTokenAccount(m.Owner, m.Data); ok {
			t.Errorf("%s passes as a token account", m.Name)
		}
		delete(want, m.Name)
	}
	if len(want) > 0 {
		t.Errorf("not recorded: %v", want)
	}
}
