package ledger

import (
	"crypto/sha256"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
)

// A run is one transaction at work on copies of its accounts. Programs replace
// an account's Data and never write into it, so a copy of an Account is a snapshot.
type run struct {
	Result
	state    *state
	message  *solana.Message
	digest   string
	accounts []*loaded
	limit    uint64
	now      time.Time
	previous solana.PublicKey // the program of the message's latest finished instruction
}

// execute runs a transaction against s without changing it. Fee is zero in the
// result if no block would include the transaction.
func execute(s *state, tx *solana.Transaction) *run {
	r := &run{state: s, message: &tx.Message, now: s.time()}
	r.Signature, r.Slot = tx.Signatures[0], s.block().Slot
	if r.Err = r.admit(); r.Err != nil {
		return r
	}
	paid := make([]Account, len(r.accounts))
	for i, a := range r.accounts {
		paid[i] = a.Account
	}
	if r.Err = r.instructions(paid); r.Err != nil {
		for i, a := range r.accounts {
			a.Account = paid[i]
		}
		r.burnNonce()
	}
	for _, a := range r.accounts {
		if !a.Exists() {
			a.Account = Account{}
		}
		r.Changes = append(r.Changes, Change{
			Address: a.address,
			Before:  holding(a.before, s.account), After: holding(a.Account, r.read),
		})
	}
	return r
}

// admit makes the checks that cost a transaction nothing, then takes its fee.
func (r *run) admit() (failure *Failure) {
	if r.accounts, failure = r.state.accountsOf(r.message); failure != nil {
		return failure
	}
	b, failure := budgetOf(r.message)
	if failure != nil {
		return failure
	}
	if !r.state.recent(r.message.RecentBlockhash) && r.durableNonce() == nil {
		return &Failure{Reason: BlockhashNotFound}
	}
	// The message identifies a transaction, so an unsigned copy is a repeat too.
	encoded, _ := r.message.MarshalBinary() // it was decoded, so it encodes
	digest := sha256.Sum256(encoded)
	r.digest = string(digest[:])
	var ran uint64
	if r.state.load(messageKey+r.digest, &ran) && ran <= r.state.height {
		return &Failure{Reason: AlreadyProcessed}
	}
	if failure := chargeFee(r.accounts[0], b.fee); failure != nil {
		return failure
	}
	r.Fee, r.limit = b.fee, b.units
	return nil
}

func (r *run) instructions(paid []Account) *Failure {
	for _, in := range r.message.Instructions {
		if program := r.accounts[in.ProgramIDIndex]; !program.Exists() {
			return &Failure{Reason: ProgramAccountNotFound}
		} else if !program.Executable {
			return &Failure{Reason: InvalidProgramForExecution}
		}
	}
	for i, in := range r.message.Instructions {
		if err := r.callOf(in).process(); err != nil {
			return instructionFailure(i, err)
		}
		r.previous = r.accounts[in.ProgramIDIndex].address
	}
	for i, a := range r.accounts {
		if !rentAllows(paid[i], a.Account) {
			return &Failure{Reason: InsufficientFundsForRent, Index: i}
		}
	}
	return nil
}

func (r *run) callOf(in solana.CompiledInstruction) *call {
	c := &call{run: r, program: r.accounts[in.ProgramIDIndex].address, data: in.Data, depth: 1}
	for _, index := range in.Accounts {
		c.accounts = append(c.accounts, r.accounts[index])
	}
	return c
}

// read returns any account as the transaction leaves it.
func (r *run) read(address solana.PublicKey) Account {
	if a := find(r.accounts, address); a != nil {
		return a.Account
	}
	return r.state.account(address)
}

func find(accounts []*loaded, address solana.PublicKey) *loaded {
	if i := slices.IndexFunc(accounts, func(a *loaded) bool { return a.address == address }); i >= 0 {
		return accounts[i]
	}
	return nil
}

func holding(a Account, read func(solana.PublicKey) Account) Holding {
	h := Holding{Lamports: a.Lamports}
	if token, _, ok := program.DecodeAnyTokenAccount(a.Owner, a.Data); ok {
		mint, _, _ := program.DecodeAnyMint(a.Owner, read(token.Mint).Data)
		h.Token = &Tokens{Mint: token.Mint, Owner: token.Owner, Amount: token.Amount, Decimals: mint.Decimals}
		h.Token.Token2022 = a.Owner == solana.Token2022ProgramID
	}
	return h
}
