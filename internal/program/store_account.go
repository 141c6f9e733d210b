package program

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/text"
)

// A Store is the content of a store's account.
type Store struct {
	Sales          []Sale // the latest MaxSales, oldest first
	TotalPurchases uint64
	Name           string
	Authority      solana.PublicKey
	Products       []Product
	Channel        string // the Telegram channel that is told of orders
	Details        string
}

// A Sale is what the program calls a receipt. It does not prove payment: the
// program records one whoever was paid.
type Sale struct {
	ID        uint64
	Buyer     solana.PublicKey
	Delivered bool
	Price     uint64
	Timestamp int64
	Table     uint8
	Product   string
}

// A Product is one line of a store's menu.
type Product struct {
	Price    uint64
	Decimals uint8
	Mint     solana.PublicKey
	Name     string
}

var storeTag = tag("account:Receipts")

// DecodeStore reads a store's account data. It ignores what follows the last
// field, where the program leaves stale bytes.
func DecodeStore(data []byte) (Store, error) {
	r := reader{rest: data}
	if string(r.take(8)) != storeTag {
		return Store{}, errors.New("the data is not a store's")
	}
	var s Store
	for range r.length(MaxSales) {
		s.Sales = append(s.Sales, Sale{
			ID: r.u64(), Buyer: r.key(), Delivered: r.u8() != 0, Price: r.u64(),
			Timestamp: int64(r.u64()), Table: r.u8(), Product: r.text(MaxName),
		})
	}
	s.TotalPurchases, s.Name, s.Authority = r.u64(), r.text(MaxName), r.key()
	for range r.length(MaxProducts) {
		s.Products = append(s.Products, Product{Price: r.u64(), Decimals: r.u8(), Mint: r.key(), Name: r.text(MaxName)})
	}
	s.Channel = r.text(MaxName)
	r.u8() // the bump, which the program never writes
	s.Details = r.text(MaxDetails)
	if r.err != nil {
		return Store{}, r.err
	}
	return s, nil
}

// Encode returns the store's fields. On chain they are padded to StoreSize.
func (s Store) Encode() []byte {
	data := le.AppendUint32([]byte(storeTag), uint32(len(s.Sales)))
	for _, sale := range s.Sales {
		var delivered byte
		if sale.Delivered {
			delivered = 1
		}
		data = append(append(le.AppendUint64(data, sale.ID), sale.Buyer[:]...), delivered)
		data = le.AppendUint64(le.AppendUint64(data, sale.Price), uint64(sale.Timestamp))
		data = appendText(append(data, sale.Table), sale.Product)
	}
	data = append(appendText(le.AppendUint64(data, s.TotalPurchases), s.Name), s.Authority[:]...)
	data = le.AppendUint32(data, uint32(len(s.Products)))
	for _, p := range s.Products {
		data = append(le.AppendUint64(data, p.Price), p.Decimals)
		data = appendText(append(data, p.Mint[:]...), p.Name)
	}
	return appendText(append(appendText(data, s.Channel), 0), s.Details)
}

// Product finds a product by its exact name, as the program does.
func (s Store) Product(name string) (Product, bool) {
	i := slices.IndexFunc(s.Products, func(p Product) bool { return p.Name == name })
	if i < 0 {
		return Product{}, false
	}
	return s.Products[i], true
}

// ErrNoChannel says that a store names no Telegram channel, which the class allows.
var ErrNoChannel = errors.New("it names no Telegram channel, so nobody hears of an order")

// CheckChannel returns why no order can reach a store's Telegram channel. It
// does not know whether a channel of that name exists.
func CheckChannel(channel string) error {
	name, marked := strings.CutPrefix(channel, "@")
	switch {
	case strings.TrimSpace(name) == "":
		return ErrNoChannel
	case !marked:
		return fmt.Errorf("its Telegram channel %s lacks the @, so nobody hears of an order", text.Quote(channel))
	case strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_-") != "":
		return fmt.Errorf("no Telegram channel can be named %s, so nobody hears of an order", text.Quote(channel))
	}
	return nil
}
