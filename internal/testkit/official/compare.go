package official

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/internal/testkit"
	"github.com/pinbuy/pinbuy/pin"
)

// This file puts our buyer and an official client through the same faults.

// Buyer opens our buyer in a new home, with a budget of 1,000,000.
func (m *Market) Buyer(t *testing.T) *buyer.Buyer {
	t.Helper()
	t.Setenv("DEV3PACK_HOME", t.TempDir())
	b, err := buyer.Open(buyer.Config{
		Home: t.TempDir(), Network: pin.Devnet, RPC: m.RPC, Gecko: m.RPC, Keypair: m.Keypair,
		Mint: program.ClassMint, BudgetRaw: new(uint64(1_000_000)),
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.Close() })
	return b
}

// Earns returns what the payee gets while pay runs.
func (m *Market) Earns(t *testing.T, pay func()) uint64 {
	t.Helper()
	before, _ := m.Balance(m.Payee, program.ClassMint)
	pay()
	after, err := m.Balance(m.Payee, program.ClassMint)
	if err != nil {
		t.Fatal(err)
	}
	return after - before
}

// Behind serves the official seller behind faults.
func (m *Market) Behind(t *testing.T, faults ...fault.NodeFault) string {
	t.Helper()
	target, _ := url.Parse(m.URL)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0) // a buyer that is killed is no news
	server := httptest.NewServer(fault.Node(proxy, faults...))
	t.Cleanup(server.Close)
	return server.URL
}

// Expect fetches under one id. Once the buyer waits for the chain, it stops the
// wait if the outcome is to be pending, and ages the chain if it is to be expired.
func (m *Market) Expect(t *testing.T, b *buyer.Buyer, url string, want buyer.Kind) {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	// The tests share a wallet, which pays an id only once from whatever home.
	request := buyer.FetchRequest{ID: fmt.Sprintf("%x", sha256.Sum256([]byte(t.Name()))), URL: url}
	request.OnNote = func(note buyer.Note) {
		switch waiting := strings.HasPrefix(note.Text, "waiting:"); {
		case waiting && want == buyer.Pending:
			stop()
		case waiting && want == buyer.Expired:
			_ = m.Advance(200)
		}
	}
	if o, err := b.Fetch(ctx, request); err != nil || o.Kind != want {
		t.Errorf("got %s (%s %v, %v), want %s", o.Kind, o.Detail, o.Refusal, err, want)
	}
}

// RaisesPrice asks 900,000 from the first paid request on.
func RaisesPrice() fault.NodeFault {
	var raised atomic.Bool
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if raised.CompareAndSwap(false, fault.PaymentOf(r) != ""); raised.Load() {
				r.Header.Set("X-Price", "900000")
			}
			next.ServeHTTP(w, r)
		})
	}
}

// SettlesDuringTheRetry answers the first payment with a 500, and settles it
// when the next request comes.
func SettlesDuringTheRetry() []fault.NodeFault {
	held := new(fault.Held)
	return []fault.NodeFault{
		fault.Before(func(fault.Call) { held.Release() }),
		fault.Paid(fault.On(fault.Method().Nth(1), held.Hold(fault.HTTPStatus(http.StatusInternalServerError, "")))),
	}
}

// UsePYUSD gives the market's mint the recorded bytes of PYUSD, which is of Token-2022.
func (m *Market) UsePYUSD(t *testing.T) {
	t.Helper()
	type recording struct{ Mints []struct{ Data []byte } }
	data := testkit.SharedJSON[recording](t, "reference/token-2022-mints.json").Mints[0].Data
	err := errors.Join(
		m.SetAccount(program.ClassMint, ledger.Account{Lamports: ledger.Rent(len(data)), Owner: solana.Token2022ProgramID, Data: data}),
		m.SetBalance(m.BuyerKey().PublicKey(), program.ClassMint, 1_000_000),
		m.SetBalance(m.Payee, program.ClassMint, 0))
	if err != nil {
		t.Fatal(err)
	}
}
