package ledger

import (
	"slices"

	"github.com/gagliardetto/solana-go"
)

// A Result is what running a transaction does, or would do.
type Result struct {
	Signature solana.Signature
	Slot      uint64   // of the block that it landed in, or was tried against
	Err       *Failure // nil if it ran cleanly
	Logs      []string
	Fee       uint64 // 0 if no block would include it
	Units     uint64
	Changes   []Change // one for each account of the message, in order
}

// A Change is one account's balances before and after a transaction.
type Change struct {
	Address       solana.PublicKey
	Before, After Holding
}

// A Holding is an account's lamports and, for a token account, its tokens.
type Holding struct {
	Lamports uint64
	Token    *Tokens `json:",omitempty"`
}

// Tokens is the content of a token account.
type Tokens struct {
	Mint, Owner solana.PublicKey
	Amount      uint64
	Decimals    uint8
	Token2022   bool `json:",omitempty"`
}

// SimulateOptions are those of a node's simulateTransaction.
type SimulateOptions struct {
	Commitment       Commitment
	VerifySignatures bool
	ReplaceBlockhash bool
	Accounts         []solana.PublicKey // to read after the run
}

// A Simulation is a Result that changed nothing.
type Simulation struct {
	Result
	Block    Block     // that it was tried against
	Accounts []Account // as asked for; all zero after a failure
}

// Simulate runs a transaction and discards its effects. A transaction that
// fails is no error: see Result.Err. Bytes that are not one give ErrMalformed.
func (l *Ledger) Simulate(raw []byte, o SimulateOptions) (Simulation, error) {
	tx, err := parse(raw)
	if err != nil {
		return Simulation{}, err
	}
	sim := Simulation{Accounts: make([]Account, len(o.Accounts))}
	forged := o.VerifySignatures && tx.VerifySignatures() != nil
	err = l.view(o.Commitment, func(s *state) error {
		sim.Block = s.block()
		if forged {
			sim.Err = &Failure{Reason: SignatureFailure}
			return nil
		}
		if o.ReplaceBlockhash {
			tx.Message.RecentBlockhash = sim.Block.Hash
		}
		r := execute(s, tx)
		sim.Result = r.Result
		if r.Err == nil {
			for i, address := range o.Accounts {
				sim.Accounts[i] = r.read(address)
			}
		}
		return nil
	})
	return sim, err
}

// SendOptions are those of a node's sendTransaction.
type SendOptions struct {
	SkipPreflight bool       // let a failing transaction land and pay its fee
	Commitment    Commitment // of the preflight
}

// Send lands a signed transaction in a new block. If it does not land, the
// error is ErrMalformed or the *Failure that is also in Result.Err. With
// SkipPreflight a transaction can land and fail: then only Result.Err is set.
func (l *Ledger) Send(raw []byte, o SendOptions) (Result, error) {
	tx, err := parse(raw)
	if err != nil {
		return Result{}, err
	}
	result := Result{Signature: tx.Signatures[0]}
	if tx.VerifySignatures() != nil {
		result.Err = &Failure{Reason: SignatureFailure}
		return result, result.Err
	}
	err = l.update(func(s *state) error {
		r := execute(s.at(o.Commitment), tx)
		if r.Err != nil && !o.SkipPreflight {
			result = r.Result
			return r.Err
		}
		if s.lag > 0 {
			r = execute(s.at(Confirmed), tx)
		}
		result = r.Result
		if r.Fee == 0 {
			return r.Err
		}
		result = r.commit(raw)
		return nil
	})
	return result, err
}

// commit seals a block that holds the transaction.
func (r *run) commit(raw []byte) Result {
	s := r.state
	s.head.Landed++
	s.seal(1)
	for _, a := range r.accounts {
		if !a.equal(a.before) {
			s.write(a.address, a.Account)
		}
	}
	r.Slot = s.block().Slot
	s.save(messageKey+r.digest, s.height)
	s.record(landedKey, Landed{Result: r.Result, Bytes: raw, Time: r.now})
	return r.Result
}

// Submit signs instructions with the latest blockhash and sends them, with a
// preflight. The first key pays the fee.
func (l *Ledger) Submit(keys []solana.PrivateKey, instructions ...solana.Instruction) (Result, error) {
	return l.SubmitWith(SendOptions{}, keys, instructions...)
}

// SubmitWith is Submit with another preflight, or none.
func (l *Ledger) SubmitWith(o SendOptions, keys []solana.PrivateKey, instructions ...solana.Instruction) (Result, error) {
	blockhash, err := l.LatestBlockhash()
	if err != nil {
		return Result{}, err
	}
	raw, err := Sign(blockhash, keys, instructions...)
	if err != nil {
		return Result{}, err
	}
	return l.Send(raw, o)
}

// Sign builds a signed legacy transaction whose fee the first key pays.
func Sign(blockhash solana.Hash, keys []solana.PrivateKey, instructions ...solana.Instruction) ([]byte, error) {
	tx, err := solana.NewTransaction(instructions, blockhash, solana.TransactionPayer(keys[0].PublicKey()))
	if err != nil {
		return nil, err
	}
	if _, err := tx.Sign(func(signer solana.PublicKey) *solana.PrivateKey {
		if i := slices.IndexFunc(keys, func(k solana.PrivateKey) bool { return k.PublicKey() == signer }); i >= 0 {
			return &keys[i]
		}
		return nil
	}); err != nil {
		return nil, err
	}
	return tx.MarshalBinary()
}
