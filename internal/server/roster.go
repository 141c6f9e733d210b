package server

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/httpsig"
	"github.com/pinbuy/pinbuy/internal/policy"
)

// A roster is whom one version of config.toml trusts.
type roster struct {
	settings config.Settings
	keys     map[httpsig.KeyID]string // to the agent's name; "" for a key that only votes
	tokens   map[config.Word]string   // from the token's hash to the agent's name
	verifier *httpsig.Verifier
}

// rosters follows config.toml. It compares the file's bytes at every request,
// because an edit can leave its size and time as they were.
type rosters struct {
	first     config.Settings
	verifying httpsig.Options
	address   string // the listener's, if it cannot stand in for an origin
	eager     bool   // open the nonces before any key is trusted

	mu    sync.Mutex
	saved []byte // the file from which last was made
	last  *roster
}

// current returns the roster of config.toml as it now stands. If the file is
// broken, it returns the last good roster beside the cause, so that the agents
// can be told why they cannot buy.
func (s *rosters) current() (*roster, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.file()
	if len(before) > 0 && bytes.Equal(before, s.saved) {
		return s.last, nil
	}
	next, err := s.load()
	if err != nil {
		return s.last, err
	}
	s.last, s.saved = next, nil
	if bytes.Equal(before, s.file()) { // or it changed meanwhile
		s.saved = before
	}
	return next, nil
}

// file returns nil if the file cannot be read, which load then judges.
func (s *rosters) file() []byte {
	saved, _ := disk.Read(filepath.Join(s.first.Home, config.FileName), config.MaxFile)
	return saved
}

func (s *rosters) load() (*roster, error) {
	settings, err := s.first.Reload()
	if err != nil {
		return nil, err
	}
	r := &roster{settings: settings, keys: map[httpsig.KeyID]string{}, tokens: map[config.Word]string{}}
	if err := r.enrol(); err != nil {
		return nil, err
	}
	if len(r.keys) > 0 && s.address != "" {
		return nil, fmt.Errorf("signatures are checked against the URL that agents use, which %s does not tell; give it as --origin", s.address)
	}
	// A new nonce file turns away signatures older than itself, so a server that
	// buys has one ready for the first key. Another's disk may be read-only.
	if s.verifying.Nonces == nil && (len(r.keys) > 0 || s.eager) {
		nonces, err := httpsig.OpenNonces(filepath.Join(settings.Home, "nonces.db"), time.Now().Unix())
		if err != nil {
			return nil, err
		}
		s.verifying.Nonces = nonces
	}
	s.verifying.Trusted = slices.Collect(maps.Keys(r.keys))
	r.verifier, err = httpsig.NewVerifier(s.verifying)
	return r, err
}

// enrol trusts the agents, and the voters, who need not be agents.
func (r *roster) enrol() error {
	voters, err := policy.NewDesk(r.settings).Callers()
	if err != nil {
		return err
	}
	for _, key := range voters {
		r.keys[key] = ""
	}
	for _, agent := range r.settings.Agents {
		if agent.TokenHash != "" {
			r.tokens[agent.TokenHash] = string(agent.Name)
		}
		if agent.KeyID == "" {
			continue
		}
		key, err := httpsig.ParseKeyID(string(agent.KeyID))
		if err != nil {
			return fmt.Errorf("config.toml: the keyid of agent %s: %w", agent.Name, err)
		}
		if other := r.keys[key]; other != "" {
			return fmt.Errorf("config.toml: agents %s and %s share a key, so nobody could tell who asked; give each its own", other, agent.Name)
		}
		r.keys[key] = string(agent.Name)
	}
	return nil
}
