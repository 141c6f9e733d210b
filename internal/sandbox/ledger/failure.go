package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
)

// A Reason is the runtime's name for an error.
type Reason string

func (r Reason) Error() string { return string(r) }

// Why a transaction fails as a whole.
const (
	AccountLoadedTwice             Reason = "AccountLoadedTwice"
	AccountNotFound                Reason = "AccountNotFound"
	AddressLookupTableNotFound     Reason = "AddressLookupTableNotFound"
	AlreadyProcessed               Reason = "AlreadyProcessed"
	BlockhashNotFound              Reason = "BlockhashNotFound"
	DuplicateInstruction           Reason = "DuplicateInstruction"
	InsufficientFundsForFee        Reason = "InsufficientFundsForFee"
	InsufficientFundsForRent       Reason = "InsufficientFundsForRent"
	InvalidAccountForFee           Reason = "InvalidAccountForFee"
	InvalidAddressLookupTableIndex Reason = "InvalidAddressLookupTableIndex"
	InvalidProgramForExecution     Reason = "InvalidProgramForExecution"
	ProgramAccountNotFound         Reason = "ProgramAccountNotFound"
	SignatureFailure               Reason = "SignatureFailure"
)

// Custom is the Reason of a program's own error, whose number is Failure.Code.
const Custom Reason = "Custom"

// Why else an instruction fails.
const (
	errOverflow        Reason = "ArithmeticOverflow"
	errBudget          Reason = "ComputationalBudgetExceeded"
	errForeignData     Reason = "ExternalAccountDataModified"
	errForeignLamports Reason = "ExternalAccountLamportSpend"
	errIllegalOwner    Reason = "IllegalOwner"
	errProgramID       Reason = "IncorrectProgramId"
	errFunds           Reason = "InsufficientFunds"
	errAccountData     Reason = "InvalidAccountData"
	errAccountOwner    Reason = "InvalidAccountOwner"
	errArgument        Reason = "InvalidArgument"
	errData            Reason = "InvalidInstructionData"
	errSeeds           Reason = "InvalidSeeds"
	errMissingAccount  Reason = "MissingAccount"
	errUnsigned        Reason = "MissingRequiredSignature"
	errReassigned      Reason = "ModifiedProgramId"
	errFewAccounts     Reason = "NotEnoughAccountKeys"
	errEscalation      Reason = "PrivilegeEscalation"
	errCrashed         Reason = "ProgramFailedToComplete"
	errReadonlyData    Reason = "ReadonlyDataModified"
	errReadonlyFunds   Reason = "ReadonlyLamportChange"
	errUninitialized   Reason = "UninitializedAccount"
	errUnsupported     Reason = "UnsupportedProgramId"
)

// A code is a program's own error.
type code uint32

func (c code) Error() string { return fmt.Sprintf("custom program error: %#x", uint32(c)) }

// A Failure is the chain's verdict against a transaction. errors.Is matches its Reason.
type Failure struct {
	Reason        Reason
	InInstruction bool   // the instruction at Index failed
	Index         int    // of the instruction, or of the account that is short of rent
	Code          uint32 // when Reason is Custom
}

func instructionFailure(index int, err error) *Failure {
	f := &Failure{Reason: Custom, InInstruction: true, Index: index}
	if c, ok := errors.AsType[code](err); ok {
		f.Code = uint32(c)
	} else {
		f.Reason = Reason(err.Error())
	}
	return f
}

func (f *Failure) Unwrap() error { return f.Reason }

// Error uses a node's words where clients are known to look for them.
func (f *Failure) Error() string {
	switch {
	case f.Reason == Custom:
		return fmt.Sprintf("Error processing Instruction %d: %v", f.Index, code(f.Code))
	case f.InInstruction:
		return fmt.Sprintf("Error processing Instruction %d: %v", f.Index, f.Reason)
	case f.Reason == AlreadyProcessed:
		return "This transaction has already been processed"
	case f.Reason == BlockhashNotFound:
		return "Blockhash not found"
	case f.Reason == AccountNotFound:
		return "Attempt to debit an account but found no record of a prior credit."
	}
	return string(f.Reason)
}

// JSON returns the failure as a node writes `err`: null for a nil Failure.
func (f *Failure) JSON() json.RawMessage {
	switch {
	case f == nil:
		return json.RawMessage("null")
	case f.Reason == Custom:
		return fmt.Appendf(nil, `{"InstructionError":[%d,{"Custom":%d}]}`, f.Index, f.Code)
	case f.InInstruction:
		return fmt.Appendf(nil, `{"InstructionError":[%d,%q]}`, f.Index, f.Reason)
	case f.Reason == InsufficientFundsForRent:
		return fmt.Appendf(nil, `{%q:{"account_index":%d}}`, f.Reason, f.Index)
	case f.Reason == DuplicateInstruction:
		return fmt.Appendf(nil, `{%q:%d}`, f.Reason, f.Index)
	}
	return strconv.AppendQuote(nil, string(f.Reason))
}
