package server

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/httpsig"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/roles"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
)

func as(key wallet.Key) *httpsig.Signer { return must(httpsig.NewSolanaSigner(key, pin.Devnet)) }

// withRoles lets bob and the agent carol ask, and makes every purchase wait for approval.
func (w *world) withRoles() (reviewer, approver wallet.Key) {
	reviewer, approver = wallet.FromPrivate(solana.NewWallet().PrivateKey), wallet.FromPrivate(solana.NewWallet().PrivateKey)
	must(0, os.WriteFile(filepath.Join(w.config.Home, "roles.json"), []byte(roles.Starter), 0o600))
	w.configure(func(s string) string {
		return s + fmt.Sprintf("[roles]\nbundle = 'roles.json'\nkeys = {requester = ['%s', ' Agent:Carol'], reviewer = ['%[1]s', '%s'], approver = ['%s']}\n", w.bob.KeyID(), reviewer, approver)
	})
	return reviewer, approver
}

func TestATokensPurchaseIsListedApprovedAndSaysThatItMayGoOn(t *testing.T) {
	w := newWorld(t).start()
	reviewer, approver := w.withRoles()
	carol, dave := w.issue(config.Agent{Name: "carol"}), w.issue(config.Agent{Name: "dave"})
	events := w.listen(nil)
	list := func(key wallet.Key) []policy.Waiting {
		client := &Client{origin, as(key).Client(w)}
		return must(client.Approvals(t.Context())).Waiting
	}
	status := bearing(carol, request(nil, "GET", "/v1/purchases/a", ""))
	w.expect(bearing(dave, order(nil, "a")), 200, "refusal.field=approval").says(t, "refusal.note", "agent:dave")
	w.expect(bearing(carol, order(nil, "a")), 200, "kind=awaiting-approval", "approved=")
	w.expect(bearing(carol, request(nil, "GET", "/v1/approvals", "")), 403)
	w.expect(bearing(carol, request(nil, "GET", "/v1/purchases/carol%2Fa/approval", "")), 403)
	w.expect(request(as(approver), "GET", "/v1/approvals", ""), 200)
	w.expect(request(as(approver), "GET", "/metrics", ""), 403)
	for signed, key := range []wallet.Key{reviewer, approver} {
		if waiting := list(key); len(waiting) != 1 || waiting[0].Request != "carol/a" || waiting[0].TotalRaw != 1_000_000 || len(waiting[0].Missing) != 2-signed {
			t.Fatalf("%+v", waiting)
		}
		w.expect(status, 200, "approved=").says(t, "money", "needs approval")
		client := &Client{origin, as(key).Client(w)}
		must(client.Decide(t.Context(), "carol/a", must(must(must(client.Question(t.Context(), "carol/a")).Ballot("carol/a", true)).Sign(key))))
	}
	decided := map[string]string{}
	for len(decided) < 2 {
		if event := <-events; event.at("type") == "approval.decided" {
			decided[event.has(t, "data.request=carol/a", "data.denied=false").at("data.decision")] = event.at("data.approved")
		}
	}
	if fmt.Sprint(decided) != "map[approved:true pass:false]" {
		t.Error(decided)
	}
	w.expect(status, 200, "kind=awaiting-approval", "approved=true").says(t, "next", "to pay")
	if waiting := list(approver); len(waiting) != 1 || !waiting[0].Approved {
		t.Errorf("%+v", waiting)
	}
	w.expect(bearing(carol, order(nil, "a")), 200, "kind=landed")
	if waiting := list(approver); len(waiting) != 0 {
		t.Errorf("%+v", waiting)
	}

	w.expect(order(w.bob, "b"), 200, "kind=awaiting-approval")
	w.configure(strings.NewReplacer(approver.String(), solana.NewWallet().PublicKey().String()).Replace)
	w.expect(request(as(approver), "GET", "/v1/approvals", ""), 401)
	must(0, os.WriteFile(filepath.Join(w.config.Home, "roles.json"), []byte(strings.Replace(roles.Starter, `"policy_version": "`, `"policy_version": "2`, 1)), 0o600))
	w.expect(request(w.bob, "GET", "/v1/purchases/b", ""), 200).says(t, "next", "lapsed")
}

func TestNobodyIsAskedToApproveWhatCouldNeverBePaid(t *testing.T) {
	w := newWorld(t).start()
	_, approver := w.withRoles()
	carol := w.issue(config.Agent{Name: "carol", DailyRaw: new(uint64(999_999))})
	w.expect(bearing(carol, order(nil, "a")), 200, "kind=refused", "refusal.field=budget")
	w.expect(request(as(approver), "GET", "/v1/approvals", ""), 200, "approvals=[]")
}

func TestVotesOverHTTP(t *testing.T) {
	w := newWorld(t)
	reviewer, approver := w.withRoles()
	w.start()

	const path = "/v1/purchases/bob%2Fa/approval"
	says := func(d document, words string) {
		t.Helper()
		if !strings.Contains(d.at("detail"), words) {
			t.Errorf("want %q in %s", words, d)
		}
	}
	w.expect(order(w.alice, "a"), 200, "kind=refused", "refusal.field=approval")
	w.expect(order(w.bob, "a"), 200, "kind=awaiting-approval", "signed=false")
	w.expect(request(nil, "POST", path, "{}"), 401)
	says(w.expect(request(w.alice, "GET", path, ""), 403), "a reviewer's or an approver's key")
	says(w.expect(request(w.alice, "GET", "/v1/purchases/absent/approval", ""), 403), "a reviewer's or an approver's key")
	says(w.expect(request(w.bob, "GET", path, ""), 403), "the requester's")
	says(w.expect(request(as(reviewer), "GET", "/v1/purchases/a/approval", ""), 404), "here bob/a")
	w.expect(order(as(reviewer), "a"), 403, "reason=agent_required")
	w.expect(request(as(reviewer), "GET", "/v1/purchases/a", ""), 403, "reason=agent_required")

	digest := w.expect(request(as(reviewer), "GET", path, ""), 200, "subject.pin.product=Espresso", "seat.role=reviewer").at("subject_digest")
	body := func(key wallet.Key, role roles.RoleID, decision roles.Decision) string {
		vote := must(policy.Ballot{Subject: roles.Digest(digest), Role: role, Decision: decision}.Sign(key))
		return string(must(json.Marshal(sentVote{vote.Ballot, vote.Signature.String()})))
	}
	for _, incomplete := range []string{"", `{"decision": "pass"}`, "[1]"} {
		says(w.expect(request(as(reviewer), "POST", path, incomplete), 400), digest)
	}
	forged := request(as(approver), "POST", path, body(reviewer, "approver", roles.Approved))
	for range 2 { // a 403 spends no nonce
		says(w.expect(forged, 403), "does not verify")
	}
	says(w.expect(request(as(reviewer), "POST", path, body(reviewer, "approver", roles.Approved)), 403), "a role and a decision open to")
	w.expect(request(as(reviewer), "POST", path, body(reviewer, "reviewer", roles.Pass)), 200, "denied=false")
	says(w.expect(request(w.bob, "GET", "/v1/purchases/a", ""), 200, "kind=awaiting-approval"), "approver must still sign")
	w.expect(request(as(approver), "POST", path, body(approver, "approver", roles.Approved)), 200, "missing=[]")
	w.expectSales(0)
	w.expect(order(w.bob, "a"), 200, "kind=landed")
	w.expectSales(1)
}

func TestAServerWithNoRolesTakesNoVotes(t *testing.T) {
	w := newWorld(t).start()
	w.expect(request(w.bob, "GET", "/v1/purchases/a/approval", ""), 404, "reason=not_found")
}
