package program

import (
	"encoding/base64"
	"strings"
)

var purchaseMadeTag = tag("event:PurchaseMade")

// LoggedSales returns the sales that the program announced in a transaction's
// log, in order. Any program can print such a line, so one counts only while
// this program is the one that runs.
func LoggedSales(log []string) (sales []Sale) {
	var running []string
	for _, line := range log {
		words := strings.Fields(line)
		if len(words) < 3 || words[0] != "Program" {
			continue
		}
		switch who, what := words[1], words[2]; {
		case who == "data:" && len(running) > 0 && running[len(running)-1] == LetMeBuy.String():
			if sale, ok := decodeEvent(what); ok {
				sales = append(sales, sale)
			}
		case strings.HasSuffix(who, ":"): // a program's own words follow
		case what == "invoke":
			running = append(running, who)
		case what == "success" && len(running) > 0:
			running = running[:len(running)-1]
		}
	}
	return sales
}

func decodeEvent(encoded string) (Sale, bool) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	r := reader{rest: data, err: err}
	if string(r.take(8)) != purchaseMadeTag {
		return Sale{}, false
	}
	sale := Sale{Buyer: r.key(), Product: r.text(MaxName), Price: r.u64(), Timestamp: int64(r.u64()), Table: r.u8(), ID: r.u64()}
	return sale, r.err == nil
}
