package journal

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"
	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// A reservation is an open attempt's hold on its daily totals.
type reservation struct {
	Key       payment.Key   `json:"key"`
	Scopes    []string      `json:"accounts"`
	AmountRaw uint64        `json:"amount_raw"`
	Life      *payment.Life `json:"life,omitempty"` // nil until the attempt is signed
}

// reserve sets an attempt's total aside if every limit allows it.
func (j *Journal) reserve(tx *bolt.Tx, s payment.State, wanted payment.Reservation) error {
	others, err := j.reservations(tx, s.Seq)
	if err != nil {
		return err
	}
	if err := j.fits(tx, others, s.TotalRaw(), wanted); err != nil {
		return err
	}
	own := reservation{Key: s.Key, AmountRaw: s.TotalRaw()}
	for _, scope := range s.DailyScopes() {
		own.Scopes = append(own.Scopes, scopeName(scope))
	}
	if err := put(reserved.in(tx), number(s.Seq), own); err != nil {
		return err
	}
	return j.sawTime(tx, s.Asked.SellerScope(), wanted.ChainTime)
}

// Fits is the test of the limits that a reservation must pass. It reserves nothing.
func (j *Journal) Fits(ctx context.Context, amountRaw uint64, wanted payment.Reservation) error {
	if len(wanted.Limits) == 0 {
		return nil
	}
	found := false
	err := j.view(ctx, func(tx *bolt.Tx) error {
		found = true
		all, err := j.reservations(tx, 0)
		if err != nil {
			return err
		}
		return j.fits(tx, all, amountRaw, wanted)
	})
	for _, limit := range wanted.Limits {
		if err == nil && !found && amountRaw > limit.TotalRaw { // there is no journal yet
			return &payment.OverError{DailyLimit: limit, AmountRaw: amountRaw}
		}
	}
	return j.afterRefusal(ctx, err)
}

func (j *Journal) fits(tx *bolt.Tx, others []reservation, amountRaw uint64, wanted payment.Reservation) error {
	for _, limit := range wanted.Limits {
		usage := j.usage(tx, others, limit.Scope, wanted.ChainTime, wanted.LastValidHeight)
		if amountRaw > usage.Left(limit.TotalRaw) {
			return refusedReservation{&payment.OverError{DailyLimit: limit, Usage: usage, AmountRaw: amountRaw}, wanted.ChainTime}
		}
	}
	return nil
}

// A refusedReservation is an OverError, with the chain's time at which it was refused.
type refusedReservation struct {
	over      *payment.OverError
	chainTime time.Time
}

func (o refusedReservation) Error() string { return o.over.Error() }
func (o refusedReservation) Unwrap() error { return o.over }

// afterRefusal notes the chain's time from a reservation that was refused, and
// so rolled back. Otherwise a total that is frozen by a wrong date would stay so.
func (j *Journal) afterRefusal(ctx context.Context, cause error) error {
	refused, ok := errors.AsType[refusedReservation](cause)
	if !ok || refused.chainTime.IsZero() {
		return cause
	}
	err := j.update(ctx, func(tx *bolt.Tx) error { return j.sawTime(tx, refused.over.Scope, refused.chainTime) })
	if err != nil {
		return err
	}
	return cause
}

// Usages returns the usage of each mint that an agent, or with "" everyone, has
// spent or reserved on a network. A zero chainTime is estimated.
func (j *Journal) Usages(
	ctx context.Context, network pin.Network, agent string, chainTime time.Time,
) (map[solana.PublicKey]payment.Usage, error) {
	usages := map[solana.PublicKey]payment.Usage{}
	err := j.view(ctx, func(tx *bolt.Tx) error {
		all, err := j.reservations(tx, 0)
		if err != nil {
			return err
		}
		names := tablesFrom(tx, string(network)+" ")
		for _, r := range all {
			names = append(names, r.Scopes...)
		}
		for _, name := range names {
			parts := strings.Split(name, " ") // as scopeName joins them
			if len(parts) != 3 || parts[0] != string(network) || parts[2] != agent {
				continue
			}
			mint, err := text.Address(parts[1])
			if err != nil {
				return err
			}
			usages[mint] = j.usage(tx, all, payment.DailyScope{Network: network, Mint: mint, Agent: agent}, chainTime, 0)
		}
		return nil
	})
	return usages, err
}

// Usage returns how much of one daily total is gone. A zero chainTime is estimated.
func (j *Journal) Usage(ctx context.Context, scope payment.DailyScope, chainTime time.Time) (u payment.Usage, err error) {
	err = j.view(ctx, func(tx *bolt.Tx) error {
		all, err := j.reservations(tx, 0)
		u = j.usage(tx, all, scope, chainTime, 0)
		return err
	})
	return u, err
}

func (j *Journal) reservations(tx *bolt.Tx, except uint64) (all []reservation, err error) {
	err = reserved.in(tx).ForEach(func(seq, stored []byte) error {
		r, err := decode[reservation](j, stored)
		if err == nil && toNumber(seq) != except {
			all = append(all, r)
		}
		return err
	})
	return all, err
}

// usage takes the last valid height of a fresh blockhash, or zero if none has been read.
func (j *Journal) usage(
	tx *bolt.Tx, reservations []reservation, scope payment.DailyScope, chainTime time.Time, lastValidHeight uint64,
) payment.Usage {
	name := scopeName(scope)
	now := j.orEstimate(tx, scope.Network, chainTime)
	windowStart := now.Add(-payment.Window)
	u := payment.Usage{SpentRaw: spentSince(spending.in(tx).Bucket([]byte(name)), windowStart)}
	u.SpentRaw += min(unrecordedSince(tx, scope, windowStart), math.MaxUint64-u.SpentRaw)
	for _, r := range reservations {
		if slices.Contains(r.Scopes, name) && !j.lapsed(r, chainTime, now, lastValidHeight) {
			u = u.Reserve(r.AmountRaw)
		}
	}
	return u
}

// settle drops an ended attempt's reservation and counts what it spent. An
// abandoned payment that has since landed is counted already, up to its pin's total.
func (j *Journal) settle(tx *bolt.Tx, before, s payment.State) error {
	err := reserved.in(tx).Delete(number(s.Seq))
	if s.Signed == nil {
		return err
	}
	amountRaw := s.End.SpentRaw
	if before.End != nil {
		amountRaw -= min(amountRaw, before.End.SpentRaw)
	}
	at := j.orEstimate(tx, s.Asked.Network, s.End.SpentAt)
	if at.Before(s.Signed.ChainTime) { // the date is from a node that has fallen behind
		at = s.Signed.ChainTime
	}
	for _, scope := range s.DailyScopes() {
		err = errors.Join(err, spend(tx, scopeName(scope), amountRaw, at))
	}
	return err
}
