// Package litesvm tests the sandbox's ledger against the real Solana runtime,
// as packaged by litesvm. It sends both the same signed System, Token and
// Associated Token transactions, and compares errors, lamports and account
// data. The deployed let_me_buy binary is not available, so it is not tested.
//
// The tests need Node.js:
//
//	npm ci --prefix conformance/litesvm
//	go test -tags conformance ./conformance/litesvm
//
// Add -args -seeds 1000 for more random transactions.
package litesvm
