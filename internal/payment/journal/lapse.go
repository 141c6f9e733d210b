package journal

import (
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
)

// A pending payment's reservation lapses a Window after it could last have landed.

// noteLife lets a signed attempt's reservation lapse.
func (j *Journal) noteLife(tx *bolt.Tx, s payment.State) error {
	held, err := decode[reservation](j, reserved.in(tx).Get(number(s.Seq)))
	if err != nil {
		return err
	}
	held.Life = new(s.Life())
	return put(reserved.in(tx), number(s.Seq), held)
}

// dateLives gives the chain's present time to payments that were signed without
// one, as in version 1. The machine's clock may have been wrong then, and a later
// date can only make them count for longer.
func (j *Journal) dateLives(tx *bolt.Tx, network pin.Network, now time.Time) error {
	undated := map[uint64]reservation{}
	err := reserved.in(tx).ForEach(func(seq, stored []byte) error {
		r, err := decode[reservation](j, stored)
		if err == nil && r.Life != nil && r.Life.From.IsZero() && strings.HasPrefix(r.Scopes[0], string(network)+" ") {
			undated[toNumber(seq)] = r
		}
		return err
	})
	if err != nil {
		return err
	}
	for seq, r := range undated {
		r.Life.From = now
		if err := put(reserved.in(tx), number(seq), r); err != nil {
			return err
		}
	}
	return nil
}

// lapsed falls back on the machine's clock only if no node tells the time.
func (j *Journal) lapsed(r reservation, chainTime, estimate time.Time, lastValidHeight uint64) bool {
	switch {
	case r.Life == nil:
		return false
	case r.Life.From.IsZero() && chainTime.IsZero():
		return payment.Life{From: r.Life.At, LastValidHeight: r.Life.LastValidHeight}.Lapsed(j.now(), lastValidHeight)
	default:
		return r.Life.Lapsed(estimate, lastValidHeight)
	}
}
