package program

import (
	"errors"
	"unicode/utf8"

	"github.com/gagliardetto/solana-go"
)

// A reader decodes Borsh. After its first error it returns zero values, so a
// caller checks once. Unlike a reflecting decoder it bounds every length
// before allocating, and holds strings to UTF-8 as the program does.
type reader struct {
	rest []byte
	err  error
}

func (r *reader) fail(cause string) {
	if r.err == nil {
		r.err = errors.New(cause)
	}
	r.rest = nil
}

func (r *reader) take(n int) []byte {
	if n > len(r.rest) {
		r.fail("the data ends early")
		return make([]byte, n)
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *reader) u8() uint8             { return r.take(1)[0] }
func (r *reader) u64() uint64           { return le.Uint64(r.take(8)) }
func (r *reader) key() solana.PublicKey { return solana.PublicKey(r.take(32)) }

func (r *reader) length(limit int) int {
	n := le.Uint32(r.take(4))
	if uint64(n) > uint64(limit) {
		r.fail("a length is out of range")
		return 0
	}
	return int(n)
}

func (r *reader) text(limit int) string {
	s := r.take(r.length(limit))
	if !utf8.Valid(s) {
		r.fail("a name is not UTF-8")
	}
	return string(s)
}

func appendText(data []byte, s string) []byte {
	return append(le.AppendUint32(data, uint32(len(s))), s...)
}
