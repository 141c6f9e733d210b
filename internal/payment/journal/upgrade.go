package journal

import (
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/payment"
)

// version is that of the journals that this buyer writes. Version 2 added
// fields to the records, and version 3 added buckets.
//
// An older journal is read as it is, so a reader must expect a newer bucket to
// be nil. The first write upgrades it, which keeps out an older buyer that would
// misjudge its payments.
const version = 3

func storedVersion(tx *bolt.Tx) uint64 { return toNumber(meta.in(tx).Get([]byte("version"))) }

// upgrade brings a new or older journal to today's version, within the write
// that needs it. It changes no attempt.
func (j *Journal) upgrade(tx *bolt.Tx) error {
	for _, name := range buckets {
		if _, err := tx.CreateBucketIfNotExists([]byte(name)); err != nil {
			return err
		}
	}
	if storedVersion(tx) == version {
		return nil
	}
	err := attempts.in(tx).ForEach(func(seq, stored []byte) error {
		old, err := decode[summary](j, stored)
		if err != nil {
			return err
		}
		return j.indexOld(tx, toNumber(seq), old)
	})
	if err != nil {
		return err
	}
	if err := j.holdOld(tx); err != nil {
		return err
	}
	return meta.in(tx).Put([]byte("version"), number(version))
}

// A summary is the few fields of a stored attempt that a pass over all of them
// needs. It is much quicker to decode than a payment.State.
type summary struct {
	At    time.Time     `json:"at"`
	Asked payment.Asked `json:"asked"`
	Out   string        `json:"out"`
	End   struct {
		At        time.Time `json:"at"`
		Abandoned bool      `json:"abandoned"`
		SpentRaw  uint64    `json:"spent_raw"`
		SpentAt   time.Time `json:"spent_at"`
	} `json:"end"`
}

// indexOld enters an attempt of an older journal in the buckets that version 3 added.
func (j *Journal) indexOld(tx *bolt.Tx, seq uint64, old summary) error {
	if err := times.in(tx).Put(timeAndSeq(old.At, seq), nil); err != nil {
		return err
	}
	if err := indexAbandoned(tx, seq, old.End.Abandoned); err != nil {
		return err
	}
	sellerTable := scopeName(old.Asked.SellerScope())
	if stored := reserved.in(tx).Get(number(seq)); stored != nil {
		held, err := decode[reservation](j, stored)
		if err != nil {
			return err
		}
		held.Scopes = append(held.Scopes, sellerTable)
		return put(reserved.in(tx), number(seq), held)
	}
	if old.End.SpentRaw == 0 {
		return nil
	}
	spentAt := old.End.SpentAt
	if spentAt.IsZero() {
		spentAt = old.End.At
	}
	return spend(tx, sellerTable, old.End.SpentRaw, spentAt)
}
