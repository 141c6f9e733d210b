package merchant

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newMerchant(t *testing.T) Merchant {
	m, _ := newMerchantOn(t)
	return m
}

func newMerchantOn(t *testing.T) (Merchant, *sandbox.Sandbox) {
	box, err := sandbox.Open(sandbox.Options{Manual: true, FinalityGap: 1000}) // nothing here may wait for finality
	check(t, err)
	t.Cleanup(func() { _ = box.Close() })
	urls, err := box.Serve("127.0.0.1:0")
	check(t, err)
	node, err := chain.New(urls.RPC, chain.Options{})
	check(t, err)
	return Merchant{Node: node, Owner: wallet.FromPrivate(box.BuyerKey()).Manager(), OwnMint: program.ClassMint}, box
}

// fullMenu is the largest store there is, with products numbered from first.
func fullMenu(first int, price uint64) config.StoreFile {
	f := config.StoreFile{Name: strings.Repeat("s", program.MaxName), Channel: "@orders"}
	for i := range program.MaxProducts {
		f.Products = append(f.Products, config.StoreProduct{Name: fmt.Sprintf("%032d", first+i), PriceRaw: price})
	}
	return f
}

func publish(ctx context.Context, m Merchant, f config.StoreFile, sending func(int)) (Plan, error) {
	plan, err := m.Plan(ctx, f)
	if err == nil {
		_, err = m.Publish(ctx, f, plan, sending)
	}
	return plan, err
}

func TestAFullStoreIsRewrittenThroughInterruptions(t *testing.T) {
	m := newMerchant(t)
	plan, err := publish(t.Context(), m, fullMenu(0, 1), func(int) {})
	if err != nil || len(plan.Changes) != 22 || plan.Transactions != 3 {
		t.Fatalf("%d changes in %d transactions: %v", len(plan.Changes), plan.Transactions, err)
	}
	// Five go, fifteen are repriced and five come. Each run is stopped after one transaction.
	next := fullMenu(5, 2)
	for runs := 1; ; runs++ {
		ctx, stop := context.WithCancel(t.Context())
		plan, err := publish(ctx, m, next, func(n int) {
			if n == 2 {
				stop()
			}
		})
		stop()
		store, _, unread := read(t.Context(), m.Node, next.Name)
		check(t, unread)
		for _, kept := range next.Products[:15] {
			if _, listed := store.Product(kept.Name); !listed {
				t.Fatalf("run %d left %s off the menu", runs, kept.Name)
			}
		}
		if err != nil && runs < 10 {
			continue
		}
		for _, want := range next.Products {
			if got, _ := store.Product(want.Name); got.Price != 2 || runs < 2 || plan.Transactions != 1 {
				t.Fatalf("after %d runs %s costs %d: %v", runs, want.Name, got.Price, err)
			}
		}
		return
	}
}

func TestRefusalsComeBeforeAnyTransaction(t *testing.T) {
	funded, store := newMerchant(t), program.StoreAddress(program.ClassStoreName)
	for want, spoil := range map[string]func(*Merchant, *config.StoreFile){
		"another key":      func(_ *Merchant, f *config.StoreFile) { f.Name = program.ClassStoreName },
		"address of store": func(_ *Merchant, f *config.StoreFile) { f.Products[19].Mint = &store },
		"buyer setup":      func(m *Merchant, _ *config.StoreFile) { m.OwnMint = solana.PublicKey{} },
		"SOL to the owner": func(m *Merchant, _ *config.StoreFile) {
			m.Owner = wallet.FromPrivate(solana.NewWallet().PrivateKey).Manager()
		},
	} {
		m, f := funded, fullMenu(0, 1)
		spoil(&m, &f)
		_, err := publish(t.Context(), m, f, func(int) { t.Errorf("%s: sent a transaction", want) })
		if r, ok := errors.AsType[*pin.Refusal](err); !ok || !strings.Contains(r.Error()+r.Note, want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAStalePlanIsCaught(t *testing.T) {
	m, f := newMerchant(t), fullMenu(0, 1)
	f.Products = f.Products[:3]
	opening, err := publish(t.Context(), m, f, func(int) {})
	check(t, err)
	if _, err := m.Publish(t.Context(), f, opening, func(int) {}); err == nil || !strings.Contains(err.Error(), "would fail") {
		t.Errorf("opening twice gave %v", err)
	}
	// Someone else with the key changes the channel between the plan and its sending.
	other := f
	other.Channel, f.Products = "@other", fullMenu(0, 2).Products[:3]
	_, err = publish(t.Context(), m, f, func(int) {
		_, err := publish(t.Context(), m, other, func(int) {})
		check(t, err)
	})
	if !errors.Is(err, ErrUnsettled) {
		t.Errorf("the read-back gave %v", err)
	}
}
