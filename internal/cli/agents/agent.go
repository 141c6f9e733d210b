package agents

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/config"
)

func agentCommand(a group) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "Add, list or remove the agents that `buyer serve` trusts",
		Long: `Agent edits the [[agent]] tables of config.toml, and leaves the rest of the file
as you wrote it. A running server follows it from the next request.`,
		Example: "  buyer agent add assistant --daily 5\n  buyer agent list\n  buyer agent remove assistant",
		Args:    cobra.NoArgs,
		RunE:    a.ListCommands,
	}
	cmd.AddCommand(agentAddCommand(a), &cobra.Command{
		Use:     "list",
		Short:   "List the agents and their limits",
		Example: "  buyer agent list --json",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.listAgents() },
	}, &cobra.Command{
		Use:               "remove NAME",
		Short:             "Stop trusting an agent",
		Long:              "Remove revokes an agent's token and key. Its purchases stay in the journal, and open ones still settle.",
		Example:           "  buyer agent remove assistant",
		Args:              app.OneArg("the agent's name"),
		ValidArgsFunction: a.completeAgent,
		RunE:              func(_ *cobra.Command, args []string) error { return a.removeAgent(agentName(args[0])) },
	})
	return cmd
}

func agentName(typed string) config.Word {
	return config.Word(strings.ToLower(strings.TrimSpace(typed)))
}

func (a group) completeAgent(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	for _, agent := range a.Remedies().Agents {
		names = append(names, string(agent.Name))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func limitsOf(agent config.Agent) string {
	limits := "no daily limit of its own"
	if agent.DailyRaw != nil {
		limits = fmt.Sprintf("%d raw in 24 hours", *agent.DailyRaw)
	}
	if agent.BudgetRaw != nil {
		limits += fmt.Sprintf(", %d raw a purchase", *agent.BudgetRaw)
	}
	return limits
}

func (a group) listAgents() error {
	settings, err := a.Settings()
	if err != nil {
		return err
	}
	type row struct {
		Name      config.Word    `json:"name"`
		KeyID     config.Trimmed `json:"keyid,omitempty"`
		HasToken  bool           `json:"has_token"`
		BudgetRaw *uint64        `json:"budget_raw"`
		DailyRaw  *uint64        `json:"daily_raw"`
		Monitor   bool           `json:"monitor"`
	}
	rows := []row{}
	for _, agent := range settings.Agents {
		rows = append(rows, row{agent.Name, agent.KeyID, agent.TokenHash != "", agent.BudgetRaw, agent.DailyRaw, agent.Monitor})
		by := string(agent.KeyID)
		if agent.TokenHash != "" {
			by = strings.TrimSuffix("token or "+by, " or ")
		}
		a.Out.Linef("%-16s  %s; by %s", agent.Name, limitsOf(agent), by)
	}
	if len(rows) == 0 {
		a.Out.Linef("No agents yet; `buyer agent add NAME --daily 5` adds one.")
	}
	return app.Document(a.Out, map[string][]row{"agents": rows})
}

func (a group) removeAgent(name config.Word) error {
	settings, err := a.Settings()
	if err != nil {
		return err
	}
	if err := config.RemoveAgent(settings.Home, name); err != nil {
		return err
	}
	a.Out.Tonef(app.Good, "Removed %s. Its next request is refused; its purchases stay in the journal.", name)
	return app.Document(a.Out, map[string]config.Word{"removed": name})
}
