package cli

import (
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pinbuy/pinbuy/internal/program"
)

func init() {
	// hostile-store opens dev3-odd, whose one product has markup and terminal codes in its name.
	scriptCommands["hostile-store"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		ts.Check(servedBy(ts).box.Stock(program.Store{Name: "dev3-odd", Authority: program.ClassAuthority, Products: []program.Product{
			{Name: "Tea <b>\x1b[2J[a](b)", Price: 5, Decimals: program.ClassDecimals, Mint: program.ClassMint},
		}}))
	}
	// markdown-is-inert RECEIPT.json demands that its Markdown twin shows that name as text.
	scriptCommands["markdown-is-inert"] = func(ts *testscript.TestScript, _ bool, args []string) {
		page := ts.ReadFile(strings.TrimSuffix(args[0], ".json") + ".md")
		live := regexp.MustCompile("`[^`]*`|\\\\.").ReplaceAllString(page, "")
		if !strings.Contains(page, "Tea") || strings.Contains(page, "\x1b") || strings.Contains(live, "<b>") || strings.Contains(live, "[a](b)") {
			ts.Fatalf("the name is not inert in:\n%s", page)
		}
	}
}
