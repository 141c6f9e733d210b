package setup

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/text"
)

// askFaucet asks the class faucet to fund a wallet. The signature is nil when
// nothing was due. Errors leave out the URL, which may hold a key.
func askFaucet(ctx context.Context, base string, wallet solana.PublicKey) (*solana.Signature, error) {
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
	err = json.NewDecoder(io.LimitReader(resp.Body, 64<<10)).Decode(&answer)
	switch {
	case resp.StatusCode != http.StatusOK:
		return nil, fmt.Errorf("HTTP %d %s", resp.StatusCode, text.Quote(strings.TrimSpace(answer.Code+" "+answer.Error)))
	case err != nil:
		return nil, fmt.Errorf("%s does not answer like the class faucet; check --faucet", endpoint.Host)
	}
	return answer.Signature, nil
}
