package gecko

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// maxReason, in runes, is far beyond any honest reason. A reason is
// stored, so an endless one would fill the journal and the evidence folder.
const maxReason = 4000

// Prepare asks for the unsigned bytes of one unit of the pin's first product. They
// are unchecked. The error is a *pin.Refusal as for ReadPrepared; any other
// error means that the call failed and may be repeated.
func (c *Client) Prepare(ctx context.Context, p pin.Pin) ([]byte, error) {
	if label(p.Network) != label(c.options.Network) {
		return nil, fmt.Errorf("the pin is for %s but the Gecko client is for %s", text.Quote(string(p.Network)), c.options.Network)
	}
	answer, err := call(ctx, c, PreparePurchase, struct {
		Store   string           `json:"store"`
		Product string           `json:"product"`
		Buyer   solana.PublicKey `json:"buyer"`
		Network string           `json:"network"`
		Table   uint8            `json:"table"`
	}{p.Store, p.Lines()[0].Product, p.Buyer, label(p.Network), p.Table})
	if err != nil {
		return nil, err
	}
	unsigned, err := ReadPrepared(answer, p.Network)
	if refusal, ok := errors.AsType[*pin.Refusal](err); ok {
		refusal.Note = text.Cut(c.secrets.Hide(refusal.Note), maxReason)
		return nil, err
	}
	return unsigned, c.failed(PreparePurchase, err)
}

// ReadPrepared takes the unsigned bytes from a prepare_purchase answer that is
// already unwrapped from MCP. It does no I/O and checks nothing in the bytes.
//
// The error is or wraps a *pin.Refusal: on cluster if the answer names another network,
// on "gecko:<code>" in a *Declined, and on wire if there is no valid base64.
// A decline's Note is Gecko's whole reason, unescaped. Any other error means
// that this is not an answer at all.
func ReadPrepared(answer json.RawMessage, network pin.Network) ([]byte, error) {
	if err := toolError(answer); err != nil {
		return nil, errors.New(text.Line(err.Error()))
	}
	var a struct {
		decline
		Network     string          `json:"network"`
		Transaction json.RawMessage `json:"transaction"`
		RevertClass string          `json:"revert_class"`
		Units       uint64          `json:"units_consumed"`
	}
	if err := json.Unmarshal(answer, &a); err != nil {
		return nil, malformed(err)
	}
	// Gecko's word can stop a purchase, though it never clears one. It says
	// "unknown" when it declines before choosing a network.
	unnamed := a.Network == "" || a.Refused && a.Network == "unknown"
	if !unnamed && a.Network != label(network) {
		return nil, &pin.Refusal{
			Field: pin.FieldCluster, Asked: pin.Text(label(network)), Found: pin.Name(text.Cut(a.Network, 100)), Where: pin.InPrepared,
			Note: "Gecko answered for another network", Remedy: "check the network flag and --gecko",
		}
	}
	if a.Refused {
		return nil, &Declined{code: a.code(), revertClass: a.RevertClass, units: a.Units, refusal: &pin.Refusal{
			Field: pin.Field("gecko:" + a.code()), Where: pin.InGecko,
			Note: cmp.Or(a.Reason, "Gecko gave no reason"),
		}}
	}
	return decodeUnsigned(a.Transaction)
}

func decodeUnsigned(transaction json.RawMessage) ([]byte, error) {
	var t struct {
		Unsigned string `json:"unsigned_transaction"`
	}
	found := "no transaction"
	if json.Unmarshal(transaction, &t) == nil && strings.TrimSpace(t.Unsigned) != "" {
		unsigned, err := base64.StdEncoding.Strict().DecodeString(t.Unsigned)
		if err == nil {
			return unsigned, nil
		}
		found = "text that is not base64"
	}
	return nil, &pin.Refusal{
		Field: pin.FieldWire, Asked: pin.Text("a transaction in base64"), Found: pin.Text(found), Where: pin.InPrepared,
		Note: "Gecko's answer holds nothing that can be checked; try again", Remedy: "--preparer local builds the bytes here",
	}
}

// Declined is Gecko's no to a purchase. It wraps a *pin.Refusal.
type Declined struct {
	refusal           *pin.Refusal
	code, revertClass string
	units             uint64
}

func (d *Declined) Error() string { return d.refusal.Error() }
func (d *Declined) Unwrap() error { return d.refusal }

// Unlisted reports whether Gecko does not know the store or the product. It
// reads finalized state, so it says this of new ones too.
func (d *Declined) Unlisted() bool { return d.code == "store-unknown" || d.code == "product-unknown" }

// SimulationFailed reports whether Gecko built the bytes, and they failed its trial run.
func (d *Declined) SimulationFailed() bool { return d.code == "receipt-failed" }

// NeverRan reports whether the trial run failed before any program ran. Bytes
// that have just landed fail so, as does a wallet with no SOL.
func (d *Declined) NeverRan() bool {
	return d.SimulationFailed() && d.revertClass == "other" && d.units == 0
}

// A decline is how prepare_purchase and submit_transaction say no.
type decline struct {
	Refused bool   `json:"refused"`
	Code    string `json:"code"`
	Reason  string `json:"reason"`
}

// code returns the decline's code in a form that is safe in a field name,
// which reaches terminals and file names.
func (d decline) code() string {
	const longest = 48
	words := strings.FieldsFunc(strings.ToLower(d.Code), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '_'
	})
	code := strings.Join(words, "-")
	return cmp.Or(code[:min(len(code), longest)], "unknown")
}
