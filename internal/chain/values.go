package chain

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"time"
)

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
