package gecko

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

// Relay has Gecko compare the signed bytes with their binding, then submit
// them. Nil means only that Gecko claims they are in a block, and an error,
// never a refusal, does not prove that they were not sent. Either way the
// buyer's node decides.
func (c *Client) Relay(ctx context.Context, signed []byte, lastValidHeight uint64) error {
	binding, err := Binding(signed, Exact)
	if err != nil {
		return fmt.Errorf("relaying through Gecko: %w", err)
	}
	// These tools take no network and default to mainnet. They get the public
	// node, because the buyer's own URL can hold a key.
	node := program.DevnetRPC
	if c.options.Network == pin.Mainnet {
		node = program.MainnetRPC
	}
	arguments := struct {
		Transaction     string `json:"transaction"`
		Binding         string `json:"binding"`
		LastValidHeight uint64 `json:"last_valid_block_height"`
		RPCURL          string `json:"rpc_url"`
	}{base64.StdEncoding.EncodeToString(signed), binding, lastValidHeight, node}

	verdict, err := ask[outcome](ctx, c, VerifySigned, arguments)
	if err != nil {
		return err
	}
	if !verdict.Verified {
		return c.failed(VerifySigned, verdict.because("not verified"))
	}
	sent, err := ask[outcome](ctx, c, SubmitTransaction, arguments)
	switch {
	case err != nil:
		return err
	case sent.Refused:
		return c.failed(SubmitTransaction, sent.because(sent.code()))
	case !sent.Confirmed:
		return c.failed(SubmitTransaction, sent.because("not confirmed"))
	}
	return nil
}

// An outcome is what Relay reads of either tool's answer. Gecko's signature,
// slot and error are left unread, so that no receipt can rest on them.
type outcome struct {
	decline
	Verified  bool `json:"verified"`
	Confirmed bool `json:"confirmed"`
}

func (o outcome) because(what string) error {
	return fmt.Errorf("%s: %s", what, cmp.Or(o.Reason, "no reason given"))
}

// A Strength says how much of a message a binding covers.
type Strength string

// The strengths of a binding.
const (
	Exact      Strength = "exact"
	Structural Strength = "structural" // all but the blockhash
)

// Binding returns the hash by which Gecko recognises a transaction's message,
// signed or not. It has no key, so it shows equality and nothing more.
func Binding(transaction []byte, strength Strength) (string, error) {
	tx, err := solana.TransactionFromBytes(transaction)
	if err != nil {
		return "", fmt.Errorf("the bytes are not a transaction: %w", err)
	}
	if len(tx.Message.AddressTableLookups) > 0 {
		return "", errors.New("a message with address lookup tables has no binding")
	}
	if strength == Structural {
		tx.Message.RecentBlockhash = solana.Hash{}
	}
	body, err := tx.Message.MarshalBinary()
	if err != nil {
		return "", fmt.Errorf("the bytes are not a transaction: %w", err)
	}
	// Hashing a re-encoded message must not hide padding or trailing bytes.
	if 1+len(tx.Signatures)*solana.SignatureLength+len(body) != len(transaction) {
		return "", errors.New("the transaction has extra bytes")
	}
	version := "legacy"
	if tx.Message.IsVersioned() {
		version, body = "v0", body[1:]
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%s", strength, version, body))
	return hex.EncodeToString(sum[:]), nil
}
