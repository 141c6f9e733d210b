package merchant

import (
	"context"
	"errors"
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

// A Gift is newly made test tokens in someone's wallet.
type Gift struct {
	To        solana.PublicKey `json:"to"`
	Mint      solana.PublicKey `json:"mint"`
	AmountRaw uint64           `json:"amount_raw"`
	Decimals  uint8            `json:"decimals"`
	Signature solana.Signature `json:"signature"`
}

// Give mints an amount of the owner's own token, such as "2.5", to a wallet, and
// opens the wallet's token account if need be. It moves no token that exists, and
// refuses a node on mainnet.
func (m Merchant) Give(ctx context.Context, to solana.PublicKey, amount string) (Gift, error) {
	mint, err := m.ownTestMint(ctx)
	if err != nil {
		return Gift{}, err
	}
	raw, err := pin.ParseAmount(amount, mint.Decimals)
	if err != nil {
		return Gift{}, err
	}
	if raw == 0 {
		return Gift{}, errors.New("the amount is 0; give more than that, such as 20")
	}
	if raw+mint.Supply < raw {
		return Gift{}, errors.New("the token's supply would no longer fit in 64 bits; give a smaller amount")
	}
	rent, err := m.checkRecipient(ctx, to)
	if err != nil {
		return Gift{}, err
	}
	if err := m.afford(ctx, rent+program.SignatureFee); err != nil {
		return Gift{}, err
	}
	owner := m.Owner.Address()
	signature, err := Submit(ctx, m.Node, m.Owner, []solana.Instruction{
		program.CreateATA(owner, to, m.OwnMint),
		program.MintTo(m.OwnMint, program.ATA(to, m.OwnMint), owner, raw),
	})
	if errors.Is(err, ErrUnsettled) {
		return Gift{}, unsettledGift{signature}
	}
	return Gift{to, m.OwnMint, raw, mint.Decimals, signature}, err
}

// An unsettledGift is ErrUnsettled for the one step that a second run does again.
type unsettledGift struct{ signature solana.Signature }

func (unsettledGift) Unwrap() error { return ErrUnsettled }

func (u unsettledGift) Error() string {
	return fmt.Sprintf("transaction %s is not confirmed yet; if it lands, a second run gives the amount once more", u.signature)
}

// ownTestMint returns the owner's token, if the owner can make more of it and it is worth nothing.
func (m Merchant) ownTestMint(ctx context.Context) (program.Mint, error) {
	genesis, err := m.Node.Cluster(ctx)
	if err != nil {
		return program.Mint{}, err
	}
	if genesis == pin.Mainnet.Genesis() {
		return program.Mint{}, &pin.Refusal{
			Field: pin.FieldCluster, Asked: pin.Text("a test network"), Found: pin.Text(string(pin.Mainnet)), Where: pin.InSigner,
			Note: "only test tokens are given away",
		}
	}
	if m.OwnMint.IsZero() {
		return program.Mint{}, &pin.Refusal{
			Field: pin.FieldMint, Asked: pin.Text("a token of your own"), Found: pin.Text("none"), Where: pin.InSigner,
			Remedy: "`buyer setup --devnet` makes you one",
		}
	}
	mint, err := m.Node.Mint(ctx, m.OwnMint)
	if err != nil {
		return mint, err
	}
	maker := pin.Text("nobody")
	if mint.Authority != nil {
		if *mint.Authority == m.Owner.Address() {
			return mint, nil
		}
		maker = pin.Address(*mint.Authority)
	}
	return mint, &pin.Refusal{
		Field: pin.FieldKey, Asked: maker, Found: pin.Address(m.Owner.Address()), Where: pin.InSigner,
		Note:   "this key cannot make more of the token " + m.OwnMint.String(),
		Remedy: "name the key that made it with --owner",
	}
}

// checkRecipient refuses an address at which nobody could spend the tokens. It
// returns the rent of the wallet's token account, if that is still to be opened.
func (m Merchant) checkRecipient(ctx context.Context, to solana.PublicKey) (rent uint64, _ error) {
	accounts, err := m.Node.Accounts(ctx, to, program.ATA(to, m.OwnMint))
	if err != nil {
		return 0, err
	}
	refuse := func(found string) error {
		return &pin.Refusal{
			Field: pin.FieldDestination, Asked: pin.Text("a wallet"), Found: pin.Text(found), Where: pin.InSigner,
			Remedy: "use the address that `buyer wallet show --devnet` prints on your classmate's machine",
		}
	}
	switch wallet := accounts[0]; {
	case wallet.Exists && wallet.Owner == program.LetMeBuy:
		return 0, refuse("a store's account")
	case wallet.Exists && wallet.Owner == solana.TokenProgramID:
		return 0, refuse("a mint or a token account")
	case wallet.Exists && wallet.Owner != solana.SystemProgramID:
		return 0, refuse("an account of the program " + wallet.Owner.String())
	case !to.IsOnCurve() || to.IsZero():
		return 0, refuse("an address that has no key")
	case accounts[1].Owner == solana.TokenProgramID:
		return 0, nil
	}
	return m.Node.Rent(ctx, program.TokenAccountSize)
}
