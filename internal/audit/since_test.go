package audit

import (
	"os"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/pin"
)

func TestSinceLeavesOutEarlierAttemptsAndTheirFiles(t *testing.T) {
	s := newScene(t, pin.Sandbox)
	_, old := s.buy("one espresso")
	_, recent := s.buy("one espresso")
	s.write(s.file(old, home.IntentPath(old)), "{}")
	later := time.Now().Add(time.Hour) // as when resume writes an old receipt again
	must(0, os.Chtimes(s.file(old, home.ResultPath(old)), later, later))
	s.expect(t, problemEdited, "")

	s.Since = recent.At
	if n := s.expect(t, "", "").Counts; n.Records != 1 || n.Confirmed != 1 || n.Files != 3 {
		t.Errorf("%+v", n)
	}
	stray := s.file(recent, "receipts/stranger.md")
	s.write(stray, "# Receipt")
	must(0, os.Chtimes(stray, later, later))
	if result := must(Run(t.Context(), s.Options)); result.Holds {
		t.Errorf("a stray file of the period passed: %+v", result)
	}
}
