package ledger

import (
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"
)

// Landed is a transaction in a block. It may have failed.
type Landed struct {
	Result
	Bytes []byte
	Time  time.Time
}

// A Status is how far a transaction has come.
type Status struct {
	Landed *Landed // nil if no block holds it
	Final  bool
}

// Statuses looks signatures up in the whole history, as of the returned block.
func (l *Ledger) Statuses(signatures ...solana.Signature) (statuses []Status, b Block, err error) {
	statuses = make([]Status, len(signatures))
	err = l.view(Confirmed, func(s *state) error {
		b = s.block()
		final := s.at(Finalized).block().Slot
		for i, signature := range signatures {
			if tx := s.transaction(signature); tx != nil {
				statuses[i] = Status{Landed: tx, Final: tx.Slot <= final}
			}
		}
		return nil
	})
	return statuses, b, err
}

// Status looks one signature up.
func (l *Ledger) Status(signature solana.Signature) (Status, error) {
	statuses, _, err := l.Statuses(signature)
	return statuses[0], err
}

// Transaction returns a landed transaction, or nil if no block holds it.
func (l *Ledger) Transaction(signature solana.Signature) (*Landed, error) {
	status, err := l.Status(signature)
	return status.Landed, err
}

// Count returns how many transactions have been sent and have landed, failed ones included.
func (l *Ledger) Count() (n int, err error) {
	err = l.view(Confirmed, func(s *state) error {
		n = s.head.Landed
		return nil
	})
	return n, err
}

// Transactions returns those that Count counts, oldest first.
func (l *Ledger) Transactions() (all []Landed, err error) {
	err = l.view(Confirmed, func(s *state) error {
		all = s.transactions()
		return nil
	})
	return all, err
}

func (s *state) transactions() (all []Landed) {
	for _, key := range s.table.keys(landedKey) {
		var tx Landed
		s.load(key, &tx)
		all = append(all, tx)
	}
	slices.SortFunc(all, func(a, b Landed) int { return cmp.Compare(a.Slot, b.Slot) })
	return all
}

// transaction returns a transaction that was sent or a funding, or nil.
func (s *state) transaction(signature solana.Signature) *Landed {
	tx := new(Landed)
	if s.load(landedKey+string(signature[:]), tx) || s.load(fundingKey+string(signature[:]), tx) {
		return tx
	}
	return nil
}

// record saves a transaction, and enters it in the history of each address that it names.
func (s *state) record(prefix string, tx Landed) {
	s.save(prefix+string(tx.Signature[:]), tx)
	slot := string(binary.BigEndian.AppendUint64(nil, tx.Slot)) // so that keys sort by slot
	for _, change := range tx.Changes {
		s.save(mentionKey+string(change.Address[:])+slot+string(tx.Signature[:]), true)
	}
}

// mentions returns the signatures of the transactions that name an address, newest first.
func (s *state) mentions(address solana.PublicKey) (signatures []solana.Signature) {
	keys := s.table.keys(mentionKey + string(address[:]))
	slices.Sort(keys)
	for _, key := range slices.Backward(keys) {
		signatures = append(signatures, solana.Signature([]byte(key[len(key)-solana.SignatureLength:])))
	}
	return signatures
}

// A Page selects part of an address's history.
type Page struct {
	Commitment    Commitment
	Before, Until solana.Signature // neither is included; zero sets no bound
	Limit         int
}

// History lists the transactions that name an address, newest first, as of the returned block.
func (l *Ledger) History(address solana.PublicKey, page Page) (history []Status, b Block, err error) {
	err = l.view(Finalized, func(s *state) error {
		final := s.block().Slot
		b = s.at(page.Commitment).block()
		signatures := s.mentions(address)
		if !page.Before.IsZero() {
			at := slices.Index(signatures, page.Before)
			if at < 0 {
				return nil
			}
			signatures = signatures[at+1:]
		}
		for _, signature := range signatures {
			if len(history) == page.Limit || signature == page.Until {
				break
			}
			if tx := s.transaction(signature); tx != nil && tx.Slot <= b.Slot {
				history = append(history, Status{Landed: tx, Final: tx.Slot <= final})
			}
		}
		return nil
	})
	return history, b, err
}
