package config

// This file reads and writes store.json, the class's description of a
// store. Loading asks only what the program asks; Publishable adds the class's
// own rules.

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
)

// DefaultStoreFile is where the class keeps the file, from the working folder.
const DefaultStoreFile = "store/store.json"

const (
	maxStoreFile = 256 << 10
	version      = "1" // a file without one is the class's, which is the same
	ownMint      = "own"
)

// A StoreFile is a store as its owner wants it.
type StoreFile struct {
	Name     string
	Channel  string
	Products []StoreProduct
}

// A StoreProduct is one line of the menu.
type StoreProduct struct {
	Name     string
	PriceRaw uint64
	Mint     *solana.PublicKey // nil for the owner's own token

	typed string // the name before Publishable tidied it, if that changed it
}

// LoadStoreFile reads a store file and refuses what the program would refuse.
func LoadStoreFile(path string) (StoreFile, error) {
	top, err := readStoreFile(path)
	if err != nil {
		return StoreFile{}, err
	}
	f, err := parseStoreFile(top)
	if err != nil {
		return StoreFile{}, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// StoreNameIn returns the store's name, even while the rest of the file is unfinished.
// A missing file matches fs.ErrNotExist.
func StoreNameIn(path string) (string, error) {
	top, err := readStoreFile(path)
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
func (f StoreFile) Store(authority, own solana.PublicKey) program.Store {
	store := program.Store{Name: f.Name, Authority: authority, Channel: f.Channel}
	for _, p := range f.Products {
		mint := own
		if p.Mint != nil {
			mint = *p.Mint
		}
		store.Products = append(store.Products, program.Product{Name: p.Name, Price: p.PriceRaw, Mint: mint, Decimals: program.ClassDecimals})
	}
	return store
}

func readStoreFile(path string) (object, error) {
	saved, err := disk.ReadText(path, maxStoreFile)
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

func parseStoreFile(top object) (f StoreFile, err error) {
	if f.Name, err = storeName(top); err != nil {
		return f, err
	}
	if f.Channel, err = top.text("telegram_channel"); err != nil {
		return f, err
	}
	f.Channel = strings.TrimSpace(f.Channel)
	if len(f.Channel) > program.MaxName {
		return f, fmt.Errorf(`"telegram_channel" has %d bytes; the limit is %d`, len(f.Channel), program.MaxName)
	}
	items, err := top.list("products")
	if err != nil {
		return f, err
	}
	if len(items) > program.MaxProducts {
		return f, fmt.Errorf("there are %d products; a store holds at most %d", len(items), program.MaxProducts)
	}
	for i, item := range items {
		p, err := parseProduct(item)
		if err == nil && slices.ContainsFunc(f.Products, func(q StoreProduct) bool { return q.Name == p.Name }) {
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
	return CleanStoreName(name)
}

// CleanStoreName lowers the case: the program has no capitals, so nothing else can be meant.
func CleanStoreName(typed string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(typed))
	if name == "" || !program.ValidStoreName(name) {
		return "", fmt.Errorf(`"store" is %s; use up to %d of a-z and 0-9, with single dashes between them`, text.Quote(typed), program.MaxName)
	}
	return name, nil
}

func parseProduct(raw []byte) (p StoreProduct, err error) {
	item, err := parseObject(raw)
	if err != nil {
		return p, err
	}
	p.Name, err = item.text("name")
	switch {
	case err != nil:
		return p, err
	case strings.TrimSpace(p.Name) == "":
		return p, errors.New(`"name" is missing or blank`)
	case len(p.Name) > program.MaxName:
		return p, fmt.Errorf("the name %s has %d bytes; the limit is %d", text.Quote(p.Name), len(p.Name), program.MaxName)
	}
	if p.PriceRaw, err = item.amount("price_raw"); err != nil {
		return p, err
	}
	typed := item.scalar("mint")
	if strings.EqualFold(typed, ownMint) {
		return p, nil
	}
	mint, err := text.Address(typed)
	if err != nil {
		return p, fmt.Errorf(`"mint": %w; write a token's address, or %q for the token that setup made`, err, ownMint)
	}
	p.Mint = &mint
	return p, nil
}
