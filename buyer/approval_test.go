package buyer_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/roles"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
)

// A team is a world under the starter bundle, where an espresso needs approval.
type team struct {
	*world
	wallet, agent, reviewer, second, approver wallet.Key
}

func newTeam(t *testing.T) *team {
	fresh := func() wallet.Key { return wallet.FromPrivate(solana.NewWallet().PrivateKey) }
	w := newWorld(t)
	m := &team{w, wallet.FromPrivate(w.BuyerKey()), fresh(), fresh(), fresh(), fresh()}
	m.bundle()
	m.staff("")
	return m
}

// staff writes config.toml, where the wallet and the agent hold every role.
func (m *team) staff(more string) {
	m.configure(fmt.Sprintf(`[[agent]]
name = 'bot'
keyid = 'solana:sandbox:%[2]s'
[roles]
bundle = 'roles.json'
approval_above = 500000
[roles.keys]
requester = ['%[1]s', 'solana:mainnet:%[2]s']
reviewer = ['%[1]s', '%[2]s', '%[3]s']
approver = ['%[1]s', 'solana:devnet:%[2]s', '%[4]s']
%[5]s`, m.wallet, m.agent, m.reviewer, m.approver, more))
}

// bundle writes the starter bundle with pairs of replacements.
func (m *team) bundle(edits ...string) {
	m.must(os.WriteFile(filepath.Join(m.home, "roles.json"), []byte(strings.NewReplacer(edits...).Replace(roles.Starter)), 0o600))
}

func (m *team) settings() config.Settings {
	settings, err := config.Load(config.Options{Home: m.home})
	m.must(err)
	return settings
}

func (m *team) desk() *policy.Desk { return policy.NewDesk(m.settings()) }

func (m *team) vote(name string, key wallet.Key, yes bool) (policy.Vote, error) {
	question, err := m.desk().Question(name, roles.KeyAt(key.Address()))
	if err != nil {
		return policy.Vote{}, err
	}
	ballot, err := question.Ballot(name, yes)
	m.must(err)
	vote, err := ballot.Sign(key)
	m.must(err)
	_, err = m.desk().Decide(name, vote)
	return vote, err
}

// approved takes a request up to where running it again would buy.
func (m *team) approved(id string) (votes []policy.Vote) {
	m.Helper()
	m.awaits(one(id), "reviewer and approver must")
	for _, key := range []wallet.Key{m.reviewer, m.approver} {
		vote, err := m.vote(id, key, true)
		m.must(err)
		votes = append(votes, vote)
	}
	return votes
}

// idle fails the test if bytes are prepared or signed.
func (m *team) idle() buyer.Config {
	return buyer.Config{
		Signer: signerHook{m.wallet, func() { m.Error("the signer was asked") }},
		Preparer: preparerFunc(func(context.Context, pin.Pin) ([]byte, error) {
			m.Error("bytes were prepared")
			return nil, errors.New("unexpected")
		}),
	}
}

func (m *team) awaits(req buyer.Request, words string) {
	m.Helper()
	if o := m.buy(m.idle(), req, buyer.AwaitingApproval); o.Signed || !strings.Contains(o.Detail, words) {
		m.Fatalf("signed %v, %q; want unsigned, with %q", o.Signed, o.Detail, words)
	}
	m.accounts(0, 0)
}

func (m *team) refusedFor(err error, words string) {
	m.Helper()
	if r, _ := errors.AsType[*pin.Refusal](err); r == nil || r.Field != pin.FieldApproval || !strings.Contains(r.Error(), words) {
		m.Fatalf("got %v, want a refusal on approval with %q", err, words)
	}
}

func TestAnApprovedPurchasePaysOnce(t *testing.T) {
	m := newTeam(t)
	id := "Order:@" + strings.Repeat("X", 121)
	m.approved(id)
	m.buy(buyer.Config{}, buyer.Request{Ask: "one espresso", ID: id, DryRun: true}, buyer.Checked)
	m.buy(buyer.Config{}, one(id), buyer.Landed)
	m.buy(m.idle(), one(id), buyer.Landed)
	m.accounts(espresso, 0)
	if h, err := m.desk().History(id); err != nil || !h.Complete || h.Lifecycle.Events[3].Decision != roles.Succeeded {
		t.Errorf("%+v, %v", h.Lifecycle, err)
	}
}

func TestUpToTheThresholdOnlyTheScopeApplies(t *testing.T) {
	m := newTeam(t)
	m.reprice(500_000)
	running := m.open(buyer.Config{})
	o, err := running.Buy(t.Context(), one("a"))
	m.must(err)
	m.expect(o, buyer.Landed)
	for words, edit := range map[string][]string{
		"requester [orders/sandbox/other": {"sandbox/dev3pack-cafe", "sandbox/other"},
		"found an executor that does not": {"orders/sandbox/**", "orders/other/**"},
	} {
		m.bundle(edit...)
		o, err = running.Buy(t.Context(), one("b"))
		m.must(err)
		m.refusedFor(o.Refusal, words)
	}
	m.configure("[roles]\nbundle = 'roles.json'")
	m.refusedFor(m.buy(m.idle(), one("b"), buyer.Refused).Refusal, "found no role")
	m.accounts(500_000, 0)
}

func TestNobodyIsAskedAboutADryRunOrAPinOverBudget(t *testing.T) {
	m := newTeam(t)
	if o := m.buy(buyer.Config{}, buyer.Request{Ask: "one espresso", ID: "a", DryRun: true}, buyer.Checked); len(o.Warnings) != 1 {
		t.Errorf("warnings %q", o.Warnings)
	}
	over := m.refuse(buyer.Config{BudgetRaw: new(uint64(espresso - 1))}, one("b"), "price_raw: asked at most 999999, found 1000000")
	for _, id := range []string{"a", over.ID} {
		if _, err := m.vote(id, m.reviewer, true); !errors.Is(err, policy.ErrNoCase) {
			t.Errorf("%s: %v", id, err)
		}
	}
}

func TestSelfApprovalEndsUnsigned(t *testing.T) {
	m := newTeam(t)
	req := buyer.Request{Ask: "one espresso", ID: "a", Agent: "bot"}
	m.awaits(req, "reviewer and approver must")
	_, err := m.vote("bot/a", m.agent, true)
	m.refusedFor(err, "the requester's")
	_, err = m.vote("bot/a", m.wallet, true)
	m.refusedFor(err, "the wallet's")

	// On the operator's request the agent is independent, but still only one key.
	m.awaits(one("a"), "reviewer and approver must")
	_, err = m.vote("a", m.agent, true)
	m.must(err)
	_, err = m.vote("a", m.agent, true)
	m.refusedFor(err, "which signed as reviewer")
	m.awaits(one("a"), "approver must")
	m.awaits(req, "reviewer and approver must")
}

func TestAnApprovalOfAnotherPinOrIDEndsUnsigned(t *testing.T) {
	m := newTeam(t)
	votes := m.approved("a")
	for _, req := range []buyer.Request{one("b"), {Ask: "one bag of beans", ID: "c"}} {
		m.awaits(req, "reviewer and approver must")
		for _, vote := range votes {
			_, err := m.desk().Decide(req.ID, vote)
			m.refusedFor(err, "another subject")
		}
		m.awaits(req, "reviewer and approver must")
	}
}

func TestAReusedApprovalEndsUnsigned(t *testing.T) {
	m := newTeam(t)
	votes := m.approved("a")
	m.strand(buyer.Config{Signer: m.wallet}, one("a"))
	_, err := m.vote("a", m.approver, false)
	m.refusedFor(err, "a signature has used")
	m.must(m.Advance(400))
	m.resume(buyer.Config{}, buyer.Expired)
	m.awaits(one("a"), "a signature has used")
	_, err = m.desk().Decide("a", votes[0])
	m.refusedFor(err, "another subject")
	m.approved("a")
	m.buy(buyer.Config{}, one("a"), buyer.Landed)
}

func TestAnExpiredApprovalEndsUnsigned(t *testing.T) {
	m := newTeam(t)
	m.awaits(one("a"), "must still sign")
	rules, err := policy.LoadRoles(m.settings().Roles)
	m.must(err)
	then := time.Now().Add(-rules.Expiry)
	_, err = policy.CasesIn(journal.New(m.home)).Revise(t.Context(), payment.Key{ID: "a"}, rules.Bundle, func(c policy.Case) (policy.Case, error) {
		c, err := rules.Open(c.Subject.Purchase, "yesterday", then)
		for _, key := range []wallet.Key{m.reviewer, m.approver} {
			m.must(err)
			seat, _ := rules.Seat(c, roles.KeyAt(key.Address()))
			vote, _ := policy.Ballot{Subject: c.Digest, Role: seat.Role, Decision: seat.Decision(true)}.Sign(key)
			c, err = rules.Add(c, vote, then)
		}
		return c, errors.Join(err, rules.Permit(c, c.Subject.Purchase, then))
	})
	m.must(err)
	m.awaits(one("a"), "one that expired at")
}

func TestAMissingSecondReviewerEndsUnsigned(t *testing.T) {
	m := newTeam(t)
	start, end := strings.Index(roles.Starter, `{"body": "Passes`), strings.Index(roles.Starter, `{"body": "A person`)
	auditor := strings.Replace(roles.Starter[start:end], `"reviewer"`, `"auditor"`, 1)
	m.bundle(`"reviewers": ["reviewer"]`, `"reviewers": ["reviewer", "auditor"]`, `"roles": [`, `"roles": [`+auditor)
	m.staff(fmt.Sprintf("auditor = ['%s']", m.second))
	m.awaits(one("a"), "reviewer and auditor and approver must")
	for _, key := range []wallet.Key{m.reviewer, m.approver, m.reviewer} {
		_, err := m.vote("a", key, true)
		m.must(err)
	}
	m.awaits(one("a"), "auditor must still sign")
	_, err := m.vote("a", m.second, true)
	m.must(err)
	m.buy(buyer.Config{}, one("a"), buyer.Landed)
}

func TestADenialIsFinal(t *testing.T) {
	m := newTeam(t)
	votes := m.approved("a")
	_, err := m.vote("a", m.approver, false)
	m.must(err)
	_, err = m.desk().Decide("a", votes[1])
	m.refusedFor(err, "no denial")
	polled, err := m.open(m.idle()).Lookup("a")
	m.must(err)
	m.expect(polled, buyer.Refused)
	for _, change := range []func(){func() {}, func() { m.bundle("purchases-1", "purchases-2") }, func() { m.reprice(1) }, func() { m.configure("") }} {
		change()
		m.refusedFor(m.buy(m.idle(), one("a"), buyer.Refused).Refusal, "one by approver "+m.approver.String())
	}
	m.accounts(0, 0)
}

func TestAChangeAfterApprovalEndsUnsigned(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*team)
		words  string
	}{
		"cheaper": {func(m *team) { m.reprice(espresso - 1) }, "another pin"},
		"bundle":  {func(m *team) { m.bundle("purchases-1", "purchases-2") }, "another role bundle"},
		"key":     {func(m *team) { m.approver = m.second; m.staff("") }, "approver must still sign"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newTeam(t)
			m.approved("a")
			c.change(m)
			m.awaits(one("a"), c.words)
		})
	}
}

func TestAnApprovedIDKeepsToItsFirstPin(t *testing.T) {
	m := newTeam(t)
	m.approved("a")
	m.reprice(espresso + 1)
	m.refuse(m.idle(), one("a"), "price_raw: asked at most 1000000, found 1000001")

	m.reprice(espresso)
	store, err := m.Store(program.ClassStoreName)
	m.must(err)
	store.Authority = m.second.Address()
	m.must(m.SetStore(store))
	if o := m.buy(m.idle(), one("a"), buyer.Refused); o.Refusal.Field != pin.FieldDestination {
		t.Errorf("with another owner, refused on %v", o.Refusal)
	}
}

func TestTheSignerChecksAgain(t *testing.T) {
	m := newTeam(t)
	deny := func(id string) func() { return func() { _, err := m.vote(id, m.reviewer, false); m.must(err) } }
	for id, c := range map[string]struct {
		change func()
		words  string
	}{
		"edited": {func() { m.bundle("purchases-1", "purchases-2") }, "another role bundle"},
		"denied": {deny("denied"), "no denial"},
	} {
		m.approved(id)
		req := one(id)
		req.OnStep = func(s buyer.Step) {
			if s.Name == buyer.StepCheck {
				c.change()
			}
		}
		m.refusedFor(m.buy(buyer.Config{Signer: m.idle().Signer}, req, buyer.Refused).Refusal, c.words)
	}
	m.approved("late")
	o := m.buy(buyer.Config{Signer: signerHook{m.wallet, sync.OnceFunc(deny("late"))}}, one("late"), buyer.Refused)
	if m.refusedFor(o.Refusal, "no denial"); o.Sent {
		t.Error("bytes signed during a denial were sent")
	}
	m.accounts(0, 0)
}

func TestABrokenPolicyStopsPurchases(t *testing.T) {
	m := newTeam(t)
	m.reprice(1)
	for words, breakIt := range map[string]func(){
		"is missing":             func() { m.must(os.Remove(filepath.Join(m.home, "roles.json"))) },
		"JSON_INVALID":           func() { m.bundle("{", "") },
		"has no route":           func() { m.bundle(`"purchase"`, `"refund"`) },
		"TASK_INPUT_REQUIRED":    func() { m.bundle(`["scope"]`, `["scope", "ticket"]`) },
		"which the bundle lacks": func() { m.staff("aprover = []") },
	} {
		m.bundle()
		m.staff("")
		breakIt()
		if _, err := m.open(m.idle()).Buy(t.Context(), one("a")); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}
