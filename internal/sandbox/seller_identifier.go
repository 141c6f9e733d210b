package sandbox

import (
	"net/http"
	"regexp"
)

// The payment-identifier extension's refusals.
const (
	noIdentifier    SellerReason = "payment-identifier is required"
	takenIdentifier SellerReason = "that id names another payment"
)

var identifierStatus = map[SellerReason]int{noIdentifier: http.StatusBadRequest, takenIdentifier: http.StatusConflict}

func identifierExtension() *Extensions {
	var e Extensions
	e.Identifier.Info.Required = true
	e.Identifier.Schema = []byte(`{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","required":["required"],` +
		`"properties":{"required":{"type":"boolean"},"id":{"type":"string","minLength":16,"maxLength":128,"pattern":"^[a-zA-Z0-9_-]+$"}}}`)
	return &e
}

// payOnce gives a settled id its first reply again. The ledger keeps that
// reply, since an embedded seller ends with its process.
func (s *Seller) payOnce(id, header string, pay func() (SellerReply, error)) (SellerReply, error) {
	if valid, _ := regexp.MatchString(`^[a-zA-Z0-9_-]{16,128}$`, id); !valid {
		return SellerReply{}, noIdentifier
	}
	s.identifiers.Lock()
	defer s.identifiers.Unlock()
	key := "payment-identifier/" + id
	first, err := s.ledger.Note(key)
	switch {
	case err != nil:
		return SellerReply{}, err
	case first != nil && first[0] != header:
		return SellerReply{}, takenIdentifier
	case first != nil:
		return Unpack[SellerReply](first[1])
	}
	reply, err := pay()
	if reply.Success {
		err = s.ledger.SetNote(key, header, Pack(reply))
	}
	return reply, err
}
