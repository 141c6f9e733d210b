package buyer

import (
	"crypto/ed25519"
	"encoding/json"
	"sync"

	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/pin"
)

// warmTables builds what the request reader, the journal's encoder and the
// signature check each make on first use. It runs beside the first reads, so
// that a new process does not stop for them one by one.
var warmTables = sync.OnceFunc(func() {
	_, _ = pin.New(pin.Request{Ask: "one tea"}, pin.Menu{})
	_, _ = json.Marshal(journal.Record{})
	ed25519.Verify(make([]byte, ed25519.PublicKeySize), nil, make([]byte, ed25519.SignatureSize))
})
