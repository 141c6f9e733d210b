package audit

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// A Mismatch is one field with both of its values, under a refusal's keys.
type Mismatch struct {
	Field string `json:"field"`
	Asked Value  `json:"asked"` // what the receipt says, or any true payment would show
	Found Value  `json:"found"` // what the chain has
	Note  string `json:"note"`
}

// String returns the mismatch, safe to print.
func (m Mismatch) String() string {
	line := fmt.Sprintf("%s: claimed %s, found %s", m.Field, m.Asked, m.Found)
	if m.Note != "" {
		line += " (" + m.Note + ")"
	}
	return text.Line(line)
}

// A Value is spelt as in a fields.Map.
type Value string

const maxValue = 200 // runes

func name[T ~string](s T) Value { return Value(strconv.Quote(string(s))) }

// String returns the value, safe to print.
func (v Value) String() string { return text.Line(text.Cut(cmp.Or(string(v), "nothing"), maxValue)) }

// MarshalJSON writes a number as one, and an absent value as null.
func (v Value) MarshalJSON() ([]byte, error) {
	if s, err := strconv.Unquote(string(v)); err == nil {
		return json.Marshal(text.Cut(s, maxValue))
	}
	if written := []byte(cmp.Or(v, "null")); json.Valid(written) && len(written) <= maxValue {
		return written, nil
	}
	return json.Marshal(v.String())
}

func (r *ReceiptResult) contradict(field string, asked, found Value, note string) {
	r.Verdict, r.Reason = Contradicted, ""
	if at := slices.IndexFunc(r.Mismatches, func(m Mismatch) bool { return m.Field == field }); at < 0 {
		r.Mismatches = append(r.Mismatches, Mismatch{field, asked, found, note})
	} else if r.Mismatches[at].Note == "" {
		r.Mismatches[at].Note = note
	}
}

// The fields of a receipt, in the order in which they are reported.
var (
	provable = strings.Fields(`program rail store product quantity price_raw mint decimals buyer payee destination table
		buyer_delta_raw store_delta_raw fee_lamports rent_lamports slot token_program`)
	// Every receipt has these, so one that lacks any is pointed out.
	usual = strings.Fields("store product price_raw mint buyer buyer_delta_raw store_delta_raw slot")
	// These are the buyer's own words, clock and reads of past state.
	unprovable = strings.Fields("ask intent_pinned_at pin_digest total_purchases_before total_purchases_after before after")
)

func (c Submission) rail() pin.Rail { return pin.Rail(c.Says.Text("rail")) }

// Templated reports whether the class's template wrote the receipt. It gives its files no version.
func (c Submission) Templated() bool { return c.Says != nil && c.Says["version"] == "" }

func programOf(rail pin.Rail) string {
	if rail == pin.RailStore {
		return program.LetMeBuy.String()
	}
	return solana.TokenProgramID.String()
}

// compare holds each of a receipt's fields against the payment.
func (r *ReceiptResult) compare(submission Submission, p Payment, network pin.Network) {
	says := submission.Says
	if says == nil {
		return
	}
	if (submission.rail() == pin.RailStore) != (p.Rail == pin.RailStore) {
		r.contradict("program", name(programOf(submission.rail())), name(p.Program.String()),
			"the transaction is "+p.Summary())
	}
	// A web seller is a URL. Under a store's name, any transfer would pass for a sale there.
	if p.Rail.IsWeb() && states(says, "store") && !strings.Contains(says.Text("store"), "://") {
		r.contradict("store", Value(says["store"]), "", "the transaction calls no store")
	}
	for _, label := range []string{"network", "source"} {
		if states(says, label) && !strings.EqualFold(strings.TrimSpace(says.Text(label)), string(network)) {
			r.contradict(label, Value(says[label]), name(network), "")
		}
	}
	if link := says.Text("explorer"); link != "" && !strings.Contains(link, r.Signature) {
		r.contradict("explorer", name(link), name(r.Signature), "the link is to another transaction")
	}

	truth, _ := documentOf(p) // a Payment always encodes
	excused := submission.excused()
	for _, field := range provable {
		switch said, found := says[field], truth[field]; {
		case !states(says, field):
			if slices.Contains(usual, field) {
				r.Notes = append(r.Notes, "it does not state "+field)
			}
		case same(said, found):
		case found == "":
			r.Unproven = append(r.Unproven, field)
		case slices.Contains(excused, field):
			r.Notes = append(r.Notes, "it is marked as not reconciled, and has "+Mismatch{Field: field,
				Asked: Value(said), Found: Value(found)}.String())
		default:
			r.contradict(field, Value(said), Value(found), "")
		}
	}
	// The template states no quantity, since it always buys one.
	if !states(says, "quantity") && p.Quantity != 1 && same(says["store_delta_raw"], says["price_raw"]) {
		r.contradict("quantity", "1", Value(truth["quantity"]), "")
	}
	r.compareItems(says, truth, p.priced && !slices.Contains(excused, "price_raw"))
	r.compareTerms(says, p)
	r.compareSplits(says, truth)
	for _, field := range unprovable {
		if states(says, field) {
			r.Unproven = append(r.Unproven, field)
		}
	}
}

// excused returns the fields in which an honest receipt that admits to not
// being reconciled differs from its transaction. The template's deltas are
// those of two reads, which another's sale can spoil. Our price is the pinned
// one, which a merchant can raise. Either way the other figure must hold.
func (c Submission) excused() []string {
	switch {
	case c.Says["reconciled"] != "false" || c.Says["findings.0"] == "":
		return nil
	case c.Templated():
		return []string{"buyer_delta_raw", "store_delta_raw"}
	default:
		return []string{"price_raw"}
	}
}

func states(says Document, field string) bool { return says[field] != "" && says[field] != "null" }

// same lets a number be written as a string, as tools do that fear rounding it.
func same(said, found string) bool { return said == found || said == `"`+found+`"` }

func (r *ReceiptResult) compareItems(says, truth Document, priced bool) {
	if !states(says, "items") {
		return // product and price_raw sum up an order
	}
	for i := 0; ; i++ {
		item := "items." + strconv.Itoa(i)
		if says[item] == "" && truth[item] == "" {
			return
		}
		if says[item] == "" || truth[item] == "" {
			r.contradict(item+".product", Value(says[item+".product"]), Value(truth[item+".product"]), "")
			return
		}
		for _, part := range []string{"product", "quantity", "price_raw"} {
			if field := item + "." + part; part == "price_raw" && !priced {
				r.Unproven = append(r.Unproven, field)
			} else if !same(says[field], truth[field]) {
				r.contradict(field, Value(says[field]), Value(truth[field]), "")
			}
		}
	}
}

func (r *ReceiptResult) compareTerms(says Document, p Payment) {
	if !states(says, "terms") {
		return
	}
	said, err := program.InvoiceOf(pin.Pin{Invoice: says.Text("terms")})
	found := p.terms
	found.Request = said.Request // the request that was paid for is on no chain
	if said.Memo == "" && p.Rail == pin.RailX402 {
		found.Memo = "" // the buyer's own nonce
	}
	if err != nil || said.String() != found.String() {
		r.contradict("terms", Value(says["terms"]), name(found.String()), "")
	}
}

// checkPayee demands what makes a transaction a payment, whatever a receipt
// says: the seller, and not the buyer, is richer by the price.
func (r *ReceiptResult) checkPayee(p Payment, o owner) {
	total, _ := p.order().TotalRaw()
	price := new(big.Int).SetUint64(total)
	switch {
	case p.mixed:
		r.contradict("instructions", name("one order"), name("purchases for several stores, wallets or tokens"), "")
	case p.Rail == pin.RailStore && o.err == nil && o.wallet != p.Payee:
		r.contradict("destination", name(program.ATA(o.wallet, p.Mint).String()), name(p.Destination.String()),
			fmt.Sprintf("%s was paid; the store's owner %s got %d raw", p.Payee, o.wallet, p.received(o.wallet)))
	case p.Payee == p.Buyer:
		r.contradict("destination", name("a seller other than the buyer"), name(p.Destination.String()),
			"the buyer paid itself, so nothing moved")
	case len(p.legs) > 1:
		r.checkLegs(p)
	case p.StoreDeltaRaw.Cmp(price) < 0:
		r.contradict("store_delta_raw", Value(price.String()), Value(p.StoreDeltaRaw.String()),
			"the seller did not keep the price")
	}
	if o.err != nil && r.Verdict == Genuine {
		if _, outage := errors.AsType[*chain.Error](o.err); outage {
			r.Trouble = o.err
		}
		r.Verdict = Unknown
		r.Reason = fmt.Sprintf("the rest holds, but it is not known whether %s, who was paid, owned the store: %v",
			p.Payee, o.err)
	}
}
