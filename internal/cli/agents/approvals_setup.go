package agents

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/roles"
	"github.com/pinbuy/pinbuy/internal/wallet"
)

func approvalsSetupCommand(a group) *cobra.Command {
	var approvers []roles.Key
	cmd := &cobra.Command{
		Use:   "setup --above AMOUNT",
		Short: "Have every purchase above an amount wait for your approval",
		Long: `Setup makes each purchase above the amount wait, unsigned, until you approve it
with "buyer approve ID". That holds for every agent, seller and network, and for
servers that are already running. Run it again to change the amount.

It adds [roles] to config.toml and writes approvals.json beside it. It also makes
keys/approver.json, the key that signs your decisions and holds no money. To keep
that key on another machine, make it there with "buyer wallet new --keypair FILE"
and give its address here as --approver.

For a team with separate reviewers and approvers, see "buyer roles init".`,
		Example: `  buyer approvals setup --above 1
  buyer approvals setup --above 0.25 --approver ADDRESS`,
		Args: cobra.NoArgs,
	}
	above := addLimit(cmd, "above", "the most that a purchase may cost without approval")
	cmd.MarkFlagsOneRequired("above", "above-raw")
	cmd.Flags().Func("approver",
		"the Solana `address` of a key that may approve; repeat it for several, of whom one is enough",
		func(typed string) error {
			var address config.Address
			err := address.UnmarshalText([]byte(typed))
			approvers = append(approvers, roles.KeyAt(address.Key()))
			return err
		})
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return a.setUpApprovals(cmd.Context(), above, approvers) }
	return cmd
}

func (a group) setUpApprovals(ctx context.Context, above *limit, named []roles.Key) error {
	settings, err := a.Settings()
	if err != nil {
		return err
	}
	bundle := filepath.Join(settings.Home, config.OneApproverBundle)
	if other := string(settings.Roles.Bundle); other != "" && other != bundle {
		return fmt.Errorf("config.toml already names the role bundle %s, and was left alone; "+
			"change approval_above there, or remove its [roles] and [roles.keys] and run this again", other)
	}
	aboveRaw, err := a.rawOf(ctx, above, settings)
	if err != nil {
		return err
	}
	approvers, err := a.chooseApprovers(settings, named)
	if err != nil {
		return err
	}
	if _, err := os.Lstat(bundle); errors.Is(err, fs.ErrNotExist) {
		if err := disk.Write(bundle, []byte(roles.OneApprover), 0o600); err != nil {
			return err
		}
	}
	// A bundle that is there already may have been edited, and a bad one would stop every purchase.
	trial := config.Roles{Bundle: config.Trimmed(bundle), Keys: map[string][]config.Trimmed{"requester": nil, "approver": nil}}
	if _, err := policy.LoadRoles(trial); err != nil {
		return fmt.Errorf("%s is not usable, so config.toml was left alone; move it away and run this again: %w", bundle, err)
	}
	if err := config.SetOneApprover(settings.Home, *aboveRaw, approvers); err != nil {
		return err
	}
	a.Out.Tonef(app.Good, "A purchase above %d raw units now waits for approval, from any seller and on any network.",
		*aboveRaw)
	for _, key := range approvers {
		a.Out.Linef("Approver: %s", key)
	}
	a.Out.Prosef(app.Plain, "`%s` lists what waits, and `%s` shows one purchase and asks you.",
		settings.HomeCommand("approvals"), settings.HomeCommand("approve ID"))
	if *aboveRaw >= settings.BudgetRaw {
		a.Out.Notef("warning: a purchase above %d raw units is refused before anyone is asked; "+
			"to be asked instead, raise budget_raw in config.toml or pass --budget", settings.BudgetRaw)
	}
	return app.Document(a.Out, struct {
		AboveRaw  uint64      `json:"approval_above_raw"`
		Approvers []roles.Key `json:"approvers"`
		Bundle    string      `json:"bundle"`
	}{*aboveRaw, approvers, bundle})
}

// chooseApprovers returns the keys that were named, or else those of an earlier
// set-up, or else the home's own approver, which it makes if need be.
func (a group) chooseApprovers(settings config.Settings, named []roles.Key) ([]roles.Key, error) {
	if payer, err := wallet.Load(settings.Keypair); err == nil && slices.Contains(named, roles.KeyAt(payer.Address())) {
		return nil, errors.New("the wallet cannot approve its own purchases; name another key, or leave --approver out")
	}
	if named != nil {
		return named, nil
	}
	earlier, err := settings.Roles.Approvals()
	if keys := earlier.Keys["approver"]; keys != nil || err != nil {
		return keys, err
	}
	path := config.ApproverKeyPath(settings.Home)
	key, err := wallet.Load(path)
	if errors.Is(err, fs.ErrNotExist) {
		key, err = wallet.Create(path)
	}
	if err != nil {
		return nil, err
	}
	a.Out.Linef("Your decisions are signed with %s, which needs no funds.", path)
	return []roles.Key{roles.KeyAt(key.Address())}, nil
}
