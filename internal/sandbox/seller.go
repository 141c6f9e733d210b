package sandbox

// This file sells over HTTP in x402's scheme `exact`, versions 2 and 1,
// and is its own facilitator on a ledger. It shares no code with the buyer's
// side of the protocol, so that a mistake on one side fails on the other.

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/pin"
)

// What is sold, and for how much.
const (
	Goods    = `{"goods":"paid for"}` + "\n"
	PriceRaw = 10_000
	Memo     = "invoice-42" // that /v2/memo demands
)

// A route is how one path sells.
type route struct {
	v1, blockhash, identifier bool
	memo, flow                string
}

var routes = map[string]route{
	"/v1":           {v1: true},
	"/v2":           {},
	"/v2/blockhash": {blockhash: true},
	"/v2/id":        {identifier: true},
	"/v2/memo":      {memo: Memo},
	"/v2/upfront":   {flow: "upfront"}, // the goods cost no work, so only the offer differs
}

// A Seller answers any method on its routes, and on /free without payment.
// Its addresses are the same on every ledger and in every run.
type Seller struct {
	Payee, FeePayer, Mint solana.PublicKey
	Network               string // as version 2 names it

	ledger      *ledger.Ledger
	key         solana.PrivateKey
	networkV1   string
	identifiers sync.Mutex
}

// newSeller returns a seller for the class token or, on a ledger that poses as mainnet, USDC.
func newSeller(l *ledger.Ledger) *Seller {
	s := &Seller{
		Payee: ledger.KnownKey("seller").PublicKey(), Mint: program.ClassMint, Network: "solana:" + l.Genesis().String()[:32],
		ledger: l, key: ledger.KnownKey("facilitator"), networkV1: "solana-sandbox",
	}
	s.FeePayer = s.key.PublicKey()
	switch l.Genesis() {
	case pin.Devnet.Genesis():
		s.networkV1 = "solana-devnet"
	case pin.Mainnet.Genesis():
		s.networkV1, s.Mint = "solana", program.USDC
	}
	return s
}

func (s *Seller) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	how, sold := routes[r.URL.Path]
	charging, charged := chargeRoutes[r.URL.Path]
	switch {
	case r.URL.Path == "/free":
		Deliver(w)
	case charged:
		if err := s.charge(w, r, charging); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	case !sold:
		paths := slices.Concat(slices.Sorted(maps.Keys(chargeRoutes)), slices.Sorted(maps.Keys(routes)))
		http.Error(w, "The sandbox's seller has "+strings.Join(paths, ", ")+" and /free.", http.StatusNotFound)
	default:
		if err := s.sell(w, r, how); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}
}

func (s *Seller) sell(w http.ResponseWriter, r *http.Request, how route) error {
	demand, err := s.demand(r, how)
	if err != nil {
		return err
	}
	header, replyHeader := r.Header.Get(PaymentHeader), ReplyHeader
	if how.v1 {
		header, replyHeader = r.Header.Get(PaymentHeaderV1), ReplyHeaderV1
	}
	p, err := Unpack[payment](header)
	if err != nil {
		if err = s.open(); err == nil {
			demand.Write(w)
		}
		return err
	}
	pay := func() (SellerReply, error) { return s.pay(p, demand, how) }
	var reply SellerReply
	if how.identifier {
		reply, err = s.payOnce(p.Extensions.Identifier.Info.ID, header, pay)
	} else {
		reply, err = pay()
	}
	if reason, refused := errors.AsType[SellerReason](err); refused {
		demand.Error = string(reason)
		if status, own := identifierStatus[reason]; own {
			http.Error(w, demand.Error, status)
		} else {
			demand.Write(w)
		}
		return nil
	}
	if err != nil {
		return err
	}
	w.Header().Set(replyHeader, Pack(reply))
	if reply.Success {
		Deliver(w)
	} else {
		answer(w, http.StatusPaymentRequired, "{}")
	}
	return nil
}

func (s *Seller) pay(p payment, d Demand, how route) (SellerReply, error) {
	offer := d.Accepts[0]
	if p.Version != d.Version || how.v1 && (p.Scheme != offer.Scheme || p.Network != offer.Network) || !how.v1 && !echoes(p.Accepted, offer) {
		return SellerReply{}, NoMatch
	}
	signed, err := s.verify(p.Payload.Transaction, how)
	if err != nil {
		return SellerReply{}, err
	}
	return s.settle(signed, offer.Network, ledger.SendOptions{}), nil
}

// echoes reports whether accepted is the offer, with no field more or less.
// Only a blockhash may differ, since each 402 gives a new one.
func echoes(accepted json.RawMessage, offer Offer) bool {
	offered, _ := json.Marshal(offer)
	steady := func(text []byte) (fields map[string]any) {
		_ = json.Unmarshal(text, &fields) // what is no object equals no offer
		if extra, ok := fields["extra"].(map[string]any); ok {
			delete(extra, "recentBlockhash")
			delete(extra, "lastValidBlockHeight")
		}
		return fields
	}
	return reflect.DeepEqual(steady(accepted), steady(offered))
}

// open gives the fee payer its SOL and the payee its token account, unless they
// have them. It waits for the first offer, so other users of a ledger see neither.
func (s *Seller) open() error {
	feePayer := ledger.Entry{Address: s.FeePayer, Account: ledger.Account{Lamports: 1_000 * solana.LAMPORTS_PER_SOL}}
	return errors.Join(s.ledger.AddAccounts(feePayer), s.ledger.OpenTokenAccounts(s.Mint, s.Payee))
}

func (s *Seller) demand(r *http.Request, how route) (Demand, error) {
	const description, mimeType = "Test goods", "application/json"
	url, price := "http://"+r.Host+cmp.Or(r.RequestURI, r.URL.RequestURI()), strconv.Itoa(PriceRaw)
	d := Demand{Version: 2, Error: "Payment required", Resource: &Resource{url, description, mimeType}}
	offer := Offer{
		Scheme: "exact", Network: s.Network, Amount: price, Asset: s.Mint.String(), PayTo: s.Payee.String(), Timeout: 300,
		Extra: Extra{FeePayer: s.FeePayer.String(), Memo: how.memo, Flow: how.flow},
	}
	switch {
	case how.v1:
		d.Version, d.Resource = 1, nil
		offer.Network, offer.Amount, offer.MaxAmount, offer.Timeout = s.networkV1, "", price, 60
		offer.URL, offer.Description, offer.MimeType = url, description, mimeType
	case how.blockhash:
		b, err := s.ledger.Head(ledger.Confirmed)
		if err != nil {
			return d, err
		}
		offer.Extra.Blockhash, offer.Extra.LastValidHeight = b.Hash.String(), strconv.FormatUint(b.LastValidHeight, 10)
	case how.identifier:
		d.Extensions = identifierExtension()
	}
	d.Accepts = []Offer{offer}
	return d, nil
}

// Write answers 402 with the demand where its version has it.
func (d Demand) Write(w http.ResponseWriter) {
	body := []byte("{}")
	if d.Version == 1 {
		body, _ = json.Marshal(d)
	} else {
		w.Header().Set(OffersHeader, Pack(d))
	}
	answer(w, http.StatusPaymentRequired, string(body))
}

// Deliver answers with the goods.
func Deliver(w http.ResponseWriter) { answer(w, http.StatusOK, Goods) }

func answer(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body) // a failed write means that the client has gone
}
