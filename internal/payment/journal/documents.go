package journal

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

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

// EachDocument visits the documents of a table while it holds the journal.
func (j *Journal) EachDocument(ctx context.Context, table payment.Table, visit func(json.RawMessage) error) error {
	return j.view(ctx, func(tx *bolt.Tx) error {
		b, err := documents{j, tx}.bucket(table)
		if b == nil {
			return err
		}
		return b.ForEach(func(_, stored []byte) error {
			document, err := decode[json.RawMessage](j, stored)
			if err != nil {
				return err
			}
			return visit(document)
		})
	})
}

// documents keeps each of the policy's tables in a bucket of the same name.
type documents struct {
	journal *Journal
	tx      *bolt.Tx
}

// bucket returns nil for a table that nothing was ever put in. It refuses the
// journal's own buckets, so that a policy cannot reach a payment's state.
func (d documents) bucket(table payment.Table) (*bolt.Bucket, error) {
	if slices.Contains(buckets, bucket(table)) {
		return nil, fmt.Errorf("the name %q is the journal's own, and cannot be a table of documents", table)
	}
	return d.tx.Bucket([]byte(table)), nil
}

func (d documents) Get(table payment.Table, name string) (json.RawMessage, error) {
	b, err := d.bucket(table)
	if b == nil {
		return nil, err
	}
	stored := b.Get([]byte(name))
	if stored == nil {
		return nil, nil
	}
	return decode[json.RawMessage](d.journal, stored)
}

func (d documents) Put(table payment.Table, name string, document json.RawMessage) error {
	b, err := d.bucket(table)
	if b == nil && err == nil {
		b, err = d.tx.CreateBucket([]byte(table))
	}
	if err != nil {
		return err
	}
	if document == nil {
		return b.Delete([]byte(name))
	}
	return put(b, []byte(name), document)
}
