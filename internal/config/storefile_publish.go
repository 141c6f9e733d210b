package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/gagliardetto/solana-go"
	"golang.org/x/text/unicode/norm"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
)

const (
	minName     = 3
	minProducts = 3
)

// Publishable returns the file with its product names tidied, or every one of
// the class's publishing rules that it breaks.
func (f StoreFile) Publishable() (StoreFile, error) {
	var broken []error
	rule := func(ok bool, message string) {
		if !ok {
			broken = append(broken, errors.New(message))
		}
	}
	rule(len(f.Name) >= minName, fmt.Sprintf("the store's name needs %d characters or more", minName))
	rule(!placeholder(f.Name), fmt.Sprintf("%s is a placeholder; names are global, so use dev3 and your own handle", text.Quote(f.Name)))
	rule(f.Channel == "" || program.CheckChannel(f.Channel) == nil,
		fmt.Sprintf(`"telegram_channel" is %s; begin it with @ and use letters, digits and _, or no order will reach you`,
			text.Quote(f.Channel)))
	rule(len(f.Products) >= minProducts, fmt.Sprintf("the class asks for %d products or more, and there are %d", minProducts, len(f.Products)))
	f.Products = slices.Clone(f.Products)
	for i := range f.Products {
		p := &f.Products[i]
		if tidy := norm.NFC.String(strings.Join(strings.Fields(p.Name), " ")); tidy != p.Name {
			p.Name, p.typed = tidy, p.Name
		}
		rule(!strings.ContainsFunc(p.Name, unicode.IsControl), fmt.Sprintf("%s holds a control character, which no buyer can type; remove it", text.Quote(p.Name)))
		rule(p.PriceRaw > 0, fmt.Sprintf(`%s would be free; give it a "price_raw" above 0`, text.Quote(p.Name)))
		rule(!slices.ContainsFunc(f.Products[:i], func(q StoreProduct) bool { return q.Name == p.Name }),
			fmt.Sprintf("%s is listed twice; remove or rename one", text.Quote(p.Name)))
	}
	return f, errors.Join(broken...)
}

// SpeltAs takes back the tidying of each name that the live store has exactly
// as it was typed, so that a file made from the chain changes nothing.
func (f StoreFile) SpeltAs(live program.Store) StoreFile {
	f.Products = slices.Clone(f.Products)
	for i, p := range f.Products {
		if _, listed := live.Product(p.typed); listed && p.typed != "" {
			f.Products[i].Name = p.typed
		}
	}
	return f
}

// Clashes returns the pairs of products whose names are the same in lower case.
// Gecko prepares both with the first one's mint.
func (f StoreFile) Clashes() (pairs [][2]string) {
	first := map[string]string{}
	for _, p := range f.Products {
		if lower := strings.ToLower(p.Name); first[lower] == "" {
			first[lower] = p.Name
		} else {
			pairs = append(pairs, [2]string{first[lower], p.Name})
		}
	}
	return pairs
}

func placeholder(name string) bool {
	name = string(loosen(name))
	return slices.ContainsFunc([]string{"yourhandle", "yourname", "changeme"}, func(s string) bool { return strings.Contains(name, s) })
}

// SetStoreAddress records the published store's address, as the class does. Every
// other key keeps its value and its place.
func SetStoreAddress(path string, address solana.PublicKey) error {
	top, err := readStoreFile(path)
	if err != nil || top.scalar("address") == address.String() {
		return err
	}
	saved, err := disk.ReadText(path, maxStoreFile)
	if err != nil {
		return err
	}
	changed, err := withMember(saved, "address", address.String())
	if err != nil {
		return err
	}
	saved, err = text.JSON(changed)
	if err != nil {
		return err
	}
	// Replacing a link would part it from the file that it names.
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return err
	}
	return disk.Write(path, saved, 0o644)
}
