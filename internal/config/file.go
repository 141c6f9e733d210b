package config

import (
	"bytes"
	_ "embed" // for Example
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"
	"github.com/pelletier/go-toml/v2"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// FileName is the configuration file's name in the home folder.
const FileName = "config.toml"

// Example is a config.toml that shows and explains every setting.
//
//go:embed example.toml
var Example string

// MaxFile is the size limit of config.toml, in bytes.
const MaxFile = 1 << 20

const fileVersion = 1 // a file that names none is of this version

// A file is config.toml. Its top-level section applies to every network.
type file struct {
	Version int         `toml:"version"`
	Network pin.Network `toml:"network"`
	section
	KeepBodies
	Sandbox section `toml:"sandbox"`
	Devnet  section `toml:"devnet"`
	Mainnet section `toml:"mainnet"`
	Agents  []Agent `toml:"agent"`
	Roles   Roles   `toml:"roles"`
	Webhook Webhook `toml:"webhook"`

	hasContent bool
}

// A section is one table: the options, and what no flag can set.
type section struct {
	Options
	OwnMint       Address `toml:"own_mint"`
	SignerCommand Words   `toml:"signer_command"`

	BudgetRaw      *uint64           `toml:"budget_raw"`
	DailyRaw       *uint64           `toml:"daily_raw"`
	DailyByMint    map[string]uint64 `toml:"daily_raw_by_mint"`
	MaxLamports    *uint64           `toml:"max_lamports"`
	MaxFeeLamports *uint64           `toml:"max_fee_lamports"`
	Allow          []AllowedSeller   `toml:"allow"`
}

// Trimmed is a value without the spaces around it.
type Trimmed string

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Trimmed) UnmarshalText(b []byte) error {
	*t = Trimmed(bytes.TrimSpace(b))
	return nil
}

// A Word is a value in which neither letter case nor spaces around it count.
type Word string

func word(s string) Word { return Word(strings.ToLower(strings.TrimSpace(s))) }

// An Address is an account's address as people paste it.
type Address solana.PublicKey

// IsZero reports whether no address was given.
func (a Address) IsZero() bool { return a == Address{} }

// Key returns the address as a public key.
func (a Address) Key() solana.PublicKey { return solana.PublicKey(a) }

// UnmarshalText implements encoding.TextUnmarshaler. Its error does not repeat
// the value, which may be a secret key pasted by mistake.
func (a *Address) UnmarshalText(b []byte) error {
	key, err := text.Address(string(bytes.TrimSpace(b)))
	if err != nil || key.IsZero() {
		return text.ErrAddress
	}
	*a = Address(key)
	return nil
}

// readFile reads config.toml; a missing one is empty. Unknown keys are errors,
// because a misspelt limit would otherwise be no limit.
func readFile(path string) (file, error) {
	var f file
	data, err := disk.ReadText(path, MaxFile)
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	} else if err != nil {
		return f, err
	}
	data = asTyped(data)
	err = toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(&f)
	if f.Version > fileVersion {
		return f, mistakeIn(path, " has version %d, and this buyer reads up to %d; upgrade buyer", f.Version, fileVersion)
	}
	if err != nil {
		return f, mistakeIn(path, "%s", explain(err))
	}
	if key := givenTwice(data); key != "" {
		return f, mistakeIn(path, ": %s is set twice, in different letter case; keep one", text.Quote(key))
	}
	f = f.tidy()
	f.hasContent = len(data) > 0
	if err := f.checkPaths(); err != nil {
		return f, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// A FileError is a mistake in config.toml.
type FileError struct {
	path string
	rest error // what follows the file's name in the message
}

func mistakeIn(path, format string, args ...any) error {
	return &FileError{path, fmt.Errorf(format, args...)}
}

func (e *FileError) Error() string { return e.path + e.rest.Error() }
func (e *FileError) Unwrap() error { return e.rest }

// Public returns the message without the folder that holds the file.
func (e *FileError) Public() string { return FileName + e.rest.Error() }

// explain names the line and the key of a decoding error. It never quotes the
// file, which may hold a URL with a secret.
func explain(err error) string {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := unknown.Errors[0]
		line, _ := first.Position()
		return fmt.Sprintf(", line %d: unknown setting %s; `buyer help config` lists the settings", line, text.Quote(strings.Join(first.Key(), ".")))
	}
	cause := text.Line(strings.TrimPrefix(err.Error(), "toml: "))
	bad, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return ": " + cause
	}
	line, _ := bad.Position()
	if strings.HasPrefix(cause, "cannot decode") { // the rest names Go types
		cause = "the value is of the wrong kind"
	}
	return fmt.Sprintf(", line %d: %s; write amounts as whole raw units with no comma, such as 2500000, text in straight quotes, and Windows paths in 'single quotes'", line, cause)
}

func oneOf(name string, value Word, allowed ...Word) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s is %s; choose one of %v", name, text.Quote(string(value)), allowed)
}
