package httpsig

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// A Reason is ERC-8128's code for a failed verification.
type Reason string

// The reasons, in the order in which they are checked.
const (
	signatureMissing      Reason = "signature_missing"
	signatureTooLarge     Reason = "signature_too_large"
	signatureInputInvalid Reason = "signature_input_invalid"
	noAcceptableSignature Reason = "no_acceptable_signature"
	invalidKeyID          Reason = "invalid_keyid"
	unsupportedChain      Reason = "unsupported_chain"
	unsupportedAlgorithm  Reason = "unsupported_algorithm"
	invalidTime           Reason = "invalid_time"
	notYetValid           Reason = "request_not_yet_valid"
	requestExpired        Reason = "request_expired"
	validityTooLong       Reason = "request_validity_too_long"
	nonceRequired         Reason = "nonce_required"
	invalidNonce          Reason = "invalid_nonce"
	contentDigestRequired Reason = "content_digest_required"
	insufficientCoverage  Reason = "insufficient_coverage"
	badContentDigest      Reason = "bad_content_digest"
	principalNotAllowed   Reason = "principal_not_allowed"
	badSignature          Reason = "bad_signature"
	NonceReused           Reason = "nonce_reused"
	cannotVerify          Reason = "signature_verification_unavailable"
)

// Status returns the HTTP status that goes with the reason.
func (r Reason) Status() int {
	switch r {
	case signatureTooLarge, signatureInputInvalid:
		return http.StatusBadRequest
	case cannotVerify:
		return http.StatusServiceUnavailable
	default:
		return http.StatusUnauthorized
	}
}

// A Failure says why a request was not accepted.
type Failure struct {
	Reason Reason
	Detail string // the cause and the remedy, safe to send to the caller
	cause  error  // for the operator only: it may name files
}

func fail(reason Reason, format string, args ...any) *Failure {
	return &Failure{Reason: reason, Detail: fmt.Sprintf(format, args...)}
}

// Error returns the failure for the operator's log.
func (f *Failure) Error() string {
	if f.cause != nil {
		return fmt.Sprintf("%s: %v", f.Reason, f.cause)
	}
	return fmt.Sprintf("%s: %s", f.Reason, f.Detail)
}

// Unwrap returns the nonce store's error, if that was the cause.
func (f *Failure) Unwrap() error { return f.cause }

// Respond answers the request with the status, challenge and problem document
// that ERC-8128 prescribes.
func (f *Failure) Respond(w http.ResponseWriter) {
	status := f.Reason.Status()
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", fmt.Sprintf("ERC8128 error=%q", f.Reason))
	}
	w.Header().Set("Content-Type", "application/problem+json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	// A write fails only when the caller has gone.
	_ = json.NewEncoder(w).Encode(struct {
		Title  string `json:"title"`
		Status int    `json:"status"`
		Reason Reason `json:"reason"`
		Detail string `json:"detail"`
	}{http.StatusText(status), status, f.Reason, f.Detail})
}
