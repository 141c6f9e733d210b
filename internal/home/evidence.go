package home

// This file writes the journal's records as the class's files: intents,
// receipts and refusals. Each file is a function of its record alone, so it can
// be written again after a crash, and audited.

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

const evidenceVersion = 1

// IntentPath returns the pin's file within Dir, or "" if nothing was pinned.
func IntentPath(r payment.State) string {
	if r.Pin == nil {
		return ""
	}
	return stamped("intents", r, r.Pin.Ask)
}

// ResultPath returns the receipt's or the refusal's file within Dir, or "".
func ResultPath(r payment.State) string {
	switch {
	case r.End == nil:
		return ""
	case r.End.Receipt != nil:
		return "receipts/" + r.End.Receipt.Signature.String()[:8] + ".json"
	case len(r.End.Mismatches) > 0:
		return stamped("refusals", r, strings.TrimPrefix(string(r.End.Mismatches[0].Field), "gecko:"))
	default:
		return ""
	}
}

const stampLayout = "20060102T150405.000000"

// StampOf returns the time in the name of an intent's or a refusal's file.
func StampOf(name string) (stamp time.Time, ok bool) {
	prefix, _, _ := strings.Cut(name, "-")
	stamp, err := time.Parse(stampLayout, prefix)
	return stamp, err == nil
}

// stamped names a file by a record's time and a slug, which holds nothing but
// letters, digits and dashes whatever its words were.
func stamped(folder string, r payment.State, words string) string {
	slug := strings.Join(strings.FieldsFunc(strings.ToLower(words), func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < '0' || c > '9')
	}), "-")
	return folder + "/" + r.At.Format(stampLayout) + "-" + cmp.Or(slug[:min(len(slug), 40)], "request") + ".json"
}

type intent struct {
	pin.Pin
	PinnedAt receipt.Time   `json:"pinned_at"`
	Digest   pin.Digest     `json:"digest"`
	ID       string         `json:"id"`
	Source   receipt.Source `json:"source"`
	Version  int            `json:"version"`
}

type refusal struct {
	Ask  string `json:"ask"`
	Step string `json:"step"`
	pin.Refusal
	Signed     bool           `json:"signed"`
	Intent     *string        `json:"intent"`
	Source     receipt.Source `json:"source"`
	At         receipt.Time   `json:"at"`
	Mismatches []pin.Refusal  `json:"mismatches"`
	Detail     string         `json:"detail,omitempty"`
	ID         string         `json:"id"`
	Version    int            `json:"version"`
}

// EvidenceFiles returns the content of each of a record's files, by its path within Dir.
func EvidenceFiles(r payment.State) (map[string][]byte, error) {
	files := map[string][]byte{}
	var (
		intentPath           *string
		intentErr, resultErr error
	)
	if path := IntentPath(r); path != "" {
		intentPath = &path
		files[path], intentErr = text.JSON(intent{*r.Pin, receipt.Time{Time: r.At}, r.Pin.Digest(), r.RecordKey().String(), r.Source, evidenceVersion})
	}
	switch path := ResultPath(r); {
	case path == "":
	case r.End.Receipt != nil:
		files[path], resultErr = text.JSON(r.End.Receipt)
		files[strings.TrimSuffix(path, ".json")+".md"] = r.End.Receipt.Markdown()
	default:
		files[path], resultErr = text.JSON(refusal{
			Ask: r.Asked.Ask, Step: string(r.LastStep()), Refusal: r.End.Mismatches[0], Signed: r.End.Discarded,
			Intent: intentPath, Source: r.Source, At: receipt.Time{Time: r.End.At},
			Mismatches: r.End.Mismatches, Detail: r.End.Detail, ID: r.RecordKey().String(), Version: evidenceVersion,
		})
	}
	return files, errors.Join(intentErr, resultErr)
}

// RemoveIntent removes the one file that an attempt has before it ends.
func RemoveIntent(home string, r payment.State) error {
	name := IntentPath(r)
	if name == "" {
		return nil
	}
	dir := FindEvidence(home, r, name)
	if dir == "" {
		return nil
	}
	return os.Remove(filepath.Join(dir, filepath.FromSlash(name)))
}
