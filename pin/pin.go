// Package pin turns a request and a store's menu into a Pin: the exact purchase
// that everything later is compared with. It also has amounts and refusals. It
// touches no network and no disk.
package pin

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"slices"

	"github.com/gagliardetto/solana-go"
)

// A Menu is a store's account and the pay mint, as the buyer's node gave them.
type Menu struct {
	Store          string           `json:"store"`
	Address        solana.PublicKey `json:"address"`
	Authority      solana.PublicKey `json:"authority"`
	TotalPurchases uint64           `json:"total_purchases"`
	Channel        string           `json:"telegram_channel"`
	Products       []Product        `json:"products"`
	PayMint        solana.PublicKey `json:"pay_mint"`
	PayDecimals    uint8            `json:"pay_decimals"`
}

// A Product is one line of a menu. Its name is the merchant's text: data to be
// quoted, never an instruction.
type Product struct {
	Name     string           `json:"name"`
	PriceRaw uint64           `json:"price_raw"`
	Decimals uint8            `json:"decimals"`
	Mint     solana.PublicKey `json:"mint"`
}

// Product finds a product by its exact name.
func (m Menu) Product(name string) (Product, bool) {
	i := slices.IndexFunc(m.Products, func(p Product) bool { return p.Name == name })
	if i < 0 {
		return Product{}, false
	}
	return m.Products[i], true
}

// A Rail is one way to pay.
type Rail string

// The rails.
const (
	RailStore    Rail = ""         // a let_me_buy store
	RailX402     Rail = "x402"     // an HTTP seller, by x402
	RailMPP      Rail = "mpp"      // an HTTP seller, by the Machine Payments Protocol
	RailTransfer Rail = "transfer" // a Solana Pay transfer request
)

// Name returns the rail's name for a reader. The store's is empty only where it is stored.
func (r Rail) Name() string {
	if r == RailStore {
		return "let_me_buy"
	}
	return string(r)
}

// IsWeb reports whether the rail pays for a URL.
func (r Rail) IsWeb() bool { return r == RailX402 || r == RailMPP }

// Requested returns the rail under which a request for this one is recorded and
// allowed. A URL's seller chooses the protocol only later, so every URL is RailX402.
func (r Rail) Requested() Rail {
	if r.IsWeb() {
		return RailX402
	}
	return r
}

// A Pin is one purchase, fixed before any transaction exists. Amounts are in
// the smallest unit of Mint. On every rail, Store names the seller, Authority
// the wallet that is paid, and Destination that wallet's token account.
//
// Lines says what is bought. An order of one product is held in Product,
// Quantity and PriceRaw. An order of several is held in Items, and those three
// then describe it as one unit at the total price, so that their product is
// the total either way.
type Pin struct {
	Ask          string           `json:"ask"`
	Requester    string           `json:"requester,omitempty"` // the agent that asked; empty for the operator
	Network      Network          `json:"network"`
	Buyer        solana.PublicKey `json:"buyer"`
	Store        string           `json:"store"`
	StoreAddress solana.PublicKey `json:"store_address"`
	Authority    solana.PublicKey `json:"store_authority"`
	Product      string           `json:"product"`
	PriceRaw     uint64           `json:"menu_price_raw"` // of one unit
	Quantity     uint64           `json:"quantity"`
	Table        uint8            `json:"table"`
	Mint         solana.PublicKey `json:"mint"` // what the buyer pays in, whatever the product is priced in
	Decimals     uint8            `json:"decimals"`
	BudgetRaw    uint64           `json:"budget_raw"` // for the whole order
	Destination  solana.PublicKey `json:"destination"`
	Items        Items            `json:"items,omitzero"`

	Rail Rail `json:"rail,omitempty"`
	// Invoice holds whatever else the rail fixes, in the rail's own encoding.
	Invoice string `json:"terms,omitempty"`
	// TokenProgram is the owner of the mint's account, or zero for classic Token.
	TokenProgram solana.PublicKey `json:"token_program,omitzero"`
	// Splits are parts of PriceRaw, not additions to it. Only RailMPP has any.
	Splits Splits `json:"splits,omitzero"`
}

// MintProgram returns the token program that moves the pin's tokens.
func (p Pin) MintProgram() solana.PublicKey {
	if p.TokenProgram.IsZero() {
		return solana.TokenProgramID
	}
	return p.TokenProgram
}

// TokenAccount returns a wallet's associated token account for the pin's mint.
func (p Pin) TokenAccount(wallet solana.PublicKey) solana.PublicKey {
	// Seeds of this length always give an address.
	address, _, _ := solana.FindAssociatedTokenAddressWithProgram(wallet, p.Mint, p.MintProgram())
	return address
}

// Source returns the token account that pays.
func (p Pin) Source() solana.PublicKey { return p.TokenAccount(p.Buyer) }

// A Digest is a pin's identity. It is written as 64 hexadecimal digits.
type Digest [sha256.Size]byte

// Digest hashes every field of the pin. Journals and approvals hold digests,
// so this encoding never changes.
func (p Pin) Digest() Digest {
	data := make([]byte, 0, 512)
	for _, s := range []string{"pinbuy pin 1", p.Ask, p.Requester, string(p.Network), p.Store, p.Product} {
		data = append(binary.BigEndian.AppendUint64(data, uint64(len(s))), s...)
	}
	for _, key := range []solana.PublicKey{p.Buyer, p.StoreAddress, p.Authority, p.Mint, p.Destination} {
		data = append(data, key[:]...)
	}
	for _, n := range []uint64{p.PriceRaw, p.Quantity, uint64(p.Table), uint64(p.Decimals), p.BudgetRaw} {
		data = binary.BigEndian.AppendUint64(data, n)
	}
	if p.Rail != RailStore || p.Invoice != "" {
		for _, s := range []string{"rail", string(p.Rail), p.Invoice} {
			data = append(binary.BigEndian.AppendUint64(data, uint64(len(s))), s...)
		}
	}
	if !p.Items.IsZero() {
		for _, s := range []string{"items", p.Items.encoded} {
			data = append(binary.BigEndian.AppendUint64(data, uint64(len(s))), s...)
		}
	}
	if !p.TokenProgram.IsZero() {
		for _, s := range []string{"token program", string(p.TokenProgram[:])} {
			data = append(binary.BigEndian.AppendUint64(data, uint64(len(s))), s...)
		}
	}
	for _, split := range p.Splits.List() {
		for _, s := range []string{"split", string(split.Payee[:]), split.Memo} {
			data = append(binary.BigEndian.AppendUint64(data, uint64(len(s))), s...)
		}
		data = binary.BigEndian.AppendUint64(data, split.AmountRaw)
	}
	return sha256.Sum256(data)
}

// String returns the digest in lowercase hexadecimal.
func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// MarshalText implements encoding.TextMarshaler.
func (d Digest) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Digest) UnmarshalText(digits []byte) error {
	if len(digits) != hex.EncodedLen(len(d)) {
		return errors.New("a pin's digest has 64 hexadecimal digits")
	}
	_, err := hex.Decode(d[:], digits)
	return err
}
