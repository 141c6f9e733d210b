package chain_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/testkit"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
	"github.com/pinbuy/pinbuy/verify"
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func refused(t *testing.T, err error, field pin.Field, want string) {
	t.Helper()
	r, ok := errors.AsType[*pin.Refusal](err)
	if !ok || r.Field != field || r.Asked.IsZero() || r.Advice() == "" || !strings.Contains(r.Found.String(), want) {
		t.Errorf("got %v, want a refusal on %s that finds %q", err, field, want)
	}
}

func TestMenu(t *testing.T) {
	var seen fault.Recorder
	menu := must(mocked(t, seen.Record()).Menu(t.Context(), program.ClassStoreName, program.ClassMint))
	equal(t, menu.Products[2], pin.Product{Name: "Module 3", PriceRaw: 1_500_000, Decimals: 6, Mint: program.LookalikeMint})
	menu.Products = nil
	equal(t, menu, pin.Menu{
		Store: program.ClassStoreName, Address: espresso.StoreAddress, Authority: program.ClassAuthority, TotalPurchases: 41, PayMint: program.ClassMint, PayDecimals: 6,
	})
	equal(t, seen.Count(), 1)
}

func TestRow30OnlyTheExactNameIsAStore(t *testing.T) {
	for name, want := range map[string]string{"dev3pack-cafes": "no store at", "Dev3pack-Cafe": "no store can have", strings.Repeat("a", 33): "no store can have"} {
		refused(t, errorOf(mocked(t).Menu(t.Context(), name, program.ClassMint)), pin.FieldStore, want)
	}
}

func TestRow40FakeStore(t *testing.T) {
	genuine := program.ClassStore().Encode()
	for _, tt := range []struct {
		owner solana.PublicKey
		data  []byte
		want  string
	}{
		{solana.SystemProgramID, nil, "no store at"},
		{solana.TokenProgramID, genuine, "program " + solana.TokenProgramID.String()},
		{program.LetMeBuy, slices.Concat([]byte{0}, genuine[1:]), "unreadable"},
		{program.LetMeBuy, slices.Concat(genuine[:8], []byte{255, 255, 255, 255}, genuine[12:]), "unreadable"},
		{program.LetMeBuy, program.Store{Name: "other\x1b"}.Encode(), `"other\x1b"`},
	} {
		node := newMock()
		node[espresso.StoreAddress] = chain.Account{Owner: tt.owner, Data: tt.data, Lamports: 1}
		c := dial(serve(t, node), chain.Options{})
		refused(t, errorOf(c.Menu(t.Context(), program.ClassStoreName, program.ClassMint)), pin.FieldStore, tt.want)
		equal(t, must(c.Facts(t.Context(), espresso, unsigned)).Menu, pin.Menu{})
		equal(t, must(c.Read(t.Context(), espresso, 0)), receipt.Read{Slot: 1000, BuyerRaw: 5, AllowanceRaw: new(uint64)})
	}
}

func TestRows34And37WhatIsNotAMintIsNamed(t *testing.T) {
	node := newMock()
	node[solana.SolMint], node[solana.WrappedSol] = node[program.ClassMint], node[program.ClassMint]
	node[program.LookalikeMint] = chain.Account{Owner: solana.Token2022ProgramID, Data: node[program.ClassMint].Data}
	node[solana.PublicKey{3}] = chain.Account{Owner: solana.MemoProgramID, Data: node[program.ClassMint].Data}
	c := dial(serve(t, node), chain.Options{})
	for mint, want := range map[solana.PublicKey]string{
		program.USDC: "no account", program.LookalikeMint: "Token-2022", solana.SolMint: "prices in SOL", {3}: solana.MemoProgramID.String(),
		espresso.StoreAddress: `store "dev3pack-cafe"`, source: "a token account", espresso.Buyer: "a wallet",
	} {
		refused(t, errorOf(c.Menu(t.Context(), program.ClassStoreName, mint)), pin.FieldMint, want)
		p := espresso
		p.Mint = mint
		equal(t, must(c.Facts(t.Context(), p, nil)).Menu.PayMint, solana.PublicKey{})
	}
	equal(t, must(c.Menu(t.Context(), program.ClassStoreName, solana.WrappedSol)).PayMint, solana.WrappedSol)
}

func TestFacts(t *testing.T) {
	var seen fault.Recorder
	c := mocked(t, seen.Record())
	want := verify.Facts{
		Slot: 1000, Menu: must(c.Menu(t.Context(), program.ClassStoreName, program.ClassMint)), Lamports: 1<<53 + 1,
		Source:      verify.TokenAccount{Exists: true, Classic: true, Mint: program.ClassMint, Owner: espresso.Buyer, AmountRaw: 5},
		AccountRent: 1_488_440, WalletRent: 650_240, LastValidHeight: 950, LatestBlockhash: solana.Hash{2},
	}
	equal(t, must(c.Facts(t.Context(), pin.Pin{Store: program.ClassStoreName, Buyer: espresso.Buyer, Mint: program.ClassMint}, nil)), want)
	equal(t, seen.Count("simulateTransaction", "isBlockhashValid"), 0)

	want.BlockhashSlot = 1000
	equal(t, must(c.Facts(t.Context(), espresso, purchase(espresso, solana.Hash{66}))), want)
	want.BlockhashValid = true
	equal(t, must(c.Facts(t.Context(), espresso, unsigned)), want)
}

func TestRow35TokenAccountsAreReportedAsFound(t *testing.T) {
	odd := program.TokenAccount{Mint: program.LookalikeMint, Owner: solana.PublicKey{4}, Amount: 8, Frozen: true, Delegate: &solana.PublicKey{5}}
	for want, account := range map[verify.TokenAccount]chain.Account{
		{}:             {Lamports: 1},
		{Exists: true}: {Owner: solana.MemoProgramID, Data: odd.Encode()},
		{Exists: true, Token2022: true, NeedsMemo: true}: {
			Owner: solana.Token2022ProgramID, Data: program.Extend(program.TokenAccount{}.Encode(), program.Extensions{program.MemoRequired: {1}}),
		},
		{Exists: true, Classic: true, Mint: odd.Mint, Owner: odd.Owner, AmountRaw: 8, Frozen: true, Delegated: true, Delegate: *odd.Delegate}: {Owner: solana.TokenProgramID, Data: odd.Encode()},
	} {
		node := newMock()
		node[espresso.Destination] = account
		equal(t, must(dial(serve(t, node), chain.Options{}).Facts(t.Context(), espresso, nil)).Destination, want)
	}
}

func TestLastValidHeightCoversTheSlotOfValidity(t *testing.T) {
	for _, tt := range []struct{ validAt, height, want uint64 }{{990, 950, 950}, {1007, 950, 957}, {1007, math.MaxUint64 - 1, math.MaxUint64}} {
		synctest.Test(t, func(t *testing.T) {
			c := inMemory(testkit.Delay(time.Second), // all calls leave before any answer raises the floor
				fault.On(fault.Method("isBlockhashValid"), fault.Set("context.slot", fmt.Sprint(tt.validAt))),
				fault.Set("value.lastValidBlockHeight", fmt.Sprint(tt.height)))
			equal(t, must(c.Facts(t.Context(), espresso, unsigned)).LastValidHeight, tt.want)
		})
	}
}

func TestSimulationErrors(t *testing.T) {
	for want, bad := range map[string]fault.NodeFault{
		"BlockhashNotFound":   fault.Set("value.err", `"BlockhashNotFound"`),
		"ProductNotFound":     fault.Set("value.err", `{"InstructionError":[0,{"Custom":6002}]}`),
		"InsufficientFunds {": fault.Set("value.err", `{"InstructionError":[0,{"Custom":1}]}`),
		`{"Custom":77}`:       fault.Set("value.err", `{"InstructionError":[0,{"Custom":77}]}`),
		`a\x1b`:               fault.Set("value.err", `"a\u001b"`),
		`""`:                  fault.Set("value.err", `""`),
		"failed to sanitize":  fault.RPCError(-32602, "failed to sanitize"),
	} {
		f := must(mocked(t, fault.On(fault.Method("simulateTransaction"), bad)).Facts(t.Context(), espresso, unsigned))
		if !strings.Contains(f.SimulationError, want) {
			t.Errorf("got %q, want %q", f.SimulationError, want)
		}
	}
	for _, junk := range [][]byte{{}, unsigned[:100], slices.Concat(unsigned, make([]byte, 4096))} {
		if f := must(mocked(t).Facts(t.Context(), espresso, junk)); f.SimulationError == "" || f.BlockhashValid || f.Menu.Store == "" {
			t.Errorf("%d bytes of junk gave %+v", len(junk), f)
		}
	}
}

func TestASignatureNeverReachesSimulation(t *testing.T) {
	var seen fault.Recorder
	signed := slices.Concat(unsigned[:1], bytes.Repeat([]byte{1}, 64), unsigned[65:])
	must(mocked(t, seen.Record()).Facts(t.Context(), espresso, signed))
	equal(t, param[[]byte](seen.Calls("simulateTransaction")[0], 0), unsigned)
	equal(t, signed[1], 1)
}

func TestClusterIsCachedForGoodAndRentForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seen fault.Recorder
		c := inMemory(fault.On(fault.Method().Nth(1), fault.HTTPStatus(403, "")), seen.Record())
		if cluster(t.Context(), c) == nil {
			t.Fatal("a 403 gave a cluster")
		}
		for _, pause := range []time.Duration{0, time.Minute, time.Hour} {
			time.Sleep(pause)
			equal(t, must(c.Cluster(t.Context())), pin.Sandbox.Genesis())
			equal(t, must(c.Rent(t.Context(), 0)), 650_240)
		}
		equal(t, seen.Count("getGenesisHash"), 1)
		equal(t, seen.Count("getMinimumBalanceForRentExemption"), 2)
	})
}

func TestReadIsNeverOlderThanAsked(t *testing.T) {
	c := mocked(t)
	if r, err := c.Read(t.Context(), espresso, 1001); err == nil {
		t.Errorf("got %+v", r)
	}
	equal(t, must(c.Read(t.Context(), espresso, 1000)), receipt.Read{
		Slot: 1000, BuyerRaw: 5, TotalPurchases: 41, Authority: program.ClassAuthority, AllowanceRaw: new(uint64),
		Sales: []receipt.Sale{{ID: 40, Buyer: espresso.Buyer, Product: "Beans", Table: 3}},
	})
}

func TestRows46And48SendTriesOnce(t *testing.T) {
	preflight := func(name string) fault.NodeFault {
		return fault.HTTPStatus(200, `{"id":1,"error":{"code":-32002,"message":"failed","data":{"err":"`+name+`"}}}`)
	}
	for _, tt := range []struct {
		answer fault.NodeFault
		want   string
	}{
		{fault.Result(`"not even a signature"`), "<nil>"},
		{preflight("AlreadyProcessed"), "<nil>"},
		{preflight("BlockhashNotFound"), "fails with BlockhashNotFound"},
		{fault.DropReply(), "EOF"},
		{testkit.NullResult(), "no result"},
		{testkit.RateLimitJSON(), "code 429"},
	} {
		var seen fault.Recorder
		if err := mocked(t, seen.Record(), tt.answer).Send(t.Context(), unsigned); !strings.Contains(fmt.Sprint(err), tt.want) || seen.Count() != 1 {
			t.Errorf("got %v after %d calls, want %q after one", err, seen.Count(), tt.want)
		}
	}
}

func TestAirdropIsNotRepeated(t *testing.T) {
	var seen fault.Recorder
	_, err := mocked(t, seen.Record(), testkit.RateLimitText()).Airdrop(t.Context(), espresso.Buyer, 1)
	if e, ok := errors.AsType[*chain.Error](err); !ok || !e.RateLimited() || e.Status != 429 || seen.Count() != 1 {
		t.Errorf("got %v after %d calls", err, seen.Count())
	}
}

func TestRow47Status(t *testing.T) {
	for entry, want := range map[string]receipt.Status{
		`null`: {NodeSlot: 1000},
		`{"slot":9,"err":null,"confirmationStatus":"processed"}`:           {NodeSlot: 1000, Seen: true, Slot: 9},
		`{"slot":9,"err":"AccountInUse","confirmationStatus":"confirmed"}`: {NodeSlot: 1000, Seen: true, Confirmed: true, Slot: 9, Error: "AccountInUse"},
		`{"slot":9,"err":null,"confirmationStatus":"finalized"}`:           {NodeSlot: 1000, Seen: true, Confirmed: true, Slot: 9, Final: true},
	} {
		var seen fault.Recorder
		equal(t, must(mocked(t, seen.Record(), fault.Set("value.0", entry)).Status(t.Context(), signature)), want)
		equal(t, string(seen.Calls()[0].Params[1]), `{"searchTransactionHistory":true}`)
	}
}

func TestRow55TransactionKeepsEveryDigit(t *testing.T) {
	equal(t, must(mocked(t).Transaction(t.Context(), signature)), receipt.Transaction{
		Bytes: unsigned, Slot: 9, FeeLamports: 5000, Payer: receipt.Change{Before: 9000, After: 4000},
		Tokens: map[solana.PublicKey]receipt.Change{source: {Before: 1<<53 + 1, After: 1<<53 - 1}, espresso.Destination: {After: 2}},
	})
}

func TestHorizon(t *testing.T) {
	equal(t, must(mocked(t).Horizon(t.Context())), receipt.Horizon{Height: 800, Slot: 968, FirstSlot: 12})
}
