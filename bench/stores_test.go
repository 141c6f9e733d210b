//go:build bench && linux

package bench

import (
	"fmt"
	"math"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
)

// Only the node is slow here, so the slope counts the chain's round trips alone.
func TestStores(t *testing.T) {
	const near, far = 50, 450 // milliseconds
	run := func(delay time.Duration) func() cost {
		n := newNetwork(t, delay*time.Millisecond)
		gecko := httptest.NewServer(n.GeckoHandler())
		t.Cleanup(gecko.Close)
		args := []string{"store", "check", "--devnet", "--rpc", n.rpc, "--gecko", gecko.URL, "--home", n.home}
		for i := range 30 {
			mint, holder := solana.NewWallet().PublicKey(), solana.NewWallet().PublicKey()
			store := program.Store{Name: fmt.Sprint("dev3-student", i), Authority: solana.NewWallet().PublicKey(), Channel: "@orders"}
			for _, name := range []string{"Tea", "Scone", "Jam"} {
				store.Products = append(store.Products, program.Product{Name: name, Price: 10, Mint: mint})
			}
			check(t, n.Stock(store))
			check(t, n.Fund(holder, solana.LAMPORTS_PER_SOL))
			check(t, n.SetBalance(holder, mint, 10))
			args = append(args, store.Name)
		}
		return func() cost { return process(t, "30 stores on devnet: 30 ok.", "buyer", args...) }
	}
	quick, slow := compare(3, run(near), run(far))
	slope := (slow.ms - quick.ms) / (far - near)
	report(t, "round trips: chain reads for 30 stores", math.Round(slope), atMost(3),
		fmt.Sprintf("slope %.2f: %.0f ms at %d, %.0f ms at %d", slope, quick.ms, near, slow.ms, far))
}
