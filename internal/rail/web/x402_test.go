package web

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/testkit"
	"github.com/pinbuy/pinbuy/pin"
)

var (
	honestOne = fmt.Sprintf(`{"scheme":"exact","network":"solana:EtWTRABZaYq6iMfeYKouRu166VU2xqa1","amount":"10000","asset":"%s","payTo":"%s","extra":{"feePayer":"%s"}}`,
		program.ClassMint, solana.PublicKey{1}, solana.PublicKey{2})
)

func asking(offers ...string) answered {
	document := `{"x402Version":2,"accepts":[` + strings.Join(offers, ",") + `]}`
	return answered{Header: http.Header{"Payment-Required": {base64.StdEncoding.EncodeToString([]byte(document))}}}
}

func edited(from, to string) string { return strings.Replace(honestOne, from, to, 1) }

// answered is a seller's answer to a request with a secret in its query.
type answered struct {
	Status int
	Header http.Header
	Body   []byte
}

func (r answered) on(network pin.Network) demand {
	request, _ := NewRequest("", "https://shop.example/?key=SECRET", nil, nil)
	return demand{
		status: r.Status, header: r.Header, body: func() []byte { return r.Body },
		request: request, network: network, mint: program.ClassMint,
	}
}

func offersIn(r answered) ([]offer, error) {
	listed := readListing(r.on(pin.Devnet))
	if len(listed.offers) == 0 {
		return nil, listed.problem
	}
	return listed.payable(func(offer) *pin.Refusal { return nil })
}

func TestEitherVersionIsReadFromEitherPlace(t *testing.T) {
	v2 := `{"x402Version":2,"accepts":[` + honestOne + `],"error":"???>>>"}`
	v1 := `{"x402Version":1,"accepts":[` + edited("amount", "maxAmountRequired") + `]}`
	inHeader := func(encoding *base64.Encoding, document, body string) answered {
		return answered{Header: http.Header{"Payment-Required": {encoding.EncodeToString([]byte(document))}}, Body: []byte(body)}
	}
	for name, row := range map[string]struct {
		answered
		header string
	}{
		"2 in the body":             {answered{Body: []byte(v2)}, "Payment-Signature"},
		"1 after a BOM":             {answered{Body: []byte("\ufeff" + v1)}, "X-Payment"},
		"1 in the header":           {inHeader(base64.StdEncoding, v1, ""), "X-Payment"},
		"unpadded":                  {inHeader(base64.RawStdEncoding, v2+" ", ""), "Payment-Signature"},
		"the other alphabet":        {inHeader(base64.RawURLEncoding, v2, ""), "Payment-Signature"},
		"the header outranks":       {inHeader(base64.StdEncoding, v2, v1), "Payment-Signature"},
		"beside a bare list":        {inHeader(base64.StdEncoding, "["+honestOne+"]", v1), "X-Payment"},
		"beside an empty list":      {inHeader(base64.StdEncoding, `{"x402Version":2,"accepts":[]}`, v1), "X-Payment"},
		"beside a later version":    {inHeader(base64.StdEncoding, `{"x402Version":3,"accepts":[{}]}`, v1), "X-Payment"},
		"beside a stub":             {inHeader(base64.StdEncoding, `{"x402Version":2,"accepts":[{"scheme":"exact"},"x"]}`, v1), "X-Payment"},
		"beside 1 that is called 2": {inHeader(base64.StdEncoding, strings.Replace(v1, ":1,", ":2,", 1), v1), "X-Payment"},
		"beside another 1":          {inHeader(base64.StdEncoding, strings.Replace(v1, "10000", "9", 1), v1), "X-Payment"},
		"beside what is no base64":  {answered{Header: http.Header{"Payment-Required": {"pay up!"}}, Body: []byte(v1)}, "X-Payment"},
	} {
		offers, err := offersIn(row.answered)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		if header, _ := (x402{}).header(offers[0].envelope, []byte{1}); header.Get(row.header) == "" || offers[0].priceRaw != 10000 {
			t.Errorf("%s: %d in %v", name, offers[0].priceRaw, header)
		}
	}
}

func TestAnOfferWithTermsThatCannotBeMetIsPassedOver(t *testing.T) {
	cheaper := func(extra string) string {
		return strings.Replace(edited(`"extra":{`, `"extra":{`+extra+`,`), "10000", "9", 1)
	}
	for extra, payable := range map[string]bool{
		`"splits":[{"payTo":"x","amount":"1"}]`: false, `"transactionVersions":[1,"legacy"]`: false, `"transactionVersions":[]`: false,
		`"splits":[]`: true, `"splits":null`: true, `"transactionVersions":["legacy", 0, 1]`: true, `"ataCreationRequired":true`: true,
	} {
		offers, err := offersIn(asking(cheaper(extra), honestOne))
		if err != nil || (offers[0].priceRaw == 9) != payable {
			t.Errorf("%s: %+v, %v", extra, offers, err)
		}
	}
}

func TestMainnetHasThreeNames(t *testing.T) {
	for _, name := range []string{"solana", "solana-mainnet-beta", "solana:5eykt4UsFv8P8NJdTREpY1vzqKqZKvdp"} {
		if !namesNetwork(name, pin.Mainnet) || namesNetwork(name, pin.Devnet) {
			t.Error(name)
		}
	}
}

func TestARefusalRepeatsNoSecretOfTheRequest(t *testing.T) {
	answers := []answered{
		{Header: http.Header{"Www-Authenticate": {`Payment method="SECRET"`}}},
		asking(edited(`"extra":{`, `"extra":{"paymentFlow":"SECRET",`)),
	}
	for _, value := range []string{"exact", "solana:", "10000", program.ClassMint.String(), solana.PublicKey{1}.String()} {
		answers = append(answers, asking(edited(value, "SECRET")))
	}
	for _, r := range answers {
		if _, err := offersIn(r); err == nil || !strings.Contains(err.Error(), "***") {
			t.Error(err)
		}
	}
}

func TestWhatCannotBePaidIsNamed(t *testing.T) {
	challenge := func(values ...string) answered { return answered{Header: http.Header{"Www-Authenticate": values}} }
	for want, r := range map[string]answered{
		`the scheme "upto"`:            asking(edited("exact", "upto")),
		`the payment flow "escrow"`:    asking(edited(`"extra":{`, `"extra":{"paymentFlow":"escrow",`)),
		`found mainnet (solana)`:       asking(edited("solana:EtWTRABZaYq6iMfeYKouRu166VU2xqa1", "solana")),
		`found "eip155:8453"`:          asking(`{"scheme":"exact","network":"eip155:8453","extra":[]}`),
		`mint: asked`:                  asking(`{"scheme":"exact","network":"base"}`, edited(program.ClassMint.String(), "USDC"), edited("exact", "upto")),
		`not a JSON string`:            asking(edited(`"10000"`, `10000`)),
		`the amount "-1"`:              asking(edited("10000", "-1")),
		`not digits within 64 bits`:    asking(edited("10000", "18446744073709551616")),
		`extra.feePayer`:               asking(edited("feePayer", "payer")),
		`a memo of 258 bytes`:          asking(edited(`"extra":{`, `"extra":{"memo":"`+strings.Repeat("é", 129)+`",`)),
		`no scheme or no network`:      asking(`null`, `7`),
		`extra.splits`:                 asking(edited(`"extra":{`, `"extra":{"splits":[{}],`)),
		`without version 0`:            asking(edited(`"extra":{`, `"extra":{"transactionVersions":[1],`)),
		`a wallet's sign-in`:           {Body: []byte(`{"x402Version":2,"accepts":[],"extensions":{"sign-in-with-x":{}}}`)},
		`an empty list`:                asking(),
		`more than 65536 bytes`:        asking(edited("{", "{"+strings.Repeat(" ", maxDemand))),
		`not base64`:                   {Header: http.Header{"Payment-Required": {"*"}}},
		`no x402 JSON in the body`:     {Body: []byte("<h1>Pay up</h1>")},
		`x402 version 3 in the body`:   {Body: []byte(`{"x402Version":3,"accepts":[{}]}`)},
		`the method "tempo"`:           challenge(`Bearer method="x", realm="a, Payment", PAYMENT id="1",method=tempo`),
		`with the intent ""`:           challenge(`Basic dG9rZW4=`, `payment method = "solana"`),
		`a 402 with no x402 JSON in t`: challenge(`Bearer realm="x, Payment method=tempo"`, `PaymentPlan method=x`),
	} {
		_, err := offersIn(r)
		if refusal, ok := errors.AsType[*pin.Refusal](err); !ok || !strings.Contains(refusal.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTheCheapestOfferComesFirstAndMPPBesideItIsIgnored(t *testing.T) {
	r := asking(honestOne, edited("exact", "upto"), edited("10000", "9"))
	r.Header.Set("Www-Authenticate", `Payment method="tempo"`)
	if offers, err := offersIn(r); err != nil || len(offers) != 2 || offers[0].priceRaw != 9 {
		t.Errorf("%+v, %v", offers, err)
	}
}

// Given the official client's transaction, the header must be the official client's.
func TestHeadersMatchCapturedOnes(t *testing.T) {
	type message struct {
		Status  int
		Headers map[string]string
		Body    string
	}
	response := func(m message) answered {
		r := answered{Status: m.Status, Header: http.Header{}, Body: []byte(m.Body)}
		for name, value := range m.Headers {
			r.Header.Set(name, value)
		}
		return r
	}
	decode := func(h http.Header) (e x402Payment, whole any) {
		document, _ := base64.StdEncoding.DecodeString(h.Get("Payment-Signature") + h.Get("X-Payment"))
		if err := errors.Join(json.Unmarshal(document, &e), json.Unmarshal(document, &whole)); err != nil {
			t.Fatal(err)
		}
		return e, whole
	}
	for _, file := range []string{"v1.json", "v2.json"} {
		exchanges := testkit.SharedJSON[struct {
			Exchanges []struct{ Request, Response message }
		}](t, "x402-seller/captured/"+file).Exchanges
		offers, err := offersIn(response(exchanges[0].Response))
		if err != nil {
			t.Fatal(err)
		}
		theirs, want := decode(response(exchanges[1].Request).Header)
		header, _ := x402{}.header(offers[0].envelope, theirs.Payload.Transaction)
		if _, got := decode(header); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %v\nwant %v", file, got, want)
		}
		if said := (x402{}).report(response(exchanges[1].Response).on(pin.Devnet)); said.signature.IsZero() || !said.settled || said.reason != "" {
			t.Errorf("%s: reports %+v", file, said)
		}
	}
}

func FuzzDemand(f *testing.F) {
	f.Add(`{"x402Version":2,"accepts":[`+honestOne+`],"extensions":{"payment-identifier":{"info":{}}}}`, `Payment method="x"`)
	f.Fuzz(func(t *testing.T, document, challenge string) {
		offers, _ := offersIn(answered{Header: http.Header{
			"Payment-Required": {base64.StdEncoding.EncodeToString([]byte(document))}, "Www-Authenticate": {challenge},
		}})
		for _, o := range offers {
			if _, err := o.protocol.header(o.envelope, []byte{1}); err != nil || o.payee.IsZero() {
				t.Errorf("%+v: %v", o, err)
			}
		}
	})
}
