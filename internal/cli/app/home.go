package app

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/pin"
)

// checkHostedHome guards a command that a host starts in whichever folder it
// likes. A relative home would begin a journal in each, and an id could pay
// once in every one. The embedded sandbox is spared: its ledger is in the home.
func (a *App) checkHostedHome() error {
	s, err := a.Settings()
	if err != nil || !s.HomeIsRelative() {
		return err
	}
	advice := "the home is a relative path, and an MCP host may start buyer in any folder; give --home " + config.ShellWord(s.Home)
	if _, err := os.Stat(filepath.Join(s.Home, "journal.db")); err != nil && (s.Network != pin.Sandbox || s.RPC != "") {
		return fmt.Errorf("%s, so that every start finds the same journal and no id pays twice", advice)
	}
	a.Out.Notef("warning: %s", advice)
	return nil
}
