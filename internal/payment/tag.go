package payment

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/gagliardetto/solana-go"
)

// A Tag names a request on chain, so that its id outlives the home. It is three
// hashes in hex: of the wallet, of the agent, and of both with the id. Anyone can
// copy a tag, so it counts only in a transaction that the wallet has signed.
//
// Tags are on chain for good, so this format must never change.
type Tag string

// The lengths of a memo's parts, in hex digits.
const (
	randomDigits  = 32
	walletDigits  = 6
	agentDigits   = 8
	requestDigits = 18
	memoDigits    = randomDigits + walletDigits + agentDigits + requestDigits
)

// TagOf returns the tag of a wallet's request.
func TagOf(wallet solana.PublicKey, key Key) Tag {
	request := hashDigits(fmt.Sprintf("request %s %q %q", wallet, key.Agent, key.ID), requestDigits)
	return Tag(walletMark(wallet) + string(MarkOf(key.Agent)) + request)
}

func walletMark(wallet solana.PublicKey) string {
	return hashDigits("wallet "+wallet.String(), walletDigits)
}

// An AgentMark is the part of a tag that tells whose daily total a payment counts against.
type AgentMark string

// MarkOf returns an agent's mark.
func MarkOf(agent string) AgentMark { return AgentMark(hashDigits("agent "+agent, agentDigits)) }

// Agent returns the mark of the agent who asked.
func (t Tag) Agent() AgentMark { return AgentMark(t[walletDigits : walletDigits+agentDigits]) }

func hashDigits(subject string, digits int) string {
	sum := sha256.Sum256([]byte("pinbuy tag 1 " + subject))
	return hex.EncodeToString(sum[:])[:digits]
}

// A Memo goes into each transaction that the buyer builds, wherever the seller
// allows one. Its random part makes the bytes unlike any others, and a Tag follows.
type Memo string

// NewMemo returns a memo that no other transaction has.
func (t Tag) NewMemo() Memo {
	var random [randomDigits / 2]byte
	_, _ = rand.Read(random[:]) // it never fails
	return Memo(hex.EncodeToString(random[:])) + Memo(t)
}

// Tag returns the tag in a memo.
func (m Memo) Tag() Tag { return Tag(m[randomDigits:]) }

// MemoIn finds a wallet's memo in the memos of a listed transaction. Ours is
// always the first, so a merchant's memo after it cannot pass for it.
func MemoIn(listed string, wallet solana.PublicKey) (Memo, bool) {
	first, _, _ := strings.Cut(listed, ";")
	memo, found := strings.CutPrefix(first, fmt.Sprintf("[%d] ", memoDigits))
	if !found || len(memo) != memoDigits || strings.Trim(memo, "0123456789abcdef") != "" {
		return "", false
	}
	return Memo(memo), strings.HasPrefix(memo[randomDigits:], walletMark(wallet))
}
