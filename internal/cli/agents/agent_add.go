package agents

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/roles"
	"github.com/pinbuy/pinbuy/internal/server"
	"github.com/pinbuy/pinbuy/pin"
)

// A limit is the pair of flags that give one amount, in tokens or raw.
type limit struct {
	name   string
	tokens string
	raw    *uint64
}

func addLimit(cmd *cobra.Command, name, meaning string) *limit {
	l := &limit{name: name}
	set := func(store func(string) error) func(string) error {
		return func(s string) error {
			if l.tokens != "" || l.raw != nil {
				return fmt.Errorf("the limit is given twice; keep one --%s or --%[1]s-raw", name)
			} else if strings.TrimSpace(s) == "" {
				return app.ErrEmpty
			}
			return store(s)
		}
	}
	cmd.Flags().Func(name, meaning+", in `tokens`, such as 2.5", set(func(s string) error { l.tokens = s; return nil }))
	cmd.Flags().Func(name+"-raw", "the same in `units` of the mint's smallest size", set(app.SetNumber(&l.raw)))
	return l
}

// rawOf returns nil if the limit was not given. It asks the node only about a
// token whose decimals are not known.
func (a group) rawOf(ctx context.Context, l *limit, settings config.Settings) (*uint64, error) {
	if l.tokens == "" {
		return l.raw, nil
	}
	decimals := uint8(program.ClassDecimals)
	if settings.Mint != program.ClassMint && settings.Mint != program.USDC {
		opened, err := a.Home()
		if err != nil {
			return nil, err
		}
		node, err := opened.Node()
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
		defer cancel()
		mint, err := node.PayMint(ctx, settings.Mint)
		if err != nil {
			return nil, app.NodeFault(fmt.Errorf("the token's decimals are not known, so give --%s-raw: %w", l.name, err))
		}
		decimals = mint.Decimals
	}
	raw, err := pin.ParseAmount(l.tokens, decimals)
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", l.name, err)
	}
	return &raw, nil
}

func agentAddCommand(a group) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add NAME",
		Short: "Trust a new agent, and show its token once",
		Long: `Add issues a token for an MCP client or any other caller of "buyer serve", which
sends it as "Authorization: Bearer TOKEN". Only its hash is kept, so it is shown
once. To replace a token, remove the agent and add it again: its purchases and
what it has spent stay with the name.`,
		Example:           "  buyer agent add assistant --daily 5\n  buyer agent add intern --daily 2 --budget 0.5\n  buyer agent add prometheus --monitor",
		Args:              app.OneArg("the agent's name"),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	daily, budget := addLimit(cmd, "daily", "the most it may spend in 24 hours"), addLimit(cmd, "budget", "the most one of its purchases may cost")
	monitor := cmd.Flags().Bool("monitor", false, "for reading /metrics: it sees every agent's budget, and may spend nothing")
	cmd.MarkFlagsMutuallyExclusive("monitor", "daily", "daily-raw")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.addAgent(cmd.Context(), config.Agent{Name: agentName(args[0]), Monitor: *monitor}, daily, budget)
	}
	return cmd
}

func (a group) addAgent(ctx context.Context, agent config.Agent, daily, budget *limit) error {
	settings, err := a.Settings()
	if err != nil {
		return err
	}
	if agent.DailyRaw, err = a.rawOf(ctx, daily, settings); err != nil {
		return err
	}
	if agent.BudgetRaw, err = a.rawOf(ctx, budget, settings); err != nil {
		return err
	}
	if agent.Monitor {
		agent.DailyRaw = new(uint64(0))
	}
	token := server.NewToken()
	agent.TokenHash = config.HashToken(token)
	if err := config.AddAgent(settings.Home, agent); err != nil {
		return err
	}
	a.Out.Tonef(app.Good, "Added %s: %s.", agent.Name, limitsOf(agent))
	a.Out.Linef("Its token is shown only now. It sends this header to `buyer serve`:")
	a.Out.Linef("Authorization: Bearer %s", token)
	if agent.DailyRaw == nil && settings.DailyRaw(settings.Mint) == config.Unlimited {
		a.Out.Notef("warning: nothing limits what it spends in a day; add it again with --daily, or set daily_raw in config.toml")
	}
	if settings.Roles.Bundle != "" && !settings.Roles.AdmitAnyone() && !agent.Monitor {
		a.Out.Notef("Roles are in force: before it can buy, list %q under a role in [roles.keys].", roles.BearerKey(string(agent.Name)))
	}
	return app.Document(a.Out, struct {
		Name  config.Word `json:"name"`
		Token string      `json:"token"`
	}{agent.Name, token})
}
