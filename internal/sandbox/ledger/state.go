package ledger

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// format is the version of the stored records. Format 1 lacks fundingKey and mentionKey.
const format = 2

// The keys of the records, or their prefixes.
const (
	headKey      = "head"
	accountKey   = "account/"   // + address: its recent versions
	blockhashKey = "blockhash/" // + a registered hash: its height
	messageKey   = "message/"   // + a message's SHA-256: the height at which it ran
	noteKey      = "note/"      // + a service's own key: its fields
	landedKey    = "landed/"    // + signature: a Landed
	fundingKey   = "funding/"   // + signature: a Landed that stands for a setter's change to a balance
	mentionKey   = "mention/"   // + address, slot and signature: the transaction names the address
)

var le = binary.LittleEndian

// ErrDamaged means that the stored state cannot be used.
var ErrDamaged = errors.New("the sandbox's state cannot be read")

// Damaged returns ErrDamaged with a cause and the remedy.
func Damaged(cause string) error {
	return fmt.Errorf("%w: %s; run `buyer sandbox --reset` to start it afresh", ErrDamaged, cause)
}

// A database gives one caller at a time a table to change, or many one to read.
type database interface {
	view(func(table) error) error
	update(func(table) error) error
}

type table interface {
	get(key string) []byte
	put(key string, value []byte) error
	keys(prefix string) []string
}

// A state is the chain at one height, for the length of one call. It keeps its
// first storage error, which fails the call.
type state struct {
	table  table
	head   head
	height uint64        // of the block being read, at most head.Height
	lag    time.Duration // of that block's time
	gap    uint64
	opened Block
	err    error
}

// load decodes a record, which is a CRC-32 and then JSON: bbolt would not
// notice a changed balance.
func (s *state) load(key string, into any) bool {
	record := s.table.get(key)
	if record == nil {
		return false
	}
	if len(record) < 4 || le.Uint32(record) != crc32.ChecksumIEEE(record[4:]) || json.Unmarshal(record[4:], into) != nil {
		s.err = Damaged("a record fails its checksum")
		return false
	}
	return true
}

func (s *state) save(key string, value any) {
	body, err := json.Marshal(value)
	if err == nil {
		err = s.table.put(key, append(le.AppendUint32(nil, crc32.ChecksumIEEE(body)), body...))
	}
	if s.err == nil {
		s.err = err
	}
}

// memory is a database that ends with the process.
type memory struct {
	mu      sync.RWMutex
	records records
}

func (m *memory) view(read func(table) error) error {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return read(m.records)
}

func (m *memory) update(change func(table) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	d := draft{records: records{}, base: m.records}
	if err := change(d); err != nil {
		return err
	}
	maps.Copy(m.records, d.records)
	return nil
}

type records map[string][]byte

func (r records) get(key string) []byte { return r[key] }

func (r records) put(key string, value []byte) error {
	r[key] = value
	return nil
}

func (r records) keys(prefix string) (keys []string) {
	for key := range r {
		if strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
	}
	return keys
}

// A draft holds an update's writes until it succeeds.
type draft struct {
	records
	base records
}

func (d draft) get(key string) []byte {
	if value, written := d.records[key]; written {
		return value
	}
	return d.base[key]
}

func (d draft) keys(prefix string) []string {
	keys := append(d.base.keys(prefix), d.records.keys(prefix)...)
	slices.Sort(keys)
	return slices.Compact(keys)
}
