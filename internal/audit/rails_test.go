package audit

import (
	"fmt"
	"net/http/httptest"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/internal/wallet"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

func fetching(path string) func(*scene, *buyer.Buyer) (buyer.Outcome, error) {
	return func(s *scene, b *buyer.Buyer) (buyer.Outcome, error) {
		seller := httptest.NewServer(s.box.Seller())
		defer seller.Close()
		return b.Fetch(s.Context(), buyer.FetchRequest{URL: seller.URL + path})
	}
}

func TestAReceiptCannotMisstateASplit(t *testing.T) {
	s := newScene(t, pin.Sandbox)
	honest := *must(fetching("/mpp/split")(s, s.open())).Receipt
	for field, edit := range map[string]func(*pin.Splits){
		"splits.0.amount_raw": func(splits *pin.Splits) { splits[0].AmountRaw-- },
		"splits.0.payee":      func(splits *pin.Splits) { *splits = pin.Splits{} },
		"splits.1.payee":      func(splits *pin.Splits) { splits[1] = splits[0] },
	} {
		forged := honest
		edit(&forged.Splits)
		submission := Submission{Signature: forged.Signature, Says: must(documentOf(forged))}
		if got := s.Template.Check(t.Context(), []Submission{submission})[0]; got.Verdict != Contradicted || got.Mismatches[0].Field != field {
			t.Errorf("%s: %+v", field, got)
		}
	}
}

func TestEveryWayToPay(t *testing.T) {
	for name, pay := range map[string]func(*scene, *buyer.Buyer) (buyer.Outcome, error){
		"an order": func(s *scene, b *buyer.Buyer) (buyer.Outcome, error) {
			return b.Buy(s.Context(), buyer.Request{Ask: "one espresso and two beans"})
		},
		"x402": fetching("/v2"), "MPP": fetching("/mpp/memo"), "MPP with splits": fetching("/mpp/gateway"),
		"MPP to two wallets": fetching("/mpp/split"), "MPP at the buyer's fee": fetching("/mpp/own-fee"),
		"Token-2022": func(s *scene, _ *buyer.Buyer) (buyer.Outcome, error) {
			s.config.Mint = solana.PublicKey{22}
			s.box.Seller().Mint = s.config.Mint
			must(0, s.box.SetAccount(s.config.Mint, ledger.Account{Lamports: 1, Owner: solana.Token2022ProgramID, Data: program.Mint{Decimals: 6}.Encode()}))
			must(0, s.box.SetBalance(s.box.BuyerKey().PublicKey(), s.config.Mint, 1_000_000))
			return fetching("/mpp/split")(s, s.open())
		},
		"Solana Pay": func(s *scene, b *buyer.Buyer) (buyer.Outcome, error) {
			must(0, s.box.SetBalance(program.ClassAuthority, program.ClassMint, 0))
			return b.Pay(s.Context(), buyer.PayRequest{Link: fmt.Sprintf("solana:%s?amount=0.5&spl-token=%s&memo=tea&reference=%s", program.ClassAuthority, program.ClassMint, program.LookalikeMint)})
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, pin.Sandbox)
			s.config.PrepareWith, s.config.Budget = buyer.BuildLocal, "5"
			outcome := must(pay(s, s.open()))
			if outcome.Kind != buyer.Landed || s.expect(t, "", "").Counts.Confirmed != 1 {
				t.Fatalf("%+v", outcome)
			}
			r := must(journal.New(s.config.Home).Latest(t.Context(), payment.Key{ID: outcome.ID}))
			for _, submission := range []Submission{readSubmission(s.file(r, home.ResultPath(r))), {Signature: outcome.Receipt.Signature}} {
				if verdict := s.Template.Check(t.Context(), []Submission{submission})[0]; verdict.Verdict != Genuine {
					t.Errorf("verify: %+v", verdict)
				}
			}

			r.End.Receipt.Slot--
			s.rewrite(r)
			s.expect(t, problemChain, "slot is")
			r.Reply = payment.Reply{}
			for kind, words := range map[payment.Kind]string{payment.Expired: "says expired, but it landed", payment.Failed: "says failed, but it landed"} {
				r.End = &payment.End{Kind: kind}
				s.rewrite(r)
				s.expect(t, problemChain, words)
			}
			r.Signed.Signature[0]++
			if len(checkBytes(r)) != 1 {
				t.Error("another signature passed for the buyer's")
			}
		})
	}
}

func TestLockedBytesWithAPriorityFee(t *testing.T) {
	s := newScene(t, pin.Sandbox)
	s.config.PrepareWith = buyer.BuildLocal
	_, r := s.buy("one espresso")
	for _, rent := range []uint64{0, 2_000_000} {
		facts := must(s.client.Facts(t.Context(), *r.Pin, nil))
		facts.AccountRent, facts.Destination, facts.BlockhashValid = rent, verify.TokenAccount{}, true
		held := program.LockBalances{TokenRaw: facts.Source.AmountRaw, Lamports: facts.Lamports, RentLamports: rent, PriorityFee: 12_345}
		checked, _ := verify.Check(*r.Pin, must(program.BuildLocked(*r.Pin, program.NewLock(*r.Pin, held, ""), facts.LatestBlockhash)), facts, verify.Terms{Locked: true, PriorityFee: held.PriorityFee})
		r.Signed.Bytes, r.Signed.Before.BuyerRaw = must(wallet.FromPrivate(s.box.BuyerKey()).Sign(t.Context(), checked)), held.TokenRaw
		r.Signed.Signature = must(verify.Signed(checked, r.Signed.Bytes))
		if found := checkBytes(r); len(found) != 0 {
			t.Errorf("with rent %d: %v", rent, found)
		}
	}
}
