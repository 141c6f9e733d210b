package config

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/pinbuy/pinbuy/pin"
)

// asTyped forgives two things that TOML forbids and that have one meaning: a
// no-break space around "=", pasted from a page, and an amount in quotes.
// It also gives the headings of a list one letter case: the decoder starts the
// list anew at each spelling, and would drop the entries before it.
func asTyped(document []byte) []byte {
	document = regexp.MustCompile(`(?m)^[ \t]*\[\[.*?\]\]`).ReplaceAllFunc(document, bytes.ToLower)
	document = regexp.MustCompile(`(?m)^[ \t\x{a0}]*(\w+)[ \t\x{a0}]*=[ \t\x{a0}]*`).ReplaceAll(document, []byte("$1 = "))
	return regexp.MustCompile(`(?im)^(\w+_(?:raw|lamports|above)|version) = ["'] *(\d+) *["']`).ReplaceAll(document, []byte("$1 = $2"))
}

// tidy removes the letter case and the spaces that do not count. The TOML
// decoder fills string types without calling their UnmarshalText.
func (f file) tidy() file {
	f.Network = pin.Network(word(string(f.Network)))
	f.section, f.Sandbox, f.Devnet, f.Mainnet = f.section.tidy(), f.Sandbox.tidy(), f.Devnet.tidy(), f.Mainnet.tidy()
	for i, agent := range f.Agents {
		f.Agents[i].Name, f.Agents[i].TokenHash = word(string(agent.Name)), word(string(agent.TokenHash))
		trim(&f.Agents[i].KeyID)
	}
	trim(&f.Roles.Bundle, &f.Webhook.URL, &f.Webhook.Secret)
	return f
}

func (s section) tidy() section {
	trim(&s.RPC, &s.WitnessRPC, &s.Gecko, &s.Faucet, &s.Keypair, &s.SignWith, &s.OwnerKeypair)
	s.Store = string(word(s.Store))
	for _, w := range []*Word{&s.PrepareWith, &s.RelayVia, &s.Commitment} {
		*w = word(string(*w))
	}
	for i, allowed := range s.Allow {
		s.Allow[i].Store = word(string(allowed.Store))
	}
	return s
}

func trim[T ~string](values ...*T) {
	for _, value := range values {
		*value = T(strings.TrimSpace(string(*value)))
	}
}

// givenTwice finds a setting that a table has in two spellings. The decoder
// would keep the last, which may be the looser limit.
func givenTwice(document []byte) string {
	var (
		parser unstable.Parser
		table  string
	)
	seen := map[string]bool{}
	for parser.Reset(document); parser.NextExpression(); {
		entry, key := parser.Expression(), ""
		for part := entry.Key(); part.Next(); {
			key += "." + strings.ToLower(string(part.Node().Data))
		}
		switch entry.Kind {
		case unstable.Table:
			table = key
		case unstable.ArrayTable:
			table = key + strconv.Itoa(len(seen)) // each entry is a table of its own
		default:
			if seen[table+key] {
				return key[1:]
			}
			seen[table+key] = true
		}
	}
	return ""
}
