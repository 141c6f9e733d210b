// Package clients runs other people's clients against the buyer binary: the
// ERC-8128 authors' library, and the official TypeScript MCP SDK.
//
// The tests need Node.js:
//
//	npm ci --prefix conformance/clients
//	go test -tags conformance ./conformance/clients
//
// For the library's own speed, run node conformance/clients/verify-rate.js.
package clients
