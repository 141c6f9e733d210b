package purchases

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

var bookColumns = []string{
	"time", "id", "agent", "attempt", "network", "source", "kind", "refused_on", "ask", "store",
	"product", "quantity", "mint", "paid_raw", "paid", "fee_lamports", "rent_lamports", "signature",
	"payee", "repeats", // new columns go last, so that none moves
}

// writeBooks prints a period's latest attempts as CSV, and reads no others.
func (a group) writeBooks(ctx context.Context, period journal.Period, limit int) error {
	b, err := a.Open(buyer.Config{})
	if err != nil {
		return err
	}
	records := b.Home().Journal
	total, err := records.Count(ctx, period)
	if err != nil {
		return err
	}
	if !period.IsAll() {
		a.Out.Notef("Listing the attempts %s.", app.DescribePeriod(period))
	}
	progress := a.Tally("read", "records")
	if limit < total || a.Out.IsTerminal() { // there the rows themselves show it
		progress = func(int, int) {}
	}

	out := csv.NewWriter(a.Out.Out)
	_ = out.Write(bookColumns) // the writer keeps its first error
	read, written := 0, 0
	err = records.WithinBriefly(ctx, period, func(s payment.State) bool {
		read++
		progress(read, max(read, total))
		if !belongsInBooks(s, b.Network()) {
			return ctx.Err() == nil
		}
		written++
		return written <= limit && out.Write(bookRow(s)) == nil && ctx.Err() == nil
	})
	out.Flush()
	if ctx.Err() != nil {
		return fmt.Errorf("the CSV is incomplete: %w", ctx.Err())
	}
	return errors.Join(err, out.Error())
}

// belongsInBooks keeps rehearsals, replays and another network's tokens out of a live network's books.
func belongsInBooks(s payment.State, network pin.Network) bool {
	return network == pin.Sandbox || s.Source == receipt.Source(network)
}

// bookRow leaves an amount empty while it is unknown, so that it is not read as zero.
func bookRow(s payment.State) []string {
	number := func(n uint64) string { return strconv.FormatUint(n, 10) }
	o := buyer.OutcomeOf(payment.Result{State: s})
	cells := map[string]string{
		"time": s.At.UTC().Format(time.RFC3339), "id": text.Cell(s.Key.ID), "agent": text.Cell(s.Key.Agent),
		"attempt": number(uint64(s.Attempt)), "repeats": number(o.Repeats),
		"network": string(s.Asked.Network), "source": string(s.Source), "kind": o.Label(),
		"ask": text.Cell(s.Asked.Ask), "store": text.Cell(s.Asked.Seller), "mint": s.Asked.Mint.String(),
	}
	if p := s.Pin; p != nil {
		cells["product"], cells["quantity"], cells["mint"] = text.Cell(p.Product), number(p.Units()), p.Mint.String()
		cells["payee"] = p.Authority.String()
	}
	if o.Signature != nil {
		cells["signature"] = o.Signature.String()
	}
	if o.Refusal != nil {
		cells["refused_on"] = string(o.Refusal.Field)
	}
	if o.Kind != buyer.Pending {
		cells["paid_raw"], cells["paid"] = "0", "0"
		cells["fee_lamports"], cells["rent_lamports"] = number(o.FeeLamports), "0"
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
