package httpsig

import (
	"net/http"
	"slices"
	"strings"

	"github.com/dunglas/httpsfv"

	"github.com/pinbuy/pinbuy/internal/wallet"
)

// Limits on what an unauthenticated caller can make the verifier do.
const (
	maxHeaderBytes    = 16 << 10
	maxSignatureBytes = 8 << 10
	maxSignatures     = 8
	maxComponents     = 32
	maxParams         = 16
	maxNonceBytes     = 128
)

// A candidate is one well-formed signature of a request.
type candidate struct {
	profile    profile
	components []string
	params     *httpsfv.Params
	serialised string // the components and parameters, as the base has them
	signature  []byte
}

// parseHeaders returns the signatures of a known profile, at least one, in
// header order.
func parseHeaders(h http.Header, legacy bool) ([]candidate, *Failure) {
	inputLines, signatureLines := h.Values("Signature-Input"), h.Values("Signature")
	if len(inputLines) == 0 || len(signatureLines) == 0 {
		return nil, fail(signatureMissing, "sign the request: it needs Signature and Signature-Input headers")
	}
	if max(size(inputLines), size(signatureLines)) > maxHeaderBytes {
		return nil, fail(signatureTooLarge, "a signature header may have %d bytes", maxHeaderBytes)
	}
	inputs, err := httpsfv.UnmarshalDictionary(inputLines)
	if err != nil {
		return nil, fail(signatureInputInvalid, "Signature-Input is not an RFC 9651 dictionary")
	}
	signatures, err := httpsfv.UnmarshalDictionary(signatureLines)
	if err != nil {
		return nil, fail(signatureInputInvalid, "Signature is not an RFC 9651 dictionary")
	}
	var candidates []candidate
	for _, label := range inputs.Names() {
		member, _ := inputs.Get(label)
		list, isList := member.(httpsfv.InnerList)
		signature, isBytes := byteSequence(signatures, label)
		if !isList || !isBytes {
			return nil, fail(signatureInputInvalid, "each label needs a list in Signature-Input and a byte sequence in Signature")
		}
		// Other signatures, such as a proxy's, follow rules of their own.
		p, known := profileOf(list.Params)
		if !known || (p == legacyProfile && !legacy) {
			continue
		}
		if len(candidates) == maxSignatures {
			return nil, fail(signatureTooLarge, "a request may have %d signatures; one is enough", maxSignatures)
		}
		c, failure := newCandidate(p, list, signature)
		if failure != nil {
			return nil, failure
		}
		candidates = append(candidates, c)
	}
	if len(candidates) == 0 {
		return nil, fail(noAcceptableSignature, "sign with tag %q or %q; the untagged legacy form works only where the operator allows it",
			currentProfile, solanaProfile)
	}
	return candidates, nil
}

func profileOf(params *httpsfv.Params) (p profile, known bool) {
	if !has(params, "tag") {
		keyID, _ := param[string](params, "keyid")
		return legacyProfile, strings.HasPrefix(keyID, wallet.LegacyNamespace+":")
	}
	tag, _ := param[string](params, "tag")
	p = profile(tag)
	return p, p == currentProfile || p == solanaProfile
}

func newCandidate(p profile, list httpsfv.InnerList, signature []byte) (candidate, *Failure) {
	if len(list.Items) > maxComponents || len(list.Params.Names()) > maxParams || len(signature) > maxSignatureBytes {
		return candidate{}, fail(signatureTooLarge, "a signature may have %d components, %d parameters and %d bytes",
			maxComponents, maxParams, maxSignatureBytes)
	}
	components := make([]string, 0, len(list.Items))
	for _, item := range list.Items {
		name, ok := item.Value.(string)
		if !ok || len(item.Params.Names()) > 0 || slices.Contains(components, name) {
			return candidate{}, fail(signatureInputInvalid, "list each component once, as a string with no parameters")
		}
		components = append(components, name)
	}
	serialised, err := httpsfv.Marshal(list)
	if err != nil {
		return candidate{}, fail(signatureInputInvalid, "a parameter of Signature-Input is out of range")
	}
	return candidate{p, components, list.Params, serialised, signature}, nil
}

func has(params *httpsfv.Params, name string) bool {
	_, ok := params.Get(name)
	return ok
}

// param returns a parameter, if it is there and has the right type.
func param[T string | int64](params *httpsfv.Params, name string) (T, bool) {
	value, _ := params.Get(name)
	typed, ok := value.(T)
	return typed, ok
}

func byteSequence(d *httpsfv.Dictionary, key string) ([]byte, bool) {
	member, _ := d.Get(key)
	item, _ := member.(httpsfv.Item)
	value, ok := item.Value.([]byte)
	return value, ok
}

// size returns the length of a header once its lines are joined.
func size(lines []string) int { return len(strings.Join(lines, ", ")) }
