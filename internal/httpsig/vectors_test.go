package httpsig

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/internal/testkit"
)

type vectorFile struct {
	Trusted []KeyID
	Cases   []struct {
		Name, Profile string
		Policy        struct {
			Skew        int64 `json:"skew_sec"`
			MaxValidity int64 `json:"max_validity_sec"`
		}
		Steps []vectorStep
	}
	Digests []map[string]string `json:"content_digests"`
}

type vectorStep struct {
	Now     int64
	Ours    Reason
	Request struct {
		Method, URL, Body string
		Headers           map[string]string
	}
}

func loadVectors(t *testing.T) vectorFile {
	return testkit.SharedJSON[vectorFile](t, "signed-requests/vectors.json")
}

func (s vectorStep) run(t *testing.T, o Options, skew int64) Reason {
	t.Helper()
	u := must(url.Parse(s.Request.URL))
	o.Origin, o.Now = u.Scheme+"://"+u.Host, func() time.Time { return time.Unix(s.Now, 0) }
	v := must(NewVerifier(o))
	v.skew = skew
	r := &http.Request{Method: s.Request.Method, RequestURI: strings.TrimPrefix(s.Request.URL, o.Origin), Header: http.Header{}}
	for name, value := range s.Request.Headers {
		r.Header.Set(name, value)
	}
	return verdict(v.Verify(r, []byte(s.Request.Body)))
}

const accepted Reason = "ok"

func verdict(key KeyID, err error) Reason {
	if failure, ok := errors.AsType[*Failure](err); ok && key == (KeyID{}) {
		return failure.Reason
	}
	if err == nil && key != (KeyID{}) {
		return accepted
	}
	return "neither a key nor a Failure"
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestVectors(t *testing.T) {
	file := loadVectors(t)
	if len(file.Cases) != 29 {
		t.Fatalf("%d cases, want 29", len(file.Cases))
	}
	for _, c := range file.Cases {
		t.Run(c.Name, func(t *testing.T) {
			if c.Policy.MaxValidity != maxValidity {
				t.Fatalf("the case assumes a window of %d s", c.Policy.MaxValidity)
			}
			nonces := newStore(t)
			for i, step := range c.Steps {
				if got := step.run(t, Options{Trusted: file.Trusted, Nonces: nonces, Legacy: true}, c.Policy.Skew); got != step.Ours {
					t.Errorf("step %d: got %s, want %s", i, got, step.Ours)
				}
			}
		})
	}
}

func TestLegacyFormIsOffByDefault(t *testing.T) {
	file := loadVectors(t)
	for _, c := range file.Cases {
		want := c.Steps[0].Ours
		if c.Profile == "legacy" {
			want = noAcceptableSignature
		}
		if got := c.Steps[0].run(t, Options{Trusted: file.Trusted, Nonces: new(memoryNonces)}, c.Policy.Skew); got != want {
			t.Errorf("%s: got %s, want %s", c.Name, got, want)
		}
	}
}

func TestContentDigests(t *testing.T) {
	for _, d := range loadVectors(t).Digests {
		sha256, sha512 := "sha-256=:"+d["sha-256"]+":", "sha-512=:"+d["sha-512"]+":"
		for header, want := range map[string]bool{
			sha256: true, sha512: true, sha512 + ", " + sha256: true, "md5=:AAAA:, " + sha256: true,
			sha256 + ", sha-512=:AAAA:": false, "md5=:AAAA:": false, "sha-256": false, "": false, "?": false,
		} {
			m := message{header: http.Header{"Content-Digest": {header}}, body: []byte(d["body"])}
			if got := m.digestMatches(); got != want {
				t.Errorf("%q on body %q: got %t", header, d["body"], got)
			}
		}
	}
}
