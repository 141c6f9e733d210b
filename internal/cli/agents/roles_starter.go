package agents

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/roles"
	"github.com/pinbuy/pinbuy/pin"
)

func rolesInitCommand(a group) *cobra.Command {
	return &cobra.Command{
		Use:    "init [FILE]",
		PreRun: app.ExpandPathArgs,
		Short:  "Write a bundle with requester, buyer, reviewer and approver roles",
		Long: `Write a bundle for purchases to FILE, by default roles.json in the home folder.
An existing file is never replaced. Scopes have the form orders/NETWORK/STORE;
none reaches mainnet until you add it. It prints the config.toml lines that
enforce the bundle. If one person decides, "buyer approvals setup" is all you need.`,
		Example: "  buyer roles init\n  buyer roles init team/roles.json",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 1 {
				return a.writeStarterBundle(args[0])
			}
			s, err := a.Settings()
			if err != nil {
				return err
			}
			return a.writeStarterBundle(filepath.Join(s.Home, "roles.json"))
		},
	}
}

func (a group) writeStarterBundle(path string) error {
	settings, err := settingsFor(path)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists and was left alone; edit it, or name another file", path)
	} else if err != nil {
		return err
	}
	_, err = f.WriteString(roles.Starter)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	a.Out.Linef("Wrote %s, with the roles requester, buyer, reviewer and approver.", path)
	a.Out.Linef("Edit allowed_write_scopes for your stores, and check it with `buyer roles validate --bundle FILE`.")
	a.Out.Linef("To enforce it, add these lines to config.toml in the home folder, and fill in the keys:")
	a.Out.Linef("")
	for line := range strings.SplitSeq(settings, "\n") {
		a.Out.Linef("%s", line)
	}
	return app.Document(a.Out, struct {
		Path   string `json:"path"`
		Config string `json:"config"`
	}{path, settings + "\n"})
}

const starterSettings = `[roles]
%sapproval_above = 1000000   # a higher total, in raw units, needs review and approval

[roles.keys]
requester = []   # the wallet's address (buyer wallet show), and each agent's keyid
reviewer = []    # addresses of other keys (buyer wallet new --keypair FILE)
approver = []`

// settingsFor names the bundle by its whole path, since config.toml would read
// a relative one from the home folder.
func settingsFor(path string) (string, error) {
	whole, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	line, err := toml.Marshal(map[string]string{"bundle": whole})
	return fmt.Sprintf(starterSettings, line), err
}

func rolesDemoCommand(a group) *cobra.Command {
	return &cobra.Command{
		Use:     "demo",
		Short:   "Check one purchase three times, changing only its scope",
		Example: "  buyer roles demo",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.rolesDemo() },
	}
}

func (a group) rolesDemo() error {
	bundle, err := roles.Parse([]byte(roles.Starter))
	if err != nil {
		return err
	}
	type step struct {
		Scope  roles.Scope    `json:"scope"`
		Valid  bool           `json:"valid"`
		Errors roles.Problems `json:"errors"`
	}
	var steps []step
	a.Out.Linef("In the bundle that `buyer roles init` writes, the buyer's scopes are %v.", bundle.Scopes("buyer"))
	for _, network := range []pin.Network{pin.Sandbox, pin.Mainnet, pin.Devnet} {
		task := roles.PurchaseTask("one-espresso", string(network), program.ClassStoreName)
		problems := roles.Problems{}
		switch err := bundle.CheckTask(task); {
		case err == nil:
			a.Out.Stepf(app.Good, "PASS", "%s", task.Scope())
		case errors.As(err, &problems):
			a.Out.Stepf(app.Bad, "FAIL", "%s  %v", task.Scope(), problems)
		default:
			return err
		}
		steps = append(steps, step{task.Scope(), len(problems) == 0, problems})
	}
	a.Out.Linef("Only the scope changed. Nothing was signed or written.")
	return app.Document(a.Out, struct {
		Steps []step `json:"steps"`
	}{steps})
}
