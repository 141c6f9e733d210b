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
	o := buyer.OutcomeOf(payment.Result{State: s})
	cells := map[string]string{
		"time": s.At.UTC().Format(time.RFC3339), "id": text.Cell(s.Key.ID), "agent": text.Cell(s.Key.Agent), "attempt": number(uint64(s.Attempt)),
		"network": string(s.Asked.Network), "source": string(s.Source), "kind": o.Label(),
		"ask": text.Cell(s.Asked.Ask), "store": text.Cell(s.Asked.Store), "mint": s.Asked.Mint.String(),
	}
	if p := s.Pin; p != nil {
		cells["product"], cells["quantity"], cells["mint"] = text.Cell(p.Product), number(p.Units()), p.Mint.String()
	}
	if o.Signature != nil {
		cells["signature"] = o.Signature.String()
	}
	if o.Refusal != nil {
		cells["refused_on"] = string(o.Refusal.Field)
	}
	if o.Kind != buyer.Pending {
		cells["paid_raw"], cells["paid"], cells["fee_lamports"], cells["rent_lamports"] = "0", "0", number(o.FeeLamports), "0"
	}
	if r := o.Receipt; r != nil {
		cells["paid_raw"], cells["paid"] = number(r.PaidRaw()), pin.FormatAmount(r.PaidRaw(), r.Decimals)
		cells["rent_lamports"] = number(r.RentLamports)
	}
	row := make([]string, len(bookColumns))
	for i, column := range bookColumns {
		row[i] = cells[column]
	}
	return row
}
