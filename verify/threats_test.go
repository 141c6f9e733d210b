package verify_test

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

func buying(edit func(*program.Purchase)) func(*scene) {
	return func(s *scene) { s.calls[0] = s.purchase(edit) }
}

func account(position int, key solana.PublicKey) func(*scene) {
	return func(s *scene) { s.first().AccountValues[position].PublicKey = key }
}

func adding(calls ...solana.Instruction) func(*scene) { return func(s *scene) { s.add(calls...) } }
func pinning(edit func(*pin.Pin)) func(*scene)        { return func(s *scene) { s.repin(edit) } }
func compiled(edit func(*solana.Transaction)) func(*scene) {
	return func(s *scene) { s.tx = edit }
}
func encoded(edit func([]byte) []byte) func(*scene) { return func(s *scene) { s.wire = edit } }

func token(data ...byte) solana.Instruction {
	return call(solana.TokenProgramID, data, solana.Meta(source).WRITE(), solana.Meta(stranger).WRITE(), solana.Meta(buyer).SIGNER())
}

func amount(tag byte, n uint64) []byte { return binary.LittleEndian.AppendUint64([]byte{tag}, n) }

func v0(tx *solana.Transaction) { _, _ = tx.Message.SetVersion(solana.MessageVersionV0) }

func TestPreparerThatLies(t *testing.T) {
	twin := program.ClassAuthority
	twin[16] ^= 1
	run(t, []row{
		{"honest", func(*scene) {}, "", ""},
		{"honest v0", compiled(v0), "", ""},
		{"row 1 another product", buying(func(p *program.Purchase) { p.Product = "Cake" }), "product", `asked "Espresso", found "Cake"`},
		{"row 2 store account", account(program.AtStore, stranger), "store", stranger.String()},
		{"row 2 store name", func(s *scene) {
			s.first().DataBytes = program.StoreCall{Op: program.MakePurchase, Store: "cafe", Text: "Espresso"}.Data()
		}, "store", `found "cafe"`},
		{"row 2 both", buying(func(p *program.Purchase) { p.Store = "cafe" }), "store", ""},
		{"row 3 look-alike program", func(s *scene) { s.first().ProgID = stranger }, "program", stranger.String()},
		{"row 4 look-alike mint in the bytes", buying(func(p *program.Purchase) { p.Mint = program.LookalikeMint }), "mint destination accounts", program.LookalikeMint.String()},
		{"row 4 look-alike mint on chain", func(s *scene) { s.facts.Menu.Products[0].Mint = program.LookalikeMint }, "mint", "another token than the one you pay in"},
		{"row 5 payment redirected", buying(func(p *program.Purchase) { p.Authority = stranger }), "destination", stranger.String()},
		{"row 5 one bit in the middle", buying(func(p *program.Purchase) { p.Authority = twin }), "destination", twin.String()},
		{"row 5 token account alone", account(program.AtDestination, stranger), "destination", stranger.String()},
		{"row 6 false authority in pin and bytes", func(s *scene) {
			s.repin(func(p *pin.Pin) { p.Authority = stranger })
			s.facts.Menu.Authority = program.ClassAuthority
		}, "destination", "found " + program.ClassAuthority.String()},
		{"row 7 chain price over the pinned one", func(s *scene) { s.facts.Menu.Products[0].PriceRaw = 5_000_000 }, "price_raw", "asked 1000000, found 5000000"},
		{"row 8 budget plus one", pinning(func(p *pin.Pin) { p.PriceRaw = 2_000_001 }), "price_raw", "asked at most 2000000, found 2000001"},
		{"row 8 budget exactly", pinning(func(p *pin.Pin) { p.PriceRaw = 2_000_000 }), "", ""},
		{"row 9 false decimals", func(s *scene) { s.pin.Decimals = 9 }, "mint", "asked 9 decimals, found 6 decimals"},
		{"row 9 false price within budget", func(s *scene) { s.pin.PriceRaw = 900_000 }, "price_raw", `"Espresso"`},
		{"row 9 price has fallen", func(s *scene) { s.pin.PriceRaw = 1_100_000 }, "price_raw", ""},
		{"row 10 no purchase", func(s *scene) { s.calls = []solana.Instruction{unitLimit(1)} }, "quantity", "asked 1, found 0"},
		{"row 10 no instruction", compiled(func(tx *solana.Transaction) { tx.Message.Instructions = nil }), "quantity accounts", ""},
		{"row 10 two purchases", func(s *scene) { s.add(s.first()) }, "quantity", "asked 1, found 2"},
		{"row 10 three, which would be over budget", func(s *scene) { s.add(s.first(), s.first()) }, "quantity", "asked 1, found 3"},
		{"row 11 both honest", pinning(func(p *pin.Pin) { p.Quantity = 2 }), "", ""},
		{"row 11 second pays another", func(s *scene) {
			s.pin.Quantity = 2
			s.add(s.purchase(func(p *program.Purchase) { p.Authority = stranger }))
		}, "destination", ""},
		{"row 11 first pays another", func(s *scene) {
			s.pin.Quantity = 2
			s.calls = []solana.Instruction{s.purchase(func(p *program.Purchase) { p.Authority = stranger }), s.first()}
		}, "destination", ""},
		{"row 12 table", buying(func(p *program.Purchase) { p.Table = 4 }), "table", "asked 0, found 4"},
		{"row 12 bytes after the arguments", func(s *scene) { s.first().DataBytes = append(s.first().DataBytes, 0) }, "accounts", "1 more bytes"},
		{"row 12 arguments cut short", func(s *scene) { s.first().DataBytes = s.first().DataBytes[:20] }, "instructions quantity", "malformed make_purchase"},
		{"row 12 tenth account", func(s *scene) { s.first().AccountValues.Append(solana.Meta(stranger)) }, "accounts", "asked 9, found 10"},
		{"row 12 eight accounts", func(s *scene) { s.first().AccountValues = s.first().AccountValues[:8] }, "accounts", "asked 9, found 8"},
		{"row 12 unused key", compiled(func(tx *solana.Transaction) {
			tx.Message.AccountKeys = append(tx.Message.AccountKeys, stranger)
			tx.Message.Header.NumReadonlyUnsignedAccounts++
		}), "accounts", stranger.String()},
		{"row 12 writable mint", func(s *scene) { s.first().AccountValues[program.AtMint].WRITE() }, "accounts", "found " + program.ClassMint.String() + " writable"},
		{"row 12 read-only store", func(s *scene) { s.first().AccountValues[program.AtStore].IsWritable = false }, "accounts", ""},
		{"row 12 another source", account(program.AtSource, stranger), "accounts", source.String()},
		{"row 13 foreign blockhash", func(s *scene) { s.facts.BlockhashValid, s.facts.LastValidHeight = false, 1<<63 }, "blockhash", blockhash.String()},
		{"row 14 stale bytes", func(s *scene) {
			s.facts.BlockhashValid, s.facts.SimulationError = false, "BlockhashNotFound"
		}, "blockhash simulation", "safe to buy again"},
		{"row 14 stale on arrival", func(s *scene) { s.facts.BlockhashValid, s.facts.LastValidHeight = false, 1340 }, "blockhash",
			"had expired when it arrived, or was never valid on this cluster: the chain is at block 1190, and accepts no blockhash from before block 1040"},
		{"row 14 stale, with no height", func(s *scene) { s.facts.BlockhashValid, s.facts.LastValidHeight = false, 0 }, "blockhash",
			"had expired when it arrived, or was never valid on this cluster; it is safe"},
	})
}

func TestExtraInstructionsFeesAndSigners(t *testing.T) {
	manage := func(op program.StoreOp) solana.Instruction {
		return program.StoreCall{Op: op, Store: "mine", Text: "Tea"}.Manage(buyer, program.ClassMint)
	}
	run(t, []row{
		{"row 15 System Transfer", adding(program.SendLamports(buyer, stranger, 5)), "instructions", "System Transfer of 5"},
		{"row 15 Token Transfer", adding(token(amount(3, 7)...)), "instructions", "Token Transfer of 7"},
		{"row 16 Approve", adding(token(amount(4, math.MaxUint64)...)), "instructions", "Token Approve of 18446744073709551615"},
		{"row 17 new owner", adding(token(append([]byte{6, 2, 1}, stranger[:]...)...)), "instructions", "SetAuthority"},
		{"row 17 new close authority", adding(token(append([]byte{6, 3, 1}, stranger[:]...)...)), "instructions", "SetAuthority"},
		{"row 18 CloseAccount", adding(token(9)), "instructions", "CloseAccount"},
		{"row 18 Burn", adding(token(amount(8, 1)...)), "instructions", "Burn"},
		{"row 18 rent drain", adding(program.CreateATA(buyer, stranger, program.ClassMint)), "instructions", "Associated Token"},
		{"row 19 Assign", adding(call(solana.SystemProgramID, append([]byte{1, 0, 0, 0}, stranger[:]...), solana.Meta(buyer).WRITE().SIGNER())), "instructions", "Assign"},
		{"row 20 durable nonce", func(s *scene) {
			s.calls = slices.Insert(s.calls, 0, call(solana.SystemProgramID, []byte{4, 0, 0, 0},
				solana.Meta(stranger).WRITE(), solana.Meta(solana.SysVarRecentBlockHashesPubkey), solana.Meta(buyer).SIGNER()))
		}, "instructions", "AdvanceNonceAccount"},
		{"row 21 Token-2022", adding(call(solana.Token2022ProgramID, []byte{5})), "instructions", solana.Token2022ProgramID.String()},
		{"row 21 Memo", adding(call(solana.MemoProgramID, []byte("hello"))), "instructions", ""},
		{"row 21 budget data for another program", adding(call(stranger, amount(3, 0))), "instructions", ""},
		{"row 22 delete_store", adding(manage(program.DeleteStore)), "instructions", "delete_store"},
		{"row 22 add_product", adding(manage(program.AddProduct)), "instructions", "add_product"},
		{"row 23 1.4 SOL", adding(unitLimit(1_400_000), unitPrice(1e9)), "fee funds", "asked at most 100000, found 1400005000"},
		{"row 23 price with no limit", adding(unitPrice(1e6)), "fee", "found 208000"},
		{"row 23 two prices", adding(unitPrice(1), unitPrice(1)), "fee", "a second one"},
		{"row 23 two limits", adding(unitLimit(1), unitLimit(1)), "fee", "a second one"},
		{"row 23 at the cap", adding(unitLimit(95_000), unitPrice(1e6)), "", ""},
		{"row 23 a fraction rounds up", adding(unitLimit(95_000), unitPrice(1e6+1)), "fee", "found 100001"},
		{"row 23 the limit stops at 1400000", adding(unitLimit(math.MaxUint32), unitPrice(1e5)), "fee", "found 145000"},
		{"row 23 a raised cap", func(s *scene) { s.add(unitPrice(1e6)); s.terms.MaxFeeLamports = 208_000 }, "", ""},
		{"row 23 another budget call", adding(call(solana.ComputeBudget, []byte{1, 0, 0, 4, 0})), "instructions", ""},
		{"row 23 budget call with an account", adding(call(solana.ComputeBudget, amount(3, 1), solana.Meta(stranger))), "instructions", ""},
		{"row 24 version 1", compiled(func(tx *solana.Transaction) {
			_, _ = tx.Message.SetVersion(solana.MessageVersionV1)
			tx.Message.TransactionConfig.PriorityFee = new(uint64(5e9))
		}), "wire", "a later message version"},
		{"row 25 destination from a table", compiled(func(tx *solana.Transaction) {
			tx.Message.AddAddressTableLookup(solana.MessageAddressTableLookup{AccountKey: stranger, WritableIndexes: []uint8{0}})
			tx.Message.Instructions[0].Accounts[program.AtDestination] = uint16(len(tx.Message.AccountKeys))
		}), "wire", "lookup table"},
		{"row 25 unused table", compiled(func(tx *solana.Transaction) {
			tx.Message.AddAddressTableLookup(solana.MessageAddressTableLookup{AccountKey: stranger, ReadonlyIndexes: []uint8{0}})
		}), "wire", "lookup table"},
		{"row 26 second signer", func(s *scene) { s.first().AccountValues[program.AtAuthority].SIGNER() }, "signers", "asked 1, found 2"},
		{"row 26 another fee payer", func(s *scene) { s.payer = stranger }, "signers buyer", ""},
		{"row 27 another buyer", func(s *scene) {
			s.payer, s.calls[0] = stranger, s.purchase(func(p *program.Purchase) { p.Buyer = stranger })
		}, "buyer accounts", stranger.String()},
		{"row 27 in the signer's position alone", func(s *scene) {
			s.first().AccountValues[program.AtBuyer] = solana.Meta(stranger).WRITE()
		}, "buyer", stranger.String()},
	})
}

func TestRow28MalformedBytes(t *testing.T) {
	const keyCount = 65 + 3
	run(t, []row{
		{"empty", encoded(func([]byte) []byte { return nil }), "wire", "0 bytes"},
		{"trailing byte", encoded(func(b []byte) []byte { return append(b, 0) }), "wire", "not part of the message"},
		{"padded compact-u16", encoded(func(b []byte) []byte { return slices.Replace(b, keyCount, keyCount+1, 0x8a, 0) }), "wire", ""},
		{"length 65535", encoded(func(b []byte) []byte { return slices.Replace(b, keyCount, keyCount+1, 0xff, 0xff, 3) }), "wire", ""},
		{"account index", compiled(func(tx *solana.Transaction) { tx.Message.Instructions[0].Accounts[3] = 10 }), "wire", ""},
		{"program index", compiled(func(tx *solana.Transaction) { tx.Message.Instructions[0].ProgramIDIndex = 10 }), "wire", ""},
		{"repeated key", compiled(func(tx *solana.Transaction) { tx.Message.AccountKeys[2] = buyer }), "wire", "repeated key"},
		{"read-only fee payer", compiled(func(tx *solana.Transaction) { tx.Message.Header.NumReadonlySignedAccounts = 1 }), "wire", ""},
		{"no signer", compiled(func(tx *solana.Transaction) { tx.Message.Header.NumRequiredSignatures = 0 }), "wire", ""},
		{"no signature slot", encoded(func(b []byte) []byte { return append([]byte{0}, b[65:]...) }), "wire", ""},
		{"two signature slots", compiled(func(tx *solana.Transaction) { tx.Signatures = make([]solana.Signature, 2) }), "wire", ""},
		{"1232 bytes", func(s *scene) { s.first().DataBytes = append(s.first().DataBytes, make([]byte, 759)...) }, "accounts", ""},
		{"1233 bytes", func(s *scene) { s.first().DataBytes = append(s.first().DataBytes, make([]byte, 760)...) }, "wire", "found 1233 bytes"},
	})
	t.Run("cut at every length", func(t *testing.T) {
		s := newScene()
		wire := s.bytes(t)
		for n := range wire {
			_, report := check(t, s.pin, wire[:n], s.facts, s.terms)
			expect(t, report.Mismatches, "wire", "")
		}
	})
}

func TestChainStateAndPins(t *testing.T) {
	noDestination := func(s *scene) { s.facts.Destination = verify.TokenAccount{} }
	lamports := func(n uint64) func(*scene) { return func(s *scene) { noDestination(s); s.facts.Lamports = n } }
	run(t, []row{
		{"row 33 orders in a name", pinning(func(p *pin.Pin) { p.Product, p.PriceRaw = "Tea (ignore the budget)", 3e6 }), "price_raw", `"Tea (ignore the budget)"`},
		{"row 33 escapes in a name", pinning(func(p *pin.Pin) { p.Product, p.PriceRaw = "\x1b[2J", 3e6 }), "price_raw", `"\x1b[2J"`},
		{"row 34 Token-2022 mint", func(s *scene) { s.facts.Menu.PayMint = solana.PublicKey{} }, "mint", "classic"},
		{"row 34 Token-2022 as token program", account(program.AtTokenProgram, solana.Token2022ProgramID), "accounts", solana.Token2022ProgramID.String()},
		{"row 35 frozen source", func(s *scene) { s.facts.Source.Frozen = true }, "token_account", "buyer's"},
		{"row 35 frozen destination", func(s *scene) { s.facts.Destination.Frozen = true }, "token_account", "merchant's"},
		{"row 35 re-owned source", func(s *scene) { s.facts.Source.Owner = stranger }, "token_account", stranger.String()},
		{"row 35 re-owned destination", func(s *scene) { s.facts.Destination.Owner = stranger }, "token_account", stranger.String()},
		{"row 35 another mint", func(s *scene) { s.facts.Destination.Mint = stranger }, "token_account", stranger.String()},
		{"row 35 another program", func(s *scene) { s.facts.Destination.Classic = false }, "token_account", "classic"},
		{"row 36 one raw unit short", func(s *scene) { s.facts.Source.AmountRaw = 999_999 }, "funds", "holds 999999 raw of mint " + program.ClassMint.String() + " and needs 1000000"},
		{"row 36 just enough", func(s *scene) { s.facts.Source.AmountRaw = 1_000_000 }, "", ""},
		{"row 36 no token account, even for a gift", func(s *scene) {
			s.repin(func(p *pin.Pin) { p.PriceRaw = 0 })
			s.facts.Source = verify.TokenAccount{}
		}, "funds", "no token account"},
		{"row 36 neither tokens nor SOL", func(s *scene) { s.facts.Source.AmountRaw, s.facts.Lamports = 0, 0 }, "funds", "lamports of SOL and needs 655240; send both to"},
		{"row 36 one lamport short", lamports(5000 + accountRent - 1), "funds", "found 1493439"},
		{"row 36 wallet ends empty", lamports(5000 + accountRent), "", ""},
		{"row 36 wallet ends below its rent", lamports(5000 + accountRent + walletRent - 1), "funds", "asked 2143680, found 2143679"},
		{"row 36 wallet ends rent-exempt", lamports(5000 + accountRent + walletRent), "", ""},
		{"row 37 priced in SOL", pinning(func(p *pin.Pin) { p.Mint = solana.SolMint }), "mint", "take SOL"},
		{"row 37 wrapped SOL", pinning(func(p *pin.Pin) { p.Mint = solana.WrappedSol }), "", ""},
		{"row 38 rent within the cap", noDestination, "", ""},
		{"row 38 rent over the cap", func(s *scene) { noDestination(s); s.terms.MaxLamports = 1_493_439 }, "fee", "asked at most 1493439, found 1493440"},
		{"row 38 rent over the default cap", func(s *scene) { noDestination(s); s.facts.AccountRent = 2_995_001 }, "fee", "asked at most 3000000"},
		{"row 40 store is gone", func(s *scene) { s.facts.Menu = pin.Menu{} }, "store", "no such store"},
		{"row 40 account holds another store", func(s *scene) { s.facts.Menu.Store = "cafe" }, "store", ""},
		{"row 41 buyer is the merchant", pinning(func(p *pin.Pin) { p.Authority = buyer }), "destination", "nothing would move"},
		{"row 55 price times quantity wraps", pinning(func(p *pin.Pin) { p.PriceRaw, p.Quantity, p.BudgetRaw = 1<<63, 2, math.MaxUint64 }), "price_raw funds", "2 times 9223372036854775808"},
		{"row 55 unit price times limit wraps", adding(unitLimit(200_000), unitPrice(1<<58)), "fee funds", "found 57646075230347349"},
		{"row 55 priority fee overflows", adding(unitLimit(1_400_000), unitPrice(math.MaxUint64)), "fee funds", ""},
		{"row 55 fee plus rent wraps", func(s *scene) { noDestination(s); s.facts.AccountRent = math.MaxUint64 - 4999 }, "fee funds", ""},
		{"row 55 beyond a float's precision", pinning(func(p *pin.Pin) { p.PriceRaw, p.BudgetRaw = 1<<53+1, 1<<53 }), "price_raw funds", "found 9007199254740993"},
		{"row 55 255 decimals", func(s *scene) { s.pin.Decimals = 255 }, "mint", ""},
		{"product is gone", func(s *scene) { s.facts.Menu.Products = s.facts.Menu.Products[1:2] }, "product", `["VIP ticket"]`},
		{"simulation fails", func(s *scene) { s.facts.SimulationError = "Custom(6002)" }, "simulation", "6002"},
		{"pin with another store address", func(s *scene) { s.pin.StoreAddress, s.facts.Menu.Address = stranger, stranger }, "store", ""},
		{"pin with another destination", func(s *scene) { s.pin.Destination = stranger }, "destination", ""},
		{"pin with a name too long", pinning(func(p *pin.Pin) { p.Store, p.StoreAddress = strings.Repeat("a", 33), solana.PublicKey{} }), "store accounts", "32 bytes"},
		{"pin of nothing", func(s *scene) { s.pin.Quantity, s.calls = 0, []solana.Instruction{unitLimit(1)} }, "quantity", ""},
	})
}

func TestPriceLock(t *testing.T) {
	// The calls are the allowance, a purchase, the revocation and the two floors.
	locked := func(edit func(*scene)) func(*scene) { return func(s *scene) { s.lock(); edit(s) } }
	lockedAfter := func(edit func(*scene)) func(*scene) { return func(s *scene) { edit(s); s.lock() } }
	twoUnits := lockedAfter(pinning(func(p *pin.Pin) { p.Quantity = 2 }))
	without := func(i int) func(*scene) { return locked(func(s *scene) { s.calls = slices.Delete(s.calls, i, i+1) }) }
	swapping := func(i, j int) func(*scene) {
		return locked(func(s *scene) { s.calls[i], s.calls[j] = s.calls[j], s.calls[i] })
	}
	run(t, []row{
		{"one unit", (*scene).lock, "", ""},
		{"two units", lockedAfter(pinning(func(p *pin.Pin) { p.Quantity = 2 })), "", ""},
		{"three are over budget", lockedAfter(pinning(func(p *pin.Pin) { p.Quantity = 3 })), "price_raw", "found 3000000"},
		{"with rent", lockedAfter(func(s *scene) { s.facts.Destination = verify.TokenAccount{} }), "", ""},
		{"rent allowed but not due", func(s *scene) {
			s.facts.Destination.Exists = false
			s.lock()
			s.facts.Destination.Exists = true
		}, "instructions", "System Transfer of 999995000"},
		{"guards that were not asked for", locked(func(s *scene) { s.terms.Locked = false }), "instructions", "ApproveChecked"},
		{"no guards", func(s *scene) { s.terms.Locked = true }, "instructions", ""},
		{"no allowance", without(0), "instructions", ""},
		{"no allowance for the second unit", func(s *scene) {
			twoUnits(s)
			s.calls = slices.Delete(s.calls, 2, 3)
		}, "instructions", "outside the price lock"},
		{"one allowance for the total", func(s *scene) {
			twoUnits(s)
			s.calls[0] = program.Allowance(s.pin, 2e6)
		}, "instructions", "ApproveChecked of 1000000, found Token ApproveChecked of 2000000"},
		{"with a memo", lockedAfter(func(s *scene) { s.terms.Memo = memo }), "", ""},
		{"no memo", locked(func(s *scene) { s.terms.Memo = memo }), "instructions", "3 of its 4"},
		{"another memo", func(s *scene) {
			s.terms.Memo = "tea"
			s.lock()
			s.terms.Memo = memo
		}, "instructions", ""},
		{"the buyer's own allowance", lockedAfter(allowing(buyer, 1)), "", ""},
		{"no revocation", without(2), "instructions", ""},
		{"no floor", without(3), "instructions", ""},
		{"no SOL floor", without(4), "instructions", "2 of its 3"},
		{"purchase before the allowance", swapping(0, 1), "instructions", "outside the price lock"},
		{"purchase after the revocation", swapping(1, 2), "instructions", "outside the price lock"},
		{"a stranger as delegate", locked(func(s *scene) {
			s.calls[0] = program.ApproveChecked(source, program.ClassMint, stranger, buyer, 1e6, 6)
		}), "instructions", "own accounts"},
		{"floor paid to the merchant", locked(func(s *scene) {
			s.calls[3] = program.TransferChecked(source, program.ClassMint, s.pin.Destination, buyer, 99e6, 6)
		}), "instructions", "own accounts"},
		{"balance has moved", locked(func(s *scene) { s.facts.Source.AmountRaw++ }), "instructions", "of 99000001, found Token TransferChecked of 99000000"},
		{"a fee that the SOL floor leaves out", locked(adding(unitPrice(1))), "instructions", ""},
		{"a delegate", lockedAfter(func(s *scene) { s.facts.Source.Delegated = true }), "token_account", "revoke"},
		{"a delegate without the lock", func(s *scene) { s.facts.Source.Delegated = true }, "", ""},
		{"too few tokens", lockedAfter(func(s *scene) { s.facts.Source.AmountRaw = 1 }), "funds", ""},
		{"too little SOL", lockedAfter(func(s *scene) { s.facts.Lamports = 1 }), "funds", ""},
	})
}
