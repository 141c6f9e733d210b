package journal

import (
	"context"
	"encoding/json"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/payment"
)

// ReadDocuments shows read the policy's documents. If there is no journal yet,
// read is not called.
func (j *Journal) ReadDocuments(ctx context.Context, read func(payment.Documents) error) error {
	return j.view(ctx, func(tx *bolt.Tx) error { return read(documents{j, tx}) })
}

// ChangeDocuments commits what change does, unless it fails. It may run twice.
func (j *Journal) ChangeDocuments(ctx context.Context, change func(payment.Documents) error) error {
	return j.update(ctx, func(tx *bolt.Tx) error { return change(documents{j, tx}) })
}

// Names lists the documents in a table.
func (j *Journal) Names(ctx context.Context, table payment.Table) (names []string, err error) {
	err = j.view(ctx, func(tx *bolt.Tx) error {
		return documents{j, tx}.in(table).ForEach(func(name, _ []byte) error {
			names = append(names, string(name))
			return nil
		})
	})
	return names, err
}

type documents struct {
	journal *Journal
	tx      *bolt.Tx
}

// in reaches no table but the policy's own, whatever it is given.
func (d documents) in(table payment.Table) *bolt.Bucket {
	if table == payment.Bundles {
		return bundles.in(d.tx)
	}
	return cases.in(d.tx)
}

func (d documents) Get(table payment.Table, name string) (json.RawMessage, error) {
	stored := d.in(table).Get([]byte(name))
	if stored == nil {
		return nil, nil
	}
	return decode[json.RawMessage](d.journal, stored)
}

func (d documents) Put(table payment.Table, name string, document json.RawMessage) error {
	if document == nil {
		return d.in(table).Delete([]byte(name))
	}
	return put(d.in(table), []byte(name), document)
}
