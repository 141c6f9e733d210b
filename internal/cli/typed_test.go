package cli

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pinbuy/pinbuy/internal/cli/app"
)

func init() {
	// newsecret sets $SECRET, $SECRET_LIST and $SECRET_HEX to a new key, and $MISTYPED to most of it.
	scriptCommands["newsecret"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		secret := solana.NewWallet().PrivateKey
		ts.Setenv("SECRET", secret.String())
		ts.Setenv("SECRET_LIST", strings.ReplaceAll(fmt.Sprintf("%d", []byte(secret)), " ", ","))
		ts.Setenv("SECRET_HEX", hex.EncodeToString(secret))
		ts.Setenv("MISTYPED", secret.String()[:80])
	}
}

func TestWhateverTheHelpCallsAPathIsMarkedAsOne(t *testing.T) {
	signs := regexp.MustCompile(`(?i)\b(files?|dir|directory|folder|path|keypair|out|output)\b`)
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			name, _ := pflag.UnquoteUsage(f)
			_, expands := f.Value.(app.PathValue)
			if signs.MatchString(f.Name+" "+name) && f.Value.Type() != "bool" && !expands {
				t.Errorf("%s --%s calls its value %q, and is not marked as a path", cmd.CommandPath(), f.Name, name)
			}
		})
		if arguments, _, _ := strings.Cut(cmd.Use, "--"); signs.MatchString(arguments) && cmd.RunE != nil && cmd.PreRun == nil {
			t.Errorf("%s does not expand its arguments", cmd.CommandPath())
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(rootCommand(&app.App{Out: &app.Printer{}}))
}
