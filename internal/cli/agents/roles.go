package agents

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/roles"
	"github.com/pinbuy/pinbuy/internal/text"
)

func rolesCommand(a group) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "roles",
		Short: "Check role contracts: who may ask, review and approve",
		Long: `Check documents in the Agent Role Contracts (ARC) 1.0.0 format, offline.

A check exits 0 if the documents are valid, 1 if they are not, and 2 if an option
or a file cannot be used. It reads declarations and authenticates nobody.`,
		Example: `  buyer roles demo
  buyer roles init roles.json
  buyer roles validate --bundle roles.json --format text`,
		Args: cobra.ArbitraryArgs,
		// An unknown verb is the error to name, not the options that follow it.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && args[0] == "help" || len(args) == 0 && os.Args[len(os.Args)-1] == cmd.Name() {
				return cmd.Help()
			}
			if len(args) == 0 {
				return a.rolesUsage(cmd, errors.New("name a verb, such as validate"))
			}
			return a.rolesUsage(cmd, fmt.Errorf("unknown verb %s", text.Quote(args[0])))
		},
	}
	for _, verb := range roles.Verbs() {
		cmd.AddCommand(rolesVerbCommand(a, verb))
	}
	cmd.AddCommand(rolesInitCommand(a), rolesDemoCommand(a))
	return cmd
}

func rolesVerbCommand(a group, verb roles.Verb) *cobra.Command {
	options := map[string]string{}
	cmd := &cobra.Command{Use: verb.Name, Short: verb.Summary, Example: "  buyer roles " + verb.Name}
	option := func(name, usage string) {
		cmd.Flags().Func(name, usage, func(value string) error {
			// Letting the last one win would pass a file that was never checked.
			if _, repeated := options[name]; repeated || value == "" {
				return errors.New("give it once, with a value")
			}
			options[name] = value
			return nil
		})
	}
	for _, label := range verb.Needs {
		option(string(label), fmt.Sprintf("JSON `file` of the %s (required)", label))
		app.MarkPath(cmd.Flags(), string(label))
		cmd.Example += fmt.Sprintf(" --%s %[1]s.json", label)
	}
	option("format", "`form` of the report: json (default) or text")
	cmd.SetFlagErrorFunc(a.rolesUsage)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		format := cmp.Or(options["format"], "json")
		if len(args) > 0 {
			return a.rolesUsage(cmd, fmt.Errorf("unexpected argument %s", text.Quote(args[0])))
		}
		if format != "json" && format != "text" {
			return a.rolesUsage(cmd, fmt.Errorf("--format is json or text, not %s", text.Quote(format)))
		}
		in, err := readRoleInputs(verb, options)
		if err != nil {
			return a.rolesUsage(cmd, err)
		}
		return a.printRolesReport(verb.Run(in), format)
	}
	return cmd
}

func readRoleInputs(verb roles.Verb, paths map[string]string) (roles.Inputs, error) {
	in := roles.Inputs{}
	for _, label := range verb.Needs {
		path, given := paths[string(label)]
		if !given {
			return nil, fmt.Errorf("--%s FILE is required", label)
		}
		data, err := roles.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("--%s: %w", label, err)
		}
		in[label] = data
	}
	return in, nil
}

func (a group) printRolesReport(report roles.Report, format string) error {
	report.Version = a.Version
	a.Out.JSON = a.Out.JSON || format == "json"
	if !a.Out.JSON {
		fmt.Fprint(a.Out.Out, report)
	}
	if err := app.Document(a.Out, report); err != nil || report.Valid() {
		return err
	}
	return app.ExitNo
}

// rolesUsage reports a bad option or file as ARC does: as JSON on standard error.
func (a group) rolesUsage(cmd *cobra.Command, cause error) error {
	doc := struct {
		Valid      bool   `json:"valid"`
		Authorized bool   `json:"execution_authorized"`
		Error      string `json:"error"`
		Message    string `json:"message"`
	}{Error: "CLI_ERROR", Message: fmt.Sprintf("%v; see `%s --help`", cause, cmd.CommandPath())}
	_ = app.Document(&app.Printer{Out: a.Out.Err, JSON: true}, doc)
	// Parsing may have stopped before it reached --json.
	a.Out.JSON = a.Out.JSON || slices.Contains(os.Args, "--json")
	_ = app.Document(a.Out, doc)
	return app.ExitUsage
}
