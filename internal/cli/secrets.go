package cli

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/pflag"

	"github.com/pinbuy/pinbuy/internal/wallet"
)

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

// withoutSecrets returns a command line's error without any value that may be a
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
