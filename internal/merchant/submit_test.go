package merchant

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/remote"
)

func TestAnUnsettledTransactionGivesTheNodesWords(t *testing.T) {
	const words = "not on this plan"
	for _, method := range []string{"sendTransaction", "getSignatureStatuses"} {
		m, box := newMerchantOn(t)
		server := httptest.NewServer(fault.Node(box.NodeHandler(), fault.On(fault.Method(method), fault.HTTPStatus(http.StatusForbidden, words))))
		t.Cleanup(server.Close)
		node, err := chain.New(server.URL, chain.Options{})
		check(t, err)
		m.Node = node

		var note string
		ctx, giveUp := context.WithTimeout(t.Context(), 30*time.Second)
		_, err = publish(remote.WithNotes(ctx, func(line string) { note = line; giveUp() }), m, fullMenu(0, 1), func(int) {})
		if !errors.Is(err, ErrUnsettled) || !strings.Contains(err.Error(), words) || !strings.Contains(note, words) {
			t.Errorf("%s: noted %q, and ended in %v", method, note, err)
		}
	}
}
