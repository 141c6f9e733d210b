package doctor

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
)

func TestATokenOf2022IsJudgedByItsExtensions(t *testing.T) {
	box, holder := newBox(t), address()
	server := httptest.NewServer(box.NodeHandler())
	defer server.Close()
	node := must(chain.New(server.URL, chain.Options{}))
	for want, extensions := range map[string]program.Extensions{
		"mint ok, store skipped, token ok":                 nil,
		"mint ok, issuer warning, store skipped, token ok": {program.PermanentDelegate: address().Bytes()},
		"mint failed, token ok":                            {program.NonTransferable: nil},
	} {
		e := &exam{}
		e.Mint = address()
		must(0, box.SetAccount(e.Mint, ledger.Account{Lamports: 1, Owner: solana.Token2022ProgramID, Data: program.Extend(program.Mint{}.Encode(), extensions)}))
		must(0, box.SetBalance(holder, e.Mint, 5))
		var got []string
		e.show = func(c Check) { got = append(got, fmt.Sprint(c.Name, " ", c.Status)) }
		if e.token2022(t.Context(), node) {
			e.token2022Funds(t.Context(), node, holder)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}
