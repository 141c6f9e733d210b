package server

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

var openAPI = sync.OnceValue(func() []byte { return must(os.ReadFile("../../docs/openapi.json")) })

type operation struct {
	Security  []map[string][]string
	Responses map[string]struct {
		Ref string `json:"$ref"`
	}
}

var operations = sync.OnceValue(func() map[string]operation {
	var file struct {
		Paths map[string]map[string]operation
	}
	must(0, json.Unmarshal(openAPI(), &file))
	all := map[string]operation{}
	for path, methods := range file.Paths {
		for method, op := range methods {
			all[strings.ToUpper(method)+" "+path] = op
		}
	}
	return all
})

func compile(document any, pointer string) *jsonschema.Schema {
	compiler := jsonschema.NewCompiler()
	must(0, compiler.AddResource("mem:///document", document))
	return compiler.MustCompile("mem:///document" + pointer)
}

const documentedProxy = proxyPrefix + "{scheme}/{host}/{path}"

var compiled sync.Map

// conforms demands that the OpenAPI file lists an answer's status, and describes its body.
func conforms(t *testing.T, r *http.Request, response *http.Response, body []byte) {
	t.Helper()
	mux := http.NewServeMux()
	for pattern := range operations() {
		mux.Handle(pattern, http.NotFoundHandler())
	}
	r.URL.RawPath = path.Clean(r.URL.EscapedPath())
	r.URL.Path = must(url.PathUnescape(r.URL.RawPath))
	_, pattern := mux.Handler(r)
	if strings.HasPrefix(r.URL.Path, proxyPrefix) {
		pattern = r.Method + " " + documentedProxy
	}
	ref := operations()[pattern].Responses[fmt.Sprint(response.StatusCode)].Ref
	if ref == "" {
		t.Errorf("openapi.json has no %d for %s %s", response.StatusCode, r.Method, r.URL.Path)
		return
	}
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/plain") {
		return
	}
	pointer := ref + "/content/" + strings.ReplaceAll(response.Header.Get("Content-Type"), "/", "~1") + "/schema"
	schema, _ := compiled.LoadOrStore(pointer, sync.OnceValue(func() *jsonschema.Schema {
		return compile(must(jsonschema.UnmarshalJSON(bytes.NewReader(openAPI()))), pointer)
	}))
	if err := schema.(func() *jsonschema.Schema)().Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(body)))); err != nil {
		t.Errorf("%s: %v", pattern, err)
	}
}

func TestOpenAPIListsTheRoutes(t *testing.T) {
	documented := maps.Clone(operations())
	for _, route := range routes {
		if strings.HasPrefix(route.pattern, proxyPrefix) { // it takes any method
			delete(documented, "POST "+documentedProxy)
			route.pattern = "GET " + documentedProxy
		}
		op, listed := documented[route.pattern]
		open := len(op.Security) == 0 || slices.ContainsFunc(op.Security, func(needs map[string][]string) bool { return len(needs) == 0 })
		if !listed || open == (route.access == known) {
			t.Errorf("%s: listed %v, open to anyone %v", route.pattern, listed, open)
		}
		delete(documented, route.pattern)
	}
	for pattern := range documented {
		t.Errorf("%s is documented and not served", pattern)
	}
}

func TestOpenAPIDescribesAnOrder(t *testing.T) {
	var documented struct {
		Required   []string
		Properties map[string]any
	}
	must(0, json.Unmarshal([]byte(document(openAPI()).at("components.schemas.Order")), &documented))
	served := argumentSchema[PurchaseRequest]()
	if !slices.Equal(documented.Required, served.Required) || !slices.Equal(slices.Sorted(maps.Keys(documented.Properties)), slices.Sorted(maps.Keys(served.Properties))) {
		t.Errorf("documented %v, served %v", documented, served.PropertyOrder)
	}
}
