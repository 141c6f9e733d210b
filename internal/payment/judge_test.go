package payment_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
	//nolint:revive // The tests read as the rules do.
)

// Each case edits the evidence of a lost payment, signed at slot 1000 and judged at 2000.
func TestJudge(t *testing.T) {
	type edit = func(*payment.Evidence)
	var (
		deposit   = func(e *payment.Evidence) { e.Account.BalanceRaw += 3 }
		fall      = func(e *payment.Evidence) { e.Account.BalanceRaw -= price }
		complete  = func(e *payment.Evidence) { e.Account.Sales.Complete = true }
		witness   = func(e *payment.Evidence) { e.Witness = new(silent("witness", 2000)) }
		noted     = func(e *payment.Evidence) { e.Payment.Signed.Witness = "witness" }
		pruned    = func(e *payment.Evidence) { e.Node.Horizon.FirstSlot = 1001 }
		lands     = func(e *payment.Evidence) { e.Node = saw("node", *e.Payment.Signed, "") }
		fails     = func(e *payment.Evidence) { e.Node = saw("node", *e.Payment.Signed, "no funds") }
		seenThere = func(e *payment.Evidence) { e.Witness = new(saw("witness", *e.Payment.Signed, "")) }
		at        = func(slot uint64) edit {
			return func(e *payment.Evidence) { e.Node, e.Account.Slot = silent("node", slot), slot }
		}
		known = func(slot uint64) edit {
			return func(e *payment.Evidence) { e.Account.Known = append(e.Account.Known, paid(slot, price)) }
		}
		// sponsored has someone else pay the fee, and so make the first signature.
		sponsored = func(e *payment.Evidence) {
			e.Payment.Signed.Bytes = slices.Concat([]byte{2}, make([]byte, 64), e.Payment.Signed.Bytes[1:])
		}
		countersigned = func(e *payment.Evidence) {
			e.Node.Sighting.Signature, e.Node.Transaction.Bytes = solana.Signature{7}, slices.Clone(e.Node.Transaction.Bytes)
			e.Node.Transaction.Bytes[1] = 7
		}
		otherBytes = func(e *payment.Evidence) {
			bytes := slices.Clone(e.Node.Transaction.Bytes)
			bytes[len(bytes)-1]++
			e.Node.Transaction.Bytes = bytes
		}
	)
	const stuck = "unprovable: "
	for name, test := range map[string]struct {
		edits []edit
		want  string // a kind, or words of the gap
	}{
		"the balance agrees": {nil, "expired"},
		"nothing was signed": {[]edit{func(e *payment.Evidence) { e.Payment.Signed = nil }}, stuck + "nothing was signed"},
		"nothing was pinned": {[]edit{func(e *payment.Evidence) { e.Payment.Pin = nil }}, stuck + "nothing was signed"},
		"no cluster":         {[]edit{func(e *payment.Evidence) { e.Node.Genesis = solana.Hash{} }}, "not named its cluster"},
		"another cluster":    {[]edit{func(e *payment.Evidence) { e.Node.Genesis = pin.Mainnet.Genesis() }}, stuck + "cluster"},
		"another sandbox":    {[]edit{func(e *payment.Evidence) { e.Payment.Signed.Served, e.Embedded = true, true }}, stuck + "served sandbox"},
		"the served sandbox": {[]edit{func(e *payment.Evidence) { e.Payment.Signed.Served = true }}, "expired"},
		"the embedded one":   {[]edit{func(e *payment.Evidence) { e.Embedded = true }}, "expired"},

		"1: at the margin":         {[]edit{at(1182)}, "not seen it yet"},
		"1: just past it":          {[]edit{at(1183)}, "expired"},
		"1: a height, but no slot": {[]edit{at(1150), func(e *payment.Evidence) { e.Node.Horizon.Height = 9999 }}, "not seen it yet"},
		"1: a height and a slot":   {[]edit{at(1151), func(e *payment.Evidence) { e.Node.Horizon.Height = 9999 }}, "expired"},
		"1: an endless blockhash":  {[]edit{func(e *payment.Evidence) { e.Payment.Signed.LastValidHeight = math.MaxUint64 }}, "not seen it yet"},
		"1: only the witness":      {[]edit{at(1100), witness, complete}, "not seen it yet"},

		"2: no answer":                   {[]edit{func(e *payment.Evidence) { e.Node.Sighting, e.Node.Trouble = nil, errors.New("down") }}, "down"},
		"2: a lagging answer":            {[]edit{func(e *payment.Evidence) { e.Node.Sighting.NodeSlot-- }}, "behind"},
		"2: pruned":                      {[]edit{pruned}, stuck + "history starts"},
		"2: pruned up to the signing":    {[]edit{func(e *payment.Evidence) { e.Node.Horizon.FirstSlot = 1000 }}, "expired"},
		"2: pruned, but recent":          {[]edit{at(1300), pruned}, "expired"},
		"2: pruned, and just too old":    {[]edit{at(1301), pruned}, stuck + "history starts"},
		"2: pruned, and a listing":       {[]edit{at(1300), pruned, func(e *payment.Evidence) { e.Node.Sighting.FromHistory = true }}, stuck + "history starts"},
		"2: pruned, with a witness":      {[]edit{pruned, witness}, "expired"},
		"2: the witness is down":         {[]edit{witness, func(e *payment.Evidence) { e.Witness.Sighting = nil }}, "the witness node"},
		"2: the witness lags":            {[]edit{func(e *payment.Evidence) { e.Witness = new(silent("witness", 1100)) }}, "not passed the expiry"},
		"2: the witness is elsewhere":    {[]edit{witness, func(e *payment.Evidence) { e.Witness.Genesis = pin.Mainnet.Genesis() }}, stuck + "the witness node"},
		"2: the noted witness agrees":    {[]edit{noted, witness}, "expired"},
		"2: the noted witness is absent": {[]edit{noted}, stuck + "signed with witness"},
		"2: another in its place":        {[]edit{noted, witness, func(e *payment.Evidence) { e.Witness.Host = "third" }}, stuck + "signed with witness"},
		"2: it is now the node":          {[]edit{noted, func(e *payment.Evidence) { e.Node.Host = "witness" }}, "expired"},
		"2: and cannot be spoken for":    {[]edit{noted, witness, pruned, func(e *payment.Evidence) { e.Node.Host, e.Witness.Host = "witness", "third" }}, stuck + "history starts"},

		"3: the account is unread":       {[]edit{witness, func(e *payment.Evidence) { e.Account = nil }}, "has not been read"},
		"3: it was read too early":       {[]edit{func(e *payment.Evidence) { e.Account.Slot-- }}, "has not been read"},
		"3: a deposit":                   {[]edit{deposit}, stuck + "--witness-rpc"},
		"3: and the seller's record":     {[]edit{deposit, complete}, "expired"},
		"3: and a witness":               {[]edit{deposit, witness}, "expired"},
		"3: which is the node itself":    {[]edit{deposit, witness, func(e *payment.Evidence) { e.Witness.Host = "node" }}, stuck + "--witness-rpc"},
		"3: which is the only denial":    {[]edit{deposit, witness, pruned}, stuck + "--witness-rpc"},
		"3: whose history just suffices": {[]edit{deposit, witness, func(e *payment.Evidence) { e.Witness.Horizon.FirstSlot = 1000 }}, "expired"},
		"3: whose history is short": {[]edit{deposit, func(e *payment.Evidence) {
			e.Witness = new(silent("witness", 1200))
			e.Witness.Horizon.FirstSlot = 1001
		}}, stuck + "--witness-rpc"},
		"3: a free product": {[]edit{func(e *payment.Evidence) { e.Payment.Pin = &pin.Pin{Quantity: 1} }}, stuck + "--witness-rpc"},

		"4: a fall outranks everyone":     {[]edit{fall, complete, witness}, stuck + "fallen by 10"},
		"4: by one unit":                  {[]edit{complete, func(e *payment.Evidence) { e.Account.BalanceRaw-- }}, stuck + "fallen by 1 "},
		"4: a sale outranks everyone":     {[]edit{witness, func(e *payment.Evidence) { e.Account.Sales.Unexplained = true }}, stuck + "a sale like this one"},
		"4: another may explain it yet":   {[]edit{fall, func(e *payment.Evidence) { e.Account.Unsettled = true }}, "another payment to settle"},
		"4: another that changes nothing": {[]edit{func(e *payment.Evidence) { e.Account.Unsettled = true }}, "expired"},
		"4: explained, just after":        {[]edit{fall, known(1001)}, "expired"},
		"4: explained, at the read":       {[]edit{fall, known(2000)}, "expired"},
		"4: counted before the signing":   {[]edit{fall, known(1000)}, stuck + "fallen by 10"},
		"4: landed after the read":        {[]edit{fall, known(2001)}, stuck + "fallen by 10"},
		"4: one explains only one":        {[]edit{fall, fall, known(1500)}, stuck + "fallen by 10"},

		"landed":                        {[]edit{lands}, "landed"},
		"landed, not as pinned":         {[]edit{lands, func(e *payment.Evidence) { e.Node.Receipt.Reconciled = false }}, "mismatch"},
		"not final":                     {[]edit{lands, func(e *payment.Evidence) { e.Node.Sighting.Final = false }}, "not final yet"},
		"other bytes":                   {[]edit{lands, otherBytes}, "other bytes"},
		"another first signature":       {[]edit{lands, countersigned}, "other bytes"},
		"the fee payer's signature":     {[]edit{sponsored, lands, countersigned}, "landed"},
		"the same, over another text":   {[]edit{sponsored, lands, countersigned, otherBytes}, "other bytes"},
		"the same, cut short":           {[]edit{sponsored, lands, func(e *payment.Evidence) { e.Node.Transaction.Bytes = []byte{2} }}, "other bytes"},
		"the same, with another count":  {[]edit{sponsored, lands, countersigned, func(e *payment.Evidence) { e.Node.Transaction.Bytes[0] = 1 }}, "other bytes"},
		"a status and no record":        {[]edit{lands, func(e *payment.Evidence) { e.Node.Transaction = nil }}, "cannot be read"},
		"a record and no receipt":       {[]edit{lands, func(e *payment.Evidence) { e.Node.Receipt = nil }}, "cannot be read"},
		"only the witness saw it":       {[]edit{seenThere}, "landed"},
		"and it is not final there":     {[]edit{seenThere, func(e *payment.Evidence) { e.Witness.Sighting.Final = false }}, "not final yet"},
		"and it is on another cluster":  {[]edit{seenThere, func(e *payment.Evidence) { e.Witness.Genesis = pin.Mainnet.Genesis() }}, stuck + "the witness node"},
		"failed":                        {[]edit{fails}, "failed"},
		"failed, by its status alone":   {[]edit{fails, func(e *payment.Evidence) { e.Node.Transaction = nil }}, "cannot be read"},
		"failed, says only the status":  {[]edit{lands, func(e *payment.Evidence) { e.Node.Sighting.Error = "x" }}, "landed"},
		"failed, says only the record":  {[]edit{lands, func(e *payment.Evidence) { e.Node.Transaction.Error = "x" }}, "cannot be read"},
		"failed, in other bytes":        {[]edit{fails, otherBytes}, "other bytes"},
		"failed, in a block not final":  {[]edit{fails, func(e *payment.Evidence) { e.Node.Sighting.Final = false }}, "not final yet"},
		"seen, though all else says no": {[]edit{witness, func(e *payment.Evidence) { e.Node.Sighting.Seen = true }}, "not final yet"},
	} {
		e := lost(released())
		for _, edit := range test.edits {
			edit(&e)
		}
		verdict := payment.Judge(e)
		if verdict.Gap == nil {
			if got := after(e.Payment, verdict).End.Kind; string(got) != test.want {
				t.Errorf("%s: %s, want %s", name, got, test.want)
			}
			continue
		}
		words, unprovable := strings.CutPrefix(test.want, stuck)
		ends := slices.Contains([]payment.Kind{payment.Landed, payment.Mismatch, payment.Failed, payment.Expired}, payment.Kind(words))
		if ends || !strings.Contains(verdict.Gap.Error(), words) || verdict.Unprovable() != unprovable {
			t.Errorf("%s: pending (unprovable %v) on %q, want %s", name, verdict.Unprovable(), verdict.Gap, test.want)
		}
	}
}

func TestAVerdictCountsWhatReallyMoved(t *testing.T) {
	s := released()
	dear := saw("node", *s.Signed, "")
	dear.Receipt = new(paid(1001, 70))
	if end := after(s, payment.Judge(payment.Evidence{Payment: s, Node: dear})).End; end.SpentRaw != 70 || end.SpentAt != noon || end.FeeLamports != 5000 {
		t.Errorf("%+v", end)
	}
	for signature, fee := range map[solana.Signature]uint64{s.Signed.Signature: 5000, {7}: 0} {
		failed := saw("node", *s.Signed, "no funds")
		failed.Sighting = &payment.Sighting{Status: receipt.Status{Seen: true, Final: true, Error: "no funds"}, Signature: signature}
		if end := after(s, payment.Judge(payment.Evidence{Payment: s, Node: failed})).End; end.SpentRaw != 0 || end.FeeLamports != fee {
			t.Errorf("%+v, want a fee of %d", end, fee)
		}
	}
}
