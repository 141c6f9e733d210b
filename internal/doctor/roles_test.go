package doctor

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/roles"
)

func TestRoles(t *testing.T) {
	fresh := func() string { return "'" + solana.NewWallet().PublicKey().String() + "'" }
	wallet := fresh()
	agent := "[[agent]]\nname = 'bot'\ntoken_sha256 = '" + string(config.HashToken("token")) + "'\n"
	keys := strings.NewReplacer("W", wallet, "A", fresh(), "B", fresh())
	for _, c := range []struct{ bundle, keys, failure string }{
		{roles.Starter, "requester = [W], reviewer = [A], approver = [B]", ""},
		{roles.Starter, "requester = [W, 'agent:bot'], reviewer = [A], approver = [B]", ""},
		{roles.Starter, "requester = [W], reviewer = [A, B], approver = [A]", ""},
		{roles.Starter, "requester = [W], reviewer = [A], approver = [A]", "left for approver"},
		{roles.Starter, "requester = [W], reviewer = [W]", "left for reviewer and approver"},
		{roles.Starter, "reviewer = [A], approver = [B]", "nobody may buy"},
		{roles.Starter, "requestor = [W]", "which the bundle lacks"},
		{"{", "requester = [W]", "JSON_INVALID"},
	} {
		home := t.TempDir()
		for name, content := range map[string]string{"roles.json": c.bundle, config.FileName: agent + "[roles]\nbundle = 'roles.json'\nkeys = {" + keys.Replace(c.keys) + "}"} {
			if err := os.WriteFile(filepath.Join(home, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		settings, err := config.Load(config.Options{Home: home})
		if err != nil {
			t.Fatal(err)
		}
		e := &exam{Settings: settings, show: func(Check) {}}
		e.roles(roles.Key(strings.Trim(wallet, "'")))
		failed := slices.IndexFunc(e.checks, func(c Check) bool { return c.Status == Failed })
		if len(e.checks) == 0 || (failed < 0) != (c.failure == "") || failed >= 0 && !strings.Contains(e.checks[failed].Detail, c.failure) {
			t.Errorf("%s: want %q, got %+v", c.keys, c.failure, e.checks)
		}
	}
}
