package audit

import "slices"

// A Folder is the results of one hand-in.
type Folder struct {
	Name    string
	Verdict Verdict         // the worst among them
	Results []ReceiptResult // the worst first
}

// Folders groups results by hand-in, the worst first.
func Folders(results []ReceiptResult) []Folder {
	results = slices.Clone(results)
	slices.SortStableFunc(results, func(a, b ReceiptResult) int {
		return slices.Index(Verdicts, a.Verdict) - slices.Index(Verdicts, b.Verdict)
	})
	var folders []Folder
	place := map[string]int{}
	for _, r := range results {
		if _, listed := place[r.Folder]; !listed {
			place[r.Folder], folders = len(folders), append(folders, Folder{Name: r.Folder, Verdict: r.Verdict})
		}
		f := &folders[place[r.Folder]]
		f.Results = append(f.Results, r)
	}
	return folders
}

// VerdictCount returns how many of the results have a verdict.
func VerdictCount(results []ReceiptResult, v Verdict) (n int) {
	for _, r := range results {
		if r.Verdict == v {
			n++
		}
	}
	return n
}

// Explain returns a line for each thing that is wrong with the result, or of note.
func (r ReceiptResult) Explain() (lines []string) {
	for _, m := range r.Mismatches {
		lines = append(lines, m.String())
	}
	if r.Reason != "" {
		lines = append(lines, r.Reason)
	}
	return append(lines, r.Notes...)
}
