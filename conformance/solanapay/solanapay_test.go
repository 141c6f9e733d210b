//go:build conformance

// Package solanapay pays links that the official Solana Pay library wrote, and
// has that library find and validate each payment.
//
// The tests need Node.js:
//
//	npm ci --prefix conformance/solanapay
//	go test -tags conformance ./conformance/solanapay
package solanapay

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func merchant(t *testing.T, args ...string) string {
	out, err := exec.CommandContext(t.Context(), "node", append([]string{"merchant.js"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v; has `npm ci --prefix conformance/solanapay` run?\n%s", err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestTheMerchantAcceptsThePayment(t *testing.T) {
	box := must(sandbox.Open(sandbox.Options{Dir: t.TempDir()}))
	defer box.Close()
	rpc := must(box.Serve("127.0.0.1:0")).RPC
	b := must(buyer.Open(buyer.Config{Home: t.TempDir(), RPC: rpc, Keypair: box.KeyPath(), Budget: "2"}))
	defer b.Close()

	key := func() solana.PublicKey { return solana.NewWallet().PublicKey() }
	twice := key()
	for i, row := range []struct {
		fields map[string]any
		raw    uint64
	}{
		{map[string]any{"amount": 1.005, "reference": []any{key()}}, 1_005_000},
		{map[string]any{"amount": 0.000001, "reference": []any{key(), key(), key()}, "memo": "café + thé & 100% #7", "label": "Shop", "message": "Thanks"}, 1},
		{map[string]any{"amount": 2, "reference": []any{twice, twice}}, 2_000_000},
	} {
		recipient := key()
		if err := box.SetBalance(recipient, program.ClassMint, 0); err != nil {
			t.Fatal(err)
		}
		row.fields["recipient"], row.fields["splToken"] = recipient, program.ClassMint
		link := merchant(t, "link", string(must(json.Marshal(row.fields))))
		request := buyer.PayRequest{Link: link, ID: fmt.Sprint(i)}
		must(b.Pay(t.Context(), request))
		o := must(b.Pay(t.Context(), request))
		if o.Kind != buyer.Landed || merchant(t, "check", rpc, link) != o.Receipt.Signature.String() {
			t.Errorf("%s: %s %s %v", link, o.Kind, o.Detail, o.Refusal)
		}
		if got := must(box.Balance(recipient, program.ClassMint)); got != row.raw {
			t.Errorf("%s: asked twice, the recipient got %d", link, got)
		}
	}
}
