package storefile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/rail/letmebuy/codec"
	"github.com/pinbuy/pinbuy/internal/text"
)

// Sample returns a menu to start from, under the given store name. Every price
// is within the default budget, so a first purchase lands.
func Sample(typed string) (File, error) {
	name, err := CleanName(typed)
	if err != nil {
		return File{}, err
	}
	return File{Name: name, Products: []Product{
		{Name: "Espresso", PriceRaw: 1_000_000}, {Name: "Cookie", PriceRaw: 500_000}, {Name: "Beans", PriceRaw: 1_500_000},
	}}.Publishable()
}

// Of describes a store as the chain has it.
func Of(live codec.Store) File {
	f := File{Name: live.Name, Channel: live.Channel}
	for _, p := range live.Products {
		f.Products = append(f.Products, Product{Name: p.Name, PriceRaw: p.Price, Mint: &p.Mint})
	}
	return f
}

// Vacant fails if Create would have to replace a file. An unedited sample for
// the same store holds nobody's work, and gives way to the live menu.
func Vacant(path, name string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	sample, _ := Sample(name)
	if saved, err := disk.ReadText(path, maxFile); err == nil && bytes.Equal(saved, sample.encode()) {
		return nil
	}
	return fmt.Errorf("%s is already there; edit it, or name another file with --store-file", path)
}

// Create writes the file for its owner to edit, where it is Vacant.
func (f File) Create(path string) error {
	if err := Vacant(path, f.Name); err != nil {
		return err
	}
	return disk.Write(path, f.encode(), 0o644)
}

// encode puts one product on each line.
func (f File) encode() []byte {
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
