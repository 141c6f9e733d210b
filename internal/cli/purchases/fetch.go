package purchases

import (
	"context"
	"errors"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/config"
)

type fetchOptions struct {
	config  buyer.Config
	request buyer.FetchRequest
	curl    curlLine

	output             string
	include            bool
	fail, failWithBody bool
}

func fetchCommand(a group) *cobra.Command {
	var o fetchOptions
	cmd := &cobra.Command{
		Use:   "fetch URL",
		Short: "Get a URL, and pay for it if its seller asks by x402 or MPP",
		Long: `Fetch is a small curl that can pay. If the seller answers 402, it pins the
offer, builds and checks the transfer, saves the signed payment, asks again with
it, and writes a receipt from the chain. It shows a redirect's address. With -L
it follows that too, and pays nothing there.

The body goes to standard output as it arrives, or to --output, and all else to
standard error. With --json and no --output, the answer is in the document as
response. It takes curl's everyday flags for headers and data, so a line from an
API's page or from "Copy as cURL" works with "buyer fetch" in place of "curl".

Give the request an --id and repeat that on every retry: it pays at most once,
and returns the stored answer. The query, headers and data are never recorded.

Exit codes: 0 landed, delivered, free or checked, 1 refused, 2 bad usage,
3 unavailable, 4 pending (repeat the command, or run "buyer resume"),
5 failed or expired, 7 awaiting approval, 8 paid but not delivered whole.`,
		Example: `  buyer fetch http://sandbox.invalid/v2 --id first
  buyer fetch http://sandbox.invalid/v2 -i --no-wait
  buyer fetch https://api.example/report --devnet --budget 0.05 -o report.pdf
  buyer fetch https://api.example/ask --devnet -H @headers.txt -d @question.json
  buyer fetch https://api.example/report --devnet --pay-to ADDRESS --dry-run`,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.fetch(cmd.Context(), o) },
	}
	a.addURLFlags(cmd, &o)
	addRetryFlags(cmd, &o.request.ID, &o.request.DryRun)
	f := cmd.Flags()
	f.Lookup("timeout").Usage = "how long to wait in all, such as 30s (default 4m)"
	f.StringVarP(&o.output, "output", "o", "", "write the body to this `file`")
	app.MarkPath(f, "output")
	f.BoolVarP(&o.include, "include", "i", false, "write the status and headers before the body, whatever the status")
	f.Lookup("location").Hidden = false
	f.BoolVar(&o.request.NoWait, "no-wait", false, "end once the answer is stored; \"buyer resume\" writes the receipt")
	f.BoolVarP(&o.fail, "fail", "f", false, "exit 1, with no body, if a free answer's status is 400 or more")
	f.BoolVar(&o.failWithBody, "fail-with-body", false, "as --fail, with the body")
	f.Func("max-filesize", "the most `bytes` of a body to read and keep (default 33554432)", func(s string) error {
		size, err := app.WholeNumber(s, 31)
		if err != nil {
			return err
		}
		if size == 0 {
			return errors.New("a body must have a limit, of at least 1")
		}
		o.request.MaxBodyBytes = int64(size) //nolint:gosec // it has 31 bits
		return nil
	})
	return cmd
}

// addURLFlags gives a command what fetch and inspect share: the request, and how it may be paid.
func (a group) addURLFlags(cmd *cobra.Command, o *fetchOptions) {
	a.addTransferFlags(cmd, &o.config)
	o.curl.addTo(cmd, &o.config.Timeout, &a.Out.JSON)
	f := cmd.Flags()
	_ = f.MarkHidden("priority-fee") // the seller mostly pays the fee
	f.Func("pay-to", "the only wallet `address` that may be paid", func(s string) error {
		return (*config.Address)(&o.request.PayTo).UnmarshalText([]byte(s))
	})
}

func (a group) fetch(ctx context.Context, o fetchOptions) error {
	if err := o.curl.fill(&o.request, a.In); err != nil {
		return err
	}
	out, err := a.newAnswerWriter(o)
	if err != nil {
		return err
	}
	b, err := a.Open(o.config)
	if err != nil {
		return err
	}
	stopHeartbeat := func() {}
	if !o.curl.silent {
		o.request.Progress = a.Progress()
		stopHeartbeat = a.Out.Heartbeat()
	}
	outcome, err := out.follow(ctx, b, o.request)
	stopHeartbeat()
	if err != nil {
		return err
	}

	ended := app.ExitOf(outcome.Kind)
	failed := (o.fail || o.failWithBody) && outcome.Kind == buyer.Free && outcome.Response.Status >= http.StatusBadRequest
	if !o.curl.silent || ended != nil || failed || a.Out.JSON {
		ended = a.Conclude(outcome, o.config.Out)
	}
	switch {
	case out.missed != "":
		a.Out.Notef("The goods did not come from the seller's address: %s. "+
			"To ask there again, repeat the command with --id %s.", out.missed, outcome.ID)
		return undelivered(ended)
	case out.unwritten != nil && outcome.Sent:
		a.Out.Notef("The body was not written (%v). It is stored: repeat the command with --id %s.", out.unwritten, outcome.ID)
		return undelivered(ended)
	case out.unwritten != nil:
		return out.unwritten
	case failed:
		return app.ExitNo
	default:
		return ended
	}
}

// undelivered keeps a command whose goods did not reach the user from ending well.
func undelivered(ended error) error {
	if ended == nil {
		return app.ExitUndelivered
	}
	return ended
}
