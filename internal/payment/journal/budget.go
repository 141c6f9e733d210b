package journal

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"
	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/pin"
)

// window is how long a payment counts against the daily total.
const window = 24 * time.Hour

// An Account is what one daily total covers.
type Account struct {
	Network pin.Network
	Mint    solana.PublicKey
	Agent   string // empty covers everyone
}

func (a Account) name() string { return fmt.Sprintf("%s %s %s", a.Network, a.Mint, a.Agent) }

// Usage is how much of a daily total is gone.
type Usage struct {
	SpentRaw    uint64 // in the last 24 hours
	ReservedRaw uint64 // by open attempts, however old
}

// Left returns what a total still allows.
func (u Usage) Left(total uint64) uint64 { return total - min(total, add(u.SpentRaw, u.ReservedRaw)) }

// A Limit is a daily total.
type Limit struct {
	Account  Account
	TotalRaw uint64
}

// An OverError says that a purchase does not fit a Limit.
type OverError struct {
	Limit
	Usage
}

func (*OverError) Error() string { return "over the daily total" }

// A Turn counts a wallet's settled purchases. Balances read after a turn was
// taken are current for as long as it lasts.
type Turn uint64

// ErrBusy means that the wallet has another purchase in flight, or had since
// the turn was taken, and one of the two is guarded by exact balances.
var ErrBusy = errors.New("the wallet has another purchase in flight")

type reservation struct {
	Key       Key      `json:"key"`
	Accounts  []string `json:"accounts"`
	Wallet    string   `json:"wallet"`
	AmountRaw uint64   `json:"amount_raw"`
	Locked    bool     `json:"locked"`
}

func wallet(r Record) string { return fmt.Sprintf("%s %s", r.Asked.Network, r.Asked.Buyer) }

func turnOf(tx *bolt.Tx, r Record) Turn { return Turn(toNumber(turns.in(tx).Get([]byte(wallet(r))))) }

func accounts(r Record) []string {
	account := Account{Network: r.Pin.Network, Mint: r.Pin.Mint}
	names := []string{account.name()}
	if account.Agent = r.Key.Agent; account.Agent != "" {
		names = append(names, account.name())
	}
	return names
}

// Reserve sets an amount aside for r if every limit allows it; otherwise the
// error is an *OverError or ErrBusy. Reserving again replaces r's reservation.
func (j *Journal) Reserve(r *Record, amountRaw uint64, limits []Limit, turn Turn) error {
	return j.advance(r, func(tx *bolt.Tx, _ *Record) error {
		others, err := j.reservations(tx, r.Seq)
		if err != nil {
			return err
		}
		if err := j.fits(tx, others, amountRaw, limits); err != nil {
			return err
		}
		if len(rivals(others, *r)) > 0 || r.Locked && turn != turnOf(tx, *r) {
			return ErrBusy
		}
		return put(reserved.in(tx), number(r.Seq), reservation{
			Key: r.Key, Accounts: accounts(*r), Wallet: wallet(*r), AmountRaw: amountRaw, Locked: r.Locked,
		})
	})
}

// Fits is Reserve's test of the limits, and reserves nothing.
func (j *Journal) Fits(amountRaw uint64, limits []Limit) error {
	return j.view(func(tx *bolt.Tx) error {
		all, err := j.reservations(tx, 0)
		if err != nil {
			return err
		}
		return j.fits(tx, all, amountRaw, limits)
	})
}

func (j *Journal) fits(tx *bolt.Tx, others []reservation, amountRaw uint64, limits []Limit) error {
	for _, limit := range limits {
		if usage := j.usage(tx, others, limit.Account); amountRaw > usage.Left(limit.TotalRaw) {
			return &OverError{limit, usage}
		}
	}
	return nil
}

// Rivals returns the requests that r must wait for, and the wallet's turn.
func (j *Journal) Rivals(r Record) (keys []Key, turn Turn, err error) {
	err = j.view(func(tx *bolt.Tx) error {
		others, err := j.reservations(tx, r.Seq)
		keys, turn = rivals(others, r), turnOf(tx, r)
		return err
	})
	return keys, turn, err
}

func rivals(others []reservation, r Record) (keys []Key) {
	own := wallet(r)
	for _, other := range others {
		if other.Wallet == own && (other.Locked || r.Locked) {
			keys = append(keys, other.Key)
		}
	}
	return keys
}

// Usages returns the usage of each mint that a network has spent or reserved.
func (j *Journal) Usages(network pin.Network) (map[solana.PublicKey]Usage, error) {
	usages := map[solana.PublicKey]Usage{}
	return usages, j.view(func(tx *bolt.Tx) error {
		all, err := j.reservations(tx, 0)
		note := func(name string) {
			if parts := strings.Fields(name); parts[0] == string(network) {
				mint := solana.MustPublicKeyFromBase58(parts[1])
				usages[mint] = j.usage(tx, all, Account{Network: network, Mint: mint})
			}
		}
		for _, r := range all {
			note(r.Accounts[0])
		}
		return errors.Join(err, spending.in(tx).ForEachBucket(func(name []byte) error {
			note(string(name))
			return nil
		}))
	})
}

func (j *Journal) reservations(tx *bolt.Tx, except uint64) (all []reservation, err error) {
	err = reserved.in(tx).ForEach(func(seq, stored []byte) error {
		r, err := decode[reservation](j, stored)
		if err == nil && toNumber(seq) != except {
			all = append(all, r)
		}
		return err
	})
	return all, err
}

// usage subtracts two running totals, so its cost does not grow with history.
func (j *Journal) usage(tx *bolt.Tx, reservations []reservation, account Account) (u Usage) {
	name := account.name()
	for _, r := range reservations {
		if slices.Contains(r.Accounts, name) {
			u.ReservedRaw = add(u.ReservedRaw, r.AmountRaw)
		}
	}
	totals := spending.in(tx).Bucket([]byte(name))
	if totals == nil {
		return u
	}
	cursor := totals.Cursor()
	lastAt, last := cursor.Last()
	start := number(uint64(j.now().Add(-window).UnixMicro()))
	if bytes.Compare(lastAt, start) < 0 {
		return u
	}
	cursor.Seek(start)
	_, before := cursor.Prev()
	spent := new(big.Int).Sub(new(big.Int).SetBytes(last), new(big.Int).SetBytes(before))
	if u.SpentRaw = math.MaxUint64; spent.IsUint64() {
		u.SpentRaw = spent.Uint64()
	}
	return u
}

// release drops an ended attempt's reservation and counts what it spent.
func (j *Journal) release(tx *bolt.Tx, r Record) error {
	err := reserved.in(tx).Delete(number(r.Seq))
	if r.Signed == nil {
		return err
	}
	err = errors.Join(err, turns.in(tx).Put([]byte(wallet(r)), number(uint64(turnOf(tx, r))+1)))
	for _, name := range accounts(r) {
		err = errors.Join(err, j.spend(tx, name, r.End.SpentRaw))
	}
	return err
}

func (j *Journal) spend(tx *bolt.Tx, account string, amountRaw uint64) error {
	totals, err := spending.in(tx).CreateBucketIfNotExists([]byte(account))
	if err != nil {
		return err
	}
	// A clock set back must not hide a payment behind earlier ones.
	lastAt, last := totals.Cursor().Last()
	at := max(uint64(j.now().UnixMicro()), toNumber(lastAt)+1)
	total := new(big.Int).Add(new(big.Int).SetBytes(last), new(big.Int).SetUint64(amountRaw))
	return totals.Put(number(at), total.Bytes())
}

// add saturates, so an overflow refuses instead of wrapping to a small total.
func add(a, b uint64) uint64 { return a + min(b, math.MaxUint64-a) }
