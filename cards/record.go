package cards

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

// BuyOptions add a fault or a recording to a purchase.
type BuyOptions struct {
	Fault  Fault  // never on mainnet
	Record string // a file for Replay; it replaces only another recording, and a rehearsal goes beside a live one
}

// Buy is buyer.Buyer.Buy with options. A recording is written only once it has
// replayed to the same end. If none can be, the outcome stands, with a warning.
func Buy(ctx context.Context, c buyer.Config, req buyer.Request, o BuyOptions) (buyer.Outcome, error) {
	o.Fault = fold(o.Fault)
	if err := o.Fault.check(); err != nil {
		return buyer.Outcome{}, err
	}
	if err := replaceable(o.Record); err != nil {
		return buyer.Outcome{}, err
	}
	opened, err := linksOf(c)
	if err != nil {
		return buyer.Outcome{}, err
	}
	defer opened.Close()
	if o.Fault != "" {
		if opened.Settings.Network == pin.Mainnet {
			return buyer.Outcome{}, errMainnet
		}
		c.RelayVia = buyer.RelayNode // where the watch stands
	}
	if err := share(&c, opened); err != nil {
		return buyer.Outcome{}, err
	}
	calls := map[gecko.Tool]json.RawMessage{}
	if c.Preparer == nil && !opened.Settings.Local {
		client, err := opened.NewGecko(func(tool gecko.Tool, answer json.RawMessage) { calls[tool] = answer })
		if err != nil {
			return buyer.Outcome{}, err
		}
		defer client.Close()
		c.Preparer = client
	}
	w := &watch{fault: o.Fault}
	outcome, err := w.buy(ctx, c, req)
	if err != nil || o.Record == "" {
		return outcome, err
	}
	path := o.Record
	r, err := w.recording(opened.Settings, req, outcome)
	if err == nil {
		r.Calls = calls
		path, err = r.save(context.WithoutCancel(ctx), path, home.StandingOf(outcome.Source, req.DryRun))
	}
	var warning string
	switch {
	case err != nil:
		warning = fmt.Sprintf("%s is not written: %v", text.Quote(path), err)
	case path != o.Record:
		warning = fmt.Sprintf("%s holds a live run, so this one is in %s", text.Quote(o.Record), text.Quote(path))
	default:
		w.say(buyer.NoteInfo, "recorded in "+text.Quote(path)+"; `buyer replay` runs it again")
		return outcome, nil
	}
	outcome.Warnings = append(outcome.Warnings, warning)
	w.say(buyer.NoteWarning, warning)
	return outcome, nil
}

// savedRecording returns the standing of the recording at path. One that holds
// no purchase stands no higher than a dry run.
func savedRecording(path string) (home.Standing, error) {
	old, err := loadRecording(path)
	if err != nil {
		return home.SandboxRun, replaceable(path)
	}
	return home.StandingOf(receipt.Source(old.Context.Network), len(old.Signed) == 0), nil
}

// replaceable keeps a slip of the hand from overwriting a key or a receipt.
func replaceable(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode().IsRegular() && info.Size() == 0 {
		return nil
	}
	if _, loadErr := loadRecording(path); err == nil && loadErr != nil {
		return fmt.Errorf("%s exists and is not a recording; name another file for --record", text.Quote(path))
	}
	return err
}

func (w *watch) recording(s config.Settings, req buyer.Request, o buyer.Outcome) (recording, error) {
	if o.Stored || o.Kind != buyer.Landed && o.Kind != buyer.Checked && o.Refusal == nil {
		return recording{}, errors.New("only a refusal, a dry run or a purchase that this run landed can be replayed")
	}
	r := recording{
		Version: recordingVersion, Ask: o.Ask, Card: string(w.fault),
		Recorded: fmt.Sprintf("%s, %s", o.Source, o.At.UTC().Format(time.DateOnly)),
		Context: recordedContext{
			Store: cmp.Or(req.Store, s.Store), Network: s.Network, Buyer: w.Address(), PayMint: s.Mint,
			BudgetRaw: &s.BudgetRaw, Table: req.Table, Local: o.Locked, Guarded: !o.Locked,
		},
		Ledger: recordedLedger{
			Cluster: s.Network, Genesis: s.Network.Genesis(), Blockhash: w.accepted.blockhash, Reads: []recordedRead{},
		},
	}
	if o.Locked {
		r.Context.PriorityFee = s.PriorityFee
	}
	want := Expected{Outcome: o.Kind}
	if o.Refusal != nil {
		want.Field, want.Asked, want.Found = Fields{o.Refusal.Field}, o.Refusal.Asked, o.Refusal.Found
	}
	if o.GeckoCode != nil {
		want.Code = *o.GeckoCode
	}
	if o.Pin != nil {
		r.Ask = o.Pin.Ask // it lists items in the order of the bytes
		want.Pin, r.Context.BudgetRaw = Reading{o.Pin.Product, o.Pin.Quantity}, &o.Pin.BudgetRaw
	}
	if w.menu.Store != "" {
		w.addReads(&r, o)
	}
	var err error
	r.Expected, err = json.Marshal(want)
	return r, err
}

func (w *watch) addReads(r *recording, o buyer.Outcome) {
	m := w.menu
	buyerKey, storeKey := holder(w.Address(), m.PayMint), holder(m.Authority, m.PayMint)
	before := recordedRead{
		Store:    recordedStore{m.Store, m.Authority, m.TotalPurchases, m.Products, m.Channel},
		Balances: map[string]uint64{},
	}
	if f := w.facts; f != nil {
		r.Ledger.Lamports, before.Store.TotalPurchases = &f.Lamports, f.Menu.TotalPurchases
		if f.Source.Exists {
			before.Balances[buyerKey] = f.Source.AmountRaw
		}
		if f.Destination.Exists {
			before.Balances[storeKey] = f.Destination.AmountRaw
		}
	}
	r.Context.Decimals, r.Ledger.Reads = &m.PayDecimals, []recordedRead{before}
	// A signature is kept only once it has landed. Before that, anyone who read
	// the file could spend it.
	if made := o.Receipt; made != nil {
		after := recordedRead{Store: before.Store}
		after.Balances = map[string]uint64{buyerKey: made.After.BuyerRaw, storeKey: made.After.StoreRaw}
		after.Store.TotalPurchases = made.After.TotalPurchases
		r.Signed, r.Guard, r.Ledger.Reads = w.signed, w.guard, append(r.Ledger.Reads, after)
	}
}

// save writes a recording once it has shown that it replays, and returns its file.
func (r recording) save(ctx context.Context, path string, run home.Standing) (string, error) {
	result, err := replay(ctx, r, "")
	if err != nil {
		return path, err
	}
	if !result.Match {
		return path, fmt.Errorf("its end depends on more than a recording holds, such as your limits or a change under way; "+
			"a replay gives %s (%s)", result.Got, strings.Join(result.Findings, "; "))
	}
	data, err := text.JSON(r)
	if err != nil {
		return path, err
	}
	path, _, err = home.Place(path, run, savedRecording)
	if err != nil {
		return path, err
	}
	return path, disk.Write(path, data, 0o644)
}
