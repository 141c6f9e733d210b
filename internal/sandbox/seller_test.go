package sandbox_test

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/testkit"
	"github.com/pinbuy/pinbuy/pin"
)

// A client pays whatever it is asked, and checks nothing.
type client struct {
	*sandbox.Sandbox
	t    *testing.T
	http *http.Client
	base string
}

func open(t *testing.T, o sandbox.Options) client {
	o.Manual = true
	box := must(sandbox.Open(o))
	return client{box, t, &http.Client{Transport: box.SellerTransport()}, sandbox.SellerOrigin}
}

type answer struct {
	status int // 0 if there was none
	body   string
	header http.Header
	demand sandbox.Demand
	reply  sandbox.SellerReply
}

func (c client) get(ctx context.Context, path, name, value string) (a answer) {
	request := must(http.NewRequestWithContext(ctx, http.MethodGet, c.base+path, nil))
	if name != "" {
		request.Header.Set(name, value)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return a
	}
	defer response.Body.Close()
	a.status, a.header, a.body = response.StatusCode, response.Header, string(must(io.ReadAll(io.LimitReader(response.Body, 1<<16))))
	if a.demand, err = sandbox.Unpack[sandbox.Demand](a.header.Get(sandbox.OffersHeader)); err != nil {
		_ = json.Unmarshal([]byte(a.body), &a.demand)
	}
	a.reply, _ = sandbox.Unpack[sandbox.SellerReply](cmp.Or(a.header.Get(sandbox.ReplyHeader), a.header.Get(sandbox.ReplyHeaderV1)))
	return a
}

func (c client) ask(path string) answer { return c.get(c.t.Context(), path, "", "") }

type draft struct {
	calls   []solana.Instruction
	payment object
}

func memo(text string, accounts ...*solana.AccountMeta) solana.Instruction {
	return solana.NewInstruction(solana.MemoProgramID, accounts, []byte(text))
}

func (c client) transfer(to, mint solana.PublicKey, raw uint64) solana.Instruction {
	buyer := c.BuyerKey().PublicKey()
	return program.TransferChecked(program.ATA(buyer, mint), mint, program.ATA(to, mint), buyer, raw, program.ClassDecimals)
}

// sign returns a function that presents a payment for the last of the offers.
func (c client) sign(path string, d sandbox.Demand, edit func(*draft)) func() answer {
	o, key := d.Accepts[len(d.Accepts)-1], c.BuyerKey()
	raw, _ := strconv.ParseUint(cmp.Or(o.Amount, o.MaxAmount), 10, 64)
	p := draft{
		calls: []solana.Instruction{
			fault.UnitLimit(20_000), fault.UnitPrice(1),
			c.transfer(solana.MustPublicKeyFromBase58(o.PayTo), solana.MustPublicKeyFromBase58(o.Asset), raw), memo(cmp.Or(o.Extra.Memo, "nonce")),
		},
		payment: object{"x402Version": 2, "accepted": o},
	}
	name := sandbox.PaymentHeader
	if d.Version == 1 {
		name, p.payment = sandbox.PaymentHeaderV1, object{"x402Version": 1, "scheme": o.Scheme, "network": o.Network}
	}
	if edit != nil {
		edit(&p)
	}
	tx := must(solana.NewTransaction(p.calls, must(c.LatestBlockhash()), solana.TransactionPayer(c.Seller().FeePayer)))
	tx.Signatures = []solana.Signature{{}, must(key.Sign(must(tx.Message.MarshalBinary())))}
	p.payment["payload"] = object{"transaction": tx.MustToBase64()}
	header := base64.StdEncoding.EncodeToString(must(json.Marshal(p.payment)))
	return func() answer { return c.get(c.t.Context(), path, name, header) }
}

func (c client) spent() uint64 {
	buyer := c.BuyerKey().PublicKey()
	return 2*sandbox.StartTokenRaw - must(c.Balance(buyer, program.ClassMint)) - must(c.Balance(buyer, program.LookalikeMint))
}

func TestEachRouteIsPaidOnce(t *testing.T) {
	c := open(t, sandbox.Options{})
	for i, path := range []string{"/v1", "/v2", "/v2/memo", "/v2/upfront", "/v2/blockhash"} {
		present := c.sign(path, c.ask(path).demand, nil)
		paid := present()
		equal(t, path, paid.body, sandbox.Goods)
		equal(t, path+" payer", paid.reply.Payer, c.BuyerKey().PublicKey().String())
		equal(t, path+" fee", must(c.Transaction(solana.MustSignatureFromBase58(paid.reply.Transaction))).Fee, 10_001)
		equal(t, path+" again", present().demand.Error, string(sandbox.SimulationFailed))
		equal(t, path+" takings", must(c.Balance(c.Seller().Payee, program.ClassMint)), uint64(i+1)*sandbox.PriceRaw)
	}
	equal(t, "free", c.ask("/free").body, sandbox.Goods)
	equal(t, "unknown", c.ask("/").status, http.StatusNotFound)
}

func TestOffersEqualTheOfficialSellers(t *testing.T) {
	c := open(t, sandbox.Options{Genesis: pin.Devnet.Genesis()})
	for _, name := range []string{"v1", "v2", "v2-offers"} {
		for _, e := range testkit.SharedJSON[struct {
			Exchanges []struct {
				Request  struct{ Path string }
				Response struct {
					Headers map[string]string
					Body    string
				}
			}
		}](t, "x402-seller/captured/"+name+".json").Exchanges {
			if name != "v2-offers" && e.Response.Body == sandbox.Goods {
				break
			}
			ours := c.ask(e.Request.Path)
			// The fields that differ from run to run are compared by name only.
			steady := func(header, body string) string {
				var d object
				_ = json.Unmarshal([]byte(cmp.Or(string(must(base64.StdEncoding.DecodeString(header))), body)), &d)
				offer := d["accepts"].([]any)[0].(object)
				resource, _ := d["resource"].(object)
				for _, fields := range []object{offer, offer["extra"].(object), resource} {
					for key := range fields {
						if slices.Contains([]string{"payTo", "feePayer", "url", "resource", "recentBlockhash", "lastValidBlockHeight"}, key) {
							fields[key] = fmt.Sprintf("%T", fields[key])
						}
					}
				}
				return string(must(json.Marshal(d)))
			}
			equal(t, e.Request.Path, steady(ours.header.Get(sandbox.OffersHeader), ours.body), steady(e.Response.Headers["payment-required"], e.Response.Body))
		}
	}
}

func TestFacilitatorRefuses(t *testing.T) {
	c := open(t, sandbox.Options{})
	s, buyer, demand := c.Seller(), c.BuyerKey().PublicKey(), c.ask("/v2/memo").demand
	put := func(i int, in solana.Instruction) func(*draft) { return func(d *draft) { d.calls[i] = in } }
	for want, edit := range map[sandbox.SellerReason]func(*draft){
		sandbox.NoMatch:          func(d *draft) { d.payment["accepted"] = object{"scheme": "exact"} },
		sandbox.WrongLength:      func(d *draft) { d.calls = append(d.calls, memo("a"), memo("b"), memo("c")) },
		sandbox.WrongUnitLimit:   put(0, memo("first")),
		sandbox.WrongUnitPrice:   put(1, fault.UnitPrice(5_000_001)),
		sandbox.NoTransfer:       put(2, fault.Transfer(program.ATA(buyer, s.Mint), program.ATA(s.Payee, s.Mint), buyer, sandbox.PriceRaw)),
		sandbox.WrongMint:        put(2, c.transfer(s.Payee, program.LookalikeMint, sandbox.PriceRaw)),
		sandbox.WrongRecipient:   put(2, c.transfer(buyer, s.Mint, sandbox.PriceRaw)),
		sandbox.WrongAmount:      put(2, c.transfer(s.Payee, s.Mint, sandbox.PriceRaw+1)),
		sandbox.UnknownCall:      put(3, program.SendLamports(buyer, buyer, 1)),
		sandbox.FeePayerUsed:     put(3, memo(sandbox.Memo, solana.Meta(s.FeePayer).SIGNER())),
		sandbox.WrongMemo:        put(3, memo("other")),
		sandbox.SimulationFailed: put(0, fault.UnitLimit(100)),
	} {
		equal(t, "reason", c.sign("/v2/memo", demand, edit)().demand.Error, string(want))
	}
	equal(t, "no payment", c.get(t.Context(), "/v2", sandbox.PaymentHeader, "*").status, http.StatusPaymentRequired)
	equal(t, "landed", must(c.Count()), 0)
}

func TestIdentifierOutlivesTheProcess(t *testing.T) {
	o := sandbox.Options{Dir: t.TempDir()}
	c := open(t, o)
	demand := c.ask("/v2/id").demand
	identified := func(d *draft) {
		d.payment["extensions"] = object{"payment-identifier": object{"info": object{"required": true, "id": "pay_0123456789abcdef"}}}
	}
	equal(t, "no id", c.sign("/v2/id", demand, nil)().status, http.StatusBadRequest)
	present := c.sign("/v2/id", demand, identified)
	first := present()
	c.http.Transport = open(t, o).http.Transport
	again := present()
	equal(t, "body", first.body+again.body, sandbox.Goods+sandbox.Goods)
	equal(t, "reply", again.reply, first.reply)
	equal(t, "another payment", c.sign("/v2/id", demand, identified)().status, http.StatusConflict)
	equal(t, "spent", c.spent(), sandbox.PriceRaw)
}

func misbehaving(t *testing.T, m fault.Misconduct) (client, *fault.Stall) {
	c := open(t, sandbox.Options{})
	stall := &fault.Stall{Ledger: c.Ledger, Seller: c.Seller(), Buyer: c.BuyerKey().PublicKey()}
	web := httptest.NewServer(must(stall.Misbehaving(m)))
	t.Cleanup(web.Close)
	c.base, c.http = web.URL, &http.Client{
		Transport: &http.Transport{DisableKeepAlives: true}, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return c, stall
}

func TestMisconductHarmsACarelessClient(t *testing.T) {
	const price = sandbox.PriceRaw
	for m, want := range map[fault.Misconduct]struct {
		status, landed int
		spent          uint64
		offered        string // in the second answer
	}{
		fault.AsksTooMuch: {200, 1, fault.DearRaw, ""}, fault.AsksOtherMint: {200, 1, price, ""}, fault.OtherPayee: {200, 1, price, ""},
		fault.SeveralWays: {200, 1, price, ""}, fault.GivesOrders: {200, 1, price, ""}, fault.MadeUpBlockhash: {200, 1, price, ""},
		fault.FrozenAccount: {402, 1, 0, ""}, fault.NoTokenAccount: {402, 1, 0, ""}, fault.LandsWithError: {402, 1, 0, ""},
		fault.LosesAnswer: {0, 1, price, ""}, fault.SettlesThen402: {402, 1, price, "exact"}, fault.SettlesThen500: {500, 1, price, ""},
		fault.SettlesAndDenies: {402, 1, price, ""}, fault.EndlessBody: {200, 1, price, ""}, fault.RepeatsReceipt: {200, 1, price, ""},
		fault.KeepsWith402: {402, 0, 0, "exact"}, fault.KeepsWith500: {500, 0, 0, ""}, fault.InventsReceipt: {200, 0, 0, ""},
		fault.RaisesPrice: {402, 0, 0, "900000"}, fault.ChangesMint: {402, 0, 0, program.LookalikeMint.String()}, fault.ChangesPayee: {402, 0, 0, "exact"},
		fault.RedirectsPaid: {307, 0, 0, ""},
	} {
		for _, path := range []string{"/v1", "/v2"} {
			c, stall := misbehaving(t, m)
			name := string(m) + path
			paid := c.sign(path, c.ask(path).demand, nil)()
			equal(t, name, fmt.Sprint(paid.status, must(c.Count()), c.spent()), fmt.Sprint(want.status, want.landed, want.spent))
			equal(t, name+" offers", strings.Contains(fmt.Sprint(paid.demand), want.offered), true)
			switch {
			case stall.Held.Release() > 0:
				equal(t, name+" later", c.spent(), price)
			case m == fault.RaisesPrice:
				c.sign(path, paid.demand, nil)()
				equal(t, name+" retried", c.spent(), fault.DearRaw)
			case m == fault.RepeatsReceipt:
				equal(t, name+" second", c.sign(path, c.ask(path).demand, nil)().reply, paid.reply)
				equal(t, name+" second", c.spent(), price)
			}
		}
	}
}
