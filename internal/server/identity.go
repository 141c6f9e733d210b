package server

import (
	"cmp"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/httpsig"
	"github.com/pinbuy/pinbuy/internal/roles"
)

// An identity is who sent a request over HTTP. The zero value is a stranger.
type identity struct {
	key   httpsig.KeyID // the trusted key that signed, if one did
	agent string        // the [[agent]] of that key, or of the token
}

func (id identity) String() string { return cmp.Or(id.agent, id.key.String(), "a stranger") }

// voter returns the key by which the roles know the sender. A token stands for
// no key, even if its agent also has one.
func (id identity) voter() roles.Key {
	return cmp.Or(roles.KeyOf(id.key), roles.BearerKey(id.agent))
}

// tokenPrefix lets people and scanners recognise a token that has leaked.
const tokenPrefix = "pinbuy_"

// NewToken returns a bearer token of 256 random bits.
func NewToken() string { return tokenPrefix + strings.ToLower(rand.Text()+rand.Text()) }

// hidesTokens reports whether nobody can read a token on its way to a listener.
func hidesTokens(listening net.Addr, origin string) bool {
	u, err := url.Parse(strings.ToLower(strings.TrimSpace(origin)))
	return err == nil && (u.Scheme == "https" || isLoopback(listening) && namesLoopback(u))
}

func namesLoopback(u *url.URL) bool {
	return strings.EqualFold(u.Hostname(), "localhost") || net.ParseIP(u.Hostname()).IsLoopback()
}

func isLoopback(listening net.Addr) bool {
	address, ok := listening.(*net.TCPAddr)
	return ok && address.IP.IsLoopback()
}

// identify returns the sender, once permit has no objection to it. A signature
// comes before a token, which may then be a proxy's own. So may any token that
// is not of our form, in a home that has issued none.
func (g *gate) identify(needs access, r *http.Request, permit func(identity) error) (id identity, _ error) {
	trusted := callOf(r.Context()).roster
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token = strings.TrimSpace(token)
	switch bearer := strings.EqualFold(scheme, "Bearer") && (len(trusted.tokens) > 0 || strings.HasPrefix(token, tokenPrefix)); {
	case r.Header.Get("Signature")+r.Header.Get("Signature-Input") != "" || !bearer && needs == known:
		return signer(r, permit)
	case !bearer:
	case !g.takesTokens:
		return id, problem(http.StatusForbidden, "token_needs_https",
			"a token is accepted only on loopback or behind an https --origin; tell the operator, who should also replace this one")
	default:
		// How long the look-up takes tells only of a hash, which opens nothing.
		if id.agent = trusted.tokens[config.HashToken(token)]; id.agent == "" {
			return id, problem(http.StatusUnauthorized, invalidToken, "no agent has this token; ask the operator for one from `buyer agent add`")
		}
	}
	return id, permit(id)
}

const invalidToken Reason = "invalid_token"

// signer verifies a request's signature and, if permit agrees, spends its nonce.
func signer(r *http.Request, permit func(identity) error) (identity, error) {
	c := callOf(r.Context())
	key, err := c.roster.verifier.Authorize(r, c.body, func(key httpsig.KeyID) error {
		return permit(identity{key, c.roster.keys[key]})
	})
	if failure, ok := errors.AsType[*httpsig.Failure](err); ok && r.Header.Get("Signature") == "" {
		failure.Detail += "; or send an agent's token as Authorization: Bearer TOKEN"
	}
	return identity{key, c.roster.keys[key]}, err
}
