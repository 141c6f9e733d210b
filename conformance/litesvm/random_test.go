//go:build conformance

package litesvm

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
)

var seeds = flag.Uint64("seeds", 40, "how many random chains of 50 transactions to compare")

func TestRandom(t *testing.T) {
	runtime := startBridge(t)
	total, clean := 0, 0
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g := generator{rand.New(rand.NewPCG(seed, 0)), newPair(t, runtime)}
			for range 50 {
				var instructions []solana.Instruction
				for range pick(g, 1, 1, 1, 2, 3) {
					instructions = append(instructions, g.instructions()...)
				}
				tx := g.sign(g.wallet(), instructions)
				if raw, _ := tx.MarshalBinary(); len(raw) > 1232 {
					continue
				}
				if total++; g.send(tx) == "" {
					clean++
				}
				g.expire()
			}
		})
	}
	t.Logf("%d transactions, of which %d ran cleanly", total, clean)
	// Agreement means little if nearly everything fails, or nothing does.
	if clean < total/5 || clean > total*4/5 {
		t.Errorf("%d of %d transactions ran cleanly; the generator needs a mix", clean, total)
	}
}

// A generator makes instructions that are mostly sensible and sometimes wrong in one way.
type generator struct {
	*rand.Rand
	*pair
}

var (
	wallets = []solana.PublicKey{buyer, buyer, merchant, stranger, issuer}
	spares  = []solana.PublicKey{named("spare 1"), named("spare 2"), named("spare 3")}
	mints   = []solana.PublicKey{mint, mint, mint, mint, otherMint, solana.WrappedSol, spares[0]}
)

func pick[T any](g generator, from ...T) T { return from[g.IntN(len(from))] }

func (g generator) rarely() bool             { return g.IntN(30) == 0 }
func (g generator) wallet() solana.PublicKey { return pick(g, wallets...) }

// holder returns a token account, which usually exists, and its content.
func (g generator) holder(m solana.PublicKey) (address solana.PublicKey, t program.TokenAccount) {
	for range 4 {
		t = program.TokenAccount{Mint: m, Owner: g.wallet()}
		if address = program.ATA(t.Owner, m); g.IntN(6) == 0 {
			address = pick(g, spares...)
		}
		a, err := g.ledger.Account(address)
		check(g.t, err)
		if found, ok := program.DecodeTokenAccount(a.Data); ok {
			return address, found
		}
	}
	return address, t
}

func (g generator) optionalKey() []byte {
	if g.IntN(4) == 0 {
		return []byte{0}
	}
	return append([]byte{1}, g.wallet().Bytes()...)
}

func (g generator) instructions() []solana.Instruction {
	payer, spare, m := g.wallet(), pick(g, spares...), pick(g, mints...)
	from, held := g.holder(m)
	to, _ := g.holder(m)
	spender := held.Owner
	if held.Delegate != nil && g.IntN(2) == 0 {
		spender = *held.Delegate
	}
	amount := pick(g, 0, 1, g.Uint64N(price), g.Uint64N(price), held.Amount, held.Amount+1, held.DelegatedAmount, held.DelegatedAmount+1, math.MaxUint64)
	plain := func(tag byte) []byte { return le.AppendUint64([]byte{tag}, amount) }
	checked := func(tag byte) []byte { return append(plain(tag), pick[byte](g, 6, 6, 6, 6, 9)) }
	wallet, err := g.ledger.Account(payer)
	check(g.t, err)
	lamports := pick(g, 0, 1, ledger.Rent(0)-1, ledger.Rent(0), 2e6, 2e6, 2e6, wallet.Lamports+1, wallet.Lamports-ledger.Rent(0))
	create := func(size int) solana.Instruction {
		return g.spoil(program.CreateAccount(payer, spare, solana.TokenProgramID, ledger.Rent(size)+pick[uint64](g, 0, 0, 0, 9, math.MaxUint64), uint64(size)))
	}
	r := solana.Meta
	w := func(a solana.PublicKey) *solana.AccountMeta { return r(a).WRITE() }
	s := func(a solana.PublicKey) *solana.AccountMeta { return r(a).SIGNER() }
	call := func(program solana.PublicKey, data []byte, accounts ...*solana.AccountMeta) []solana.Instruction {
		return []solana.Instruction{g.spoil(solana.NewInstruction(program, accounts, data))}
	}
	token := func(data []byte, accounts ...*solana.AccountMeta) []solana.Instruction {
		return call(solana.TokenProgramID, data, accounts...)
	}

	switch g.IntN(24) {
	case 0, 1:
		return []solana.Instruction{g.spoil(program.SendLamports(payer, pick(g, payer, g.wallet(), spare, to), lamports))}
	case 2:
		return call(solana.SystemProgramID, append([]byte{1, 0, 0, 0}, pick(g, solana.TokenProgramID, solana.SystemProgramID, stranger).Bytes()...), w(spare).SIGNER())
	case 3:
		return call(solana.SystemProgramID, le.AppendUint64([]byte{8, 0, 0, 0}, pick[uint64](g, 0, program.MintSize, program.TokenAccountSize, 1<<40)), w(spare).SIGNER())
	case 4:
		return slices.Insert(token(slices.Concat([]byte{20, decimals}, issuer[:], g.optionalKey()), w(spare)), 0, create(program.MintSize))
	case 5:
		return slices.Insert(token(append([]byte{18}, payer[:]...), w(spare), r(m)), 0, create(program.TokenAccountSize))
	case 6, 7, 8:
		owner := g.wallet()
		return call(solana.SPLAssociatedTokenAccountProgramID, pick(g, nil, []byte{0}, []byte{1}, []byte{1}),
			w(payer).SIGNER(), w(program.ATA(owner, m)), r(owner), r(m), r(solana.SystemProgramID), r(solana.TokenProgramID))
	case 9, 10:
		return token(plain(3), w(from), w(to), s(spender))
	case 11, 12:
		return token(checked(12), w(from), r(m), w(to), s(spender))
	case 13:
		return token(plain(4), w(from), r(g.wallet()), s(held.Owner))
	case 14:
		return token(checked(13), w(from), r(m), r(g.wallet()), s(held.Owner))
	case 15:
		return token([]byte{5}, w(from), s(spender))
	case 16:
		if g.IntN(3) == 0 {
			return token(append([]byte{6, byte(g.IntN(3))}, g.optionalKey()...), w(m), s(issuer))
		}
		return token(append([]byte{6, byte(1 + g.IntN(4))}, g.optionalKey()...), w(from), s(held.Owner))
	case 17:
		return token(pick(g, plain(7), checked(14)), w(m), w(to), s(issuer))
	case 18:
		return token(pick(g, plain(8), checked(15)), w(from), w(m), s(spender))
	case 19:
		return token([]byte{9}, w(from), w(pick(g, payer, spare, to)), s(held.Owner))
	case 20:
		return token([]byte{pick[byte](g, 10, 11)}, w(from), r(m), s(issuer))
	case 21:
		return call(solana.MemoProgramID, pick(g, []byte("hello"), []byte("hello"), []byte{0xff}), s(payer))
	case 22:
		// The ledger's compute units are typical figures, so limits stay clear of real use.
		return call(solana.ComputeBudget, le.AppendUint32([]byte{2}, 400_000+g.Uint32N(2_000_000)))
	default:
		return call(solana.ComputeBudget, le.AppendUint64([]byte{3}, pick(g, g.Uint64N(1e7), g.Uint64N(1e7), g.Uint64())))
	}
}

// spoil rarely swaps an account, drops a right, or cuts the accounts or the data.
func (g generator) spoil(in solana.Instruction) solana.Instruction {
	data, err := in.Data()
	check(g.t, err)
	accounts := in.Accounts()
	for _, a := range accounts {
		if g.rarely() && !slices.Contains(builtIn, a.PublicKey) {
			a.PublicKey = pick(g, g.wallet(), pick(g, spares...), pick(g, mints...), program.ATA(g.wallet(), pick(g, mints...)))
		}
		a.IsSigner = a.IsSigner && keys[a.PublicKey] != nil && !g.rarely()
		a.IsWritable = a.IsWritable && !g.rarely()
	}
	if len(accounts) > 0 && g.rarely() {
		accounts = accounts[:len(accounts)-1]
	}
	if len(data) > 1 && g.rarely() {
		data = data[:len(data)-1]
	}
	return solana.NewInstruction(in.ProgramID(), accounts, data)
}
