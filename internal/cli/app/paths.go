package app

// This file makes a leading ~ the user's folder, as a shell would have. Only what
// is marked as a path is expanded, so other text, such as an id, stays as typed.

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pinbuy/pinbuy/internal/config"
)

// A PathValue is the value of a flag that names a file or a folder.
type PathValue struct{ pflag.Value }

// Set implements pflag.Value.
func (p PathValue) Set(typed string) error {
	path, err := config.Expanded(typed)
	if err != nil {
		return err
	}
	return p.Value.Set(path)
}

// MarkPath makes a declared flag a PathValue.
func MarkPath(flags *pflag.FlagSet, name string) {
	f := flags.Lookup(name)
	f.Value = PathValue{f.Value}
	f.DefValue = strings.Trim(f.DefValue, "[]") // or the help would show an empty list as a default
}

// ExpandPathArgs is the PreRun of a command whose arguments may be paths.
func ExpandPathArgs(_ *cobra.Command, args []string) {
	for i, typed := range args {
		args[i] = config.Path(typed)
	}
}
