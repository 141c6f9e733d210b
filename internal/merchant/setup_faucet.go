package merchant

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/remote"
	"github.com/pinbuy/pinbuy/internal/text"
)

// faucetAttempts is few, since the faucet allows few requests in an hour.
const faucetAttempts = 3

// A faucetError is the faucet's answer when it gives nothing.
type faucetError struct {
	status int
	words  string // safe to print
}

func (e faucetError) Error() string { return fmt.Sprintf("HTTP %d %s", e.status, e.words) }

// brokeDown reports whether the faucet failed at its own node, as it does on
// every try while finality trails.
func brokeDown(err error) bool {
	declined, ok := errors.AsType[faucetError](err)
	return ok && declined.status == http.StatusBadGateway
}

// askFaucet asks the class faucet to fund a wallet. The signature is nil when
// nothing was due. Errors leave out the URL, which may hold a key.
func askFaucet(ctx context.Context, base string, wallet solana.PublicKey) (*solana.Signature, error) {
	advise := func(err error) remote.Advice {
		if brokeDown(err) {
			return remote.Advice{Attempts: faucetAttempts}
		}
		return remote.Advice{}
	}
	return remote.Retry(ctx, 400*time.Millisecond, advise, func() (*solana.Signature, error) { return postFaucet(ctx, base, wallet) })
}

func postFaucet(ctx context.Context, base string, wallet solana.PublicKey) (*solana.Signature, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	endpoint, err := url.Parse(strings.TrimSpace(base))
	if err != nil || endpoint.Host == "" {
		return nil, errors.New("its address is not a URL; give --faucet one that begins with https://")
	}
	body := fmt.Appendf(nil, `{"buyer":%q}`, wallet)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint.JoinPath("registry/class-wallet/faucet").String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Do(req)
	if err != nil {
		return nil, fmt.Errorf("no answer from %s: %w", endpoint.Host, errors.Unwrap(err))
	}
	defer resp.Body.Close()
	var answer struct {
		Signature   *solana.Signature
		Error, Code string
	}
	if body, err = io.ReadAll(io.LimitReader(resp.Body, 64<<10)); err == nil {
		err = text.Unmarshal(body, &answer)
	}
	secrets := remote.SecretsOf(endpoint, remote.Short)
	switch words := strings.TrimSpace(answer.Code + " " + answer.Error); {
	case resp.StatusCode != http.StatusOK:
		return nil, faucetError{resp.StatusCode, text.Quote(secrets.Hide(cmp.Or(words, string(body))))}
	case err != nil:
		return nil, fmt.Errorf("%s does not answer like the class faucet; check --faucet", endpoint.Host)
	}
	return answer.Signature, nil
}
