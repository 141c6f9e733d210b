package pin

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/text"
)

// A Field names what a refusal is about. Scripts branch on it. When Gecko
// declines for a reason of its own, the field is "gecko:" and Gecko's code.
type Field string

// The fields of a transaction, in the order in which they are reported.
const (
	FieldWire         Field = "wire"
	FieldProgram      Field = "program"
	FieldInstructions Field = "instructions"
	FieldSigners      Field = "signers"
	FieldBuyer        Field = "buyer"
	FieldStore        Field = "store"
	FieldProduct      Field = "product"
	FieldPrice        Field = "price_raw"
	FieldMint         Field = "mint"
	FieldQuantity     Field = "quantity"
	FieldDestination  Field = "destination"
	FieldTable        Field = "table"
	FieldAccounts     Field = "accounts"
	FieldFee          Field = "fee"
	FieldTokenAccount Field = "token_account"
	FieldFunds        Field = "funds"
	FieldBlockhash    Field = "blockhash"
	FieldSimulation   Field = "simulation"
)

// The fields on which the other steps refuse.
const (
	FieldAsk         Field = "ask"
	FieldCluster     Field = "cluster"
	FieldKey         Field = "key"
	FieldRequest     Field = "request"
	FieldBudget      Field = "budget"
	FieldApproval    Field = "approval"
	FieldFrozen      Field = "frozen"
	FieldOffer       Field = "offer" // a seller's 402 holds no offer that the buyer can pay
	FieldRPCURL      Field = "rpc_url"
	FieldSignedBytes Field = "signed bytes"
)

// Where says where the found value was seen.
type Where string

// The places in which a disagreement is found.
const (
	InMenu     Where = "menu"
	InPrepared Where = "prepared"
	InSigner   Where = "signer"
	InVerify   Where = "verify"
	InGecko    Where = "gecko"
	OnChain    Where = "chain" // in the wallet's own history
)

// A Refusal names a field, both of its values and what to do next. It is an
// answer rather than a fault, but a *Refusal can travel as an error.
type Refusal struct {
	Field Field `json:"field"`
	Asked Value `json:"asked"`
	Found Value `json:"found"`
	Where Where `json:"where"`
	// Note gives the cause, and whatever any reader can do about it.
	Note string `json:"note"`
	// Remedy is what only the operator can do. It may name flags, commands and files.
	Remedy string `json:"remedy,omitempty"`
	// Suggestions holds up to three exact menu names that may have been meant.
	Suggestions []string `json:"suggestions,omitempty"`
	// Try is the request with its typos mended, if that gives an order. It is
	// for the user to confirm, and is never bought unasked.
	Try string `json:"try,omitempty"`
}

// Error returns the field and both values, safe to print.
func (r *Refusal) Error() string {
	if r.Asked.IsZero() && r.Found.IsZero() {
		return text.Line(fmt.Sprintf("%s: %s", r.Field, r.Advice()))
	}
	return fmt.Sprintf("%s: asked %s, found %s", r.Field, r.Asked, r.Found)
}

// Advice returns the note and the remedy as one sentence, for the operator.
func (r *Refusal) Advice() string { return text.Join(r.Note, r.Remedy) }

// A Value is one side of a comparison: in JSON a number, a string, a list of
// strings or, for the zero Value, null.
type Value struct {
	form   form
	number uint64
	text   string
	names  []string
	key    solana.PublicKey
}

type form uint8

const (
	asNull form = iota
	asNumber
	asLimit
	asText
	asName
	asNames
	asAddress
)

// Number is an amount or a count.
func Number(n uint64) Value { return Value{form: asNumber, number: n} }

// AtMost is an upper limit.
func AtMost(n uint64) Value { return Value{form: asLimit, number: n} }

// Text is a description in the buyer's own words.
func Text(s string) Value { return Value{form: asText, text: s} }

// Name is someone else's text, which is shown in quotes.
func Name(s string) Value { return Value{form: asName, text: s} }

// Names is a list of candidates. They are shown in ASCII, so that look-alikes
// can be told apart.
func Names(names []string) Value { return Value{form: asNames, names: append([]string{}, names...)} }

// Address is an account, which is always shown whole.
func Address(key solana.PublicKey) Value { return Value{form: asAddress, key: key} }

// IsZero reports whether v holds nothing.
func (v Value) IsZero() bool { return v.form == asNull }

// Uint64 returns the number in a value that Number or AtMost made.
func (v Value) Uint64() (n uint64, ok bool) { return v.number, v.form == asNumber || v.form == asLimit }

// String returns the value escaped and bounded, safe to print.
func (v Value) String() string {
	switch v.form {
	case asNumber:
		return strconv.FormatUint(v.number, 10)
	case asLimit:
		return "at most " + strconv.FormatUint(v.number, 10)
	case asText:
		return text.Line(v.text)
	case asName:
		return text.Quote(v.text)
	case asNames:
		quoted := make([]string, len(v.names))
		for i, name := range v.names {
			quoted[i] = strconv.QuoteToASCII(name)
		}
		return text.Line("[" + strings.Join(quoted, ", ") + "]")
	case asAddress:
		return v.key.String()
	default:
		return "nothing"
	}
}

// MarshalJSON implements json.Marshaler.
func (v Value) MarshalJSON() ([]byte, error) {
	switch v.form {
	case asNumber:
		return json.Marshal(v.number)
	case asLimit:
		return json.Marshal(v.String())
	case asText, asName:
		return json.Marshal(v.text)
	case asNames:
		return json.Marshal(v.names)
	case asAddress:
		return json.Marshal(v.key)
	default:
		return []byte("null"), nil
	}
}

// UnmarshalJSON implements json.Unmarshaler. JSON does not say whose words a
// string holds, so all but addresses and limits are read as names.
func (v *Value) UnmarshalJSON(data []byte) error {
	*v = Value{}
	switch {
	case string(data) == "null":
		return nil
	case strings.HasPrefix(string(data), "["):
		v.form = asNames
		return json.Unmarshal(data, &v.names)
	case !strings.HasPrefix(string(data), `"`):
		v.form = asNumber
		return json.Unmarshal(data, &v.number)
	}
	var s string
	if err := json.Unmarshal(data, &s); err != nil {
		return err
	}
	*v = Name(s)
	if key, err := text.Address(s); err == nil {
		*v = Address(key)
	} else if n, err := strconv.ParseUint(strings.TrimPrefix(s, "at most "), 10, 64); err == nil && AtMost(n).String() == s {
		*v = AtMost(n)
	}
	return nil
}
