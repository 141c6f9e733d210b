package cli

import (
	"github.com/gagliardetto/solana-go"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pinbuy/pinbuy/internal/sandbox"
)

// faucet CODE makes the faucet fail so.
// dry makes the served sandbox's faucet and airdrop decline; fund ADDRESS gives a wallet 1 SOL.
func init() {
	scriptCommands["fund"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(servedBy(ts).box.Fund(solana.MustPublicKeyFromBase58(args[0]), solana.LAMPORTS_PER_SOL))
	}
	scriptCommands["faucet"] = func(ts *testscript.TestScript, _ bool, args []string) {
		servedBy(ts).box.FailFaucet(sandbox.FaucetCode(args[0]))
	}
	scriptCommands["dry"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		servedBy(ts).box.FailFaucet(sandbox.FaucetEmpty)
		servedBy(ts).box.FailAirdrop(sandbox.AirdropRateLimited)
	}
}
