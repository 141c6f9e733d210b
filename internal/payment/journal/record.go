package journal

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"
	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/internal/policy/approval"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
	"github.com/pinbuy/pinbuy/verify"
)

// A Key names a request. Each agent has ids of its own.
type Key struct {
	Agent string `json:"agent,omitempty"` // empty for the operator
	ID    string `json:"id"`
}

// ParseKey reads what String wrote.
func ParseKey(name string) Key {
	if agent, id, ok := strings.Cut(name, "/"); ok {
		return Key{Agent: agent, ID: id}
	}
	return Key{ID: name}
}

// String returns the name by which the operator knows the request.
func (k Key) String() string {
	if k.Agent == "" {
		return k.ID
	}
	return k.Agent + "/" + k.ID
}

// Asked is a request as its caller gave it. An id stays bound to it.
type Asked struct {
	Ask     string           `json:"ask"`
	Network pin.Network      `json:"network"`
	Buyer   solana.PublicKey `json:"buyer"`
	Store   string           `json:"store"`
	Mint    solana.PublicKey `json:"mint"`
	Table   uint8            `json:"table"`
	Budget  string           `json:"budget,omitempty"`
}

// A Record is one attempt at a request.
type Record struct {
	Seq      uint64 `json:"seq"`
	Revision uint64 `json:"revision"` // every write is a compare-and-set on it
	Key      Key    `json:"key"`
	Attempt  uint64 `json:"attempt"`
	// At is when the attempt was pinned, or ended with no pin. No two records
	// share one, so it can name their files.
	At time.Time `json:"at"`

	Asked  Asked          `json:"asked"`
	Source receipt.Source `json:"source"`
	Out    string         `json:"out,omitempty"` // the evidence folder, unless it is the default
	Pin    *pin.Pin       `json:"pin,omitempty"`
	Locked bool           `json:"locked,omitempty"`
	Checks []verify.Line  `json:"checks,omitempty"`
	Steps  []Step         `json:"steps,omitempty"`

	// Approval is the request's case as this attempt last saw it. Commit spends it.
	Approval *approval.Case `json:"approval,omitempty"`

	Signed *Signed `json:"signed,omitempty"`
	End    *End    `json:"end,omitempty"` // nil while the attempt is open
}

// Step returns the name of the last step that ran.
func (r Record) Step() string {
	if len(r.Steps) == 0 {
		return ""
	}
	return r.Steps[len(r.Steps)-1].Name
}

// A Step is one finished step of the pipeline.
type Step struct {
	Name   string        `json:"name"`
	OK     bool          `json:"ok"`
	Detail string        `json:"detail"`
	Took   time.Duration `json:"took"`
}

// Signed is what must be durable before signed bytes leave the process: the
// bytes, and what a proof of their expiry needs.
type Signed struct {
	Bytes           []byte           `json:"bytes"`
	Signature       solana.Signature `json:"signature"`
	Slot            uint64           `json:"slot"` // at which the blockhash was valid
	LastValidHeight uint64           `json:"last_valid_height"`
	Before          receipt.Read     `json:"before"`
	// Served marks bytes for a sandbox that was reached by URL. All sandboxes
	// share a genesis hash, so the embedded one could pass for it.
	Served bool `json:"served,omitempty"`
}

// An End is how an attempt ended.
type End struct {
	Kind        string           `json:"kind"`
	At          time.Time        `json:"at"`
	Detail      string           `json:"detail,omitempty"`
	Mismatches  []pin.Refusal    `json:"mismatches,omitempty"` // the first is the refusal
	GeckoCode   string           `json:"gecko_code,omitempty"`
	Discarded   bool             `json:"discarded,omitempty"` // a signature was made and never left the process
	Receipt     *receipt.Receipt `json:"receipt,omitempty"`
	FeeLamports uint64           `json:"fee_lamports,omitempty"` // of a transaction that failed
	SpentRaw    uint64           `json:"spent_raw,omitempty"`    // what counts against the daily total
	Abandoned   bool             `json:"abandoned,omitempty"`
}

// put stores a value behind a checksum, which bbolt's data pages lack.
func put[T any](b *bolt.Bucket, key []byte, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return b.Put(key, append(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(data)), data...))
}

// decode reads what put stored.
func decode[T any](j *Journal, stored []byte) (value T, err error) {
	if len(stored) < crc32.Size || binary.BigEndian.Uint32(stored) != crc32.ChecksumIEEE(stored[crc32.Size:]) {
		return value, j.damaged("a record is missing or fails its checksum")
	}
	if err := json.Unmarshal(stored[crc32.Size:], &value); err != nil {
		return value, j.damaged(fmt.Sprintf("a record cannot be read: %v", err))
	}
	return value, nil
}

func number(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

func toNumber(stored []byte) uint64 {
	if stored == nil {
		return 0
	}
	return binary.BigEndian.Uint64(stored)
}
