package prepare

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/cli/ui"
	"github.com/pinbuy/pinbuy/internal/proof/doctor"
)

func doctorCommand(a group) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "doctor",
		GroupID: app.GroupSetup,
		Short:   "Check everything that a purchase needs",
		Long: `Check the config, the keys, the node and its cluster, the store, SOL, each token
on the menu, Gecko, any role bundle and open purchases. Each failed line is
followed by its fix. Nothing is signed. The exit code is 1 if a check fails.`,
		Example: `  buyer doctor --devnet
  buyer doctor --devnet --store dev3pack-cafe --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.doctor(cmd.Context()) },
	}
	a.AddStoreFlags(cmd)
	return cmd
}

func (a group) doctor(ctx context.Context) error {
	var report doctor.Report
	if links, err := a.Links(); err != nil {
		report = doctor.BadConfig(err)
		a.showCheck(report.Checks[0])
	} else {
		report = doctor.Run(ctx, links, a.showCheck)
	}
	if err := ui.Document(a.Out, report); err != nil || report.Healthy {
		return err
	}
	return app.ExitNo
}

func (a group) showCheck(c doctor.Check) {
	tone, tag := ui.Good, "ok"
	switch c.Status {
	case doctor.OK:
	case doctor.Warning:
		tone, tag = ui.Warn, "warn"
	case doctor.Failed:
		tone, tag = ui.Bad, "NO"
	case doctor.Skipped:
		tone, tag = ui.Faint, "skip"
	}
	a.Out.Stepf(tone, tag, "%-10s %s", c.Name, c.Detail)
	if c.Fix != "" {
		a.Out.Stepf(ui.Plain, "", "%-10s %s", "fix:", c.Fix)
	}
}
