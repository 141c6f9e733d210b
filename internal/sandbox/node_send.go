package sandbox

import (
	"errors"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
)

var errSignature = &RPCError{Code: codeSignature, Message: "Transaction signature verification failure"}

func (p params) transaction() ([]byte, options, error) {
	var text string
	o, err := p.read(&text)
	if err != nil {
		return nil, o, err
	}
	raw, err := o.Encoding.decode(text)
	return raw, o, err
}

func (n *node) simulate(p params) (any, error) {
	raw, o, err := p.transaction()
	if err != nil {
		return nil, err
	}
	if o.SigVerify && o.ReplaceRecentBlockhash {
		return nil, invalidParams("sigVerify may not be used with replaceRecentBlockhash")
	}
	ask := ledger.SimulateOptions{
		Commitment: o.Commitment.level(), VerifySignatures: o.SigVerify, ReplaceBlockhash: o.ReplaceRecentBlockhash,
	}
	if o.Accounts != nil {
		ask.Accounts = o.Accounts.Addresses
		if tx, err := solana.TransactionFromBytes(raw); err == nil {
			if most := len(tx.Message.AccountKeys) + tx.Message.NumLookups(); len(ask.Accounts) > most {
				return nil, invalidParams("Too many accounts provided; max %d", most)
			}
		}
	}
	sim, err := n.ledger.Simulate(raw, ask)
	if err := o.checkRead(sim.Block, err); err != nil {
		return nil, err
	}
	if sim.Err != nil && sim.Err.Reason == ledger.SignatureFailure {
		return nil, errSignature
	}
	value := simulated(sim.Result)
	if o.ReplaceRecentBlockhash {
		value["replacementBlockhash"] = blockhashOf(sim.Block)
	}
	if o.Accounts != nil {
		value["accounts"], err = n.wireAccounts(
			options{Commitment: o.Commitment, Encoding: o.Accounts.Encoding}, inBase64, sim.Accounts...,
		)
	}
	return at(sim.Block, value), err
}

func simulated(r ledger.Result) object {
	value := balances(r)
	value["logs"], value["unitsConsumed"] = append([]string{}, r.Logs...), r.Units
	value["accounts"], value["returnData"], value["replacementBlockhash"] = nil, nil, nil
	return value
}

// balances returns the fields that a simulation and a landed transaction share.
func balances(r ledger.Result) object {
	value := object{"err": r.Err.JSON(), "innerInstructions": nil, "fee": nil}
	if r.Fee == 0 {
		return value
	}
	value["fee"] = r.Fee
	value["preBalances"], value["preTokenBalances"] = holdings(
		r.Changes, func(c ledger.Change) ledger.Holding { return c.Before },
	)
	value["postBalances"], value["postTokenBalances"] = holdings(
		r.Changes, func(c ledger.Change) ledger.Holding { return c.After },
	)
	return value
}

func holdings(changes []ledger.Change, side func(ledger.Change) ledger.Holding) (lamports []uint64, tokens []object) {
	tokens = []object{}
	for i, c := range changes {
		h := side(c)
		lamports = append(lamports, h.Lamports)
		if t := h.Token; t != nil {
			keeper := solana.TokenProgramID
			if t.Token2022 {
				keeper = solana.Token2022ProgramID
			}
			tokens = append(tokens, object{
				"accountIndex": i, "mint": t.Mint, "owner": t.Owner, "programId": keeper,
				"uiTokenAmount": tokenAmount(t.Amount, t.Decimals),
			})
		}
	}
	return lamports, tokens
}

func (n *node) send(p params) (any, error) {
	raw, o, err := p.transaction()
	if err != nil {
		return nil, err
	}
	level := o.PreflightCommitment.level()
	if o.SkipPreflight {
		level = ledger.Confirmed
	}
	b, err := n.ledger.Head(level)
	if err := o.checkRead(b, err); err != nil {
		return nil, err
	}
	result, err := n.ledger.Send(raw, ledger.SendOptions{SkipPreflight: o.SkipPreflight, Commitment: level})
	failure, rejected := errors.AsType[*ledger.Failure](err)
	switch {
	case !rejected:
		return result.Signature, err
	case o.SkipPreflight:
		// A node queues the bytes, and never tells that no block took them.
		return result.Signature, nil
	case failure.Reason == ledger.SignatureFailure:
		return nil, errSignature
	}
	return nil, &RPCError{
		Code: codePreflight, Message: "Transaction simulation failed: " + failure.Error(), Data: simulated(result),
	}
}
