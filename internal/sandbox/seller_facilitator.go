package sandbox

import (
	"bytes"
	"errors"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
)

// A SellerReason is why a payment was not taken.
type SellerReason string

func (r SellerReason) Error() string { return string(r) }

// The facilitator's reasons.
const (
	NoMatch          SellerReason = "No matching payment requirements"
	Undecodable      SellerReason = "invalid_exact_svm_payload_transaction_could_not_be_decoded"
	WrongFeePayer    SellerReason = "invalid_exact_svm_fee_payer_mismatch"
	FeePayerUsed     SellerReason = "invalid_exact_svm_payload_transaction_fee_payer_transferring_funds"
	WrongLength      SellerReason = "invalid_exact_svm_payload_transaction_instructions_length"
	WrongUnitLimit   SellerReason = "invalid_exact_svm_payload_transaction_instructions_compute_limit_instruction"
	WrongUnitPrice   SellerReason = "invalid_exact_svm_payload_transaction_instructions_compute_price_instruction"
	NoTransfer       SellerReason = "invalid_exact_svm_payload_no_transfer_instruction"
	WrongMint        SellerReason = "invalid_exact_svm_payload_mint_mismatch"
	WrongRecipient   SellerReason = "invalid_exact_svm_payload_recipient_mismatch"
	WrongAmount      SellerReason = "invalid_exact_svm_payload_amount_mismatch"
	UnknownCall      SellerReason = "invalid_exact_svm_payload_unknown_optional_instruction"
	WrongMemo        SellerReason = "invalid_exact_svm_payload_memo_mismatch"
	SimulationFailed SellerReason = "invalid_exact_svm_transaction_simulation_failed"
	SettlementFailed SellerReason = "invalid_exact_svm_transaction_failed"
)

// A call is an instruction with its addresses looked up.
type call struct {
	program  solana.PublicKey
	accounts []solana.PublicKey
	data     []byte
}

func (c call) is(program solana.PublicKey, tag byte, size int) bool {
	return c.program == program && len(c.data) == size && c.data[0] == tag
}

func callsOf(m *solana.Message) []call {
	var calls []call
	for _, in := range m.Instructions {
		c := call{program: m.AccountKeys[in.ProgramIDIndex], data: in.Data}
		for _, index := range in.Accounts {
			c.accounts = append(c.accounts, m.AccountKeys[index])
		}
		calls = append(calls, c)
	}
	return calls
}

// cosign adds the fee payer's signature, and looks at nothing but its place.
func (s *Seller) cosign(partial []byte) (*solana.Transaction, []byte, error) {
	tx, err := solana.TransactionFromBytes(partial)
	switch {
	case err != nil || tx.Sanitize() != nil || tx.Message.NumLookups() > 0:
		return nil, nil, Undecodable
	case tx.Message.AccountKeys[0] != s.FeePayer:
		return nil, nil, WrongFeePayer
	}
	message, err := tx.Message.MarshalBinary()
	if err == nil {
		tx.Signatures[0], err = s.key.Sign(message)
	}
	if err != nil {
		return nil, nil, err
	}
	signed, err := tx.MarshalBinary()
	return tx, signed, err
}

// inspect holds a message to the scheme's layout and to the route's terms.
func (s *Seller) inspect(m *solana.Message, r route) error {
	const mostUnitPrice, transferChecked = 5_000_000, 12
	till, err := s.ledger.TokenAccount(s.Payee, s.Mint)
	if err != nil {
		return err
	}
	calls := callsOf(m)
	if len(calls) < 3 || len(calls) > 6 {
		return WrongLength
	}
	limit, price, transfer, memos := calls[0], calls[1], calls[2], calls[3:]
	switch {
	case slices.ContainsFunc(calls, func(c call) bool { return slices.Contains(c.accounts, s.FeePayer) }):
		return FeePayerUsed
	case !limit.is(solana.ComputeBudget, 2, 5):
		return WrongUnitLimit
	case !price.is(solana.ComputeBudget, 3, 9) || le.Uint64(price.data[1:]) > mostUnitPrice:
		return WrongUnitPrice
	case !program.IsTokenProgram(transfer.program) || !transfer.is(transfer.program, transferChecked, 10) || len(transfer.accounts) < 4:
		return NoTransfer
	case transfer.accounts[1] != s.Mint:
		return WrongMint
	case transfer.accounts[2] != till:
		return WrongRecipient
	case le.Uint64(transfer.data[1:]) != PriceRaw:
		return WrongAmount
	case slices.ContainsFunc(memos, func(c call) bool { return c.program != solana.MemoProgramID }):
		return UnknownCall
	case r.memo != "" && (len(memos) != 1 || !bytes.Equal(memos[0].data, []byte(r.memo))):
		return WrongMemo
	}
	return nil
}

// verify returns a payment ready to send, or a Reason.
func (s *Seller) verify(partial []byte, r route) (signed []byte, err error) {
	tx, signed, err := s.cosign(partial)
	if err == nil {
		err = s.inspect(&tx.Message, r)
	}
	if err != nil {
		return nil, err
	}
	run, err := s.ledger.Simulate(signed, ledger.SimulateOptions{VerifySignatures: true})
	if errors.Is(err, ledger.ErrMalformed) || run.Err != nil {
		return nil, SimulationFailed
	}
	return signed, err
}

// settle sends what cosign has signed.
func (s *Seller) settle(signed []byte, network string, o ledger.SendOptions) SellerReply {
	result, err := s.ledger.Send(signed, o)
	if err != nil || result.Err != nil {
		return SellerReply{ErrorReason: SettlementFailed, Network: network}
	}
	buyer := result.Changes[signed[0]-1].Address // the last signer
	return SellerReply{Success: true, Payer: buyer.String(), Transaction: result.Signature.String(), Network: network}
}

// Take sends the payment in a header with no check and no preflight, as only a
// dishonest facilitator would. So it can land with an error.
func (s *Seller) Take(header string) SellerReply {
	p, _ := Unpack[payment](header) // what is no payment holds no transaction
	_, signed, err := s.cosign(p.Payload.Transaction)
	if err != nil {
		return SellerReply{ErrorReason: Undecodable, Network: s.Network}
	}
	return s.settle(signed, s.Network, ledger.SendOptions{SkipPreflight: true})
}
