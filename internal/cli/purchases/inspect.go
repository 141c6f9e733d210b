package purchases

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

func inspectCommand(a group) *cobra.Command {
	var o fetchOptions
	cmd := &cobra.Command{
		Use:   "inspect URL",
		Short: "Show what a URL costs, and whether it could be paid",
		Long: `Inspect makes a request without paying, and lists the seller's offers: what each
costs, whether "buyer fetch" could pay it now, and why not. It quotes the seller's
description of the URL and of the input that it takes. It signs and records nothing.

It takes the same flags for the request as fetch. The seller does get the request,
and one that asks for no payment carries it out.

Exit codes: 0 payable or free, 1 not payable, 2 bad usage, 3 unavailable.`,
		Example: `  buyer inspect http://sandbox.invalid/v2
  buyer inspect https://api.example/ask --devnet -X POST --budget 0.05 --json`,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.inspect(cmd.Context(), o) },
	}
	a.addURLFlags(cmd, &o)
	for _, name := range []string{"out", "witness-rpc", "full", "silent"} {
		_ = cmd.Flags().MarkHidden(name)
	}
	return cmd
}

func (a group) inspect(ctx context.Context, o fetchOptions) error {
	if err := o.curl.fill(&o.request, a.In); err != nil {
		return err
	}
	b, err := a.Open(o.config)
	if err != nil {
		return err
	}
	stop := a.Out.Heartbeat()
	found, err := b.Inspect(ctx, o.request)
	stop()
	if err != nil {
		return err
	}
	a.printInspection(found)
	if o.curl.location && found.Status/100 == 3 {
		a.Out.Notef("-L does nothing here, since no payment follows a redirect.")
	}
	if err := app.Document(a.Out, found); err != nil {
		return err
	}
	if found.Status == http.StatusPaymentRequired && !found.Payable() {
		return app.ExitNo
	}
	return nil
}

func (a group) printInspection(found buyer.Inspection) {
	switch {
	case found.Status >= http.StatusMultipleChoices && found.Status != http.StatusPaymentRequired:
		a.Out.Prosef(app.Warn, "The seller answered %d %s, and asked for no payment. It may name its price for another "+
			"method (-X POST), with a body (-d), or at another address.", found.Status, http.StatusText(found.Status))
	case found.Status != http.StatusPaymentRequired:
		a.Out.Prosef(app.Good, "Free: the seller answered %d, and asked for no payment.", found.Status)
	case len(found.Offers) == 0:
		a.Out.Prosef(app.Plain, "The seller answered 402 with nothing to pay. %s", found.Reason)
	}
	for _, offer := range found.Offers {
		if offer.Payable {
			a.Out.Stepf(app.Good, "ok", "%s", describeOffer(offer))
			continue
		}
		a.Out.Stepf(app.Bad, "NO", "%s", describeOffer(offer))
		a.Out.Stepf(app.Plain, "", "%s", text.Join(offer.Reason, offer.Remedy))
	}
	if found.Description != "" {
		a.Out.Prosef(app.Plain, "The seller's description: %q", found.Description)
	}
	a.quoteJSON("The seller's input", found.Input)
	a.quoteJSON("Its schema", found.InputSchema)
	if found.Payable() {
		a.Out.Prosef(app.Good, "Payable: `buyer fetch` with the same flags would pay the cheapest that is ok. Nothing was signed.")
	} else if len(found.Offers) > 0 {
		a.Out.Prosef(app.Plain, "Not payable. Nothing was signed.")
	}
}

func describeOffer(o buyer.Offer) string {
	price := fmt.Sprintf("%d raw", o.PriceRaw)
	if o.Decimals != nil {
		price = pin.TokensAndRaw(o.PriceRaw, *o.Decimals)
	}
	if o.Mint == nil || o.Payee == nil {
		return fmt.Sprintf("%s by %s", price, o.Protocol)
	}
	parts := []string{fmt.Sprintf("%s by %s, in mint %s, to %s", price, o.Protocol, o.Mint, o.Payee)}
	for _, split := range o.Splits {
		parts = append(parts, fmt.Sprintf("%d raw of it is split off to %s", split.AmountRaw, split.Payee))
	}
	return strings.Join(parts, "; ")
}

func (a group) quoteJSON(what string, document json.RawMessage) {
	var compact bytes.Buffer
	if json.Compact(&compact, document) == nil && compact.String() != "null" {
		a.Out.Prosef(app.Plain, "%s, as JSON: %s", what, compact.String())
	}
}
