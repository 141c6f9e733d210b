package chain

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"time"

	"github.com/gagliardetto/solana-go"
)

// The base58 values in a node's answer. They are measured before they are
// decoded, which takes time that grows with the square of the length.
type (
	key       solana.PublicKey // or a hash, which has the same form
	signature solana.Signature
)

var errTooLong = errors.New("the answer holds an address, hash or signature that is too long to be one")

func (k *key) UnmarshalText(text []byte) error {
	if len(text) > 44 {
		return errTooLong
	}
	return (*solana.PublicKey)(k).UnmarshalText(text)
}

func (s *signature) UnmarshalText(text []byte) error {
	if len(text) > 88 {
		return errTooLong
	}
	decoded, err := solana.SignatureFromBase58(string(text))
	*s = signature(decoded)
	return err
}

// A blob is bytes in the node's form: ["…", "base64"].
type blob []byte

func (b *blob) UnmarshalJSON(data []byte) (err error) {
	var pair [2]string
	if json.Unmarshal(data, &pair) != nil || pair[1] != "base64" {
		return errors.New("the answer's bytes are not in base64")
	}
	*b, err = base64.StdEncoding.DecodeString(pair[0])
	return err
}

// A unixTime is a block's time in seconds. Null decodes as zero.
type unixTime int64

// time returns the zero time for what no block can carry, and JSON could not write.
func (u unixTime) time() time.Time {
	const year10000 = 253402300800
	if u <= 0 || u >= year10000 {
		return time.Time{}
	}
	return time.Unix(int64(u), 0).UTC()
}
