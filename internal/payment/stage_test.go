package payment_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
	"github.com/pinbuy/pinbuy/verify"
)

var errDown = errors.New("down")

// A stage is the real engine and journal around a toy chain, rail, policy and
// key, on a clock that the test owns.
type stage struct {
	*testing.T
	*payment.Engine
	calls
	own, witness *toyNode
	permit       payment.Permit

	mu            sync.Mutex
	slot, balance uint64
	history       []payment.Line              // of the paying account, newest first
	lost          bool                        // deliveries go nowhere
	stale         bool                        // blockhashes have expired
	checkedWith   pin.Pin                     // what the rail checks its bytes against
	signed        map[solana.Signature][]byte // all that the key has signed
	sponsored     bool                        // says the rail of its proposals
	cannotList    bool                        // say the nodes of our own
	veto          func(payment.Statement) error
	nonce         byte // makes the next bytes differ
	guards
}

func play(t *testing.T, script func(*stage)) {
	home := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		s := &stage{
			T: t, history: []payment.Line{funding()},
			slot: 1000, balance: funds, checkedWith: tea, signed: map[solana.Signature][]byte{},
		}
		s.own, s.purposes = &toyNode{stage: s, host: "node", network: pin.Devnet}, map[solana.Signature]verify.Purpose{}
		s.Engine = &payment.Engine{
			Journal: journal.New(home), Poll: 250 * time.Millisecond,
			Courier:    func(payment.State) (payment.Courier, error) { return s, s.call("courier") },
			Guards:     func(payment.State) (payment.GuardCourier, error) { return s, nil },
			WriteFiles: func(payment.State) error { return s.call("files") },
			CheckFiles: func(payment.Order) error { return s.call("folder") },
			Nodes: func() (payment.Nodes, error) {
				if s.witness == nil {
					return payment.Nodes{Own: s.own}, s.call("nodes")
				}
				return payment.Nodes{Own: s.own, Witness: s.witness, OwnCannotList: s.cannotList}, nil
			},
		}
		script(s)
		time.Sleep(time.Minute) // for the journal's timers
	})
}

func (s *stage) request(id string) payment.Request {
	return payment.Request{
		Key: payment.Key{ID: id}, Order: order, Policy: s,
		Rail: func() (payment.Rail, error) { return s, s.call("rail") }, Signer: func() (payment.Signer, error) { return s, s.call("key") },
	}
}

func (s *stage) try(req payment.Request) (payment.Result, error) {
	ctx, cancel := context.WithTimeout(s.Context(), 10*time.Second)
	defer cancel()
	return s.Pay(ctx, req)
}

func (s *stage) run(req payment.Request, want payment.Phase) payment.Result {
	s.Helper()
	r, err := s.try(req)
	if err != nil || r.Phase() != want {
		s.Fatalf("%s is in phase %d (%+v, %s, %v), want %d", r.Key, r.Phase(), r.End, r.Gap, err, want)
	}
	return r
}

func (s *stage) pay(id string, want payment.Phase) payment.Result {
	s.Helper()
	return s.run(s.request(id), want)
}

// strand leaves a request released, with bytes that no node has.
func (s *stage) strand(req payment.Request) payment.Result {
	s.Helper()
	s.lost = true
	defer func() { s.lost = false }()
	return s.run(req, payment.PhaseReleased)
}

// crash runs a request up to a call, and unwinds it as a kill would.
func (s *stage) crash(req payment.Request, at string) {
	s.once(at, func() error { panic(errDown) })
	defer func() {
		if cause := recover(); cause != errDown { //nolint:errorlint // It is the very value.
			s.Fatalf("at %s: %v", at, cause)
		}
	}()
	_, _ = s.try(req)
}

func (s *stage) resume(want ...payment.Phase) {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), 10*time.Second)
	defer cancel()
	results, err := s.Resume(ctx, nil)
	if err != nil || len(results) != len(want) {
		s.Fatalf("%d results, want %d (%v)", len(results), len(want), err)
	}
	for i, r := range results {
		if r.Phase() != want[i] {
			s.Fatalf("%s is in phase %d (%s), want %d", r.Key, r.Phase(), r.Gap, want[i])
		}
	}
}

func (s *stage) saved(id string, want payment.Phase) payment.State {
	s.Helper()
	state, err := s.Journal.Latest(s.Context(), payment.Key{ID: id})
	if err != nil || state.Phase() != want {
		s.Fatalf("the journal has %s in phase %d (%v), want %d", id, state.Phase(), err, want)
	}
	return state
}

func (s *stage) counted(name string, want int) {
	s.Helper()
	if got := s.count(name); got != want {
		s.Errorf("%d calls of %s, want %d", got, name, want)
	}
}

func (s *stage) Pin(context.Context, *payment.Trace, *pin.Pin) (pin.Pin, error) {
	return tea, s.call("pin")
}

func (s *stage) Propose(_ context.Context, _ *payment.Trace, _ pin.Pin, memo payment.Memo) (payment.Proposal, error) {
	s.nonce++
	err := s.call("propose")
	s.mu.Lock()
	defer s.mu.Unlock()
	baseline := signedAt(0, s.slot-s.readLag, s.balance).Baseline
	baseline.ChainTime = noon
	proposal := payment.Proposal{Checked: checkedPurchase(s.checkedWith, solana.Hash{s.nonce}), Baseline: baseline, Sponsored: s.sponsored}
	proposal.Guard = checkedGuard(proposal.Checked, solana.Hash{s.nonce}, memo)
	if s.swapped {
		proposal.Guard = proposal.Checked
	}
	return proposal, err
}

func (s *stage) BlockhashValid(context.Context) (bool, error) { return !s.stale, s.call("blockhash") }

func (s *stage) Screen(*payment.Trace, payment.State) error { return s.call("screen") }

func (s *stage) Permit(*payment.Trace, payment.State) (payment.Permit, error) {
	return s.permit, s.call("permit")
}

func (*stage) Explain(*payment.OverError) *pin.Refusal { return &pin.Refusal{Field: pin.FieldBudget} }

// Sign gives a wrong signature if the hook "verify" fails.
func (s *stage) Sign(_ context.Context, checked verify.Checked) ([]byte, error) {
	if err := s.call("sign"); err != nil {
		return nil, err
	}
	message, _ := checked.Message()
	signature, err := secret.Sign(message)
	if s.call("verify") != nil {
		signature[0]++
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.signed[signature], s.purposes[signature] = checked.Transaction(signature), checked.Purpose()
	return s.signed[signature], err
}

func (s *stage) land(signature solana.Signature) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if positionIn(s.history, signature) >= 0 {
		return
	}
	var change int64
	if s.purposes[signature] == verify.ForPayment {
		change = -price
	}
	s.record(signature, change).Record.Bytes = s.signed[signature]
	s.guardStands = s.purposes[signature] == verify.ForGuard
}

// pass moves the chain on, and returns the slot that it has come to.
func (s *stage) pass(slots uint64) uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.slot += slots
	return s.slot
}

// move lands a transaction that is none of the engine's.
func (s *stage) move(change int64) payment.Line {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.record(solana.Signature{50, byte(len(s.history)), byte(len(s.history) >> 8)}, change)
}

func (s *stage) record(signature solana.Signature, change int64) payment.Line {
	s.slot++
	line := lineOf(signature, s.slot, s.balance, s.balance+uint64(change))
	s.history, s.balance = slices.Insert(s.history, 0, line), s.balance+uint64(change)
	return line
}

func (s *stage) Deliver(ctx context.Context, _ *payment.Trace, state payment.State) (payment.Delivery, error) {
	if saved, _ := s.Journal.Latest(ctx, state.Key); saved.Signed == nil || saved.Signed.Signature != state.Signed.Signature {
		s.Error("bytes left that the journal does not have")
	}
	var delivery payment.Delivery
	err := s.call("deliver")
	if err == nil && !s.lost {
		s.land(state.Signed.Signature)
		delivery.Reply.Code = 200
	}
	delivery.RetryAt = time.Now().Add(4 * time.Second)
	return delivery, err
}

func (s *stage) Reconcile(_ payment.State, tx receipt.Transaction, _ receipt.Read) (receipt.Receipt, error) {
	return paid(tx.Slot, price), s.call("reconcile")
}

func (s *stage) Veto(_ payment.State, st payment.Statement) error {
	if s.veto == nil {
		return nil
	}
	return s.veto(st)
}

func (*stage) Cause(context.Context, payment.State) string { return "" }

// A toyNode's hooks are named by its host, as in "node status".
type toyNode struct {
	*stage
	host       payment.Host
	network    pin.Network
	forgetful  bool   // it has lost the engine's payments
	noStatuses bool   // it has lost only their statuses
	indexLag   uint64 // in slots, of its listings
	firstSlot  uint64 // it has dropped all that is older
	// amend, if set, changes the status of every transaction that the node has.
	amend func(*receipt.Status)
}

func (n *toyNode) asked(what string) error { return n.call(string(n.host) + " " + what) }

func (n *toyNode) Host() payment.Host { return n.host }

func (n *toyNode) Cluster(context.Context) (solana.Hash, error) {
	return n.network.Genesis(), n.asked("cluster")
}

func (n *toyNode) Horizon(context.Context) (receipt.Horizon, error) {
	slot := n.pass(0)
	return receipt.Horizon{Height: slot, Slot: slot, FirstSlot: n.firstSlot}, n.asked("horizon")
}

// known returns the part of the history that the node has.
func (n *toyNode) known() []payment.Line {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(n.history), func(line payment.Line) bool {
		return line.Slot < n.firstSlot || n.forgetful && n.signed[line.Signature] != nil
	})
}

func positionIn(lines []payment.Line, signature solana.Signature) int {
	return slices.IndexFunc(lines, func(line payment.Line) bool { return line.Signature == signature })
}

func (n *toyNode) Status(_ context.Context, signature solana.Signature) (receipt.Status, error) {
	err := n.asked("status")
	lines := n.known()
	n.mu.Lock()
	defer n.mu.Unlock()
	if i := positionIn(lines, signature); i >= 0 && !n.noStatuses {
		status := receipt.Status{NodeSlot: n.slot, Seen: true, Final: true, Slot: lines[i].Slot}
		if n.amend != nil {
			n.amend(&status)
		}
		return status, err
	}
	return receipt.Status{NodeSlot: n.slot}, err
}

func (n *toyNode) Transaction(_ context.Context, signature solana.Signature) (receipt.Transaction, error) {
	err := n.asked("record")
	lines := n.known()
	if i := positionIn(lines, signature); i >= 0 {
		return *lines[i].Record, err
	}
	return receipt.Transaction{}, errDown
}

func (n *toyNode) Signatures(_ context.Context, _ solana.PublicKey, page receipt.Page) (mentions []receipt.Mention, _ error) {
	if err := n.asked("listing"); err != nil {
		return nil, err
	}
	lines := n.known()
	n.mu.Lock()
	defer n.mu.Unlock()
	if page.MinSlot > n.slot-n.indexLag {
		return nil, errDown
	}
	for _, line := range lines[positionIn(lines, page.Before)+1:] {
		if len(mentions) < page.Limit && line.Slot <= n.slot-n.indexLag {
			mentions = append(mentions, line.Mention)
		}
	}
	return mentions, nil
}

func (n *toyNode) ReadFinal(context.Context, pin.Pin, uint64) (receipt.Read, error) {
	err := n.asked("account")
	n.mu.Lock()
	defer n.mu.Unlock()
	return receipt.Read{Slot: n.slot, BuyerRaw: n.balance}, err
}
