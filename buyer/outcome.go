package buyer

import (
	"encoding/json"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
	"github.com/pinbuy/pinbuy/verify"
)

// A Kind says how a request stands, and so what became of the money.
type Kind = payment.Kind

// The kinds of outcome. Each is the string in its comment.
const (
	Landed           = payment.Landed           // landed: paid as pinned
	Checked          = payment.Checked          // checked: a dry run passed; nothing signed
	Refused          = payment.Refused          // refused: nothing sent
	Unavailable      = payment.Unavailable      // unavailable: nothing signed
	Pending          = payment.Pending          // pending: not known yet; resume it, never ask anew
	Failed           = payment.Failed           // failed: final on chain with an error; only fees were paid
	Expired          = payment.Expired          // expired: proved unable to land; no tokens were paid
	Mismatch         = payment.Mismatch         // mismatch: landed, but not as pinned
	AwaitingApproval = payment.AwaitingApproval // awaiting-approval: nothing signed
)

// The kinds that only one rail has.
const (
	GeckoRefused Kind = "gecko-refused" // nothing signed; our own read cannot say why
	Free         Kind = "free"          // a seller answered a Fetch without asking for payment
	Delivered    Kind = "delivered"     // the body is stored, and the receipt is still to come; see Call
	Undelivered  Kind = "undelivered"   // a Fetch paid as pinned, and got no body
)

// A StepName names a step.
type StepName = payment.StepName

// The steps, in order.
const (
	StepMenu    = payment.StepMenu
	StepPin     = payment.StepPin
	StepPrepare = payment.StepPrepare
	StepCheck   = payment.StepCheck
	StepSign    = payment.StepSign
	StepVerify  = payment.StepVerify
	StepSubmit  = payment.StepSubmit
	StepReceipt = payment.StepReceipt
)

// A Step is one step that ran.
type Step struct {
	Name   StepName      `json:"name"`
	OK     bool          `json:"ok"`
	Detail string        `json:"detail"`
	Took   time.Duration `json:"took_ns"`
	Fields []verify.Line `json:"fields,omitempty"` // what StepCheck compared
}

// Pinned is a pin with its identity and its time.
type Pinned struct {
	pin.Pin
	Digest   pin.Digest   `json:"digest"`
	PinnedAt receipt.Time `json:"pinned_at"`
}

// A Guard is the transaction that lands before Gecko's bytes leave. It lets the
// wallet spend exactly the pinned price, so that a higher one fails.
type Guard struct {
	Signature    solana.Signature `json:"signature"`
	AllowanceRaw uint64           `json:"allowance_raw"`
	// FeeLamports is its part of the outcome's: zero until it has landed, and with any Revoke's.
	FeeLamports uint64 `json:"fee_lamports"`
	// Revoke names the transaction that removed it, if the purchase did not use it up.
	Revoke *solana.Signature `json:"revoke,omitempty"`
}

// An Outcome is how a request stands. Its text fields may hold other people's
// words; escape them before they reach a terminal or a page.
type Outcome struct {
	ID   string   `json:"id"`
	Ask  string   `json:"ask"`
	Kind Kind     `json:"kind"`
	Step StepName `json:"step"` // the last that ran
	Pin  *Pinned  `json:"pin"`

	Refusal    *pin.Refusal  `json:"refusal"`    // the first of Mismatches
	Mismatches []pin.Refusal `json:"mismatches"` // every field that disagrees
	GeckoCode  *string       `json:"gecko_code"`
	Detail     string        `json:"detail"`           // Gecko's whole reason, or the cause of any other end
	Remedy     string        `json:"remedy,omitempty"` // what the operator can do about Detail
	Private    bool          `json:"-"`                // Detail may name the operator's files, so keep it from remote callers

	Signed bool `json:"signed"`
	Sent   bool `json:"sent"` // the signed bytes left the process, or may have
	// Signature is the payment's. It is nil while the payment waits for its guard,
	// since whoever had it could send the payment without one.
	Signature   *solana.Signature `json:"signature"`
	Guard       *Guard            `json:"guard,omitempty"` // of a signed purchase on Gecko's bytes
	Receipt     *receipt.Receipt  `json:"receipt"`
	FeeLamports uint64            `json:"fee_lamports"` // of the payment, its guard and any Revoke together

	// The evidence files, relative to the evidence folder.
	IntentPath *string `json:"intent_path"`
	RecordPath *string `json:"record_path"`

	Agent     string         `json:"agent,omitempty"`
	Attempt   uint64         `json:"attempt"` // zero if the journal has no record of it
	Rail      pin.Rail       `json:"-"`       // as it was asked for; the pin has it in JSON
	Network   pin.Network    `json:"network"`
	Source    receipt.Source `json:"source"`
	At        receipt.Time   `json:"at"`
	Locked    bool           `json:"locked"`    // the bytes carry the price lock
	Stored    bool           `json:"stored"`    // this Buy found an earlier run's purchase, and signed nothing
	Abandoned bool           `json:"abandoned"` // pending for good; see Abandon
	Steps     []Step         `json:"steps"`
	Warnings  []string       `json:"warnings,omitempty"`

	// Repeats counts the later attempts that ended unsigned in just the same way.
	// They share the first one's record, its files and its At.
	Repeats uint64 `json:"repeats,omitempty"`

	Response *Response `json:"response,omitempty"` // of a Fetch, if its seller answered
}

// MarshalJSON adds the two things that the class's outcome object has and a Go
// caller does not need: checks as strings, and a refusal's "ok".
func (o Outcome) MarshalJSON() ([]byte, error) {
	type plain Outcome
	type classRefusal struct {
		pin.Refusal
		OK bool `json:"ok"`
	}
	class := struct {
		plain
		Refusal *classRefusal `json:"refusal"`
		Checks  []string      `json:"checks"`
	}{plain: plain(o), Checks: []string{}}
	if o.Refusal != nil {
		class.Refusal = &classRefusal{Refusal: *o.Refusal}
	}
	for _, step := range o.Steps {
		for _, line := range step.Fields {
			class.Checks = append(class.Checks, line.String())
		}
	}
	return json.Marshal(class)
}

// OutcomeOf is the one place where the engine's result becomes an Outcome. It is
// exported for the module's own readers of the journal; other programs use Lookup and Log.
func OutcomeOf(r payment.Result) Outcome {
	o := Outcome{
		ID: r.Key.ID, Agent: r.Key.Agent, Ask: r.Asked.Ask, Attempt: uint64(r.Attempt),
		Kind: Pending, Step: r.LastStep(),
		Rail: r.Asked.Rail, Network: r.Asked.Network, Source: r.Source, At: receipt.Time{Time: r.At},
		Locked: r.PriceLocked(), Pin: pinnedOf(r.State), Stored: r.Stored,
		Detail: r.Gap, Remedy: remedyFor(r), Warnings: r.Warnings,
		Mismatches: []pin.Refusal{}, Steps: []Step{},
	}
	o.Repeats, o.Private = r.Repeats.Count, r.Private
	for _, step := range r.Steps {
		o.Steps = append(o.Steps, stepOf(step, r.Checks))
	}
	if r.Signed != nil {
		o.Signed, o.Sent, o.Signature = true, true, r.PublicSignature()
		o.Guard = guardOf(r.State)
	}
	o.FeeLamports = r.FeeLamports()
	if r.Seq != 0 {
		o.IntentPath, o.RecordPath = orNil(home.IntentPath(r.State)), orNil(home.ResultPath(r.State))
	}
	if end := r.End; end != nil {
		o.Kind, o.Detail, o.GeckoCode, o.Abandoned = end.Kind, end.Detail, orNil(end.DeclineCode), end.Abandoned
		o.Signed, o.Receipt = o.Signed || end.Discarded, end.Receipt
		o.Remedy, o.Private = end.Remedy, end.Kind == Unavailable && !end.Public && end.Detail != ""
		for _, refusal := range end.Mismatches {
			o.Mismatches = append(o.Mismatches, refusal)
			o.Refusal = &o.Mismatches[0]
		}
	}
	if r.Signed != nil && r.Signed.Sponsored() {
		o.Signature = nil // the seller's names the transaction, and only the receipt has that
	}
	if r.Asked.Rail == pin.RailX402 {
		o.addReply(r.Reply)
	}
	return o
}

func outcomeOrError(r payment.Result, err error) (Outcome, error) {
	if err != nil {
		return Outcome{}, err
	}
	return OutcomeOf(r), nil
}

func guardOf(s payment.State) *Guard {
	signed := s.Signed.Guard
	if signed == nil {
		return nil
	}
	guard := &Guard{Signature: signed.Signature, AllowanceRaw: signed.AllowanceRaw, FeeLamports: s.GuardFeeLamports()}
	if s.Revoke != nil && s.Revoke.LandedSlot > 0 {
		guard.Revoke = &s.Revoke.Signature
	}
	return guard
}

func pinnedOf(s payment.State) *Pinned {
	if s.Pin == nil {
		return nil
	}
	return &Pinned{*s.Pin, s.Pin.Digest(), receipt.Time{Time: s.At}}
}

func stepOf(s payment.Step, checks []verify.Line) Step {
	step := Step{Name: s.Name, OK: s.OK, Detail: s.Detail, Took: s.Took}
	if step.Name == StepCheck {
		step.Fields = checks
	}
	return step
}

func orNil(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
