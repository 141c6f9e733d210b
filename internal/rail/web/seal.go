package web

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/json"
	"errors"
)

const sealFormat = 1

// A sealed is an envelope as the journal holds it. An envelope echoes the seller,
// who may have echoed the request's secrets, so it is encrypted with a key that
// only the request gives. Nothing is lost by that: a header is of no use without
// its request, and the transaction is kept in the clear.
type sealed struct {
	Version  int    `json:"version"`
	Envelope []byte `json:"sealed"`
}

func (r Request) cipher() (cipher.AEAD, error) {
	block, err := aes.NewCipher(r.sum("pinbuy envelope key 1"))
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

func (r Request) seal(e envelope) (json.RawMessage, error) {
	plain, noJSON := json.Marshal(e)
	box, err := r.cipher()
	if err = errors.Join(noJSON, err); err != nil {
		return nil, err
	}
	return json.Marshal(sealed{sealFormat, box.Seal(nil, nil, plain, nil)}) //nolint:gosec // this mode draws its own nonce
}

func (r Request) unseal(saved json.RawMessage) (e envelope, _ error) {
	var s sealed
	box, err := r.cipher()
	if err != nil || json.Unmarshal(saved, &s) != nil || s.Version != sealFormat {
		return e, errors.New("the saved header is in a format that this buyer cannot read")
	}
	plain, err := box.Open(nil, nil, s.Envelope, nil)
	if err != nil {
		return e, errors.New("the saved header belongs to another request")
	}
	err = json.Unmarshal(plain, &e)
	return e, err
}
