package audit

import (
	"context"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/internal/policy"
)

// checkApproval verifies a record's votes under the bundle of their day, and
// that they are about this purchase rather than borrowed from another.
func checkApproval(j *journal.Journal, r payment.State) []Finding {
	if r.Approval == nil {
		return nil
	}
	c, err := policy.ParseCase(r.Approval)
	if err != nil {
		return finding(problemApproval, "%v", err)
	}
	signed := r.Signed != nil
	if c.Subject.Request != r.Key.String() || signed && (r.Pin == nil || *r.Pin != c.Subject.Pin) {
		return finding(problemApproval, "its approval is for another request or pin")
	}
	if signed && r.At.After(c.Subject.Expires) {
		return finding(problemApproval, "it was pinned after its approval had expired")
	}
	bundle, err := policy.CasesIn(j).Bundle(context.Background(), c)
	if err == nil {
		err = c.Verify(bundle, signed)
	}
	if err != nil {
		return finding(problemApproval, "%v", err)
	}
	return nil
}
