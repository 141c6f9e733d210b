package stores

import (
	"context"
	"errors"
	"time"

	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/merchant"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

// An event is one line of `store sales --watch --json`.
type event struct {
	Kind eventKind `json:"event"`
	*merchant.NewSale
	*merchant.Gap
}

type eventKind string

const (
	eventOrder    eventKind = "order"
	eventMissed   eventKind = "missed"
	eventReopened eventKind = "reopened"
)

// watch prints orders until it is interrupted, which is its normal end, or the store is closed.
func (s *storeRun) watch(ctx context.Context, w *merchant.Watch) error {
	for down, tick := false, time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
		news, err := w.Poll(ctx)
		switch _, closed := errors.AsType[*pin.Refusal](err); {
		case ctx.Err() != nil: // the error only says so
		case closed:
			return err
		case err != nil && !down:
			s.Out.Notef("warning: no orders can be seen, and the watch keeps trying: %v", err)
		case err == nil && down:
			s.Out.Notef("the node answers again")
		}
		down = err != nil
		if err := s.printNews(news); err != nil {
			return err
		}
	}
}

func (s *storeRun) printNews(news merchant.News) (err error) {
	if news.Reopened {
		s.Out.Prosef(app.Warn, "The store was closed and opened again, perhaps by another owner; its sales count from 0, and some may have been missed.")
		err = app.Record(s.Out, event{Kind: eventReopened})
	}
	if gap := news.Missed; gap.Count > 0 {
		s.Out.Prosef(app.Bad, "Missed %s, #%d to #%d: the program keeps only the latest %d.", app.Count(gap.Count, "order"), gap.First, gap.First+gap.Count-1, program.MaxSales)
		err = errors.Join(err, app.Record(s.Out, event{Kind: eventMissed, Gap: &gap}))
	}
	for _, o := range news.Orders {
		tone, verdict := app.Good, "paid"
		switch o.Verdict {
		case merchant.Paid:
		case merchant.Unpaid:
			tone, verdict = app.Bad, "NOT PAID: "+o.Why
		default:
			tone, verdict = app.Warn, "payment unknown: "+o.Why
		}
		s.Out.Prosef(tone, "#%-3d table %d  %s, %s", o.ID, o.Table, describeSale(o.Sale), verdict)
		err = errors.Join(err, app.Record(s.Out, event{Kind: eventOrder, NewSale: &o}))
	}
	return err
}
