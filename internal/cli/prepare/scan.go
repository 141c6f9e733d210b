package prepare

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/internal/wallet"
)

func scanCommand(a group) *cobra.Command {
	var staged, install bool
	cmd := &cobra.Command{
		Use:    "scan [PATH...]",
		PreRun: app.ExpandPathArgs,
		Short:  "Look for secret keys before they reach git",
		Long: `Look for secret keys in the files that git tracks or would add, or in the paths
you name. Each finding gives the file, the line and the rule, never the secret.

  key-file-name  *keypair*.json, id.json, devnet-*.json, mainnet-*.json,
                 friday-*.json, *.pem, *.key
  byte-list      a list of 64 numbers from 0 to 255
  encoded-key    a secret key in base58, base64 or hex; signatures pass
  pem-key        the header of a PEM private key
  named-secret   a value under a name such as SOLANA_PRIVATE_KEY or mnemonic

The exit code is 1 if anything is found.`,
		Example: `  buyer scan
  buyer scan --staged
  buyer scan --install-hook
  buyer scan evidence/ notes.md`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			switch {
			case len(paths) > 0 && (staged || install):
				return errors.New("--staged and --install-hook work on the repository you are in; leave out the paths")
			case install:
				return a.installHook(cmd.Context())
			}
			return a.scan(cmd.Context(), staged, paths)
		},
	}
	cmd.Flags().BoolVar(&staged, "staged", false, "scan what the next commit would hold")
	cmd.Flags().BoolVar(&install, "install-hook", false, "scan before every commit; an existing hook keeps running")
	cmd.MarkFlagsMutuallyExclusive("staged", "install-hook")
	return cmd
}

func (a group) scan(ctx context.Context, staged bool, paths []string) (err error) {
	var report wallet.ScanReport
	switch {
	case staged:
		report, err = wallet.ScanStaged(ctx, ".")
	case len(paths) > 0:
		report, err = wallet.ScanPaths(ctx, paths...)
	default:
		report, err = wallet.ScanHere(ctx)
	}
	if err != nil {
		return err
	}
	for _, f := range report.Findings {
		if f.Line == 0 {
			a.Out.Stepf(app.Bad, "NO", "%s: %s", text.Line(f.File), f.Rule)
		} else {
			a.Out.Stepf(app.Bad, "NO", "%s:%d: %s", text.Line(f.File), f.Line, f.Rule)
		}
	}
	if len(report.Findings) == 0 {
		a.Out.Stepf(app.Good, "ok", "no secret found; files read: %d", report.Files)
		return app.Document(a.Out, report)
	}
	a.Out.Linef("Move each secret out of the repository and stage the change. If one was ever pushed, make a new key and move its funds.")
	if err := app.Document(a.Out, report); err != nil {
		return err
	}
	return app.ExitNo
}

func (a group) installHook(ctx context.Context) error {
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	hook, err := wallet.InstallHook(ctx, ".", binary)
	if err != nil {
		return err
	}
	a.Out.Stepf(app.Good, "ok", "%s now scans each commit", hook.Path)
	if hook.Kept != "" {
		a.Out.Linef("Your earlier hook is now %s, and runs after the scan.", hook.Kept)
	}
	if hook.Python {
		a.Out.Stepf(app.Warn, "warn", "it also runs scan_secrets.py; delete that line if Python stops your commits")
	}
	return app.Document(a.Out, hook)
}
