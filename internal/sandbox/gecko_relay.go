package sandbox

import (
	"cmp"
	"encoding/base64"
	"errors"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
)

type signedArguments struct {
	Transaction     string         `json:"transaction"`
	Binding         string         `json:"binding"`
	Strength        gecko.Strength `json:"binding_strength"`
	LastValidHeight *uint64        `json:"last_valid_block_height"`
	RPCURL          string         `json:"rpc_url"`
}

// A comparison is all that Gecko checks of signed bytes. Like Gecko, it takes
// any signature that is not zero; only the ledger verifies one.
type comparison struct {
	bytes     []byte // nil if malformed
	signature solana.Signature
	matches   bool
	problem   string
}

func compare(a signedArguments, strength gecko.Strength) comparison {
	raw, err := base64.StdEncoding.DecodeString(a.Transaction)
	if err != nil {
		return comparison{problem: "the transaction is not base64"}
	}
	binding, err := gecko.Binding(raw, strength)
	if err != nil {
		return comparison{problem: err.Error()}
	}
	c := comparison{bytes: raw, matches: strings.EqualFold(binding, a.Binding)}
	if count := raw[0]; count > 0 {
		copy(c.signature[:], raw[1:])
	}
	switch {
	case !c.matches:
		c.problem = "the message differs from the one that was bound"
	case c.signature.IsZero():
		c.problem = "the transaction is not signed"
	}
	return c
}

func (c comparison) verdict() geckoObject {
	return geckoObject{"verified": c.problem == "", "binding_matches": c.matches, "signed": !c.signature.IsZero()}
}

func (s *standin) verify(a signedArguments) (geckoObject, error) {
	strength := cmp.Or(a.Strength, gecko.Exact)
	c := compare(a, strength)
	var landable *bool // null when not checked
	if c.bytes != nil && a.LastValidHeight != nil && public(a.RPCURL) == nil {
		height, err := s.ledger.Height()
		if err != nil {
			return nil, err
		}
		landable = new(height <= *a.LastValidHeight)
		if !*landable {
			c.problem = cmp.Or(c.problem, "the blockhash has expired")
		}
	}
	answer := c.verdict()
	answer["still_landable"], answer["binding_strength"] = landable, strength
	answer["reason"] = cmp.Or(c.problem, "the message is the one that was bound")
	return answer, nil
}

func (s *standin) submit(a signedArguments) (geckoObject, error) {
	c := compare(a, gecko.Exact)
	switch {
	case a.Transaction == "":
		return decline("transaction-required", "transaction is empty", nil), nil
	case a.Binding == "":
		return decline("binding-required", "binding is empty", nil), nil
	case a.RPCURL != "" && public(a.RPCURL) != nil:
		return decline("rpc-url-refused", errPrivateURL.Error(), nil), nil //nolint:nilerr // a decline is an answer
	case c.problem != "":
		return decline("verify-failed", c.problem, geckoObject{"verify": c.verdict()}), nil
	}
	slot, err := s.send(c.bytes)
	if _, rejected := errors.AsType[*ledger.Failure](err); rejected || errors.Is(err, ledger.ErrMalformed) {
		return decline("send-failed", "RpcError: Transaction simulation failed: "+err.Error(), nil), nil
	}
	if err != nil {
		return nil, err
	}
	time.Sleep(s.options.FirstPoll)
	return geckoObject{
		"refused": false, "confirmed": true, "signature": c.signature, "slot": slot,
		"err": nil, "confirmation_status": "confirmed", // what passes the ledger's preflight lands cleanly
	}, nil
}

// send returns the slot in which the bytes landed, or are said to have.
func (s *standin) send(signed []byte) (uint64, error) {
	if s.options.DropSubmissions {
		return s.ledger.Slot()
	}
	landed, err := s.ledger.Send(signed, ledger.SendOptions{})
	return landed.Slot, err
}
