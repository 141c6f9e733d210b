package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
)

// SampleStoreFile returns a menu to start from, under the given store name. Every price
// is within the default budget, so a first purchase lands.
func SampleStoreFile(typed string) (StoreFile, error) {
	name, err := CleanStoreName(typed)
	if err != nil {
		return StoreFile{}, err
	}
	return StoreFile{Name: name, Products: []StoreProduct{
		{Name: "Espresso", PriceRaw: 1_000_000}, {Name: "Cookie", PriceRaw: 500_000}, {Name: "Beans", PriceRaw: 1_500_000},
	}}.Publishable()
}

// StoreFileOf describes a store as the chain has it.
func StoreFileOf(live program.Store) StoreFile {
	f := StoreFile{Name: live.Name, Channel: live.Channel}
	for _, p := range live.Products {
		f.Products = append(f.Products, StoreProduct{Name: p.Name, PriceRaw: p.Price, Mint: &p.Mint})
	}
	return f
}

// StoreFileVacant fails if Create would have to replace a file. An unedited sample for
// the same store holds nobody's work, and gives way to the live menu.
func StoreFileVacant(path, name string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	sample, _ := SampleStoreFile(name)
	if saved, err := disk.ReadText(path, maxStoreFile); err == nil && bytes.Equal(saved, sample.encode()) {
		return nil
	}
	return fmt.Errorf("%s is already there; edit it, or name another file with --store-file", path)
}

// Create writes the file for its owner to edit, where it is Vacant.
func (f StoreFile) Create(path string) error {
	if err := StoreFileVacant(path, f.Name); err != nil {
		return err
	}
	return disk.Write(path, f.encode(), 0o644)
}

// encode puts one product on each line.
func (f StoreFile) encode() []byte {
	quote := func(s string) []byte {
		quoted, _ := text.JSON(s) // every string encodes
		return bytes.TrimSpace(quoted)
	}
	lines := make([]string, len(f.Products))
	for i, p := range f.Products {
		mint := ownMint
		if p.Mint != nil {
			mint = p.Mint.String()
		}
		lines[i] = fmt.Sprintf("\n"+`    {"name": %s, "price_raw": %d, "mint": %q}`, quote(p.Name), p.PriceRaw, mint)
	}
	return fmt.Appendf(nil, `{
  "version": %s,
  "store": %s,
  "telegram_channel": %s,
  "products": [%s
  ]
}
`, version, quote(f.Name), quote(f.Channel), strings.Join(lines, ","))
}
