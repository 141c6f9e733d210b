package cli

import (
	"encoding/csv"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { scriptCommands["killed-at-send"], scriptCommands["cell"] = killedAtSend, cell }

// cell ROW COLUMN WANT compares one cell of the CSV on standard output.
func cell(ts *testscript.TestScript, _ bool, args []string) {
	rows, err := csv.NewReader(strings.NewReader(ts.ReadFile("stdout"))).ReadAll()
	ts.Check(err)
	row, _ := strconv.Atoi(args[0])
	if got := rows[row][slices.Index(rows[0], args[1])]; got != args[2] {
		ts.Fatalf("%s is %q, want %q", args[1], got, args[2])
	}
}
