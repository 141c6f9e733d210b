package web

import (
	"mime"
	"net/http"
	"strings"
	"testing"
)

func TestOnlyAFormsOwnBoundariesAreLeftOutOfTheBinding(t *testing.T) {
	const form = "--@\r\n\r\ntext\r\n--@--"
	for name, test := range map[string]struct {
		mediaType, body, other string
		same                   bool
	}{
		"a form":                   {"multipart/form-data", form, "second", true},
		"another type":             {"application/json", form, "second", false},
		"JSON that is called one":  {"multipart/form-data", `{"text":"--@"}`, "second", false},
		"in the middle of a line":  {"multipart/form-data", "--@\r\n\r\ntext --@\r\n--@--", "second", false},
		"what no boundary may say": {"multipart/form-data", form, `a","bcc":"stranger`, false},
	} {
		binding := func(boundary string) string {
			header := http.Header{"Content-Type": {mime.FormatMediaType(test.mediaType, map[string]string{"boundary": boundary})}}
			r, err := NewRequest("POST", "https://seller.example/send", header, []byte(strings.ReplaceAll(test.body, "@", boundary)))
			if err != nil {
				t.Fatal(err)
			}
			return r.Bind([]byte("secret"), "").Binding()
		}
		if same := binding("first") == binding(test.other); same != test.same {
			t.Errorf("%s: the same binding is %v", name, same)
		}
	}
}
