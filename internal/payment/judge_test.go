package payment_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

// An edit changes the evidence of a lost payment, which was signed at slot 1000,
// was dead from 1183, and is judged at 2000.
type edit = func(*payment.Evidence)

type judgeCase struct {
	edits []edit
	want  string // a kind, or words of the gap
	need  payment.Need
}

func judgeAll(t *testing.T, cases map[string]judgeCase) {
	for name, test := range cases {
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
		ends := slices.Contains([]payment.Kind{payment.Landed, payment.Mismatch, payment.Failed, payment.Expired}, payment.Kind(test.want))
		if ends || !strings.Contains(verdict.Gap.Error(), test.want) || verdict.Need() != test.need {
			t.Errorf("%s: pending (need %d) on %q, want %s (need %d)", name, verdict.Need(), verdict.Gap, test.want, test.need)
		}
	}
}

const waits, history = payment.NeedNothing, payment.NeedHistory

// listed has the balance change in a slot, by a transaction that the node lists.
func listed(slot uint64, change int64) edit {
	return func(e *payment.Evidence) {
		st := e.Node.Statement
		before := st.After.BuyerRaw
		st.After.BuyerRaw += uint64(change)
		st.Lines = slices.Insert(st.Lines, 0, lineOf(solana.Signature{50, byte(len(st.Lines))}, slot, before, st.After.BuyerRaw))
	}
}

// unlisted has it change by one that the node has lost.
func unlisted(change int64) edit {
	return func(e *payment.Evidence) { e.Node.Statement.After.BuyerRaw += uint64(change) }
}

func newest(change func(*payment.Line)) edit {
	return func(e *payment.Evidence) { change(&e.Node.Statement.Lines[0]) }
}

var unread = newest(func(line *payment.Line) { line.Record = nil })

func pruned(e *payment.Evidence) { e.Node.Statement.Lines = nil }

// sponsored has someone else pay the fee, and so make the first signature.
func sponsored(e *payment.Evidence) {
	e.Payment.Signed.Bytes = slices.Concat([]byte{2}, make([]byte, 64), e.Payment.Signed.Bytes[1:])
}

func TestAnExpiryNeedsAFinalChainPastTheBlockhash(t *testing.T) {
	at := func(slot uint64) edit { return func(e *payment.Evidence) { e.Node = silent("node", slot) } }
	absurdHeight := func(e *payment.Evidence) { e.Node.Horizon.Height = 9999 }
	private := func(e *payment.Evidence) { e.Node.Host = payment.Private }
	through := func(host payment.Host) edit { return func(e *payment.Evidence) { e.Payment.Signed.Node = host } }
	judgeAll(t, map[string]judgeCase{
		"all is there":       {nil, "expired", waits},
		"nothing was signed": {[]edit{func(e *payment.Evidence) { e.Payment.Signed = nil }}, "nothing was signed", waits},
		"nothing was pinned": {[]edit{func(e *payment.Evidence) { e.Payment.Pin = nil }}, "nothing was signed", waits},
		"no cluster":         {[]edit{func(e *payment.Evidence) { e.Node.Genesis = solana.Hash{} }}, "not named its cluster", waits},
		"another cluster":    {[]edit{func(e *payment.Evidence) { e.Node.Genesis = pin.Mainnet.Genesis() }}, "cluster", payment.NeedSigningNode},

		"another node":             {[]edit{through("other")}, "expired", waits},
		"a private chain":          {[]edit{private, through("other")}, "a chain of its own", payment.NeedSigningNode},
		"the one of the signing":   {[]edit{private, through(payment.Private)}, "expired", waits},
		"an older journal's":       {[]edit{private}, "expired", waits},
		"an older one's elsewhere": {[]edit{private, func(e *payment.Evidence) { e.Payment.Signed.WasServed = true }}, "a chain of its own", payment.NeedSigningNode},

		"at the margin":         {[]edit{at(1182)}, "not seen it yet", waits},
		"just past it":          {[]edit{at(1183)}, "expired", waits},
		"a height, but no slot": {[]edit{at(1150), absurdHeight}, "not seen it yet", waits},
		"a height and a slot":   {[]edit{at(1151), absurdHeight}, "expired", waits},
		"an endless blockhash":  {[]edit{func(e *payment.Evidence) { e.Payment.Signed.LastValidHeight = math.MaxUint64 }}, "not seen it yet", waits},
		"only the witness":      {[]edit{at(1100), func(e *payment.Evidence) { e.Witness = new(silent("witness", 2000)) }}, "not seen it yet", waits},

		"no status":               {[]edit{func(e *payment.Evidence) { e.Node.Lookup, e.Node.Trouble = nil, errDown }}, "down", waits},
		"a status from its life":  {[]edit{func(e *payment.Evidence) { e.Node.Lookup.NodeSlot = 1182 }}, "behind", waits},
		"one from just after":     {[]edit{func(e *payment.Evidence) { e.Node.Lookup.NodeSlot = 1183 }}, "expired", waits},
		"no statement":            {[]edit{func(e *payment.Evidence) { e.Node.Statement = nil }}, "not been listed", waits},
		"a balance from its life": {[]edit{func(e *payment.Evidence) { e.Node.Statement.After.Slot = 1182 }}, "since the expiry", waits},
		"a balance from after":    {[]edit{func(e *payment.Evidence) { e.Node.Statement.After.Slot = 1183 }}, "expired", waits},
		"skipped slots lengthen its life": {[]edit{func(e *payment.Evidence) {
			e.Node.Horizon.Height, e.Node.Statement.After.Slot = 1900, 1282
		}}, "since the expiry", waits},
	})
}

func TestAnExpiryNeedsAStatementThatAddsUp(t *testing.T) {
	const short, missing = "history is too short", "at least one is missing"
	fundedAt := func(slot uint64) edit { return newest(func(line *payment.Line) { line.Slot = slot }) }
	carrying := func(parts ...[]byte) edit {
		return newest(func(line *payment.Line) { line.Record.Bytes = slices.Concat(parts...) })
	}
	own, other := released().Signed.Signature, solana.Signature{7}
	showsNoBalance := newest(func(line *payment.Line) { line.Record.Tokens = nil })
	judgeAll(t, map[string]judgeCase{
		"an empty listing":            {[]edit{pruned}, short, history},
		"one from the check's slot":   {[]edit{fundedAt(1000)}, "expired", waits},
		"one that starts just after":  {[]edit{fundedAt(1001)}, short, history},
		"older lines are not read":    {[]edit{listed(1000, 0), unread}, "expired", waits},
		"a node that will never list": {[]edit{func(e *payment.Evidence) { e.Node.Trouble = payment.ErrNoListing }}, "cannot list", history},
		"a page that failed":          {[]edit{pruned, func(e *payment.Evidence) { e.Node.Trouble = errDown }}, "down", waits},

		"a deposit":                       {[]edit{listed(1100, 1)}, "expired", waits},
		"spending elsewhere":              {[]edit{listed(1001, -price)}, "expired", waits},
		"a line that is not read":         {[]edit{listed(1100, 0), unread}, "has not been read", waits},
		"a lost debit":                    {[]edit{unlisted(-price)}, missing, history},
		"a lost deposit":                  {[]edit{unlisted(1)}, missing, history},
		"a lost debit, and a refill":      {[]edit{unlisted(-price), listed(1100, price)}, missing, history},
		"the same, long after":            {[]edit{unlisted(-price), listed(1900, price)}, missing, history},
		"a line after the balance's slot": {[]edit{unlisted(-price), listed(2001, -price), unlisted(price)}, missing, history},
		"a line in that very slot":        {[]edit{listed(2000, 0), listed(2000, 1)}, "expired", waits},
		"a debit that is listed twice": {[]edit{unlisted(-price), listed(1100, -price), func(e *payment.Evidence) {
			e.Node.Statement.Lines = slices.Insert(e.Node.Statement.Lines, 0, e.Node.Statement.Lines[0])
		}}, missing, history},

		"a line past its life closes the statement": {[]edit{listed(1183, 1), unlisted(-5), listed(1500, 1), unread}, "expired", waits},
		"even after other lines":                    {[]edit{listed(1100, 1), listed(1183, 1), unlisted(-5)}, "expired", waits},
		"or else the balance does":                  {[]edit{listed(1500, 0), showsNoBalance}, "expired", waits},
		"and what follows that is not read":         {[]edit{listed(2001, 0), unread}, "expired", waits},
		"one within its life does not":              {[]edit{listed(1182, 1), unlisted(-price)}, missing, history},
		"nor do two in one slot":                    {[]edit{listed(1500, 1), listed(1500, 1), unlisted(-5)}, missing, history},
		"nor one that shows no balance":             {[]edit{listed(1500, 0), showsNoBalance, unlisted(-5)}, missing, history},
		"nor one that is not read":                  {[]edit{listed(1500, 0), unread}, "has not been read", waits},

		"the payment is listed": {[]edit{listed(1100, -price), newest(func(line *payment.Line) { line.Signature = own })}, "lists it as", waits},
		"under its sponsor's signature, in altered bytes": {
			[]edit{sponsored, listed(1100, -price), carrying([]byte{2}, other[:], own[:], []byte("altered"))}, "lists it as", waits,
		},
		"its signature is in another's memo": {[]edit{sponsored, listed(1100, 0), carrying([]byte{2}, other[:], other[:], own[:])}, "expired", waits},
		"or in its place in other bytes":     {[]edit{sponsored, listed(1100, 0), carrying([]byte{0x81}, other[:], own[:])}, "expired", waits},

		"the rail's veto": {[]edit{func(e *payment.Evidence) { e.Node.Veto = errors.New("a sale") }}, "a sale, which none", history},
	})
}

func TestAWitnessCanVetoAnExpiryOrSupplyItsStatement(t *testing.T) {
	witness := func(changes ...func(*payment.NodeReport)) edit {
		return func(e *payment.Evidence) {
			e.Witness = new(silent("witness", 2000))
			for _, change := range changes {
				change(e.Witness)
			}
		}
	}
	noted := func(host payment.Host) edit { return func(e *payment.Evidence) { e.Payment.Signed.Witness = host } }
	down := func(r *payment.NodeReport) { r.Lookup, r.Trouble = nil, errDown }
	cannotList := func(r *payment.NodeReport) { r.Lookup, r.Trouble = nil, fmt.Errorf("x: %w", payment.ErrNoListing) }
	isPruned := func(r *payment.NodeReport) { r.Statement.Lines = nil }
	elsewhere := func(r *payment.NodeReport) { r.Genesis = pin.Mainnet.Genesis() }
	isNowTheNode := func(e *payment.Evidence) { e.Node.Host = "first" }
	sawIt := func(e *payment.Evidence) { e.Witness = new(saw("witness", *e.Payment.Signed, "")) }
	judgeAll(t, map[string]judgeCase{
		"it agrees":                      {[]edit{witness()}, "expired", waits},
		"it is down":                     {[]edit{witness(down)}, "the witness node: down", waits},
		"it lags":                        {[]edit{witness(func(r *payment.NodeReport) { *r = silent("witness", 1100) })}, "not passed the expiry", waits},
		"it is on another cluster":       {[]edit{witness(elsewhere)}, "the witness node", payment.NeedWitness},
		"its history is short":           {[]edit{witness(isPruned)}, "expired", waits},
		"it has no way to look":          {[]edit{sponsored, witness(cannotList)}, "expired", waits},
		"it has one, and fails":          {[]edit{witness(cannotList)}, "the witness node", waits},
		"it could list, and fails":       {[]edit{sponsored, witness(down)}, "the witness node", waits},
		"it saw the payment":             {[]edit{sawIt}, "landed", waits},
		"in a block that is not final":   {[]edit{sawIt, func(e *payment.Evidence) { e.Witness.Lookup.Final = false }}, "not final yet", waits},
		"on another cluster":             {[]edit{sawIt, func(e *payment.Evidence) { elsewhere(e.Witness) }}, "the witness node", payment.NeedWitness},
		"the noted one agrees":           {[]edit{noted("witness"), witness()}, "expired", waits},
		"the noted one is absent":        {[]edit{noted("witness")}, "signed with witness", payment.NeedWitness},
		"another is in its place":        {[]edit{noted("first"), witness()}, "signed with first", payment.NeedWitness},
		"any may replace an unnamed one": {[]edit{noted(payment.UnnamedWitness), witness()}, "expired", waits},
		"but one must":                   {[]edit{noted(payment.UnnamedWitness)}, "own Witness", payment.NeedWitness},
		"the noted one is now the node":  {[]edit{noted("first"), isNowTheNode}, "expired", waits},
		"and the new witness is down":    {[]edit{noted("first"), isNowTheNode, witness(down)}, "the witness node", waits},
		"and cannot be spoken for":       {[]edit{noted("first"), isNowTheNode, witness(), func(e *payment.Evidence) { down(&e.Node) }}, "down", waits},

		"it stands in for a short history": {[]edit{pruned, witness()}, "expired", waits},
		"and for a lost deposit":           {[]edit{unlisted(1), witness()}, "expired", waits},
		"unless it falls short too":        {[]edit{unlisted(1), witness(isPruned)}, "at least one is missing", history},
		"or the rail vetoes it":            {[]edit{pruned, witness(func(r *payment.NodeReport) { r.Veto = errDown })}, "too short", history},
		"its statement may yet come":       {[]edit{pruned, witness(func(r *payment.NodeReport) { r.Statement = nil })}, "the witness node", waits},
		"so may ours":                      {[]edit{listed(1100, 1), unread, witness(func(r *payment.NodeReport) { r.Statement = nil })}, "not been read", waits},
	})
}

func TestALandingNeedsOurBytesInAFinalBlock(t *testing.T) {
	lands := func(e *payment.Evidence) { e.Node = saw("node", *e.Payment.Signed, "") }
	fails := func(e *payment.Evidence) { e.Node = saw("node", *e.Payment.Signed, "no funds") }
	notFinal := func(e *payment.Evidence) { e.Node.Lookup.Final = false }
	noRecord := func(e *payment.Evidence) { e.Node.Transaction = nil }
	countersigned := func(e *payment.Evidence) {
		e.Node.Lookup.Signature, e.Node.Transaction.Bytes = solana.Signature{7}, slices.Clone(e.Node.Transaction.Bytes)
		e.Node.Transaction.Bytes[1] = 7
	}
	otherBytes := func(e *payment.Evidence) {
		bytes := slices.Clone(e.Node.Transaction.Bytes)
		bytes[len(bytes)-1]++
		e.Node.Transaction.Bytes = bytes
	}
	judgeAll(t, map[string]judgeCase{
		"landed":                        {[]edit{lands}, "landed", waits},
		"landed, not as pinned":         {[]edit{lands, func(e *payment.Evidence) { e.Node.Receipt.Reconciled = false }}, "mismatch", waits},
		"not final":                     {[]edit{lands, notFinal}, "not final yet", waits},
		"other bytes":                   {[]edit{lands, otherBytes}, "other bytes", waits},
		"another first signature":       {[]edit{lands, countersigned}, "other bytes", waits},
		"the fee payer's signature":     {[]edit{sponsored, lands, countersigned}, "landed", waits},
		"the same, over another text":   {[]edit{sponsored, lands, countersigned, otherBytes}, "other bytes", waits},
		"the same, cut short":           {[]edit{sponsored, lands, func(e *payment.Evidence) { e.Node.Transaction.Bytes = []byte{2} }}, "other bytes", waits},
		"the same, with another count":  {[]edit{sponsored, lands, countersigned, func(e *payment.Evidence) { e.Node.Transaction.Bytes[0] = 1 }}, "other bytes", waits},
		"a status and no record":        {[]edit{lands, noRecord}, "cannot be read", waits},
		"a record and no receipt":       {[]edit{lands, func(e *payment.Evidence) { e.Node.Receipt = nil }}, "cannot be read", waits},
		"failed":                        {[]edit{fails}, "failed", waits},
		"failed, by its status alone":   {[]edit{fails, noRecord}, "cannot be read", waits},
		"failed, says only the status":  {[]edit{lands, func(e *payment.Evidence) { e.Node.Lookup.Error = "x" }}, "landed", waits},
		"failed, says only the record":  {[]edit{lands, func(e *payment.Evidence) { e.Node.Transaction.Error = "x" }}, "cannot be read", waits},
		"failed, in other bytes":        {[]edit{fails, otherBytes}, "other bytes", waits},
		"failed, in a block not final":  {[]edit{fails, notFinal}, "not final yet", waits},
		"seen, though all else says no": {[]edit{func(e *payment.Evidence) { e.Node.Lookup.Seen = true }}, "not final yet", waits},
		"the witness has more to show": {[]edit{lands, noRecord, func(e *payment.Evidence) {
			e.Witness = new(saw("witness", *e.Payment.Signed, ""))
		}}, "landed", waits},
		"the witness has less to show": {[]edit{lands, func(e *payment.Evidence) {
			e.Witness = new(saw("witness", *e.Payment.Signed, ""))
			e.Witness.Transaction = nil
		}}, "landed", waits},
	})
}

func TestAVerdictCountsWhatReallyMoved(t *testing.T) {
	s := released()
	dear := saw("node", *s.Signed, "")
	dear.Receipt = new(paid(1001, 70))
	end := after(s, payment.Judge(payment.Evidence{Payment: s, Node: dear})).End
	if end.SpentRaw != 70 || end.SpentAt != noon || end.FeeLamports != 5000 {
		t.Errorf("%+v", end)
	}
	for signature, fee := range map[solana.Signature]uint64{s.Signed.Signature: 5000, {7}: 0} {
		failed := saw("node", *s.Signed, "no funds")
		failed.Lookup = &payment.Lookup{Status: receipt.Status{Seen: true, Final: true, Error: "no funds"}, Signature: signature}
		end := after(s, payment.Judge(payment.Evidence{Payment: s, Node: failed})).End
		if end.SpentRaw != 0 || end.FeeLamports != fee {
			t.Errorf("%+v, want a fee of %d", end, fee)
		}
	}
}
