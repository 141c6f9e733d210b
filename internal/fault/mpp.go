package fault

import (
	"net/http"
	"strconv"
	"sync/atomic"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/sandbox"
)

// The faults in this file stand in front of the sandbox's MPP seller. Paid, Unpaid,
// Settling and repeating serve both protocols.

// A ChargeEdit changes what an MPP seller asks for.
type ChargeEdit func(*sandbox.Challenge, *sandbox.Charge)

// Charging answers with an edited challenge until it is handed a credential. It
// settles that unchecked, so that a payment which the buyer should have refused
// shows on the chain.
func Charging(s *sandbox.Seller, edit ChargeEdit) NodeFault {
	return nodeFault(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		if credential := sandbox.CredentialOf(r); credential != "" {
			if signature, paid := s.TakeCredential(credential); paid {
				sandbox.DeliverWithReceipt(w, signature)
				return
			}
		}
		challenge, charge, err := s.Challenge(r.URL.Path)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		challenge.Request = ""
		edit(&challenge, &charge)
		if challenge.Request == "" {
			challenge.Request = charge.Pack()
		}
		challenge.Write(w, sandbox.PaymentRequired)
	})
}

// Recharging is honest until it is paid. From then on it takes nothing that was
// signed for the first challenge, and shows an edited one.
func Recharging(s *sandbox.Seller, edit ChargeEdit) NodeFault {
	var first atomic.Pointer[string]
	return nodeFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		credential := sandbox.CredentialOf(r)
		if credential != "" {
			first.CompareAndSwap(nil, &credential)
		}
		switch spurned := first.Load(); {
		case spurned == nil:
		case credential == *spurned:
			next = Node(next, Unpaid(), Charging(s, edit))
		default:
			next = Node(next, Charging(s, edit))
		}
		next.ServeHTTP(w, r)
	})
}

// Receipting answers a credential with the goods and a made-up receipt, and settles nothing.
func Receipting() NodeFault {
	return Paid(nodeFault(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		sandbox.DeliverWithReceipt(w, solana.Signature{1, 2, 3})
	}))
}

// Costing sets a charge's total.
func Costing(amountRaw uint64) ChargeEdit {
	return func(_ *sandbox.Challenge, c *sandbox.Charge) { c.Amount = strconv.FormatUint(amountRaw, 10) }
}

// Splitting gives a part of a charge to a wallet.
func Splitting(wallet solana.PublicKey, amountRaw uint64) ChargeEdit {
	return func(_ *sandbox.Challenge, c *sandbox.Charge) {
		split := sandbox.ChargeSplit{Recipient: wallet.String(), Amount: strconv.FormatUint(amountRaw, 10)}
		c.Details.Splits = append(c.Details.Splits, split)
	}
}
