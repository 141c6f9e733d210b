package scores_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/internal/proof/scores"
)

func TestADamagedScoreHidesNoOther(t *testing.T) {
	home := t.TempDir()
	for _, name := range []scores.Name{"hostile", "defence", "smoke"} {
		if err := scores.Save(home, scores.Score{Name: name, Rows: []scores.Row{{Case: string(name), Match: true}}}); err != nil {
			t.Fatal(err)
		}
	}
	if err := scores.Save(home, scores.Score{Name: "../journal"}); err == nil {
		t.Error("a score was saved under a path")
	}
	if err := os.WriteFile(filepath.Join(home, "scores", "defence.json"), []byte(`{"version": 2}`), 0o600); err != nil {
		t.Fatal(err)
	}
	all, err := scores.Load(home)
	if len(all) != 2 || all[0].Rows[0].Case != "smoke" || all[1].Name != "hostile" || err == nil || !strings.Contains(err.Error(), "defence score: it has version 2") {
		t.Errorf("got %+v, %v", all, err)
	}
}
