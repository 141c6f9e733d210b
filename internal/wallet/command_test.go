package wallet

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

func TestTheManualsSignerSignsUpToItsLimit(t *testing.T) {
	if err := exec.Command("sh", "-c", "jq -n 1 && openssl pkeyutl -help 2>&1 | grep -q rawin").Run(); err != nil {
		t.Skip("needs sh, jq and OpenSSL 3")
	}
	manual, noManual := os.ReadFile("../../docs/signers.md")
	key, err := x509.MarshalPKCS8PrivateKey(ed25519.PrivateKey(secret))
	if noManual != nil || err != nil {
		t.Fatal(noManual, err)
	}
	_, script, _ := strings.Cut(string(manual), "```bash\n")
	script, _, _ = strings.Cut(script, "```")
	signer := Command{Words: []string{"sh", "-c", script, "sign"}, Dir: t.TempDir()}
	if err := os.WriteFile(filepath.Join(signer.Dir, "key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600); err != nil {
		t.Fatal(err)
	}
	must(t, os.WriteFile(filepath.Join(signer.Dir, "address.txt"), []byte(secret.PublicKey().String()+"\n"), 0o600))
	held, err := Open(t.Context(), signer)
	must(t, err)
	for _, checked := range checkedAt(t, 2_000_000) {
		signed, err := held.Sign(t.Context(), checked)
		must(t, err)
		if _, err := verify.Signed(checked, signed); err != nil {
			t.Errorf("the %s at the limit: %v", checked.Purpose(), err)
		}
	}
	for _, checked := range checkedAt(t, 2_000_001) {
		if _, err := held.Sign(t.Context(), checked); !strings.Contains(fmt.Sprint(err), "too dear") {
			t.Errorf("the %s above it: %v", checked.Purpose(), err)
		}
	}
}

// checkedAt returns all that a signer can be asked for one purchase: its guard, itself and a Revoke.
func checkedAt(t *testing.T, priceRaw uint64) []verify.Checked {
	p := pin.Pin{
		Buyer: secret.PublicKey(), Store: "cafe", StoreAddress: program.StoreAddress("cafe"), Authority: solana.PublicKey{3},
		Product: "Tea", Quantity: 1, PriceRaw: priceRaw, BudgetRaw: priceRaw, Mint: solana.PublicKey{2},
	}
	p.Destination = program.ATA(p.Authority, p.Mint)
	facts := verify.Facts{
		Menu: pin.Menu{
			Store: p.Store, Address: p.StoreAddress, Authority: p.Authority, PayMint: p.Mint,
			Products: []pin.Product{{Name: p.Product, PriceRaw: priceRaw, Mint: p.Mint}},
		},
		Source: verify.TokenAccount{
			Exists: true, Classic: true, Mint: p.Mint, Owner: p.Buyer, AmountRaw: priceRaw,
			Delegated: true, Delegate: p.Buyer, DelegatedRaw: priceRaw,
		},
		Lamports: solana.LAMPORTS_PER_SOL, BlockhashValid: true, LatestBlockhash: solana.Hash{1},
	}
	built := func(calls ...solana.Instruction) []byte {
		unsigned, err := program.Unsigned(p.Buyer, facts.LatestBlockhash, calls...)
		must(t, err)
		return unsigned
	}
	order := program.Purchase{Store: p.Store, Product: p.Product, Buyer: p.Buyer, Authority: p.Authority, Mint: p.Mint}
	purchase, _ := verify.Check(p, built(order.Instruction()), facts, verify.Terms{Guarded: true})
	guard, noGuard := verify.CheckGuard(purchase, built(program.Guard(p, strings.Repeat("ab", 32))...))
	revoke, noRevoke := verify.CheckRevoke(p, built(program.RevokeAllowance(p)), facts)
	must(t, noGuard, noRevoke)
	return []verify.Checked{guard, purchase, revoke}
}

func TestASignersReasonIsItsLastLineHoweverMuchItSaid(t *testing.T) {
	var said tail
	fmt.Fprint(&said, strings.Repeat("a line of a traceback\n", 1000))
	fmt.Fprintln(&said, "access denied")
	if got := said.reason(); got != `"access denied"` || len(said) > 4096 {
		t.Errorf("%s, of %d bytes", got, len(said))
	}
}
