package agents

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/httpsig"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/roles"
	"github.com/pinbuy/pinbuy/internal/server"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
)

type approveOptions struct {
	deny, yes bool
	url       string
}

func approveCommand(a group) *cobra.Command {
	var o approveOptions
	cmd := &cobra.Command{
		Use:   "approve ID",
		Short: "Review, approve or deny a purchase that awaits approval",
		Long: `Approve shows a purchase, asks, and signs what it showed as the reviewer or
approver that the key is in config.toml. An agent's purchase is named AGENT/ID.
It buys nothing: once every role has signed, run the request again under its id.
A denial is final for that id. It needs neither the wallet's key nor a node.

The key is the one that "buyer approvals setup" made, unless --keypair or
--signer names another. For a URL, the query and the body are shown too.

Exit codes: 0 recorded, 1 refused, 2 bad usage or not confirmed, 3 no server.`,
		Example: `  buyer approve assistant/order-1
  buyer approve assistant/order-1 --deny
  buyer approve order-1 --keypair reviewer.json
  buyer approve assistant/order-1 --keypair approver.json --url https://buyer.example`,
		Args:              app.OneArg("the purchase's id"),
		ValidArgsFunction: a.CompleteID,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.approve(cmd.Context(), args[0], o) },
	}
	a.AddFullFlag(cmd)
	f := cmd.Flags()
	f.BoolVar(&o.deny, "deny", false, "refuse the purchase for good")
	f.BoolVarP(&o.yes, "yes", "y", false, "sign without asking")
	f.StringVar(&o.url, "url", "", "the `origin` of the buyer serve that holds the purchase (default: this home holds it)")
	return cmd
}

// A ballotBox shows one key a request's subject, and takes its vote.
type ballotBox struct {
	question func() (policy.Question, error)
	decide   func(policy.Vote) (policy.Tally, error)
}

func localBox(d *policy.Desk, name string, key wallet.Key) ballotBox {
	return ballotBox{
		func() (policy.Question, error) { return d.Question(name, roles.KeyAt(key.Address())) },
		func(v policy.Vote) (policy.Tally, error) { return d.Decide(name, v) },
	}
}

// voterKey loads the key that the flags name, or else the home's approver. The
// configured key is the wallet's, which may not vote.
func (a group) voterKey(home string) (wallet.Key, error) {
	if a.NamesKey() {
		return a.NamedKey()
	}
	key, err := wallet.Load(config.ApproverKeyPath(home))
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("name the reviewer's or approver's key with --keypair FILE")
	}
	return key, err
}

func (a group) voterClient(origin string, key wallet.Key) (*server.Client, error) {
	signer, err := httpsig.NewSolanaSigner(key, pin.Sandbox) // a server trusts a role's key on every network
	if err != nil {
		return nil, err
	}
	a.Out.Notef("Asking the server as %s", key)
	return server.NewClient(origin, signer)
}

func (a group) remoteBox(ctx context.Context, origin, name string, key wallet.Key) (ballotBox, error) {
	client, err := a.voterClient(origin, key)
	if err != nil {
		return ballotBox{}, err
	}
	return ballotBox{
		func() (policy.Question, error) {
			return askServer(ctx, func(ctx context.Context) (policy.Question, error) { return client.Question(ctx, name) })
		},
		func(v policy.Vote) (policy.Tally, error) {
			return askServer(ctx, func(ctx context.Context) (policy.Tally, error) { return client.Decide(ctx, name, v) })
		},
	}, nil
}

// askServer times one call, and so leaves out the time a person takes to decide.
func askServer[T any](ctx context.Context, call func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	answer, err := call(ctx)
	if errors.Is(err, server.ErrNoAnswer) {
		err = app.Unavailable(fmt.Errorf("%w; it is safe to run this again", err))
	}
	return answer, err
}

func (a group) approve(ctx context.Context, name string, o approveOptions) error {
	settings, err := a.Settings()
	if err != nil {
		return err
	}
	key, err := a.voterKey(settings.Home)
	if err != nil {
		return err
	}
	box := localBox(policy.NewDesk(settings), name, key)
	if o.url != "" {
		box, err = a.remoteBox(ctx, o.url, name, key)
		if err != nil {
			return err
		}
	}
	question, err := box.question()
	if err != nil {
		return err
	}
	ballot, err := question.Ballot(name, !o.deny)
	if err != nil {
		return err
	}
	a.printQuestion(question, !o.yes)
	verb, done := "Approve", "Approved"
	if o.deny {
		verb, done = "Deny", "Denied"
	}
	if !o.yes {
		if err := a.Confirm(fmt.Sprintf("%s it as %s?", verb, ballot.Role)); err != nil {
			return err
		}
	}
	vote, err := ballot.Sign(key)
	if err != nil {
		return err
	}
	tally, err := box.decide(vote)
	if err != nil {
		return err
	}
	a.Out.Tonef(app.Good, "%s as %s; %s.", done, vote.Role, tally.Detail)
	return app.Document(a.Out, tally)
}

// printQuestion shows only what the subject's digest covers. Before a prompt it
// writes beside the prompt, so that no pipe or --json can hide it.
func (a group) printQuestion(q policy.Question, asking bool) {
	line := a.Out.Linef
	if asking {
		line = a.Out.Notef
	}
	s := q.Subject
	total, _ := s.Pin.TotalRaw()
	asker := "the operator"
	if agent := payment.ParseKey(s.Request).Agent; agent != "" {
		asker = "the agent " + agent
	}
	line("%s: %s asks to pay %s to %s, on %s",
		s.Request, asker, pin.TokensAndRaw(total, s.Pin.Decimals), s.Pin.Store, s.Pin.Network)
	line("ask          %s", text.Quote(s.Pin.Ask))
	if q.Content != nil {
		a.printContent(line, "query", q.Content.Query)
		a.printContent(line, "body", string(q.Content.Body))
	}
	line("total        %s", pin.TokensAndRaw(total, s.Pin.Decimals))
	app.PrintPinFields(line, s.Pin)
	line("requester    %s", s.Requester)
	line("expires      %s", s.Expires.UTC().Format(time.RFC3339))
	line("subject      %s", q.Digest)
}

// printContent shows a requester's text in rows behind a bar, so that none of it
// can pass for a line of ours. The printer escapes whatever could drive a terminal.
func (a group) printContent(line func(format string, args ...any), label, content string) {
	const rowLength, usualRows = 64, 40
	rows := 0
	for rest := content; rest != ""; rows++ {
		if rows == usualRows && !a.Full {
			line("%-12s %d more bytes are NOT shown; --full shows them", "", len(rest))
			return
		}
		end := 0
		for runes := 0; runes < rowLength && end < len(rest) && !strings.HasSuffix(rest[:end], "\n"); runes++ {
			_, size := utf8.DecodeRuneInString(rest[end:])
			end += size
		}
		line("%-10s | %s", label, strings.TrimSuffix(rest[:end], "\n"))
		rest, label = rest[end:], ""
	}
}
