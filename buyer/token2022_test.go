package buyer_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/merchant"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/internal/testkit"
)

// inRecordedMint has the market's seller charge in one of the recorded Token-2022
// mints, of which the buyer holds 1,000,000.
func (m market) inRecordedMint(name string) buyer.Config {
	type recording struct {
		Mints []struct {
			Name    string
			Address solana.PublicKey
			Data    []byte
		}
	}
	for _, mint := range testkit.SharedJSON[recording](m, "reference/token-2022-mints.json").Mints {
		if mint.Name == name {
			m.Seller().Mint = mint.Address
			m.must(m.SetAccount(mint.Address, ledger.Account{Lamports: 1, Owner: solana.Token2022ProgramID, Data: mint.Data}))
		}
	}
	m.must(m.SetBalance(m.BuyerKey().PublicKey(), m.Seller().Mint, 1_000_000))
	m.must(m.SetBalance(m.Seller().Payee, m.Seller().Mint, 0))
	return buyer.Config{Mint: m.Seller().Mint, BudgetRaw: new(uint64(100_000))}
}

// payEveryWay pays the seller at some paths and by a link, and returns how each ended.
func (m market) payEveryWay(c buyer.Config, paths ...string) (ends []string) {
	b, seller := m.open(c), m.serve(m.Seller())
	note := func(o buyer.Outcome, err error) {
		m.must(err)
		end := string(o.Kind)
		if o.Refusal != nil {
			end = fmt.Sprint(o.Refusal.Field, ": ", o.Refusal.Found)
		} else if o.Receipt == nil || o.Receipt.TokenProgram != solana.Token2022ProgramID || o.Receipt.PaidRaw() == 0 {
			m.Errorf("%s %s, with the receipt %+v", o.Kind, o.Detail, o.Receipt)
		}
		ends = append(ends, end)
	}
	for _, path := range paths {
		note(b.Fetch(m.Context(), buyer.FetchRequest{URL: seller + path}))
	}
	note(b.Pay(m.Context(), buyer.PayRequest{Link: fmt.Sprintf("solana:%s?amount=0.01&spl-token=%s&memo=tea", m.Seller().Payee, c.Mint)}))
	return ends
}

func TestToken2022IsJudgedByItsValues(t *testing.T) {
	for name, want := range map[string]string{
		"PYUSD": "landed", "USDG": "landed",
		"BERN": "mint: a Token-2022 mint with a transfer fee", "sUSD": "mint: a Token-2022 mint with interest",
	} {
		t.Run(name, func(t *testing.T) {
			m := newMarket(t)
			var due uint64
			for _, end := range m.payEveryWay(m.inRecordedMint(name), "/v2", "/mpp/gateway") {
				if !strings.HasPrefix(end, want) {
					t.Errorf("got %s", end)
				} else if end == "landed" {
					due += sandbox.PriceRaw
				}
			}
			if got, err := m.Balance(m.Seller().Payee, m.Seller().Mint); err != nil || got != due {
				t.Errorf("the payee got %d, want %d (%v)", got, due, err)
			}
		})
	}
}

func TestAPayeeThatDemandsAMemoIsPaidOnlyAfterOne(t *testing.T) {
	m := newMarket(t)
	c := m.inRecordedMint("PYUSD")
	till, err := m.TokenAccount(m.Seller().Payee, c.Mint)
	m.must(err)
	data := program.Extend(program.TokenAccount{Mint: c.Mint, Owner: m.Seller().Payee}.Encode(), program.Extensions{program.MemoRequired: {1}})
	m.must(m.SetAccount(till, ledger.Account{Lamports: ledger.Rent(len(data)), Owner: solana.Token2022ProgramID, Data: data}))

	const refused = "token_account: one that demands a memo"
	if got := strings.Join(m.payEveryWay(c, "/v2/memo", "/mpp", "/mpp/memo"), ", "); got != refused+", "+refused+", landed, landed" {
		t.Error(got)
	}
}

func TestAWalletsToken2022IsCounted(t *testing.T) {
	m := newMarket(t)
	mint := m.inRecordedMint("PYUSD").Mint
	node, err := chain.New(m.serve(m.NodeHandler()), chain.Options{})
	m.must(err)
	_, held, err := merchant.Balances(t.Context(), node, m.BuyerKey().PublicKey(), mint, program.ClassMint)
	if err != nil || held[0].Raw != 1_000_000 || held[1].Raw != sandbox.StartTokenRaw {
		t.Errorf("%+v, %v", held, err)
	}
}

func TestAStoreTakesNoToken2022(t *testing.T) {
	m := newMarket(t)
	m.refuse(m.inRecordedMint("PYUSD"), one("espresso"), "mint: asked 2b1kV6DkPAnxd5ixfnxCpjxmKwqjjaYmCZfHsFu24GXo, found an account of Token-2022")
}

// With no receipt from the seller, the statement of the Token-2022 account decides.
func TestAToken2022PaymentIsFoundOrExpires(t *testing.T) {
	for want, misconduct := range map[buyer.Kind]fault.NodeFault{
		buyer.Undelivered: fault.Settling(fault.Unpaid()), buyer.Expired: fault.Unpaid(),
	} {
		t.Run(string(want), func(t *testing.T) {
			m := newMarket(t)
			c := m.inRecordedMint("USDG")
			ages := fault.Before(func(fault.Call) { _ = m.Advance(200) })
			c.Chain = m.node(fault.On(fault.Method("getSignaturesForAddress").Nth(3), ages))
			o, err := m.open(c).Fetch(t.Context(), buyer.FetchRequest{URL: m.behind(misconduct) + "/mpp/split"})
			m.must(err)
			m.expect(o, want)
		})
	}
}
