package web

import (
	"cmp"
	"encoding/json"
	"maps"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// No standard says how a seller describes a job, so this file knows the usual words.
// Each is in lower case, without its hyphens, underscores and spaces.
var (
	runningWords = []string{
		"accepted", "created", "submitted", "scheduled", "notstarted", "queued", "inqueue", "waiting", "pending",
		"starting", "started", "processing", "running", "working", "generating", "inprogress",
	}
	failedWords = []string{"failed", "failure", "error", "errored", "canceled", "cancelled", "expired", "timedout"}

	// An address is known by what it is the address of: poll_url and links.poll are both "poll".
	pollSubjects = []string{"poll", "polling", "status", "statuscheck", "checkstatus", "check"}
	// Finished goods may have these too, so they count only in a 201 or a 202.
	vagueSubjects = []string{"job", "task", "operation", "location", "result", "response", "get", "self", ""}

	addressSuffix = regexp.MustCompile(`(url|uri|href|link|endpoint|path)$`)
	addressStart  = regexp.MustCompile(`^(https?://|\.{0,2}/|\?)`)
)

// A jobStatus is what a seller says of a job.
type jobStatus struct {
	running, failed bool
	address         string // to poll; may be empty
}

// readJob understands a 202, and JSON with a status such as "queued".
func readJob(head Head, body func() []byte) jobStatus {
	accepted := head.Status == http.StatusAccepted
	mediaType, _, _ := mime.ParseMediaType(head.Header.Get("Content-Type"))
	isJSON := mediaType == "application/json" || strings.HasSuffix(mediaType, "+json")
	if !accepted && (head.Status >= http.StatusMultipleChoices || !isJSON) {
		return jobStatus{}
	}
	const depth = 3 // as in data.links.poll
	found := jobFields{addresses: map[string]string{}}
	found.read(body(), "", depth)

	address := cmp.Or(found.first(pollSubjects), head.Header.Get("Operation-Location"), head.Header.Get("Location"))
	if accepted || head.Status == http.StatusCreated {
		address = cmp.Or(address, head.Header.Get("Content-Location"), found.first(vagueSubjects))
	}
	failed := slices.Contains(failedWords, found.status)
	running := !failed && (accepted || slices.Contains(runningWords, found.status))
	return jobStatus{running: running, failed: failed, address: address}
}

// jobFields are the members of a JSON answer that may describe a job.
type jobFields struct {
	status    string
	addresses map[string]string // by subject
}

// read takes an object's texts before those of the objects inside it, so the outermost counts.
func (f *jobFields) read(object []byte, parent string, depth int) {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(object, &members) // anything else says nothing
	names := slices.Sorted(maps.Keys(members))
	for _, name := range names {
		var value string
		if json.Unmarshal(members[name], &value) == nil {
			f.add(foldName(parent), foldName(name), strings.TrimSpace(value))
		}
	}
	if depth == 1 {
		return
	}
	for _, name := range names {
		f.read(members[name], name, depth-1)
	}
}

func (f *jobFields) add(parent, name, value string) {
	switch {
	case addressSuffix.MatchString(name) || addressStart.MatchString(value):
		subject := cmp.Or(addressSuffix.ReplaceAllString(name, ""), parent)
		f.addresses[subject] = cmp.Or(f.addresses[subject], value)
	case name == "status" || name == "state":
		f.status = cmp.Or(f.status, foldName(value))
	}
}

// first returns the address of the first of these subjects that has one.
func (f *jobFields) first(subjects []string) string {
	for _, subject := range subjects {
		if f.addresses[subject] != "" {
			return f.addresses[subject]
		}
	}
	return ""
}

// foldName makes poll_url, poll-url and pollUrl one name.
func foldName(name string) string {
	return strings.ToLower(strings.NewReplacer("_", "", "-", "", " ", "").Replace(name))
}
