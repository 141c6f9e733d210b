package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/internal/program"
)

const clean = `{
  "store": "dev3-kiosk",
  "note": {"big": 12345678901234567890, "text": "<é>"},
  "telegram_channel": "@kiosk",
  "products": [
    {"name": "Iced tea", "price_raw": 750000, "mint": "own", "size": "large"},
    {"name": "Café", "price_raw": 1250000, "mint": "own"},
    {"name": "Jam", "price_raw": 3200000, "mint": "BRPT4Sr7CWcJhfdwMJektzvLFKjgzVBK2AfrW4nPCEM6"}
  ]
}`

func save(t *testing.T, edits ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "store.json")
	if err := os.WriteFile(path, []byte(strings.NewReplacer(edits...).Replace(clean)), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func publishable(path string) (StoreFile, error) {
	f, err := LoadStoreFile(path)
	if err != nil {
		return f, err
	}
	return f.Publishable()
}

func TestAFileAsTypedReadsLikeACleanOne(t *testing.T) {
	want := StoreFile{"dev3-kiosk", "@kiosk", []StoreProduct{{Name: "Iced tea", PriceRaw: 750000, Mint: nil}, {Name: "Café", PriceRaw: 1250000, Mint: nil}, {Name: "Jam", PriceRaw: 3200000, Mint: &program.LookalikeMint}}}
	for _, edits := range [][]string{
		{},
		{"{\n", "\ufeff{\n"},
		{"\n", "\r\n"},
		{"750000", "750000.0", "own", "ｏｗｎ"},
		{"dev3-kiosk", " Dev3-Kiosk ", `"own"`, `"OWN "`, `"BRPT`, `" BRPT`},
		{"telegram_channel", "Telegram Channel", "price_raw", "priceRaw"},
		{"750000", `" 750000"`, "Iced tea", " Iced\u00a0 tea ", "Café", "Cafe\u0301"},
	} {
		got, err := publishable(save(t, edits...))
		for i := range got.Products {
			got.Products[i].typed = ""
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %v, %v", edits, got, err)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for _, c := range []struct {
		from, to, want string
		loads          bool // only the class's rules forbid it
	}{
		{"750000", "0.75", "digits only", false},
		{"750000", `"750.000"`, "digits only", false},
		{"750000", "2.0", "digits only", false},
		{clean, "", "is empty", false},
		{"750000", "-1", "digits only", false},
		{"750000", "18446744073709551616", "digits only", false},
		{"750000", `1, "PRICE_RAW": 2`, "set twice", false},
		{`"large"}`, `"large",}`, "line 6", false},
		{"Café", "Caf\xe9", "not UTF-8", false},
		{"Café", strings.Repeat("é", 17), "34 bytes", false},
		{"Café", "Jam", "listed twice", false},
		{"Café", " ", "blank", false},
		{`"own", "size"`, `"USDC", "size"`, "token's address", false},
		{"dev3-kiosk", "dev3--kiosk", "single dashes", false},
		{`"products"`, `"items"`, "must be a list", false},
		{`"note"`, `"version": 2, "note"`, "update buyer", false},
		{`"products": [`, `"products": [` + strings.Repeat("{},", 18), "at most 20", false},
		{"Café", "Jam ", "listed twice", true},
		{"750000", "0", "free", true},
		{"@kiosk", "kiosk", "begin it with @", true},
		{"dev3-kiosk", "ab", "3 characters", true},
		{"dev3-kiosk", "dev3-your-handle", "placeholder", true},
		{`{"name": "Café", "price_raw": 1250000, "mint": "own"},`, "", "3 products", true},
	} {
		path := save(t, c.from, c.to)
		if _, err := publishable(path); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.to, err, c.want)
		}
		if _, err := LoadStoreFile(path); (err == nil) != c.loads {
			t.Errorf("%q: Load gave %v", c.to, err)
		}
	}
}

func TestSetAddressKeepsEverythingElse(t *testing.T) {
	path := save(t)
	if err := SetStoreAddress(path, program.ClassMint); err != nil {
		t.Fatal(err)
	}
	if err := SetStoreAddress(path, program.ClassAuthority); err != nil {
		t.Fatal(err)
	}
	got, _ := os.ReadFile(path)
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	if want := strings.TrimSuffix(clean, "}") + `,"address":"` + program.ClassAuthority.String() + `"}`; squeeze(string(got)) != squeeze(want) {
		t.Errorf("got %s", got)
	}
}

func TestInitWritesAPublishableFileOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), DefaultStoreFile)
	if sample, err := SampleStoreFile("Dev3-Kiosk"); err != nil || sample.Create(path) != nil {
		t.Fatal("no sample was written", err)
	}
	if other, _ := SampleStoreFile("other"); other.Create(path) == nil {
		t.Error("replaced the file")
	}
	f, err := publishable(path)
	if store := f.Store(program.ClassAuthority, program.ClassMint); err != nil || store.Name != "dev3-kiosk" || store.Products[0].Mint != program.ClassMint {
		t.Errorf("got %v, %v", store, err)
	}
}

func TestALiveMenuComesBackUnchanged(t *testing.T) {
	live := program.ClassStore()
	live.Products[0].Name, live.Products[1].Name = " Cafe\u0301  \"noir\" ", `<b>\`+"\u202e"
	path := filepath.Join(t.TempDir(), DefaultStoreFile)
	if err := StoreFileOf(live).Create(path); err != nil {
		t.Fatal(err)
	}
	f, err := publishable(path)
	if got := f.SpeltAs(live).Store(live.Authority, program.ClassMint); err != nil || !reflect.DeepEqual(got.Products, live.Products) {
		t.Errorf("got %v, %v", got.Products, err)
	}
}
