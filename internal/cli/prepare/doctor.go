package prepare

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/doctor"
)

func doctorCommand(a group) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check everything that a purchase needs",
		Long: `Check the config, the keys, the node and its cluster, the store, SOL, each token
on the menu, Gecko, any role bundle and open purchases. Each failed line is
followed by its fix. Nothing is signed. The exit code is 1 if a check fails.

It also tries what providers differ in: whether the node keeps history, takes
our options, caps accounts or calls, and how far finality trails; and Gecko's
tools and GECKO_API_KEY. It ends with a summary to paste into a bug report.`,
		Example: `  buyer doctor --devnet
  buyer doctor --devnet --rpc 'https://devnet.helius-rpc.com/?api-key=KEY'
  buyer doctor --devnet --store dev3pack-cafe --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.doctor(cmd.Context()) },
	}
	a.AddStoreFlags(cmd)
	return cmd
}

func (a group) doctor(ctx context.Context) error {
	var report doctor.Report
	if opened, err := a.Home(); err != nil {
		report = doctor.BadConfig(err)
		a.showCheck(report.Checks[0])
	} else {
		report = doctor.Run(ctx, opened, a.Version, a.showCheck)
	}
	if report.Summary != "" {
		a.Out.Linef("")
		a.Out.Tonef(app.Faint, "To report a problem, paste this. It holds no key, path or wallet.")
		for line := range strings.Lines(report.Summary) {
			a.Out.Linef("  %s", strings.TrimSpace(line))
		}
	}
	if err := app.Document(a.Out, report); err != nil || report.Healthy {
		return err
	}
	return app.ExitNo
}

func (a group) showCheck(c doctor.Check) {
	tone, tag := app.Good, "ok"
	switch c.Status {
	case doctor.OK:
	case doctor.Warning:
		tone, tag = app.Warn, "warn"
	case doctor.Failed:
		tone, tag = app.Bad, "NO"
	case doctor.Skipped:
		tone, tag = app.Faint, "skip"
	}
	a.Out.Stepf(tone, tag, "%-10s %s", c.Name, c.Detail)
	if c.Fix != "" {
		a.Out.Stepf(app.Plain, "", "%-10s %s", "fix:", c.Fix)
	}
}
