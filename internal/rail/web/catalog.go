package web

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/remote"
	"github.com/pinbuy/pinbuy/internal/text"
)

// DefaultCatalog is the catalogue of pay.sh, which the Solana Foundation keeps.
const DefaultCatalog = "https://catalog.pay.sh/v1/skills.json"

const (
	catalogLifetime = 24 * time.Hour
	catalogTimeout  = 20 * time.Second
	maxCatalog      = 8 << 20 // bytes
	maxListings     = 20_000
	catalogFormat   = 1 // of the copy on disk
)

// A Catalog is a published list of services that take payment. All that it says
// is a stranger's text: nothing in it is ever paid, allowed or requested.
type Catalog struct {
	URL  string
	Home string // a copy is kept there for a day
}

// A catalogCopy is a catalogue as it was once read.
type catalogCopy struct {
	Version int       `json:"version"`
	ReadAt  time.Time `json:"read_at"`
	// Providers are read one by one, so that a malformed entry spoils no other.
	Providers []json.RawMessage `json:"providers"`
}

// load returns the copy on disk if it is fresh, and otherwise reads the catalogue.
// If that fails, an older copy serves, with a warning.
func (c Catalog) load(ctx context.Context) (_ catalogCopy, warning string, _ error) {
	address, err := url.Parse(strings.TrimSpace(c.URL))
	if err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http" {
		return catalogCopy{}, "", errors.New("the catalogue's address must look like https://host/path")
	}
	// The address may hold a key, so the copy is named by its hash.
	name := sha256.Sum256([]byte(address.String()))
	path := filepath.Join(c.Home, "catalog", fmt.Sprintf("%x.json", name[:16]))
	kept, isKept := readCatalogCopy(path)
	if age := time.Since(kept.ReadAt); isKept && age >= 0 && age < catalogLifetime {
		return kept, "", nil
	}

	remote.Note(ctx, "reading the catalogue at "+text.Origin(address))
	fresh, err := downloadCatalog(ctx, address)
	if err != nil {
		err = fmt.Errorf("the catalogue at %s %w", text.Origin(address), err)
		if !isKept {
			return catalogCopy{}, "", UnreadableCatalogError{err}
		}
		return kept, fmt.Sprintf("%v, so these listings are from %s", err, kept.ReadAt.Format(time.DateOnly)), nil
	}
	document, err := json.Marshal(fresh)
	if err == nil {
		err = disk.Write(path, document, 0o600)
	}
	if err != nil {
		warning = "no copy of the catalogue could be saved, so the next search will read it again"
	}
	return fresh, warning, nil
}

// An UnreadableCatalogError says why there is no catalogue to search.
type UnreadableCatalogError struct{ cause error }

func (e UnreadableCatalogError) Error() string {
	return e.cause.Error() + ", and no earlier copy is kept"
}

// readCatalogCopy treats a damaged copy as none: it can always be read again.
func readCatalogCopy(path string) (kept catalogCopy, ok bool) {
	document, err := disk.Read(path, 8*maxCatalog) // JSON may write a byte as six
	ok = err == nil && json.Unmarshal(document, &kept) == nil && kept.Version == catalogFormat
	return kept, ok
}

// downloadCatalog follows no redirect. Its errors complete "the catalogue …".
func downloadCatalog(ctx context.Context, address *url.URL) (catalogCopy, error) {
	ctx, cancel := context.WithTimeout(ctx, catalogTimeout)
	defer cancel()
	secrets := remote.SecretsOf(&url.URL{User: address.User, RawQuery: address.RawQuery}, remote.Short)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return catalogCopy{}, errors.New("cannot be requested")
	}
	request.Header.Set("User-Agent", userAgent())
	if password, _ := address.User.Password(); address.User != nil {
		request.SetBasicAuth(address.User.Username(), password)
	}
	response, err := sharedTransport().RoundTrip(request)
	if err != nil {
		return catalogCopy{}, errors.New("did not answer (" + secrets.Clean(err.Error()) + ")")
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return catalogCopy{}, errors.New("answered " + statusText(response.StatusCode))
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxCatalog+1))
	if err != nil {
		return catalogCopy{}, errors.New("did not finish its answer (" + secrets.Clean(err.Error()) + ")")
	}
	if len(body) > maxCatalog {
		return catalogCopy{}, fmt.Errorf("is larger than the limit of %d MiB", maxCatalog>>20)
	}
	var published struct {
		Providers []json.RawMessage `json:"providers"`
	}
	body, _ = text.Decode(body) // what cannot be decoded is no JSON either
	if json.Unmarshal(body, &published) != nil || published.Providers == nil {
		return catalogCopy{}, errors.New(`is not JSON with a list of "providers"`)
	}
	if len(published.Providers) > maxListings {
		return catalogCopy{}, fmt.Errorf("has more than the limit of %d listings", maxListings)
	}
	return catalogCopy{catalogFormat, time.Now().UTC(), published.Providers}, nil
}
