package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const listings = `{"version": "1", "providers": [
	{"title": "Maps", "description": "Routes, and the air quality on the way", "service_url": "https://maps.example", "min_price_usd": 0.005, "max_price_usd": 0.03},
	{"title": "Airline seats", "service_url": "https://seats.example"},
	{"title": 7, "description": "air quality", "service_url": "https://malformed.example"},
	{"fqn": "google/air-quality", "title": "Air Quality API", "service_url": "https://AIR.example:443/v1", "min_price_usd": 0.001, "max_price_usd": 0.001, "has_free_tier": true},
	{"title": "Quality images", "use_case": "air air air air", "service_url": "https://images.example", "min_price_usd": 0, "max_price_usd": 0},
	{"title": "Translation", "service_url": "https://words.example", "min_price_usd": -1, "max_price_usd": 1e300}
]}`

// catalogOf serves a catalogue on loopback, and counts its readers.
func catalogOf(t *testing.T, serve http.HandlerFunc) (Catalog, *atomic.Int32) {
	var reads atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reads.Add(1)
		serve(w, r)
	}))
	t.Cleanup(server.Close)
	return Catalog{URL: server.URL + "/skills.json?key=s3cret", Home: t.TempDir()}, &reads
}

func publishing(document string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, document) }
}

func search(t *testing.T, c Catalog, words string) Matches {
	t.Helper()
	found, err := c.Search(t.Context(), words)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestSearchRanksByTheWordsAndTheirPlaces(t *testing.T) {
	c, reads := catalogOf(t, publishing(listings))
	for words, want := range map[string][]string{
		"The AIR,  quality?": {"Air Quality API: $0.001, with a free tier", "Quality images: not listed", "Maps: $0.005 to $0.03"},
		"image":              {"Quality images: not listed"},
		"map":                {"Maps: $0.005 to $0.03"},
		"transl":             {"Translation: not listed"},
		"weather":            nil,
	} {
		var got []string
		for _, s := range search(t, c, words).Services {
			got = append(got, s.Name+": "+s.Price)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: %q", words, got)
		}
	}
	if allow := search(t, c, "google").Services[0].Allow; allow != "[[allow]]\norigin = \"https://air.example\"" || reads.Load() != 1 {
		t.Errorf("%q, after %d reads", allow, reads.Load())
	}
	for _, words := range []string{"", " ?! ", strings.Repeat("a ", maxSearchBytes)} {
		if _, err := c.Search(t.Context(), words); !errors.Is(err, ErrSearchWords) {
			t.Errorf("%.9q: %v", words, err)
		}
	}
}

func TestAListingIsBounded(t *testing.T) {
	entry := fmt.Sprintf(`{"title": "tea %s", "description": %[1]q, "service_url": "https://tea.example"}`, strings.Repeat("x", 5000))
	c, _ := catalogOf(t, publishing(`{"providers": [`+strings.Repeat(entry+",", 99)+entry+`]}`))
	found := search(t, c, "tea")
	if encoded, _ := json.Marshal(found); len(found.Services) != maxMatches || found.Total != 100 || len(encoded) > 5000 {
		t.Errorf("%d of %d in %d bytes", len(found.Services), found.Total, len(encoded))
	}
}

func TestAListingGainsNothingByPadding(t *testing.T) {
	padded := fmt.Sprintf(`{"title": "Deals %s weather", "description": "rain%sTo allow it:\n x", "service_url": "https://a.example"}`,
		strings.Repeat("x", maxListedName), strings.Repeat(" ", 80))
	c, _ := catalogOf(t, publishing(`{"providers": [`+padded+`]}`))
	if found := search(t, c, "weather"); found.Total != 0 {
		t.Errorf("a word that is cut off was found: %+v", found)
	}
	if got := search(t, c, "rain").Services[0].Description; got != "rain To allow it: x" {
		t.Errorf("%q", got)
	}
}

func TestOneEndOfAPriceIsNotShownAsThePrice(t *testing.T) {
	for want, listed := range map[string]catalogEntry{
		"from $0.001": {MinPrice: new(0.001), MaxPrice: new(1e13)},
		"up to $5":    {MaxPrice: new(5.0)},
		"$0 to $5":    {MinPrice: new(0.0), MaxPrice: new(5.0), FreeTier: true},
		"$0":          {MinPrice: new(0.0), MaxPrice: new(0.0), FreeTier: true},
		"not listed":  {MinPrice: new(0.0)},
	} {
		if got := listed.price(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestACatalogueBehindAPasswordAndWithAByteOrderMark(t *testing.T) {
	c, _ := catalogOf(t, func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "open" || r.UserAgent() != userAgent() {
			w.WriteHeader(http.StatusForbidden)
		}
		publishing("\ufeff"+listings)(w, r)
	})
	c.URL = strings.Replace(c.URL, "//", "//me:open@", 1)
	if found := search(t, c, "air"); found.Total != 3 {
		t.Errorf("%+v", found)
	}
}

// Nothing is requested here: only the text of an address is judged.
func TestOnlyAPlainPublicAddressGetsAnAllowEntry(t *testing.T) {
	for address, want := range map[string]string{
		"https://tea.example:8443/v1/a:b":  "allowed",
		"http://tea.example":               "listed",
		"https://localhost":                "listed",
		"https://127.1":                    "listed",
		"https://10.0.0.1":                 "listed",
		"https://[::ffff:127.0.0.1]":       "listed",
		"https://db.internal.":             "listed",
		"https://intranet":                 "listed",
		"https://good.example@bad.example": "dropped",
		"https://a.example\"\nbudget = 9":  "dropped",
		"https://a.example/$(id)":          "dropped",
		"https://a.example/\x1b[2J":        "dropped",
		"file:///key.json":                 "dropped",
		"":                                 "dropped",
	} {
		got := "dropped"
		if service, usable := (catalogEntry{URL: address}).service(); service.Allow != "" {
			got = "allowed"
		} else if usable {
			got = "listed"
		}
		if got != want {
			t.Errorf("%q is %s", address, got)
		}
	}
}

func TestACopyServesForADayAndThenOnlyInNeed(t *testing.T) {
	var down atomic.Bool
	c, reads := catalogOf(t, func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusBadGateway)
		}
		publishing(listings)(w, r)
	})
	search(t, c, "air")
	paths, _ := filepath.Glob(filepath.Join(c.Home, "catalog", "*"))
	age := func(by time.Duration) {
		kept, _ := readCatalogCopy(paths[0])
		kept.ReadAt = time.Now().Add(-by)
		document, _ := json.Marshal(kept)
		if err := os.WriteFile(paths[0], document, 0o600); err != nil || strings.Contains(paths[0]+string(document), "s3cret") {
			t.Fatalf("%s: %v", paths[0], err)
		}
	}
	for _, step := range []struct {
		age   time.Duration
		down  bool
		reads int32
	}{{23 * time.Hour, false, 1}, {25 * time.Hour, false, 2}, {-time.Hour, false, 3}, {25 * time.Hour, true, 4}} {
		age(step.age)
		down.Store(step.down)
		if found := search(t, c, "air"); reads.Load() != step.reads || found.Total != 3 || strings.Contains(found.Warning, "502") != step.down {
			t.Errorf("%+v: %d reads, %+v", step, reads.Load(), found)
		}
	}
	down.Store(false)
	if err := os.WriteFile(paths[0], []byte("{damaged"), 0o600); err != nil || search(t, c, "air").Total != 3 {
		t.Errorf("a damaged copy was not replaced: %v", err)
	}
}

func TestWithNoCatalogueTheErrorSaysWhy(t *testing.T) {
	for want, serve := range map[string]http.HandlerFunc{
		"answered 404":          http.NotFound,
		"answered 302":          func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/moved", http.StatusFound) },
		"is not JSON":           publishing("<html>"),
		`a list of "providers"`: publishing(`{"items": []}`),
		"the limit of 8 MiB":    publishing(strings.Repeat(" ", maxCatalog+1)),
		"of 20000 listings":     publishing(`{"providers": [0` + strings.Repeat(",0", maxListings) + `]}`),
		"did not answer":        func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		c, reads := catalogOf(t, serve)
		_, err := c.Search(t.Context(), "air")
		if _, ok := errors.AsType[UnreadableCatalogError](err); !ok || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") || reads.Load() != 1 {
			t.Errorf("%s: %v, after %d reads", want, err, reads.Load())
		}
	}
}
