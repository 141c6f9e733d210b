package home_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/internal/home"
)

func TestADamagedScoreHidesNoOther(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []home.ScoreName{"hostile", "defence", "smoke"} {
		if err := home.SaveScore(dir, home.Score{Name: name, Rows: []home.ScoreRow{{Case: string(name), Match: true}}}); err != nil {
			t.Fatal(err)
		}
	}
	if err := home.SaveScore(dir, home.Score{Name: "../journal"}); err == nil {
		t.Error("a score was saved under a path")
	}
	if err := os.WriteFile(filepath.Join(dir, "scores", "defence.json"), []byte(`{"version": 2}`), 0o600); err != nil {
		t.Fatal(err)
	}
	all, err := home.LoadScores(dir)
	if len(all) != 2 || all[0].Rows[0].Case != "smoke" || all[1].Name != "hostile" || err == nil || !strings.Contains(err.Error(), "defence score: it has version 2") {
		t.Errorf("got %+v, %v", all, err)
	}
}
