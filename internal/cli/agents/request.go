package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/httpsig"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/server"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/internal/wallet"
)

type requestOptions struct {
	order      server.PurchaseRequest
	table      uint8
	url        string
	status     string
	ethKey     string
	chainID    uint64
	printKeyID bool
	timeout    time.Duration
}

func requestCommand(a group) *cobra.Command {
	var o requestOptions
	cmd := &cobra.Command{
		Use:   "request ASK",
		Short: "Ask a `buyer serve` for a purchase, as a trusted agent",
		Long: `Request signs an order with an agent's identity key and sends it to a server,
which pays from its own wallet. The identity key needs no funds. It is a Solana
key (--keypair, for the network that the flags name) or an Ethereum one
(--eth-key). The server's operator lists its keyid as an [[agent]].

Exit codes are those of "buyer buy". After 4, repeat the command with the same --id.`,
		Example: `  buyer request --print-keyid --keypair agent.json
  buyer request "one espresso" --id order-1 --url http://127.0.0.1:8128 --keypair agent.json
  buyer request --status order-1 --url https://buyer.example --eth-key agent.hex`,
		Args: func(cmd *cobra.Command, args []string) error {
			if o.printKeyID || o.status != "" {
				return cobra.ExactArgs(0)(cmd, args)
			}
			return app.OneArg(`the request in quotes, such as "one espresso"`)(cmd, args)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.order.Ask = new(strings.Join(args, " "))
			if cmd.Flags().Changed("table") {
				o.order.Table = &o.table
			}
			return a.request(cmd.Context(), o)
		},
	}
	f := cmd.Flags()
	f.StringVar(&o.url, "url", "", "the server's `origin`, such as https://buyer.example")
	f.Func("id", "a `key` that names this request, so that a retry cannot pay twice (default: a new one)", func(s string) error {
		o.order.ID = s
		if s == "" {
			return app.ErrEmpty
		}
		return nil
	})
	f.StringVar(&o.order.Store, "store", "", "the store's `name` (default: the server's)")
	f.Func("budget-raw", "the most to pay, in `units` of the mint's smallest size; it can only lower the server's cap", app.OneLimit(app.SetNumber(&o.order.BudgetRaw)))
	app.MovesMoney(cmd)
	a.AddFullFlag(cmd)
	app.AddTableFlag(cmd, &o.table)
	f.StringVar(&o.status, "status", "", "show how the request with this `id` stands, and buy nothing")
	f.StringVar(&o.ethKey, "eth-key", "", "sign with the Ethereum key in this `file`, 64 hex digits")
	app.MarkPath(f, "eth-key")
	f.Uint64Var(&o.chainID, "chain-id", 1, "the Ethereum chain `id` in the keyid")
	f.BoolVar(&o.printKeyID, "print-keyid", false, "print the keyid that the server must trust, and send nothing")
	f.DurationVar(&o.timeout, "timeout", 2*time.Minute, "how long to wait for the answer")
	cmd.MarkFlagsMutuallyExclusive("status", "print-keyid", "id")
	cmd.MarkFlagsOneRequired("url", "print-keyid")
	return cmd
}

// identity loads the key that signs requests. It never falls back on the
// configured wallet, whose key an agent should not hold.
func (a group) identity(ethKey string, chainID uint64) (*httpsig.Signer, error) {
	if (ethKey != "") == a.NamesKey() {
		return nil, errors.New("name one identity key, with --keypair, --signer or --eth-key; `buyer wallet new --keypair FILE` makes one")
	}
	if ethKey != "" {
		secret, err := wallet.ReadSecret(ethKey)
		if err != nil {
			return nil, err
		}
		signer, err := httpsig.NewEthereumSigner(string(secret), chainID)
		if err != nil {
			return nil, fmt.Errorf("cannot sign with %s: %w", ethKey, err)
		}
		return signer, nil
	}
	settings, err := a.Settings()
	if err != nil {
		return nil, err
	}
	key, err := a.NamedKey()
	if err != nil {
		return nil, err
	}
	return httpsig.NewSolanaSigner(key, settings.Network)
}

func (a group) request(ctx context.Context, o requestOptions) error {
	signer, err := a.identity(o.ethKey, o.chainID)
	if err != nil {
		return err
	}
	if o.printKeyID {
		a.Out.Linef("%s", signer.KeyID())
		return app.Document(a.Out, map[string]httpsig.KeyID{"keyid": signer.KeyID()})
	}
	client, err := server.NewClient(o.url, signer)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, o.timeout)
	defer cancel()
	id := cmp.Or(o.status, o.order.ID, payment.NewID())
	a.Out.Notef("Asking as %s, under the id %s", signer.KeyID(), text.Quote(id))
	var outcome server.Answer
	o.order.ID = id
	if o.status == "" {
		outcome, err = client.Buy(ctx, o.order)
	} else {
		outcome, err = client.Purchase(ctx, id)
	}
	if err == nil && !answers(outcome.Outcome, id) {
		err = fmt.Errorf("%w: the answer is not this request's; check that --url names a `buyer serve`", server.ErrNoAnswer)
	}
	if errors.Is(err, server.ErrNoAnswer) {
		outcome = server.AnswerOf(buyer.Outcome{ID: id, Ask: *o.order.Ask, Kind: buyer.Pending, Detail: err.Error()})
	} else if err != nil {
		return err
	}
	a.printAnswer(outcome)
	return cmp.Or(app.Document(a.Out, outcome), app.ExitOf(outcome.Kind))
}

// answers reports whether a server's outcome is about id, and has what its kind promises.
func answers(o buyer.Outcome, id string) bool {
	return o.ID == id && (o.Kind != buyer.Landed || o.Pin != nil && o.Receipt != nil)
}

func (a group) printAnswer(p server.Answer) {
	o := p.Outcome
	a.PrintSteps(o)
	// The usual remedies are commands that only the server's operator can run.
	switch o.Kind {
	case buyer.Pending:
		a.Out.Tonef(app.Warn, "Pending: %s", cmp.Or(o.Detail, "it has not settled yet"))
		a.Out.Linef("It may have landed or may still land. Do not ask anew: repeat the same request with --id %s.", o.ID)
	case buyer.Unavailable:
		a.Out.Tonef(app.Warn, "Unavailable: %s", o.Detail)
		a.Out.Linef("Nothing was signed. Repeat the request with --id %s, or tell the server's operator.", o.ID)
	case buyer.AwaitingApproval:
		if p.Approved {
			a.Out.Tonef(app.Good, "Approved: %s", o.Detail)
			a.Out.Linef("Nothing is paid yet. To pay, repeat the request with --id %s.", o.ID)
			break
		}
		a.Out.Tonef(app.Warn, "Awaiting approval: %s", o.Detail)
		a.Out.Linef("Nothing was signed. Its reviewers know it as %s; once all have signed, repeat the request with --id %s.", o.Name(), o.ID)
	default:
		if o.Stored {
			a.Out.Linef("An earlier request made this purchase; nothing new was signed.")
		}
		a.PrintVerdict(o)
		a.PrintEarlier(p)
	}
}
