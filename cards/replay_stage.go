package cards

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/rail/store"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
	"github.com/pinbuy/pinbuy/verify"
)

// stage calls play with the settings of a buyer that lives in the recorded
// world: a sandbox in memory, the recorded answer and signature, and a journal
// that is then thrown away. A key, if there is one, signs in the recording's place.
func (r recording) stage(key *wallet.Key, play func(buyer.Config) error) error {
	c := r.Context
	box, err := sandbox.Open(sandbox.Options{Genesis: cmp.Or(r.Ledger.Genesis, c.Network.Genesis()), Manual: true, Empty: true})
	if err != nil {
		return err
	}
	defer box.Close()
	if err := r.seed(box); err != nil {
		return err
	}
	urls, err := box.Serve("127.0.0.1:0")
	if err != nil {
		return err
	}
	node, err := chain.New(urls.RPC, chain.Options{})
	if err != nil {
		return err
	}
	home, err := os.MkdirTemp("", "buyer-replay-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	// Whoever recorded on mainnet may have raised its caps.
	caps := fmt.Appendf(nil, "[mainnet]\nbudget_raw = %[1]d\n[mainnet.daily_raw_by_mint]\n%[2]s = %[1]d\n",
		min(*c.BudgetRaw, math.MaxInt64), c.PayMint)
	if err := os.WriteFile(filepath.Join(home, config.FileName), caps, 0o600); err != nil {
		return err
	}
	recorded := standIn{node, r}
	builder, preparer := buyer.BuildGecko, buyer.Preparer(recorded)
	if c.Local {
		builder, preparer = buyer.BuildLocal, nil
	}
	var signer buyer.Signer = recorded
	if key != nil {
		signer = key
	}
	return play(buyer.Config{
		Home: home, Network: c.Network, Store: c.Store, Mint: c.PayMint, BudgetRaw: c.BudgetRaw,
		PrepareWith: builder, PriorityFee: c.PriorityFee, Chain: recorded, Preparer: preparer, Signer: signer,
		Recorded: true, Poll: time.Millisecond, Timeout: 10 * time.Second,
	})
}

// underNewKey returns the recording as if a throwaway key had made it. Bytes that
// are built here hold a random memo, so no recorded signature can fit them again.
func (r recording) underNewKey() (recording, *wallet.Key) {
	key := wallet.FromPrivate(solana.NewWallet().PrivateKey)
	old := r.Context.Buyer.String()
	r.Context.Buyer, r.Ledger.Reads = key.Address(), slices.Clone(r.Ledger.Reads)
	for i, read := range r.Ledger.Reads {
		r.Ledger.Reads[i].Balances = map[string]uint64{}
		for account, amountRaw := range read.Balances {
			r.Ledger.Reads[i].Balances[strings.Replace(account, old, key.String(), 1)] = amountRaw
		}
	}
	return r, &key
}

// signedAsPinned compares the recorded bytes under the price lock with the pin of their replay.
func (r recording) signedAsPinned(p pin.Pin) error {
	p.Buyer = r.Context.Buyer
	for _, refusal := range verify.InspectLocked(p, r.Signed, r.first().Balances[holder(p.Buyer, p.Mint)]).Mismatches {
		if refusal.Field != pin.FieldFee { // the cap of the day is not recorded
			return fmt.Errorf("its signed transaction differs from the pin on %w", &refusal)
		}
	}
	return nil
}

// first returns the state before signing. Where no read was recorded, Gecko's
// listing stands in for it.
func (r recording) first() recordedRead {
	if len(r.Ledger.Reads) > 0 {
		return r.Ledger.Reads[0]
	}
	s, _ := recordedAnswer[gecko.Listing](r, gecko.ListStores).Store(r.Context.Store)
	return recordedRead{Store: recordedStore{s.Name, s.Authority, s.TotalPurchases, s.Products, s.Fulfilment.Channel}}
}

// blockhash returns the one that the recorded node knew, or zero.
func (r recording) blockhash() solana.Hash {
	if r.Version > 0 {
		return r.Ledger.Blockhash
	}
	return recordedAnswer[struct {
		Expires struct{ Blockhash solana.Hash }
	}](r, gecko.PreparePurchase).Expires.Blockhash
}

// seed gives the sandbox the recorded state, and the mints and funds that a
// recording leaves out.
func (r recording) seed(box *sandbox.Sandbox) error {
	c, read := r.Context, r.first()
	shop := program.Store{
		Name: read.Store.Name, Authority: read.Store.Authority,
		TotalPurchases: read.Store.TotalPurchases, Channel: read.Store.Channel,
	}
	mints := map[solana.PublicKey]uint8{c.PayMint: program.ClassDecimals}
	for _, p := range read.Store.Products {
		product := program.Product{Name: p.Name, Price: p.PriceRaw, Decimals: p.Decimals, Mint: p.Mint}
		shop.Products = append(shop.Products, product)
		mints[p.Mint] = p.Decimals
	}
	if c.Decimals != nil {
		mints[c.PayMint] = *c.Decimals
	}
	err := box.Fund(c.Buyer, *cmp.Or(r.Ledger.Lamports, new(sandbox.StartLamports)))
	if shop.Name != "" {
		err = errors.Join(err, box.SetStore(shop))
	}
	// With its lamports, a recording lists exactly the accounts that existed.
	exact := r.Ledger.Lamports != nil
	for mint, decimals := range mints {
		err = errors.Join(err, box.SetMint(mint, program.Mint{Decimals: decimals}))
		if held, listed := read.Balances[holder(c.Buyer, mint)]; listed {
			err = errors.Join(err, box.SetBalance(c.Buyer, mint, held))
		} else if !exact || mint != c.PayMint {
			err = errors.Join(err, box.SetBalance(c.Buyer, mint, sandbox.StartTokenRaw))
		}
		if held, listed := read.Balances[holder(shop.Authority, mint)]; held > 0 || listed && exact {
			err = errors.Join(err, box.SetBalance(shop.Authority, mint, held))
		}
	}
	if hash := r.blockhash(); !hash.IsZero() {
		err = errors.Join(err, box.RegisterBlockhash(hash))
	}
	return err
}

// agrees compares a replay's receipt with the recorded second read. Other
// people's sales can only have added to the store's figures.
func (r recording) agrees(made receipt.Receipt) error {
	if len(r.Ledger.Reads) < 2 {
		return errors.New("the recording has no read after the purchase")
	}
	then, now := r.Ledger.Reads[1], made.After
	buyerRaw, storeRaw := then.Balances[holder(made.Buyer, made.Mint)], then.Balances[holder(now.Authority, made.Mint)]
	sales := then.Store.TotalPurchases
	if buyerRaw != now.BuyerRaw || sales < now.TotalPurchases || sales == now.TotalPurchases && storeRaw != now.StoreRaw {
		return fmt.Errorf("the recording ends with buyer %d, store %d and %d sales, but its transaction gives %d, %d and %d",
			buyerRaw, storeRaw, sales, now.BuyerRaw, now.StoreRaw, now.TotalPurchases)
	}
	return nil
}

// A standIn plays the recorded node, preparer and signer.
type standIn struct {
	*chain.Client
	recording recording
}

// Facts offers the recorded blockhash as the latest, since a refusal of bytes built here may name it.
func (a standIn) Facts(ctx context.Context, p pin.Pin, unsigned []byte) (verify.Facts, error) {
	facts, err := a.Client.Facts(ctx, p, unsigned)
	facts.LatestBlockhash = cmp.Or(a.recording.blockhash(), facts.LatestBlockhash)
	return facts, err
}

// RecordedGuard makes a standIn a store.Replay. With no key, a purchase that was
// recorded without a guard can only land without one. A request that our own
// recording holds keeps its single fee too, since its refusal may name that.
func (a standIn) RecordedGuard() store.RecordedGuard {
	r := a.recording
	lands := r.Signed != nil && r.Card == ""
	return store.RecordedGuard{None: !r.Context.Guarded && (lands || r.Version > 0), Bytes: r.Guard}
}

func (a standIn) Prepare(_ context.Context, p pin.Pin) ([]byte, error) {
	prepared, recorded := a.recording.Calls[gecko.PreparePurchase]
	if !recorded {
		return nil, errors.New("the recording holds no answer of prepare_purchase")
	}
	return gecko.ReadPrepared(prepared, p.Network)
}

func (a standIn) Address() solana.PublicKey { return a.recording.Context.Buyer }

// Sign has no key: it gives the recorded signature, for the recorded message only.
func (a standIn) Sign(_ context.Context, checked verify.Checked) ([]byte, error) {
	message, err := checked.Message()
	signed := a.recording.Signed
	if checked.Purpose() == verify.ForGuard {
		signed = a.recording.Guard
	}
	switch {
	case err != nil:
		return nil, err
	case signed == nil && a.recording.Card != "":
		// A signature that was never sent is not recorded, since it could still pay.
		return slices.Concat([]byte{1}, make([]byte, solana.SignatureLength), message), nil
	case signed == nil || !bytes.Equal(program.Message(signed), message):
		return nil, errors.New("the recording holds no signature for these bytes")
	}
	return slices.Clone(signed), nil
}
