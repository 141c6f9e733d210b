package wallet

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pinbuy/pinbuy/internal/text"
)

// A ScanRule names a way in which a secret shows.
type ScanRule string

// The rules.
const (
	ruleKeyFileName ScanRule = "key-file-name" // a name that key files have
	ruleByteList    ScanRule = "byte-list"     // 64 numbers from 0 to 255
	ruleEncodedKey  ScanRule = "encoded-key"   // a seed and its own public key, in base58, base64 or hex
	rulePEMKey      ScanRule = "pem-key"
	ruleNamedSecret ScanRule = "named-secret" // a value under a name such as private_key
)

// span is the most bytes that one secret and its name may cover.
const span = 4096

type hit struct {
	at   int
	rule ScanRule
}

func keyFileName(name string) bool {
	base := strings.ToLower(path.Base(name))
	return slices.ContainsFunc(
		[]string{"*keypair*.json", "id.json", "devnet-*.json", "mainnet-*.json", "friday-*.json", "*.pem", "*.key"},
		func(pattern string) bool { ok, _ := path.Match(pattern, base); return ok })
}

// search makes one pass over data, and looks closer only where a secret could begin.
func search(data []byte) (hits []hit) {
	for i := 0; i < len(data); {
		rest, size, rule := data[i:min(i+span, len(data))], 1, ScanRule("")
		switch c := data[i]; {
		case alphanumeric(c):
			for i+size < len(data) && alphanumeric(data[i+size]) {
				size++
			}
			word := data[i : i+size]
			if encodedKey(word) || i > 0 && data[i-1] == '\\' && encodedKey(word[1:]) {
				rule = ruleEncodedKey
			} else if size < span && secretWord(word) && namedSecret(rest) {
				rule = ruleNamedSecret
			}
		case c == '=' && i >= base64Digits && base64Key(data[i-base64Digits:i]):
			hits = append(hits, hit{i - base64Digits, ruleEncodedKey})
		case strings.IndexByte(`[{(="'`, c) >= 0:
			// Lookup tables use braces too, and a .env file needs no bracket, so there the halves must match.
			if list, closed := byteList(rest[1:]); len(list) == 64 && (c == '[' && closed || IsSecret(list)) {
				rule = ruleByteList
			}
		case c == '-' && bytes.HasPrefix(rest, []byte("-----BEGIN ")) && pemHeader().Match(rest):
			rule = rulePEMKey
		}
		if rule != "" {
			hits = append(hits, hit{i, rule})
		}
		i += size
	}
	return hits
}

// HoldsKey reports whether s holds a Solana secret key, in any usual spelling.
func HoldsKey(s string) bool {
	return len(s) >= 64 && slices.ContainsFunc(search([]byte(`"`+s)), func(h hit) bool { return h.rule == ruleEncodedKey || h.rule == ruleByteList })
}

func alphanumeric(c byte) bool { return c-'0' < 10 || c|0x20-'a' < 26 }

// encodedKey tells a key from a signature, which is as long, by its halves.
func encodedKey(word []byte) bool {
	switch n := len(word); {
	case n >= 80 && n <= 88:
		raw, err := text.Signature(string(word))
		return err == nil && IsSecret(raw[:])
	case n == 128 || n == 130:
		raw, err := hex.DecodeString(strings.TrimPrefix(string(word), "0x"))
		return err == nil && IsSecret(raw)
	}
	return false
}

// base64Digits is the length of 64 bytes in base64, before the padding.
const base64Digits = 86

func base64Key(digits []byte) bool {
	var raw [64]byte
	n, err := base64.RawStdEncoding.Decode(raw[:], digits)
	return err == nil && IsSecret(raw[:n])
}

// byteList returns the numbers from 0 to 255 with which rest begins, and whether "]" follows them.
func byteList(rest []byte) (list []byte, closed bool) {
	for {
		rest = bytes.TrimLeft(rest, ", \t\r\n")
		size := 0
		for size < len(rest) && alphanumeric(rest[size]) {
			size++
		}
		if size == 0 || rest[0] > '9' {
			return list, bytes.HasPrefix(rest, []byte("]"))
		}
		n, err := strconv.ParseUint(string(rest[:size]), 0, 8)
		if err != nil {
			return list, false
		}
		list, rest = append(list, byte(n)), rest[size:]
	}
}

// secretWord spares the regular expression nearly every word.
func secretWord(word []byte) bool {
	for i := range len(word) - 3 {
		switch string([]byte{word[i] | 0x20, word[i+1] | 0x20, word[i+2] | 0x20, word[i+3] | 0x20}) {
		case "priv", "secr", "seed", "mnem":
			return true
		}
	}
	return false
}

const secretName = `(?i:priv(?:ate)?[_ -]?key|secret[_ -]?key|seed[_ -]?phrase|mnemonic)`

var (
	pemHeader  = pattern(`^-----BEGIN [A-Z0-9 ]*PRIVATE KEY`)
	assignment = pattern(`^[[:alnum:]]*?` + secretName + `(\w*)["']?\]?(?:: *(?:str|string))?([ \t]*(?::=|[:=])[ \t]*)(["'\x60]?)([^"'\x60\r\n]*)`)
	pointer    = pattern(`(?i)path|file|env|url|name`)
	phrase     = pattern(`^\pL+(?: +\pL+){11,23}\s*(?:#|$)`)
	token      = pattern(`^[\w+/=-]{16,}\s*(?:#|$)`)
	// A variable, a path or a blank to fill in stands for a secret without being one.
	standIn = pattern(`^[$<{%~.]|^/\w+/|\s|(?i:\byour|example)|` + secretName)
)

func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

func namedSecret(rest []byte) bool {
	m := assignment().FindSubmatch(rest[:min(len(rest), 512)])
	if m == nil || pointer().Match(m[1]) {
		return false
	}
	operator, quoted, value := string(m[2]), len(m[3]) > 0, m[4]
	if phrase().Match(value) {
		return true
	}
	if !quoted {
		// In code a bare value is a variable. In a .env file, or with a digit, it is the secret.
		value = bytes.TrimRight(token().Find(value), " \t#")
		if operator != "=" && !bytes.ContainsAny(value, "0123456789") {
			return false
		}
	}
	return len(value) >= 16 && !standIn().Match(value)
}
