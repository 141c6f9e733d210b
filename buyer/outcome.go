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
type Kind string

// The kinds of outcome.
const (
	Landed           Kind = "landed"            // paid as pinned
	Checked          Kind = "checked"           // a dry run passed; nothing signed
	Refused          Kind = "refused"           // nothing sent
	GeckoRefused     Kind = "gecko-refused"     // nothing signed; our own read cannot say why
	Unavailable      Kind = "unavailable"       // nothing signed
	Pending          Kind = "pending"           // unknown: resume it, never ask anew
	Failed           Kind = "failed"            // final on chain with an error; only the fee was paid
	Expired          Kind = "expired"           // proved unable to land; nothing was paid
	Mismatch         Kind = "mismatch"          // landed, but not as pinned
	AwaitingApproval Kind = "awaiting-approval" // nothing signed
	Free             Kind = "free"              // a seller answered a Fetch without asking for payment
	Undelivered      Kind = "undelivered"       // a Fetch paid as pinned, and got no body
)

// A StepName names a step of the pipeline.
type StepName string

// The steps, in order.
const (
	StepMenu    StepName = "menu"
	StepPin     StepName = "pin"
	StepPrepare StepName = "prepare"
	StepCheck   StepName = "check"
	StepSign    StepName = "sign"
	StepVerify  StepName = "verify"
	StepSubmit  StepName = "submit"
	StepReceipt StepName = "receipt"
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
	Detail     string        `json:"detail"` // Gecko's whole reason, or the cause of any other end

	Signed      bool              `json:"signed"`
	Sent        bool              `json:"sent"` // the signed bytes left the process, or may have
	Signature   *solana.Signature `json:"signature"`
	Receipt     *receipt.Receipt  `json:"receipt"`
	FeeLamports uint64            `json:"fee_lamports"`

	// The evidence files, relative to the evidence folder.
	IntentPath *string `json:"intent_path"`
	RecordPath *string `json:"record_path"`

	Agent     string         `json:"agent,omitempty"`
	Attempt   uint64         `json:"attempt"` // zero if the journal has no record of it
	Network   pin.Network    `json:"network"`
	Source    receipt.Source `json:"source"`
	At        receipt.Time   `json:"at"`
	Locked    bool           `json:"locked"`    // the bytes carry the price lock
	Stored    bool           `json:"stored"`    // this Buy found an earlier run's purchase, and signed nothing
	Abandoned bool           `json:"abandoned"` // pending for good; see Abandon
	Steps     []Step         `json:"steps"`
	Warnings  []string       `json:"warnings,omitempty"`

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

// outcomeOf is the one place where the engine's result becomes an Outcome.
func outcomeOf(r payment.Result) Outcome {
	o := Outcome{
		ID: r.Key.ID, Agent: r.Key.Agent, Ask: r.Asked.Ask, Attempt: uint64(r.Attempt), Kind: Pending, Step: StepName(r.LastStep()),
		Network: r.Asked.Network, Source: r.Source, At: receipt.Time{Time: r.At}, Locked: r.Exclusive, Pin: pinnedOf(r.State),
		Stored: r.Stored, Detail: r.Gap, Warnings: r.Warnings, Mismatches: []pin.Refusal{}, Steps: []Step{},
	}
	for _, step := range r.Steps {
		o.Steps = append(o.Steps, stepOf(step, r.Checks))
	}
	if r.Signed != nil {
		o.Signed, o.Sent, o.Signature = true, true, &r.Signed.Signature
	}
	if r.Seq != 0 {
		o.IntentPath, o.RecordPath = orNil(home.IntentPath(r.State)), orNil(home.ResultPath(r.State))
	}
	if end := r.End; end != nil {
		o.Kind, o.Detail, o.GeckoCode, o.Abandoned = Kind(end.Kind), end.Detail, orNil(end.DeclineCode), end.Abandoned
		o.Signed, o.Receipt, o.FeeLamports = o.Signed || end.Discarded, end.Receipt, end.FeeLamports
		if len(end.Mismatches) > 0 {
			o.Refusal, o.Mismatches = &end.Mismatches[0], end.Mismatches
		}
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
	return outcomeOf(r), nil
}

func pinnedOf(s payment.State) *Pinned {
	if s.Pin == nil {
		return nil
	}
	return &Pinned{*s.Pin, s.Pin.Digest(), receipt.Time{Time: s.At}}
}

func stepOf(s payment.Step, checks []payment.Check) Step {
	step := Step{Name: StepName(s.Name), OK: s.OK, Detail: s.Detail, Took: s.Took}
	if step.Name == StepCheck {
		for _, check := range checks {
			step.Fields = append(step.Fields, verify.Line(check))
		}
	}
	return step
}

func orNil(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
