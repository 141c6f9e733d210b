package sandbox

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
)

// The headers of MPP, the Machine Payments Protocol.
const (
	ChallengeHeader       = "Www-Authenticate"
	CredentialHeader      = "Authorization"
	OtherCredentialHeader = "Payment-Authorization" // for a seller that needs Authorization for a key
	receiptHeader         = "Payment-Receipt"
)

// A Challenge is one way to pay by MPP. Its fields are as loose as the wire, so
// that a fault can write a broken one.
type Challenge struct {
	ID          string `json:"id"`
	Realm       string `json:"realm"`
	Method      string `json:"method"`
	Intent      string `json:"intent"`
	Request     string `json:"request"` // a packed Charge
	Expires     string `json:"expires"`
	Description string `json:"description"`
	Digest      string `json:"digest"`
	Opaque      string `json:"opaque"`
	Header      string `json:"header"`
}

// A Charge is what a challenge of the intent charge asks for.
type Charge struct {
	Amount     string `json:"amount"` // the total
	Currency   string `json:"currency"`
	Recipient  string `json:"recipient"`
	ExternalID string `json:"externalId,omitempty"`
	Details    struct {
		Network      string        `json:"network,omitempty"`
		Decimals     *uint8        `json:"decimals,omitempty"`
		TokenProgram string        `json:"tokenProgram,omitempty"`
		FeePayer     bool          `json:"feePayer,omitempty"`
		FeePayerKey  string        `json:"feePayerKey,omitempty"`
		Blockhash    string        `json:"recentBlockhash,omitempty"`
		Splits       []ChargeSplit `json:"splits,omitempty"`
		Confidential bool          `json:"confidential,omitempty"`
	} `json:"methodDetails"`
}

// A ChargeSplit is a part of a charge that has a transfer of its own.
type ChargeSplit struct {
	Recipient   string `json:"recipient"`
	Amount      string `json:"amount"`
	Memo        string `json:"memo,omitempty"`
	OpenAccount bool   `json:"ataCreationRequired,omitempty"`
}

// Pack returns a charge as a challenge holds it.
func (c Charge) Pack() string {
	document, _ := json.Marshal(c) // it holds nothing that JSON cannot
	return base64.RawURLEncoding.EncodeToString(document)
}

func (c Challenge) parameters() [][2]string {
	return [][2]string{
		{"id", c.ID}, {"realm", c.Realm}, {"method", c.Method}, {"intent", c.Intent}, {"request", c.Request},
		{"expires", c.Expires}, {"digest", c.Digest}, {"opaque", c.Opaque}, {"header", c.Header}, {"description", c.Description},
	}
}

// ownID is the id that this seller gives a challenge: a MAC of all else but its description.
func (c Challenge) ownID() string {
	c.ID, c.Description = "", ""
	mac := hmac.New(sha256.New, ledger.KnownKey("challenges"))
	fmt.Fprintf(mac, "%q", c.parameters())
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// Write answers 402 with the challenge, and names the kind of problem.
func (c Challenge) Write(w http.ResponseWriter, problem SellerReason) {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	var parameters []string
	for _, p := range c.parameters() {
		if p[1] != "" {
			parameters = append(parameters, p[0]+`="`+escape.Replace(p[1])+`"`)
		}
	}
	w.Header().Add(ChallengeHeader, "Payment "+strings.Join(parameters, ", "))
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(http.StatusPaymentRequired)
	fmt.Fprintf(w, `{"type":"https://paymentauth.org/problems/%s","status":402}`, problem)
}

// MPP's problems. Like the official server's, they hide why a payment was not taken.
const (
	PaymentRequired     SellerReason = "payment-required"
	malformedCredential SellerReason = "malformed-credential"
	invalidChallenge    SellerReason = "invalid-challenge"
	PaymentExpired      SellerReason = "payment-expired"
	verificationFailed  SellerReason = "verification-failed"
)

type credential struct {
	Challenge Challenge `json:"challenge"`
	Payload   struct {
		Type        string `json:"type"`
		Transaction []byte `json:"transaction"`
	} `json:"payload"`
}

// CredentialOf returns a request's MPP credential, from either header, or "".
func CredentialOf(r *http.Request) string {
	for _, name := range []string{CredentialHeader, OtherCredentialHeader} {
		if value := r.Header.Get(name); strings.HasPrefix(value, "Payment ") {
			return value
		}
	}
	return ""
}

func readCredential(header string) (c credential, err error) {
	document, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(header, "Payment "))
	if err != nil || json.Unmarshal(document, &c) != nil || c.Payload.Type != "transaction" {
		return c, malformedCredential
	}
	return c, nil
}

// DeliverWithReceipt answers with the goods and MPP's receipt for a transaction.
func DeliverWithReceipt(w http.ResponseWriter, signature solana.Signature) {
	receipt := fmt.Appendf(nil, `{"method":"solana","status":"success","reference":%q}`, signature)
	w.Header().Set(receiptHeader, base64.RawURLEncoding.EncodeToString(receipt))
	Deliver(w)
}
