package policy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/roles"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func fresh() wallet.Key { return wallet.FromPrivate(solana.NewWallet().PrivateKey) }

func keyOf(k wallet.Key) roles.Key { return roles.KeyAt(k.Address()) }

var now = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// A scene is an open case, where both holds two roles.
type scene struct {
	policy.Roles
	open           policy.Case
	reviewer, both wallet.Key
}

func newScene(edits ...string) scene {
	s := scene{reviewer: fresh(), both: fresh()}
	s.Roles = policy.Roles{
		Bundle: must(roles.Parse([]byte(strings.NewReplacer(edits...).Replace(roles.Starter)))), Expiry: time.Hour,
		Keys: map[roles.RoleID][]roles.Key{"reviewer": {keyOf(s.reviewer), keyOf(s.both)}, "approver": {keyOf(s.both)}},
	}
	s.open = must(s.Open(policy.Purchase{Request: "bot/A", Requester: keyOf(fresh()), Pin: pin.Pin{
		Network: pin.Sandbox, Store: "dev3pack-cafe", Product: "Espresso", PriceRaw: 1<<53 + 1, Quantity: 1, Buyer: fresh().Address(),
	}}, "nonce", now))
	return s
}

func (s scene) vote(key wallet.Key, role roles.RoleID, decision roles.Decision) policy.Vote {
	return must(policy.Ballot{Subject: s.open.Digest, Role: role, Decision: decision}.Sign(key))
}

func (s scene) with(votes ...policy.Vote) policy.Case {
	c := s.open
	for _, v := range votes {
		c = must(s.Add(c, v, now))
	}
	return c
}

func TestOneKeyHasOneSpelling(t *testing.T) {
	address, hex := fresh().String(), "0x"+strings.Repeat("ab", 20)
	for want, spellings := range map[string][]string{
		address: {" " + address + "\t", "solana:devnet:" + address, "Solana: Mainnet :" + address},
		hex:     {"eip155:1:" + hex, "ERC8128:8453:" + strings.ToUpper(hex)},
	} {
		for _, spelling := range spellings {
			if key, err := roles.ParseKey(spelling); string(key) != want {
				t.Errorf("%q is %q (%v), want %s", spelling, key, err, want)
			}
		}
	}
	for _, bad := range []string{"", solana.SystemProgramID.String(), solana.NewWallet().PrivateKey.String(), hex, "solana:" + address} {
		if _, err := roles.ParseKey(bad); err == nil || bad != "" && strings.Contains(err.Error(), bad) {
			t.Errorf("%q: %v", bad, err)
		}
	}
}

// The votes are put straight into the case, as an edit of the journal would.
func TestOnlyAGenuineVoteCounts(t *testing.T) {
	s := newScene()
	pass, approved := s.vote(s.reviewer, "reviewer", roles.Pass), s.vote(s.both, "approver", roles.Approved)
	flipped, moved := s.vote(s.both, "approver", roles.Denied), s.vote(s.both, "reviewer", roles.Pass)
	flipped.Ballot, moved.Ballot = approved.Ballot, approved.Ballot
	for name, votes := range map[string][]policy.Vote{
		"genuine":            {pass, approved},
		"no review":          {approved},
		"a denial flipped":   {pass, flipped},
		"a review moved":     {pass, moved},
		"one key twice":      {s.vote(s.both, "reviewer", roles.Pass), approved},
		"another phase":      {pass, s.vote(s.both, "approver", roles.Pass)},
		"no decision at all": {pass, s.vote(s.both, "approver", roles.Succeeded)},
	} {
		c := s.open
		c.Votes = votes
		if permit, past := s.Permit(c, c.Subject.Purchase, now), c.Verify(s.Bundle, true); (permit == nil) != (name == "genuine") || (past == nil) != (name == "genuine") {
			t.Errorf("%s: Permit %v, Verify %v", name, permit, past)
		}
	}
	if _, err := s.Add(s.open, s.vote(s.reviewer, "approver", roles.Approved), now); err == nil {
		t.Error("a reviewer approved")
	}
}

func TestAnApprovalEndsAtItsExpiry(t *testing.T) {
	s := newScene()
	c := s.with(s.vote(s.reviewer, "reviewer", roles.Pass), s.vote(s.both, "approver", roles.Approved))
	if before, at := s.Permit(c, c.Subject.Purchase, now.Add(time.Hour-1)), s.Permit(c, c.Subject.Purchase, now.Add(time.Hour)); before != nil || at == nil {
		t.Errorf("just before: %v; at: %v", before, at)
	}
}

func TestAColleagueFreesAKeyForItsOtherRole(t *testing.T) {
	s := newScene()
	c := s.with(s.vote(s.both, "reviewer", roles.Pass), s.vote(s.reviewer, "reviewer", roles.Pass), s.vote(s.both, "approver", roles.Approved))
	if err := s.Permit(c, c.Subject.Purchase, now); err != nil {
		t.Error(err)
	}
}

func TestTheRouteSaysWhoSigns(t *testing.T) {
	s := newScene(`"require_human_approval": true`, `"require_human_approval": false`)
	c := s.with(s.vote(s.reviewer, "reviewer", roles.Pass))
	if err := s.Permit(c, c.Subject.Purchase, now); err != nil {
		t.Error(err)
	}
	s = newScene(`"accountable": "approver"`, `"accountable": "reviewer"`)
	if c = s.with(s.vote(s.reviewer, "reviewer", roles.Pass)); len(s.Missing(c)) != 1 {
		t.Errorf("a role with two seats lacks %v after one vote", s.Missing(c))
	}
}

func TestAWithdrawnApprovalIsAValidLifecycle(t *testing.T) {
	s := newScene()
	c := s.with(s.vote(s.reviewer, "reviewer", roles.Pass), s.vote(s.both, "approver", roles.Approved), s.vote(s.both, "approver", roles.Denied))
	if err := s.Bundle.CheckLifecycle(c.Subject.Task(), c.Subject.Action(), c.Lifecycle(s.Bundle, "")); err != nil || c.Denial() == nil {
		t.Errorf("%v; denial %v", err, c.Denial())
	}
}

func TestAQuestionYieldsNoBallotForWhatItDoesNotShow(t *testing.T) {
	s := newScene()
	for name, change := range map[string]func(*policy.Question){
		"honest":      func(*policy.Question) {},
		"price":       func(d *policy.Question) { d.Subject.Pin.PriceRaw-- },
		"destination": func(d *policy.Question) { d.Subject.Pin.Destination[0]++ },
		"requester":   func(d *policy.Question) { d.Subject.Requester = keyOf(s.both) },
		"expiry":      func(d *policy.Question) { d.Subject.Expires = now },
		"role":        func(d *policy.Question) { d.Seat.Role = "reviewer\ndecision: pass" },
		"bundle":      func(d *policy.Question) { d.Bundle = nil },
		"request": func(d *policy.Question) {
			d.Subject.Request = "bot/B"
			d.Digest = must(d.Subject.Digest(s.Bundle))
		},
	} {
		d := policy.Question{Subject: s.open.Subject, Digest: s.open.Digest, Seat: must(s.Seat(s.open, keyOf(s.reviewer))), Bundle: s.Bundle.JSON()}
		change(&d)
		if _, err := d.Ballot("bot/A", true); (err == nil) != (name == "honest") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAStatementIsNoOtherKindOfSignature(t *testing.T) {
	key, base := fresh(), "\"@method\": POST\n\"@signature-params\": ()"
	if _, err := key.SignDecision(base); err == nil {
		t.Error("a signature base was signed as a decision")
	}
	if _, err := key.SignRequest([]byte(policy.Ballot{Decision: roles.Decision("pass\n" + base)}.Statement())); err == nil {
		t.Error("a decision was signed as a request")
	}
}
