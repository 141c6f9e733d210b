package buyer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/rail"
	"github.com/pinbuy/pinbuy/internal/rail/web"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

// MaxRequestBody is the most bytes that a FetchRequest's Body may have.
const MaxRequestBody = web.MaxRequestBody

// ErrTooLarge is the error for a longer one. Nothing was asked or paid.
var ErrTooLarge = web.ErrTooLarge

// A FetchRequest asks for a URL, and pays for it if its seller demands that. The
// URL's query and user info, Header and Body may hold secrets, and are not recorded.
type FetchRequest struct {
	Method string // "" is GET
	URL    string
	Header http.Header
	Body   []byte

	// ID is as in Request, and is bound to Method, URL and Body. Without one, a
	// request takes over the same one of the last ten minutes whose goods have not
	// reached their caller.
	ID string
	// These are as in Request.
	Agent     string
	BudgetRaw *uint64
	DryRun    bool // the seller is still asked for its offers
	Progress

	PayTo solana.PublicKey // the only wallet that may be paid; zero takes the seller's word
	// Redirected says that the URL came from a redirect. Nothing is paid for it, and ID is not used.
	Redirected bool

	// NoWait ends the request once the answer is stored. Resume writes its receipt.
	NoWait bool
	// Timeout bounds the whole request; zero is Config.Timeout or, without that, 4 minutes.
	Timeout time.Duration
	// MaxBodyBytes cuts a longer answer off; zero is 32 MiB.
	MaxBodyBytes int64
	// Transport, if set, carries the requests to the seller. It must neither
	// follow a redirect nor repeat a request.
	Transport http.RoundTripper
	// OnResponse, if set, gets the whole goods from Fetch as soon as they are there,
	// which on a public cluster is some seconds before the receipt.
	OnResponse func(Response)
}

// Fetch runs a request to its outcome, as Buy does, and returns the seller's answer
// in it, body and all. Start does the same without holding the body in memory.
//
// Paid and delivered is Landed; paid without the whole body is Undelivered; an answer
// that cost nothing is Free, whatever its status. No redirect is followed.
//
// Repeating an id returns the stored body, or else presents the same payment
// again. It signs another only once the first has provably expired or failed, and
// then at no higher a price.
func (b *Buyer) Fetch(ctx context.Context, req FetchRequest) (Outcome, error) {
	call, err := b.Start(ctx, req)
	if err != nil {
		return Outcome{}, err
	}
	defer call.Close()
	body := bytes.NewBuffer([]byte{})
	_, unread := body.ReadFrom(call)
	if unread == nil && req.OnResponse != nil && call.Answered() {
		if response := responseOf(call.answer); response.Delivered {
			response.Body = body.Bytes()
			req.OnResponse(*response)
		}
	}
	outcome, err := call.Wait()
	if err != nil || !call.Answered() {
		return outcome, err
	}
	outcome.Response.Body = body.Bytes()
	if unread != nil && !errors.Is(unread, ErrPartial) {
		outcome.Response.Delivered, outcome.Response.Partial = false, true
		outcome.Warnings = append(outcome.Warnings, "the stored body cannot be read: "+unread.Error())
	}
	return outcome, nil
}

// courierFor checks a request, and returns what carries it to its seller.
func (b *Buyer) courierFor(req FetchRequest) (*web.Courier, error) {
	request, err := web.NewRequest(req.Method, req.URL, req.Header, req.Body)
	if err != nil {
		return nil, err
	}
	if req.MaxBodyBytes < 0 || req.Timeout < 0 {
		return nil, errors.New("a limit on the body or the time cannot be negative")
	}
	seller := &web.Seller{Request: request, Transport: req.Transport, MaxBody: req.MaxBodyBytes, Log: b.config.Log}
	if seller.Transport == nil {
		seller.Transport = b.home.Seller(request.Origin())
	}
	return &web.Courier{Seller: seller, Bodies: web.BodiesOf(b.settings.Home)}, nil
}

// webOrder sets a request up on the web rail, all but its binding.
func (b *Buyer) webOrder(ctx context.Context, req FetchRequest, request web.Request) (payment.Request, *policy.Policy, error) {
	order, rules, err := b.order(ctx, Request{
		ID: req.ID, Agent: req.Agent, BudgetRaw: req.BudgetRaw, DryRun: req.DryRun, Progress: req.Progress,
	})
	order.Asked.Rail, order.Asked.Ask, order.Asked.Seller = pin.RailX402, request.String(), request.Origin()
	order.NoWait = req.NoWait
	return order, rules, err
}

// fetchOrder is webOrder for a request that is to be recorded: it binds the id to
// the request or, if there is no id, looks for the payment that this is a retry of.
func (b *Buyer) fetchOrder(ctx context.Context, req FetchRequest, courier *web.Courier) (payment.Request, error) {
	if req.Redirected {
		req.ID = payment.NewID() // of its own, so it can neither repeat nor take over a payment
	}
	seller := courier.Seller
	order, rules, err := b.webOrder(ctx, req, seller.Request)
	if err != nil {
		return order, err
	}
	secret, err := b.journal.Secret(ctx)
	if err != nil {
		return order, err
	}
	rules.ShowApprovers(seller.Request.ForApprovers(secret))
	storedBinding, err := b.storedBinding(ctx, order.Key, seller.Request)
	if err != nil {
		return order, err
	}
	seller.Request = seller.Request.Bind(secret, storedBinding)
	order.Asked.Binding = seller.Request.Binding()

	courier.Retry = b.unanswered.Of(req.Agent, seller.Request)
	if req.ID == "" {
		order.Key.ID = payment.NewID()
		courier.Retry.Adopt(ctx, &order, courier.Bodies)
	}
	order.Collector = courier
	order.Rail = func() (payment.Rail, error) { return b.webRail(order, rules, courier, req) }
	return order, nil
}

// storedBinding returns the binding that an id has. For a request with no id, it is
// that of the same request if version 1 bound it and left it pending.
func (b *Buyer) storedBinding(ctx context.Context, key payment.Key, request web.Request) (string, error) {
	if key.ID != "" {
		last, err := b.journal.Latest(ctx, key)
		return last.Asked.Binding, err
	}
	open, err := b.journal.Open(ctx)
	terms := request.BindingV1()
	for _, s := range open {
		same := s.Key.Agent == key.Agent && s.Asked.Network == b.settings.Network && s.Asked.Binding == terms
		if same && s.Signed != nil && s.Reply.Goods == "" {
			return terms, nil
		}
	}
	return "", err
}

func (b *Buyer) webRail(
	order payment.Request, rules *policy.Policy, courier *web.Courier, req FetchRequest,
) (*web.Fetch, error) {
	builder, err := b.transferBuilder(order, rules)
	allowed := func(payee solana.PublicKey) *pin.Refusal { return rules.AllowPayee(order.Asked, payee) }
	return &web.Fetch{
		TransferBuilder: builder, Courier: courier, PayTo: req.PayTo, Allowed: allowed, Redirected: req.Redirected,
	}, err
}

// pruneBodies holds bodies/ to its limits. A process does so after its first
// payment, and then at most once a minute.
func (b *Buyer) pruneBodies() {
	last, now := b.prunedAt.Load(), time.Now().Unix()
	if now-last < 60 || !b.prunedAt.CompareAndSwap(last, now) {
		return
	}
	settings, err := b.settings.Reload()
	if err != nil { // the next request reports that
		return
	}
	web.BodiesOf(settings.Home).Prune(settings.KeepBodies.MaxAge(), settings.KeepBodies.MaxBytes())
	b.unanswered.Prune()
}

func (b *Buyer) transferBuilder(order payment.Request, rules *policy.Policy) (*rail.TransferBuilder, error) {
	node, err := b.chain()
	maxLamports, maxFeeLamports := rules.FeeCaps()
	return &rail.TransferBuilder{
		Chain: node, Asked: order.Asked, Requester: order.Key.Agent, Budget: rules.Budget, Poll: b.config.Poll,
		Terms: verify.Terms{
			MaxLamports: maxLamports, MaxFeeLamports: maxFeeLamports,
			PriorityFee: *cmp.Or(b.settings.PriorityFee, new(uint64)),
		},
	}, err
}
