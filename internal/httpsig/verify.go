// Package httpsig signs and verifies HTTP requests with three profiles of
// RFC 9421: ERC-8128 for key-held Ethereum accounts, its legacy form, and an
// Ed25519 profile for Solana keys. Every signature it accepts is bound to one
// request to one origin, and passes once.
package httpsig

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pinbuy/pinbuy/internal/wallet"
)

// The time window, in seconds.
const (
	clockSkew   = 30
	maxValidity = 300
)

// Options configure a Verifier. Origin is required, and so is Nonces if any key is trusted.
type Options struct {
	// Origin is the URL at which callers reach the server, such as
	// https://buyer.example. The Host header is never used: a caller chooses
	// it, and could bring a request that was signed for another server.
	Origin  string
	Trusted []KeyID
	Nonces  Nonces
	Legacy  bool             // also accept the untagged form of ERC-8128
	Now     func() time.Time // nil means time.Now
}

// A Verifier authenticates requests. It is safe for concurrent use.
type Verifier struct {
	options Options
	origin  origin
	skew    int64
	trusted map[KeyID]bool
	chains  map[wallet.KeyChain]bool // those of the trusted keys
}

// NewVerifier returns a Verifier that accepts only the trusted keys.
func NewVerifier(o Options) (*Verifier, error) {
	u, err := url.Parse(strings.TrimSpace(o.Origin))
	if err != nil || u.User != nil || u.RawQuery+u.Fragment+strings.TrimPrefix(u.Path, "/") != "" {
		return nil, errors.New("the origin must be a scheme and a host with no path, such as https://buyer.example")
	}
	v := &Verifier{options: o, skew: clockSkew, trusted: map[KeyID]bool{}, chains: map[wallet.KeyChain]bool{}}
	if v.origin, err = originOf(u); err != nil {
		return nil, fmt.Errorf("the origin is not usable: %w", err)
	}
	if o.Nonces == nil && len(o.Trusted) > 0 {
		return nil, errors.New("a verifier needs a nonce store")
	}
	if o.Now == nil {
		v.options.Now = time.Now
	}
	for _, key := range o.Trusted {
		v.trusted[key], v.chains[key.Chain()] = true, true
	}
	return v, nil
}

// Verify returns the trusted key that signed r, and spends the nonce. r is the
// request as the server received it, and body is all of its body: the caller
// must act on those same bytes. Every error is a *Failure.
func (v *Verifier) Verify(r *http.Request, body []byte) (KeyID, error) {
	return v.Authorize(r, body, func(KeyID) error { return nil })
}

// Authorize is Verify, but asks permit about the key before it spends the
// nonce: ERC-8128 leaves a forbidden request's nonce unused. It returns
// permit's error as it is.
func (v *Verifier) Authorize(r *http.Request, body []byte, permit func(KeyID) error) (KeyID, error) {
	candidates, first := parseHeaders(r.Header, v.options.Legacy)
	if first != nil {
		return KeyID{}, first
	}
	if !strings.HasPrefix(r.RequestURI, "/") {
		return KeyID{}, fail(signatureInputInvalid, "the request target must be a path")
	}
	m := newMessage(v.origin, r, r.RequestURI, body)
	now := v.options.Now().Unix()
	for _, c := range candidates {
		nonce, failure := v.check(c, m, now)
		if failure == nil {
			if err := permit(nonce.Key); err != nil {
				return KeyID{}, err
			}
			// Last, or a forged request could burn nonces and fill the store.
			switch err := v.options.Nonces.Spend(nonce, now); {
			case err == nil:
				return nonce.Key, nil
			case errors.Is(err, ErrSpent):
				failure = fail(NonceReused, "this nonce was used before; sign each attempt afresh")
			case errors.Is(err, errUnrecorded):
				return KeyID{}, fail(cannotVerify, "the server's record of nonces does not cover this moment and cannot rule out a replay; sign again in a minute")
			default:
				return KeyID{}, &Failure{cannotVerify, "the server cannot record nonces; try again later", err}
			}
		}
		if first == nil {
			first = failure
		}
	}
	return KeyID{}, first
}

// check judges everything but the nonce's freshness, with cryptography last.
func (v *Verifier) check(c candidate, m message, now int64) (Nonce, *Failure) {
	key, failure := v.key(c)
	if failure != nil {
		return Nonce{}, failure
	}
	created, until, failure := v.window(c, now)
	if failure != nil {
		return Nonce{}, failure
	}
	if !has(c.params, "nonce") {
		return Nonce{}, fail(nonceRequired, "add a nonce; a signature that can be replayed is not accepted")
	}
	nonce, _ := param[string](c.params, "nonce")
	if nonce == "" || len(nonce) > maxNonceBytes {
		return Nonce{}, fail(invalidNonce, "the nonce must be a string of 1 to %d bytes", maxNonceBytes)
	}
	if failure := v.binding(c, m); failure != nil {
		return Nonce{}, failure
	}
	if !v.trusted[key] {
		return Nonce{}, fail(principalNotAllowed, "%s is not a trusted agent; ask the operator to add it", key)
	}
	base, err := m.base(c.components, c.serialised)
	if err != nil {
		return Nonce{}, fail(signatureInputInvalid, "%v", err)
	}
	if !signedBy(key, base, c.signature) {
		return Nonce{}, fail(badSignature, "%s did not sign this request for %s://%s; check the key and the URL", key, m.scheme, m.authority)
	}
	return Nonce{key, nonce, created, until}, nil
}

func (v *Verifier) key(c candidate) (KeyID, *Failure) {
	keyID, _ := param[string](c.params, "keyid")
	key, err := c.profile.keyID(keyID)
	alg, _ := param[string](c.params, "alg")
	switch {
	case err != nil:
		return KeyID{}, fail(invalidKeyID, "%v", err)
	case !v.chains[key.Chain()]:
		return KeyID{}, fail(unsupportedChain, "no trusted agent is on the chain of %s; check the network, or ask the operator to add it", key)
	case has(c.params, "alg") && (c.profile != solanaProfile || alg != "ed25519"):
		return KeyID{}, fail(unsupportedAlgorithm, "leave out alg; the tag decides the algorithm")
	}
	return key, nil
}

// window returns created, and the last second in which the signature is accepted.
// Integers in a header have at most 15 digits, so nothing here overflows.
func (v *Verifier) window(c candidate, now int64) (created, until int64, _ *Failure) {
	created, hasCreated := param[int64](c.params, "created")
	expires, hasExpires := param[int64](c.params, "expires")
	switch {
	case !hasCreated || !hasExpires || expires <= created:
		return 0, 0, fail(invalidTime, "created and expires must be whole Unix seconds, with expires the later")
	case now < created-v.skew:
		return 0, 0, fail(notYetValid, "created is %d but the server's time is %d; check your clock", created, now)
	case now > expires+v.skew:
		return 0, 0, fail(requestExpired, "expires is %d but the server's time is %d; check your clock and sign again", expires, now)
	case expires-created > maxValidity:
		return 0, 0, fail(validityTooLong, "sign for at most %d seconds", maxValidity)
	}
	return created, expires + v.skew, nil
}

// binding refuses a signature that would also fit a different request.
func (v *Verifier) binding(c candidate, m message) *Failure {
	hasDigest := len(m.header.Values("Content-Digest")) > 0
	if len(m.body) > 0 && !hasDigest {
		return fail(contentDigestRequired, "a request with a body needs a Content-Digest header")
	}
	for _, name := range c.profile.required(m) {
		if !slices.Contains(c.components, name) {
			return fail(insufficientCoverage, "the signature must also cover %s", name)
		}
	}
	if hasDigest && !m.digestMatches() {
		return fail(badContentDigest, "Content-Digest must hold the sha-256 or sha-512 of the body as sent")
	}
	return nil
}
