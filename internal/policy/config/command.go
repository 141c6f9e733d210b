package config

import (
	"cmp"
	"runtime"
	"strings"

	"github.com/pinbuy/pinbuy/pin"
)

// Command writes a buyer command for the user to paste. Its flags bring it to
// this home and to network; a live network is always named.
func (s Settings) Command(network pin.Network, words string) string {
	command := "buyer " + words
	if network != pin.Sandbox || cmp.Or(s.usual, pin.Sandbox) != network {
		command += " --" + string(network)
	}
	if s.flags.Home != "" {
		command += " --home " + ShellWord(s.Home)
	}
	return command
}

// NodeCommand is Command for one that must also reach this run's node. A URL
// with more than a host may hold a secret, so it is only alluded to.
func (s Settings) NodeCommand(network pin.Network, words string) string {
	command := s.Command(network, words)
	switch server := origin(Trimmed(s.RPC)); {
	case s.flags.RPC == "" || network != s.Network:
		return command
	case server == strings.TrimSuffix(s.RPC, "/"):
		return command + " --rpc " + ShellWord(server)
	default:
		return command + " --rpc SAME-URL"
	}
}

// ShellWord quotes a path or an id so that the user's shell reads it back unchanged.
func ShellWord(s string) string {
	special := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("/._:@+=-", r)
	}
	switch {
	case !strings.ContainsFunc(s, special):
		return s
	case runtime.GOOS == "windows":
		return `"` + s + `"`
	default:
		return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	}
}
