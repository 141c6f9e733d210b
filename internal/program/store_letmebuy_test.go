package program_test

import (
	"bytes"
	"encoding/binary"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/testkit"
)

type idlField struct {
	Name string
	Type any
}

type idl struct {
	Address      string
	Instructions []struct {
		Name          program.StoreOp
		Discriminator []byte
		Args          []idlField
		Accounts      []struct {
			Address          string
			Writable, Signer bool
		}
	}
	Accounts []struct{ Discriminator []byte }
	Errors   []struct {
		Code program.StoreError
		Name string
	}
	Types []struct {
		Name string
		Type struct{ Fields []idlField }
	}
}

// encode writes fields as the IDL describes them, taking values by name.
func (d idl) encode(data []byte, fields []idlField, values map[string]any) []byte {
	for _, f := range fields {
		switch v := values[f.Name]; f.Type {
		case "string":
			data = program.AppendText(data, v.(string))
		case "u64", "i64":
			data = binary.LittleEndian.AppendUint64(data, uint64(v.(int)))
		case "u8", "bool":
			data = append(data, byte(v.(int)))
		case "pubkey":
			data = append(data, v.(solana.PublicKey).Bytes()...)
		default:
			data = d.encode(binary.LittleEndian.AppendUint32(data, 1), d.fields(v.(string)), values)
		}
	}
	return data
}

func (d idl) fields(name string) []idlField {
	for _, t := range d.Types {
		if t.Name == name {
			return t.Type.Fields
		}
	}
	return nil
}

var sample = program.Store{
	Sales:          []program.Sale{{ID: 4, Buyer: solana.PublicKey{1}, Delivered: true, Price: 4, Timestamp: 9, Table: 7, Product: "Thé"}},
	TotalPurchases: 5, Name: "cafe", Authority: solana.PublicKey{2}, Channel: "Thé", Details: "Thé",
	Products: []program.Product{{Price: 4, Decimals: 6, Mint: solana.PublicKey{3}, Name: "Thé"}},
}

func TestCodecAgreesWithIDL(t *testing.T) {
	d := testkit.SharedJSON[idl](t, "recorded/let_me_buy_idl.json")
	values := map[string]any{
		"store_name": "cafe", "_store_name": "cafe", "name": "Thé", "product_name": "Thé", "telegram_channel_id": "Thé",
		"details": "Thé", "price": 4, "receipt_id": 4, "table_number": 7, "buyer": solana.PublicKey{1}, "was_delivered": 1,
		"timestamp": 9, "total_purchases": 5, "authority": solana.PublicKey{2}, "decimals": 6, "mint": solana.PublicKey{3},
		"bump": 0, "receipts": "Receipt", "products": "Products",
	}
	if d.Address != program.LetMeBuy.String() || len(d.Instructions) != len(program.OpByTag) || len(d.Errors) != len(program.ErrorNames) {
		t.Fatalf("the IDL has %s, %d instructions and %d errors", d.Address, len(d.Instructions), len(d.Errors))
	}
	for _, want := range d.Instructions {
		built := program.StoreCall{Op: want.Name, Store: "cafe", Text: "Thé", Number: 4, Table: 7}.Manage(solana.PublicKey{2}, solana.PublicKey{3})
		if want.Name == program.MakePurchase {
			built = program.Purchase{Store: "cafe", Product: "Thé", Table: 7}.Instruction()
		}
		data, _ := built.Data()
		call, err := program.DecodeStoreCall(data)
		if !bytes.Equal(data, d.encode(want.Discriminator, want.Args, values)) || err != nil || !bytes.Equal(call.Data(), data) {
			t.Errorf("%s: data %x, decoded as %+v, %v", want.Name, data, call, err)
		}
		if len(built.Accounts()) != len(want.Accounts) {
			t.Fatalf("%s: %d accounts, want %d", want.Name, len(built.Accounts()), len(want.Accounts))
		}
		for i, got := range built.Accounts() {
			w := want.Accounts[i]
			if got.IsWritable != w.Writable || got.IsSigner != w.Signer || (w.Address != "" && w.Address != got.PublicKey.String()) {
				t.Errorf("%s: account %d is %+v, want %+v", want.Name, i, got, w)
			}
		}
	}
	for _, e := range d.Errors {
		if e.Code.Name() != e.Name {
			t.Errorf("error %d is %q, want %q", e.Code, e.Code.Name(), e.Name)
		}
	}
	if want := d.encode(d.Accounts[0].Discriminator, d.fields("Receipts"), values); !bytes.Equal(sample.Encode(), want) {
		t.Errorf("store: got %x, want %x", sample.Encode(), want)
	}
}

func TestPurchaseAccountsAgreeWithMainnet(t *testing.T) {
	file := testkit.SharedJSON[struct {
		Transactions []struct{ Accounts []solana.PublicKey }
	}](t, "recorded/let_me_buy_mainnet_accounts.json")
	if len(file.Transactions) != 12 {
		t.Fatalf("%d account lists", len(file.Transactions))
	}
	for _, tx := range file.Transactions {
		p := program.Purchase{Store: "jonasbar", Buyer: tx.Accounts[program.AtBuyer], Authority: tx.Accounts[program.AtAuthority], Mint: tx.Accounts[program.AtMint]}
		if got := p.Instruction().AccountValues.GetKeys(); !slices.Equal(got, tx.Accounts) {
			t.Errorf("got %v, want %v", got, tx.Accounts)
		}
	}
}

func TestDecodeStore(t *testing.T) {
	data := sample.Encode()
	if got, err := program.DecodeStore(append(slices.Clone(data), 0xff, 0xff)); err != nil || !reflect.DeepEqual(got, sample) {
		t.Errorf("with stale bytes after it: %+v, %v", got, err)
	}
	for n := range data {
		if _, err := program.DecodeStore(data[:n]); err == nil {
			t.Errorf("cut at %d: decoded", n)
		}
	}
	if _, err := program.DecodeStore(binary.LittleEndian.AppendUint32([]byte(program.StoreTag), 1<<32-1)); err == nil {
		t.Error("a length of 2^32-1 decoded")
	}
	if _, err := program.DecodeStore(program.Store{Name: "\xff"}.Encode()); err == nil {
		t.Error("a name that is not UTF-8 decoded")
	}
}

func TestValidStoreName(t *testing.T) {
	for name, want := range map[string]bool{
		"dev3pack-cafe": true, "a": true, "-a": false, "a-": false, "a--b": false, "aBa": false, "a b": false,
		strings.Repeat("a", 32): true, strings.Repeat("a", 33): false,
	} {
		if program.ValidStoreName(name) != want {
			t.Errorf("%q: want %v", name, want)
		}
	}
}

func FuzzDecodeStore(f *testing.F) {
	f.Add(sample.Encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		store, err := program.DecodeStore(data)
		if err != nil {
			return
		}
		encoded := store.Encode()
		if again, err := program.DecodeStore(encoded); err != nil || !reflect.DeepEqual(again, store) || len(encoded) > program.StoreSize {
			t.Errorf("%+v reads back as %+v, %v", store, again, err)
		}
	})
}
