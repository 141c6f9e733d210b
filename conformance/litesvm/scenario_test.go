//go:build conformance

package litesvm

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"

	"github.com/gagliardetto/solana-go"
	budget "github.com/gagliardetto/solana-go/programs/compute-budget"
	"github.com/gagliardetto/solana-go/programs/system"
	"github.com/gagliardetto/solana-go/programs/token"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
)

const (
	price     = 1_000_000
	nonceSize = 80
)

var le = binary.LittleEndian

// charge stands in for a purchase: it is the transfer that let_me_buy makes.
func charge(raw uint64) solana.Instruction {
	return program.TransferChecked(source, mint, till, buyer, raw, decimals)
}

// locked wraps instructions in the product's own price lock, for one unit at price.
func locked(allowedRent uint64, instructions ...solana.Instruction) []solana.Instruction {
	p := pinOf(1)
	held := program.LockBalances{TokenRaw: startTokens, Lamports: startLamports, RentLamports: allowedRent}
	return slices.Concat([]solana.Instruction{program.Allowance(p, price)}, instructions, program.NewLock(p, held, "").Instructions(p))
}

func runAll(t *testing.T, scenarios map[string]func(*pair)) {
	runtime := startBridge(t)
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) { scenario(newPair(t, runtime)) })
	}
}

func TestPriceLock(t *testing.T) {
	rent := ledger.Rent(program.TokenAccountSize)
	runAll(t, map[string]func(*pair){
		"the price":         func(p *pair) { p.expect("", buyer, locked(0, charge(price))...) },
		"less":              func(p *pair) { p.expect("", buyer, locked(0, charge(price-1))...) },
		"nothing":           func(p *pair) { p.expect("", buyer, locked(0, charge(0))...) },
		"in two parts":      func(p *pair) { p.expect("", buyer, locked(0, charge(price/2), charge(price/2))...) },
		"one unit more":     func(p *pair) { p.expect(custom(1, 1), buyer, locked(0, charge(price+1))...) },
		"the whole balance": func(p *pair) { p.expect(custom(1, 1), buyer, locked(0, charge(startTokens))...) },
		"charged twice, which only the floor stops": func(p *pair) {
			p.expect(custom(4, 1), buyer, locked(0, charge(price), charge(price))...)
		},
		"after a deposit, which only the allowance stops": func(p *pair) {
			p.expect("", issuer, program.MintTo(mint, source, issuer, 5*price))
			p.expect(custom(1, 1), buyer, locked(0, charge(6*price))...)
		},
		"rent that was allowed": func(p *pair) {
			p.expect("", buyer, locked(rent, program.CreateATA(buyer, stranger, mint), charge(price))...)
		},
		"rent that was not": func(p *pair) {
			p.expect(custom(5, 1), buyer, locked(rent-1, program.CreateATA(buyer, stranger, mint), charge(price))...)
		},
		"a second purchase from the same read": func(p *pair) {
			p.expect("", buyer, locked(0, charge(price))...)
			p.expire()
			p.expect(custom(3, 1), buyer, locked(0, charge(price))...)
		},
	})
}

func TestSetUp(t *testing.T) {
	own := named("own mint")
	create := func(lamports uint64) []solana.Instruction {
		return []solana.Instruction{
			program.CreateAccount(merchant, own, solana.TokenProgramID, lamports, program.MintSize),
			program.InitializeMint(own, merchant, decimals),
			program.CreateATA(merchant, buyer, own),
			program.MintTo(own, program.ATA(buyer, own), merchant, startTokens),
		}
	}
	runAll(t, map[string]func(*pair){
		"a token of one's own, twice": func(p *pair) {
			p.expect("", merchant, create(ledger.Rent(program.MintSize))...)
			p.expire()
			p.expect(custom(0, 0), merchant, create(ledger.Rent(program.MintSize))...)
			p.expect("", merchant, program.CreateATA(merchant, buyer, own))
		},
		"a mint one lamport short of rent": func(p *pair) {
			p.expect(custom(1, 0), merchant, create(ledger.Rent(program.MintSize)-1)...)
		},
		"a token account whose address was funded first": func(p *pair) {
			p.expect("", stranger, program.SendLamports(stranger, program.ATA(stranger, mint), ledger.Rent(0)))
			p.expect("", buyer, program.CreateATA(buyer, stranger, mint))
		},
		"SOL for a new wallet": func(p *pair) {
			p.expect("InsufficientFundsForRent { account_index: 1 }", merchant, program.SendLamports(merchant, own, ledger.Rent(0)-1))
			p.expect("", merchant, program.SendLamports(merchant, own, ledger.Rent(0)))
		},
	})
}

// These are the extras of threats 15 to 25. The chain runs them, so only the buyer can refuse them.
func TestHostileExtras(t *testing.T) {
	other, nonce := program.ATA(buyer, otherMint), named("nonce")
	with := func(want string, extras ...solana.Instruction) func(*pair) {
		return func(p *pair) { p.expect(want, buyer, append([]solana.Instruction{charge(price)}, extras...)...) }
	}
	limit, unitPrice := budget.NewSetComputeUnitLimitInstruction(1_400_000).Build(), budget.NewSetComputeUnitPriceInstruction(1e9).Build()
	runAll(t, map[string]func(*pair){
		"15 SOL transfer": with("", program.SendLamports(buyer, stranger, 1e9)),
		"15 token transfer": with("", program.CreateATA(buyer, stranger, otherMint),
			token.NewTransferInstruction(startTokens, other, program.ATA(stranger, otherMint), buyer, nil).Build()),
		"16 approve, then spend": func(p *pair) {
			with("", token.NewApproveInstruction(math.MaxUint64, source, stranger, buyer, nil).Build())(p)
			p.expect("", stranger, program.TransferChecked(source, mint, till, stranger, startTokens-price, decimals))
		},
		"17 new owner": func(p *pair) {
			with("", token.NewSetAuthorityInstruction(token.AuthorityAccountOwner, stranger, source, buyer, nil).Build())(p)
			p.expect(custom(0, 4), buyer, charge(1))
		},
		"17 close authority": with("", token.NewSetAuthorityInstruction(token.AuthorityCloseAccount, stranger, source, buyer, nil).Build()),
		"18 burn and close": with("", token.NewBurnInstruction(startTokens, other, otherMint, buyer, nil).Build(),
			token.NewCloseAccountInstruction(other, stranger, buyer, nil).Build()),
		"18 rent drain": with("", program.CreateATA(buyer, stranger, mint)),
		"19 assign": func(p *pair) {
			with("", system.NewAssignInstruction(stranger, buyer).Build())(p)
			p.expect("InvalidAccountForFee", buyer, charge(1))
		},
		"20 making a nonce": func(p *pair) {
			p.expect("", stranger, program.CreateAccount(stranger, nonce, solana.SystemProgramID, ledger.Rent(nonceSize), nonceSize),
				system.NewInitializeNonceAccountInstruction(buyer, nonce, solana.SysVarRecentBlockHashesPubkey, solana.SysVarRentPubkey).Build())
		},
		"20 durable nonce": func(p *pair) {
			value := solana.Hash{20}
			p.setData(nonce, solana.SystemProgramID, le.AppendUint64(slices.Concat([]byte{1, 0, 0, 0, 1, 0, 0, 0}, buyer[:], value[:]), program.SignatureFee))
			p.blockhash = value
			advance := system.NewAdvanceNonceAccountInstruction(nonce, solana.SysVarRecentBlockHashesPubkey, buyer).Build()
			first, second := p.sign(buyer, []solana.Instruction{advance, charge(price)}), p.sign(buyer, []solana.Instruction{advance, charge(1)})
			p.expire()
			p.expectOf("", first)
			p.expire()
			p.expectOf("BlockhashNotFound", second)
		},
		"21 memo":               with("", solana.NewInstruction(solana.MemoProgramID, nil, []byte("thanks"))),
		"23 priority fee":       with("", limit, unitPrice),
		"23 price and no limit": with("", unitPrice),
		"23 two prices":         with("DuplicateInstruction(2)", unitPrice, unitPrice),
		"23 a failure pays too": with(custom(3, 1), limit, unitPrice, charge(startTokens)),
		"25 lookup table": func(p *pair) {
			table := named("table")
			header := make([]byte, 56)
			le.PutUint32(header, 1)                  // initialised
			le.PutUint64(header[4:], math.MaxUint64) // never deactivated
			header[20] = 2                           // both addresses are usable
			p.setData(table, solana.AddressLookupTableProgramID, slices.Concat(header, mint[:], till[:]))
			tables := solana.TransactionAddressTables(map[solana.PublicKey]solana.PublicKeySlice{table: {mint, till}})
			p.expectOf("", p.sign(buyer, []solana.Instruction{charge(price)}, tables))
		},
	})
}

func TestAdmission(t *testing.T) {
	purchase := []solana.Instruction{charge(price)}
	holding := func(lamports uint64, want string) func(*pair) {
		return func(p *pair) {
			p.set(buyer, ledger.Account{Lamports: lamports})
			p.expect(want, buyer, purchase...)
		}
	}
	runAll(t, map[string]func(*pair){
		"the same bytes twice": func(p *pair) {
			p.expect("", buyer, purchase...)
			p.expect("AlreadyProcessed", buyer, purchase...)
		},
		"the same failure twice": func(p *pair) {
			p.expect(custom(0, 1), buyer, charge(startTokens+1))
			p.expect("AlreadyProcessed", buyer, charge(startTokens+1))
		},
		"an expired blockhash": func(p *pair) {
			tx := p.sign(buyer, purchase)
			p.expire()
			p.expectOf("BlockhashNotFound", tx)
		},
		"a wrong signature": func(p *pair) {
			tx := p.sign(buyer, purchase)
			tx.Signatures[0][0] ^= 1
			p.expectOf("SignatureFailure", tx)
		},
		"version 0": func(p *pair) {
			p.expectOf("", p.sign(buyer, purchase, solana.TransactionMessageVersion(solana.MessageVersionV0)))
		},
		"a frozen account": func(p *pair) {
			p.expect("", issuer, token.NewFreezeAccountInstruction(till, mint, issuer, nil).Build())
			p.expect(custom(0, 17), buyer, purchase...)
		},
		"no wallet":             func(p *pair) { p.expect("AccountNotFound", named("nobody"), purchase...) },
		"short of the fee":      holding(program.SignatureFee-1, "InsufficientFundsForFee"),
		"exactly the fee":       holding(program.SignatureFee, ""),
		"short of fee and rent": holding(program.SignatureFee+ledger.Rent(0)-1, "InsufficientFundsForRent { account_index: 0 }"),
		"exactly fee and rent":  holding(program.SignatureFee+ledger.Rent(0), ""),
	})
}
