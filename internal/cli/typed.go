package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/wallet"
)

// pathWords are what the help calls a flag's value or an argument that is a
// path. A command gets expandPaths by using one of them.
var pathWords = []string{"file", "folder", "path", "page", "program", "smoke-report"}

func namesPath(help string) bool {
	words := strings.FieldsFunc(strings.ToLower(help), func(r rune) bool { return strings.ContainsRune(" []|.", r) })
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(pathWords, word) })
}

// A pathValue does for a flag what a shell would have done.
type pathValue struct{ pflag.Value }

func (p pathValue) Set(typed string) error {
	path, err := config.Expanded(typed)
	if err != nil {
		return err
	}
	return p.Value.Set(path)
}

// expandPaths makes a leading ~ the user's folder in every path that cmd and
// the commands under it take. Other text, such as an id, stays as typed.
func expandPaths(cmd *cobra.Command) {
	expand := func(f *pflag.Flag) {
		if name, _ := pflag.UnquoteUsage(f); namesPath(name) {
			f.Value, f.DefValue = pathValue{f.Value}, strings.Trim(f.DefValue, "[]")
		}
	}
	cmd.Flags().VisitAll(expand)
	cmd.PersistentFlags().VisitAll(expand)
	if arguments, _, _ := strings.Cut(strings.TrimPrefix(cmd.Use, cmd.Name()), "--"); cmd.RunE != nil && namesPath(arguments) {
		run := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			for i, typed := range args {
				args[i] = config.Path(typed)
			}
			return run(cmd, args)
		}
	}
	for _, sub := range cmd.Commands() {
		expandPaths(sub)
	}
}

// refuseSecrets stops a secret key, wherever it was pasted, before a message,
// the journal or a server can repeat it. The wallet answers for --keypair.
func refuseSecrets(args []string) error {
	for i, arg := range args {
		if forWallet := strings.HasPrefix(arg, "--keypair=") || i > 0 && args[i-1] == "--keypair"; !forWallet && wallet.HoldsKey(arg) {
			return fmt.Errorf("argument %d is a secret key, not an address, so nothing was done; clear your shell's history. "+
				"`buyer wallet import` saves a key from a hidden prompt, and `buyer wallet show` prints its address", i+1)
		}
	}
	return nil
}

// withoutSecrets words a command line's error without any value that may be a
// mistyped key, a key of another kind, or a URL with a token.
func withoutSecrets(err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		name, _ := pflag.UnquoteUsage(invalid.GetFlag())
		if strings.Contains(strings.ToLower(name), "address") || len(invalid.GetValue()) >= 32 {
			err = fmt.Errorf("--%s: %w", invalid.GetFlag().Name, invalid.Unwrap())
		}
	}
	return errors.New(regexp.MustCompile(`[0-9A-Za-z]{64,}`).ReplaceAllString(err.Error(), "…"))
}
