//go:build conformance

package litesvm

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
)

type account struct {
	Lamports uint64 `json:"lamports,string"`
	Data     []byte `json:"data"`
	Owner    []byte `json:"owner"`
}

type request struct {
	Call        string   `json:"call"`
	Keys        [][]byte `json:"keys"`
	Account     account  `json:"account"`
	Transaction []byte   `json:"transaction"`
}

type reply struct {
	Blockhash solana.Hash
	Error     string
	Logs      []string
	Accounts  []account
}

// A bridge makes one call to bridge.js.
type bridge func(*testing.T, request) reply

func startBridge(t *testing.T) bridge {
	t.Helper()
	// Reading the script also tells Go's test cache that results depend on it.
	script, err := os.ReadFile("bridge.js")
	check(t, err)
	node := exec.CommandContext(t.Context(), "node", "--eval", string(script))
	node.Stderr = os.Stderr
	stdin, err := node.StdinPipe()
	check(t, err)
	stdout, err := node.StdoutPipe()
	check(t, err)
	check(t, node.Start())
	t.Cleanup(func() { _ = node.Wait() })
	in, out := json.NewEncoder(stdin), json.NewDecoder(stdout)
	return func(t *testing.T, r request) (answer reply) {
		t.Helper()
		if err := errors.Join(in.Encode(r), out.Decode(&answer)); err != nil {
			t.Fatalf("litesvm did not answer (%v); run `npm ci --prefix conformance/litesvm`", err)
		}
		return answer
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// keys holds every secret that the tests can sign with.
var keys = map[solana.PublicKey]solana.PrivateKey{}

func named(name string) solana.PublicKey {
	seed := sha256.Sum256([]byte(name))
	key := solana.PrivateKey(ed25519.NewKeyFromSeed(seed[:]))
	keys[key.PublicKey()] = key
	return key.PublicKey()
}

var (
	buyer, merchant, stranger = named("buyer"), named("merchant"), named("stranger")
	issuer, mint, otherMint   = named("issuer"), named("mint"), named("other mint")
	source, till              = program.ATA(buyer, mint), program.ATA(merchant, mint)
)

const (
	startLamports = 10 * solana.LAMPORTS_PER_SOL
	startTokens   = 100_000_000
	decimals      = 6
)

// A pair is the sandbox's ledger and the real runtime, kept in step.
type pair struct {
	t         *testing.T
	runtime   bridge
	ledger    *ledger.Ledger
	blockhash solana.Hash
}

// newPair starts with four wallets and two mints. The buyer holds both tokens
// and the merchant one.
func newPair(t *testing.T, runtime bridge) *pair {
	l, err := ledger.Open(ledger.Options{Manual: true})
	check(t, err)
	p := &pair{t: t, runtime: runtime, ledger: l, blockhash: runtime(t, request{Call: "reset"}).Blockhash}
	check(t, l.RegisterBlockhash(p.blockhash))
	for _, wallet := range []solana.PublicKey{buyer, merchant, stranger, issuer} {
		p.set(wallet, ledger.Account{Lamports: startLamports})
	}
	p.setData(solana.WrappedSol, solana.TokenProgramID, program.Mint{Decimals: 9}.Encode())
	p.setData(mint, solana.TokenProgramID, program.Mint{Authority: &issuer, FreezeAuthority: &issuer, Decimals: decimals, Supply: 2 * startTokens}.Encode())
	p.setData(otherMint, solana.TokenProgramID, program.Mint{Authority: &issuer, Decimals: decimals, Supply: startTokens}.Encode())
	for _, token := range []program.TokenAccount{{Owner: buyer, Mint: mint}, {Owner: buyer, Mint: otherMint}, {Owner: merchant, Mint: mint}} {
		token.Amount = startTokens
		p.setData(program.ATA(token.Owner, token.Mint), solana.TokenProgramID, token.Encode())
	}
	return p
}

func (p *pair) set(address solana.PublicKey, a ledger.Account) {
	check(p.t, p.ledger.SetAccount(address, a))
	p.runtime(p.t, request{Call: "set", Keys: [][]byte{address[:]}, Account: account{a.Lamports, a.Data, a.Owner[:]}})
}

func (p *pair) setData(address, owner solana.PublicKey, data []byte) {
	p.set(address, ledger.Account{Lamports: ledger.Rent(len(data)), Owner: owner, Data: data})
}

// expire ends the life of the current blockhash on both sides.
func (p *pair) expire() {
	p.blockhash = p.runtime(p.t, request{Call: "expire"}).Blockhash
	check(p.t, p.ledger.Advance(ledger.BlockhashLife+1))
	check(p.t, p.ledger.RegisterBlockhash(p.blockhash))
}

func (p *pair) sign(payer solana.PublicKey, instructions []solana.Instruction, options ...solana.TransactionOption) *solana.Transaction {
	tx, err := solana.NewTransaction(instructions, p.blockhash, append(options, solana.TransactionPayer(payer))...)
	check(p.t, err)
	_, err = tx.Sign(func(signer solana.PublicKey) *solana.PrivateKey { return new(keys[signer]) })
	check(p.t, err)
	return tx
}

// expect sends instructions, and holds both sides to an error: "" for none.
func (p *pair) expect(want string, payer solana.PublicKey, instructions ...solana.Instruction) {
	p.t.Helper()
	p.expectOf(want, p.sign(payer, instructions))
}

func (p *pair) expectOf(want string, tx *solana.Transaction) {
	p.t.Helper()
	if got := p.send(tx); got != want {
		p.t.Fatalf("both sides give %q, want %q", got, want)
	}
}

// send gives both sides the same bytes and returns their error. It fails the
// test if that, or any account of the transaction, differs.
func (p *pair) send(tx *solana.Transaction) string {
	p.t.Helper()
	raw, err := tx.MarshalBinary()
	check(p.t, err)
	result, err := p.ledger.Send(raw, ledger.SendOptions{SkipPreflight: true})
	if result.Err == nil {
		check(p.t, err)
	}
	addresses, err := tx.Message.GetAllKeys()
	check(p.t, err)
	addresses = slices.DeleteFunc(slices.Clone(addresses), func(a solana.PublicKey) bool { return slices.Contains(builtIn, a) })
	ask := request{Call: "send", Transaction: raw}
	for _, address := range addresses {
		ask.Keys = append(ask.Keys, address[:])
	}
	theirs := p.runtime(p.t, ask)

	differ := func(what string, ours, runtime any) {
		p.t.Helper()
		p.t.Fatalf("%s: the ledger has %v, the runtime %v\n%s%s", what, ours, runtime, describe(tx), strings.Join(theirs.Logs, "\n"))
	}
	if ours := inRust(result.Err); ours != theirs.Error {
		differ("error", ours, theirs.Error)
	}
	accounts, _, err := p.ledger.Accounts(ledger.Confirmed, addresses...)
	check(p.t, err)
	for i, ours := range accounts {
		a := theirs.Accounts[i]
		if ours.Lamports != a.Lamports || ours.Exists() && (!bytes.Equal(ours.Owner[:], a.Owner) || !bytes.Equal(essence(ours.Data), essence(a.Data))) {
			differ(addresses[i].String(), account{ours.Lamports, ours.Data, ours.Owner[:]}, a)
		}
	}
	return theirs.Error
}

// builtIn accounts hold code and cluster data, which the ledger does not store.
var builtIn = []solana.PublicKey{
	solana.SystemProgramID, solana.TokenProgramID, solana.SPLAssociatedTokenAccountProgramID, solana.ComputeBudget,
	solana.Token2022ProgramID, solana.MemoProgramID, solana.SysVarRentPubkey, solana.SysVarRecentBlockHashesPubkey,
}

// essence leaves out what no program reads, or the two sides cannot share.
func essence(data []byte) []byte {
	// Token clears an optional key's tag and leaves the key's bytes behind.
	if token, ok := program.DecodeTokenAccount(data); ok {
		return token.Encode()
	}
	if m, ok := program.DecodeMint(data); ok {
		return m.Encode()
	}
	// A nonce derives from the chain's own blockhash.
	if len(data) == nonceSize {
		return slices.Concat(data[:40], data[72:])
	}
	return data
}

// inRust writes a failure as the runtime prints it.
func inRust(f *ledger.Failure) string {
	switch {
	case f == nil:
		return ""
	case f.Reason == ledger.Custom:
		return custom(f.Index, f.Code)
	case f.InInstruction:
		return fmt.Sprintf("InstructionError(%d, %s)", f.Index, f.Reason)
	case f.Reason == ledger.InsufficientFundsForRent:
		return fmt.Sprintf("%s { account_index: %d }", f.Reason, f.Index)
	case f.Reason == ledger.DuplicateInstruction:
		return fmt.Sprintf("%s(%d)", f.Reason, f.Index)
	}
	return string(f.Reason)
}

func custom(index int, code uint32) string {
	return fmt.Sprintf("InstructionError(%d, Custom(%d))", index, code)
}

func describe(tx *solana.Transaction) string {
	var b strings.Builder
	for i, in := range tx.Message.Instructions {
		metas, _ := in.ResolveInstructionAccounts(&tx.Message)
		fmt.Fprintf(&b, "%d: %s %x\n", i, tx.Message.AccountKeys[in.ProgramIDIndex], []byte(in.Data))
		for _, m := range metas {
			fmt.Fprintf(&b, "   %+v\n", *m)
		}
	}
	return b.String()
}
