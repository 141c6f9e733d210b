// Package storefile reads and writes store.json, the class's description of a
// store. Loading asks only what the program asks; Publishable adds the class's
// own rules.
package storefile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/rail/letmebuy/class"
	"github.com/pinbuy/pinbuy/internal/rail/letmebuy/codec"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/internal/text/b58"
)

// DefaultPath is where the class keeps the file, from the working folder.
const DefaultPath = "store/store.json"

const (
	maxFile = 256 << 10
	version = "1" // a file without one is the class's, which is the same
	ownMint = "own"
)

// A File is a store as its owner wants it.
type File struct {
	Name     string
	Channel  string
	Products []Product
}

// A Product is one line of the menu.
type Product struct {
	Name     string
	PriceRaw uint64
	Mint     *solana.PublicKey // nil for the owner's own token

	typed string // the name before Publishable tidied it, if that changed it
}

// Load reads a store file and refuses what the program would refuse.
func Load(path string) (File, error) {
	top, err := read(path)
	if err != nil {
		return File{}, err
	}
	f, err := parse(top)
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// Name returns the store's name, even while the rest of the file is unfinished.
// A missing file matches fs.ErrNotExist.
func Name(path string) (string, error) {
	top, err := read(path)
	if err != nil {
		return "", err
	}
	name, err := storeName(top)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return name, nil
}

// Store returns the store before its first sale. Every product gets the class's
// decimals: on a chain the program copies them from the mint.
func (f File) Store(authority, own solana.PublicKey) codec.Store {
	store := codec.Store{Name: f.Name, Authority: authority, Channel: f.Channel}
	for _, p := range f.Products {
		mint := own
		if p.Mint != nil {
			mint = *p.Mint
		}
		store.Products = append(store.Products, codec.Product{Name: p.Name, Price: p.PriceRaw, Mint: mint, Decimals: class.Decimals})
	}
	return store
}

func read(path string) (object, error) {
	saved, err := disk.ReadText(path, maxFile)
	if err != nil {
		return nil, err
	}
	top, err := parseDocument(saved)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if v := top.scalar("version"); v != "" && v != version {
		return nil, fmt.Errorf("%s has version %s, and this buyer reads version %s; update buyer", path, text.Quote(v), version)
	}
	return top, nil
}

func parse(top object) (f File, err error) {
	if f.Name, err = storeName(top); err != nil {
		return f, err
	}
	if f.Channel, err = top.text("telegram_channel"); err != nil {
		return f, err
	}
	if f.Channel = strings.TrimSpace(f.Channel); len(f.Channel) > codec.MaxName {
		return f, fmt.Errorf(`"telegram_channel" has %d bytes; the limit is %d`, len(f.Channel), codec.MaxName)
	}
	items, err := top.list("products")
	if err != nil {
		return f, err
	}
	if len(items) > codec.MaxProducts {
		return f, fmt.Errorf("there are %d products; a store holds at most %d", len(items), codec.MaxProducts)
	}
	for i, item := range items {
		p, err := parseProduct(item)
		if err == nil && slices.ContainsFunc(f.Products, func(q Product) bool { return q.Name == p.Name }) {
			err = fmt.Errorf("%s is listed twice; remove or rename one", text.Quote(p.Name))
		}
		if err != nil {
			return f, fmt.Errorf("product %d: %w", i+1, err)
		}
		f.Products = append(f.Products, p)
	}
	return f, nil
}

func storeName(top object) (string, error) {
	name, err := top.text("store")
	if err != nil {
		return "", err
	}
	return CleanName(name)
}

// CleanName lowers the case: the program has no capitals, so nothing else can be meant.
func CleanName(typed string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(typed))
	if name == "" || !codec.ValidStoreName(name) {
		return "", fmt.Errorf(`"store" is %s; use up to %d of a-z and 0-9, with single dashes between them`, text.Quote(typed), codec.MaxName)
	}
	return name, nil
}

func parseProduct(raw []byte) (p Product, err error) {
	item, err := parseObject(raw)
	if err != nil {
		return p, err
	}
	switch p.Name, err = item.text("name"); {
	case err != nil:
		return p, err
	case strings.TrimSpace(p.Name) == "":
		return p, errors.New(`"name" is missing or blank`)
	case len(p.Name) > codec.MaxName:
		return p, fmt.Errorf("the name %s has %d bytes; the limit is %d", text.Quote(p.Name), len(p.Name), codec.MaxName)
	}
	if p.PriceRaw, err = item.amount("price_raw"); err != nil {
		return p, err
	}
	typed := item.scalar("mint")
	if strings.EqualFold(typed, ownMint) {
		return p, nil
	}
	mint, err := b58.Address(typed)
	if err != nil {
		return p, fmt.Errorf(`"mint": %w; write a token's address, or %q for the token that setup made`, err, ownMint)
	}
	p.Mint = &mint
	return p, nil
}
