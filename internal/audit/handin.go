package audit

// This file writes the files that the class asks for from the journal, and
// says what the class's self-check would still miss.

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/cards"
	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/payment"
	"github.com/pinbuy/pinbuy/internal/payment/journal"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/receipt"
)

// The class's names for the two reports, and for its recorded cases.
const (
	LiveReport     = "smoke-report.json"
	RecordedReport = "smoke-report.recorded.json"
	RecordedCases  = "fixtures/cases"
)

const maxHandinBytes = 4 << 20

// A HandinGap is something that a hand-in lacks.
type HandinGap struct {
	What   string `json:"what"`
	Remedy string `json:"remedy"`
}

// HandinAttempts returns the journal's attempts at stores on the given clusters, newest first.
func HandinAttempts(ctx context.Context, j *journal.Journal, sources ...receipt.Source) (attempts []payment.State, err error) {
	err = j.Each(ctx, func(s payment.State) bool {
		if slices.Contains(sources, s.Source) && s.Asked.Rail == pin.RailStore {
			attempts = append(attempts, s)
		}
		return true
	})
	return attempts, err
}

// WriteHandinEvidence writes the attempts' missing files into dir. It replaces none,
// and returns those that differ from the journal.
func WriteHandinEvidence(dir string, attempts []payment.State) (differing []string, err error) {
	for _, s := range attempts {
		if err := home.WriteEvidenceTo(dir, s); err != nil {
			return nil, err
		}
		files, _ := home.EvidenceFiles(s) // WriteTo has just made them
		for _, name := range slices.Sorted(maps.Keys(files)) {
			saved, _ := disk.ReadText(filepath.Join(dir, filepath.FromSlash(name)), maxHandinBytes)
			if strings.HasSuffix(name, ".json") && !slices.EqualFunc(bytes.Fields(saved), bytes.Fields(files[name]), bytes.Equal) {
				differing = append(differing, name)
			}
		}
	}
	return differing, nil
}

// HandinSmoke returns a result for each of the class's cases that was tried on devnet:
// the latest attempt that ended as the case must, or else the latest. The same
// words also serve the failure cards, so the latest alone would not do.
func HandinSmoke(b *buyer.Buyer, attempts []payment.State) ([]cards.Result, error) {
	outcomes, err := b.Log(math.MaxInt)
	stores := map[string]string{} // an outcome that has no pin does not name its store
	for _, s := range attempts {
		stores[fmt.Sprint(s.Key, uint64(s.Attempt))] = s.Asked.Seller
	}
	var results []cards.Result
	for _, card := range cards.ClassCases() {
		var tries []cards.Result
		for _, o := range outcomes {
			store := stores[fmt.Sprint(payment.Key{Agent: o.Agent, ID: o.ID}, o.Attempt)]
			if o.Source == receipt.Devnet && o.Ask == card.Ask && store == card.Store && o.Kind != buyer.Checked {
				tries = append(tries, card.Judge(o))
			}
		}
		if len(tries) > 0 {
			results = append(results, tries[max(0, slices.IndexFunc(tries, func(r cards.Result) bool { return r.Match }))])
		}
	}
	return results, err
}
