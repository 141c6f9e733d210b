package program

import (
	"errors"

	"github.com/gagliardetto/solana-go"
)

// A StoreOp names one of the program's instructions.
type StoreOp string

// The program's instructions.
const (
	Initialize    StoreOp = "initialize"
	AddProduct    StoreOp = "add_product"
	DeleteProduct StoreOp = "delete_product"
	UpdateChannel StoreOp = "update_telegram_channel"
	UpdateDetails StoreOp = "update_details"
	MarkDelivered StoreOp = "mark_as_delivered"
	DeleteStore   StoreOp = "delete_store"
	MakePurchase  StoreOp = "make_purchase"
)

var opByTag = func() map[string]StoreOp {
	ops := map[string]StoreOp{}
	for _, op := range []StoreOp{Initialize, AddProduct, DeleteProduct, UpdateChannel, UpdateDetails, MarkDelivered, DeleteStore, MakePurchase} {
		ops[tag("global:"+string(op))] = op
	}
	return ops
}()

// A StoreCall is an instruction's data.
type StoreCall struct {
	Op     StoreOp
	Store  string
	Text   string // the product's name, the channel or the details
	Number uint64 // the price, or the sale's id
	Table  uint8
}

func (op StoreOp) takesText() bool {
	return op != Initialize && op != DeleteStore && op != MarkDelivered
}
func (op StoreOp) takesNumber() bool { return op == AddProduct || op == MarkDelivered }

// Data encodes the call.
func (c StoreCall) Data() []byte {
	data := appendText([]byte(tag("global:"+string(c.Op))), c.Store)
	if c.Op.takesText() {
		data = appendText(data, c.Text)
	}
	if c.Op.takesNumber() {
		data = le.AppendUint64(data, c.Number)
	}
	if c.Op == MakePurchase {
		data = append(data, c.Table)
	}
	return data
}

// DecodeStoreCall reads an instruction's data. Like the program, it ignores bytes
// after the arguments. When only the arguments are bad, the Op is still set.
func DecodeStoreCall(data []byte) (StoreCall, error) {
	r := reader{rest: data}
	op, known := opByTag[string(r.take(8))]
	if !known || r.err != nil {
		return StoreCall{}, errors.New("not an instruction of let_me_buy")
	}
	c := StoreCall{Op: op, Store: r.text(len(data))}
	if op.takesText() {
		c.Text = r.text(len(data))
	}
	if op.takesNumber() {
		c.Number = r.u64()
	}
	if op == MakePurchase {
		c.Table = r.u8()
	}
	if r.err != nil {
		return StoreCall{Op: op}, r.err
	}
	return c, nil
}

// Manage builds any instruction but MakePurchase. Only AddProduct uses mint.
func (c StoreCall) Manage(authority, mint solana.PublicKey) solana.Instruction {
	accounts := solana.AccountMetaSlice{solana.Meta(StoreAddress(c.Store)).WRITE(), solana.Meta(authority).WRITE().SIGNER()}
	if c.Op == AddProduct {
		accounts.Append(solana.Meta(mint))
	}
	if c.Op == Initialize || c.Op == AddProduct || c.Op == DeleteProduct {
		accounts.Append(solana.Meta(solana.SystemProgramID))
	}
	return solana.NewInstruction(LetMeBuy, accounts, c.Data())
}

// Positions of MakePurchase's accounts.
const (
	AtStore = iota
	AtBuyer
	AtAuthority
	AtMint
	AtSource
	AtDestination
	AtTokenProgram
	AtSystemProgram
	AtATAProgram
	PurchaseAccounts // how many there are
)

// A Purchase is one unit of one product.
type Purchase struct {
	Store, Product         string
	Table                  uint8
	Buyer, Authority, Mint solana.PublicKey
}

// Instruction builds the MakePurchase instruction, deriving its addresses.
func (p Purchase) Instruction() *solana.GenericInstruction {
	return solana.NewInstruction(LetMeBuy, solana.AccountMetaSlice{
		AtStore:         solana.Meta(StoreAddress(p.Store)).WRITE(),
		AtBuyer:         solana.Meta(p.Buyer).WRITE().SIGNER(),
		AtAuthority:     solana.Meta(p.Authority).WRITE(),
		AtMint:          solana.Meta(p.Mint),
		AtSource:        solana.Meta(ATA(p.Buyer, p.Mint)).WRITE(),
		AtDestination:   solana.Meta(ATA(p.Authority, p.Mint)).WRITE(),
		AtTokenProgram:  solana.Meta(solana.TokenProgramID),
		AtSystemProgram: solana.Meta(solana.SystemProgramID),
		AtATAProgram:    solana.Meta(solana.SPLAssociatedTokenAccountProgramID),
	}, StoreCall{Op: MakePurchase, Store: p.Store, Text: p.Product, Table: p.Table}.Data())
}
