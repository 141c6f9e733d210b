package ledger

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
)

type runner struct {
	process func(*call) error
	units   uint64 // typical for one call, apart from the calls that it makes
	builtin bool
}

var programs map[solana.PublicKey]runner

// Programs call each other through this table, so it cannot be a plain initialiser.
func init() {
	programs = map[solana.PublicKey]runner{
		solana.SystemProgramID: {system, 150, true},
		// Its instructions take effect before the transaction runs.
		solana.ComputeBudget:                      {func(*call) error { return nil }, 150, true},
		solana.TokenProgramID:                     {token, 120, false},
		solana.Token2022ProgramID:                 {token2022, 3_800, false},
		solana.SPLAssociatedTokenAccountProgramID: {associatedToken, 14_000, false},
		solana.MemoProgramID:                      {memo, 1_800, false},
		program.LetMeBuy:                          {storefront, 26_000, false},
	}
}

// A call is one instruction, from the message or from another program.
type call struct {
	run      *run
	program  solana.PublicKey
	accounts []*loaded
	data     []byte
	depth    int
	derived  *loaded // an address that the calling program signs for
}

func (c *call) process() error {
	c.run.logf("Program %s invoke [%d]", c.program, c.depth)
	p, known := programs[c.program]
	var err error
	switch left := c.run.limit - c.run.Units; {
	case !known:
		err = errUnsupported
	case p.units > left && p.builtin:
		c.run.Units, err = c.run.limit, errBudget
	case p.units > left:
		c.run.Units, err = c.run.limit, errCrashed
	default:
		c.run.Units += p.units
		err = p.process(c)
	}
	if err != nil {
		c.run.logf("Program %s failed: %v", c.program, err)
		return err
	}
	c.run.logf("Program %s success", c.program)
	return nil
}

// invoke calls another program, with no more rights than the caller has,
// except a signature for derived, which may be nil.
func (c *call) invoke(in solana.Instruction, derived *loaded) error {
	data, err := in.Data()
	if err != nil {
		return errData
	}
	inner := &call{run: c.run, program: in.ProgramID(), data: data, depth: c.depth + 1, derived: derived}
	for _, meta := range in.Accounts() {
		a := find(c.accounts, meta.PublicKey)
		if a == nil {
			return errMissingAccount
		}
		if meta.IsWritable && !a.writable || meta.IsSigner && !inner.signed(a) {
			return errEscalation
		}
		inner.accounts = append(inner.accounts, a)
	}
	if find(c.accounts, inner.program) == nil {
		return errMissingAccount
	}
	return inner.process()
}

func (c *call) signed(a *loaded) bool { return a.signer || a == c.derived }

func (r *run) logf(format string, args ...any) {
	r.Logs = append(r.Logs, fmt.Sprintf(format, args...))
}

// unmodelled fails an instruction that the real program has and this one lacks.
func (c *call) unmodelled(tag uint32) error {
	c.run.logf("Program log: the sandbox does not model instruction %d", tag)
	return errData
}

func memo(c *call) error {
	if slices.ContainsFunc(c.accounts, func(a *loaded) bool { return !a.signer }) {
		return errUnsigned
	}
	if !utf8.Valid(c.data) {
		return errCrashed
	}
	// The real program escapes the memo for its log, and looks every character that
	// is not ASCII up in Unicode's tables.
	for _, character := range string(c.data) {
		if character < utf8.RuneSelf {
			c.run.Units += 350
		} else {
			c.run.Units += 11_000
		}
	}
	if c.run.Units > c.run.limit {
		c.run.Units = c.run.limit
		return errCrashed
	}
	c.run.logf("Program log: Memo (len %d): %q", len(c.data), c.data)
	return nil
}

// fields reads an instruction's data. Past the end it gives zeros and sets short.
type fields struct {
	rest  []byte
	short bool
}

func (f *fields) take(n int) []byte {
	if n > len(f.rest) {
		f.short = true
		return make([]byte, n)
	}
	taken := f.rest[:n]
	f.rest = f.rest[n:]
	return taken
}

func (f *fields) u8() uint8             { return f.take(1)[0] }
func (f *fields) u32() uint32           { return le.Uint32(f.take(4)) }
func (f *fields) u64() uint64           { return le.Uint64(f.take(8)) }
func (f *fields) key() solana.PublicKey { return solana.PublicKey(f.take(32)) }

func (f *fields) optionalKey() *solana.PublicKey {
	present := f.u8()
	if present == 1 {
		return new(f.key())
	}
	f.short = f.short || present != 0
	return nil
}
