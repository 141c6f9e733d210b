package stores

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/merchant"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// A draft is a store file with its plan.
type draft struct {
	merchant.Merchant
	settings config.Settings
	file     config.StoreFile
	plan     merchant.Plan
}

// draft reads the store file, and shows how the chain differs from it.
func (s *storeRun) draft(ctx context.Context) (d draft, err error) {
	if d.file, err = config.LoadStoreFile(s.path); errors.Is(err, fs.ErrNotExist) {
		return d, fmt.Errorf("there is no %s; write one with `buyer store init NAME`, or name it with --store-file", s.path)
	} else if err != nil {
		return d, err
	}
	if d.file, err = d.file.Publishable(); err != nil {
		return d, fmt.Errorf("%s cannot be published:\n%w", s.path, err)
	}
	m, opened, err := s.merchant(ctx)
	if err != nil {
		return d, err
	}
	d.Merchant, d.settings = m, opened.Settings
	if d.plan, err = d.Plan(ctx, d.file); err != nil {
		return d, err
	}
	if d.file.Channel == "" { // as it is when the key is misspelt
		s.Out.Notef(`warning: %s gives no "telegram_channel", so nobody is told of an order`, s.path)
	}
	for _, pair := range d.file.Clashes() {
		s.Out.Notef("warning: %s and %s differ only in letter case, and Gecko prepares both with the first one's mint; rename one",
			text.Quote(pair[0]), text.Quote(pair[1]))
	}
	s.Out.Linef("%s on %s, at %s", text.Quote(d.plan.Store), d.settings.Network, d.plan.Address)
	for _, c := range d.plan.Changes {
		prices := describePrices(c)
		if c.To != nil {
			prices += " (" + pin.Tokens(c.To.Raw, d.plan.Decimals[c.To.Mint]) + ")"
		}
		s.Out.Prosef(app.Plain, "  %-8s %s%s", c.Action, text.Quote(c.Name), prices)
	}
	if len(d.plan.Changes) == 0 {
		s.Out.Linef("Nothing to change.")
	} else {
		s.Out.Linef("changes: %d, transactions: %d, cost: %s SOL", len(d.plan.Changes), d.plan.Transactions, merchant.SOL(d.plan.Lamports))
	}
	return d, nil
}

func describePrices(c merchant.Change) string {
	switch {
	case c.To == nil:
		return ""
	case c.From == nil:
		return fmt.Sprintf(" at %d raw of %s", c.To.Raw, c.To.Mint)
	case c.From.Mint == c.To.Mint:
		return fmt.Sprintf(" from %d to %d raw of %s", c.From.Raw, c.To.Raw, c.To.Mint)
	}
	return fmt.Sprintf(" from %d raw of %s to %d raw of %s", c.From.Raw, c.From.Mint, c.To.Raw, c.To.Mint)
}

func (s *storeRun) plan(ctx context.Context) error {
	d, err := s.draft(ctx)
	if err != nil {
		return err
	}
	return app.Document(s.Out, d.plan)
}

func (s *storeRun) publish(ctx context.Context) error {
	d, err := s.draft(ctx)
	if err != nil {
		return err
	}
	if err := s.confirmRemovals(d); err != nil {
		return err
	}
	switch network := d.settings.Network; {
	case d.plan.Transactions == 0:
	case network == pin.Mainnet && !s.yes:
		err = s.Confirm(fmt.Sprintf("Spend %s real SOL on %s?", merchant.SOL(d.plan.Lamports), app.Count(len(d.plan.Changes), "change")))
	case network == pin.Sandbox:
		err = d.Airdrop(ctx, solana.LAMPORTS_PER_SOL)
	}
	if err != nil {
		return err
	}
	defer s.Out.Heartbeat()()
	signatures, err := d.Publish(ctx, d.file, d.plan, func(n int) { s.Out.Notef("sending transaction %d of %d", n, d.plan.Transactions) })
	if err != nil {
		return err
	}
	s.Out.Stepf(app.Good, "ok", "read back: the store matches %s", s.path)
	if d.settings.Network != pin.Sandbox {
		if err := config.SetStoreAddress(s.path, d.plan.Address); err != nil {
			return fmt.Errorf("the store is published, but: %w", err)
		}
	}
	s.Out.Linef("See it with `%s`.", d.settings.NodeCommand(d.settings.Network, "menu --store "+d.plan.Store))
	return app.Document(s.Out, struct {
		merchant.Plan
		Signatures []solana.Signature `json:"signatures"`
	}{d.plan, signatures})
}

// confirmRemovals asks a person before products leave the menu. A script has
// nobody to ask, and means what its file says.
func (s *storeRun) confirmRemovals(d draft) error {
	removed := d.plan.Removed()
	if len(removed) == 0 || s.yes || !s.Attended() {
		return nil
	}
	for i, name := range removed {
		removed[i] = text.Quote(name)
	}
	fresh := *s
	if config.StoreFileVacant(s.path, d.plan.Store) != nil { // init would not replace it
		fresh.path = "live.json"
	}
	s.Out.Notef("%s lacks %s. To keep the live menu, start from it with `%s`.",
		s.path, strings.Join(removed, ", "), fresh.command(d.settings.Network, "store init "+d.plan.Store+" --from-chain"))
	return s.Confirm(fmt.Sprintf("Remove %s from %s on %s?", app.Count(len(removed), "product"), text.Quote(d.plan.Store), d.settings.Network))
}
