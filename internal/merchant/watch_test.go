package merchant

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/pin"
)

// A counter is the class's store under a watch, on a chain where nothing becomes final.
type counter struct {
	*testing.T
	Merchant
	box   *sandbox.Sandbox
	watch *Watch
}

func newCounter(t *testing.T) counter {
	m, box := newMerchantOn(t)
	c := counter{T: t, Merchant: m, box: box}
	c.order(program.ClassAuthority, 9) // before the watch, so no news
	books, err := Sales(t.Context(), m.Node, program.ClassStoreName)
	check(t, err)
	c.watch = NewWatch(m.Node, books)
	return c
}

func (c counter) espresso(payee solana.PublicKey, table uint8) solana.Instruction {
	return program.Purchase{
		Store: program.ClassStoreName, Product: "Espresso", Table: table, Buyer: c.box.BuyerKey().PublicKey(), Authority: payee, Mint: program.ClassMint,
	}.Instruction()
}

func (c counter) order(payee solana.PublicKey, table uint8) solana.Signature {
	return c.send(c.espresso(payee, table))
}

func (c counter) send(instructions ...solana.Instruction) solana.Signature {
	key := c.box.BuyerKey()
	blockhash, _, err := c.Node.Blockhash(c.Context())
	check(c.T, err)
	tx, err := solana.NewTransaction(instructions, blockhash, solana.TransactionPayer(key.PublicKey()))
	check(c.T, err)
	_, err = tx.Sign(func(solana.PublicKey) *solana.PrivateKey { return &key })
	check(c.T, err)
	signed, err := tx.MarshalBinary()
	check(c.T, errors.Join(err, c.Node.Send(c.Context(), signed)))
	return tx.Signatures[0]
}

func (c counter) poll() (News, string) {
	news, err := c.watch.Poll(c.Context())
	check(c.T, err)
	var orders []string
	for _, o := range news.Orders {
		orders = append(orders, strings.TrimSpace(fmt.Sprintf("#%d table %d %s %s", o.ID, o.Table, o.Verdict, o.Why)))
	}
	return news, strings.Join(orders, "; ")
}

func TestWatchJudgesEachSaleByItsOwnTransaction(t *testing.T) {
	c, thief := newCounter(t), solana.NewWallet().PublicKey()
	paid := c.order(program.ClassAuthority, 1)
	c.order(thief, 2)
	c.order(c.box.BuyerKey().PublicKey(), 3)
	c.send(c.espresso(thief, 4), c.espresso(program.ClassAuthority, 4), c.espresso(program.ClassAuthority, 4))
	news, got := c.poll()
	want := fmt.Sprintf("#1 table 1 paid; #2 table 2 unpaid the money went to %s; #3 table 3 unpaid the buyer paid itself; "+
		"#4 table 4 unpaid the money went to %[1]s; #5 table 4 paid; #6 table 4 paid", thief)
	if got != want || *news.Orders[0].Signature != paid || news.Missed.Count > 0 {
		t.Errorf("got %s\nwant %s", got, want)
	}
	if _, again := c.poll(); again != "" {
		t.Errorf("reported again: %s", again)
	}
}

func TestWatchSaysWhatItMissed(t *testing.T) {
	c := newCounter(t)
	for table := range uint8(5) {
		c.send(slices.Repeat([]solana.Instruction{c.espresso(program.ClassAuthority, table)}, 5)...)
	}
	news, got := c.poll()
	if news.Missed != (Gap{First: 1, Count: 5}) || strings.Count(got, " paid") != program.MaxSales || !strings.HasPrefix(got, "#6 table 1 paid") {
		t.Errorf("missed %+v, and saw %s", news.Missed, got)
	}
}

func TestASaleWithNoTransactionWaitsAndIsNeverPaid(t *testing.T) {
	c := newCounter(t)
	store, err := Read(t.Context(), c.Node, program.ClassStoreName)
	check(t, err)
	forged := store.Sales[0]
	forged.ID++
	store.Sales, store.TotalPurchases = append(store.Sales, forged), 2
	check(t, c.box.SetStore(store))
	if _, got := c.poll(); got != "" {
		t.Errorf("did not wait for the node's history: %s", got)
	}
	c.watch.patience = 0
	if _, got := c.poll(); !strings.HasPrefix(got, "#1 table 9 unknown") {
		t.Errorf("got %s", got)
	}
	store.Sales, store.TotalPurchases = nil, 0
	check(t, c.box.SetStore(store))
	if news, _ := c.poll(); !news.Reopened {
		t.Error("a counter that fell went unremarked")
	}
}

func TestSalesAreNumberedOnPastACutLog(t *testing.T) {
	c := newCounter(t)
	signature := c.send(c.espresso(program.ClassAuthority, 1), c.espresso(solana.NewWallet().PublicKey(), 1))
	entry, _, err := c.Node.LookupAt(t.Context(), chain.Confirmed, signature)
	check(t, err)
	store, err := Read(t.Context(), c.Node, program.ClassStoreName)
	check(t, err)
	for len(program.LoggedSales(entry.Logs)) > 1 {
		entry.Logs = entry.Logs[:len(entry.Logs)-1]
	}
	if got := paymentsIn(entry, store, store.Sales); len(got) != 2 || got[1].Verdict != Paid || got[2].Verdict != Unpaid {
		t.Errorf("got %+v", got)
	}
	if entry.Logs = nil; len(paymentsIn(entry, store, store.Sales)) > 0 {
		t.Error("sales were numbered with no log at all")
	}
}

func TestDeliverMarksOnlyAListedSale(t *testing.T) {
	c := newCounter(t)
	for _, signs := range []bool{true, false} {
		if d, err := c.Deliver(t.Context(), program.ClassStoreName, 0); err != nil || !d.Sale.Marked || (d.Signature != nil) != signs {
			t.Fatalf("%+v, %v", d, err)
		}
	}
	_, err := c.Deliver(t.Context(), program.ClassStoreName, 1)
	if refusal, ok := errors.AsType[*pin.Refusal](err); !ok || refusal.Error() != "sale: asked 1, found sales 0 to 0" {
		t.Errorf("got %v", err)
	}
}
