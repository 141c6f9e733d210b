package buyer

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/rail"
	"github.com/pinbuy/pinbuy/internal/rail/web"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

// A FetchRequest asks for a URL, and pays for it if its seller demands that by
// x402. The URL's query and user info, Header and Body may hold secrets: only
// their hash is recorded.
type FetchRequest struct {
	Method string // "" is GET
	URL    string
	Header http.Header
	Body   []byte // at most 8 MiB

	// These are as in Request.
	ID, Agent string
	BudgetRaw *uint64
	DryRun    bool // the seller is still asked for its offers
	Progress

	PayTo solana.PublicKey // the only wallet that may be paid; zero takes the seller's word

	// Transport, if set, carries the requests to the seller. It must neither
	// follow a redirect nor repeat a request.
	Transport http.RoundTripper
	// MaxBodyBytes cuts a longer answer off; zero is 32 MiB.
	MaxBodyBytes int64
	// OnResponse, if set, gets the body as soon as it is there, which on a public
	// cluster is some seconds before the receipt.
	OnResponse func(Response)
}

// Fetch runs a request to its outcome, as Buy does. Paid and delivered is Landed;
// paid without the body is Undelivered; an answer that cost nothing is Free,
// whatever its status. No redirect is followed.
//
// Repeating an id returns the stored body, or else presents the same payment
// again. It signs another only once the first has provably expired or failed, and
// then at no higher a price.
func (b *Buyer) Fetch(ctx context.Context, req FetchRequest) (Outcome, error) {
	request, err := web.NewRequest(req.Method, req.URL, req.Header, req.Body)
	if err != nil {
		return Outcome{}, err
	}
	if req.MaxBodyBytes < 0 {
		return Outcome{}, errors.New("a limit on the body cannot be negative")
	}
	ctx, cancel := context.WithTimeout(ctx, b.config.Timeout)
	defer cancel()
	order, guard, err := b.order(ctx, Request{ID: req.ID, Agent: req.Agent, BudgetRaw: req.BudgetRaw, DryRun: req.DryRun, Progress: req.Progress})
	if err != nil {
		return Outcome{}, err
	}
	guard.ShowApprovers(request.Query(), req.Body)
	order.Asked.Rail, order.Asked.Ask, order.Asked.Store = pin.RailX402, request.String(), request.Origin()
	order.Asked.Terms = "of the query, headers and body, sha256 " + request.Hash()

	if req.ID == "" {
		if err := b.nameFetch(ctx, &order); err != nil {
			return Outcome{}, err
		}
	}
	if req.Transport == nil {
		req.Transport = b.links.Seller(request.Origin())
	}
	courier := &web.Courier{
		Seller: &web.Seller{Request: request, Transport: req.Transport, MaxBody: req.MaxBodyBytes, Log: b.config.Log},
		Bodies: web.BodiesOf(b.settings.Home),
	}
	if req.OnResponse != nil {
		courier.OnGoods = func(r web.Response) { req.OnResponse(Response{r.Status, true, r.Header, r.Body}) }
	}
	order.Rail = func() (payment.Rail, error) {
		builder, err := b.transferBuilder(order, guard)
		allowed := func(payee solana.PublicKey) *pin.Refusal { return guard.AllowPayee(order.Asked, payee) }
		return &web.Fetch{TransferBuilder: builder, Courier: courier, PayTo: req.PayTo, Allowed: allowed}, err
	}

	outcome, err := b.pay(ctx, order)
	if err == nil && outcome.Sent && !courier.Presented && !req.DryRun {
		outcome = b.collect(ctx, courier, outcome)
	}
	if last := courier.Last; err == nil && last.Status != 0 {
		outcome.Response = &Response{last.Status, courier.Delivered, last.Header, last.Body}
	}
	return outcome, err
}

// nameFetch gives a request without an id that of an identical one which was left
// pending with no body, since it is most likely a retry. One that has its body,
// or that a caller is still waiting for, is no sign of that: URLs are asked for
// again and again.
func (b *Buyer) nameFetch(ctx context.Context, order *payment.Request) error {
	order.Key.ID = payment.NewID()
	open, err := b.journal.Open(ctx)
	for _, other := range open {
		asked := order.Asked
		asked.Budget = other.Asked.Budget
		if order.DryRun || other.Signed == nil || other.Reply.Goods != "" || other.Key.Agent != order.Key.Agent || asked != other.Asked {
			continue
		}
		if release, _ := b.journal.Claim(other.Key); release != nil {
			last, err := b.journal.Latest(ctx, other.Key) // its caller may have just finished
			if release(); err != nil || last.Reply.Goods == "" {
				order.Key, order.Asked = other.Key, other.Asked
				if note := order.Progress.OnNote; note != nil {
					note(Note{Kind: NoteInfo, Text: "the same request is still pending as " + other.Key.String() + "; settling that one"})
				}
				return err
			}
		}
	}
	return err
}

// collect gets the goods of a payment that the engine had no reason to deliver
// again, because the chain already has it.
func (b *Buyer) collect(ctx context.Context, courier *web.Courier, o Outcome) Outcome {
	key := payment.Key{Agent: o.Agent, ID: o.ID}
	// With the claim, no other caller's reply can come between the read and the write.
	release, noClaim := b.journal.Claim(key)
	if release != nil {
		defer release()
	}
	state, err := b.journal.Latest(context.WithoutCancel(ctx), key) // a stored body outlasts a node that never answered
	if err != nil || state.Signed == nil || uint64(state.Attempt) != o.Attempt {
		return o
	}
	if release == nil || noClaim != nil || !state.Paid() {
		courier.Stored(state)
		return o
	}
	reply, trouble := courier.Collect(ctx, state)
	if reply != state.Reply {
		_, err = b.journal.Apply(ctx, key, payment.Replied{Attempt: state.Attempt, Reply: reply})
	}
	if state.Reply = reply; !courier.Delivered {
		state.Reply.Goods = "" // as for a body that has since been deleted
	}
	o = OutcomeOf(payment.Result{State: state, Stored: o.Stored})
	if err = errors.Join(trouble, err); err != nil {
		o.Warnings = append(o.Warnings, err.Error())
	}
	return o
}

func (b *Buyer) transferBuilder(order payment.Request, guard *policy.Policy) (*rail.TransferBuilder, error) {
	node, err := b.chain()
	maxLamports, maxFeeLamports := guard.FeeCaps()
	return &rail.TransferBuilder{
		Chain: node, Asked: order.Asked, Requester: order.Key.Agent, Budget: guard.Budget, Poll: b.config.Poll,
		Terms: verify.Terms{MaxLamports: maxLamports, MaxFeeLamports: maxFeeLamports, PriorityFee: *cmp.Or(b.settings.PriorityFee, new(uint64))},
	}, err
}
