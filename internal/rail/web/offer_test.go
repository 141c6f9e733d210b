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
	onDevnet  = pin.Pin{Network: pin.Devnet, Mint: program.ClassMint}
	hideKey   = strings.NewReplacer("SECRET", "***").Replace
	anyOffer  = func(offer) *pin.Refusal { return nil }
	honestOne = fmt.Sprintf(`{"scheme":"exact","network":"solana:EtWTRABZaYq6iMfeYKouRu166VU2xqa1","amount":"10000","asset":"%s","payTo":"%s","extra":{"feePayer":"%s"}}`,
		program.ClassMint, solana.PublicKey{1}, solana.PublicKey{2})
)

func asking(offers ...string) Response {
	document := `{"x402Version":2,"accepts":[` + strings.Join(offers, ",") + `]}`
	return Response{Header: http.Header{"Payment-Required": {base64.StdEncoding.EncodeToString([]byte(document))}}}
}

func edited(from, to string) string { return strings.Replace(honestOne, from, to, 1) }

func offersIn(r Response) ([]offer, error) {
	d, err := readDemand(r, hideKey)
	if err != nil {
		return nil, err
	}
	return d.offers(onDevnet, anyOffer)
}

func TestARefusalRepeatsNoSecretOfTheRequest(t *testing.T) {
	answers := []Response{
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
	challenge := func(values ...string) Response { return Response{Header: http.Header{"Www-Authenticate": values}} }
	for want, r := range map[string]Response{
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
		`an empty list`:                asking(),
		`more than 65536 bytes`:        asking(edited("{", "{"+strings.Repeat(" ", maxDemand))),
		`not base64`:                   {Header: http.Header{"Payment-Required": {"*"}}},
		`no x402 JSON in the body`:     {Body: []byte("<h1>Pay up</h1>")},
		`x402 version 3 in the body`:   {Body: []byte(`{"x402Version":3,"accepts":[{}]}`)},
		`with method "tempo"`:          challenge(`Bearer method="x", realm="a, Payment", PAYMENT id="1",method=tempo`),
		`with method "solana"`:         challenge(`Basic dG9rZW4=`, `payment method = "solana"`),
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
	if offers, err := offersIn(r); err != nil || len(offers) != 2 || offers[0].amountRaw != 9 {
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
	response := func(m message) Response {
		r := Response{Status: m.Status, Header: http.Header{}, Body: []byte(m.Body)}
		for name, value := range m.Headers {
			r.Header.Set(name, value)
		}
		return r
	}
	decode := func(h http.Header) (e envelope, whole any) {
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
		d, err := readDemand(response(exchanges[0].Response), hideKey)
		if err != nil {
			t.Fatal(err)
		}
		offers, err := d.offers(onDevnet, anyOffer)
		if err != nil {
			t.Fatal(err)
		}
		theirs, want := decode(response(exchanges[1].Request).Header)
		header, _ := d.envelope(offers[0]).header(theirs.Payload.Transaction)
		if _, got := decode(header); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %v\nwant %v", file, got, want)
		}
		if hint, reason := claims(response(exchanges[1].Response), hideKey); hint.IsZero() || reason != "" {
			t.Errorf("%s: claims %s, %q", file, hint, reason)
		}
	}
}

func FuzzDemand(f *testing.F) {
	f.Add(`{"x402Version":2,"accepts":[`+honestOne+`],"extensions":{"payment-identifier":{"info":{}}}}`, `Payment method="x"`)
	f.Fuzz(func(t *testing.T, document, challenge string) {
		d, err := readDemand(Response{Header: http.Header{
			"Payment-Required": {base64.StdEncoding.EncodeToString([]byte(document))}, "Www-Authenticate": {challenge},
		}}, hideKey)
		if err != nil {
			return
		}
		offers, _ := d.offers(onDevnet, anyOffer)
		for _, o := range offers {
			if _, err := d.envelope(o).header([]byte{1}); err != nil || o.feePayer.IsZero() {
				t.Errorf("%+v: %v", o, err)
			}
		}
	})
}
