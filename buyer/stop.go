package buyer

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/pin"
)

// mismatches is every field on which a step refuses.
type mismatches struct {
	fields   []pin.Refusal
	declined *pin.Refusal // the preparer's own reason, if it gave no bytes
}

func (m mismatches) Error() string { return m.fields[0].Error() }

// stop ends an attempt that sent nothing.
func (r *run) stop(ctx context.Context, step StepName, cause error) (Outcome, error) {
	if errors.Is(cause, journal.ErrLost) {
		return r.turnAway(cause)
	}
	end := journal.End{Kind: string(Refused), Discarded: step == StepVerify}
	all, many := errors.AsType[mismatches](cause)
	refusal, one := errors.AsType[*pin.Refusal](cause)
	switch {
	case many && all.declined != nil:
		end.Mismatches, end.Detail = all.fields, all.declined.Note
		end.GeckoCode = strings.TrimPrefix(string(all.declined.Field), geckoPrefix)
		if all.fields[0].Field == all.declined.Field {
			end.Kind = string(GeckoRefused)
		}
	case many:
		end.Mismatches = all.fields
	case one:
		end.Mismatches = []pin.Refusal{*refusal}
	case errors.Is(cause, ErrUnavailable):
		end.Kind, end.Detail = string(Unavailable), cut(ctx)+strings.TrimPrefix(cause.Error(), ErrUnavailable.Error()+": ")
	default:
		return r.fault(cause)
	}
	r.step(step, false, cmp.Or(firstRefusal(end), end.Detail))
	return r.end(end)
}

func firstRefusal(end journal.End) string {
	if len(end.Mismatches) == 0 {
		return ""
	}
	return end.Mismatches[0].Error()
}

// cut says why time ran out, as the start of a sentence, if it did.
func cut(ctx context.Context) string {
	switch ctx.Err() {
	case nil:
		return ""
	case context.DeadlineExceeded:
		return "timed out; "
	default:
		return "interrupted; "
	}
}

// fault ends an attempt on a local error. A commit that reported one may have
// reached the disk all the same, and then a later resume would send its bytes.
func (r *run) fault(cause error) (Outcome, error) {
	if r.record.Seq == 0 {
		return Outcome{}, cause
	}
	last, err := r.journal.Latest(r.record.Key)
	switch {
	case err != nil || last.Seq != r.record.Seq:
	case last.Signed != nil:
		r.record = last
		return r.pending(cause.Error()), nil
	default:
		// If this fails too, resume releases the reservation.
		_ = r.journal.Finish(&last, journal.End{Kind: string(Unavailable), At: time.Now(), Detail: cause.Error()})
	}
	return Outcome{}, cause
}

// end records the end of an attempt that sent nothing.
func (r *run) end(end journal.End) (Outcome, error) {
	end.At = time.Now()
	var err error
	if r.record.Seq == 0 {
		r.record.End = &end
		err = r.begin()
	} else {
		err = r.journal.Finish(&r.record, end)
	}
	if err != nil {
		return r.turnAway(err)
	}
	return r.conclude(), nil
}
