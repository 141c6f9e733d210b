package server

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/agent/httpsig"
	"github.com/pinbuy/pinbuy/internal/policy/approval"
	"github.com/pinbuy/pinbuy/internal/policy/config"
	"github.com/pinbuy/pinbuy/internal/policy/roles"
	"github.com/pinbuy/pinbuy/internal/solana/wallet"
	"github.com/pinbuy/pinbuy/pin"
)

func TestVotesOverHTTP(t *testing.T) {
	w := newWorld(t)
	home := w.config.Home
	reviewer, approver := wallet.FromPrivate(solana.NewWallet().PrivateKey), wallet.FromPrivate(solana.NewWallet().PrivateKey)
	as := func(key wallet.Key) *httpsig.Signer { return must(httpsig.NewSolanaSigner(key, pin.Devnet)) }
	settings := fmt.Appendf(must(os.ReadFile(filepath.Join(home, config.FileName))),
		"[roles]\nbundle = 'roles.json'\nkeys = {requester = ['%s'], reviewer = ['%[1]s', '%s'], approver = ['%s']}", w.bob.KeyID(), reviewer, approver)
	must(0, os.WriteFile(filepath.Join(home, config.FileName), settings, 0o600))
	must(0, os.WriteFile(filepath.Join(home, "roles.json"), []byte(roles.Starter), 0o600))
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
		vote := must(approval.Ballot{Subject: roles.Digest(digest), Role: role, Decision: decision}.Sign(key))
		return string(must(json.Marshal(sentVote{vote.Ballot, vote.Signature.String()})))
	}
	for _, incomplete := range []string{"", `{"decision": "pass"}`, "[1]"} {
		says(w.expect(request(as(reviewer), "POST", path, incomplete), 400), digest)
	}
	says(w.expect(request(as(approver), "POST", path, body(reviewer, "approver", roles.Approved)), 403), "does not verify")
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
