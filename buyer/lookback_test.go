package buyer_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/pin"
)

// A way is one rail, by which a test pays one token under an id.
type way func(w *world, id, agent string) (buyer.Outcome, error)

var oneTokenLink = "solana:" + program.ClassAuthority.String() + "?amount=1&spl-token=" + program.ClassMint.String()

func payLink(w *world, id, agent string) (buyer.Outcome, error) {
	w.must(w.OpenTokenAccounts(program.ClassMint, program.ClassAuthority))
	return w.open(buyer.Config{Budget: "2"}).Pay(w.Context(), buyer.PayRequest{Link: oneTokenLink, ID: id, Agent: agent})
}

func buyWith(builder buyer.Builder) way {
	return func(w *world, id, agent string) (buyer.Outcome, error) {
		return w.open(buyer.Config{PrepareWith: builder}).Buy(w.Context(), buyer.Request{Ask: "one espresso", ID: id, Agent: agent})
	}
}

var ways = map[string]way{"Gecko's bytes": buyWith(buyer.BuildGecko), "our bytes": buyWith(buyer.BuildLocal), "a link": payLink}

func (w *world) pays(pay way, id, agent string, want buyer.Kind) buyer.Outcome {
	w.Helper()
	o, err := pay(w, id, agent)
	w.must(err)
	w.expect(o, want)
	return o
}

func (w *world) paidElsewhere(o, first buyer.Outcome) {
	w.Helper()
	onChain := o.Refusal != nil && o.Refusal.Field == pin.FieldRequest && o.Refusal.Where == pin.OnChain
	if !onChain || o.Signed || !strings.Contains(o.Refusal.Error(), first.Signature.String()) {
		w.Fatalf("refused on %v, signed %v; want a refusal that names %s", o.Refusal, o.Signed, first.Signature)
	}
}

// backUp returns what puts the home back as it is now.
func (w *world) backUp() (restore func()) {
	backup := w.TempDir()
	w.must(os.CopyFS(backup, os.DirFS(w.home)))
	return func() { w.home = backup }
}

func TestARestoredHomePaysNoIDAgainAndKeepsItsDailyTotal(t *testing.T) {
	for name, pay := range ways {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.configure("daily_raw = 3000000")
			w.pays(pay, "before", "", buyer.Landed)
			restore := w.backUp()
			first := w.pays(pay, "after", "", buyer.Landed)
			restore()

			for range 2 {
				w.paidElsewhere(w.pays(pay, "after", "", buyer.Refused), first)
			}
			w.accounts(2*espresso, 0)
			w.pays(pay, "third", "", buyer.Landed)
			if o := w.pays(pay, "fourth", "", buyer.Refused); o.Refusal.Field != pin.FieldBudget {
				t.Errorf("refused on %v, want the daily total", o.Refusal)
			}
			w.accounts(3*espresso, 0)
		})
	}
}

func TestANewHomeKnowsAPaidURL(t *testing.T) {
	m := newMarket(t)
	url := m.serve(m.Seller()) + "/v2"
	fetch := func(w *world, id, _ string) (buyer.Outcome, error) {
		return w.open(buyer.Config{}).Fetch(w.Context(), buyer.FetchRequest{URL: url, ID: id})
	}
	first := m.pays(fetch, "report", "", buyer.Landed)
	m.home = t.TempDir()
	m.paidElsewhere(m.pays(fetch, "report", "", buyer.Refused), first)
	m.accounts(first.PaidRaw(), 0)
}

func TestANewHomeLooksBackThirtyDaysAndCountsOnlyTheLast(t *testing.T) {
	w := newWorld(t)
	old := w.pays(payLink, "old", "", buyer.Landed)
	w.must(w.AdvanceTime(29 * 24 * time.Hour))
	for deposit := range uint64(45) { // more than the first page
		w.must(w.SetBalance(w.BuyerKey().PublicKey(), program.ClassMint, 100*espresso+deposit))
	}
	w.home = t.TempDir()
	w.configure("daily_raw = 1000000")
	w.paidElsewhere(w.pays(payLink, "old", "", buyer.Refused), old)
	w.pays(payLink, "new", "", buyer.Landed)
}

func TestANewHomeSaysWhenItsNodeCannotLookBack(t *testing.T) {
	w := newWorld(t)
	if o := w.buy(buyer.Config{}, one("a"), buyer.Landed); len(o.Warnings) > 0 {
		t.Errorf("on a node with all history: %q", o.Warnings)
	}
	w.home = t.TempDir()
	pruned := w.node(fault.On(fault.Method("getFirstAvailableBlock"), fault.Result("1000")))
	o := w.buy(buyer.Config{Chain: pruned}, one("b"), buyer.Landed)
	if len(o.Warnings) != 1 || !strings.Contains(o.Warnings[0], "does not go back 30 days") {
		t.Errorf("on a pruned node: %q", o.Warnings)
	}
}

func TestAnotherHomesPaymentCountsAgainstItsOwnAgentOnly(t *testing.T) {
	const agents = "[[agent]]\nname = 'a'\nkeyid = 'eip155:1:0x1111111111111111111111111111111111111111'\ndaily_raw = 1000000\n" +
		"[[agent]]\nname = 'b'\nkeyid = 'eip155:1:0x2222222222222222222222222222222222222222'\ndaily_raw = 1000000\n"
	w := newWorld(t)
	w.configure(agents)
	restore := w.backUp()
	w.pays(payLink, "1", "a", buyer.Landed)
	restore()
	if o := w.pays(payLink, "2", "a", buyer.Refused); o.Refusal.Field != pin.FieldBudget {
		t.Errorf("refused on %v, want the agent's daily total", o.Refusal)
	}
	w.pays(payLink, "1", "b", buyer.Landed) // each agent has ids of its own
}

func TestACopiedTagUsesNoIDUp(t *testing.T) {
	w := newWorld(t)
	wallet, stranger := w.BuyerKey().PublicKey(), solana.NewWallet().PrivateKey
	w.must(w.Fund(stranger.PublicKey(), solana.LAMPORTS_PER_SOL))
	w.must(w.SetBalance(stranger.PublicKey(), program.ClassMint, 1))
	from, to := program.ATA(stranger.PublicKey(), program.ClassMint), program.ATA(wallet, program.ClassMint)
	forged := func(id string) string { return string(payment.TagOf(wallet, payment.Key{ID: id}).NewMemo()) }
	_, err := w.Submit([]solana.PrivateKey{stranger},
		solana.NewInstruction(solana.MemoProgramID, nil, []byte(forged("by-a-stranger"))),
		program.TransferChecked(from, program.ClassMint, to, stranger.PublicKey(), 1, program.ClassDecimals))
	w.must(err)
	w.pays(payLink, "by-a-stranger", "", buyer.Landed)

	// A merchant chooses a memo that our key does sign.
	link := buyer.PayRequest{Link: oneTokenLink + "&memo=" + forged("by-a-merchant")}
	o, err := w.open(buyer.Config{Budget: "2"}).Pay(w.Context(), link)
	w.must(err)
	w.expect(o, buyer.Landed)
	w.pays(payLink, "by-a-merchant", "", buyer.Landed)
}

func TestTwoHomesThatPayOneLinkOnOneBlockhashMakeTwoPayments(t *testing.T) {
	w := newWorld(t)
	w.must(w.OpenTokenAccounts(program.ClassMint, program.ClassAuthority))
	block, err := w.Head(ledger.Confirmed)
	w.must(err)
	sameBlockhash := fault.On(fault.Method("getLatestBlockhash"), fault.Set("value.blockhash", `"`+block.Hash.String()+`"`))
	pay := func(w *world, id, _ string) (buyer.Outcome, error) {
		c := buyer.Config{Budget: "2", Chain: w.node(sameBlockhash)}
		return w.open(c).Pay(w.Context(), buyer.PayRequest{Link: oneTokenLink, ID: id})
	}
	first := w.pays(pay, "here", "", buyer.Landed)
	w.home = t.TempDir()
	second := w.pays(pay, "there", "", buyer.Landed)
	if *first.Signature == *second.Signature || w.paid() != 2*espresso {
		t.Errorf("two receipts, for %s and %s, and %d was paid", first.Signature, second.Signature, w.paid())
	}
}

func TestAGuardAloneUsesNoIDUp(t *testing.T) {
	w := newWorld(t)
	lost := buyer.Config{Chain: w.node(fault.On(fault.Payments(), fault.Swallow())), Timeout: 2 * time.Second}
	w.buy(lost, one("a"), buyer.Pending)
	w.must(w.Advance(400))
	w.home = t.TempDir()
	w.buy(buyer.Config{}, one("a"), buyer.Landed)
	w.accounts(espresso, 0)
}

func TestAnIDKeepsToItsFirstPrice(t *testing.T) {
	w := newWorld(t)
	w.reprice(10_000)
	w.strand(buyer.Config{}, one("a"))
	w.must(w.Advance(400))
	w.resume(buyer.Config{}, buyer.Expired)

	w.reprice(1_900_000)
	w.refuse(buyer.Config{}, one("a"), "price_raw: asked at most 10000, found 1900000")
	w.reprice(9_000)
	w.buy(buyer.Config{}, one("a"), buyer.Landed)
	w.accounts(9_000, 0)
}

func TestARestoredHomeSaysWhenItsNodeHasDroppedTheTimeSinceItsBackup(t *testing.T) {
	w := newWorld(t)
	w.pays(payLink, "before", "", buyer.Landed)
	restore := w.backUp()
	if o := w.pays(payLink, "after", "", buyer.Landed); len(o.Warnings) > 0 {
		t.Errorf("on a node with all history: %q", o.Warnings)
	}
	restore()
	w.deposit(1)
	pruned := w.node(fault.On(listings, fault.Edit("", func(page []json.RawMessage) []json.RawMessage { return page[:1] })))
	o := w.buy(buyer.Config{Chain: pruned}, one("new"), buyer.Landed)
	if len(o.Warnings) != 1 || !strings.Contains(o.Warnings[0], "where this home last looked") {
		t.Errorf("on a pruned node: %q", o.Warnings)
	}
}

func TestAnIdThatLandedAtNoPriceIsUsedUpToo(t *testing.T) {
	for _, builder := range []buyer.Builder{buyer.BuildGecko, buyer.BuildLocal} {
		t.Run(string(builder), func(t *testing.T) {
			w, c := newWorld(t), buyer.Config{PrepareWith: builder}
			w.reprice(0)
			free := w.buy(c, one("a"), buyer.Landed)
			w.home = t.TempDir()
			w.reprice(espresso)
			w.refuse(c, one("a"), `request: asked "a", found paid in `+free.Signature.String())
		})
	}
}
