package fault

import (
	"cmp"
	"encoding/json"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/pinbuy/pinbuy/internal/sandbox"
)

// The faults in this file stand in front of an x402 seller. They are middleware
// like a node's, and mix with those that do not read JSON-RPC: HTTPStatus,
// Redirect, Hang, Endless, Delay, DropReply and Held.

// PaymentOf returns the payment header of a request, in either version of x402 or in MPP, or "".
func PaymentOf(r *http.Request) string {
	return cmp.Or(r.Header.Get(sandbox.PaymentHeader), r.Header.Get(sandbox.PaymentHeaderV1), sandbox.CredentialOf(r))
}

// Paid applies faults to requests that carry a payment, and lets the rest through.
func Paid(faults ...NodeFault) NodeFault {
	return nodeFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if PaymentOf(r) != "" {
			next = Node(next, faults...)
		}
		next.ServeHTTP(w, r)
	})
}

// Offering edits every 402 that holds offers. The seller behind it still wants
// its own terms; put taking there to make it accept the edited ones.
func Offering(edit func(*sandbox.Demand)) NodeFault {
	return nodeFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		reply := askNode(next, r)
		demand, err := sandbox.Unpack[sandbox.Demand](reply.header.Get(sandbox.OffersHeader))
		if err != nil {
			_ = json.Unmarshal(reply.Bytes(), &demand) // version 1, or no demand
		}
		if reply.status != http.StatusPaymentRequired || len(demand.Accepts) == 0 {
			reply.copyTo(w)
			return
		}
		edit(&demand)
		demand.Write(w)
	})
}

// Asking edits the seller's one offer.
func Asking(edit func(*sandbox.Offer)) NodeFault {
	return Offering(func(d *sandbox.Demand) { edit(&d.Accepts[0]) })
}

// Unpaid hides a request's payment from the seller, which answers with its offers.
func Unpaid() NodeFault {
	return nodeFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r = r.Clone(r.Context())
		r.Header.Del(sandbox.PaymentHeader)
		r.Header.Del(sandbox.PaymentHeaderV1)
		r.Header.Del(sandbox.CredentialHeader)
		r.Header.Del(sandbox.OtherCredentialHeader)
		next.ServeHTTP(w, r)
	})
}

// changing is honest until it is paid. From then on it takes nothing that was
// signed for the first offer, and shows an edited one.
func changing(s *sandbox.Seller, edit func(*sandbox.Offer)) NodeFault {
	var first atomic.Pointer[string]
	return nodeFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		payment := PaymentOf(r)
		if payment != "" {
			first.CompareAndSwap(nil, &payment)
		}
		switch spurned := first.Load(); {
		case spurned == nil:
		case payment == "" || payment == *spurned:
			next = Node(next, Unpaid(), Asking(edit))
		default:
			next = taking(s)(next)
		}
		next.ServeHTTP(w, r)
	})
}

// taking settles whatever payment it is handed, unchecked, so that a payment
// which the buyer should have refused shows on the chain.
func taking(s *sandbox.Seller) NodeFault {
	return Paid(replying(func(r *http.Request) sandbox.SellerReply { return s.Take(PaymentOf(r)) }))
}

// Claiming answers with a settlement reply, and settles nothing. The goods come
// with a success, and a 402 with a failure.
func Claiming(reply sandbox.SellerReply) NodeFault {
	return replying(func(*http.Request) sandbox.SellerReply { return reply })
}

func replying(settle func(*http.Request) sandbox.SellerReply) NodeFault {
	return nodeFault(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		reply, header := settle(r), sandbox.ReplyHeader
		if r.Header.Get(sandbox.PaymentHeaderV1) != "" {
			header = sandbox.ReplyHeaderV1
		}
		w.Header().Set(header, sandbox.Pack(reply))
		if reply.Success {
			sandbox.Deliver(w)
		} else {
			writeReply(w, http.StatusPaymentRequired, []byte("{}"))
		}
	})
}

// Settling lets the seller take a payment, then gives the answer of other faults.
func Settling(then ...NodeFault) NodeFault {
	return Paid(nodeFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		askNode(next, r)
		Node(next, then...).ServeHTTP(w, r)
	}))
}

// repeating settles the first payment, and gives every later one the same answer.
func repeating() NodeFault {
	var once sync.Once
	var first *nodeReply
	return Paid(nodeFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		once.Do(func() { first = askNode(next, r) })
		first.copyTo(w)
	}))
}

// Header adds a header to the answer of the fault after it.
func Header(name, value string) NodeFault {
	return nodeFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		w.Header().Set(name, value)
		next.ServeHTTP(w, r)
	})
}
