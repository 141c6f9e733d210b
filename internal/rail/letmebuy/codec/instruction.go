package codec

import (
	"errors"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/solana/spl"
)

// An Op names one of the program's instructions.
type Op string

// The program's instructions.
const (
	Initialize    Op = "initialize"
	AddProduct    Op = "add_product"
	DeleteProduct Op = "delete_product"
	UpdateChannel Op = "update_telegram_channel"
	UpdateDetails Op = "update_details"
	MarkDelivered Op = "mark_as_delivered"
	DeleteStore   Op = "delete_store"
	MakePurchase  Op = "make_purchase"
)

var opByTag = func() map[string]Op {
	ops := map[string]Op{}
	for _, op := range []Op{Initialize, AddProduct, DeleteProduct, UpdateChannel, UpdateDetails, MarkDelivered, DeleteStore, MakePurchase} {
		ops[tag("global:"+string(op))] = op
	}
	return ops
}()

// A Call is an instruction's data.
type Call struct {
	Op     Op
	Store  string
	Text   string // the product's name, the channel or the details
	Number uint64 // the price, or the sale's id
	Table  uint8
}

func (op Op) takesText() bool   { return op != Initialize && op != DeleteStore && op != MarkDelivered }
func (op Op) takesNumber() bool { return op == AddProduct || op == MarkDelivered }

// Data encodes the call.
func (c Call) Data() []byte {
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

// DecodeCall reads an instruction's data. Like the program, it ignores bytes
// after the arguments. When only the arguments are bad, the Op is still set.
func DecodeCall(data []byte) (Call, error) {
	r := reader{rest: data}
	op, known := opByTag[string(r.take(8))]
	if !known || r.err != nil {
		return Call{}, errors.New("not an instruction of let_me_buy")
	}
	c := Call{Op: op, Store: r.text(len(data))}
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
		return Call{Op: op}, r.err
	}
	return c, nil
}

// Manage builds any instruction but MakePurchase. Only AddProduct uses mint.
func (c Call) Manage(authority, mint solana.PublicKey) solana.Instruction {
	accounts := solana.AccountMetaSlice{solana.Meta(StoreAddress(c.Store)).WRITE(), solana.Meta(authority).WRITE().SIGNER()}
	if c.Op == AddProduct {
		accounts.Append(solana.Meta(mint))
	}
	if c.Op == Initialize || c.Op == AddProduct || c.Op == DeleteProduct {
		accounts.Append(solana.Meta(solana.SystemProgramID))
	}
	return solana.NewInstruction(ProgramID, accounts, c.Data())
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
	return solana.NewInstruction(ProgramID, solana.AccountMetaSlice{
		AtStore:         solana.Meta(StoreAddress(p.Store)).WRITE(),
		AtBuyer:         solana.Meta(p.Buyer).WRITE().SIGNER(),
		AtAuthority:     solana.Meta(p.Authority).WRITE(),
		AtMint:          solana.Meta(p.Mint),
		AtSource:        solana.Meta(spl.ATA(p.Buyer, p.Mint)).WRITE(),
		AtDestination:   solana.Meta(spl.ATA(p.Authority, p.Mint)).WRITE(),
		AtTokenProgram:  solana.Meta(solana.TokenProgramID),
		AtSystemProgram: solana.Meta(solana.SystemProgramID),
		AtATAProgram:    solana.Meta(solana.SPLAssociatedTokenAccountProgramID),
	}, Call{Op: MakePurchase, Store: p.Store, Text: p.Product, Table: p.Table}.Data())
}
