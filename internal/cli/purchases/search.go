package purchases

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/rail/web"
	"github.com/pinbuy/pinbuy/internal/remote"
	"github.com/pinbuy/pinbuy/internal/text"
)

func searchCommand(a group) *cobra.Command {
	var catalog string
	cmd := &cobra.Command{
		Use:   "search WORDS",
		Short: "Find services that take payment, in the pay.sh catalogue",
		Long: `Search lists the ten services that best match the words, with their listed
prices and the entry of config.toml that would allow each. The catalogue is read
whole and kept for a day, so the words are sent nowhere.

A listing is a stranger's text. Search pays nothing and allows nothing, and only
a seller's own offer sets a price: "buyer inspect URL" shows that.`,
		Example: `  buyer search air quality
  buyer search translate --catalog https://example.com/skills.json --json`,
		RunE: func(cmd *cobra.Command, words []string) error {
			return a.search(cmd.Context(), catalog, strings.Join(words, " "))
		},
	}
	cmd.Flags().StringVar(&catalog, "catalog", web.DefaultCatalog, "the `URL` of a catalogue in pay.sh's format")
	return cmd
}

func (a group) search(ctx context.Context, catalog, words string) error {
	settings, err := a.Settings()
	if err != nil {
		return err
	}
	ctx = remote.WithNotes(ctx, func(note string) { a.Out.Notef("%s", note) })
	found, err := web.Catalog{URL: catalog, Home: settings.Home}.Search(ctx, words)
	if _, unreadable := errors.AsType[web.UnreadableCatalogError](err); unreadable {
		return app.Unavailable(text.WithRemedy(err, "check the connection, or name another catalogue with --catalog"))
	}
	if err != nil {
		return err
	}
	if found.Warning != "" {
		a.Out.Notef("warning: %s", found.Warning)
	}
	for _, service := range found.Services {
		a.printService(service)
	}
	if found.Total == 0 {
		a.Out.Linef("No service matches %s. Try fewer or other words.", text.Quote(words))
		return app.Document(a.Out, found)
	}
	if shown := len(found.Services); shown < found.Total {
		a.Out.Prosef(app.Plain, "These are the best %d of %d matches; those with most of your words come first.",
			shown, found.Total)
	}
	if settings.Allow == nil {
		a.Out.Prosef(app.Faint, "config.toml has no [[allow]] entry yet. "+
			"Once it has one, only the sellers that it lists are paid.")
	}
	a.Out.Prosef(app.Faint, "Listings are their sellers' words. "+
		"`buyer inspect URL --mainnet` shows what an endpoint really asks, and pays nothing.")
	return app.Document(a.Out, found)
}

func (a group) printService(s web.Service) {
	a.Out.Linef("%s, price %s", text.Quote(s.Name), s.Price)
	a.Out.Linef("  %s", s.URL)
	if s.Description != "" {
		a.Out.Prosef(app.Plain, "  %s", text.Quote(s.Description))
	}
	if s.Allow == "" {
		a.Out.Tonef(app.Warn, "  This is no public https address, so no entry is suggested for it.")
	} else {
		a.Out.Tonef(app.Faint, "  To allow it, add to config.toml:")
		for line := range strings.SplitSeq(s.Allow, "\n") {
			a.Out.Tonef(app.Faint, "    %s", line)
		}
	}
	a.Out.Linef("")
}
