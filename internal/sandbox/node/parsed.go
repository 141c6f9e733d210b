package node

import (
	"encoding/binary"
	"strconv"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/internal/solana/spl"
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
			"slot": field(0), "epochStartTimestamp": field(1), "epoch": field(2), "leaderScheduleEpoch": field(3), "unixTimestamp": field(4),
		})
	}
	if a.Owner != solana.TokenProgramID {
		return nil
	}
	if m, ok := spl.DecodeMint(a.Data); ok {
		return parsed("spl-token", "mint", object{
			"mintAuthority": m.Authority, "supply": strconv.FormatUint(m.Supply, 10), "decimals": m.Decimals,
			"isInitialized": true, "freezeAuthority": m.FreezeAuthority,
		})
	}
	t, ok := spl.DecodeTokenAccount(a.Data)
	mint, _, err := n.mint(o, t.Mint)
	if !ok || err != nil {
		return nil
	}
	info := object{"mint": t.Mint, "owner": t.Owner, "tokenAmount": tokenAmount(t.Amount, mint.Decimals), "state": "initialized", "isNative": t.NativeReserve != nil}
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
