package pin_test

import (
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/pin"
)

var sample = pin.Pin{
	Ask: "two espressos", Requester: "agent", Network: pin.Devnet, Store: "cafe", Product: "Espresso",
	Buyer: solana.PublicKey{1}, StoreAddress: solana.PublicKey{2}, Authority: solana.PublicKey{3},
	Mint: solana.PublicKey{4}, Destination: solana.PublicKey{5},
	PriceRaw: 1_000_000, Quantity: 2, Table: 7, Decimals: 6, BudgetRaw: 2_500_000,
}

// Journals hold digests: if this value changes, they no longer match their pins.
func TestDigestIsStable(t *testing.T) {
	const want = "91ccc3ef9cd9c0e26b1e8eb6f3bfe036fac070ffc5dd36d61f28a4fc5778a0ca"
	if got := sample.Digest().String(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDigestCoversEveryField(t *testing.T) {
	full := sample.WithLines(round...)
	full.Rail, full.Invoice = pin.RailX402, "terms"
	full.TokenProgram, full.Splits = solana.Token2022ProgramID, pin.Splits{{AmountRaw: 1}}
	for field := range reflect.TypeFor[pin.Pin]().Fields() {
		changed := full
		reflect.ValueOf(&changed).Elem().FieldByIndex(field.Index).SetZero()
		if changed.Digest() == full.Digest() {
			t.Errorf("the digest ignores %s", field.Name)
		}
	}
	shifted := sample
	shifted.Store, shifted.Product = "cafeE", "spresso"
	if shifted.Digest() == sample.Digest() {
		t.Error("the digest ignores where a field ends")
	}
}

func roundTrip[T any](t *testing.T, v T) (back T, encoded string) {
	t.Helper()
	data, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, &back); err != nil {
		t.Fatal(err)
	}
	return back, string(data)
}

func TestPinAndDigestJSON(t *testing.T) {
	p := sample
	p.BudgetRaw = 1<<53 + 1
	if back, _ := roundTrip(t, p); back != p {
		t.Errorf("got %+v, want %+v", back, p)
	}
	if back, _ := roundTrip(t, p.Digest()); back != p.Digest() {
		t.Errorf("got %s, want %s", back, p.Digest())
	}
	for _, bad := range []string{"", strings.Repeat("a", 66), strings.Repeat("z", 64)} {
		if new(pin.Digest).UnmarshalText([]byte(bad)) == nil {
			t.Errorf("read %q as a digest", bad)
		}
	}
}

func TestValueJSON(t *testing.T) {
	const token = "TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA"
	for _, c := range []struct {
		value       pin.Value
		json, shown string
	}{
		{pin.Value{}, `null`, `nothing`},
		{pin.Number(0), `0`, `0`},
		{pin.Number(math.MaxUint64), `18446744073709551615`, `18446744073709551615`},
		{pin.AtMost(5), `"at most 5"`, `at most 5`},
		{pin.Name("5"), `"5"`, `"5"`},
		{pin.Name("Tea\x1b[2J"), `"Tea\u001b[2J"`, `"Tea\x1b[2J"`},
		{pin.Names(nil), `[]`, `[]`},
		{pin.Names([]string{"Tea", "Thé"}), `["Tea","Thé"]`, `["Tea", "Th\u00e9"]`},
		{pin.Address(solana.TokenProgramID), `"` + token + `"`, token},
	} {
		back, encoded := roundTrip(t, c.value)
		if encoded != c.json || c.value.String() != c.shown || !reflect.DeepEqual(back, c.value) {
			t.Errorf("%s is %s in JSON and %s after it; want %s and %s", c.value, encoded, back, c.json, c.shown)
		}
	}
	if back, _ := roundTrip(t, pin.Text("one signer")); back.String() != `"one signer"` {
		t.Errorf("stored text came back as %s, want it quoted", back)
	}
	for _, bad := range []string{`-1`, `1.5`, `true`, `{}`, `[1]`} {
		if json.Unmarshal([]byte(bad), new(pin.Value)) == nil {
			t.Errorf("read %s as a value", bad)
		}
	}
}

func TestNetworkConfirm(t *testing.T) {
	networks := []pin.Network{pin.Sandbox, pin.Devnet, pin.Mainnet}
	for _, asked := range networks {
		for _, served := range networks {
			err := asked.Confirm(served.Genesis())
			refusal, refused := errors.AsType[*pin.Refusal](err)
			if refused == (asked == served) || refused && refusal.Error() != "cluster: asked "+string(asked)+", found "+string(served) {
				t.Errorf("%s on %s: %v", asked, served, err)
			}
		}
	}
	if err := pin.Devnet.Confirm(solana.Hash{9}); err == nil || !strings.Contains(err.Error(), solana.Hash{9}.String()) {
		t.Errorf("an unknown cluster gave %v, want its genesis hash", err)
	}
	if pin.Network("testnet").Confirm(solana.Hash{}) == nil {
		t.Error("an unknown network matched the zero hash")
	}
}
