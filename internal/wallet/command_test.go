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

	"github.com/pinbuy/pinbuy/pin"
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
	message := []byte("a transaction")
	signature, err := signer.sign(t.Context(), secret.PublicKey(), message, &pin.Pin{PriceRaw: 1_000_000, Quantity: 2})
	if err != nil || !signature.Verify(secret.PublicKey(), message) {
		t.Errorf("at the limit: %v, %v", signature, err)
	}
	if _, err := signer.sign(t.Context(), secret.PublicKey(), message, &pin.Pin{PriceRaw: 1_000_000, Quantity: 3}); !strings.Contains(fmt.Sprint(err), "too dear") {
		t.Errorf("above it: %v", err)
	}
}

func TestASignersReasonIsItsLastLineHoweverMuchItSaid(t *testing.T) {
	var said tail
	fmt.Fprint(&said, strings.Repeat("a line of a traceback\n", 1000))
	fmt.Fprintln(&said, "access denied")
	if got := said.reason(); got != `"access denied"` || len(said) > 4096 {
		t.Errorf("%s, of %d bytes", got, len(said))
	}
}
