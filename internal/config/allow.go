package config

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// An AllowedSeller is one of the sellers to which payments are confined: a store,
// an x402 origin, or a payee alone, which is the recipient of a Solana Pay link.
type AllowedSeller struct {
	Store     Word    `toml:"store"`
	Authority Address `toml:"authority"` // the store's; zero allows any

	Origin Origin  `toml:"origin"`
	Payee  Address `toml:"payee"` // zero allows the origin any
	// Private lets a server's callers reach the origin on the operator's own
	// network, and over plain http.
	Private bool `toml:"private"`

	// The seller's own limits, beside all others; nil means none.
	BudgetRaw *uint64 `toml:"budget_raw"`
	DailyRaw  *uint64 `toml:"daily_raw"` // of each mint
}

// Seller returns the entry's rail, the seller's name in a pin, and the wallet
// that must be paid, if it names one.
func (a AllowedSeller) Seller() (_ pin.Rail, name string, wallet solana.PublicKey) {
	switch payee := a.Payee.Key(); {
	case a.Origin.name != "":
		return pin.RailX402, a.Origin.name, payee
	case !payee.IsZero():
		return pin.RailTransfer, payee.String(), payee
	default:
		return pin.RailStore, string(a.Store), a.Authority.Key()
	}
}

func (a AllowedSeller) check() error {
	switch rail, name, _ := a.Seller(); {
	case rail != pin.RailStore && (a.Store != "" || !a.Authority.Key().IsZero()):
		return errors.New("an [[allow]] entry takes either store and authority, or origin and payee; write two entries")
	case a.Private && a.Origin.name == "":
		return errors.New("private = true in an [[allow]] entry is about an origin; add origin, or remove private")
	case rail == pin.RailStore && (name == "" || !program.ValidStoreName(name)):
		return fmt.Errorf("[[allow]] has the store %s; a store's name is 1 to 32 of a-z, 0-9 and inner hyphens", text.Quote(name))
	default:
		return nil
	}
}

// An Origin names an HTTP seller, as text.Origin spells it.
type Origin struct{ name string } // for a string type, TOML would skip UnmarshalText

// String returns the scheme, host and port, or "" for the zero Origin.
func (o Origin) String() string { return o.name }

// UnmarshalText implements encoding.TextUnmarshaler. It refuses a path, which
// would read as a limit and be none.
func (o *Origin) UnmarshalText(b []byte) error {
	u, err := url.Parse(strings.TrimSpace(string(b)))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.Contains(u.Host, "*") ||
		u.User != nil || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return errors.New("not an origin; write https://host or https://host:port, with no path and no wildcard")
	}
	o.name = text.Origin(u)
	return nil
}
