package audit

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/roles"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
)

func TestApprovalsAreVerified(t *testing.T) {
	s := newScene(t, pin.Sandbox)
	home, reviewer, approver := s.config.Home, wallet.FromPrivate(solana.NewWallet().PrivateKey), wallet.FromPrivate(solana.NewWallet().PrivateKey)
	s.write(filepath.Join(home, "roles.json"), roles.Starter)
	s.write(filepath.Join(home, config.FileName), fmt.Sprintf(
		"[roles]\nbundle = 'roles.json'\nkeys = {requester = ['%s'], reviewer = ['%s'], approver = ['%s']}", s.config.Signer.Address(), reviewer, approver))
	b, d, request := must(buyer.Open(s.config)), policy.NewDesk(must(config.Load(config.Options{Home: home}))), buyer.Request{Ask: "one espresso", ID: "a"}
	defer b.Close()
	for _, key := range []wallet.Key{reviewer, approver} {
		must(b.Buy(t.Context(), request))
		must(d.Decide("a", must(must(must(d.Question("a", roles.KeyAt(key.Address()))).Ballot("a", true)).Sign(key))))
	}
	must(b.Buy(t.Context(), request))
	s.write(filepath.Join(home, "roles.json"), "an edit cannot spoil the past")
	if n := s.expect(t, "", "").Counts; n.Confirmed != 1 {
		t.Fatalf("%+v", n)
	}
	for words, change := range map[string]func(*payment.State, *policy.Case){
		"does not verify":         func(_ *payment.State, c *policy.Case) { c.Votes[1].Signature[0]++ },
		"no approval by approver": func(_ *payment.State, c *policy.Case) { c.Votes = c.Votes[:1] },
		"another request":         func(r *payment.State, _ *policy.Case) { r.Key.ID = "b" },
		"or pin":                  func(r *payment.State, _ *policy.Case) { r.Pin.PriceRaw++ },
		"had expired":             func(r *payment.State, _ *policy.Case) { r.At = r.At.AddDate(0, 0, 2) },
		"do not give the digest":  func(r *payment.State, c *policy.Case) { r.Pin.PriceRaw++; c.Subject.Pin = *r.Pin },
	} {
		r := must(journal.New(home).Latest(t.Context(), payment.Key{ID: "a"}))
		c := must(policy.ParseCase(r.Approval))
		change(&r, &c)
		r.Approval = must(json.Marshal(c))
		if found := checkApproval(journal.New(s.Settings.Home), r); len(found) != 1 || !strings.Contains(found[0].Detail, words) {
			t.Errorf("want %q, got %+v", words, found)
		}
	}
}
