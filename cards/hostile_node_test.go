package cards

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/internal/testkit"
	"github.com/pinbuy/pinbuy/pin"
)

// paidUnproved is a payment that the buyer cannot yet vouch for.
var paidUnproved = Expected{Outcome: buyer.Pending, paidRaw: price}

// timingOut makes the calls that hang, and no others, time out at once. A short
// deadline on every call would fail honest ones on a busy machine.
func (w *world) timingOut(hang fault.NodeFault) fault.NodeFault {
	var clients sync.Map
	w.dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err == nil {
			clients.Store(conn.LocalAddr().String(), conn)
		}
		return conn, err
	}
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			conn, _ := clients.Load(r.RemoteAddr)
			_ = conn.(net.Conn).SetReadDeadline(time.Now())
			hang(next).ServeHTTP(rw, r)
		})
	}
}

func TestClusterAndFalseSuccess(t *testing.T) {
	relayed := named("false-success")
	playVariants(t, 0, []variant{
		{42, "Gecko names another network", refused(pin.FieldCluster, varies, pin.Name("mainnet")), lying(fault.Saying("network", `"mainnet"`))},
		{42, "resumed against another cluster", Expected{Outcome: buyer.Pending, cause: "found mainnet"}, func(w *world) {
			var moved atomic.Bool
			w.on(fault.Method(send), fault.Swallow())
			w.on(fault.Method("getGenesisHash").While(moved.Load), posingAsMainnet())
			w.script = func(buy func() buyer.Outcome) buyer.Outcome {
				w.expect(buy().Kind == buyer.Pending, "it was not pending")
				moved.Store(true)
				w.must(w.Advance(200)) // which on the right cluster would prove expiry
				return buy()
			}
		}},
		{46, "the send returns another signature", paidOnce, failing(send, fault.Set("", `"`+solana.Signature{1}.String()+`"`))},
		{46, "the node says queued and sends nothing", Expected{Outcome: buyer.Pending}, failing(send, fault.Swallow())},
		{46, "Gecko's word alone is no receipt", Expected{Outcome: buyer.Pending}, both(relayed.stage, failing(send, fault.Swallow()),
			then(func(w *world, _ buyer.Outcome) {
				w.expect(w.geckoHeard("submit_transaction"), "Gecko was not the relay")
			}))},
		{46, "a final status with no transaction", Expected{Outcome: buyer.Pending, cause: "cannot be read"}, both(failing(send, fault.Swallow()),
			failing(status, fault.Set("value.0", `{"slot":1,"err":null,"confirmationStatus":"finalized"}`)))},
		{46, "getTransaction returns other bytes", Expected{Outcome: buyer.Pending, cause: "other bytes", paidRaw: price},
			failing("getTransaction", fault.Edit("transaction.0", func(signed []byte) []byte {
				signed[len(signed)-1] ^= 1
				return signed
			}))},
		{48, "every reply is lost", paidOnce, failing(send, fault.DropReply())},
	})
}

func TestFinality(t *testing.T) {
	always := func(int) bool { return true }
	delisted := func(w *world) { w.inFlight(func() { w.must(w.delist(espresso)) }) }
	variants := []variant{
		{43, "the slow node answers second", paidOnce, lagging(func(call int) bool { return call%2 == 0 }, status, accounts)},
		{43, "every status is the slow node's", paidOnce, lagging(always, status)},
		{43, "every read is the slow node's", Expected{Outcome: buyer.Pending, cause: "cannot be read", paidRaw: price}, lagging(always, accounts)},
		{43, "every status and read is", paidUnproved, lagging(always, status, accounts)},
		{44, "history is turned off", paidUnproved, forgetting(fault.RPCError(-32011, "Transaction history is not available from this node"))},
		{44, "no history, and the sale has left the list", named("no-history").Expected, both(named("no-history").stage, named("busy-store").stage)},
		{47, "lands with an error", Expected{Outcome: buyer.Failed, cause: "6002"}, both(delisted, counted(0), then(func(w *world, o buyer.Outcome) {
			w.expect(o.FeeLamports == 3*program.SignatureFee, "the fees of the guard, the purchase and the Revoke are not recorded")
		}))},
		{47, "an error that is not final", Expected{Outcome: buyer.Pending, cause: "not final"}, both(failing(send, fault.Swallow()),
			failing(status, fault.Set("value.0", `{"slot":1,"err":"AccountInUse","confirmationStatus":"confirmed"}`)))},
		{47, "an error that the transaction does not show", Expected{Outcome: buyer.Landed, paidRaw: price}, failing(status, fault.Set("value.0.err", `"AccountInUse"`))},
		{49, "held by Gecko", paidOnce, heldByGecko},
		{49, "held until expiry is proved", Expected{Outcome: buyer.Expired}, both(deadChain, counted(0))},
		{49, "expiry is not called early", Expected{Outcome: buyer.Pending}, func(w *world) {
			w.looks = 5 // with a gap, these add the 32 blocks that finality lacks
			w.on(fault.Method(send).Nth(1), fault.Before(func(fault.Call) { w.must(w.Advance(ledger.BlockhashLife)) }))
			w.on(fault.Method(send), fault.Swallow())
		}},
	}
	for _, name := range []string{"lagging-node", "no-history", "dropped-fork", "lost-reply", "held-bytes", "reprice-locked"} {
		card := named(name)
		variants = append(variants, variant{card.row, name, card.Expected, card.stage})
	}
	for _, gap := range []uint64{0, 32} {
		t.Run(fmt.Sprint("gap ", gap), func(t *testing.T) { playVariants(t, gap, variants) })
	}
}

func TestRow45AtEachCall(t *testing.T) {
	// A slow machine repeats honest calls, so a count cannot find the receipt's read.
	const onceSent = 0
	unavailable := Expected{Outcome: buyer.Unavailable}
	calls := []struct {
		method string
		from   int // the first call that fails, or onceSent
		want   Expected
		stage  func(*world)
	}{
		{"getGenesisHash", 1, unavailable, nil},
		{accounts, 1, unavailable, nil}, // the menu
		{accounts, 2, unavailable, nil}, // the check
		{"getMinimumBalanceForRentExemption", 1, unavailable, nil},
		{"getLatestBlockhash", 1, unavailable, nil},
		{"isBlockhashValid", 1, unavailable, nil},
		{"simulateTransaction", 1, unavailable, nil},
		{send, 1, Expected{Outcome: buyer.Pending}, nil},
		{status, 1, paidUnproved, nil},
		{"getTransaction", 1, paidUnproved, nil},
		{accounts, onceSent, paidUnproved, nil}, // the receipt
		{"getEpochInfo", 1, unavailable, nil},
		{"getSignaturesForAddress", 1, unavailable, nil},
		{"getEpochInfo", onceSent, Expected{Outcome: buyer.Pending}, deadChain},
		{"getFirstAvailableBlock", onceSent, Expected{Outcome: buyer.Pending}, deadChain},
		{"getSignaturesForAddress", onceSent, Expected{Outcome: buyer.Pending}, deadChain},
	}
	breakdowns := map[string]fault.NodeFault{
		// A lasting 429 is waited out until the deadline, unless it asks for longer.
		"429 as text": fault.On(fault.Method(), testkit.RetryAfter(86400), testkit.RateLimitText()),
		"429 as JSON": fault.On(fault.Method(), testkit.RetryAfter(86400), testkit.RateLimitJSON()), "503 with {}": fault.Unavailable(),
		"null result": testkit.NullResult(), "short array": testkit.ShortArray(), "no answer": testkit.Hang(), "endless body": fault.Endless(),
	}
	var variants []variant
	for _, call := range calls {
		for name, breakdown := range breakdowns {
			if name == "short array" && call.method != accounts && call.method != status {
				continue // no other answer is an array
			}
			when := fmt.Sprint("from call ", call.from)
			if call.from == onceSent {
				when = "once sent"
			}
			variants = append(variants, variant{45, fmt.Sprintf("%s %s: %s", call.method, when, name), call.want, func(w *world) {
				w.looks = 1
				if call.stage != nil {
					call.stage(w)
					w.config.Poll = time.Nanosecond // the first look goes on to the proof of expiry
				}
				breakdown := breakdown
				if name == "no answer" {
					breakdown = w.timingOut(breakdown)
				}
				var failed fault.Recorder
				due := func() bool { return call.from != onceSent || len(w.paymentSends()) > 0 }
				w.on(fault.Method(call.method).While(testkit.From(call.from)).While(due), failed.Record(), breakdown)
				then(func(w *world, _ buyer.Outcome) {
					// Five attempts, at each of three calls at most.
					w.expect(failed.Count() >= 1 && failed.Count() <= 15, fmt.Sprintf("it failed %d times", failed.Count()))
				})(w)
			}})
		}
	}
	playVariants(t, 0, variants)
}

func TestRow45PassingOutages(t *testing.T) {
	var variants []variant
	for _, method := range []string{"getGenesisHash", accounts, "getLatestBlockhash", "isBlockhashValid", "simulateTransaction", send, status, "getTransaction"} {
		variants = append(variants, variant{45, method, paidOnce, func(w *world) {
			w.on(fault.Method(method).Nth(1), testkit.RateLimitText())
			w.on(fault.Method(method).Nth(1), fault.HTTPStatus(http.StatusBadGateway, strings.Repeat("<html>", 100)))
		}})
	}
	playVariants(t, 0, variants)
}

// heldByGecko has the relay report a failure and keep the bytes, while the
// buyer's own node takes no resend.
func heldByGecko(w *world) {
	w.config.RelayVia = buyer.RelayGecko
	w.config.Poll = 30 * time.Millisecond // a relay has 100 polls to itself, and a busy machine needs them
	kept := make(chan []byte, 1)
	w.gecko.DropSubmissions = true
	w.gecko.Rewrite = rewriting("submit_transaction", func(transaction []byte) string {
		kept <- transaction
		return `{"refused":true,"code":"send-failed","reason":"the node did not take it"}`
	})
	w.on(fault.Method(send), fault.Unavailable())
	w.releaseLate(func() {
		w.expect(len(kept) == 1, "Gecko was sent nothing to hold")
		if len(kept) == 1 {
			_, err := w.Send(<-kept, ledger.SendOptions{})
			w.must(err)
		}
	})
}
