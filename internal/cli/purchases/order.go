package purchases

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

const (
	maxOrderBytes = 64 << 10
	orderExample  = `{"items": [{"product": "Espresso", "quantity": 2}]}`
)

// An orderFile is what --order reads. The list of items may also stand alone.
type orderFile struct {
	Items []pin.Item `json:"items"`
	Table *uint64    `json:"table"`
}

// readOrder fills a request in from a file, or from standard input for "-".
func (a group) readOrder(path string, req *buyer.Request) error {
	data, err := a.orderText(path)
	var order orderFile
	switch content := bytes.TrimSpace(data); {
	case err != nil:
		return fmt.Errorf("--order: %w", err)
	case bytes.HasPrefix(content, []byte("[")):
		order.Items, err = text.DecodeJSONFile[[]pin.Item](data, true)
	case len(content) > 0:
		order, err = text.DecodeJSONFile[orderFile](data, true)
	}
	if err == nil && len(order.Items) == 0 {
		err = errors.New("it lists no items")
	}
	if err != nil {
		return fmt.Errorf("--order %s: %w; an order looks like %s", text.Quote(path), err, orderExample)
	}
	req.Items = pin.ItemsOf(order.Items...)
	switch table := order.Table; {
	case table == nil:
	case *table > 255:
		return fmt.Errorf("--order %s: the table is %d; give one from 0 to 255", text.Quote(path), *table)
	case req.TableSet && *table != uint64(req.Table):
		return fmt.Errorf("--order %s says table %d and --table says %d; give the table once", text.Quote(path), *table, req.Table)
	default:
		req.Table, req.TableSet = uint8(*table), true
	}
	return nil
}

func (a group) orderText(path string) ([]byte, error) {
	if path != "-" {
		return disk.ReadText(path, maxOrderBytes)
	}
	if a.Attended() {
		a.Out.Notef("reading the order from the terminal; end it with Ctrl-D")
	}
	data, err := io.ReadAll(io.LimitReader(a.In, maxOrderBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxOrderBytes {
		return nil, fmt.Errorf("standard input is over the limit of %d bytes", maxOrderBytes)
	}
	return text.Decode(data)
}
