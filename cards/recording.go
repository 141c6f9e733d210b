package cards

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// recordingVersion is that of the recordings written here. The class's name none.
const recordingVersion = 1

const maxRecordingBytes = 4 << 20

// A recording is a request and what the world answered.
type recording struct {
	Version  int                            `json:"version"`
	Ask      string                         `json:"ask"`
	Expected json.RawMessage                `json:"expected"`
	Recorded string                         `json:"recorded"` // where and when
	Card     string                         `json:"card,omitempty"`
	Context  recordedContext                `json:"context"`
	Calls    map[gecko.Tool]json.RawMessage `json:"calls"`
	Signed   []byte                         `json:"signed_transaction"`
	Guard    []byte                         `json:"signed_guard,omitempty"` // that landed before Signed
	Ledger   recordedLedger                 `json:"ledger"`
}

// A recordedContext is the terms of the request.
type recordedContext struct {
	Store     string           `json:"store"`
	Network   pin.Network      `json:"network"`
	Buyer     solana.PublicKey `json:"buyer"`
	PayMint   solana.PublicKey `json:"pay_mint"`
	BudgetRaw *uint64          `json:"budget_raw"`

	// The class's recordings have none of these.
	Decimals    *uint8  `json:"pay_decimals,omitempty"`
	Table       uint8   `json:"table,omitempty"`
	Local       bool    `json:"built_locally,omitempty"`
	Guarded     bool    `json:"guarded,omitempty"`
	PriorityFee *uint64 `json:"priority_fee,omitempty"`
}

// A recordedLedger is what the buyer's node said.
type recordedLedger struct {
	Cluster pin.Network    `json:"cluster"`
	Genesis solana.Hash    `json:"genesis"`
	Reads   []recordedRead `json:"reads"` // before signing, then after landing

	// The class's recordings have neither of these.
	Blockhash solana.Hash `json:"blockhash,omitzero"` // of the bytes, if the node accepted it
	Lamports  *uint64     `json:"buyer_lamports,omitempty"`
}

// A recordedRead is the store and the token accounts at one moment.
type recordedRead struct {
	Store    recordedStore     `json:"store"`
	Balances map[string]uint64 `json:"balances"` // by holder
}

// holder returns the key of a token account in Balances.
func holder(owner, mint solana.PublicKey) string { return owner.String() + ":" + mint.String() }

// A recordedStore is a store's account, decoded.
type recordedStore struct {
	Name           string           `json:"name"`
	Authority      solana.PublicKey `json:"authority"`
	TotalPurchases uint64           `json:"total_purchases"`
	Products       []pin.Product    `json:"products"`
	Channel        string           `json:"telegram_channel"`
}

// loadRecording reads a recording.
func loadRecording(path string) (recording, error) {
	data, err := disk.ReadText(path, maxRecordingBytes)
	if err != nil {
		return recording{}, err
	}
	r, err := text.DecodeJSONFile[recording](data, false)
	c := r.Context
	switch {
	case r.Version > recordingVersion:
		return r, fmt.Errorf("it has version %d, and this buyer reads up to %d; upgrade buyer", r.Version, recordingVersion)
	case err != nil:
		return r, err
	case r.Expected == nil || c.Store == "" || c.Buyer.IsZero() || c.PayMint.IsZero() || c.BudgetRaw == nil:
		return r, errors.New(`it is not a recording, which has "ask", "expected" and a "context" ` +
			`with store, network, buyer, pay_mint and budget_raw`)
	case c.Network.Genesis().IsZero():
		return r, fmt.Errorf("its network is %s; write sandbox, devnet or mainnet", text.Quote(string(c.Network)))
	}
	return r, nil
}

// intact finds edits that a replay could hide: behind a refusal on an earlier
// field, or behind the tampered card's own.
func (r recording) intact() error {
	unsigned, preparedErr := gecko.ReadPrepared(r.Calls[gecko.PreparePurchase], r.Context.Network)
	said := recordedAnswer[struct {
		Binding  string
		Strength gecko.Strength `json:"binding_strength"`
	}](r, gecko.PreparePurchase)
	// A recording made here may be of a preparer that lied about its binding.
	if r.Version == 0 && preparedErr == nil && said.Binding != "" {
		if binding, _ := gecko.Binding(unsigned, said.Strength); binding != said.Binding {
			return errors.New("its unsigned transaction does not have the recorded binding")
		}
	}
	if r.Signed == nil {
		return nil
	}
	tx, err := solana.TransactionFromBytes(r.Signed)
	if err != nil || len(tx.Signatures) != 1 || tx.VerifySignatures() != nil {
		return errors.New("the signature of its signed transaction does not verify")
	}
	if preparedErr == nil && !bytes.HasSuffix(unsigned, r.Signed[program.MessageOffset:]) {
		return errors.New("its signed transaction is not its unsigned one")
	}
	submitted := recordedAnswer[struct{ Signature string }](r, gecko.SubmitTransaction).Signature
	if submitted != "" && submitted != tx.Signatures[0].String() {
		return errors.New("the submitted signature is not that of its signed transaction")
	}
	return nil
}

// recordedAnswer decodes what it can of a tool's answer. These parts are optional, and
// what a replay then lacks shows in its outcome.
func recordedAnswer[T any](r recording, tool gecko.Tool) (v T) {
	_ = text.Unmarshal(r.Calls[tool], &v)
	return v
}
