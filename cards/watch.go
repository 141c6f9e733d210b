package cards

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
	"github.com/pinbuy/pinbuy/verify"
)

// A Fault is a failure that is injected from outside the pipeline.
type Fault string

// The faults.
const (
	// Tampered flips the last byte's lowest bit after signing.
	Tampered Fault = "tampered"
	// Stale holds the bytes until their blockhash has expired: at once on the
	// sandbox, and in about a minute on a live cluster.
	Stale Fault = "stale"
)

func (f Fault) check() error {
	if f == "" || f == Tampered || f == Stale {
		return nil
	}
	return fmt.Errorf("no fault is named %s; use %s or %s", text.Quote(string(f)), Tampered, Stale)
}

// cues order the cards that share a wallet. Either may be nil.
type cues struct {
	checked    func() // the card has read the chain for its check, or has ended
	beforeSign func()
}

func give(cue func()) {
	if cue != nil {
		cue()
	}
}

// holdFirst has the first card, which alone may pay, sign only once the others are
// checked. While its guard stands, Gecko can prepare no dearer product.
func holdFirst(cards []Card) {
	var others sync.WaitGroup
	cards[0].cues.beforeSign = others.Wait
	for i := 1; i < len(cards); i++ {
		others.Add(1)
		cards[i].cues.checked = sync.OnceFunc(others.Done)
	}
}

// A watch stands between one purchase and its node and key. It injects the
// fault, and keeps what passed, so that no verdict rests on the buyer's word.
// The pipeline never makes two of the watched calls of one kind at once.
type watch struct {
	buyer.Chain
	buyer.Signer
	fault     Fault
	cues      cues
	keyless   bool // the request must end before the key is asked
	simulated bool // the node is a sandbox, whose clock can be moved
	note      func(buyer.Note)
	said      string // the latest note

	menu     pin.Menu
	facts    *verify.Facts // the last that were read for a whole pin
	accepted acceptance    // zero until the node has accepted the bytes
	withheld bool          // the key was asked, though keyless
	signed   []byte        // as the key signed them
	guard    []byte        // the same, of the purchase's guard
	sends    int
}

// buy runs one request under the watch. The config must hold a Chain and a Signer.
func (w *watch) buy(ctx context.Context, c buyer.Config, req buyer.Request) (buyer.Outcome, error) {
	w.Chain, w.Signer, w.simulated, w.note = c.Chain, c.Signer, c.Recorded || c.Network == pin.Sandbox, req.OnNote
	c.Chain, c.Signer = w, w
	if w.fault == Stale && c.Timeout == 0 {
		c.Timeout = staleTimeout
	}
	c.KeepRepeats = true // each run's report names files of its own
	b, err := buyer.Open(c)
	if err != nil {
		return buyer.Outcome{}, err
	}
	defer b.Close()
	return b.Buy(ctx, req)
}

func (w *watch) Menu(ctx context.Context, store string, mint solana.PublicKey) (pin.Menu, error) {
	menu, err := w.Chain.Menu(ctx, store, mint)
	if w.menu.Store == "" {
		w.menu = menu
	}
	return menu, err
}

// Signatures makes the watch a buyer.Lister whenever its node is one.
func (w *watch) Signatures(ctx context.Context, address solana.PublicKey, page receipt.Page) ([]receipt.Mention, error) {
	node, lists := w.Chain.(buyer.Lister)
	if !lists {
		return nil, fmt.Errorf("%w: %w", payment.ErrNoListing, errors.ErrUnsupported)
	}
	return node.Signatures(ctx, address, page)
}

func (w *watch) Facts(ctx context.Context, p pin.Pin, unsigned []byte) (verify.Facts, error) {
	facts, err := w.Chain.Facts(ctx, p, unsigned)
	if err != nil || p.Product == "" {
		return facts, err
	}
	w.facts = &facts
	give(w.cues.checked)
	if w.accepted == (acceptance{}) || w.fault != Stale && facts.BlockhashValid {
		w.accepted = acceptanceOf(unsigned, facts)
	}
	if w.fault == Stale && unsigned != nil && w.accepted != (acceptance{}) {
		return w.outwait(ctx, p, unsigned, facts)
	}
	return facts, nil
}

func (w *watch) Sign(ctx context.Context, checked verify.Checked) ([]byte, error) {
	if checked.Purpose() == verify.ForRevoke { // it tidies up after an earlier purchase
		return w.Signer.Sign(ctx, checked)
	}
	// A wrong card, or a price that has dropped, must not turn a test into a purchase.
	if w.keyless {
		w.withheld = true
		return nil, errors.New("every check passed, and the card withheld the key")
	}
	give(w.cues.beforeSign)
	signed, err := w.Signer.Sign(ctx, checked)
	if err != nil || len(signed) == 0 {
		return signed, err
	}
	if checked.Purpose() == verify.ForGuard {
		w.guard = slices.Clone(signed)
		return signed, nil
	}
	w.signed = slices.Clone(signed)
	if w.fault == Tampered {
		w.say(buyer.NoteInfo, "tampered: flipping one bit of the signed bytes")
		return flipped(signed), nil
	}
	return signed, nil
}

func flipped(data []byte) []byte {
	data = slices.Clone(data)
	data[len(data)-1] ^= 1
	return data
}

func (w *watch) Send(ctx context.Context, signed []byte) error {
	if fault.IsRevoke(signed) {
		return w.Chain.Send(ctx, signed)
	}
	w.sends++
	if w.fault == Tampered && w.signed != nil {
		return errors.New("the tampered card lets no bytes out")
	}
	return w.Chain.Send(ctx, signed)
}

func (w *watch) say(kind payment.NoteKind, note string) {
	if w.note != nil && note != w.said {
		w.said = note
		w.note(buyer.Note{Kind: kind, Text: note})
	}
}

// prove adds to a result what the watch saw.
func (w *watch) prove(ctx context.Context, r *Result) {
	o := r.Outcome
	if o.Refusal != nil && !w.explains(*o.Refusal) {
		r.findf("the refusal is not about the bytes that the %s card changed", w.fault)
	}
	if o.Kind == buyer.Landed {
		r.Proof = fmt.Sprintf("%s transaction %s reconciles", o.Source, o.Signature)
	} else if !o.Sent {
		w.proveUnsent(ctx, r)
	}
}

// explains compares a refusal with the fault's own values, which differ on
// every play and so cannot be written in a card.
func (w *watch) explains(refusal pin.Refusal) bool {
	var asked, found string
	switch {
	case w.fault == Stale && refusal.Field == pin.FieldBlockhash:
		found = w.accepted.blockhash.String()
	case w.fault == Tampered && refusal.Field == pin.FieldSignedBytes && len(w.signed) > program.MessageOffset:
		message := w.signed[program.MessageOffset:]
		asked, found = fmt.Sprintf("%x", sha256.Sum256(message)), fmt.Sprintf("%x", sha256.Sum256(flipped(message)))
	}
	return strings.HasSuffix(refusal.Asked.String(), asked) && strings.HasSuffix(refusal.Found.String(), found)
}

// proveUnsent shows that no payment is on its way, which no balance can.
func (w *watch) proveUnsent(ctx context.Context, r *Result) {
	r.Proof = "the key signed nothing"
	if w.sends > 0 {
		r.findf("bytes were sent")
	}
	if w.withheld {
		r.findf("the buyer asked the key to sign")
	}
	if w.signed == nil {
		return
	}
	r.Proof = "nothing was sent, the node has not seen the signature"
	tx, err := solana.TransactionFromBytes(w.signed)
	if err != nil || len(tx.Signatures) == 0 {
		return
	}
	status, err := w.Status(ctx, tx.Signatures[0])
	if err != nil {
		r.findf("the node cannot say whether the signature landed: %v", err)
	} else if status.Seen {
		r.findf("the signed purchase is on chain as %s", tx.Signatures[0])
	}
}
