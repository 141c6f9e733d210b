package journal

import (
	"bytes"
	"context"
	"maps"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/payment"
)

// IDs returns the ids of one requester, the latest attempted first. An empty
// agent is the operator. It reads only the index, and no attempt.
func (j *Journal) IDs(ctx context.Context, agent string) (ids []string, err error) {
	bySeq := map[string]string{}
	err = j.view(ctx, func(tx *bolt.Tx) error {
		prefix, cursor := []byte(payment.Key{Agent: agent}.String()), requests.in(tx).Cursor()
		for name, seq := cursor.Seek(prefix); name != nil && bytes.HasPrefix(name, prefix); name, seq = cursor.Next() {
			if key := payment.ParseKey(string(name)); key.Agent == agent {
				bySeq[string(seq)] = key.ID
			}
		}
		return nil
	})
	for _, seq := range slices.Backward(slices.Sorted(maps.Keys(bySeq))) { // big-endian, so in the order of the numbers
		ids = append(ids, bySeq[seq])
	}
	return ids, err
}
