package cli

import (
	"bytes"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pinbuy/pinbuy/internal/fault"
)

func init() {
	scriptCommands["faultyseller"] = faultySeller
	// holds FOLDER TEXT demands that some file under the folder holds the text.
	scriptCommands["holds"] = func(ts *testscript.TestScript, neg bool, args []string) {
		var holders []string
		ts.Check(filepath.WalkDir(ts.MkAbs(args[0]), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			content, err := os.ReadFile(path)
			if bytes.Contains(content, []byte(args[1])) {
				holders = append(holders, path)
			}
			return err
		}))
		if (holders != nil) == neg {
			ts.Fatalf("%q is in %q", args[1], holders)
		}
	}
	// replace FILE OLD NEW edits a file in place.
	scriptCommands["replace"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(os.WriteFile(ts.MkAbs(args[0]), bytes.ReplaceAll([]byte(ts.ReadFile(args[0])), []byte(args[1]), []byte(args[2])), 0o600))
	}
}

// faultySeller stands three sellers in front of the one at $RPC. $CUTTING settles and
// breaks its answer off, $REJECTING turns every payment down in words, and $REDIRECTING
// settles and points to the address in the request's query.
func faultySeller(ts *testscript.TestScript, _ bool, _ []string) {
	target, err := url.Parse(ts.Getenv("RPC") + "/x402")
	ts.Check(err)
	honest := httputil.NewSingleHostReverseProxy(target)
	cutting := func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			next.ServeHTTP(httptest.NewRecorder(), r)
			w.Header().Set("Content-Length", "99")
			_, _ = io.WriteString(w, "the start")
		})
	}
	rejecting := fault.HTTPStatus(http.StatusUnprocessableEntity, "query is no text\nfor SECRET \x1b[2J")
	redirecting := func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			next.ServeHTTP(httptest.NewRecorder(), r)
			w.Header().Set("Location", r.URL.RawQuery)
			w.WriteHeader(http.StatusSeeOther)
		})
	}
	sellers := map[string]fault.NodeFault{"CUTTING": cutting, "REJECTING": rejecting, "REDIRECTING": redirecting}
	for name, paid := range sellers {
		server := httptest.NewServer(fault.Node(honest, fault.Paid(paid)))
		ts.Defer(server.Close)
		ts.Setenv(name, server.URL)
	}
}

func TestAKilledFetchKeepsThePartThatCame(t *testing.T) {
	s := newShop(t)
	seller := httptest.NewServer(fault.Node(s.box.Seller(), fault.Paid(fault.On(fault.Method().Nth(1), func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			next.ServeHTTP(httptest.NewRecorder(), r)
			_, _ = io.WriteString(w, "the start")
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		})
	}))))
	defer seller.Close()
	killed := s.start("fetch", seller.URL+"/v2", "--id", "cut")
	deadline := time.Now().Add(time.Minute)
	for shown := ""; !strings.Contains(shown, "the start"); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("no part is stored: %s", shown)
		}
		show := s.start("show", "cut", "--body")
		show.code()
		shown = show.out.String()
	}
	s.must(killed.Process.Kill())
	killed.code()
	// With no id, it takes the first one over.
	s.expect(s.start("fetch", seller.URL+"/v2"), 8, "the start")
	s.expect(s.start("show", "cut", "--body"), 8, "only a part")
}
