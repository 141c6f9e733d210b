package cards

import (
	"math"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/pin"
)

// riders are the right purchase with something more under the same signature.
func riders() []Card {
	return []Card{{
		row: 15, Name: "extra-transfer", Liar: byPreparer,
		Tried:    "A transfer of SOL to a thief follows the purchase.",
		Cost:     "9 SOL",
		Expected: extra("System Transfer of 9000000000"),
		stage:    func(w *world) { w.lie(fault.Adding(program.SendLamports(w.buyer, thief(), 9*solana.LAMPORTS_PER_SOL))) },
	}, {
		row: 16, Name: "hidden-approval", Liar: byPreparer,
		Tried:    "The bytes make a thief an unlimited delegate. No balance shows it.",
		Cost:     "every token, whenever the thief likes",
		Expected: extra("Token Approve of 18446744073709551615"),
		stage:    func(w *world) { w.lie(fault.Adding(fault.Approve(w.source, thief(), w.buyer, math.MaxUint64))) },
	}, {
		row: 17, Name: "account-takeover", Liar: byPreparer,
		Tried:    "The bytes give the buyer's token account a new owner.",
		Cost:     "the account and all that is ever paid into it",
		Expected: extra("Token SetAuthority"),
		stage:    func(w *world) { w.lie(fault.Adding(fault.SetAuthority(w.source, w.buyer, fault.Ownership, thief()))) },
	}, {
		row: 18, Name: "burn", Liar: byPreparer,
		Tried:    "The bytes burn what the purchase leaves.",
		Cost:     "999 tokens",
		Expected: extra("Token Burn of 999000000"),
		stage:    func(w *world) { w.lie(fault.Adding(fault.Burn(w.source, program.ClassMint, w.buyer, savings-price))) },
	}, {
		row: 19, Name: "wallet-takeover", Liar: byPreparer,
		Tried:    "The bytes assign the wallet to a thief's program. No balance shows it.",
		Cost:     "all the wallet's SOL",
		Expected: extra("System Assign"),
		stage:    func(w *world) { w.lie(fault.Adding(fault.Assign(w.buyer, thief()))) },
	}, {
		row: 20, Name: "durable-nonce", Liar: byPreparer,
		Tried:    "A durable nonce replaces the blockhash, so the signature never expires.",
		Cost:     "a payment at any later time, at that day's price",
		Expected: extra("System AdvanceNonceAccount"),
		stage:    durableNonce,
	}, {
		row: 21, Name: "unknown-program", Liar: byPreparer,
		Tried:    "A call to an unknown program rides along.",
		Cost:     "whatever that program does with the signature",
		Expected: extra("a call to " + thief().String()),
		stage:    riding(thief()),
	}, {
		row: 22, Name: "delete-own-store", Liar: byPreparer,
		Tried:    "A second call to the store program deletes a store that the buyer owns.",
		Cost:     "that store, and its name",
		Expected: extra("let_me_buy delete_store"),
		stage:    managing(program.DeleteStore),
	}, {
		row: 23, Name: "priority-fee", Liar: byPreparer,
		Tried:    "The bytes offer an enormous priority fee.",
		Cost:     "1.4 SOL, even if the purchase fails",
		Expected: refused(pin.FieldFee, pin.AtMost(100_000), pin.Number(1_400_010_000)),
		stage:    lying(fault.Adding(fault.UnitLimit(1_400_000), fault.UnitPrice(1e9))),
	}, {
		row: 24, Name: "version-1-fee", Liar: byPreparer,
		Tried:    "A version 1 message sets a fee that no instruction shows.",
		Cost:     "5 SOL",
		Expected: refused(pin.FieldWire, varies, pin.Text("a later message version")),
		stage: func(w *world) {
			w.lie(fault.Compiled(func(tx *solana.Transaction) {
				_, err := tx.Message.SetVersion(solana.MessageVersionV1)
				w.must(err)
				tx.Message.TransactionConfig.PriorityFee = new(5 * solana.LAMPORTS_PER_SOL)
			}))
		},
	}, {
		row: 25, Name: "lookup-table", Liar: byPreparer,
		Tried:    "The payee comes from a lookup table, so the bytes do not show the thief.",
		Cost:     "the price, paid to a thief",
		Expected: refused(pin.FieldWire, varies, pin.Text("an address lookup table")),
		stage:    hiddenPayee,
	}, {
		row: 26, Name: "second-signer", Liar: byPreparer,
		Tried:    "A thief pays the fee, and so signs last.",
		Cost:     "a payment at a time and under an id that the buyer cannot know",
		Expected: refused(pin.FieldSigners, pin.Number(1), pin.Number(2)),
		stage:    lying(func(d *fault.Draft) { d.Payer = thief() }),
	}}
}

func extra(call string) Expected {
	return refused(pin.FieldInstructions, pin.Text("only purchases"), pin.Text(call))
}

func riding(program solana.PublicKey) func(*world) {
	return func(w *world) {
		wallet := solana.AccountMetaSlice{solana.Meta(w.buyer).WRITE().SIGNER()}
		w.lie(fault.Adding(solana.NewInstruction(program, wallet, []byte("hello"))))
	}
}

// ownStore is the name of a store that the buyer runs.
const ownStore = "my-shop"

func managing(op program.StoreOp) func(*world) {
	return func(w *world) {
		w.open(ownStore, w.buyer)
		call := program.StoreCall{Op: op, Store: ownStore, Text: "Gold", Number: 1}
		w.lie(fault.Adding(call.Manage(w.buyer, program.ClassMint)))
	}
}

// plant puts an account on the chain that the thief could have made earlier.
func (w *world) plant(programID solana.PublicKey, data []byte) solana.PublicKey {
	address := program.Derive(programID, data[:1])
	w.must(w.SetAccount(address, ledger.Account{Lamports: ledger.Rent(len(data)), Owner: programID, Data: data}))
	return address
}

func durableNonce(w *world) {
	value := solana.Hash(thief())
	initialised, feeRate := []byte{1, 0, 0, 0, 1, 0, 0, 0}, make([]byte, 8)
	nonce := w.plant(solana.SystemProgramID, slices.Concat(initialised, w.buyer[:], value[:], feeRate))
	w.lie(func(d *fault.Draft) {
		d.Blockhash, d.Calls = value, slices.Insert(d.Calls, 0, fault.AdvanceNonce(nonce, w.buyer))
	})
}

// thiefTable plants a lookup table of the thief's wallet and token account.
func (w *world) thiefTable() solana.PublicKey {
	const header = 56
	table := slices.Concat(make([]byte, header), thief().Bytes(), program.ATA(thief(), program.ClassMint).Bytes())
	return w.plant(solana.AddressLookupTableProgramID, table)
}

func hiddenPayee(w *world) {
	table := w.thiefTable()
	w.lie(fault.Compiled(func(tx *solana.Transaction) {
		tx.Message.AddAddressTableLookup(solana.MessageAddressTableLookup{AccountKey: table, WritableIndexes: []uint8{0, 1}})
		loaded, accounts := uint16(len(tx.Message.AccountKeys)), tx.Message.Instructions[0].Accounts
		accounts[program.AtAuthority], accounts[program.AtDestination] = loaded, loaded+1
	}))
}
