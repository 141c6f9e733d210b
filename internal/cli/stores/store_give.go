package stores

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/gagliardetto/solana-go"
	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

// defaultGift is in whole tokens, and is what the class faucet gives of its own.
const defaultGift = "20"

func (s *storeRun) giveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "give ADDRESS [AMOUNT]",
		Short: "Give a classmate some of your own test token, to try your store with",
		Long: `Give mints your own token to a classmate's wallet, so that they can buy at your
store or run "buyer smoke --store" on it. AMOUNT is in whole tokens, such as 2.5,
and is ` + defaultGift + ` unless you name one. Each run gives that much again.

The owner's key pays the fee and, the first time, about 0.002 SOL for their
token account. Your own balance of the token is untouched. It never runs on
mainnet. On the sandbox, stores sell for the class token, so that is given.`,
		Example: `  buyer store give 7fP4tXnQhbX64Zaz3CgdsJsC3ZrM4qZcpNAADwYG11Na --devnet
  buyer store give 7fP4tXnQhbX64Zaz3CgdsJsC3ZrM4qZcpNAADwYG11Na 5 --devnet`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 || len(args) > 2 {
				return errors.New("give your classmate's wallet address and, if you like, an amount")
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			to, err := text.Address(strings.TrimSpace(args[0]))
			if err != nil {
				return fmt.Errorf("the wallet's address: %w; `buyer wallet show --devnet` prints your classmate's", err)
			}
			amount := defaultGift
			if len(args) == 2 {
				amount = args[1]
			}
			return app.NodeFault(s.give(cmd.Context(), to, amount))
		},
	}
}

func (s *storeRun) give(ctx context.Context, to solana.PublicKey, amount string) error {
	settings, err := s.Settings()
	if err != nil {
		return err
	}
	if settings.Network == pin.Mainnet {
		return errors.New("only test tokens are given away, so this never runs on mainnet; use --devnet")
	}
	defer s.Out.Heartbeat()()
	m, _, err := s.merchant(ctx)
	if err != nil {
		return err
	}
	if settings.Network == pin.Sandbox {
		if m.OwnMint == program.ClassMint {
			m.Owner = wallet.FromPrivate(sandbox.IssuerKey()).Manager()
		}
		if err := m.Airdrop(ctx, solana.LAMPORTS_PER_SOL); err != nil {
			return err
		}
	}
	gift, err := m.Give(ctx, to, amount)
	if err != nil {
		return err
	}
	source := receipt.Source(settings.Network)
	s.Out.Stepf(app.Good, "ok", "gave %s on %s", pin.TokensAndRaw(gift.AmountRaw, gift.Decimals), source.Place())
	s.Out.Linef("     to   %s", gift.To)
	s.Out.Linef("     mint %s", gift.Mint)
	if link := source.Explorer(gift.Signature); link != "" {
		s.Out.Linef("Explorer: %s", link)
	}
	if settings.Network == pin.Devnet {
		s.Out.Prosef(app.Plain, "They can now test your store with `buyer smoke --devnet --store NAME`. "+
			"To buy there, they add --mint %s to `buyer buy`.", gift.Mint)
	}
	return app.Document(s.Out, gift)
}
