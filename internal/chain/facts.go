package chain

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"
	"golang.org/x/sync/errgroup"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
	"github.com/pinbuy/pinbuy/verify"
)

// No version of the wire format allows a longer transaction.
const maxTransaction = 4096

// maxSpread is far more slots than can pass between answers to calls that left together.
const maxSpread = 10_000

// The runtime's own names for two ways in which a transaction fails before it runs.
const (
	AlreadyProcessed  = "AlreadyProcessed"
	BlockhashNotFound = "BlockhashNotFound"
)

// Facts gathers what verify needs to judge unsigned bytes. Bad bytes, a store
// that is gone and a false mint are facts too, not errors: they show as a
// SimulationError, a zero Menu and a zero PayMint.
//
// With nil bytes nothing is simulated, and the pin needs only Store, Buyer and Mint.
func (c *Client) Facts(ctx context.Context, p pin.Pin, unsigned []byte) (verify.Facts, error) {
	var f verify.Facts
	var latest blockhash
	var latestSlot uint64
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error { return c.accountFacts(ctx, p, &f) })
	g.Go(func() (err error) { f.AccountRent, err = c.Rent(ctx, program.TokenAccountSize); return err })
	g.Go(func() (err error) { f.WalletRent, err = c.Rent(ctx, 0); return err })
	g.Go(func() (err error) { latest, latestSlot, err = c.latest(ctx); return err })
	if unsigned != nil {
		if harmless, hash, err := withoutSignatures(unsigned); err != nil {
			f.SimulationError = "not simulated: " + c.clean(err.Error())
		} else {
			g.Go(func() error { return c.historyFact(ctx, &f) })
			g.Go(func() (err error) {
				f.SimulationError, f.SimulatedUnits, err = c.simulate(ctx, harmless)
				return err
			})
			g.Go(func() (err error) {
				isValid := request[bool]{method: "isBlockhashValid", params: []any{hash}}
				f.BlockhashValid, f.BlockhashSlot, err = callAt(ctx, c, isValid, c.current())
				return err
			})
		}
	}
	if err := g.Wait(); err != nil {
		return verify.Facts{}, err
	}
	// These slots are saved with the signed bytes. With an absurd one, neither a
	// receipt nor a proof of expiry could ever follow.
	slots := []uint64{f.Slot, latestSlot, cmp.Or(f.BlockhashSlot, latestSlot)}
	if low, high := slices.Min(slots), slices.Max(slots); high-low > maxSpread {
		cause := fmt.Errorf("node %s answers from both slot %d and slot %d", c.host, low, high)
		remedy := fmt.Sprintf("try again in %s, or name another in --rpc", floorLifetime)
		return verify.Facts{}, text.WithRemedy(cause, remedy)
	}
	// The two answers can come from different slots, and each slot between them
	// holds at most one block. Too low a bound would call live bytes expired, so
	// the sum saturates.
	lead := f.BlockhashSlot - min(f.BlockhashSlot, latestSlot)
	f.LastValidHeight = latest.LastValidBlockHeight + min(lead, math.MaxUint64-latest.LastValidBlockHeight)
	f.LatestBlockhash = latest.Blockhash
	return f, nil
}

// historyFact finds out, before anything is signed, whether the node could give a receipt.
func (c *Client) historyFact(ctx context.Context, f *verify.Facts) error {
	err := c.ProbeHistory(ctx)
	if e, ok := errors.AsType[*Error](err); ok && e.NoHistory() {
		f.NoHistory = fmt.Errorf("a payment through this node could get no receipt, so none is signed: %w", err)
		return nil
	}
	return err
}

// payer returns the keys that every read of a pin starts with. The first two
// always come from one slot, so a balance and a store's sales can be compared.
func payer(p pin.Pin, store solana.PublicKey) []solana.PublicKey {
	keys := []solana.PublicKey{p.Source()}
	if p.Rail == pin.RailStore {
		keys = append(keys, store)
	}
	return keys
}

func (c *Client) accountFacts(ctx context.Context, p pin.Pin, f *verify.Facts) error {
	var address solana.PublicKey
	if p.Rail == pin.RailStore {
		address = program.StoreAddress(p.Store)
	}
	first := payer(p, address)
	keys := append(slices.Clip(first), p.Mint, p.Buyer, solana.SysVarClockPubkey)
	if !p.Destination.IsZero() {
		keys = append(keys, p.Destination)
	}
	splitsAt := len(keys)
	for _, split := range p.Splits.List() {
		keys = append(keys, p.TokenAccount(split.Payee))
	}
	accounts, _, err := c.accounts(ctx, 0, keys...)
	if err != nil {
		return err
	}
	source, rest := accounts[0], accounts[len(first):]
	if p.Rail != pin.RailStore {
		mintFacts(f, rest[0], p.Mint)
	} else if s, refusal := storeIn(accounts[1], p.Store, address); refusal == nil {
		f.Menu = MenuOf(s, address)
		_ = payIn(&f.Menu, rest[0], p.Mint) // refusing is verify's work
	}
	f.Slot, f.Source, f.Lamports = source.Slot, tokenAccount(source), rest[1].Lamports
	if !p.Destination.IsZero() {
		f.Destination = tokenAccount(rest[3])
	}
	for _, a := range accounts[splitsAt:] {
		f.Splits = append(f.Splits, tokenAccount(a))
	}
	f.ChainTime, err = c.timeIn(rest[2])
	return err
}

// Time returns the chain's own time.
func (c *Client) Time(ctx context.Context) (time.Time, error) {
	accounts, err := c.Accounts(ctx, solana.SysVarClockPubkey)
	if err != nil {
		return time.Time{}, err
	}
	return c.timeIn(accounts[0])
}

// timeIn reads the Clock sysvar, whose fifth number is a Unix time.
func (c *Client) timeIn(clock Account) (time.Time, error) {
	const at, year10000 = 4 * 8, 253_402_300_800
	if len(clock.Data) < at+8 {
		return time.Time{}, nil // as on the sandbox of an older buyer
	}
	seconds := binary.LittleEndian.Uint64(clock.Data[at:])
	if seconds == 0 || seconds >= year10000 {
		cause := fmt.Errorf("node %s gives the chain's time as %d", c.host, seconds)
		return time.Time{}, text.WithRemedy(cause, "name another in --rpc")
	}
	return time.Unix(int64(seconds), 0).UTC(), nil
}

// withoutSignatures returns a transaction that is safe to show a node, and its
// blockhash. Whoever is shown a signed one can broadcast it.
func withoutSignatures(wire []byte) ([]byte, solana.Hash, error) {
	if len(wire) > maxTransaction {
		return nil, solana.Hash{}, errors.New("the bytes are too long for a transaction")
	}
	tx, err := solana.TransactionFromBytes(wire)
	if err != nil {
		return nil, solana.Hash{}, errors.New("the bytes are not a transaction")
	}
	if slices.ContainsFunc(tx.Signatures, func(s solana.Signature) bool { return !s.IsZero() }) {
		clear(tx.Signatures)
		wire, err = tx.MarshalBinary()
	}
	return wire, tx.Message.RecentBlockhash, err
}

// simulate returns the error in which a transaction would end, or "", and the compute units that it took.
func (c *Client) simulate(ctx context.Context, unsigned []byte) (string, uint32, error) {
	type outcome struct {
		Err           json.RawMessage
		UnitsConsumed uint32
	}
	cfg := c.current()
	cfg.Encoding = "base64"
	isComplete := func(o outcome) error {
		if o.Err == nil { // only an explicit null is a clean run
			return errIncomplete
		}
		return nil
	}
	simulation := request[outcome]{method: "simulateTransaction", params: []any{unsigned}, check: isComplete}
	o, _, err := callAt(ctx, c, simulation, cfg)
	if e, ok := errors.AsType[*Error](err); ok && e.verdict() == malformed {
		return "the node rejects the bytes: " + e.Message, 0, nil
	}
	return c.describe(o.Err), o.UnitsConsumed, err
}

// Read returns both balances and the store's sales, no older than minSlot. What
// is gone from the chain reads as zero.
func (c *Client) Read(ctx context.Context, p pin.Pin, minSlot uint64) (receipt.Read, error) {
	return c.read(ctx, c.commitment, p, minSlot)
}

// ReadFinal is Read at a finalized slot.
func (c *Client) ReadFinal(ctx context.Context, p pin.Pin, minSlot uint64) (receipt.Read, error) {
	return c.read(ctx, Finalized, p, minSlot)
}

func (c *Client) read(ctx context.Context, level Commitment, p pin.Pin, minSlot uint64) (receipt.Read, error) {
	accounts, _, err := c.AccountsAt(ctx, level, minSlot, append(payer(p, p.StoreAddress), p.Destination)...)
	if err != nil {
		return receipt.Read{}, err
	}
	var s program.Store
	if p.Rail == pin.RailStore {
		s, _ = storeIn(accounts[1], p.Store, p.StoreAddress)
	}
	source := tokenAccount(accounts[0])
	read := receipt.Read{
		Slot: accounts[0].Slot, BuyerRaw: source.AmountRaw, StoreRaw: tokenAccount(accounts[len(accounts)-1]).AmountRaw,
		TotalPurchases: s.TotalPurchases, Authority: s.Authority, AllowanceRaw: new(uint64),
	}
	if source.Delegated && source.Delegate == p.Buyer {
		read.AllowanceRaw = &source.DelegatedRaw
	}
	for _, sale := range s.Sales {
		read.Sales = append(read.Sales, receipt.Sale{
			ID: sale.ID, Buyer: sale.Buyer, Product: sale.Product, Table: sale.Table,
		})
	}
	return read, nil
}
