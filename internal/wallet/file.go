package wallet

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// MaxFile is the size limit of a key file, in bytes.
const MaxFile = 16 << 10

// Load reads a Solana CLI key file. Every failure is a *pin.Refusal on key,
// and a missing file also matches fs.ErrNotExist.
func Load(path string) (Key, error) {
	saved, err := ReadSecret(path)
	if err != nil {
		return Key{}, err
	}
	secret, err := parseList(saved)
	if err != nil {
		return Key{}, refuse("a Solana CLI key file", fmt.Sprintf("%v in %s", err, path),
			"Restore the file from a backup. For a base58 secret, run `buyer wallet import --keypair NEWFILE`.")
	}
	return FromPrivate(secret), nil
}

// ReadSecret returns the text of any kind of key file that is kept safely.
func ReadSecret(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil && pasted(path):
		return nil, refusePasted()
	case errors.Is(err, fs.ErrNotExist):
		return nil, missing{refuse("a key file", "nothing at "+path,
			"Check the path, or make a key with `buyer wallet new --keypair FILE`.")}
	case err != nil:
		return nil, refusePath("a readable key file", err.Error(), "Check the path and its permissions.")
	case !info.Mode().IsRegular():
		// Reading a pipe could wait for ever.
		return nil, refusePath("a regular file", "something else at "+path, "Name the key file itself.")
	case !keptPrivate(path, info):
		return nil, refuse("a key file that only you can read", fmt.Sprintf("mode %04o on %s", info.Mode().Perm(), path),
			fmt.Sprintf("Run `chmod 600 '%s'`.", strings.ReplaceAll(path, "'", `'\''`)))
	}
	saved, err := disk.ReadText(path, MaxFile)
	if err != nil {
		return nil, refusePath("a readable key file", err.Error(), "Check the path and its permissions.")
	}
	return saved, outsideGit(path)
}

// pasted reports whether a path looks like a secret given in its place, as in
// GECKO_DEVNET_KEYPAIR=[12,34,...]. Errors repeat paths, and reach the evidence folder.
func pasted(path string) bool {
	name := filepath.Base(path)
	return len(name) >= 64 && filepath.Ext(name) == ""
}

func refusePasted() error {
	return refuse("the path of a key file", "what looks like the secret itself",
		"Save it with `buyer wallet import --keypair FILE`, name that file instead, and clear your shell's history.")
}

// Create writes a new random key to path, which must not exist.
func Create(path string) (Key, error) {
	secret, err := solana.NewRandomPrivateKey()
	if err != nil {
		return Key{}, err
	}
	return save(path, secret)
}

// Import writes a secret to path, which must not exist. The secret is in
// base58, as wallets export it, or the list of a key file.
func Import(path string, typed []byte) (Key, error) {
	typed = bytes.Trim(typed, " \t\r\n\u00a0\"'")
	parse := parseBase58
	if bytes.HasPrefix(typed, []byte("[")) {
		parse = parseList
	}
	secret, err := parse(typed)
	if err != nil {
		return Key{}, refuse("a 64-byte secret key", err.Error(),
			"Paste the private key that your wallet exports, not its address or its seed phrase.")
	}
	return save(path, secret)
}

// save gives the key its name only once it is whole and durable. A link, unlike
// a rename, fails when the name is taken, so no funded key is ever replaced.
func save(path string, secret solana.PrivateKey) (Key, error) {
	if pasted(path) {
		return Key{}, refusePasted()
	}
	if err := outsideGit(path); err != nil {
		return Key{}, err
	}
	numbers := make([]int, len(secret))
	for i, b := range secret {
		numbers[i] = int(b)
	}
	list, err := json.Marshal(numbers)
	if err != nil {
		return Key{}, err
	}
	key := FromPrivate(secret)
	draft := fmt.Sprintf("%s.%d.tmp", path, os.Getpid())
	if err := disk.Write(draft, list, 0o600); err != nil {
		return Key{}, err
	}
	err = errors.Join(os.Link(draft, path), os.Remove(draft))
	if errors.Is(err, fs.ErrExist) {
		return Key{}, refuse("a free name for the key file", "a file at "+path,
			"A key is never overwritten. Name another file with --keypair, or move this one away.")
	}
	if err != nil {
		return Key{}, err
	}
	return key, disk.SyncDir(filepath.Dir(path))
}

// The parsers drop the libraries' errors, which quote their input.

func parseList(saved []byte) (solana.PrivateKey, error) {
	var secret []byte
	if !bytes.HasPrefix(bytes.TrimSpace(saved), []byte("[")) || json.Unmarshal(saved, &secret) != nil {
		return nil, errors.New("no JSON list of numbers from 0 to 255")
	}
	return whole(secret)
}

func parseBase58(typed []byte) (solana.PrivateKey, error) {
	if _, err := text.Address(string(typed)); err == nil {
		return nil, errors.New("32 bytes, as in an address")
	}
	secret, err := text.Signature(string(typed))
	if err != nil {
		return nil, errors.New("text that is not 64 bytes in base58")
	}
	return whole(secret[:])
}

func whole(secret []byte) (solana.PrivateKey, error) {
	if len(secret) != ed25519.PrivateKeySize {
		return nil, fmt.Errorf("%d bytes instead of %d", len(secret), ed25519.PrivateKeySize)
	}
	// Money sent to a wrong public half is lost, and signing under one can leak the seed.
	if !IsSecret(secret) {
		return nil, errors.New("a public half that does not belong to the secret half")
	}
	return secret, nil
}

// IsSecret reports whether b is a seed followed by its own public key.
func IsSecret(b []byte) bool { return solana.PrivateKey(b).IsValid() }

// outsideGit refuses a place from which one `git add` would publish the key.
// The path need not exist yet.
func outsideGit(path string) error {
	dir, err := filepath.EvalSymlinks(path)
	for near := path; errors.Is(err, fs.ErrNotExist) && near != filepath.Dir(near); {
		near = filepath.Dir(near)
		dir, err = filepath.EvalSymlinks(near)
	}
	if err != nil {
		return refusePath("a usable path for the key file", err.Error(), "Check the path and its permissions.")
	}
	if git := gitDir(dir); git != "" {
		return refusePath("a key outside any git work tree", fmt.Sprintf("%s, under %s", path, git),
			"Keep keys outside the repository: move this one and name it with --keypair FILE, or use another --home FOLDER.")
	}
	return nil
}

// gitDir returns the nearest .git in or above dir, or "". It does not run git.
// Climbing by ".." finds the true parents of a working folder entered by a link.
func gitDir(dir string) string {
	for below := fs.FileInfo(nil); ; dir = filepath.Join(dir, "..") {
		here, err := os.Stat(dir)
		if err != nil || os.SameFile(here, below) {
			return ""
		}
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return filepath.Join(dir, ".git")
		}
		below = here
	}
}

func refuse(asked, found, remedy string) *pin.Refusal {
	return &pin.Refusal{Field: pin.FieldKey, Asked: pin.Text(asked), Found: pin.Text(found), Where: pin.InSigner, Remedy: remedy}
}

// missing is the refusal of a file that does not exist.
type missing struct{ *pin.Refusal }

func (m missing) Unwrap() []error { return []error{m.Refusal, fs.ErrNotExist} }

// ErrUnusablePath is matched by the refusal of a key file for where it is, and not for what it holds.
var ErrUnusablePath = errors.New("no key can be used at this path")

// unusablePath is such a refusal.
type unusablePath struct{ *pin.Refusal }

func (u unusablePath) Unwrap() []error { return []error{u.Refusal, ErrUnusablePath} }

func refusePath(asked, found, remedy string) error { return unusablePath{refuse(asked, found, remedy)} }
