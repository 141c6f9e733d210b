package cli

import (
	"io"
	"net/http"
	"net/http/httptest"

	"github.com/rogpeppe/go-internal/testscript"
)

// catalog FILE serves a file on loopback at $CATALOG, and answers 404 at any other path.
func init() {
	scriptCommands["catalog"] = func(ts *testscript.TestScript, _ bool, args []string) {
		document, routes := ts.ReadFile(args[0]), http.NewServeMux()
		routes.HandleFunc("/skills.json", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, document) })
		server := httptest.NewServer(routes)
		ts.Defer(server.Close)
		ts.Setenv("CATALOG", server.URL+"/skills.json")
	}
}
