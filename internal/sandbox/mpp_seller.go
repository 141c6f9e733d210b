package sandbox

import (
	"cmp"
	"crypto/rand"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/pin"
)

// This file sells by MPP's method solana and intent charge, under the official
// server's rules. It takes signed bytes, and no signature of a payment already sent.

// SplitRaw is the part of the price that /mpp/split gives to the Partner.
const SplitRaw = 1_000

// Partner is the wallet that gets a split.
func Partner() solana.PublicKey { return ledger.KnownKey("partner").PublicKey() }

// A chargeRoute is how one path sells by MPP.
type chargeRoute struct {
	memo, header     string
	ownFee           bool // the buyer pays the fee
	gateway, partner bool // the price has splits: to the payee itself, as at pay.sh's gateways, or to the Partner
}

var chargeRoutes = map[string]chargeRoute{
	"/mpp":         {},
	"/mpp/gateway": {gateway: true},
	"/mpp/header":  {header: OtherCredentialHeader},
	"/mpp/memo":    {memo: Memo},
	"/mpp/own-fee": {ownFee: true},
	"/mpp/split":   {partner: true},
}

// legs returns the transfers that a route demands, the payee's first.
func (s *Seller) legs(how chargeRoute) []pin.Split {
	legs := []pin.Split{{Payee: s.Payee, AmountRaw: PriceRaw, Memo: how.memo}}
	if how.gateway {
		legs = append(legs,
			pin.Split{Payee: s.Payee, AmountRaw: 250, Memo: "Operator fee"},
			pin.Split{Payee: s.Payee, AmountRaw: 1, Memo: "Platform fee"})
	}
	if how.partner {
		legs = append(legs, pin.Split{Payee: Partner(), AmountRaw: SplitRaw, Memo: "Partner's share"})
	}
	for _, split := range legs[1:] {
		legs[0].AmountRaw -= split.AmountRaw
	}
	return legs
}

// Challenge returns a fresh challenge for one of the seller's MPP paths, and the
// charge in it. An edited one is no longer the seller's own; see TakeCredential.
func (s *Seller) Challenge(path string) (Challenge, Charge, error) {
	how := chargeRoutes[path]
	if err := s.open(); err != nil {
		return Challenge{}, Charge{}, err
	}
	if how.partner {
		if err := s.ledger.OpenTokenAccounts(s.Mint, Partner()); err != nil {
			return Challenge{}, Charge{}, err
		}
	}
	accounts, block, err := s.ledger.Accounts(ledger.Confirmed, s.Mint)
	if err != nil {
		return Challenge{}, Charge{}, err
	}
	mint, _, _ := program.DecodeAnyMint(accounts[0].Owner, accounts[0].Data)
	networks := map[solana.Hash]string{pin.Devnet.Genesis(): "devnet", pin.Mainnet.Genesis(): "mainnet"}

	charge := Charge{Amount: strconv.Itoa(PriceRaw), Currency: s.Mint.String(), Recipient: s.Payee.String(), ExternalID: how.memo}
	details := &charge.Details
	details.Network, details.Blockhash = cmp.Or(networks[s.ledger.Genesis()], "localnet"), block.Hash.String()
	details.Decimals, details.TokenProgram = &mint.Decimals, accounts[0].Owner.String()
	if !how.ownFee {
		details.FeePayer, details.FeePayerKey = true, s.FeePayer.String()
	}
	for _, split := range s.legs(how)[1:] {
		amount := strconv.FormatUint(split.AmountRaw, 10)
		details.Splits = append(details.Splits, ChargeSplit{Recipient: split.Payee.String(), Amount: amount, Memo: split.Memo})
	}
	c := Challenge{
		Realm: "sandbox", Method: "solana", Intent: "charge", Request: charge.Pack(), Description: "Test goods",
		Expires: time.Now().Add(5 * time.Minute).UTC().Format(time.RFC3339), Opaque: rand.Text(), Header: how.header,
	}
	c.ID = c.ownID()
	return c, charge, nil
}

// charge answers one request. Every answer but the goods holds a fresh challenge,
// whether or not the payment has landed.
func (s *Seller) charge(w http.ResponseWriter, r *http.Request, how chargeRoute) error {
	signature, err := s.takeCharge(r.Header.Get(cmp.Or(how.header, CredentialHeader)), how)
	problem, refused := errors.AsType[SellerReason](err)
	if !refused {
		if err == nil {
			DeliverWithReceipt(w, signature)
		}
		return err
	}
	fresh, _, err := s.Challenge(r.URL.Path)
	if err == nil {
		fresh.Write(w, problem)
	}
	return err
}

// takeCharge sends a payment, or returns a SellerReason.
func (s *Seller) takeCharge(header string, how chargeRoute) (solana.Signature, error) {
	if !strings.HasPrefix(header, "Payment ") {
		return solana.Signature{}, PaymentRequired
	}
	c, err := readCredential(header)
	if err != nil {
		return solana.Signature{}, err
	}
	expires, _ := time.Parse(time.RFC3339, c.Challenge.Expires)
	switch {
	case c.Challenge.ID != c.Challenge.ownID():
		return solana.Signature{}, invalidChallenge
	case time.Now().After(expires):
		return solana.Signature{}, PaymentExpired
	}
	tx, signed, err := s.complete(c.Payload.Transaction, !how.ownFee)
	if err != nil || !s.paysExactly(&tx.Message, s.legs(how)) {
		return solana.Signature{}, verificationFailed
	}
	// Only the simulation stops a credential that has already paid.
	run, err := s.ledger.Simulate(signed, ledger.SimulateOptions{VerifySignatures: true})
	if err != nil || run.Err != nil {
		return solana.Signature{}, verificationFailed
	}
	sent, err := s.ledger.Send(signed, ledger.SendOptions{})
	if err != nil || sent.Err != nil {
		return solana.Signature{}, verificationFailed
	}
	return sent.Signature, nil
}

// complete adds the seller's signature to a payment that it sponsors.
func (s *Seller) complete(partial []byte, sponsored bool) (*solana.Transaction, []byte, error) {
	if sponsored {
		return s.cosign(partial)
	}
	tx, err := solana.TransactionFromBytes(partial)
	if err != nil || tx.Sanitize() != nil || tx.Message.NumLookups() > 0 {
		return nil, nil, Undecodable
	}
	return tx, partial, nil
}

// paysExactly reports whether a message holds each leg's transfer and memo, in any
// order, and nothing else but a modest compute budget.
func (s *Seller) paysExactly(m *solana.Message, legs []pin.Split) bool {
	const mostUnits, transferChecked = 200_000, 12
	mostPrice := uint64(5_000_000)
	if m.AccountKeys[0] == s.FeePayer {
		mostPrice = 10_000
	}
	calls := callsOf(m)
	strike := func(fits func(call) bool) bool {
		i := slices.IndexFunc(calls, fits)
		if i >= 0 {
			calls = slices.Delete(calls, i, i+1)
		}
		return i >= 0
	}
	for _, leg := range legs {
		till, err := s.ledger.TokenAccount(leg.Payee, s.Mint)
		paid := err == nil && strike(func(c call) bool {
			return program.IsTokenProgram(c.program) && c.is(c.program, transferChecked, 10) && len(c.accounts) >= 4 &&
				le.Uint64(c.data[1:]) == leg.AmountRaw && c.accounts[1] == s.Mint && c.accounts[2] == till && c.accounts[3] != s.FeePayer
		})
		noted := leg.Memo == "" || strike(func(c call) bool { return c.program == solana.MemoProgramID && string(c.data) == leg.Memo })
		if !paid || !noted {
			return false
		}
	}
	strike(func(c call) bool { return c.is(solana.ComputeBudget, 2, 5) && le.Uint32(c.data[1:]) <= mostUnits })
	strike(func(c call) bool { return c.is(solana.ComputeBudget, 3, 9) && le.Uint64(c.data[1:]) <= mostPrice })
	return len(calls) == 0
}

// TakeCredential sends the payment in an MPP credential with no check and no
// preflight, as only a dishonest seller would. It reports whether that paid.
func (s *Seller) TakeCredential(header string) (solana.Signature, bool) {
	c, _ := readCredential(header) // what is no credential holds no transaction
	partial := c.Payload.Transaction
	_, signed, err := s.complete(partial, len(partial) > 0 && partial[0] > 1)
	if err != nil {
		return solana.Signature{}, false
	}
	result, err := s.ledger.Send(signed, ledger.SendOptions{SkipPreflight: true})
	return result.Signature, err == nil && result.Err == nil
}
