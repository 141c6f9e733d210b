package ledger

import (
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
)

// On a real chain every balance comes from a transaction, and a buyer relies on
// that to prove an expiry. So a setter that changes a balance also writes a
// funding: a signed transaction that is in the history, though it never ran.

// recordBalance writes the funding that takes a token account from one balance
// to another. An account's first is dated in the chain's first block, as if it
// had always been there. A later one seals a block, so that it is newer than
// every read of the old balance.
func (s *state) recordBalance(address solana.PublicKey, before, after Holding) {
	if before.Token != nil && *before.Token == *after.Token {
		return
	}
	height := s.head.First
	if len(s.mentions(address)) > 0 {
		s.seal(1)
		height = s.height
	}
	s.recordFunding(Change{Address: address, Before: before, After: after}, height, s.time())
}

func (s *state) recordFunding(change Change, height uint64, at time.Time) {
	issuer := KnownKey("faucet")
	raw, err := Sign(s.head.blockhash(height), []solana.PrivateKey{issuer}, fundingCalls(issuer.PublicKey(), change)...)
	var tx *solana.Transaction
	if err == nil {
		tx, err = parse(raw)
	}
	if err != nil {
		s.err = err
		return
	}
	result := Result{Signature: tx.Signatures[0], Slot: height + skippedSlots, Fee: program.SignatureFee}
	for _, address := range tx.Message.AccountKeys {
		if address == change.Address {
			result.Changes = append(result.Changes, change)
			continue
		}
		same := holding(s.account(address), s.account)
		result.Changes = append(result.Changes, Change{Address: address, Before: same, After: same})
	}
	result.Changes[0].Before.Lamports += result.Fee
	s.record(fundingKey, Landed{Result: result, Bytes: raw, Time: at})
}

// fundingCalls returns instructions with which a token's issuer would make a change.
func fundingCalls(issuer solana.PublicKey, change Change) (calls []solana.Instruction) {
	const mintTo, burn = 7, 8
	token, tokenProgram := *change.After.Token, solana.TokenProgramID
	if token.Token2022 {
		tokenProgram = solana.Token2022ProgramID
	}
	account, mint := solana.Meta(change.Address).WRITE(), solana.Meta(token.Mint).WRITE()
	var held uint64
	if change.Before.Token != nil {
		held = change.Before.Token.Amount
	} else {
		accounts := solana.AccountMetaSlice{
			solana.Meta(issuer).WRITE().SIGNER(), account, solana.Meta(token.Owner), mint,
			solana.Meta(solana.SystemProgramID), solana.Meta(tokenProgram),
		}
		calls = append(calls, solana.NewInstruction(solana.SPLAssociatedTokenAccountProgramID, accounts, nil))
	}
	accounts, data := solana.AccountMetaSlice{mint, account}, le.AppendUint64([]byte{mintTo}, token.Amount-held)
	if token.Amount < held {
		accounts, data = solana.AccountMetaSlice{account, mint}, le.AppendUint64([]byte{burn}, held-token.Amount)
	}
	return append(calls, solana.NewInstruction(tokenProgram, append(accounts, solana.Meta(issuer).SIGNER()), data))
}

// upgrade brings stored records of format 1 to the present one.
func (l *Ledger) upgrade() error {
	var found int
	err := l.view(Confirmed, func(s *state) error {
		found = s.head.Format
		return nil
	})
	if err != nil || found == format {
		return err
	}
	return l.update(func(s *state) error {
		if s.head.Format != format { // else another process was first
			s.addHistories()
			s.head.Format = format
			s.save(headKey, s.head)
		}
		return nil
	})
}

// addHistories indexes every transaction, and gives a funding to each token
// account that no transaction opened.
func (s *state) addHistories() {
	opening := map[solana.PublicKey]Holding{}
	for _, key := range s.table.keys(accountKey) {
		address := solana.PublicKey([]byte(key[len(accountKey):]))
		opening[address] = holding(s.account(address), s.account)
	}
	began := s.time()
	for _, tx := range slices.Backward(s.transactions()) {
		s.record(landedKey, tx)
		for _, change := range tx.Changes {
			opening[change.Address] = change.Before
		}
		began = tx.Time
	}
	for address, held := range opening {
		if held.Token != nil {
			s.recordFunding(Change{Address: address, After: held}, s.head.First, began)
		}
	}
}
