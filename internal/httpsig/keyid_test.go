package httpsig

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/wallet"
)

// The well-known address of the private key 1.
const addressOfOne = "0x7e5f4552091a69125d5dfcb7b8c2659029395bdf"

func TestKeyIDsAsTyped(t *testing.T) {
	address := seedKey.PublicKey().String()
	for typed, s := range map[string]*Signer{
		"eip155:1:" + addressOfOne:                                     ethAgent,
		" EIP155 : 1 :\u00a0" + strings.ToUpper(addressOfOne) + "\r\n": ethAgent,
		"erc8128:1:0x7E5F4552091A69125d5DfCb7b8C2659029395Bdf":         ethAgent,
		"solana:EtWTRABZaYq6iMfeYKouRu166VU2xqa1:" + address:           solAgent,
		"solana:etwtrabzayq6imfeykouru166vu2xqa1:" + address:           solAgent,
		"\tSolana: Devnet: " + address + " ":                           solAgent,
	} {
		got, err := ParseKeyID(typed)
		if err != nil || got != s.KeyID() || must(ParseKeyID(string(must(got.MarshalText())))) != got {
			t.Errorf("%q: got %s, %v; want %s", typed, got, err, s.KeyID())
		}
	}
}

func TestBadKeyIDsNameTheCause(t *testing.T) {
	noKey, _, _ := solana.FindProgramAddress(nil, solana.TokenProgramID)
	for typed, cause := range map[string]string{
		"":                                              "CHAIN",
		addressOfOne:                                    "CHAIN",
		"eip8128:1:" + addressOfOne:                     "starts with",
		"eip155::" + addressOfOne:                       "decimal",
		"eip155:01:" + addressOfOne:                     "leading zero",
		"eip155:1:" + addressOfOne[2:]:                  "0x",
		"eip155:1:" + addressOfOne + "00":               "40 hex",
		"solana:localnet:" + noKey.String():             "genesis",
		"solana:devnet:" + seedKey.String():             "32 bytes",
		"solana:devnet:" + noKey.String():               "no private key",
		"solana:devnet:" + solana.PublicKey{1}.String(): "no private key", // the identity point
		"solana:devnet:" + solana.PublicKey{}.String():  "no private key", // of order 4
	} {
		_, err := ParseKeyID(typed)
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), seedKey.String()) {
			t.Errorf("%q: got %v, want %q", typed, err, cause)
		}
	}
}

func TestSignerKeys(t *testing.T) {
	if s := must(NewEthereumSigner(fmt.Sprintf(" 0X%064X\r\n", 1), 1)); s.KeyID().String() != "eip155:1:"+addressOfOne {
		t.Errorf("got %s", s.KeyID())
	}
	for _, secret := range []string{"", "01", strings.Repeat("0", 64), strings.Repeat("f", 64), strings.Repeat("g", 64)} {
		if _, err := NewEthereumSigner(secret, 1); err == nil {
			t.Errorf("accepted %q", secret)
		}
	}
	if _, err := NewSolanaSigner(wallet.FromPrivate(seedKey), "localnet"); err == nil {
		t.Error("accepted an unknown network")
	}
}
