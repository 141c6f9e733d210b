package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/pinbuy/pinbuy/internal/wallet"
)

// Words are a program and its arguments: a list, or one string with no quoting.
type Words []string

// UnmarshalText implements encoding.TextUnmarshaler.
func (w *Words) UnmarshalText(line []byte) error {
	if strings.ContainsAny(string(line), "\"'|&;<>$`") {
		return errors.New(`no shell runs signer_command; write a list, such as ['sh', '-c', '…']`)
	}
	*w = append(Words{}, strings.FieldsFunc(string(line), func(r rune) bool { return r == ' ' })...)
	return nil
}

// external returns what holds the buyer's key, or nil if a key file does. A
// signer outranks any key file but the flag's: set-up saves a keypair, and
// whoever names a signer after that must not go on paying from the file.
func (s section) external(flags Options, home string) (wallet.External, error) {
	switch {
	case flags.Keypair != "" && flags.SignWith != "":
		return nil, errors.New("pass only one of --keypair and --signer")
	case s.SignWith != "" && s.SignerCommand != nil:
		return nil, errors.New("one table sets both signer and signer_command; keep one")
	case flags.Keypair != "":
		return nil, nil
	case s.SignerCommand != nil:
		return s.SignerCommand.command(home)
	case s.SignWith == "":
		return nil, nil
	}
	kind, typed, named := strings.Cut(s.SignWith, ":")
	if word(kind) != "ssh-agent" {
		return nil, errors.New("a signer is ssh-agent or ssh-agent:ADDRESS; for a program of your own, set signer_command in config.toml")
	}
	var address Address
	if err := address.UnmarshalText([]byte(typed)); named && err != nil {
		return nil, fmt.Errorf("what follows ssh-agent: is %w", err)
	}
	return wallet.SSHAgent{Socket: Path(env("SSH_AUTH_SOCK")), Address: address.Key()}, nil
}

// command finds a bare name on the PATH, and any other from the home folder,
// where the program also runs. The working folder never decides who signs.
func (w Words) command(home string) (wallet.External, error) {
	if len(w) == 0 || w[0] == "" {
		return nil, errors.New("signer_command names no program")
	}
	if strings.ContainsFunc(w[0], unicode.IsControl) {
		return nil, errBackslash
	}
	words := slices.Clone(w)
	for i := range words {
		words[i] = Path(words[i])
	}
	if strings.ContainsAny(words[0], "/"+string(os.PathSeparator)) && !filepath.IsAbs(words[0]) {
		words[0] = filepath.Join(home, words[0])
	}
	return wallet.Command{Words: words, Dir: home}, nil
}
