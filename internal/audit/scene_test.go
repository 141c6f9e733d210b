package audit

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
)

// A scene is a home and the loopback chain on which it buys.
type scene struct {
	*testing.T
	Options
	box    *sandbox.Sandbox
	client *chain.Client
	node   Node // what the audit asks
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
	s := &scene{T: t, box: box, client: must(chain.New(urls.RPC, chain.Options{Backoff: time.Millisecond}))}
	s.config = buyer.Config{
		Home: t.TempDir(), Network: network, RPC: urls.RPC, Gecko: urls.Gecko,
		Signer: wallet.FromPrivate(box.BuyerKey()), Poll: time.Millisecond,
	}
	s.Settings = config.Settings{Options: config.Options{Home: s.config.Home, Network: network}}
	s.node = NodeOf(s.client)
	s.Template = ReceiptChecker{Network: network, Dial: func(context.Context) (*chain.Client, error) { return s.client, nil }}
	s.Dial = func(context.Context) (Node, error) { return s.node, nil }
	return s
}

func (s *scene) buy(ask string) (buyer.Outcome, payment.State) {
	b := must(buyer.Open(s.config))
	defer b.Close()
	outcome := must(b.Buy(s.Context(), buyer.Request{Ask: ask}))
	return outcome, must(journal.New(s.config.Home).Latest(s.Context(), payment.Key{ID: outcome.ID}))
}

// rewrite moves the audit to a new home whose one record is r, with the files
// that go with it: what someone who edits the journal would leave.
func (s *scene) rewrite(r payment.State) {
	s.Settings.Home = s.TempDir()
	placed := must(journal.New(s.Settings.Home).Apply(s.Context(), r.Key, payment.Opened{Attempt: 1, Key: r.Key}))
	r.Seq = placed.Seq
	// The journal itself would refuse such a record, so it goes straight into the file.
	data := must(json.Marshal(r))
	db := must(bolt.Open(filepath.Join(s.Settings.Home, "journal.db"), 0o600, nil))
	must(0, errors.Join(db.Update(func(tx *bolt.Tx) error {
		return tx.Bucket([]byte("attempts")).Put(binary.BigEndian.AppendUint64(nil, r.Seq), append(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(data)), data...))
	}), db.Close()))
	_ = home.WriteEvidence(s.Settings.Home, r) // the audit names what is missing
}

func (s *scene) file(r payment.State, name string) string {
	return filepath.Join(home.EvidenceDir(s.Settings.Home, r), name)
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
