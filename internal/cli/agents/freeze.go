package agents

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/policy"
)

func freezeCommand(a group) *cobra.Command {
	return &cobra.Command{
		Use:   "freeze",
		Short: "Stop every new payment, at once and until unfreeze",
		Long: `Freeze stops every process that uses this home, servers included, from signing a
payment on any network. It outlasts restarts, and needs no key, node or working
config.toml. A request is refused on "frozen", and may ask again afterwards.

It cannot call back what was already sent: open purchases still settle.`,
		Example: "  buyer freeze\n  buyer freeze --home /srv/buyer",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.setFrozen(true) },
	}
}

func unfreezeCommand(a group) *cobra.Command {
	return &cobra.Command{
		Use:     "unfreeze",
		Short:   "Allow payments again after freeze",
		Example: "  buyer unfreeze",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.setFrozen(false) },
	}
}

// setFrozen reads no setting but the home, so that nothing can keep it from stopping payments.
func (a group) setFrozen(frozen bool) error {
	place, err := config.OnlyHome(a.Flags)
	if err != nil {
		return err
	}
	was, _ := policy.Frozen(place.Home) // it only chooses the words
	switch {
	case frozen:
		if err := policy.Freeze(place.Home); err != nil {
			return fmt.Errorf("payments are NOT frozen: %w; stop the processes instead", err)
		}
		a.Out.Prosef(app.Warn, "Frozen: nothing that uses %s signs a new payment.", place.Home)
		a.Out.Prosef(app.Plain, "Open purchases still settle. `%s` allows payments again.", place.HomeCommand("unfreeze"))
		if _, err := os.Stat(filepath.Join(place.Home, "journal.db")); err != nil {
			a.Out.Notef("warning: nothing has been bought from this home; if your server uses another, name it with --home")
		}
	default:
		if err := policy.Unfreeze(place.Home); err != nil {
			return fmt.Errorf("payments are still frozen: %w", err)
		}
		if was {
			a.Out.Prosef(app.Good, "Unfrozen: %s may pay again. A refused request must ask anew, and may keep its id.", place.Home)
		} else {
			a.Out.Prosef(app.Plain, "%s was not frozen.", place.Home)
		}
	}
	return app.Document(a.Out, struct {
		Frozen bool   `json:"frozen"`
		Home   string `json:"home"`
	}{frozen, place.Home})
}
