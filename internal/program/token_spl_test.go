package program

import (
	"bytes"
	"reflect"
	"testing"

	bin "github.com/gagliardetto/binary"
	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/programs/system"
	"github.com/gagliardetto/solana-go/programs/token"
)

var a, b, c, d = solana.PublicKey{1}, solana.PublicKey{2}, solana.PublicKey{3}, solana.PublicKey{4}

func TestInstructionsEqualSolanaGos(t *testing.T) {
	for name, pair := range map[string][2]solana.Instruction{
		"transfer": {SendLamports(a, b, 7), system.NewTransferInstruction(7, a, b).Build()},
		"create":   {CreateAccount(a, b, c, 7, 82), system.NewCreateAccountInstruction(7, 82, c, a, b).Build()},
		"mint to":  {MintTo(a, b, c, 7), token.NewMintToInstruction(7, a, b, c, nil).Build()},
		"checked":  {TransferChecked(a, b, c, d, 7, 6), token.NewTransferCheckedInstruction(7, 6, a, b, c, d, nil).Build()},
		"approve":  {ApproveChecked(a, b, c, d, 7, 6), token.NewApproveCheckedInstruction(7, 6, a, b, c, d, nil).Build()},
		"revoke":   {Revoke(a, b), token.NewRevokeInstruction(a, b, nil).Build()},
		"new mint": {InitializeMint(a, b, 6), token.NewInitializeMint2InstructionBuilder().SetDecimals(6).SetMintAuthority(b).SetMintAccount(a).Build()},
	} {
		ours, _ := pair[0].Data()
		theirs, _ := pair[1].Data()
		if !bytes.Equal(ours, theirs) || pair[0].ProgramID() != pair[1].ProgramID() || !reflect.DeepEqual(pair[0].Accounts(), pair[1].Accounts()) {
			t.Errorf("%s: got %x, want %x, or the accounts differ", name, ours, theirs)
		}
	}
}

func TestLayoutsEqualSolanaGos(t *testing.T) {
	account := TokenAccount{Mint: a, Owner: b, Amount: 5, Delegate: &c, Frozen: true, NativeReserve: new(uint64(9)), DelegatedAmount: 3, CloseAuthority: &d}
	data, _ := bin.MarshalBin(token.Account{Mint: a, Owner: b, Amount: 5, Delegate: &c, State: token.Frozen, IsNative: new(uint64(9)), DelegatedAmount: 3, CloseAuthority: &d})
	if got, ok := DecodeTokenAccount(data); !ok || !reflect.DeepEqual(got, account) || !bytes.Equal(account.Encode(), data) {
		t.Errorf("token account: %+v", got)
	}
	mint := Mint{Authority: &a, Supply: 5, Decimals: 6, FreezeAuthority: &b}
	data, _ = bin.MarshalBin(token.Mint{MintAuthority: &a, Supply: 5, Decimals: 6, IsInitialized: true, FreezeAuthority: &b})
	if got, ok := DecodeMint(data); !ok || !reflect.DeepEqual(got, mint) || !bytes.Equal(mint.Encode(), data) {
		t.Errorf("mint: %+v", got)
	}
}
