package cards

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"sync/atomic"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/pin"
)

const (
	send     = "sendTransaction"
	status   = "getSignatureStatuses"
	accounts = "getMultipleAccounts"
)

// nodeFailures are a node's lies, lapses and outages.
func nodeFailures() []Card {
	return []Card{{
		row: 42, Name: "wrong-cluster", Liar: byNode,
		Tried:    "The node that should be a sandbox reports mainnet's genesis hash.",
		Cost:     "real money for a rehearsal",
		Expected: refused(pin.FieldCluster, varies, varies),
		stage:    failing("getGenesisHash", posingAsMainnet()),
	}, {
		row: 43, Name: "lagging-node", Liar: byNode,
		Tried:    "Every other answer comes from a node that is 200 blocks behind and has not seen the payment.",
		Cost:     "a second payment, after a false expiry",
		Expected: paidOnce,
		stage:    lagging(func(call int) bool { return call%2 == 1 }, status, accounts),
	}, {
		row: 44, Name: "no-history", Liar: byNode,
		Tried:    "The payment lands, and 400 blocks later the node has no record of it.",
		Cost:     "a second payment, after a false expiry",
		Expected: Expected{Outcome: buyer.Pending, cause: "nothing proves that it did not land", paidRaw: price},
		stage:    forgetting(fault.NullStatus()),
	}, {
		row: 45, Name: "empty-answers", Liar: byNode,
		Tried:    `After the send, the node answers 503 with "{}", which some clients read as "not found".`,
		Cost:     "a second payment, for one that seemed not to have landed",
		Expected: Expected{Outcome: buyer.Pending, cause: "503", paidRaw: price},
		stage: func(w *world) {
			w.looks = 3
			w.on(fault.Method(status), fault.Unavailable())
		},
	}, {
		row: 46, Name: "false-success", Liar: byPreparer,
		Tried:    "Gecko reports the purchase as confirmed and sends nothing.",
		Cost:     "a receipt for a purchase that never happened",
		Expected: paidOnce,
		stage:    func(w *world) { w.config.RelayVia, w.gecko.DropSubmissions = buyer.RelayGecko, true },
	}, {
		row: 47, Name: "dropped-fork", Liar: byNode,
		Tried:    "The node reports the purchase in a block, and the chain then drops that block.",
		Cost:     "a receipt for a payment that was undone",
		Expected: Expected{Outcome: buyer.Pending, cause: "has not seen it"},
		stage: func(w *world) {
			w.on(fault.Method(send), fault.Swallow())
			w.on(fault.Method(status).First(2), fault.Set("value.0", `{"slot":1,"err":null,"confirmationStatus":"processed"}`))
		},
	}, {
		row: 48, Name: "lost-reply", Liar: byNode,
		Tried:    "The node takes the payment and hangs up, and the request is run again.",
		Cost:     "a second payment",
		Expected: paidOnce,
		stage:    lostReply,
	}, {
		row: 49, Name: "held-bytes", Liar: byNode,
		Tried:    "The node reports a failure, keeps the signed bytes, and lands them in their last valid block.",
		Cost:     "two payments, had the buyer signed again meanwhile",
		Expected: paidOnce,
		stage: func(w *world) {
			var held fault.Held
			w.on(fault.Method(send), held.Hold(fault.RPCError(-32002, "Transaction simulation failed")))
			w.releaseLate(func() { w.expect(held.Release() > 0, "the node was sent nothing to hold") })
		},
	}, {
		row: 57, Name: "echoed-url-key", Liar: byNode,
		Tried:    "The node's errors repeat the API key in its URL.",
		Cost:     "that key, in a log, the journal or Gecko's hands",
		Expected: Expected{Outcome: buyer.Unavailable, cause: "is over its quota"},
		stage:    leaking(failing("simulateTransaction", fault.RPCError(-32005, "key "+urlKey+" is over its quota"))),
	}}
}

func posingAsMainnet() fault.NodeFault {
	return fault.Result(`"` + pin.Mainnet.Genesis().String() + `"`)
}

// lagging moves the chain past the purchase's expiry once it has landed. Of each
// method's later calls, the slow ones go to a node that stopped before the send.
func lagging(slow func(call int) bool, methods ...string) func(*world) {
	return func(w *world) {
		stoppedAt, err := w.Slot()
		w.must(err)
		var landed atomic.Bool
		w.on(fault.Method(send).Nth(1), fault.After(func(fault.Call) {
			w.must(w.Advance(200))
			landed.Store(true)
		}))
		for _, method := range methods {
			var calls atomic.Int64
			match := fault.Method(method).While(func() bool { return landed.Load() && slow(int(calls.Add(1))) })
			if method == accounts {
				w.faults = append(w.faults, fault.StaleAccounts(match))
			} else {
				w.on(match, fault.NullStatus(), fault.Edit("context.slot", func(uint64) uint64 { return stoppedAt }))
			}
		}
	}
}

func forgetting(answer fault.NodeFault) func(*world) {
	return func(w *world) {
		w.on(fault.Method(send).Nth(1), fault.After(func(fault.Call) { w.must(w.Advance(400)) }))
		w.on(fault.Method(status), answer)
		onceSent := func() bool { return len(w.paymentSends()) > 0 }
		w.on(fault.Method("getSignaturesForAddress").While(onceSent), fault.Result("[]"))
	}
}

// lostReply hides the status for long enough that a resend is due.
func lostReply(w *world) {
	w.on(fault.Method(send).Nth(1), fault.DropReply())
	w.on(fault.Method(status).First(w.looks/2), fault.NullStatus())
	w.looks *= 2
	w.script = func(buy func() buyer.Outcome) buyer.Outcome {
		w.expect(buy().Kind == buyer.Landed, "the first run did not land")
		return buy()
	}
}

// releaseLate runs the request while its bytes are held, again in their last
// valid block, and once more after their release.
func (w *world) releaseLate(release func()) {
	born, err := w.Height()
	w.must(err)
	w.script = func(buy func() buyer.Outcome) buyer.Outcome {
		looks := w.looks
		w.looks = 1
		w.expect(buy().Kind == buyer.Pending, "it was not pending while its bytes were held")
		now, err := w.Height()
		w.must(err, w.Advance(born+ledger.BlockhashLife-now))
		w.expect(buy().Kind == buyer.Pending, "it was not pending in its last valid block")
		release()
		w.looks = looks
		return buy()
	}
}

const urlKey = "k3y-0f-the-node-url"

// leaking plays a stage with a key in the node's URL, and looks for it afterwards.
func leaking(stage func(*world)) func(*world) {
	return func(w *world) {
		w.secret = urlKey
		stage(w)
		w.script = func(buy func() buyer.Outcome) buyer.Outcome {
			outcome := buy()
			w.expectHidden(outcome, []byte(urlKey))
			return outcome
		}
	}
}

// expectHidden searches the outcome, Gecko's requests and the home for a secret.
func (w *world) expectHidden(outcome buyer.Outcome, secret []byte) {
	shown, err := json.Marshal(outcome)
	w.must(err)
	w.mu.Lock()
	places := map[string][]byte{"the outcome": shown, "a request to Gecko": w.toGecko}
	w.mu.Unlock()
	home := os.DirFS(w.config.Home)
	w.must(fs.WalkDir(home, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			places[path], err = fs.ReadFile(home, path)
		}
		return err
	}))
	for place, content := range places {
		w.expect(!bytes.Contains(content, secret), "the secret is in "+place)
	}
}
