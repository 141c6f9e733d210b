package purchases

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/config"
)

// fetchTimeout is longer than a purchase's: a seller works, and then waits for
// its facilitator, before it answers.
const fetchTimeout = 4 * time.Minute

type fetchOptions struct {
	config  buyer.Config
	request buyer.FetchRequest
	headers []string
	data    []string
	output  string
}

func fetchCommand(a group) *cobra.Command {
	var o fetchOptions
	cmd := &cobra.Command{
		Use:   "fetch URL",
		Short: "Get a URL, and pay for it if its seller asks by x402",
		Long: `Fetch is a small curl that can pay. If the seller answers 402, it pins the
offer, builds and checks the transfer, saves the signed payment, asks again with
it, and writes a receipt from the chain. It follows no redirect.

The body goes to standard output or --output, and all else to standard error.
With --json and no --output, the body is in the document as response.body.

Give the request an --id and repeat that on every retry: it pays at most once,
and returns the stored body. The query, headers and data are never recorded.

Exit codes: 0 landed, free or checked, 1 refused, 2 bad usage, 3 unavailable,
4 pending (repeat the command, or run "buyer resume"), 5 failed or expired,
7 awaiting approval, 8 paid but not delivered.`,
		Example: `  buyer fetch http://sandbox.invalid/v2 --id first
  buyer fetch https://api.example/report --devnet --budget 0.05 -o report.pdf
  buyer fetch https://api.example/ask --devnet -H @headers.txt -d @question.json
  buyer fetch https://api.example/report --devnet --pay-to ADDRESS --dry-run`,
		Args:              app.OneArg("the URL in quotes"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.request.URL = args[0]
			return a.fetch(cmd.Context(), o)
		},
	}
	a.addTransferFlags(cmd, &o.config)
	addRetryFlags(cmd, &o.request.ID, &o.request.DryRun)
	f := cmd.Flags()
	_ = f.MarkHidden("priority-fee") // the seller pays the fee
	f.Lookup("timeout").Usage = "how long to wait in all, such as 30s (default 4m)"
	f.StringVarP(&o.request.Method, "method", "X", "", "the HTTP `method` (default GET, or POST with --data)")
	f.StringArrayVarP(&o.headers, "header", "H", nil, "a `header` as \"Name: value\", or @FILE with one on each line; may repeat")
	f.StringArrayVarP(&o.data, "data", "d", nil, "the request's `body`, or @FILE for a file's exact bytes, or @- for standard input")
	f.StringVarP(&o.output, "output", "o", "", "write the body to this `file`")
	f.Func("pay-to", "the only wallet `address` that may be paid", func(s string) error {
		return (*config.Address)(&o.request.PayTo).UnmarshalText([]byte(s))
	})
	f.Func("max-filesize", "the most `bytes` of a body to read and keep (default 33554432)", func(s string) error {
		size, err := app.WholeNumber(s, 31)
		if o.request.MaxBodyBytes = int64(size); err == nil && size == 0 { //nolint:gosec // it has 31 bits
			return errors.New("a body must have a limit, of at least 1")
		}
		return err
	})
	f.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		others := map[string]string{"request": "method", "data-binary": "data", "body": "data"}
		return pflag.NormalizedName(cmp.Or(others[name], name))
	})
	return cmd
}

func (a group) fetch(ctx context.Context, o fetchOptions) error {
	if err := a.readRequest(&o); err != nil {
		return err
	}
	write, err := a.bodyWriter(o.output)
	if err != nil {
		return err
	}
	o.config.Timeout = cmp.Or(o.config.Timeout, fetchTimeout)
	b, err := a.Open(o.config)
	if err != nil {
		return err
	}
	var unwritten error
	if o.request.Progress = a.Progress(); write != nil {
		o.request.OnResponse = func(r buyer.Response) { unwritten = write(r.Body) }
	}
	stop := a.Out.Heartbeat()
	outcome, err := b.Fetch(ctx, o.request)
	if stop(); err != nil {
		return err
	}
	if write != nil && outcome.Response != nil {
		outcome.Response.Body = nil // it has gone elsewhere than into the document
	}
	ended := a.Conclude(outcome, o.config.Out)
	switch {
	case unwritten == nil:
		return ended
	case outcome.Kind == buyer.Free:
		return unwritten
	default:
		a.Out.Notef("The body was not written (%v). It is stored: repeat the command with --id %s.", unwritten, outcome.ID)
		return cmp.Or(ended, error(app.ExitUndelivered))
	}
}
