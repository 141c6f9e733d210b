package merchant

import (
	"context"
	"errors"
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/wallet"
)

// In lamports.
const (
	buyerLamports   = 12_000_000 // fees, and token accounts at a few stores
	buyerLow        = 4_000_000  // below this, one such account may be out of reach
	feeLamports     = 100 * program.SignatureFee
	airdropLamports = 100_000_000
)

// funds is what the two wallets hold and should hold, in lamports.
type funds struct {
	owner, buyer         uint64
	ownerNeed, buyerNeed uint64
	missing              []solana.PublicKey // the class tokens of which the buyer has none
}

// short counts the wallets as one, since either can pay the other.
func (f funds) short() uint64 { return lack(f.owner+f.buyer, f.ownerNeed+f.buyerNeed) }

func lack(held, need uint64) uint64 { return need - min(held, need) }

// ownerNeed covers the token and the store to come. Once the token exists the
// store may be paid for already, so only fees are asked.
func (r *run) ownerNeed(ctx context.Context, tokenExists bool) (uint64, error) {
	need, sizes := uint64(feeLamports), []uint64{0, program.TokenAccountSize}
	if !tokenExists {
		need, sizes = 2*feeLamports, append(sizes, program.MintSize, program.TokenAccountSize, program.StoreSize)
	}
	for _, size := range sizes {
		rent, err := r.Node.Rent(ctx, size)
		if err != nil {
			return 0, err
		}
		need += rent
	}
	return need, nil
}

func (r *run) count(ctx context.Context) (err error) {
	f := &r.funds
	if f.owner, _, err = Balances(ctx, r.Node, r.owner.Address()); err != nil {
		return err
	}
	var holdings []Holding
	if f.buyer, holdings, err = Balances(ctx, r.Node, r.buyer.Address(), program.ClassMint, program.LookalikeMint); err != nil {
		return err
	}
	f.missing = []solana.PublicKey{}
	for _, h := range holdings {
		if h.Raw == 0 {
			f.missing = append(f.missing, h.Mint)
		}
	}
	// Both needs are worked out afresh, so a few fees spent do not start a new round of funding.
	f.buyerNeed = min(f.buyer, buyerLamports)
	if f.buyer < buyerLow {
		f.buyerNeed = buyerLamports
	}
	return nil
}

// gather tries each source of funds once. One that declines is noted and passed over.
func (r *run) gather(ctx context.Context) error {
	f := &r.funds
	sources := []struct {
		name   string
		wanted func() bool
		ask    func(context.Context) error
	}{
		{"the funder", func() bool { return r.Funder != nil && f.short() > 0 }, r.fromFunder},
		{"the class faucet", func() bool { return r.Settings.Faucet != "" && (len(f.missing) > 0 || f.short() > 0) }, r.fromFaucet},
		{"the node's airdrop", func() bool { return f.short() > 0 }, r.fromAirdrop},
	}
	if err := r.count(ctx); err != nil {
		return err
	}
	for _, source := range sources {
		if !source.wanted() {
			continue
		}
		r.Progress("asking " + source.name)
		if err := source.ask(ctx); err != nil && ctx.Err() == nil {
			r.Progress(fmt.Sprintf("nothing from %s: %v", source.name, err))
		}
		if err := r.count(ctx); err != nil {
			return err
		}
	}
	return nil
}

// askFor is the shortfall with room for the fee of sharing it out, and enough
// to open an empty wallet, in round thousandths of a SOL.
func (f funds) askFor() uint64 {
	const step = 1_000_000
	return (f.short() + 2*step - 1) / step * step
}

func (r *run) fromFunder(ctx context.Context) error {
	return r.pay(ctx, *r.Funder, r.owner, r.funds.askFor())
}

func (r *run) fromFaucet(ctx context.Context) error {
	signature, err := askFaucet(ctx, r.Settings.Faucet, r.buyer.Address())
	r.faucetBroken = brokeDown(err)
	if r.faucetBroken {
		return fmt.Errorf("%w, %d times", err, faucetAttempts)
	}
	if err != nil || signature == nil {
		return err
	}
	return Await(ctx, r.Node, *signature, r.buyer.Address(), r.funds.buyer)
}

func (r *run) fromAirdrop(ctx context.Context) error {
	err := Merchant{Node: r.Node, Owner: r.owner}.Airdrop(ctx, airdropLamports)
	// The usual advice, to try another node, does not fit a dry faucet.
	if declined, ok := errors.AsType[*chain.Error](err); ok && declined.Status != 0 {
		return fmt.Errorf("%s (HTTP %d, code %d)", declined.Message, declined.Status, declined.Code)
	}
	return err
}

// share moves SOL to whichever wallet lacks it.
func (r *run) share(ctx context.Context) error {
	f, from, to := r.funds, r.owner, r.buyer
	lamports := lack(f.buyer, f.buyerNeed)
	if lamports == 0 && f.owner < f.ownerNeed {
		from, to, lamports = to, from, f.ownerNeed-f.owner
	}
	if lamports == 0 {
		return nil
	}
	r.Progress(fmt.Sprintf("passing %s SOL from %s to %s", SOL(lamports), from.Address(), to.Address()))
	return r.pay(ctx, from, to, lamports)
}

func (r *run) pay(ctx context.Context, from, to wallet.Manager, lamports uint64) error {
	_, err := Submit(ctx, r.Node, from, []solana.Instruction{program.SendLamports(from.Address(), to.Address(), lamports)})
	return err
}
