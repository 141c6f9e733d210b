package config

import (
	"cmp"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/pinbuy/pinbuy/pin"
)

// Command writes a buyer command for the user to paste. Its flags bring it to
// this home and to network; a live network is always named.
func (s Settings) Command(network pin.Network, words string) string {
	if network != pin.Sandbox || cmp.Or(s.usual, pin.Sandbox) != network {
		words += " --" + string(network)
	}
	return s.HomeCommand(words)
}

// HomeCommand is Command for one that concerns every network.
func (s Settings) HomeCommand(words string) string {
	command := "buyer " + words
	if s.flags.Home != "" {
		command += " --home " + ShellWord(s.Home)
	}
	return command
}

// NodeCommand is Command for one that must also see what this run saw: it
// repeats each flag of this run that the command takes and depends on. A URL
// with more than a host may hold a secret, so it is only alluded to.
func (s Settings) NodeCommand(network pin.Network, words string) string {
	command := s.Command(network, words)
	if network != s.Network {
		return command
	}
	add := func(flag, typed, shown string) {
		if typed != "" && !strings.Contains(words, flag+" ") {
			command += " " + flag + " " + shown
		}
	}
	add("--rpc", s.flags.RPC, urlWord(s.RPC, "SAME-URL"))
	verb, _, _ := strings.Cut(words, " ")
	buys := slices.Contains([]string{"buy", "fetch", "pay"}, verb)
	if buys || verb == "resume" {
		// Without its witness, a purchase that landed could pass for expired.
		add("--witness-rpc", s.flags.WitnessRPC, urlWord(s.WitnessRPC, "SAME-WITNESS-URL"))
	}
	if buys || verb == "doctor" {
		add("--gecko", s.flags.Gecko, urlWord(s.Gecko, "SAME-GECKO-URL"))
	}
	if buys || verb == "doctor" || verb == "resume" { // resume signs the Revoke of a guard that is left over
		add("--signer", s.flags.SignWith, ShellWord(s.flags.SignWith))
		if _, err := os.Stat(s.Keypair); err == nil { // or it may be the secret itself
			add("--keypair", s.flags.Keypair, ShellWord(s.Keypair))
		}
	}
	if verb == "buy" || verb == "doctor" {
		add("--store", s.flags.Store, ShellWord(s.Store))
		if !s.flags.Mint.IsZero() {
			add("--mint", s.Mint.String(), s.Mint.String())
		}
	}
	return command
}

func urlWord(endpoint, allusion string) string {
	if server := origin(endpoint); server == strings.TrimSuffix(endpoint, "/") {
		return ShellWord(server)
	}
	return allusion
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
