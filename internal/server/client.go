package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/httpsig"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// ErrNoAnswer is wrapped when a request may have reached the server and no
// outcome came back. Only the same id is safe to send again.
var ErrNoAnswer = errors.New("no outcome came back")

// A Client sends signed requests to a server. Its errors are a *Problem, or
// wrap ErrNoAnswer or, if nothing was sent, buyer.ErrUnavailable.
type Client struct {
	origin string
	http   *http.Client
}

// NewClient returns a client of the server at origin.
func NewClient(origin string, signer *httpsig.Signer) (*Client, error) {
	u, err := url.Parse(strings.TrimSpace(origin))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" ||
		u.User != nil || strings.Trim(u.Path, "/")+u.RawQuery != "" {
		return nil, errors.New("--url must be the server's origin, with no path, such as https://buyer.example or http://127.0.0.1:8128")
	}
	return &Client{u.Scheme + "://" + u.Host, signer.Client(nil)}, nil
}

// Buy asks for a purchase.
func (c *Client) Buy(ctx context.Context, o PurchaseRequest) (Answer, error) {
	body, err := json.Marshal(o)
	if err != nil {
		return Answer{}, err
	}
	return send[Answer](ctx, c, http.MethodPost, "/v1/purchases", body)
}

// Purchase asks how a purchase stands.
func (c *Client) Purchase(ctx context.Context, id string) (Answer, error) {
	return send[Answer](ctx, c, http.MethodGet, "/v1/purchases/"+url.PathEscape(id), nil)
}

// Approvals asks what waits, as a reviewer or an approver.
func (c *Client) Approvals(ctx context.Context) (Approvals, error) {
	return sendApproval[Approvals](ctx, c, http.MethodGet, "/v1/approvals", nil)
}

// Question asks what the client's key may decide about the request ID or AGENT/ID.
// Here and in Decide, what the roles forbid is a *pin.Refusal.
func (c *Client) Question(ctx context.Context, name string) (policy.Question, error) {
	return sendApproval[policy.Question](ctx, c, http.MethodGet, approvalPath(name), nil)
}

// Decide sends a vote by the client's key. Sending it again does no harm.
func (c *Client) Decide(ctx context.Context, name string, v policy.Vote) (policy.Tally, error) {
	body, err := json.Marshal(sentVote{v.Ballot, v.Signature.String()})
	if err != nil {
		return policy.Tally{}, err
	}
	return sendApproval[policy.Tally](ctx, c, http.MethodPost, approvalPath(name), body)
}

func approvalPath(name string) string { return "/v1/purchases/" + url.PathEscape(name) + "/approval" }

func sendApproval[T any](ctx context.Context, c *Client, method, path string, body []byte) (T, error) {
	document, err := send[T](ctx, c, method, path, body)
	if p, ok := errors.AsType[*Problem](err); ok && p.Reason == approvalRefused {
		err = &pin.Refusal{Field: pin.FieldApproval, Where: pin.InSigner, Note: p.Detail}
	}
	return document, err
}

// send makes one signed request and decodes its answer.
func send[T any](ctx context.Context, c *Client, method, path string, body []byte) (document T, _ error) {
	const maxAnswer = 16 << 20 // room for a waiting request's body, in base64
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, method, c.origin+path, bytes.NewReader(body))
	if err != nil {
		return document, err
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.http.Do(request)
	switch {
	case err != nil && !connected.Load():
		return document, fmt.Errorf("%w: %w; nothing was sent, so check --url and that `buyer serve` runs", buyer.ErrUnavailable, err)
	case err != nil:
		return document, fmt.Errorf("%w: %w", ErrNoAnswer, err)
	}
	defer response.Body.Close()
	var p Problem
	switch body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer)); {
	case err != nil:
	case response.StatusCode == http.StatusOK:
		if text.Unmarshal(body, &document) == nil {
			return document, nil
		}
	// A proxy that repeats a request gets nonce_reused, after the first copy has run.
	case json.Unmarshal(body, &p) == nil && p.Reason != "" && p.Reason != Reason(httpsig.NonceReused):
		return document, &p
	}
	return document, fmt.Errorf("%w: %s answered HTTP %d without one; check that --url names a `buyer serve`", ErrNoAnswer, c.origin, response.StatusCode)
}
