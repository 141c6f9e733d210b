package program

import (
	"encoding/base64"
	"slices"
	"testing"
)

func TestOnlyTheProgramAnnouncesASale(t *testing.T) {
	event := func(price uint64) string {
		data := appendText(append([]byte("\x49\x25\x63\x16\xc9\xe4\x38\x15"), LetMeBuy[:]...), "Tea")
		data = le.AppendUint64(append(le.AppendUint64(le.AppendUint64(data, price), 99), 4), 7)
		return "Program data: " + base64.StdEncoding.EncodeToString(data)
	}
	ours := "Program " + LetMeBuy.String()
	got := LoggedSales([]string{
		"Program Other invoke [1]", "Program log: success", "Program log: " + ours + " invoke [2]", event(1), "Program Other success",
		ours + " invoke [1]", "Program Token invoke [2]", event(2), "Program Token success",
		event(3), event(4)[:42], "Program data: ?", ours + " success",
		event(5), "Log truncated",
	})
	if want := []Sale{{ID: 7, Buyer: LetMeBuy, Price: 3, Timestamp: 99, Table: 4, Product: "Tea"}}; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}
