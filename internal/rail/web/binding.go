package web

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"mime"
	"mime/multipart"
	"slices"
	"strings"
)

// A binding ties an id to a request, without recording what may be secret in it.
type binding struct {
	version int
	digest  string // goes into the pin
	key     []byte // encrypts the payment's envelope
}

// Bind returns the request with its binding: a hash of its method, URL and body.
// Headers are left out, since a retry may bring a fresh token or a counter. The
// hash is keyed by the home's secret, so that nobody who reads a receipt can test
// guesses at the query against it.
//
// stored is the binding that the id already has, if any. An id that was bound by
// version 1 keeps that binding.
func (r Request) Bind(secret []byte, stored string) Request {
	if stored != "" && stored == r.BindingV1() {
		r.binding = r.bindingV1()
	} else {
		r.binding = binding{2, hex.EncodeToString(r.sum(secret, "pinbuy request 2")), r.sum(secret, "pinbuy envelope key 2")}
	}
	return r
}

// Binding returns the binding as the journal holds it.
func (b binding) Binding() string {
	if b.version == 1 {
		return "of the query, headers and body, sha256 " + b.digest
	}
	return "of the query and body, hmac " + b.digest
}

// BindingV1 returns what version 1 would have bound the request by.
func (r Request) BindingV1() string { return r.bindingV1().Binding() }

func (r Request) bindingV1() binding {
	return binding{1, hex.EncodeToString(r.sumV1("pinbuy request 1")), r.sumV1("pinbuy envelope key 1")}
}

// sum hashes the request for one purpose. No purpose's sum reveals another's.
func (r Request) sum(secret []byte, purpose string) []byte {
	h := hmac.New(sha256.New, secret)
	// Host chooses the site, so it is part of the URL.
	fmt.Fprintf(h, "%s\n%q %q %q %q\n", purpose, r.Origin(), r.header.Get("Host"), r.Resource(), r.url.RawQuery)
	for _, piece := range r.bodyPieces() {
		fmt.Fprintf(h, "%d\n", len(piece))
		h.Write(piece)
	}
	return h.Sum(nil)
}

// bodyPieces returns the body without a form's boundaries, which a client draws anew
// each time that it sends the same form. Nothing else may be left out, or a caller could
// hide any text from its id and its approvers by calling that a boundary.
func (r Request) bodyPieces() [][]byte {
	mediaType, parameters, _ := mime.ParseMediaType(r.header.Get("Content-Type"))
	boundary := parameters["boundary"]
	isForm := strings.HasPrefix(mediaType, "multipart/") && multipart.NewWriter(nil).SetBoundary(boundary) == nil
	if !isForm || !bytes.HasPrefix(r.body, []byte("--"+boundary+"\r\n")) {
		return [][]byte{r.body}
	}
	return bytes.Split(slices.Concat([]byte("\r\n"), r.body), []byte("\r\n--"+boundary))
}

// ForApprovers returns what may be private in the request, the same on every retry.
// The salt keeps anyone who has only a digest of the rest from testing guesses at it.
func (r Request) ForApprovers(secret []byte) (query string, body, salt []byte) {
	body = r.body
	if pieces := r.bodyPieces(); len(pieces) > 1 {
		body = bytes.TrimPrefix(bytes.Join(pieces, []byte("\r\n--boundary")), []byte("\r\n"))
	}
	return r.url.RawQuery, body, r.sum(secret, "pinbuy approval salt 2")
}

// sumV1 is version 1's sum, which has no key and covers every header.
func (r Request) sumV1(purpose string) []byte {
	h := sha256.New()
	fmt.Fprintf(h, "%s\n%q %q %q\n", purpose, r.Origin(), r.Resource(), r.url.RawQuery)
	for _, name := range slices.Sorted(maps.Keys(r.header)) {
		fmt.Fprintf(h, "%q %q\n", name, r.header[name])
	}
	fmt.Fprintln(h)
	h.Write(r.body)
	return h.Sum(nil)
}

// A sealed is an envelope as the journal holds it. An envelope echoes the seller,
// who may have echoed the request's secrets, so it is encrypted with a key that
// only the request gives. Nothing is lost by that: a header is of no use without
// its request, and the transaction is kept in the clear.
type sealed struct {
	Version  int    `json:"version"` // of the binding
	Envelope []byte `json:"sealed"`
}

func (b binding) cipher() (cipher.AEAD, error) {
	block, err := aes.NewCipher(b.key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

func (b binding) seal(envelope json.RawMessage) (json.RawMessage, error) {
	box, err := b.cipher()
	if err != nil {
		return nil, err
	}
	return json.Marshal(sealed{b.version, box.Seal(nil, nil, envelope, nil)}) //nolint:gosec // this mode draws its own nonce
}

func (b binding) unseal(saved json.RawMessage) (json.RawMessage, error) {
	box, err := b.cipher()
	if err != nil {
		return nil, err
	}
	var s sealed
	if json.Unmarshal(saved, &s) != nil || s.Version != b.version {
		return nil, errors.New("the saved header is in a format that this buyer cannot read")
	}
	envelope, err := box.Open(nil, nil, s.Envelope, nil)
	if err != nil {
		return nil, errors.New("the saved header belongs to another request")
	}
	return envelope, nil
}
