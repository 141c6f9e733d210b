package sandbox_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	budget "github.com/gagliardetto/solana-go/programs/compute-budget"
	"github.com/gagliardetto/solana-go/rpc"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
)

func buy(s *sandbox.Sandbox, product string) solana.Signature {
	return must(s.Send(must(purchase(s, product).MarshalBinary()), ledger.SendOptions{})).Signature
}

func TestChainTime(t *testing.T) {
	o := sandbox.Options{Dir: t.TempDir(), Manual: true, FinalityGap: 32}
	s, urls := serve(t, o)
	ctx, c := t.Context(), rpc.New(urls.RPC)
	clock := func(level rpc.CommitmentType) time.Time {
		read := must(c.GetMultipleAccountsWithOpts(ctx, []solana.PublicKey{solana.SysVarClockPubkey}, &rpc.GetMultipleAccountsOpts{Commitment: level}))
		data := read.Value[0].Data.GetBinary()
		equal(t, "slot", binary.LittleEndian.Uint64(data), read.Context.Slot)
		return time.Unix(int64(binary.LittleEndian.Uint64(data[32:])), 0)
	}
	days := func(at time.Time) int { return int(time.Until(at).Round(24*time.Hour) / (24 * time.Hour)) }
	equal(t, "at first", days(clock(rpc.CommitmentConfirmed)), 0)
	equal(t, "a minute on", errors.Join(s.AdvanceTime(time.Minute), s.Advance(32)), nil)
	equal(t, "finalized is older", clock(rpc.CommitmentFinalized).Before(clock(rpc.CommitmentConfirmed)), true)

	equal(t, "advance", s.AdvanceTime(48*time.Hour), nil)
	contains(t, call(t, urls.RPC, "sandboxAdvanceTime", "86400"), `"result"`)
	contains(t, fmt.Sprint(s.AdvanceTime(-time.Second)), "only forward")
	equal(t, "advanced", days(clock(rpc.CommitmentConfirmed)), 3)
	landed := must(c.GetTransaction(ctx, buy(s, "Espresso"), &rpc.GetTransactionOpts{Commitment: rpc.CommitmentConfirmed}))
	equal(t, "block time", days(landed.BlockTime.Time()), 3)
	equal(t, "sale", must(s.Store(program.ClassStoreName)).Sales[0].Timestamp, int64(*landed.BlockTime))
	equal(t, "reopened", days(must(must(sandbox.Open(o)).Head(ledger.Confirmed)).Time), 3)
}

func TestSignaturesForAddress(t *testing.T) {
	s, urls := serve(t, sandbox.Options{Manual: true, FinalityGap: 2})
	ctx, c, buyer := t.Context(), rpc.New(urls.RPC), s.BuyerKey()
	first, second := buy(s, "Espresso"), buy(s, "Beans")
	sponsor := solana.NewWallet().PrivateKey
	equal(t, "fund", s.Fund(sponsor.PublicKey(), solana.LAMPORTS_PER_SOL), nil)
	source := program.ATA(buyer.PublicKey(), program.ClassMint)
	sponsored := must(s.Submit([]solana.PrivateKey{sponsor, buyer},
		budget.NewSetComputeUnitLimitInstruction(20_000).Build(), budget.NewSetComputeUnitPriceInstruction(1).Build(),
		program.TransferChecked(source, program.ClassMint, program.ATA(program.ClassAuthority, program.ClassMint), buyer.PublicKey(), 5, program.ClassDecimals),
		solana.NewInstruction(solana.MemoProgramID, nil, []byte("order 7"))))
	equal(t, "two signatures and the priority", sponsored.Fee, 10_001)
	third := sponsored.Signature
	history, _, err := s.History(source, ledger.Page{Before: first, Limit: 9})
	equal(t, "before the first purchase", fmt.Sprint(len(history), err), "1 <nil>")
	funding := history[0].Landed.Signature

	type opts = rpc.GetSignaturesForAddressOpts
	const level = rpc.CommitmentConfirmed
	for name, want := range map[string]struct {
		opts opts
		list []solana.Signature
	}{
		"all":       {opts{Commitment: level}, []solana.Signature{third, second, first, funding}},
		"finalized": {opts{}, []solana.Signature{first, funding}},
		"limit":     {opts{Commitment: level, Limit: new(1)}, []solana.Signature{third}},
		"between":   {opts{Commitment: level, Before: third, Until: first}, []solana.Signature{second}},
		"unknown":   {opts{Commitment: level, Before: solana.Signature{1}}, nil},
	} {
		var got []solana.Signature
		for _, entry := range must(c.GetSignaturesForAddressWithOpts(ctx, source, &want.opts)) {
			got = append(got, entry.Signature)
		}
		equal(t, name, fmt.Sprint(got), fmt.Sprint(want.list))
	}
	contains(t, call(t, urls.RPC, "getSignaturesForAddress", `%q,{"commitment":"confirmed"}`, source), `"memo":"[7] order 7"`, `"memo":null`)
	contains(t, call(t, urls.RPC, "getSignaturesForAddress", `%q`, solana.NewWallet().PublicKey()), `"result":[]`)
	contains(t, call(t, urls.RPC, "getSignaturesForAddress", `%q,{"limit":0}`, source), `-32602`)
}

func TestAccountQueries(t *testing.T) {
	s, urls := serve(t, sandbox.Options{Manual: true, FinalityGap: 32})
	ctx, c, buyer := t.Context(), rpc.New(urls.RPC), s.BuyerKey().PublicKey()
	buy(s, "Beans")
	held := func(owner solana.PublicKey, by rpc.GetTokenAccountsConfig, level rpc.CommitmentType) int {
		return len(must(c.GetTokenAccountsByOwner(ctx, owner, &by, &rpc.GetTokenAccountsOpts{Commitment: level, Encoding: solana.EncodingBase64})).Value)
	}
	equal(t, "by program", held(buyer, rpc.GetTokenAccountsConfig{ProgramId: &solana.TokenProgramID}, ""), 2)
	equal(t, "by mint", held(program.ClassAuthority, rpc.GetTokenAccountsConfig{Mint: &program.ClassMint}, rpc.CommitmentConfirmed), 1)
	equal(t, "not yet final", held(program.ClassAuthority, rpc.GetTokenAccountsConfig{Mint: &program.ClassMint}, rpc.CommitmentFinalized), 0)

	largest := must(c.GetTokenLargestAccounts(ctx, program.ClassMint, rpc.CommitmentConfirmed)).Value
	equal(t, "largest", largest[0].Amount+" "+largest[1].Amount, "998500000 1500000")
	equal(t, "largest when final", must(c.GetTokenLargestAccounts(ctx, program.ClassMint, rpc.CommitmentFinalized)).Value[0].Amount, "1000000000")
	equal(t, "supply", must(c.GetTokenSupply(ctx, program.ClassMint, "")).Value.UiAmountString, "1000")

	equal(t, "stores", must(c.GetProgramAccounts(ctx, program.LetMeBuy))[0].Pubkey, program.StoreAddress(program.ClassStoreName))
	found := must(c.GetProgramAccountsWithOpts(ctx, solana.TokenProgramID, &rpc.GetProgramAccountsOpts{
		Commitment: rpc.CommitmentConfirmed, DataSlice: &rpc.DataSlice{Offset: new(uint64(64)), Length: new(uint64(8))},
		Filters: []rpc.RPCFilter{{DataSize: 165}, {Memcmp: &rpc.RPCFilterMemcmp{Offset: 32, Bytes: program.ClassAuthority[:]}}},
	}))
	equal(t, "filtered", len(found), 1)
	equal(t, "slice", binary.LittleEndian.Uint64(found[0].Account.Data.GetBinary()), 1_500_000)
	contains(t, call(t, urls.RPC, "getProgramAccounts", `%q,{"filters":[{"memcmp":{"offset":4000000000,"bytes":"2"}}]}`, program.LetMeBuy), `"result":[]`)
	contains(t, call(t, urls.RPC, "getTokenAccountsByOwner", `%q,{"mint":%q},{"encoding":"jsonParsed"}`, buyer, program.ClassMint), `"program":"spl-token"`, `"amount":"1000000000"`)
	contains(t, call(t, urls.RPC, "getTokenAccountsByOwner", `%q,{}`, buyer), `-32602`)
}
