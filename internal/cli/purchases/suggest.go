package purchases

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/text"
)

// suggest shows the names that a refused request may have meant, and the
// command that orders the first.
func (a group) suggest(refused buyer.Outcome, o buyOptions) {
	if refused.Refusal == nil || len(refused.Refusal.Suggestions) == 0 {
		return
	}
	names := refused.Refusal.Suggestions
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = text.Quote(name)
	}
	question := "Did you mean " + strings.Join(quoted, " or ") + "?"
	// A name that has to be escaped for the screen would not be the name once pasted.
	ask := cmp.Or(refused.Refusal.Try, "one "+names[0])
	if ask != text.Line(ask) {
		a.Out.Prosef(app.Plain, "%s", question)
		return
	}
	a.Out.Prosef(app.Plain, "%s Try:", question)
	a.Out.Linef("  %s", a.Remedies().NodeCommand(refused.Network, "buy "+config.ShellWord(ask)+a.sameFlags(o)))
}

// sameFlags repeats the flags that shape or bound the purchase. The id is not
// among them, since it stays bound to the refused request.
func (a group) sameFlags(o buyOptions) string {
	var flags strings.Builder
	if o.request.TableSet {
		fmt.Fprint(&flags, " --table ", o.request.Table)
	}
	if o.config.Budget != "" {
		fmt.Fprint(&flags, " --budget ", config.ShellWord(o.config.Budget))
	}
	if o.config.BudgetRaw != nil {
		fmt.Fprint(&flags, " --budget-raw ", *o.config.BudgetRaw)
	}
	if a.Flags.PrepareWith != "" {
		fmt.Fprint(&flags, " --preparer ", config.ShellWord(string(a.Flags.PrepareWith)))
	}
	if a.Flags.PriorityFee != nil {
		fmt.Fprint(&flags, " --priority-fee ", *a.Flags.PriorityFee)
	}
	if o.config.Out != "" {
		fmt.Fprint(&flags, " --out ", config.ShellWord(o.config.Out))
	}
	if o.request.DryRun {
		flags.WriteString(" --dry-run")
	}
	return flags.String()
}
