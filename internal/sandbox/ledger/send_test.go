package ledger_test

import (
	"encoding/base64"
	"errors"
	"math"
	"os"
	"regexp"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gagliardetto/solana-go"
	budget "github.com/gagliardetto/solana-go/programs/compute-budget"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/internal/testkit"
)

func (w world) rejects(raw []byte, o ledger.SendOptions, want error) {
	w.Helper()
	lamports, landed := w.lamports(buyer), must(w.Count())
	if _, err := w.Send(raw, o); !errors.Is(err, want) {
		w.Errorf("got %v, want %v", err, want)
	}
	equal(w, "lamports", w.lamports(buyer), lamports)
	equal(w, "landed", must(w.Count()), landed)
}

func unsigned(signed []byte) []byte {
	return slices.Concat(signed[:1], make([]byte, 64), signed[65:])
}

func TestBytesRunOnce(t *testing.T) {
	w := manual(t)
	signed := w.sign(buyer, espresso())
	w.rejects(unsigned(signed), ledger.SendOptions{SkipPreflight: true}, ledger.SignatureFailure)
	equal(t, "simulation", must(w.Simulate(unsigned(signed), ledger.SimulateOptions{})).Err, nil)
	equal(t, "after a simulation", w.tokens(buyer), startTokens)

	result := must(w.Send(signed, ledger.SendOptions{}))
	w.rejects(signed, ledger.SendOptions{}, ledger.AlreadyProcessed)
	w.rejects(signed, ledger.SendOptions{SkipPreflight: true}, ledger.AlreadyProcessed)
	equal(t, "simulation", must(w.Simulate(unsigned(signed), ledger.SimulateOptions{})).Err.Reason, ledger.AlreadyProcessed)
	equal(t, "bytes", string(must(w.Transaction(result.Signature)).Bytes), string(signed))
	equal(t, "unknown", must(w.Transaction(solana.Signature{1})), nil)
}

func TestBlockhashExpires(t *testing.T) {
	w := manual(t)
	foreign := must(ledger.Sign(must(manual(t).LatestBlockhash()), []solana.PrivateKey{buyer}, espresso()))
	w.rejects(foreign, ledger.SendOptions{}, ledger.BlockhashNotFound)

	early, late := w.sign(buyer, espresso()), w.sign(buyer, espresso(), espresso())
	last := must(w.Head(ledger.Confirmed)).LastValidHeight
	ok(w.Advance(150))
	equal(t, "height", must(w.Height()), last)
	must(w.Send(early, ledger.SendOptions{}))
	w.rejects(late, ledger.SendOptions{SkipPreflight: true}, ledger.BlockhashNotFound)
	equal(t, "advancing without end fails", w.Advance(math.MaxUint64) != nil, true)
}

func TestFailureIsAtomicAndPaysItsFee(t *testing.T) {
	w := manual(t)
	signed := w.sign(buyer,
		budget.NewSetComputeUnitLimitInstruction(100_001).Build(), budget.NewSetComputeUnitPriceInstruction(10_000).Build(),
		espresso(), espresso(func(p *program.Purchase) { p.Product = "Tea" }))
	w.rejects(signed, ledger.SendOptions{}, ledger.Custom)
	result := must(w.Send(signed, ledger.SendOptions{SkipPreflight: true}))
	equal(t, "error", string(must(w.Transaction(result.Signature)).Err.JSON()), `{"InstructionError":[3,{"Custom":6002}]}`)
	equal(t, "fee, rounded up", startSOL-w.lamports(buyer), 5_000+1_001)
	equal(t, "tokens", w.tokens(buyer), startTokens)
	equal(t, "sales", w.store().TotalPurchases, 0)
}

func TestVerdicts(t *testing.T) {
	w := manual(t)
	for want, instructions := range map[string][]solana.Instruction{
		`"ProgramAccountNotFound"`:                           {solana.NewInstruction(solana.PublicKey{9}, nil, nil)},
		`"InvalidProgramForExecution"`:                       {solana.NewInstruction(program.ClassMint, nil, nil)},
		`"InsufficientFundsForFee"`:                          {budget.NewSetComputeUnitPriceInstruction(math.MaxUint64).Build(), espresso()},
		`{"InstructionError":[1,"ProgramFailedToComplete"]}`: {budget.NewSetComputeUnitLimitInstruction(1_000).Build(), espresso()},
		`{"InsufficientFundsForRent":{"account_index":1}}`:   {program.SendLamports(buyer.PublicKey(), solana.PublicKey{9}, 650_239)},
		`null`: {program.SendLamports(buyer.PublicKey(), solana.PublicKey{9}, 650_240)},
	} {
		equal(t, "verdict", string(must(w.Simulate(w.sign(buyer, instructions...), ledger.SimulateOptions{})).Err.JSON()), want)
	}
	signed := w.sign(buyer, espresso())
	for _, raw := range [][]byte{nil, signed[:len(signed)-1], append(signed, make([]byte, 1232)...)} {
		w.rejects(raw, ledger.SendOptions{}, ledger.ErrMalformed)
	}
}

func TestFinalizedTrails(t *testing.T) {
	w := open(t, ledger.Options{Manual: true, FinalityGap: 32})
	final := func() uint64 {
		accounts, _, err := w.Accounts(ledger.Finalized, program.ATA(buyer.PublicKey(), program.ClassMint))
		ok(err)
		token, _ := program.DecodeTokenAccount(accounts[0].Data)
		return (startTokens - token.Amount) / price
	}
	w.rejects(w.sign(buyer, espresso()), ledger.SendOptions{Commitment: ledger.Finalized}, ledger.BlockhashNotFound)
	first := w.do(buyer, espresso()).Signature
	for sent := uint64(1); sent < 40; sent++ {
		equal(t, "finalized purchases", final(), sent-min(sent, 32))
		equal(t, "the first is final", must(w.Status(first)).Final, sent > 32)
		w.do(buyer, espresso())
	}
	all := must(w.Transactions())
	equal(t, "landed", len(all), 40)
	equal(t, "oldest", all[0].Signature, first)
}

func TestClockSealsBlocks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, held := open(t, ledger.Options{}), manual(t)
		start := must(w.Height())
		time.Sleep(120 * time.Millisecond)
		w.do(buyer, espresso())
		time.Sleep(30 * time.Millisecond)
		equal(t, "three ticks and a send", must(w.Height()), start+4)
		equal(t, "manual", must(held.Height()), start)
		equal(t, "a slot is no height", must(w.Slot()) != must(w.Height()), true)
	})
}

func TestRecordedBytesRun(t *testing.T) {
	recording := must(os.ReadFile(testkit.SharedPath(t, "recorded/cases/1-espresso.json")))
	raw := must(base64.StdEncoding.DecodeString(string(regexp.MustCompile(`"(AQAAAA[^"]+)"`).FindSubmatch(recording)[1])))
	message := must(solana.TransactionFromBytes(raw)).Message
	w := manual(t)
	ok(errors.Join(w.Fund(message.AccountKeys[0], startSOL), w.SetBalance(message.AccountKeys[0], program.ClassMint, price), w.RegisterBlockhash(message.RecentBlockhash)))
	sim := must(w.Simulate(raw, ledger.SimulateOptions{Accounts: []solana.PublicKey{program.ATA(program.ClassAuthority, program.ClassMint)}}))
	till, _ := program.DecodeTokenAccount(sim.Accounts[0].Data)
	equal(t, "paid", till.Amount, price)
	ok(w.Advance(151))
	equal(t, "later", must(w.Simulate(raw, ledger.SimulateOptions{})).Err.Reason, ledger.BlockhashNotFound)
}

// No transaction panics the ledger, or makes or loses a lamport beyond its fee.
func FuzzSimulate(f *testing.F) {
	w := manual(f)
	me := buyer.PublicKey()
	source := program.ATA(me, program.ClassMint)
	f.Add(w.sign(buyer, espresso()))
	f.Add(w.sign(buyer, program.ApproveChecked(source, program.ClassMint, me, me, price, 6), espresso(), program.Revoke(source, me), program.SendLamports(me, me, 1)))
	f.Add(w.sign(merchant, manage(merchant, program.AddProduct, "Tea", 1), manage(merchant, program.DeleteStore, "", 0), initialize(merchant, "x")))
	f.Fuzz(func(t *testing.T, raw []byte) {
		sim, err := w.Simulate(raw, ledger.SimulateOptions{ReplaceBlockhash: true})
		if err != nil && !errors.Is(err, ledger.ErrMalformed) {
			t.Fatal(err)
		}
		var spent uint64
		for _, c := range sim.Changes {
			spent += c.Before.Lamports - c.After.Lamports
		}
		equal(t, "lamports gone", spent, sim.Fee)
	})
}
