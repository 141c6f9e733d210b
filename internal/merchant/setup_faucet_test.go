package merchant

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gagliardetto/solana-go"
)

func TestOnlyAFaucetThatBrokeDownIsAskedAgain(t *testing.T) {
	const rpcFailed = `{"error":"its node failed for MARKER","code":"rpc-failed"}`
	for name, tt := range map[string]struct {
		status, failures, calls int32
		body, want              string
	}{
		"a passing fault":  {502, 2, 3, rpcFailed, "<nil>"},
		"a lasting fault":  {502, 9, 3, rpcFailed, `HTTP 502 "rpc-failed its node failed for ***"`},
		"the hourly limit": {429, 9, 1, "come back\nlater", `come back\nlater`},
		"a long signature": {200, 9, 1, `{"signature":"` + strings.Repeat("z", 60_000) + `"}`, "does not answer like the class faucet"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var calls atomic.Int32
			faucet := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if calls.Add(1) > tt.failures {
					fmt.Fprint(w, "{}")
					return
				}
				w.WriteHeader(int(tt.status))
				fmt.Fprint(w, tt.body)
			}))
			defer faucet.Close()
			_, err := askFaucet(t.Context(), faucet.URL+"?key=MARKER", solana.PublicKey{1})
			if !strings.Contains(fmt.Sprint(err), tt.want) || calls.Load() != tt.calls {
				t.Errorf("%v after %d calls", err, calls.Load())
			}
		})
	}
}
