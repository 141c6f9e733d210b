package httpsig

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/decred/dcrd/dcrec/secp256k1/v4"
	"github.com/decred/dcrd/dcrec/secp256k1/v4/ecdsa"
	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
)

// validity is the window, in seconds, that every ERC-8128 verifier accepts.
const validity = 60

// A Signer signs requests, and nothing else, with an agent's identity key.
type Signer struct {
	key     KeyID
	profile profile
	sign    func(base []byte) ([]byte, error) // a closure, so that printing shows no secret
}

// A SolanaKey signs signature bases with Ed25519, as wallet.Key does.
type SolanaKey interface {
	Address() solana.PublicKey
	SignRequest(base []byte) ([]byte, error)
}

// NewSolanaSigner returns a Signer for the Solana profile.
func NewSolanaSigner(key SolanaKey, network pin.Network) (*Signer, error) {
	if network.Genesis().IsZero() {
		return nil, fmt.Errorf("unknown network %q", network)
	}
	return &Signer{wallet.SolanaKeyID(network, key.Address()), solanaProfile, key.SignRequest}, nil
}

// NewEthereumSigner returns a Signer for the current form of ERC-8128. The
// secret is 64 hex digits as wallets export them, with or without 0x.
func NewEthereumSigner(secret string, chainID uint64) (*Signer, error) {
	raw, err := hex.DecodeString(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(secret)), "0x"))
	var scalar secp256k1.ModNScalar
	if err != nil || len(raw) != secp256k1.PrivKeyBytesLen || scalar.SetByteSlice(raw) || scalar.IsZero() {
		return nil, errors.New("an Ethereum key is 64 hex digits, above zero and below the order of secp256k1")
	}
	if chainID == 0 {
		return nil, errors.New("an Ethereum chain id is 1 or more")
	}
	private := secp256k1.NewPrivateKey(&scalar)
	key := wallet.EthereumKeyID(chainID, ethereumAccount(private.PubKey()))
	return &Signer{key, currentProfile, func(base []byte) ([]byte, error) {
		compact := ecdsa.SignCompact(private, eip191(base), false)
		return append(compact[1:], compact[0]), nil // v goes last on the wire
	}}, nil
}

// KeyID returns the id that a server must trust.
func (s *Signer) KeyID() KeyID { return s.key }

// Sign sets the digest and signature headers of r, whose body is body. The
// signature is good for one attempt within a minute of now.
func (s *Signer) Sign(r *http.Request, body []byte, now time.Time) error {
	o, err := originOf(r.URL)
	if err != nil {
		return fmt.Errorf("cannot sign for this URL: %w", err)
	}
	r.Header.Del("Content-Digest")
	if len(body) > 0 {
		sum := sha256.Sum256(body)
		r.Header.Set("Content-Digest", "sha-256=:"+base64.StdEncoding.EncodeToString(sum[:])+":")
	}
	m := newMessage(o, r, r.URL.RequestURI(), body)
	components := s.profile.required(m)
	alg := ""
	if s.profile == solanaProfile {
		alg = `;alg="ed25519"`
	}
	params := fmt.Sprintf(`("%s");created=%d;expires=%d;nonce=%q;keyid=%q%s;tag=%q`,
		strings.Join(components, `" "`), now.Unix(), now.Unix()+validity, rand.Text(), s.key, alg, s.profile)
	base, err := m.base(components, params)
	if err != nil {
		return fmt.Errorf("cannot sign the request: %w", err)
	}
	signature, err := s.sign(base)
	if err != nil {
		return err
	}
	r.Header.Set("Signature-Input", "request="+params)
	r.Header.Set("Signature", "request=:"+base64.StdEncoding.EncodeToString(signature)+":")
	return nil
}

// Client returns a client that signs each request and sends it through next;
// nil means http.DefaultTransport. It follows no redirect, since that would
// sign a request of the server's choosing.
func (s *Signer) Client(next http.RoundTripper) *http.Client {
	return &http.Client{
		Transport:     signingTransport{s, cmp.Or(next, http.DefaultTransport)},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type signingTransport struct {
	signer *Signer
	next   http.RoundTripper
}

func (t signingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	signed := r.Clone(r.Context())
	var body []byte
	if r.Body != nil && r.Body != http.NoBody {
		var err error
		body, err = io.ReadAll(r.Body)
		if err = errors.Join(err, r.Body.Close()); err != nil {
			return nil, err
		}
		signed.Body = io.NopCloser(bytes.NewReader(body))
	}
	if err := t.signer.Sign(signed, body, time.Now()); err != nil {
		return nil, err
	}
	return t.next.RoundTrip(signed)
}
