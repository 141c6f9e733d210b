package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/approval"
	"github.com/pinbuy/pinbuy/internal/approval/desk"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/internal/ui"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
)

func init() { commands = append(commands, approveCommand) }

type approveOptions struct {
	deny, yes bool
}

func approveCommand(a *app) *cobra.Command {
	var o approveOptions
	cmd := &cobra.Command{
		Use:     "approve ID --keypair FILE",
		GroupID: groupAgents,
		Short:   "Review, approve or deny a purchase that awaits approval",
		Long: `Approve shows a purchase, asks, and signs what it showed as the reviewer or
approver that the key is in config.toml. An agent's purchase is named AGENT/ID.
It buys nothing: once every role has signed, run the request again under its id.
A denial is final for that id. It needs neither the wallet's key nor a node.

Exit codes: 0 recorded, 1 refused, 2 bad usage or not confirmed, 3 no server.`,
		Example: `  buyer approve order-1 --keypair reviewer.json
  buyer approve assistant/order-1 --keypair approver.json --deny`,
		Args:              oneArg("the purchase's id"),
		ValidArgsFunction: a.completeID,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.approve(cmd.Context(), args[0], o) },
	}
	f := cmd.Flags()
	f.BoolVar(&o.deny, "deny", false, "refuse the purchase for good")
	f.BoolVar(&o.yes, "yes", false, "sign without asking")
	return cmd
}

// A ballotBox shows subjects and takes votes.
type ballotBox interface {
	Docket(name string, key approval.Key) (desk.Docket, error)
	Decide(name string, v approval.Vote) (desk.Tally, error)
}

func (a *app) approve(ctx context.Context, name string, o approveOptions) error {
	if a.flags.Keypair == "" { // the configured key is the wallet's, which has no say
		return errors.New("name the reviewer's or approver's key with --keypair FILE")
	}
	settings, err := a.settings()
	if err != nil {
		return err
	}
	key, err := wallet.Load(settings.Keypair)
	if err != nil {
		return err
	}
	var box ballotBox = desk.New(settings)
	docket, err := box.Docket(name, approval.Address(key.Address()))
	if err != nil {
		return err
	}
	ballot, err := docket.Ballot(name, !o.deny)
	if err != nil {
		return err
	}
	a.printDocket(docket, !o.yes)
	if !o.yes {
		if err := a.confirm(fmt.Sprintf("Sign %q as %s?", ballot.Decision, ballot.Role)); err != nil {
			return err
		}
	}
	vote, err := ballot.Sign(key)
	if err != nil {
		return err
	}
	tally, err := box.Decide(name, vote)
	if err != nil {
		return err
	}
	a.out.Tonef(ui.Good, "Signed %q as %s; %s.", vote.Decision, vote.Role, tally.Detail)
	return ui.Document(a.out, tally)
}

// printDocket shows only what the subject's digest covers. Before a question it
// writes beside the question, so that no pipe or --json can hide it.
func (a *app) printDocket(d desk.Docket, asking bool) {
	line := a.out.Linef
	if asking {
		line = a.out.Notef
	}
	s := d.Subject
	total, _ := s.Pin.TotalRaw()
	line("%s, on %s", s.Request, s.Pin.Network)
	line("ask          %s", text.Quote(s.Pin.Ask))
	line("total        %s (%d raw)", pin.FormatAmount(total, s.Pin.Decimals), total)
	printPinFields(line, s.Pin)
	line("requester    %s", s.Requester)
	line("expires      %s", s.Expires.UTC().Format(time.RFC3339))
	line("subject      %s", d.Digest)
}
