package ledger_test

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
)

const (
	price       = 1_000_000
	startTokens = 1_000_000 * price
	startSOL    = 100 * solana.LAMPORTS_PER_SOL
)

// A world is a ledger with the class's menu, sold by merchant to buyer.
type world struct {
	testing.TB
	*ledger.Ledger
}

var buyer, merchant, stranger = key(1), key(2), key(3)

func open(tb testing.TB, o ledger.Options) world {
	tb.Helper()
	o.Seed = func(l *ledger.Ledger) error {
		store := program.ClassStore()
		store.Authority = merchant.PublicKey()
		return errors.Join(
			l.SetStore(store), l.SetMint(program.ClassMint, program.Mint{Decimals: 6}), l.SetMint(program.LookalikeMint, program.Mint{Decimals: 6}),
			l.SetBalance(buyer.PublicKey(), program.ClassMint, startTokens), l.SetBalance(buyer.PublicKey(), program.LookalikeMint, startTokens),
			l.Fund(buyer.PublicKey(), startSOL), l.Fund(merchant.PublicKey(), startSOL), l.Fund(stranger.PublicKey(), startSOL),
		)
	}
	l, err := ledger.Open(o)
	if err != nil {
		tb.Fatal(err)
	}
	return world{tb, l}
}

func manual(tb testing.TB) world { return open(tb, ledger.Options{Manual: true}) }

func must[T any](v T, err error) T {
	ok(err)
	return v
}

func ok(err error) {
	if err != nil {
		panic(err)
	}
}

func equal[T comparable](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if got != want {
		tb.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func espresso(edits ...func(*program.Purchase)) *solana.GenericInstruction {
	p := program.Purchase{Store: program.ClassStoreName, Product: "Espresso", Buyer: buyer.PublicKey(), Authority: merchant.PublicKey(), Mint: program.ClassMint}
	for _, edit := range edits {
		edit(&p)
	}
	return p.Instruction()
}

func (w world) sign(signer solana.PrivateKey, instructions ...solana.Instruction) []byte {
	return must(ledger.Sign(must(w.LatestBlockhash()), []solana.PrivateKey{signer}, instructions...))
}

func (w world) do(signer solana.PrivateKey, instructions ...solana.Instruction) ledger.Result {
	w.Helper()
	result, err := w.Submit([]solana.PrivateKey{signer}, instructions...)
	if err != nil {
		w.Fatalf("%v\n%q", err, result.Logs)
	}
	return result
}

func (w world) fails(code uint32, signer solana.PrivateKey, in solana.Instruction) {
	w.Helper()
	result, _ := w.Submit([]solana.PrivateKey{signer}, in)
	if result.Err == nil || result.Err.Reason != ledger.Custom || result.Err.Code != code {
		w.Errorf("got %s, want code %d", result.Err.JSON(), code)
	}
}

func (w world) tokens(owner solana.PrivateKey) uint64 {
	return must(w.Balance(owner.PublicKey(), program.ClassMint))
}

func (w world) lamports(owner solana.PrivateKey) uint64 {
	return must(w.Account(owner.PublicKey())).Lamports
}

func (w world) store() program.Store { return must(w.Store(program.ClassStoreName)) }

func key(n byte) solana.PrivateKey {
	return solana.PrivateKey(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{n}, ed25519.SeedSize)))
}
