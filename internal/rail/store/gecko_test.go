package store_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
)

func TestAGeckoThatIsOnlyBehindIsWaitedFor(t *testing.T) {
	w := newWorld(t, sandbox.Profile{FinalityGap: 32})
	w.merchant()
	w.config.Poll = 50 * time.Millisecond // patience is counted in polls
	w.node(fault.On(fault.Method(send), fault.After(func(fault.Call) { _ = w.Advance(33) })))
	o := w.buy(buyer.Request{Progress: buyer.Progress{OnNote: func(note buyer.Note) {
		if strings.Contains(note.Text, "behind") {
			_ = w.Advance(33)
		}
	}}})
	if w.want(o, buyer.Landed); o.Locked || w.prepares.Load() < 2 {
		t.Errorf("locked %t, after %d calls of Gecko", o.Locked, w.prepares.Load())
	}
}

func TestGeckoIsWaitedForAtTheSandboxsPoll(t *testing.T) {
	w := newWorld(t, sandbox.Profile{FinalityGap: 32})
	w.merchant()
	w.config.Poll = 15 * time.Millisecond
	w.node(fault.On(fault.Method(send), fault.After(func(fault.Call) { _ = w.Advance(33) })))
	defer time.AfterFunc(4*time.Second, func() { _ = w.Advance(33) }).Stop()
	w.want(w.buy(buyer.Request{}), buyer.Landed)
}

func TestAGeckoThatStaysBehindIsRefused(t *testing.T) {
	w := newWorld(t, sandbox.Profile{FinalityGap: 32})
	w.merchant()
	w.config.Poll = 500 * time.Microsecond
	w.want(w.buy(buyer.Request{}), buyer.GeckoRefused, "store-unknown", "--preparer local")
}

func TestBytesThatHaveJustLandedAreAskedForAgain(t *testing.T) {
	w := newWorld(t, sandbox.Profile{})
	const neverRan = `{"refused":true,"code":"receipt-failed","reason":"the simulation did not pass","network":"devnet","revert_class":"other","units_consumed":0}`
	declines := int32(2)
	w.gecko(sandbox.GeckoHandler(w.Ledger, sandbox.GeckoOptions{Rewrite: func(_ gecko.Tool, _, honest json.RawMessage) json.RawMessage {
		if w.prepares.Load() > declines {
			return honest
		}
		_ = w.Advance(1)
		return json.RawMessage(neverRan)
	}}))
	w.want(w.buy(buyer.Request{}), buyer.Landed)

	declines = 1000
	w.want(w.buy(buyer.Request{}), buyer.GeckoRefused, "receipt-failed")
}

func TestAnEmptyWalletIsRefusedAtOnce(t *testing.T) {
	w := newWorld(t, sandbox.Profile{})
	check(t, w.SetAccount(w.BuyerKey().PublicKey(), ledger.Account{}))
	if w.want(w.buy(buyer.Request{}), buyer.Refused, `"field":"funds"`); w.prepares.Load() > 1 {
		t.Errorf("Gecko was asked %d times", w.prepares.Load())
	}
}

// relayBy has the purchase relayed, and submit answer in the stand-in's place.
func (w *world) relayBy(submit http.HandlerFunc) {
	w.config.RelayVia = buyer.RelayGecko
	w.gecko(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if toolOf(r) == gecko.SubmitTransaction {
			submit(out, r)
		} else {
			w.GeckoHandler().ServeHTTP(out, r)
		}
	}))
}

func TestARelayThatHangsDoesNotHoldThePurchase(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sandbox.Profile{})
	w.relayBy(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	w.want(w.buy(buyer.Request{}), buyer.Landed, "relay has not answered")
}

func TestARelaysErrorIsKeptWithALandedPurchase(t *testing.T) {
	w := newWorld(t, sandbox.Profile{})
	w.config.RelayVia, w.config.Poll = buyer.RelayGecko, 50*time.Millisecond
	w.gecko(sandbox.GeckoHandler(w.Ledger, sandbox.GeckoOptions{DropSubmissions: true, Rewrite: func(tool gecko.Tool, _, honest json.RawMessage) json.RawMessage {
		if tool != gecko.SubmitTransaction {
			return honest
		}
		return json.RawMessage(`{"refused":true,"code":"send-failed","reason":"its node said 429"}`)
	}}))
	w.want(w.buy(buyer.Request{ID: "relayed"}), buyer.Landed)

	b, err := buyer.Open(w.config)
	check(t, err)
	defer b.Close()
	stored, err := b.Lookup("relayed")
	check(t, err)
	w.want(stored, buyer.Landed, "send-failed", "its node said 429")
}

func TestAGatedGeckoTakesTheKeyAndNothingElseDoes(t *testing.T) {
	w := newWorld(t, sandbox.Profile{})
	w.gecko(sandbox.GatedGecko(w.GeckoHandler()))
	w.node(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "" {
				t.Error("the node was sent the key")
			}
			next.ServeHTTP(out, r)
		})
	})
	w.config.Out = filepath.Join(w.config.Home, "evidence")
	for key, reason := range map[string]string{"": "missing_token", "gecko_sk_MARKER": "invalid_token", sandbox.DisabledKey: "not_enabled"} {
		t.Setenv(gecko.KeyVariable, key)
		w.want(w.buy(buyer.Request{}), buyer.Unavailable, reason, gecko.KeyVariable)
	}
	t.Setenv(gecko.KeyVariable, sandbox.GeckoKey)
	w.want(w.buy(buyer.Request{}), buyer.Landed)
	check(t, filepath.WalkDir(w.config.Home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		stored, err := os.ReadFile(path)
		if strings.Contains(string(stored), sandbox.GeckoKey) {
			return errors.New(path + " holds the key")
		}
		return err
	}))
}

func TestNamesThatGeckoConfusesAreNamed(t *testing.T) {
	w := newWorld(t, sandbox.Profile{})
	w.config.Store = "twins"
	check(t, w.Stock(program.Store{Name: w.config.Store, Authority: program.ClassAuthority, Products: []program.Product{
		{Name: "Mocha", Price: 1, Decimals: program.ClassDecimals, Mint: program.LookalikeMint}, {Name: "MOCHA", Price: 1, Decimals: program.ClassDecimals, Mint: program.ClassMint},
	}}))
	request := buyer.Request{Ask: `one "MOCHA"`}
	w.want(w.buy(request), buyer.Refused, "Mocha", "letter case", "--preparer local")
	w.config.PrepareWith = buyer.BuildLocal
	w.want(w.buy(request), buyer.Landed)
}

func TestNoRunLeavesASession(t *testing.T) {
	w := newWorld(t, sandbox.Profile{})
	for kind, request := range map[buyer.Kind]buyer.Request{buyer.Landed: {}, buyer.Checked: {DryRun: true}, buyer.Refused: {Ask: "one unicorn"}} {
		w.want(w.buy(request), kind)
	}
	for late := time.Now().Add(20 * time.Second); w.GeckoSessions() > 0; time.Sleep(time.Millisecond) {
		if time.Now().After(late) {
			t.Fatalf("%d sessions are open", w.GeckoSessions())
		}
	}
}

func TestTheSessionEndsWhileThePurchaseSettles(t *testing.T) {
	w := newWorld(t, sandbox.Profile{})
	w.config.Timeout = 20 * time.Second
	w.node(fault.On(fault.Method(statuses).While(func() bool { return w.GeckoSessions() > 0 }), fault.NullStatus()))
	w.want(w.buy(buyer.Request{}), buyer.Landed)
}
