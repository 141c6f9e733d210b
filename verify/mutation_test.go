package verify_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/pin"
)

// meaning describes what a validator would do with a transaction: who signs,
// which accounts it locks, and each call with its accounts resolved. It shares
// no code with package verify or solana-go. Key order, the version and the
// signature slot are not meaning. Unreadable bytes have none, and no honest
// length here needs a second byte.
func meaning(wire []byte) (described string) {
	defer func() {
		if recover() != nil {
			described = ""
		}
	}()
	take := func(n int) []byte {
		taken := wire[:n:len(wire)]
		wire = wire[n:]
		return taken
	}
	length := func() int {
		n := int(take(1)[0])
		if n >= 0x80 {
			panic("too long")
		}
		return n
	}
	slots := length()
	take(64 * slots)
	versioned := wire[0] == 0x80
	if versioned {
		take(1)
	}
	signers, readonlySigners, readonly := length(), length(), length()
	keys := make([]string, length())
	for i := range keys {
		writable := i < signers-readonlySigners || i >= signers && i < len(keys)-readonly
		keys[i] = fmt.Sprintf("%x signs=%t writable=%t", take(32), i < signers, writable)
	}
	lines := []string{fmt.Sprintf("%d %s %s %x", slots, keys[0], slices.Sorted(slices.Values(keys)), take(32))}
	for range length() {
		lines = append(lines, "call "+keys[take(1)[0]])
		for _, index := range take(length()) {
			lines = append(lines, "account "+keys[index])
		}
		lines = append(lines, fmt.Sprintf("data %x", take(length())))
	}
	if versioned && length() != 0 || len(wire) > 0 {
		return ""
	}
	return strings.Join(lines, "\n")
}

// honestScenes returns plain and locked purchases of one unit and of two.
func honestScenes() (scenes []*scene) {
	for i := range 4 {
		s := newScene()
		s.repin(func(p *pin.Pin) { p.Quantity = uint64(1 + i/2) })
		if i%2 == 1 {
			s.lock()
		}
		scenes = append(scenes, s)
	}
	return scenes
}

// passes checks bytes against a node that knows one blockhash, and whose
// simulation would accept anything.
func passes(tb testing.TB, s *scene, wire []byte) bool {
	facts := s.facts
	tx, err := solana.TransactionFromBytes(wire)
	facts.BlockhashValid = err == nil && tx.Message.RecentBlockhash == blockhash
	_, report := check(tb, s.pin, wire, facts, s.terms)
	return len(report.Mismatches) == 0
}

func mutateMessage(r *rand.Rand, m *solana.Message) {
	i, j := r.IntN(len(m.Instructions)), r.IntN(len(m.Instructions))
	a, b := r.IntN(len(m.AccountKeys)), r.IntN(len(m.AccountKeys))
	call := &m.Instructions[i]
	call.Accounts, call.Data = slices.Clone(call.Accounts), slices.Clone(call.Data)
	switch r.IntN(12) {
	case 0:
		m.Instructions[i], m.Instructions[j] = m.Instructions[j], m.Instructions[i]
	case 1:
		m.Instructions = slices.Insert(m.Instructions, j, *call)
	case 2:
		if len(m.Instructions) > 1 {
			m.Instructions = slices.Delete(m.Instructions, i, i+1)
		}
	case 3:
		call.Accounts[r.IntN(len(call.Accounts))] = uint16(a)
	case 4:
		call.Accounts = append(call.Accounts, uint16(a))
	case 5:
		call.ProgramIDIndex = uint16(a)
	case 6:
		call.Data = append(call.Data, byte(a))
	case 7:
		m.AccountKeys = append(m.AccountKeys, stranger)
		m.Header.NumReadonlyUnsignedAccounts++
	case 8:
		m.Header.NumReadonlyUnsignedAccounts += uint8(r.IntN(3) - 1)
	case 9:
		m.Header.NumRequiredSignatures++
	case 10:
		_, _ = m.SetVersion(solana.MessageVersionV0)
	case 11: // Two keys trade places, which changes only their flags, if anything.
		m.AccountKeys[a], m.AccountKeys[b] = m.AccountKeys[b], m.AccountKeys[a]
		follow := func(index uint16) uint16 {
			if int(index) == a || int(index) == b {
				return uint16(a+b) - index
			}
			return index
		}
		for k := range m.Instructions {
			moved := &m.Instructions[k]
			moved.ProgramIDIndex, moved.Accounts = follow(moved.ProgramIDIndex), slices.Clone(moved.Accounts)
			for n, index := range moved.Accounts {
				moved.Accounts[n] = follow(index)
			}
		}
	}
}

func mutateBytes(r *rand.Rand, wire []byte) []byte {
	i := r.IntN(len(wire))
	switch r.IntN(3) {
	case 0:
		return slices.Insert(wire, i, byte(r.Uint32()))
	case 1:
		return slices.Delete(wire, i, i+1)
	default:
		wire[i] = byte(r.Uint32())
		return wire
	}
}

func TestBytesPassExactlyWhenTheirMeaningIsUnchanged(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, s := range honestScenes() {
		honest := s.bytes(t)
		want, harmless := meaning(honest), 0
		if want == "" {
			t.Fatal("the honest bytes have no meaning")
		}
		try := func(wire []byte) {
			same := meaning(wire) == want
			if passes(t, s, wire) != same {
				t.Fatalf("same meaning: %t, but Check disagrees (locked: %t)\n%x", same, s.terms.Locked, wire)
			}
			if same && !bytes.Equal(wire[65:], honest[65:]) {
				harmless++
			}
		}
		for i := range honest {
			for _, bit := range []byte{1, 2 << r.IntN(7)} {
				wire := slices.Clone(honest)
				wire[i] ^= bit
				try(wire)
			}
		}
		s.tx = func(tx *solana.Transaction) {
			for range r.IntN(4) {
				mutateMessage(r, &tx.Message)
			}
		}
		for range 2000 {
			wire := s.bytes(t)
			if r.IntN(4) == 0 {
				wire = mutateBytes(r, wire)
			}
			try(wire)
		}
		if harmless == 0 {
			t.Error("no mutation kept the meaning, so a byte comparison would pass this test")
		}
	}
}

func FuzzGate(f *testing.F) {
	scenes := honestScenes()
	meanings := make([]string, len(scenes))
	for i, s := range scenes {
		f.Add(s.bytes(f), uint8(i))
		meanings[i] = meaning(s.bytes(f))
	}
	f.Fuzz(func(t *testing.T, wire []byte, n uint8) {
		i := int(n) % len(scenes)
		// A fee within the cap is the one change of meaning that is allowed.
		if passes(t, scenes[i], wire) && meaning(wire) != meanings[i] && !bytes.Contains(wire, solana.ComputeBudget[:]) {
			t.Fatalf("bytes with another meaning passed: %x", wire)
		}
	})
}
