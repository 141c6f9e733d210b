package app

import (
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"
)

// AddSheetFlag gives a command that checks many things --report.
func AddSheetFlag(cmd *cobra.Command, file *SheetFile, row string) {
	cmd.Flags().Func("report", "also write each "+row+"'s result to this `file`: an .html page, or a .csv", file.Set)
	MarkPath(cmd.Flags(), "report")
	_ = cmd.MarkFlagFilename("report", "csv", "html")
}

// WriteSheet writes the table if --report named a file. A failure is reported
// here, since the results have been printed, and returned as an Exit.
func (a *App) WriteSheet(file SheetFile, table Sheet) error {
	if file == "" {
		return nil
	}
	if err := file.Write(table); err != nil {
		a.Out.Notef("buyer: write the report: %v; name a writable file with --report", err)
		return ExitUsage
	}
	a.Out.Linef("Wrote %s.", file)
	return nil
}

// Counting returns a function that shows how far a long check has come: each
// step on a terminal, and every few seconds in a log.
func (a *App) Counting(what string) func(done, total int) { return a.Tally("checked", what) }

// Tally is Counting for any work, such as "wrote" and "rows".
func (a *App) Tally(did, what string) func(done, total int) {
	var mu sync.Mutex
	start, told, drawn := time.Now(), time.Time{}, time.Time{}
	return func(done, total int) {
		mu.Lock()
		defer mu.Unlock()
		if done < total && time.Since(drawn) < 50*time.Millisecond {
			return
		}
		drawn = time.Now()
		line, spent := fmt.Sprintf("%s %d of %d %s", did, done, total, what), time.Since(start)
		if left := spent / time.Duration(done) * time.Duration(total-done); spent > 15*time.Second {
			line += fmt.Sprintf(", about %s to go", left.Round(5*time.Second))
		}
		long := total >= 100 || spent > 2*time.Second
		if !a.Out.Statusf("%s", line) && long && (time.Since(told) > 2*time.Second || done == total) {
			told = time.Now()
			a.Out.Notef("%s", line)
		}
	}
}
