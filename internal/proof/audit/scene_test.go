package audit

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/policy/config"
	"github.com/pinbuy/pinbuy/internal/proof/evidence"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/solana/chain"
	"github.com/pinbuy/pinbuy/internal/solana/wallet"
	"github.com/pinbuy/pinbuy/pin"
)

// A scene is a home and the loopback chain on which it buys.
type scene struct {
	*testing.T
	Options
	box    *sandbox.Sandbox
	node   Node
	config buyer.Config
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newScene(t *testing.T, network pin.Network) *scene {
	t.Setenv("DEV3PACK_HOME", t.TempDir())
	box := must(sandbox.Open(sandbox.Options{Genesis: network.Genesis()}))
	t.Cleanup(func() { _ = box.Close() })
	urls := must(box.Serve("127.0.0.1:0"))
	s := &scene{T: t, box: box, node: must(chain.New(urls.RPC, chain.Options{Backoff: time.Millisecond}))}
	s.config = buyer.Config{
		Home: t.TempDir(), Network: network, RPC: urls.RPC, Gecko: urls.Gecko,
		Signer: wallet.FromPrivate(box.BuyerKey()), Poll: time.Millisecond,
	}
	s.Settings = config.Settings{Home: s.config.Home, Network: network}
	s.Dial = func(context.Context) (Node, error) { return s.node, nil }
	return s
}

func (s *scene) buy(ask string) (buyer.Outcome, journal.Record) {
	b := must(buyer.Open(s.config))
	defer b.Close()
	outcome := must(b.Buy(s.Context(), buyer.Request{Ask: ask}))
	return outcome, must(journal.New(s.config.Home).Latest(journal.Key{ID: outcome.ID}))
}

// rewrite moves the audit to a new home whose one record is r, with the files
// that go with it: what someone who edits the journal would leave.
func (s *scene) rewrite(r journal.Record) {
	s.Settings.Home = s.TempDir()
	j := journal.New(s.Settings.Home)
	signed, end := *r.Signed, *r.End
	r.Seq, r.Revision, r.Signed, r.End = 0, 0, nil, nil
	r, turn, err := j.Begin(r)
	if end.Receipt != nil {
		made := *end.Receipt
		made.PinnedAt.Time, end.Receipt = r.At, &made
	}
	for _, err := range []error{err, j.Reserve(&r, 1, nil, turn), j.Commit(&r, signed), j.Finish(&r, end)} {
		must(0, err)
	}
	must(0, evidence.Write(s.Settings.Home, r))
}

func (s *scene) file(r journal.Record, name string) string {
	return filepath.Join(evidence.Dir(s.Settings.Home, r), name)
}

func (s *scene) write(path, content string) {
	must(0, os.MkdirAll(filepath.Dir(path), 0o700))
	must(0, os.WriteFile(path, []byte(content), 0o600))
}

// expect demands findings of that problem only, one of them with those words.
// An empty problem demands that the audit holds.
func (s *scene) expect(t *testing.T, problem Problem, words string) Result {
	t.Helper()
	result := must(Run(t.Context(), s.Options))
	if result.Holds != (problem == "") ||
		slices.ContainsFunc(result.Findings, func(f Finding) bool { return f.Problem != problem }) ||
		problem != "" && !slices.ContainsFunc(result.Findings, func(f Finding) bool { return strings.Contains(f.Detail, words) }) {
		t.Fatalf("want %q with %q, got %+v", problem, words, result)
	}
	return result
}
