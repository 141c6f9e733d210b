package verify

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/pin"
)

var errUnchecked = errors.New("nothing to sign: only bytes that passed verify.Check may be signed")

// Checked is a message that matched its pin. Only Check, CheckGuard and
// CheckRevoke fill one in. The buyer is its last signer: the only one, or the
// second of two when a seller pays the fee.
type Checked struct {
	message string // a string, so that nothing can alter it after the check
	signers int
	pin     pin.Pin
	purpose Purpose
	guarded bool // it is a purchase that was checked under Terms.Guarded
}

// A Purpose says what a checked message does for its pin.
type Purpose string

// The purposes. Only a message ForPayment moves tokens.
const (
	ForPayment Purpose = "payment"
	ForGuard   Purpose = "guard"  // it bounds what the purchase that follows can be charged
	ForRevoke  Purpose = "revoke" // it removes a guard that its purchase did not use up
)

// Purpose returns what the message is for.
func (c Checked) Purpose() Purpose { return c.purpose }

// newChecked makes the Checked for a message in which a report found no mismatch.
func newChecked(p pin.Pin, unsigned []byte, purpose Purpose) Checked {
	return Checked{message: string(program.Message(unsigned)), signers: int(unsigned[0]), pin: p, purpose: purpose}
}

// Message returns a copy of the bytes to sign. Any package can write
// Checked{}, so the zero value yields an error.
func (c Checked) Message() ([]byte, error) {
	if c.message == "" {
		return nil, errUnchecked
	}
	return []byte(c.message), nil
}

// Pin returns the pin that the message matched. Its Buyer is who must sign.
func (c Checked) Pin() pin.Pin { return c.pin }

// Digest identifies the pin that the message matched.
func (c Checked) Digest() pin.Digest {
	if c.message == "" {
		return pin.Digest{}
	}
	return c.pin.Digest()
}

// Transaction returns the message under the buyer's signature, as a Signer
// returns it. The place for a fee payer's signature stays zero.
func (c Checked) Transaction(buyer solana.Signature) []byte {
	if c.message == "" {
		return nil
	}
	others := make([]byte, (c.signers-1)*solana.SignatureLength)
	return slices.Concat([]byte{byte(c.signers)}, others, buyer[:], []byte(c.message))
}

// Signed parses a signer's answer afresh and returns the buyer's signature,
// which is the transaction's id unless a seller pays the fee. The error is a
// *pin.Refusal unless the answer is the checked message under the buyer's valid
// signature and no other.
func Signed(c Checked, signed []byte) (solana.Signature, error) {
	refuse := func(asked, found string) (solana.Signature, error) {
		return solana.Signature{}, &pin.Refusal{
			Field: pin.FieldSignedBytes, Asked: pin.Text(asked), Found: pin.Text(found), Where: pin.InVerify,
			Note: "the signer's answer is not the transaction that was checked, so it was not sent; " +
				"examine the signer before buying again",
		}
	}
	message, err := c.Message()
	if err != nil {
		return refuse("a checked message", "none")
	}
	tx, err := decode(signed)
	if err != nil {
		return refuse("a well-formed transaction", err.Error())
	}
	if found := program.Message(signed); len(tx.Signatures) != c.signers || string(found) != c.message {
		return refuse(fingerprint(message), fingerprint(found))
	}
	buyer, signature := c.pin.Buyer, tx.Signatures[c.signers-1]
	if !ed25519.Verify(buyer[:], message, signature[:]) {
		return refuse("a signature by "+buyer.String(), "one that does not verify")
	}
	if !bytes.Equal(signed, c.Transaction(signature)) {
		return refuse("no signature but the buyer's", "one in the fee payer's place")
	}
	return signature, nil
}

func fingerprint(message []byte) string {
	return fmt.Sprintf("message sha256 %x", sha256.Sum256(message))
}
