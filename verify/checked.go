package verify

import (
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/solana/spl"
	"github.com/pinbuy/pinbuy/pin"
)

var errUnchecked = errors.New("nothing to sign: only bytes that passed verify.Check may be signed")

// Checked is a message that matched its pin. Only Check fills one in.
type Checked struct {
	message string // a string, so that nothing can alter it after the check
	digest  pin.Digest
}

// Message returns a copy of the bytes to sign. Any package can write
// Checked{}, so the zero value yields an error.
func (c Checked) Message() ([]byte, error) {
	if c.message == "" {
		return nil, errUnchecked
	}
	return []byte(c.message), nil
}

// Digest identifies the pin that the message matched.
func (c Checked) Digest() pin.Digest { return c.digest }

// Signed parses a signer's answer afresh and returns its signature, which is
// the transaction's id. The error is a *pin.Refusal unless the answer is the
// checked message under the buyer's valid signature.
func Signed(c Checked, signed []byte) (solana.Signature, error) {
	refuse := func(asked, found string) (solana.Signature, error) {
		return solana.Signature{}, &pin.Refusal{
			Field: pin.FieldSignedBytes, Asked: pin.Text(asked), Found: pin.Text(found), Where: pin.InVerify,
			Note: "the signer's answer is not the purchase that was checked, so it was not sent; examine the signer before buying again",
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
	if found := signed[spl.MessageOffset:]; len(tx.Signatures) != 1 || string(found) != c.message {
		return refuse(fingerprint(message), fingerprint(found))
	}
	buyer, signature := tx.Message.AccountKeys[0], tx.Signatures[0]
	if !ed25519.Verify(buyer[:], message, signature[:]) {
		return refuse("a signature by "+buyer.String(), "one that does not verify")
	}
	return signature, nil
}

func fingerprint(message []byte) string {
	return fmt.Sprintf("message sha256 %x", sha256.Sum256(message))
}
