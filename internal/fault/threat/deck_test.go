package threat

import (
	"fmt"
	"testing"
)

func report(t *testing.T, r Result) {
	t.Helper()
	t.Logf("%s: %s", r.Outcome.Kind, r.StoppedBy)
	for _, problem := range r.Problems {
		t.Error(problem)
	}
}

func TestDeck(t *testing.T) {
	for r := range PlayAll(t.Context(), Deck()) {
		t.Run(fmt.Sprintf("row %d %s", r.Threat.Row, r.Threat.Name), func(t *testing.T) { report(t, r) })
	}
}
