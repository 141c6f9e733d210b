package app

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/buyer"
)

// ErrEmpty stops an unset shell variable from passing for "use the default".
var ErrEmpty = errors.New("it is empty")

// WholeNumber reads decimal digits only: the flag package would take 010 for 8.
func WholeNumber(s string, bits int) (uint64, error) {
	n, err := strconv.ParseUint(strings.TrimSpace(s), 10, bits)
	if err != nil {
		return 0, fmt.Errorf("expected a whole number from 0 to %d", uint64(math.MaxUint64)>>(64-bits))
	}
	return n, nil
}

// SetNumber returns the function of a flag that sets an optional whole number.
func SetNumber(into **uint64) func(string) error {
	return func(s string) error {
		n, err := WholeNumber(s, 64)
		*into = &n
		return err
	}
}

// OneLimit stops a second, different value of a limit's flag from replacing the first.
func OneLimit(set func(string) error) func(string) error {
	var first *string
	return func(s string) error {
		if first != nil && *first != s {
			return errors.New("the limit is given twice; keep one")
		}
		first = &s
		return set(s)
	}
}

// Complete offers a flag's values to the shell.
func Complete(cmd *cobra.Command, flag string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

// OneArg demands exactly one argument, and says which.
func OneArg(what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("expected one argument, %s; got %d", what, len(args))
		}
		return nil
	}
}

// AddTableFlag gives a command --table.
func AddTableFlag(cmd *cobra.Command, table *uint8) {
	cmd.Flags().Func("table", "the table's `number`, 0 to 255", func(s string) error {
		number, err := WholeNumber(s, 8)
		*table = uint8(number)
		return err
	})
}

// AddFullFlag gives a command --full.
func (a *App) AddFullFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.Full, "full", false, "print every step, field and remedy, not just what fits one screen")
}

// CompleteID offers the shell the latest purchases' ids.
func (a *App) CompleteID(*cobra.Command, []string, string) (ids []string, _ cobra.ShellCompDirective) {
	if b, err := a.Open(buyer.Config{}); err == nil {
		recent, _ := b.Log(50)
		for _, o := range recent {
			ids = append(ids, o.Name())
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

// ListCommands answers a command that only groups others.
func (a *App) ListCommands(cmd *cobra.Command, _ []string) error {
	if a.Out.JSON {
		return fmt.Errorf("name a command; `%s --help` lists them", cmd.CommandPath())
	}
	return cmd.Help()
}
