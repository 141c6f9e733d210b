package sandbox_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/base58"
	"github.com/gagliardetto/solana-go/rpc"
	"github.com/gagliardetto/solana-go/rpc/jsonrpc"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/pin"
)

func purchase(s *sandbox.Sandbox, product string, options ...solana.TransactionOption) *solana.Transaction {
	key := s.BuyerKey()
	in := program.Purchase{Store: program.ClassStoreName, Product: product, Buyer: key.PublicKey(), Authority: program.ClassAuthority, Mint: program.ClassMint}.Instruction()
	tx := must(solana.NewTransaction([]solana.Instruction{in}, must(s.LatestBlockhash()), options...))
	must(tx.Sign(func(solana.PublicKey) *solana.PrivateKey { return &key }))
	return tx
}

func TestSolanaGoReadsTheNode(t *testing.T) {
	s, urls := serve(t, sandbox.Options{Manual: true})
	ctx, c, buyer := t.Context(), rpc.New(urls.RPC), s.BuyerKey().PublicKey()
	source, till := program.ATA(buyer, program.ClassMint), program.ATA(program.ClassAuthority, program.ClassMint)
	const level = rpc.CommitmentConfirmed

	equal(t, "genesis", must(c.GetGenesisHash(ctx)), pin.Sandbox.Genesis())
	equal(t, "health", must(c.GetHealth(ctx)), "ok")
	equal(t, "version", must(c.GetVersion(ctx)).SolanaCore, "0.0.0-sandbox")
	epoch := must(c.GetEpochInfo(ctx, level))
	equal(t, "slot", must(c.GetSlot(ctx, level)), epoch.AbsoluteSlot)
	equal(t, "height", must(c.GetBlockHeight(ctx, level)), epoch.BlockHeight)
	equal(t, "first block", must(c.GetFirstAvailableBlock(ctx)), 0)
	latest := must(c.GetLatestBlockhash(ctx, level)).Value
	equal(t, "expiry", latest.LastValidBlockHeight, epoch.BlockHeight+150)
	equal(t, "valid", must(c.IsBlockhashValid(ctx, latest.Blockhash, level)).Value, true)
	equal(t, "rent", must(c.GetMinimumBalanceForRentExemption(ctx, 165, level)), 1_488_440)
	equal(t, "SOL", must(c.GetBalance(ctx, buyer, level)).Value, 10_000_000_000)
	equal(t, "tokens", must(c.GetTokenAccountBalance(ctx, source, level)).Value.UiAmountString, "1000")
	store := must(c.GetAccountInfo(ctx, program.StoreAddress(program.ClassStoreName))).Value
	equal(t, "menu", len(must(program.DecodeStore(store.Data.GetBinary())).Products), 6)
	accounts := must(c.GetMultipleAccounts(ctx, till, program.LookalikeMint)).Value
	equal(t, "absent account", accounts[0], nil)
	equal(t, "owner", accounts[1].Owner, solana.TokenProgramID)

	tx := purchase(s, "Beans")
	equal(t, "fee", *must(c.GetFeeForMessage(ctx, tx.Message.ToBase64(), level)).Value, 5_000)
	sim := must(c.SimulateTransactionWithOpts(ctx, tx, &rpc.SimulateTransactionOpts{
		SigVerify: true, Accounts: &rpc.SimulateTransactionAccountsOpts{Encoding: solana.EncodingBase64, Addresses: []solana.PublicKey{till}},
	})).Value
	token, _ := program.DecodeTokenAccount(sim.Accounts[0].Data.GetBinary())
	equal(t, "simulated", token.Amount, 1_500_000)

	signature := must(c.SendTransaction(ctx, tx))
	status := must(c.GetSignatureStatuses(ctx, true, signature)).Value[0]
	equal(t, "status", status.ConfirmationStatus, rpc.ConfirmationStatusFinalized)
	for _, encoding := range []solana.EncodingType{"", solana.EncodingBase64, solana.EncodingBase58} {
		landed := must(c.GetTransaction(ctx, signature, &rpc.GetTransactionOpts{Encoding: encoding}))
		meta := landed.Meta
		equal(t, "slot", landed.Slot, status.Slot)
		equal(t, "bytes", must(landed.Transaction.GetTransaction()).MustToBase64(), tx.MustToBase64())
		equal(t, "lamports", meta.PreBalances[0]-meta.PostBalances[0], meta.Fee+1_488_440)
		equal(t, "token accounts before", len(meta.PreTokenBalances), 1)
		after := map[solana.PublicKey]string{}
		for _, b := range meta.PostTokenBalances {
			after[tx.Message.AccountKeys[b.AccountIndex]] = b.UiTokenAmount.Amount
		}
		equal(t, "token accounts after", after[source]+" "+after[till], "998500000 1500000")
	}
	_, err := c.SendTransaction(ctx, tx)
	again, _ := errors.AsType[*jsonrpc.RPCError](err)
	equal(t, "resend", again.Message, "Transaction simulation failed: This transaction has already been processed")
}

// call returns the answer to a method, whose parameters are a format.
func call(t *testing.T, url, method, params string, args ...any) string {
	t.Helper()
	_, body := post(t, url, fmt.Sprintf(`{"jsonrpc":"2.0","id":7,"method":%q,"params":[%s]}`, method, fmt.Sprintf(params, args...)))
	return body
}

func contains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("want %s in %s", want, got)
		}
	}
}

func TestCommitmentAndHistory(t *testing.T) {
	s, urls := serve(t, sandbox.Options{Manual: true, FinalityGap: 32})
	tx := purchase(s, "Espresso", solana.TransactionMessageVersion(solana.MessageVersionV0))
	signature, buyer, url := tx.Signatures[0], s.BuyerKey().PublicKey(), urls.RPC
	contains(t, call(t, url, "sendTransaction", `%q,{"encoding":"base64"}`, tx.MustToBase64()), `-32002`, `"err":"BlockhashNotFound"`)
	contains(t, call(t, url, "sendTransaction", `%q,{"preflightCommitment":"confirmed"}`, base58.Encode(must(tx.MarshalBinary()))), signature.String())
	slot := must(s.Slot())

	contains(t, call(t, url, "getSignatureStatuses", `[%q]`, signature), `"confirmationStatus":"confirmed"`, `"confirmations":0`)
	contains(t, call(t, url, "getBalance", `%q`, buyer), `"value":10000000000`)
	contains(t, call(t, url, "getBalance", `%q,{"commitment":"confirmed","minContextSlot":%d}`, buyer, slot), `"value":9998506560`)
	contains(t, call(t, url, "getBalance", `%q,{"minContextSlot":%d}`, buyer, slot), `-32016`, fmt.Sprintf(`"contextSlot":%d`, slot-32))
	contains(t, call(t, url, "getTransaction", `%q,{"maxSupportedTransactionVersion":1}`, signature), `"result":null`)
	contains(t, call(t, url, "getTransaction", `%q,{"commitment":"confirmed"}`, signature), `-32015`)
	contains(t, call(t, url, "getTransaction", `%q,{"commitment":"processed"}`, signature), `-32602`)

	contains(t, call(t, url, "sandboxAdvance", `301`), `"result"`)
	contains(t, call(t, url, "getTransaction", `%q,{"maxSupportedTransactionVersion":1}`, signature), `"version":0`)
	contains(t, call(t, url, "getSignatureStatuses", `[%q]`, signature), `"value":[null]`)
	contains(t, call(t, url, "getSignatureStatuses", `[%q],{"searchTransactionHistory":true}`, signature), `"finalized"`)
	contains(t, call(t, url, "isBlockhashValid", `%q`, tx.Message.RecentBlockhash), `"value":false`)
	contains(t, call(t, url, "getFeeForMessage", `%q`, tx.Message.ToBase64()), `"value":null`)
	contains(t, call(t, url, "simulateTransaction", `%q,{"encoding":"base64","replaceRecentBlockhash":true}`, tx.MustToBase64()), `"err":null`, `"lastValidBlockHeight"`)
}

func TestFailingTransaction(t *testing.T) {
	s, urls := serve(t, sandbox.Options{Manual: true})
	tx, url := purchase(s, "Tea"), urls.RPC
	const notFound = `"err":{"InstructionError":[0,{"Custom":6002}]}`
	contains(t, call(t, url, "simulateTransaction", `%q,{"encoding":"base64","accounts":{"addresses":[%q]}}`, tx.MustToBase64(), program.ClassMint), notFound, `"accounts":[null]`, "ProductNotFound")
	contains(t, call(t, url, "sendTransaction", `%q,{"encoding":"base64"}`, tx.MustToBase64()), `-32002`, notFound, "custom program error: 0x1772")
	for range 2 {
		contains(t, call(t, url, "sendTransaction", `%q,{"encoding":"base64","skipPreflight":true}`, tx.MustToBase64()), tx.Signatures[0].String())
	}
	equal(t, "landed", must(s.Count()), 1)
	contains(t, call(t, url, "getSignatureStatuses", `[%q]`, tx.Signatures[0]), notFound)
	contains(t, call(t, url, "getTransaction", `%q`, tx.Signatures[0]), notFound, `"fee":5000`)
	tx.Signatures[0][0] ^= 1
	contains(t, call(t, url, "sendTransaction", `%q,{"encoding":"base64"}`, tx.MustToBase64()), `-32003`)
	contains(t, call(t, url, "simulateTransaction", `%q,{"encoding":"base64","sigVerify":true}`, tx.MustToBase64()), `-32003`)
}

func TestBadCalls(t *testing.T) {
	s, urls := serve(t, sandbox.Options{Manual: true})
	tx, url := purchase(s, "Espresso").MustToBase64(), urls.RPC
	many := func(n int) []byte { return must(json.Marshal(make([]solana.PublicKey, n))) }
	for _, answer := range []string{
		call(t, url, "getBalance", ``),
		call(t, url, "getBalance", `null`),
		call(t, url, "getBalance", `"nonsense"`),
		call(t, url, "getSlot", `{"commitment":"soon"}`),
		call(t, url, "getMultipleAccounts", `%s`, many(101)),
		call(t, url, "getTokenAccountBalance", `%q`, program.ClassMint),
		call(t, url, "getFeeForMessage", `"AAAA"`),
		call(t, url, "sandboxAdvance", `-1`),
		call(t, url, "sendTransaction", `%q`, tx),
		call(t, url, "sendTransaction", `%q,{"encoding":"base64"}`, base64.StdEncoding.EncodeToString([]byte("no transaction"))),
		call(t, url, "simulateTransaction", `%q,{"encoding":"base64","sigVerify":true,"replaceRecentBlockhash":true}`, tx),
		call(t, url, "simulateTransaction", `%q,{"encoding":"base64","accounts":{"addresses":%s}}`, tx, many(11)),
	} {
		contains(t, answer, `"code":-32602`, `"id":7`)
	}
	contains(t, call(t, url, "getEverything", ``), `-32601`)
	for body, want := range map[string]string{
		`{`:  `-32700`,
		`[]`: `-32600`,
		`[{"jsonrpc":"2.0","id":"a","method":"getHealth"},3]`: `[{"jsonrpc":"2.0","result":"ok","id":"a"},{"jsonrpc":"2.0","error":{"code":-32600`,
		strings.Repeat(" ", 60_000):                           "at most 51200 bytes",
	} {
		_, answer := post(t, url, body)
		contains(t, answer, want)
	}
}
