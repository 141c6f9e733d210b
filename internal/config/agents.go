package config

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/pinbuy/pinbuy/internal/roles"
	"github.com/pinbuy/pinbuy/internal/text"
)

// An Agent is a trusted caller, known by its key, its token or either. Its
// limits apply beside the operator's; nil means none of its own.
type Agent struct {
	Name      Word    `toml:"name"`
	KeyID     Trimmed `toml:"keyid,omitempty"`
	TokenHash Word    `toml:"token_sha256,omitempty"`
	BudgetRaw *uint64 `toml:"budget_raw,omitempty"`
	DailyRaw  *uint64 `toml:"daily_raw,omitempty"`
	Monitor   bool    `toml:"monitor,omitempty"` // its metrics show every agent's budget
}

// HashToken returns what config.toml keeps of a bearer token. A token is
// random and long, so a salt or a slow hash would add nothing.
func HashToken(token string) Word {
	sum := sha256.Sum256([]byte(token))
	return Word(hex.EncodeToString(sum[:]))
}

// Requester returns what stands for the agent under [roles.keys].
func (a Agent) Requester() (roles.Key, error) {
	if a.KeyID == "" {
		return roles.BearerKey(string(a.Name)), nil
	}
	key, err := roles.ParseKey(string(a.KeyID))
	if err != nil {
		return "", fmt.Errorf("config.toml: the keyid of agent %s: %w", a.Name, err)
	}
	return key, nil
}

func checkAgents(agents []Agent) error {
	names, tokens := map[Word]bool{}, map[Word]bool{}
	for _, agent := range agents {
		name := text.Quote(string(agent.Name))
		hash, hexErr := hex.DecodeString(string(agent.TokenHash))
		switch {
		case agent.Name == "" || agent.KeyID == "" && agent.TokenHash == "":
			return errors.New("each [[agent]] needs a name and a keyid, or the token_sha256 that `buyer agent add` writes")
		case len(agent.Name) > 64 || strings.Trim(string(agent.Name), "abcdefghijklmnopqrstuvwxyz0123456789._-") != "":
			return fmt.Errorf("the agent name %s must be at most 64 letters, digits, dots, hyphens and underscores", name)
		case names[agent.Name]:
			return fmt.Errorf("two agents are named %s, and would share their purchases; rename one", name)
		case agent.TokenHash != "" && (hexErr != nil || len(hash) != sha256.Size):
			return fmt.Errorf("the token_sha256 of agent %s must be a token's hash, 64 hex digits, and never the token", name)
		case agent.TokenHash != "" && tokens[agent.TokenHash]:
			return fmt.Errorf("agent %s shares its token with another, so nobody could tell who asked; give each its own", name)
		}
		names[agent.Name], tokens[agent.TokenHash] = true, true
	}
	return nil
}

// AddAgent appends an agent to a home's config.toml.
func AddAgent(home string, agent Agent) error {
	return editAgents(home, func(document []byte, agents []Agent) ([]Agent, [][]byte, error) {
		if slices.ContainsFunc(agents, func(a Agent) bool { return a.Name == agent.Name }) {
			return nil, nil, fmt.Errorf("an agent is already named %s; to give it a new token, remove it and add it again", agent.Name)
		}
		settings, err := toml.Marshal(agent)
		table := append([]byte("\n[[agent]]\n"), settings...)
		if bytes.Contains(document, []byte("\r\n")) {
			table = bytes.ReplaceAll(table, []byte("\n"), []byte("\r\n"))
		}
		return append(agents, agent), [][]byte{slices.Concat(document, table)}, err
	})
}

// RemoveAgent takes an agent's table out of a home's config.toml.
func RemoveAgent(home string, name Word) error {
	return editAgents(home, func(document []byte, agents []Agent) (rest []Agent, edits [][]byte, _ error) {
		i := slices.IndexFunc(agents, func(a Agent) bool { return a.Name == name })
		if i < 0 {
			return nil, nil, fmt.Errorf("no agent is named %s; `buyer agent list` names them", text.Quote(string(name)))
		}
		// A table ends with its last setting: comments after that are about what follows.
		table := regexp.MustCompile(`(?im)(?:^\r?\n)?^[ \t]*\[\[[ \t"']*agent[ \t"']*\]\].*\n(?:(?:[ \t\r]*(?:#.*)?\n)*[ \t]*[^\s#\[].*\n?)*`)
		for _, at := range table.FindAllIndex(document, -1) {
			edited := slices.Concat(document[:at[0]], document[at[1]:])
			if len(bytes.TrimSpace(edited)) == 0 { // a server would take an empty file for one half saved
				edited = []byte("# No agents.\n")
			}
			edits = append(edits, edited)
		}
		return slices.Delete(agents, i, i+1), edits, nil
	})
}

// editAgents saves the first of the proposed edits that reads back as the wanted agents.
func editAgents(home string, propose func(document []byte, agents []Agent) (want []Agent, edits [][]byte, _ error)) error {
	return editFile(home, "its agents are not each under an [[agent]] heading", func(document []byte, want *file) ([][]byte, error) {
		agents, edits, err := propose(document, want.Agents)
		if err != nil {
			return nil, err
		}
		want.Agents = append([]Agent(nil), agents...)
		return edits, checkAgents(agents)
	})
}
