package sandbox

import (
	"encoding/binary"
	"strconv"
	"unicode/utf8"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
)

var le = binary.LittleEndian

// parseAccount gives a mint, a token account or the clock in jsonParsed, and nil for any other.
func (n *node) parseAccount(o options, a ledger.Account) object {
	parsed := func(program, kind string, info object) object {
		return object{"program": program, "space": len(a.Data), "parsed": object{"type": kind, "info": info}}
	}
	if a.Owner == ledger.SysvarOwner && len(a.Data) == 40 {
		field := func(i int) uint64 { return le.Uint64(a.Data[8*i:]) }
		return parsed("sysvar", "clock", object{
			"slot": field(0), "epochStartTimestamp": field(1), "epoch": field(2), "leaderScheduleEpoch": field(3),
			"unixTimestamp": field(4),
		})
	}
	if a.Owner != solana.TokenProgramID {
		return nil
	}
	if m, ok := program.DecodeMint(a.Data); ok {
		return parsed("spl-token", "mint", object{
			"mintAuthority": m.Authority, "supply": strconv.FormatUint(m.Supply, 10), "decimals": m.Decimals,
			"isInitialized": true, "freezeAuthority": m.FreezeAuthority,
		})
	}
	t, ok := program.DecodeTokenAccount(a.Data)
	mint, _, err := n.mint(o, t.Mint)
	if !ok || err != nil {
		return nil
	}
	info := object{
		"mint": t.Mint, "owner": t.Owner, "tokenAmount": tokenAmount(t.Amount, mint.Decimals), "state": "initialized",
		"isNative": t.NativeReserve != nil,
	}
	if t.Frozen {
		info["state"] = "frozen"
	}
	if t.NativeReserve != nil {
		info["rentExemptReserve"] = tokenAmount(*t.NativeReserve, mint.Decimals)
	}
	if t.Delegate != nil {
		info["delegate"], info["delegatedAmount"] = t.Delegate, tokenAmount(t.DelegatedAmount, mint.Decimals)
	}
	if t.CloseAuthority != nil {
		info["closeAuthority"] = t.CloseAuthority
	}
	return parsed("spl-token", "account", info)
}

// parseTransaction gives a landed transaction in jsonParsed.
func parseTransaction(tx *solana.Transaction, r ledger.Result) object {
	m := &tx.Message
	keys := make([]object, len(r.Changes))
	for i, c := range r.Changes {
		keys[i] = object{
			"pubkey": c.Address, "signer": i < len(tx.Signatures), "source": "transaction",
			"writable": m.IsWritableStatic(c.Address),
		}
		if lookup := i - len(m.AccountKeys); lookup >= 0 {
			keys[i]["source"], keys[i]["writable"] = "lookupTable", lookup < m.NumWritableLookups()
		}
	}
	instructions := make([]object, len(m.Instructions))
	for i, in := range m.Instructions {
		accounts := make([]solana.PublicKey, len(in.Accounts))
		for j, index := range in.Accounts {
			accounts[j] = r.Changes[index].Address
		}
		program := m.AccountKeys[in.ProgramIDIndex]
		instructions[i] = parseInstruction(program, accounts, in.Data)
		instructions[i]["programId"], instructions[i]["stackHeight"] = program, 1
	}
	return object{"signatures": tx.Signatures, "message": object{
		"accountKeys": keys, "recentBlockhash": m.RecentBlockhash, "instructions": instructions,
	}}
}

// parseInstruction parses transfers and memos. It leaves the rest as a node
// leaves the instructions of a program that it does not know.
func parseInstruction(program solana.PublicKey, accounts []solana.PublicKey, data []byte) object {
	is := func(id solana.PublicKey, tag string, size, keys int) bool {
		return program == id && len(data) == size && len(accounts) == keys && string(data[:len(tag)]) == tag
	}
	parsed := func(name, kind string, info object) object {
		return object{"program": name, "parsed": object{"type": kind, "info": info}}
	}
	switch {
	case program == solana.MemoProgramID && utf8.Valid(data):
		return object{"program": "spl-memo", "parsed": string(data)}
	case is(solana.SystemProgramID, "\x02\x00\x00\x00", 12, 2):
		return parsed("system", "transfer", object{
			"source": accounts[0], "destination": accounts[1], "lamports": le.Uint64(data[4:]),
		})
	case is(solana.TokenProgramID, "\x03", 9, 3):
		return parsed("spl-token", "transfer", object{
			"source": accounts[0], "destination": accounts[1], "authority": accounts[2],
			"amount": strconv.FormatUint(le.Uint64(data[1:]), 10),
		})
	case is(solana.TokenProgramID, "\x0c", 10, 4), is(solana.Token2022ProgramID, "\x0c", 10, 4):
		return parsed("spl-token", "transferChecked", object{
			"source": accounts[0], "mint": accounts[1], "destination": accounts[2], "authority": accounts[3],
			"tokenAmount": tokenAmount(le.Uint64(data[1:]), data[9]),
		})
	}
	return object{"accounts": accounts, "data": solana.Base58(data)}
}
