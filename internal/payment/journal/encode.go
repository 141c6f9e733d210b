package journal

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"

	jsonv2 "github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
	bolt "go.etcd.io/bbolt"
)

// put stores a value behind a checksum, which bbolt's data pages lack.
func put[T any](b *bolt.Bucket, key []byte, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return b.Put(key, append(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(data)), data...))
}

// asWritten reads JSON by the rules with which put wrote it. It stops at the first
// error, which spares a pass over each record.
var asWritten = jsonv2.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

// decode reads what put stored.
func decode[T any](j *Journal, stored []byte) (value T, err error) {
	if len(stored) < crc32.Size || binary.BigEndian.Uint32(stored) != crc32.ChecksumIEEE(stored[crc32.Size:]) {
		return value, j.damaged("a record is missing or fails its checksum")
	}
	if err := jsonv2.Unmarshal(stored[crc32.Size:], &value, asWritten); err != nil {
		return value, j.damaged(fmt.Sprintf("a record cannot be read: %v", err))
	}
	return value, nil
}

// numberSize is the length of a stored number.
const numberSize = 8

func number(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

func toNumber(stored []byte) uint64 {
	if stored == nil {
		return 0
	}
	return binary.BigEndian.Uint64(stored)
}
