package web

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/pinbuy/pinbuy/internal/text"
)

// A slow job may answer a payment with an address to poll, and settle only when that
// address is asked with the same payment.

// The pause between two polls doubles from the first to the longest, unless the seller names one.
const (
	firstPollPause   = 100 * time.Millisecond
	longestPollPause = 2 * time.Second
	longestNamedWait = 30 * time.Second
)

// pollAt returns the GET of a job's address. It reports false for an address at
// another origin, which may see neither the payment nor the caller's headers.
func (r Request) pollAt(address string) (Request, bool) {
	target, err := r.url.Parse(address)
	if address == "" || err != nil || text.Origin(target) != r.Origin() {
		return Request{}, false
	}
	poll := Request{method: http.MethodGet, url: target, header: http.Header{}}
	for name, values := range r.header {
		if !strings.HasPrefix(name, "Content-") && name != "Idempotency-Key" {
			poll.header[name] = values
		}
	}
	return poll, true
}

// poll asks a job's address with the payment until the job has ended, and returns
// that answer. A seller that is briefly down is asked again.
func (p *presentation) poll(ctx context.Context, address Request, last Head) (*incoming, error) {
	const mostFailures = 5 // in a row
	failures := 0
	for pause := firstPollPause; ; pause = min(2*pause, longestPollPause) {
		p.trace.Note("waiting for the seller's job, which is paid for once it is done")
		select {
		case <-ctx.Done():
			return nil, p.Seller.failure(ctx, "did not finish its job", ctx.Err())
		case <-time.After(max(pause, namedWait(last))):
		}
		in, err := p.send(ctx, address)
		if err != nil || mayNotBeReady(in.Status) {
			failures++
		} else {
			failures = 0
		}
		switch {
		case failures == mostFailures:
			return in, err
		case err != nil:
			continue
		case failures == 0 && p.endsJob(in):
			address.resolveLocation(in.Header)
			return in, nil
		}
		last = in.Head
		in.close()
	}
}

// mayNotBeReady includes the 404 of a job that its seller has yet to record.
func mayNotBeReady(status int) bool {
	return isTemporary(status) || status == http.StatusNotFound || status == http.StatusTooEarly
}

// endsJob reports whether a poll's answer is the job's last. Word that the job
// has failed, and took no payment, is an error even under status 200.
func (p *presentation) endsJob(in *incoming) bool {
	if p.settled {
		return true
	}
	status := readJob(in.Head, in.peek)
	if status.failed {
		in.Kind = rejection
	}
	return !status.running
}

// resolveLocation makes a Location whole, since the caller does not know which address was polled.
func (r Request) resolveLocation(header http.Header) {
	location := header.Get("Location")
	if address, err := r.url.Parse(location); err == nil && location != "" {
		address.User = nil
		header.Set("Location", address.String())
	}
}

func namedWait(head Head) time.Duration {
	seconds, _ := strconv.ParseUint(head.Header.Get("Retry-After"), 10, 16) // else there is none
	return min(time.Duration(seconds)*time.Second, longestNamedWait)        //nolint:gosec // it has 16 bits
}

// refusesPolling reports whether a job's address does not take the payment, or is
// not one to poll. The answer that named it is then all that the caller has.
func refusesPolling(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusPaymentRequired ||
		status == http.StatusForbidden || status == http.StatusNotFound || status == http.StatusMethodNotAllowed
}

// startsJob reports whether an answer that has not settled names an address to poll.
func (p *presentation) startsJob(in *incoming) bool {
	status := readJob(in.Head, in.peek)
	if !status.running || status.address == "" {
		return false
	}
	_, pollable := p.Seller.Request.pollAt(status.address)
	if !pollable {
		p.trace.Warn("the seller's job is at another origin, which may not see the payment, so it is not polled")
	}
	return pollable
}

// keepJob stores a job's address, so that a repeat polls it and starts no second job.
func (p *presentation) keepJob(in *incoming) error {
	defer in.close()
	in.Kind = job
	d := p.Bodies.begin(p.state, in)
	d.end(p.store(d, in))
	p.replaceOther(stored{d.Answer, d.digest()})
	return d.fileErr
}

// awaitJob polls the job whose address is kept.
func (p *presentation) awaitJob(ctx context.Context) (*incoming, error) {
	ticket := func() []byte {
		start := io.NewSectionReader(p.other.file, p.other.start, min(p.other.inFile, maxDemand))
		body, _ := io.ReadAll(start) // it has just been checked
		return Unzipped(p.other.Header, body)
	}
	address, ok := p.Seller.Request.pollAt(readJob(p.other.Head, ticket).address)
	if !ok {
		return nil, errors.New("the stored address of the seller's job cannot be read")
	}
	return p.poll(ctx, address, p.other.Head)
}
