package gecko_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/pinbuy/pinbuy/internal/gecko"
)

const key = "gecko_sk_MARKER123"

func TestTheKeyGoesOnEveryRequestHoweverItWasPasted(t *testing.T) {
	for _, pasted := range []string{key, " " + key + "\r\n", `"` + key + `"`, "Bearer " + key, "\ufeff" + key} {
		s := serve(t, map[string]reply{prepare: answer(prepared)})
		c := dial(t, s.url, gecko.Options{APIKey: pasted})
		mustPrepare(t, c)
		c.Close()
		s.await(t, "DELETE", 1)
		for _, r := range s.seen("") {
			if got := r.http.Header.Get("Authorization"); got != "Bearer "+key {
				t.Errorf("%q: %s carried %q", pasted, r.step, got)
			}
		}
	}
	for _, bad := range []string{key + " " + key, key + "\x00", key + "…"} {
		if _, err := gecko.New("http://127.0.0.1", gecko.Options{APIKey: bad}); err == nil || strings.Contains(err.Error(), "MARKER") {
			t.Errorf("%q: %v", bad, err)
		}
	}
}

// denier records the header it is sent, echoes it in a 403, and dials nothing.
type denier struct{ authorization string }

func (d *denier) RoundTrip(r *http.Request) (*http.Response, error) {
	d.authorization = r.Header.Get("Authorization")
	body := fmt.Sprintf(`{"error":"gecko key required","reason":"not_enabled","got":%q}`, d.authorization)
	return &http.Response{StatusCode: http.StatusForbidden, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func TestTheKeyTravelsOnlyInPrivateAndIsNeverShown(t *testing.T) {
	for _, tt := range []struct {
		url, key, remedy string
		sent             bool
	}{
		{"https://gecko.invalid/bootcamp/mcp", key, "check the key in GECKO_API_KEY", true},
		{"http://localhost/mcp", key, "check the key in GECKO_API_KEY", true},
		{"http://[::1]/mcp", key, "check the key in GECKO_API_KEY", true},
		{"http://gecko.invalid/mcp", key, "GECKO_API_KEY is set, but is sent only over https", false},
		{"http://127.0.0.1.invalid/mcp", key, "sent only over https", false},
		{"https://gecko.invalid/bootcamp/mcp", "", "set GECKO_API_KEY", false},
	} {
		var log bytes.Buffer
		d := &denier{}
		_, err := dial(t, tt.url, gecko.Options{APIKey: tt.key, HTTP: &http.Client{Transport: d}, Log: zerolog.New(&log)}).Prepare(t.Context(), order)
		wantFailure(t, err, tt.remedy)
		wantFailure(t, err, "not_enabled")
		if said := fmt.Sprint(err, &log); (d.authorization != "") != tt.sent || strings.Contains(said, "MARKER") {
			t.Errorf("%s: sent %q, and said %s", tt.url, d.authorization, said)
		}
	}
}
