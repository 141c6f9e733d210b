package ledger

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
)

// ErrNoStore means that no store has the name.
var ErrNoStore = errors.New("no such store")

// An Account is what an address holds. An unused address holds the zero Account.
type Account struct {
	Lamports   uint64
	Owner      solana.PublicKey
	Data       []byte
	Executable bool
}

// Exists reports whether the address is in use.
func (a Account) Exists() bool { return a.Lamports > 0 }

func (a Account) equal(b Account) bool {
	return a.Lamports == b.Lamports && a.Owner == b.Owner && bytes.Equal(a.Data, b.Data)
}

// Rent returns the lamports that exempt an account of size bytes from rent.
func Rent(size int) uint64 {
	const overhead, perByte = 128, 5080
	return uint64(overhead+size) * perByte
}

func exempt(owner solana.PublicKey, data []byte) Account {
	return Account{Lamports: Rent(len(data)), Owner: owner, Data: data}
}

// A version is an account from one height on. An address keeps, newest first,
// only those that a Finalized read can still see.
type version struct {
	Since uint64
	Account
}

func (s *state) versions(address solana.PublicKey) (all []version) {
	s.load(accountKey+string(address[:]), &all)
	return all
}

func (s *state) account(address solana.PublicKey) Account {
	if address == solana.SysVarClockPubkey {
		return s.clock()
	}
	for _, v := range s.versions(address) {
		if v.Since <= s.height && v.Exists() {
			return v.Account
		} else if v.Since <= s.height {
			break
		}
	}
	return Account{}
}

// write changes an account from the current block on.
func (s *state) write(address solana.PublicKey, a Account) {
	if s.gap == 0 { // final at once, also for a process that reads with a gap
		s.overwrite(address, a)
		return
	}
	all := append([]version{{s.height, a}}, s.versions(address)...)
	if final := slices.IndexFunc(all, func(v version) bool { return v.Since+s.gap <= s.height }); final >= 0 {
		all = all[:final+1]
	}
	s.save(accountKey+string(address[:]), all)
}

// overwrite changes an account as if it had always been so.
func (s *state) overwrite(address solana.PublicKey, a Account) {
	s.save(accountKey+string(address[:]), []version{{Account: a}})
}

// Accounts reads addresses from one block.
func (l *Ledger) Accounts(c Commitment, addresses ...solana.PublicKey) (accounts []Account, b Block, err error) {
	accounts = make([]Account, len(addresses))
	err = l.view(c, func(s *state) error {
		for i, address := range addresses {
			accounts[i] = s.account(address)
		}
		b = s.block()
		return nil
	})
	return accounts, b, err
}

// An Entry is an account with its address.
type Entry struct {
	Address solana.PublicKey
	Account
}

// OwnedBy reads a program's accounts from one block, in the order of their addresses.
func (l *Ledger) OwnedBy(c Commitment, program solana.PublicKey) (owned []Entry, b Block, err error) {
	err = l.view(c, func(s *state) error {
		for _, key := range slices.Sorted(slices.Values(s.table.keys(accountKey))) {
			address := solana.PublicKey([]byte(key[len(accountKey):]))
			if a := s.account(address); a.Exists() && a.Owner == program {
				owned = append(owned, Entry{address, a})
			}
		}
		b = s.block()
		return nil
	})
	return owned, b, err
}

// Account reads one address from the newest block.
func (l *Ledger) Account(address solana.PublicKey) (Account, error) {
	accounts, _, err := l.Accounts(Confirmed, address)
	return accounts[0], err
}

// SetAccount replaces an account; the zero Account removes it. Like every
// setter it shows at once at every commitment.
func (l *Ledger) SetAccount(address solana.PublicKey, a Account) error {
	return l.update(func(s *state) error {
		s.overwrite(address, a)
		return nil
	})
}

// Fund adds lamports to an address.
func (l *Ledger) Fund(address solana.PublicKey, lamports uint64) error {
	return l.update(func(s *state) error {
		a := s.account(address)
		if lamports > math.MaxUint64-a.Lamports {
			return fmt.Errorf("%s cannot hold %d more lamports", address, lamports)
		}
		a.Lamports += lamports
		s.overwrite(address, a)
		return nil
	})
}

// SetMint creates or replaces a mint.
func (l *Ledger) SetMint(address solana.PublicKey, m program.Mint) error {
	return l.SetAccount(address, exempt(solana.TokenProgramID, m.Encode()))
}

// TokenAccount returns the address of owner's associated token account, under
// the program that keeps the mint.
func (l *Ledger) TokenAccount(owner, mint solana.PublicKey) (solana.PublicKey, error) {
	issuer, err := l.Account(mint)
	return associated(owner, mint, issuer), err
}

func associated(owner, mint solana.PublicKey, issuer Account) solana.PublicKey {
	address, _, _ := solana.FindAssociatedTokenAddressWithProgram(owner, mint, tokenProgramOf(issuer))
	return address
}

// Balance returns what owner's associated token account holds: 0 if there is none.
func (l *Ledger) Balance(owner, mint solana.PublicKey) (raw uint64, err error) {
	err = l.view(Confirmed, func(s *state) error {
		a := s.account(associated(owner, mint, s.account(mint)))
		token, _, _ := program.DecodeAnyTokenAccount(a.Owner, a.Data)
		raw = token.Amount
		return nil
	})
	return raw, err
}

// OpenTokenAccounts gives an empty associated token account to each owner who has none.
func (l *Ledger) OpenTokenAccounts(mint solana.PublicKey, owners ...solana.PublicKey) error {
	issuer, err := l.Account(mint)
	if err != nil {
		return err
	}
	var entries []Entry
	for _, owner := range owners {
		entries = append(entries, Entry{associated(owner, mint, issuer), newTokenAccount(owner, mint, issuer)})
	}
	return l.AddAccounts(entries...)
}

// SetBalance sets what owner's associated token account holds, creating the
// account if need be. The mint's supply follows, and so does the account's history.
func (l *Ledger) SetBalance(owner, mint solana.PublicKey, raw uint64) error {
	return l.update(func(s *state) error {
		issuer := s.account(mint)
		address := associated(owner, mint, issuer)
		a := s.account(address)
		before := holding(a, s.account)
		token, _, ok := program.DecodeAnyTokenAccount(a.Owner, a.Data)
		if !ok {
			a, token = newTokenAccount(owner, mint, issuer), program.TokenAccount{Mint: mint, Owner: owner}
		}
		if m, _, ok := program.DecodeAnyMint(issuer.Owner, issuer.Data); ok {
			others := m.Supply - min(m.Supply, token.Amount)
			m.Supply = others + min(raw, math.MaxUint64-others)
			issuer.Data = slices.Concat(m.Encode(), issuer.Data[program.MintSize:])
			s.overwrite(mint, issuer)
		}
		token.Amount, a.Lamports = raw, Rent(len(a.Data))
		if mint == solana.WrappedSol {
			token.NativeReserve = new(a.Lamports)
			a.Lamports += raw
		}
		a.Data = slices.Concat(token.Encode(), a.Data[program.TokenAccountSize:])
		s.overwrite(address, a)
		s.recordBalance(address, before, holding(a, s.account))
		return nil
	})
}

func asStore(a Account) (program.Store, bool) {
	store, err := program.DecodeStore(a.Data)
	return store, err == nil && a.Owner == program.LetMeBuy
}

// Store returns the store of that name, or ErrNoStore.
func (l *Ledger) Store(name string) (program.Store, error) { return l.StoreAt(Confirmed, name) }

// StoreAt is Store at a commitment.
func (l *Ledger) StoreAt(c Commitment, name string) (program.Store, error) {
	accounts, _, err := l.Accounts(c, program.StoreAddress(name))
	store, ok := asStore(accounts[0])
	if err == nil && !ok {
		return program.Store{}, ErrNoStore
	}
	return store, err
}

// Stores returns every store, by name.
func (l *Ledger) Stores() ([]program.Store, error) { return l.StoresAt(Confirmed) }

// StoresAt is Stores at a commitment.
func (l *Ledger) StoresAt(c Commitment) (stores []program.Store, err error) {
	accounts, _, err := l.OwnedBy(c, program.LetMeBuy)
	for _, a := range accounts {
		if store, ok := asStore(a.Account); ok {
			stores = append(stores, store)
		}
	}
	slices.SortFunc(stores, func(a, b program.Store) int { return cmp.Compare(a.Name, b.Name) })
	return stores, err
}

// SetStore creates or replaces a store. It makes no mint and no token account.
func (l *Ledger) SetStore(store program.Store) error {
	data := make([]byte, program.StoreSize)
	copy(data, store.Encode())
	if _, err := program.DecodeStore(data); err != nil {
		return fmt.Errorf("the store is beyond the program's limits: %w", err)
	}
	return l.SetAccount(program.StoreAddress(store.Name), exempt(program.LetMeBuy, data))
}
