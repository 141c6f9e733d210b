// Package ledger is a small model of a Solana chain. It runs let_me_buy, with
// that program's gaps, and the System, Token, Associated Token, Compute Budget
// and Memo instructions around it, so that it accepts what the real chain
// accepts: a refusal by the buyer would otherwise prove nothing.
//
// Compute units are typical figures, not measurements. Multisig owners,
// seeded System accounts, version 1 messages and all of Token-2022 but its
// TransferChecked are not modelled.
package ledger

import (
	"crypto/rand"
	"fmt"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/pin"
)

// Options configure a ledger. The zero value is an empty one in memory.
type Options struct {
	Dir         string      // where the state lives; "" is memory
	Genesis     solana.Hash // zero is the sandbox's own
	Reset       bool        // discard the state in Dir
	Manual      bool        // seal blocks only on a send and on Advance
	FinalityGap uint64      // how many blocks Finalized trails Confirmed
	// Seed fills a new ledger. Other processes see all of its work or none.
	Seed func(*Ledger) error
}

// A Ledger is safe for use by many goroutines and, with a Dir, many processes.
// It holds no file open between calls.
type Ledger struct {
	db      database
	genesis solana.Hash
	manual  bool
	gap     uint64
	opened  Block // of a stored chain: final, whatever the gap, since others may have called it so
	wall    wallClock
}

// Open returns the ledger in o.Dir, starting one if there is none.
func Open(o Options) (*Ledger, error) {
	if o.Genesis.IsZero() {
		o.Genesis = pin.Sandbox.Genesis()
	}
	l := &Ledger{genesis: o.Genesis, manual: o.Manual, gap: o.FinalityGap}
	var err error
	if o.Dir == "" {
		l.db, err = start(o)
	} else {
		l.db, err = openFile(o.Dir, o.Reset, func() (*memory, error) { return start(o) })
	}
	if err != nil {
		return nil, err
	}
	if err := l.upgrade(); err != nil {
		return nil, err
	}
	newest, err := l.Head(Confirmed)
	if err != nil {
		return nil, err
	}
	if o.Dir != "" {
		l.opened = newest
	}
	return l, nil
}

// start builds a new chain in memory.
func start(o Options) (*memory, error) {
	h := head{Format: format, Genesis: o.Genesis, First: firstHeight(o), At: time.Now()}
	h.Height = h.First + o.FinalityGap
	rand.Read(h.Salt[:])
	db := &memory{records: records{}}
	s := &state{table: db.records, head: h}
	s.save(headKey, h)
	for id := range programs {
		s.overwrite(id, Account{Lamports: 1, Owner: solana.BPFLoaderProgramID, Executable: true})
	}
	if s.err != nil || o.Seed == nil {
		return db, s.err
	}
	if err := o.Seed(&Ledger{db: db, genesis: o.Genesis, manual: true}); err != nil {
		return nil, fmt.Errorf("start the sandbox: %w", err)
	}
	return db, nil
}

// Genesis returns the chain's genesis hash.
func (l *Ledger) Genesis() solana.Hash { return l.genesis }

// view reads the chain as it stands at a commitment.
func (l *Ledger) view(c Commitment, read func(*state) error) error {
	return l.db.view(func(t table) error {
		return l.enter(t, func(s *state) error { return read(s.at(c)) })
	})
}

// update changes the chain, wholly or not at all.
func (l *Ledger) update(change func(*state) error) error {
	return l.db.update(func(t table) error { return l.enter(t, change) })
}

func (l *Ledger) enter(t table, use func(*state) error) error {
	s := &state{table: t, gap: l.gap, opened: l.opened}
	switch {
	case !s.load(headKey, &s.head):
		return Damaged("its first record is unreadable")
	case s.head.Format < 1 || s.head.Format > format:
		return Damaged(fmt.Sprintf("it has format %d and this program reads up to %d", s.head.Format, format))
	case s.head.Genesis != l.genesis:
		return Damaged("it belongs to another chain")
	}
	s.head.catchUp(l.wall.now(), !l.manual)
	s.height = s.head.Height
	err := use(s)
	if s.err != nil {
		return s.err
	}
	return err
}
