package httpsig

import (
	"encoding/base64"
	"errors"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

func FuzzSignatureHeaders(f *testing.F) {
	genuine := map[string]bool{}
	var sample *http.Request
	for _, s := range []*Signer{solAgent, ethAgent} {
		// A fixed nonce, so that every fuzzing process signs the same bytes.
		sample = signedOrder(f, s, testOrigin)
		params := regexp.MustCompile(`^request=|;nonce="\w+"`).ReplaceAllString(sample.Header.Get("Signature-Input"), "") + `;nonce="n"`
		m := newMessage(origin{"https", "buyer.example"}, sample, sample.RequestURI, order)
		signature := must(s.sign(must(m.base(s.profile.required(m), params))))
		genuine[params] = true
		f.Add("a="+params, "a=:"+base64.StdEncoding.EncodeToString(signature)+":", sample.Header.Get("Content-Digest"))
	}
	f.Add(`a=("@path");keyid="erc8128:1:0x";x=%"%c3%a9";y=@1;z=-1.5, b=?0`, "a=::, b=::", "sha-512=::")
	f.Fuzz(func(t *testing.T, input, signature, digest string) {
		r := sample.Clone(t.Context())
		r.Header["Signature-Input"], r.Header["Signature"], r.Header["Content-Digest"] = []string{input}, []string{signature}, []string{digest}
		_, err := newVerifier(new(memoryNonces)).Verify(r, order)
		if err != nil {
			if failure, ok := errors.AsType[*Failure](err); !ok || !printable(failure.Detail) {
				t.Fatalf("not a printable Failure: %q", err)
			}
			return
		}
		candidates, _ := parseHeaders(r.Header, true)
		for _, c := range candidates {
			if genuine[c.serialised] && strings.Trim(digest, " \t") == sample.Header.Get("Content-Digest") {
				return
			}
		}
		t.Fatal("accepted headers that no key signed")
	})
}
