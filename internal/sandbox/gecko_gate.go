package sandbox

import (
	"encoding/json"
	"net/http"
	"strings"
)

// The keys that a gated endpoint knows. They are no secrets and guard nothing real.
const (
	GeckoKey    = "gecko_sk_sandbox"
	DisabledKey = "gecko_sk_sandbox_disabled" // issued, but not for this endpoint
)

// GatedGecko demands a key of every request, as the class's endpoints do.
func GatedGecko(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reason := "invalid_token"
		switch scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " "); {
		case !strings.EqualFold(scheme, "Bearer") || key == "":
			reason = "missing_token"
		case key == DisabledKey:
			reason = "not_enabled"
		case key == GeckoKey:
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusForbidden)
		// A failed write means that the client has gone.
		_ = json.NewEncoder(w).Encode(geckoObject{"error": "gecko key required", "reason": reason})
	})
}
