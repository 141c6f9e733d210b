package web

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/disk"
)

const bodyFormat = 1

// Bodies is the folder that keeps what sellers delivered, one file a payment:
// a line of JSON, then the body. Deleting a file loses only that body.
type Bodies string

// BodiesOf returns a home's folder of bodies.
func BodiesOf(home string) Bodies { return Bodies(filepath.Join(home, "bodies")) }

type bodyHead struct {
	Version int         `json:"version"`
	Status  int         `json:"status"`
	Header  http.Header `json:"header"`
	SHA256  string      `json:"sha256"`
}

// path names a file by the buyer's signature, in digits that no file system folds.
func (b Bodies) path(payment solana.Signature) string {
	return filepath.Join(string(b), fmt.Sprintf("%x", payment[:16]))
}

// put keeps the headers that describe the body. Others, such as cookies, may be secrets.
func (b Bodies) put(payment solana.Signature, r Response) error {
	head := bodyHead{Version: bodyFormat, Status: r.Status, Header: http.Header{}, SHA256: r.digest()}
	for _, name := range []string{"Content-Type", "Content-Encoding", "Content-Language", "Content-Disposition", "Content-Range"} {
		if values := r.Header[name]; values != nil {
			head.Header[name] = values
		}
	}
	line, err := json.Marshal(head)
	if err != nil {
		return err
	}
	return disk.Write(b.path(payment), append(append(line, '\n'), r.Body...), 0o600)
}

// get reports false if there is no whole body.
func (b Bodies) get(payment solana.Signature) (Response, bool) {
	saved, err := os.ReadFile(b.path(payment))
	line, body, _ := bytes.Cut(saved, []byte("\n"))
	var head bodyHead
	if err != nil || json.Unmarshal(line, &head) != nil || head.Version != bodyFormat {
		return Response{}, false
	}
	r := Response{Status: head.Status, Header: head.Header, Body: body}
	return r, r.digest() == head.SHA256
}

func (r Response) digest() string { return fmt.Sprintf("%x", sha256.Sum256(r.Body)) }
