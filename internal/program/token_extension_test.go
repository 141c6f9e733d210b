package program

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"
)

// with returns size zeros, and ones at the offsets.
func with(size int, offsets ...int) []byte {
	value := make([]byte, size)
	for _, offset := range offsets {
		value[offset] = 1
	}
	return value
}

func TestObjections(t *testing.T) {
	for name, row := range map[string]struct {
		extensions Extensions
		want       string
	}{
		"points with a maximum of 0": {Extensions{TransferFee: with(108, 88, 106)}, ""},
		"a maximum with no points":   {Extensions{TransferFee: with(108, 80, 98)}, ""},
		"the older fee":              {Extensions{TransferFee: with(108, 80, 88)}, "a transfer fee of 1 "},
		"a fee that is yet to start": {Extensions{TransferFee: with(108, 97, 98, 106)}, "a transfer fee of 1 "},
		"a hook's authority alone":   {Extensions{TransferHook: with(64, 0, 31)}, ""},
		"a hook's program":           {Extensions{TransferHook: with(64, 63)}, "a transfer hook"},
		"pausable":                   {Extensions{Pausable: with(33, 31)}, ""},
		"paused":                     {Extensions{Pausable: with(33, 32)}, "transfers paused"},
		"frozen by default":          {Extensions{6: {2}, PermanentDelegate: with(32, 0)}, ""},
		"non-transferable":           {Extensions{NonTransferable: nil}, "tokens that cannot"},
		"scaled":                     {Extensions{ScaledAmount: with(56)}, "scaled amounts"},
		"permissioned burn":          {Extensions{28: with(32)}, "extension 28,"},
		"newer than this reader":     {Extensions{900: nil}, "extension 900,"},
	} {
		_, read, ok := DecodeAnyMint(solana.Token2022ProgramID, Extend(Mint{}.Encode(), row.extensions))
		if got := read.Objection(); !ok || !strings.HasPrefix(got, row.want) || (got == "") != (row.want == "") {
			t.Errorf("%s: %q, %v", name, got, ok)
		}
	}
}

func TestMalformedExtensionsMakeNoMint(t *testing.T) {
	bare := Extend(Mint{}.Encode(), nil)
	dirty := bytes.Clone(bare)
	dirty[100] = 1
	for name, data := range map[string][]byte{
		"overrun":          slices.Concat(bare, []byte{19, 0, 9, 0, 1}),
		"half a heading":   slices.Concat(bare, []byte{19, 0, 0}),
		"repeated":         slices.Concat(bare, []byte{9, 0, 0, 0, 9, 0, 0, 0}),
		"wrong length":     Extend(Mint{}.Encode(), Extensions{TransferFee: with(107)}),
		"an account's":     Extend(Mint{}.Encode(), Extensions{MemoRequired: {1}}),
		"dirty padding":    dirty,
		"no kind":          bare[:TokenAccountSize],
		"a multisig's":     slices.Concat(bare, make([]byte, multisigSize-len(bare))),
		"a token account":  Extend(TokenAccount{}.Encode(), nil),
		"not initialised":  Extend(make([]byte, MintSize), nil),
		"shorter than any": bare[:MintSize-1],
	} {
		if _, _, ok := DecodeAnyMint(solana.Token2022ProgramID, data); ok {
			t.Errorf("%s: read as a mint", name)
		}
	}
}

func FuzzExtensions(f *testing.F) {
	f.Add(Extend(Mint{}.Encode(), Extensions{TransferFee: with(108, 80), TransferHook: with(64), Pausable: with(33), 19: {1, 2}}))
	f.Add(Extend(TokenAccount{}.Encode(), Extensions{ConfidentialAccount: with(295), MemoRequired: {1}, ImmutableOwner: nil}))
	f.Fuzz(func(t *testing.T, data []byte) {
		mint, extensions, isMint := DecodeAnyMint(solana.Token2022ProgramID, data)
		account, ofAccount, isAccount := DecodeAnyTokenAccount(solana.Token2022ProgramID, data)
		base, kind := mint.Encode(), kindMint
		switch {
		case isMint && isAccount:
			t.Fatal("read both as a mint and as a token account")
		case isAccount:
			base, kind, extensions = account.Encode(), kindTokenAccount, ofAccount
		case !isMint:
			return
		}
		// No question may read past a value's end.
		_, _, _ = extensions.Delegate(), extensions.NeedsMemo(), extensions.ConfidentialOnly()
		for number := range extensions {
			if _, known := studied[number]; !known && extensions.Objection() == "" {
				t.Fatalf("extension %d is accepted unread", number)
			}
		}
		again, ok := readExtensions(Extend(base, extensions)[TokenAccountSize+1:], kind)
		if !ok || !maps.EqualFunc(again, extensions, bytes.Equal) {
			t.Fatalf("%v is written and read back as %v", extensions, again)
		}
	})
}
