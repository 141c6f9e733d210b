package web

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/testkit"
	"github.com/pinbuy/pinbuy/pin"
)

func TestChallengesAreReadAsHTTPSays(t *testing.T) {
	for _, row := range []struct{ header, want string }{
		{`Payment id="a", method=solana`, "map[id:a method:solana]"},
		{"PAYMENT\tID = \"a\" ,, Method= b", "map[id:a method:b]"},
		{`Payment id="a, Payment id=\"b\\"`, `map[id:a, Payment id="b\]`},
		{`Payment request=e30=, id=""`, "map[id: request:e30=]"},
		{`Basic realm="x, Payment id=no", Payment id=a, Bearer id=no, Negotiate a/b==, Payment id=b`, "map[id:a] map[id:b]"},
		{"Payment id=a\nBearer realm=x\nmethod=no\nPayment id=b", "map[id:a] map[id:b]"},
		{`Payments id=a`, ""},
		{`Payment id=a, ID=b, Payment id=c`, "flawed map[id:c]"},
		{`Payment id="a`, "flawed"},
		{`Payment id="a"b`, "flawed"},
		{`Payment id=a b`, "flawed"},
		{`Payment token`, "flawed"},
	} {
		var got []string
		for _, c := range readChallenges(http.Header{"Www-Authenticate": strings.Split(row.header, "\n")}) {
			if c.flaw != "" {
				got = append(got, "flawed")
			} else {
				got = append(got, fmt.Sprint(c.parameters))
			}
		}
		if strings.Join(got, " ") != row.want {
			t.Errorf("%s: %q", row.header, got)
		}
	}
}

func inUSDC(challenges ...string) demand {
	request, _ := NewRequest("POST", "https://seller.example/", nil, []byte("hello"))
	return demand{status: 402, header: http.Header{"Www-Authenticate": challenges}, request: request, network: pin.Mainnet, mint: program.USDC}
}

func TestARealGatewaysChallengeIsPayable(t *testing.T) {
	type recording struct {
		Unpaid struct {
			Challenges []string `json:"www-authenticate"`
		}
		Paid struct {
			Receipt string `json:"payment-receipt"`
			Decoded struct{ Reference string }
		}
	}
	recorded := testkit.SharedJSON[recording](t, "mpp-seller/captured/real-gateway.json")
	if refusal := (mpp{}).read(inUSDC(recorded.Unpaid.Challenges...)).offers[0].refusal; !strings.Contains(refusal.Found.String(), "expired at 2026-05-07T05:16:52Z") {
		t.Errorf("as recorded: %v", refusal)
	}
	line := regexp.MustCompile(`expires="2026`).ReplaceAllString(strings.Join(recorded.Unpaid.Challenges, ", "), `expires="2999`)
	listed := mpp{}.read(inUSDC(line))
	if len(listed.offers) != 3 || listed.offers[1].refusal.Field != pin.FieldMint || !strings.HasPrefix(listed.description, "Look up") {
		t.Fatalf("%+v", listed)
	}
	o := listed.offers[0]
	want := pin.Splits{{Payee: o.payee, AmountRaw: 250, Memo: "Operator fee"}, {Payee: o.payee, AmountRaw: 1, Memo: "Platform fee"}}
	if o.refusal != nil || o.priceRaw != 1000 || o.splits != want || o.invoice.FeePayer.IsZero() {
		t.Errorf("%+v", o)
	}

	header, err := mpp{}.header(o.envelope, []byte("signed"))
	document, _ := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(header.Get("Authorization"), "Payment "))
	var credential mppCredential
	if err != nil || json.Unmarshal(document, &credential) != nil || !maps.Equal(credential.Challenge, readChallenges(inUSDC(line).header)[0].parameters) {
		t.Errorf("the challenge is echoed as %s, %v", document, err)
	}
	said := mpp{}.report(demand{status: 200, header: http.Header{"Payment-Receipt": {recorded.Paid.Receipt}}})
	if !said.settled || said.signature.String() != recorded.Paid.Decoded.Reference {
		t.Errorf("%+v", said)
	}
}

// challengeFor writes a challenge for a price of 10 in USDC, with more in its request and its parameters.
func challengeFor(request, parameters string) string {
	const wallet = `"Cs2zdfUNonRdRGsiZUQQLdTxzxVvJZmgiX2mpLYKuEqP"`
	request = strings.ReplaceAll(`{"amount":"10","currency":"usdc","recipient":WALLET`+request+`}`, "WALLET", wallet)
	return `Payment id=a, method=solana, intent=charge, request="` + base64.URLEncoding.EncodeToString([]byte(request)) + `"` + parameters
}

func TestAChallengeIsRefusedByName(t *testing.T) {
	details := func(members string) string { return challengeFor(`,"methodDetails":{`+members+`}`, "") }
	splits := func(n int, members string) string {
		return details(`"splits":[` + strings.TrimSuffix(strings.Repeat(`{"recipient":WALLET,"amount":"1"`+members+`},`, n), ",") + `]`)
	}
	plain, long := challengeFor("", ""), strings.Repeat("x", mppMaxMemo)
	for _, row := range []struct{ challenge, want string }{
		{plain, ""},
		{details(`"network":"mainnet-beta","transactionVersions":[0,1],"unknown":[]`), ""},
		{splits(8, ""), ""},
		{challengeFor(`,"externalId":"`+long+`"`, ", header=payment-authorization"), ""},
		{challengeFor("", `, digest="sha-256=:LPJNul+wow4m6DsqxbninhsWHlwfp0JecwQzYpOLmCQ=:"`), ""},

		{strings.Replace(plain, "solana", "tempo", 1), `offer: MPP with the method "tempo"`},
		{strings.Replace(plain, "charge", "session", 1), `offer: MPP with the intent "session"`},
		{strings.Replace(plain, "charge", "subscription", 1), `offer: MPP with the intent "subscription"`},
		{details(`"confidential":true`), "offer: MPP with a confidential transfer"},
		{details(`"transactionVersions":[1]`), "offer: a list of transaction versions"},
		{details(`"network":"devnet"`), `cluster: "devnet"`},
		{details(`"network":"localnet"`), `cluster: "localnet"`},
		{challengeFor(`,"currency":"SOL"`, ""), "mint: SOL"},
		{challengeFor(`,"currency":"PYUSD"`, ""), "mint: 2b1kV6"},
		{challengeFor(`,"currency":"EURC"`, ""), `mint: "EURC"`},
		{splits(1, `,"ataCreationRequired":true`), "token_account: a demand to open one"},

		{strings.Replace(plain, "id=a", `id=""`, 1), "offer: a challenge with no id"},
		{plain + ", id=b", "offer: a challenge that gives a parameter twice"},
		{plain + ", opaque=" + strings.Repeat("x", maxDemand), "offer: a challenge of more than"},
		{strings.Replace(plain, `request="`, `request="*`, 1), "offer: an MPP request that is not JSON"},
		{challengeFor(`,"amount":10`, ""), "offer: an MPP request that is not JSON"},
		{challengeFor(`,"amount":"0"`, ""), `offer: the amount "0"`},
		{challengeFor(`,"amount":"18446744073709551626"`, ""), `offer: the amount "1844`},
		{challengeFor(`,"recipient":"shop"`, ""), `offer: the recipient "shop"`},
		{challengeFor(`,"externalId":"x`+long+`"`, ""), "offer: a memo of 567 bytes"},
		{details(`"feePayer":true`), "offer: feePayer with no wallet's address"},
		{splits(9, ""), "offer: 9 splits"},
		{splits(2, `,"amount":"5"`), "offer: splits that leave nothing"},
		{splits(2, `,"amount":"9223372036854775809"`), "offer: splits that leave nothing"},
		{splits(1, `,"amount":"-1"`), `offer: the amount "-1"`},
		{splits(1, `,"recipient":""`), `offer: the recipient ""`},
		{splits(2, `,"memo":"`+long+`"`), "offer: splits and memos that take"},
		{plain + ", header=Cookie", `offer: a challenge that wants the payment in the header "Cookie"`},
		{plain + `, digest="sha-256=:AAAA:"`, "offer: a challenge whose digest"},
		{plain + `, digest="md5=::"`, "offer: a challenge whose digest"},
		{plain + ", expires=soon", `offer: a challenge that expires at "soon"`},
		{plain + ", expires=2020-01-01T00:00:00Z", "offer: one that expired at 2020-01-01T00:00:00Z"},
	} {
		var got string
		if refusal := (mpp{}).read(inUSDC(row.challenge)).offers[0].refusal; refusal != nil {
			got = fmt.Sprint(refusal.Field, ": ", refusal.Found)
		}
		if !strings.HasPrefix(got, row.want) || (got == "") != (row.want == "") {
			t.Errorf("got %q, want %q", got, row.want)
		}
	}

	offMainnet := inUSDC(plain)
	offMainnet.network = pin.Devnet
	if refusal := (mpp{}).read(offMainnet).offers[0].refusal; refusal == nil || refusal.Field != pin.FieldCluster {
		t.Errorf("no network was not taken for mainnet: %v", refusal)
	}
}

// A real gateway offers each charge in three tokens, and other sellers add other methods.
func TestOfSeveralChallengesTheBuyersOwnIsExplained(t *testing.T) {
	plain, inUSDT := challengeFor("", ""), challengeFor(`,"currency":"USDT"`, "")
	onDevnet := challengeFor(`,"methodDetails":{"network":"devnet"}`, "")
	tempo, session := strings.Replace(plain, "solana", "tempo", 1), strings.Replace(plain, "charge", "session", 1)
	opening := challengeFor(`,"methodDetails":{"splits":[{"recipient":WALLET,"amount":"1","ataCreationRequired":true}]}`, "")
	for _, row := range []struct{ nearer, farther, want string }{
		{plain + ", expires=2020-01-01T00:00:00Z", inUSDT, "offer: one that expired"},
		{plain + ", header=Cookie", inUSDT, "offer: a challenge that wants"},
		{opening, inUSDT, "token_account: "},
		{inUSDT, onDevnet, "mint: Es9v"},
		{onDevnet, tempo, `cluster: "devnet"`},
		{onDevnet, session, `cluster: "devnet"`},
	} {
		for _, d := range []demand{inUSDC(row.nearer, row.farther), inUSDC(row.farther, row.nearer)} {
			d.body = func() []byte {
				return []byte(`{"x402Version": 2, "accepts": [{"scheme": "exact", "network": "eip155:8453"}]}`)
			}
			_, err := readListing(d).payable(func(offer) *pin.Refusal { return nil })
			refusal, _ := errors.AsType[*pin.Refusal](err)
			if refusal == nil || !strings.HasPrefix(fmt.Sprint(refusal.Field, ": ", refusal.Found), row.want) {
				t.Errorf("got %v, want %s", err, row.want)
			}
		}
	}
}

func TestAtOnePriceASponsoredChargeComesFirst(t *testing.T) {
	sponsored := challengeFor(`,"methodDetails":{"feePayer":true,"feePayerKey":WALLET}`, "")
	offers, err := mpp{}.read(inUSDC(challengeFor("", ""), sponsored)).payable(func(offer) *pin.Refusal { return nil })
	if err != nil || offers[0].invoice.FeePayer.IsZero() {
		t.Errorf("%+v, %v", offers, err)
	}
}

func TestAMemoMustNotPublishAKey(t *testing.T) {
	header := http.Header{"X-Api-Key": {"header-secret"}, "Idempotency-Key": {"my-own-id-1"}}
	query := "?api_key=query%2Fsecret&order=INV-2026-0042&keyword=umbrellas&token=" + program.USDC.String()
	request, _ := NewRequest("", "https://me:url-password@seller.example/"+query, header, nil)
	for memo, refused := range map[string]bool{
		"/?api_key=query%2Fsecret": true, "query/secret": true, "for header-secret": true, "me:url-password": true,
		"INV-2026-0042 umbrellas my-own-id-1 " + program.USDC.String(): false,
	} {
		for _, terms := range []string{
			`,"externalId":"` + memo + `"`,
			`,"methodDetails":{"splits":[{"recipient":WALLET,"amount":"1","memo":"` + memo + `"}]}`,
		} {
			d := inUSDC(challengeFor(terms, ", header=Payment-Authorization"))
			d.request, d.body = request, func() []byte { return nil }
			o := readListing(d).offers[0]
			if kept := fmt.Sprint(o.refusal, o.invoice.Memo, o.splits); (o.refusal != nil) != refused || strings.Contains(kept, memo) == refused {
				t.Errorf("%s: %s", terms, kept)
			}
		}
	}
}

func TestARequestCannotBringItsOwnCredential(t *testing.T) {
	for _, header := range []http.Header{{"authorization": {"payment e30"}}, {"Payment-Authorization": {"x"}}} {
		if _, err := NewRequest("", "https://seller.example", header, nil); err == nil {
			t.Errorf("%v was let through", header)
		}
	}
}

func FuzzChallenge(f *testing.F) {
	f.Add(challengeFor(`,"methodDetails":{"splits":[{"recipient":WALLET,"amount":"1","memo":"fee"}]}`, `, opaque="a\"b", Basic x==`))
	f.Fuzz(func(t *testing.T, header string) {
		for _, o := range (mpp{}).read(inUSDC(header)).offers {
			if o.refusal != nil {
				continue
			}
			var total uint64
			for _, leg := range (pin.Pin{Authority: o.payee, PriceRaw: o.priceRaw, Splits: o.splits}).Legs() {
				if total += leg.AmountRaw; leg.AmountRaw == 0 || leg.Payee.IsZero() || total < leg.AmountRaw {
					t.Fatalf("the leg %+v is payable", leg)
				}
			}
			if _, err := (mpp{}).header(o.envelope, nil); err != nil || total != o.priceRaw || o.mint != program.USDC {
				t.Fatalf("%+v is payable, %v", o, err)
			}
		}
	})
}
