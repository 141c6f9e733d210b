package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pinbuy/pinbuy/internal/gecko"
)

func (e *exam) gecko(ctx context.Context) Check {
	detail, err := e.askGecko(ctx)
	switch {
	case err == nil:
		return Check{"gecko", OK, detail, ""}
	case e.Local && !e.Relay:
		return Check{"gecko", Warning, err.Error(), "nothing, while preparer is local"}
	}
	suspect := "--gecko"
	if errors.Is(err, gecko.ErrKey) {
		suspect = gecko.KeyVariable
	}
	return Check{"gecko", Failed, err.Error(), "check " + suspect + ", or do without Gecko: " + e.command(`buy "one espresso" --preparer local`)}
}

// askGecko lists the tools, and runs the one that prepares nothing.
func (e *exam) askGecko(ctx context.Context) (string, error) {
	client, err := e.opened.Gecko()
	if err != nil {
		return "", err
	}
	served, err := client.Tools(ctx)
	if err != nil {
		return "", err
	}
	needed := []gecko.Tool{gecko.ListStores, gecko.PreparePurchase}
	if e.Relay {
		needed = append(needed, gecko.VerifySigned, gecko.SubmitTransaction)
	}
	if missing := slices.DeleteFunc(needed, func(t gecko.Tool) bool { return slices.Contains(served, t) }); len(missing) > 0 {
		return "", fmt.Errorf("an MCP server answers, but lacks the tools %v; Gecko's are at /orquestra/mcp", missing)
	}
	listing, err := client.Stores(ctx, e.Store)
	if err != nil {
		return "", err
	}
	detail := "answers, and has the tools needed; no key was sent"
	if client.SendsKey() {
		detail = "answers, and has the tools needed; " + gecko.KeyVariable + " was sent"
	}
	if _, listed := listing.Store(e.Store); !listed && !listing.Truncated {
		detail += "; it does not list the store yet"
	}
	return detail, nil
}
