package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"slices"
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

// A jobStatus is what a seller says of a job.
type jobStatus struct {
	running bool
	address string // to poll; may be empty
}

// readJob understands a 202, and JSON with a status such as "queued".
func readJob(head Head, body func() []byte) jobStatus {
	accepted := head.Status == http.StatusAccepted
	mediaType, _, _ := mime.ParseMediaType(head.Header.Get("Content-Type"))
	if !accepted && (head.Status >= http.StatusMultipleChoices || mediaType != "application/json") {
		return jobStatus{}
	}
	var written map[string]json.RawMessage
	_ = json.Unmarshal(body(), &written) // any other body says nothing
	fields := map[string]string{}
	for name, value := range written {
		var s string
		if json.Unmarshal(value, &s) == nil {
			fields[foldName(name)] = s
		}
	}
	unfinished := []string{"accepted", "queued", "inqueue", "pending", "starting", "processing", "running", "inprogress"}
	return jobStatus{
		running: accepted || slices.Contains(unfinished, foldName(fields["status"])),
		address: cmp.Or(fields["pollurl"], fields["pollingurl"], fields["statusurl"],
			head.Header.Get("Operation-Location"), head.Header.Get("Location")),
	}
}

// foldName makes poll_url, poll-url and pollUrl one name.
func foldName(name string) string {
	return strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(name))
}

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
		if err != nil || isTemporary(in.Status) {
			failures++
		} else {
			failures = 0
		}
		switch {
		case failures == mostFailures:
			return in, err
		case err != nil:
			continue
		case failures == 0 && (p.settled || !readJob(in.Head, in.peek).running):
			return in, nil
		}
		last = in.Head
		in.close()
	}
}

func namedWait(head Head) time.Duration {
	seconds, _ := strconv.ParseUint(head.Header.Get("Retry-After"), 10, 16) // else there is none
	return min(time.Duration(seconds)*time.Second, longestNamedWait)        //nolint:gosec // it has 16 bits
}

// refusesPolling reports whether a job's address does not take the payment.
func refusesPolling(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusPaymentRequired ||
		status == http.StatusForbidden || status == http.StatusMethodNotAllowed
}

// startsJob reports whether an answer that has not settled names an address to poll.
func (r Request) startsJob(in *incoming) bool {
	status := readJob(in.Head, in.peek)
	_, pollable := r.pollAt(status.address)
	return status.running && pollable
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
