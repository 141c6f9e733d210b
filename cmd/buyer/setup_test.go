package main

import (
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pinbuy/pinbuy/internal/sandbox"
)

// dry makes the served sandbox's faucet and airdrop decline.
func init() {
	scriptCommands["dry"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		servedBy(ts).box.FailFaucet(sandbox.FaucetEmpty)
		servedBy(ts).box.FailAirdrop(sandbox.AirdropRateLimited)
	}
}
