package purchases

import (
	"cmp"
	"context"
	"encoding/csv"
	"strconv"
	"time"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

var bookColumns = []string{
	"time", "id", "agent", "attempt", "network", "source", "kind", "refused_on", "ask", "store",
	"product", "quantity", "mint", "paid_raw", "paid", "fee_lamports", "rent_lamports", "signature",
}

// writeBooks prints the latest attempts as CSV, a page of the journal at a time.
func (a group) writeBooks(ctx context.Context, limit int) error {
	settings, err := a.Settings()
	if err != nil {
		return err
	}
	out := csv.NewWriter(a.Out.Out)
	_ = out.Write(bookColumns) // the writer keeps its first error
	err = journal.New(settings.Home).Each(ctx, func(s payment.State) bool {
		limit--
		return limit >= 0 && out.Write(bookRow(s)) == nil
	})
	out.Flush()
	return cmp.Or(err, out.Error())
}

// bookRow leaves an amount empty while it is unknown, so that it is not read as zero.
func bookRow(s payment.State) []string {
	number := func(n uint64) string { return strconv.FormatUint(n, 10) }
	cells := map[string]string{
		"time": s.At.UTC().Format(time.RFC3339), "id": text.Cell(s.Key.ID), "agent": text.Cell(s.Key.Agent), "attempt": number(uint64(s.Attempt)),
		"network": string(s.Asked.Network), "source": string(s.Source), "kind": string(buyer.Pending),
		"ask": text.Cell(s.Asked.Ask), "store": text.Cell(s.Asked.Store), "mint": s.Asked.Mint.String(),
	}
	if p := s.Pin; p != nil {
		cells["product"], cells["quantity"], cells["mint"] = text.Cell(p.Product), number(p.Units()), p.Mint.String()
	}
	if s.Signed != nil && s.Asked.Rail != pin.RailX402 { // there the seller's signature names the transaction
		cells["signature"] = s.Signed.Signature.String()
	}
	switch end := s.End; {
	case end == nil:
	case end.Receipt != nil:
		r := end.Receipt
		cells["kind"], cells["signature"] = string(end.Kind), r.Signature.String()
		cells["paid_raw"], cells["paid"] = number(r.PaidRaw()), pin.FormatAmount(r.PaidRaw(), r.Decimals)
		cells["fee_lamports"], cells["rent_lamports"] = number(r.FeeLamports), number(r.RentLamports)
		if end.Kind == payment.Landed && s.Asked.Rail == pin.RailX402 && s.Reply.Goods == "" {
			cells["kind"] = string(buyer.Undelivered)
		}
	case end.Abandoned:
		cells["kind"] = "abandoned"
	default:
		cells["kind"], cells["paid_raw"], cells["paid"] = string(end.Kind), "0", "0"
		cells["fee_lamports"], cells["rent_lamports"] = number(end.FeeLamports), "0"
		if len(end.Mismatches) > 0 {
			cells["refused_on"] = string(end.Mismatches[0].Field)
		}
	}
	row := make([]string, len(bookColumns))
	for i, column := range bookColumns {
		row[i] = cells[column]
	}
	return row
}
