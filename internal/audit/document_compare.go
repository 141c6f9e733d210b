package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pinbuy/pinbuy/internal/text"
)

// A format lists the fields of a file's first version. A file may lack any
// other, having been written before it existed; to lack one of these is an edit.
// So these lists never grow.
type format string

const (
	intentFields format = `ask requester network buyer store store_address store_authority product menu_price_raw
		quantity table mint decimals budget_raw destination pinned_at digest id source version`
	receiptFields format = `ask network store product signature explorer slot price_raw mint buyer buyer_delta_raw
		store_delta_raw total_purchases_before total_purchases_after intent_pinned_at source reconciled findings notes
		quantity table decimals destination fee_lamports rent_lamports before after pin_digest version
		buyer_raw store_raw total_purchases store_authority`
	refusalFields  format = `ask step field asked found where note signed intent source at mismatches detail id version`
	markdownFields format = `text signature explorer slot product quantity price_raw buyer_delta store_delta
		total_purchases fee rent first_read second_read intent_pinned_at pin_digest source finding note`
	rowFields format = `source ask outcome kind refusal field asked found receipt signature explorer slot price_raw
		mint buyer buyer_delta_raw store_delta_raw reconciled`
)

// has reports whether the last name in a path is one of the format's.
func (f format) has(path string) bool {
	path = strings.TrimRight(path, ".0123456789")
	return slices.Contains(strings.Fields(string(f)), path[strings.LastIndex(path, ".")+1:])
}

// parseMarkdown reads a receipt's page: each "- label: value" is a field, and
// every other line is "text".
func parseMarkdown(data []byte) (Document, error) {
	f, seen := Document{}, map[string]int{}
	for line := range strings.FieldsFuncSeq(string(data), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		path, value := "text", line
		if label, rest, ok := strings.Cut(line, ": "); ok && strings.HasPrefix(label, "- ") {
			path, value = strings.NewReplacer(" ", "_", ".", `\x2e`).Replace(label[2:]), rest
		}
		seen[path]++
		if seen[path] > 1 {
			path += "." + strconv.Itoa(seen[path])
		}
		f[path] = strconv.Quote(value)
	}
	return f, nil
}

// A change is one value that differs. An absent value is "".
type change struct{ path, want, got string }

type changes []change

// compare returns how got differs from want, in the order of the paths.
func compare(want, got Document, first format) (changed changes) {
	all := maps.Clone(want)
	maps.Copy(all, got)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		parent := path[:max(0, strings.LastIndex(path, "."))]
		switch {
		case want[path] == got[path]:
		case parent != "" && (want[parent] == "" || got[parent] == ""): // the parent tells it
		case got[path] == "" && !first.has(path):
		default:
			changed = append(changed, change{path, want[path], got[path]})
		}
	}
	return changed
}

// claimLive reports whether a change brings in a public cluster or an explorer.
func (changed changes) claimLive() bool {
	return slices.ContainsFunc(changed, func(c change) bool {
		return slices.ContainsFunc([]string{"devnet", "mainnet", "explorer", "://"}, func(word string) bool {
			return strings.Contains(strings.ToLower(c.got), word) && !strings.Contains(strings.ToLower(c.want), word)
		})
	})
}

func (changed changes) String() string {
	const shown, width = 3, 160
	var parts []string
	for _, c := range changed[:min(len(changed), shown)] {
		parts = append(parts, fmt.Sprintf("%s is %s, should be %s", text.Cut(cmp.Or(c.path, "the document"), width),
			text.Cut(cmp.Or(c.got, "absent"), width), text.Cut(cmp.Or(c.want, "absent"), width)))
	}
	if more := len(changed) - shown; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return text.Line(strings.Join(parts, "; "))
}
