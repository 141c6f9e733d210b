package verify

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

// checkWhoSigns also settles every account's signer flag, since the signers are
// a message's first keys.
func (t *transferChecker) checkWhoSigns(m *solana.Message) {
	signers := uint64(1)
	if t.sponsored() {
		signers = 2
		if payer := m.AccountKeys[0]; payer != t.fixed.FeePayer {
			t.refuse(pin.FieldFee, pin.Address(t.fixed.FeePayer), pin.Address(payer), pin.InPrepared,
				"the bytes name another fee payer"+notPinned)
		}
	}
	t.sameNumber(pin.FieldSigners, signers, uint64(m.Header.NumRequiredSignatures),
		"only the buyer and a pinned fee payer may sign"+notPinned)
	t.sameAddress(pin.FieldBuyer, t.pin.Buyer, m.AccountKeys[m.Header.NumRequiredSignatures-1], pin.InPrepared,
		"the transaction is for another wallet to sign"+notPinned)
}

// The kinds of instruction that a transfer may hold, as a refusal names them.
const (
	limitCall    = "compute limit"
	priceCall    = "compute price"
	ownMemoCall  = "our memo"
	memoCall     = "memo"
	transferCall = "transfer"
)

// checkCalls accounts for every instruction, in the order that the rail's sellers demand.
func (t *transferChecker) checkCalls(m *solana.Message) (budget computeBudget) {
	var found []string
	var transfers int // so far
	for _, call := range m.Instructions {
		programID := m.AccountKeys[call.ProgramIDIndex]
		// A surplus call is compared with the last leg, and refused below.
		leg := &t.legs[min(transfers, len(t.legs)-1)]
		switch {
		case programID == solana.ComputeBudget && isBudget(call):
			t.checkBudgetCall(&budget, call.Data)
			if call.Data[0] == setUnitLimit {
				found = append(found, limitCall)
			} else {
				found = append(found, priceCall)
			}
		case programID == solana.MemoProgramID && len(call.Accounts) == 0 && t.isOwnMemo(string(call.Data), found):
			found = append(found, ownMemoCall)
		case programID == solana.MemoProgramID && len(call.Accounts) == 0:
			t.checkMemo(*leg, string(call.Data))
			found = append(found, memoCall)
		case len(call.Data) == 10 && call.Data[0] == transferChecked:
			t.checkTransfer(*leg, m, call)
			leg.afterMemo = len(found) > 0 && slices.Contains([]string{memoCall, ownMemoCall}, found[len(found)-1])
			found = append(found, transferCall)
			transfers++
		default:
			t.refuse(pin.FieldInstructions, pin.Text("only a transfer, its memo and a compute budget"),
				describe(programID, call.Data), pin.InPrepared, "the signature would authorise this call too"+notPinned)
		}
	}

	want := t.wantedCalls(budget, slices.Contains(found, ownMemoCall))
	asked, listed := pin.Text(strings.Join(want, ", ")), pin.Text(strings.Join(found, ", "))
	if !slices.Equal(want, found) {
		t.refuse(pin.FieldInstructions, asked, listed, pin.InPrepared, "the bytes do not hold exactly the pinned calls"+notPinned)
	}
	t.pass(pin.FieldInstructions, asked, listed)
	return budget
}

func (t *transferChecker) wantedCalls(budget computeBudget, ownMemo bool) []string {
	var want []string
	if t.pin.Rail.IsWeb() || budget.hasLimit || budget.hasPrice {
		want = append(want, limitCall, priceCall)
	}
	if t.pin.Rail == pin.RailX402 {
		return append(want, transferCall, memoCall)
	}
	if ownMemo {
		want = append(want, ownMemoCall)
	}
	for _, leg := range t.legs {
		if leg.Memo != "" {
			want = append(want, memoCall)
		}
		want = append(want, transferCall)
	}
	return want
}

// isOwnMemo reports whether a memo is the one that the buyer may add to a link's payment.
func (t *transferChecker) isOwnMemo(memo string, before []string) bool {
	first := !slices.Contains(before, ownMemoCall) && !slices.Contains(before, memoCall)
	return t.pin.Rail == pin.RailTransfer && first && isNonce(memo) && memo != t.fixed.Memo
}

// isNonce reports whether a memo is 16 random bytes in hex, alone or before a tag.
func isNonce(memo string) bool {
	fits := len(memo) == program.NonceDigits || len(memo) == program.TaggedMemoDigits
	return fits && strings.Trim(memo, "0123456789abcdef") == ""
}

// checkMemo matters because a memo is public, and tells a seller what was paid for.
func (t *transferChecker) checkMemo(leg leg, memo string) {
	asked, ok := pin.Name(leg.Memo), memo == leg.Memo
	if leg.Memo == "" && t.pin.Rail == pin.RailX402 {
		asked = pin.Text("a random nonce")
		ok = isNonce(memo)
	}
	if !ok {
		t.refuse(pin.FieldInstructions, asked, pin.Name(memo), pin.InPrepared, "the bytes carry another memo"+notPinned)
	}
}

// transferChecked is either token program's tag for TransferChecked, which a u64
// amount and the mint's decimals follow.
const transferChecked = 12

func (t *transferChecker) checkTransfer(leg leg, m *solana.Message, call solana.CompiledInstruction) {
	p := t.pin
	t.sameAddress(pin.FieldProgram, p.MintProgram(), m.AccountKeys[call.ProgramIDIndex], pin.InPrepared,
		"another program would get the buyer's signature, and with it the wallet"+notPinned)
	if amount := binary.LittleEndian.Uint64(call.Data[1:]); amount != leg.AmountRaw {
		t.refuse(pin.FieldPrice, pin.Number(leg.AmountRaw), pin.Number(amount), pin.InPrepared,
			"the bytes pay another amount"+notPinned)
	}
	t.sameDecimals(call.Data[9], pin.InPrepared)

	type account struct {
		key      solana.PublicKey
		writable bool
		field    pin.Field
		trouble  string
	}
	want := []account{
		{t.source, true, pin.FieldAccounts, "spend from another token account"},
		{p.Mint, false, pin.FieldMint, "pay in another token, whatever its label"},
		{leg.destination, true, pin.FieldDestination, "pay into another token account"},
		{p.Buyer, !t.sponsored(), pin.FieldBuyer, "spend for another wallet"}, // written to only for the fee
	}
	for _, reference := range t.fixed.References {
		want = append(want, account{reference, false, pin.FieldAccounts, "carry another reference"})
	}
	for i, index := range call.Accounts[:min(len(call.Accounts), len(want))] {
		key := m.AccountKeys[index]
		t.sameAddress(want[i].field, want[i].key, key, pin.InPrepared, "the bytes "+want[i].trouble+notPinned)
		if m.IsWritableStatic(key) != want[i].writable {
			t.refuseFlag(key, want[i].writable)
		}
	}
	t.sameNumber(pin.FieldAccounts, uint64(len(want)), uint64(len(call.Accounts)),
		"the transfer has the wrong number of accounts"+notPinned)
}
