package config

import (
	"encoding/base64"
	"errors"
	"net/url"
	"strings"
)

// A Webhook is where the servers announce what happens. The zero value is none.
type Webhook struct {
	URL    Trimmed `toml:"url"`
	Secret Trimmed `toml:"secret"`
}

// Key returns the bytes that sign a message: as Standard Webhooks has it, the
// base64 after whsec_, and otherwise the secret itself. It is nil if that
// base64 is not valid.
func (w Webhook) Key() []byte {
	encoded, prefixed := strings.CutPrefix(string(w.Secret), "whsec_")
	if !prefixed {
		return []byte(w.Secret)
	}
	key, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return nil
	}
	return key
}

// check never repeats a value, since both can be secrets.
func (w Webhook) check() error {
	const shortestKey = 16
	switch u, err := url.Parse(string(w.URL)); {
	case w == Webhook{}:
		return nil
	case err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "":
		return errors.New("[webhook] needs a url that starts with https:// or http://")
	case len(w.Key()) < shortestKey:
		return errors.New("[webhook] needs a secret of at least 16 bytes; write whsec_ and then what `openssl rand -base64 24` prints")
	}
	return nil
}
