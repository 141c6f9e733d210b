package purchases

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/pinbuy/pinbuy/buyer"
)

func parseCurl(args ...string) (req buyer.FetchRequest, err error) {
	var line curlLine
	cmd := &cobra.Command{RunE: func(*cobra.Command, []string) error { return line.fill(&req, nil) }}
	line.addTo(cmd, new(time.Duration), new(bool))
	cmd.SetArgs(args)
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	err = cmd.Execute()
	return req, err
}

// echo describes a request, apart from what each client chooses for itself.
func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if agent := r.UserAgent(); strings.HasPrefix(agent, "curl/") || strings.HasPrefix(agent, "Go-") {
		r.Header.Del("User-Agent")
	}
	for _, name := range []string{"Accept", "Accept-Encoding", "Content-Length", "Expect"} {
		r.Header.Del(name)
	}
	described := fmt.Sprintf("%s %s %v %v %q", r.Method, r.URL.Path, r.URL.Query(), r.Header, body)
	_, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	described = strings.ReplaceAll(described, cmp.Or(parameters["boundary"], "BOUNDARY"), "BOUNDARY")
	w.Header().Set("Echo", described)
}

func TestALineMakesTheRequestThatCurlMakes(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("there is no curl to compare with")
	}
	t.Chdir(t.TempDir())
	if err := os.WriteFile("photo.png", []byte("a&b=\xff c"), 0o600); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(echo))
	defer server.Close()
	for _, line := range [][]string{
		{"-H", "content-type: application/json", "--data-raw", `{"a":1}`, "--compressed"},
		{"-sSNg", "--no-progress-meter", "-m", "9.5", "--request", "PATCH", "--data-raw", "@photo.png"},
		{"-d", "a=1", "--data-binary", "@photo.png", "--data-ascii", "c", "--data-raw", "d"},
		{"--data-urlencode", "q=a b&c@d", "--data-urlencode", "=é", "--data-urlencode", "x y", "--data-urlencode", "f@photo.png"},
		{"-G", "-d", "a=1", "--data-urlencode", "q=a b"},
		{"--url-query", "q=a&b", "--url-query", "+r=%20", "-d", "e"},
		{"-I"},
		{"--location", "--insecure", "--json", `{"a":"b&c"}`},
		{"-X", "PUT", "--json", "@photo.png", "-H", "Content-Type: application/ld+json"},
		{"-d", ""},
		{"-T", "photo.png"},
		{"-A", "mine/1", "-e", "https://from.example/", "-b", "a=1; b=2", "-u", "ann:pass:word", "-r", "0-9"},
		{"--oauth2-bearer", "token", "-A", "loses", "-H", "User-Agent: wins"},
		{"-H", "X-Empty;", "-H", "X-None:", "-H", "Content-Type:", "-H", "X-Twice: 1", "-H", "x-twice: 2", "-d", "a"},
		{"-F", "file=@photo.png", "-F", "model=small", "-F", `quoted="a;\"b"`, "--form-string", "text=@a;b"},
		{"-H", "Content-Type: multipart/form-data", "-F", `f=@"photo.png";type=text/csv;filename=x.csv`, "-F", "j={};type=application/json"},
	} {
		line = append(line, "--url", server.URL+"/in/")
		theirs, err := exec.CommandContext(t.Context(), "curl", append([]string{"-q", "--noproxy", "*", "-i"}, line...)...).Output()
		if err != nil {
			t.Fatalf("curl %q: %v", line, err)
		}
		_, want, _ := strings.Cut(string(theirs), "Echo: ")
		want, _, _ = strings.Cut(want, "\r\n")

		req, err := parseCurl(line...)
		if err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		request, _ := http.NewRequestWithContext(t.Context(), req.Method, req.URL, bytes.NewReader(req.Body))
		request.Header = req.Header
		response, err := server.Client().Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if got := response.Header.Get("Echo"); response.Body.Close() != nil || got != want {
			t.Errorf("%q\n got %s\nwant %s", line, got, want)
		}
	}
}

func TestAFlagThatCannotWorkSaysWhatToUse(t *testing.T) {
	for line, want := range map[string]string{
		"-sSO":                  "curl's -O does not work here: name the file with -o",
		"--location-trusted":    "-L follows",
		"--insecure":            "SSL_CERT_FILE",
		"-x SECRET":             "HTTPS_PROXY",
		"--retry 3":             "--id",
		"--tlsv1.2":             "unknown flag: --tlsv1.2; a header is given with -H",
		`--json {} -d SECRET`:   "only one of",
		`--json={"a":"SECRET"}`: "--json DATA",
		`{"a":"SECRET"}`:        "expected one argument",
		"-b SECRET.txt":         "name=value",
		"-u SECRET":             "USER:PASSWORD",
		"-F SECRET":             "name=text",
		"-F a=SECRET;b":         "--form-string",
		"-F a=b -d SECRET":      "only one of",
	} {
		_, err := parseCurl(append(strings.Fields(line), "https://shop.example/")...)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestAnotherOriginGetsNothingOfARedirectedRequest(t *testing.T) {
	asked := buyer.FetchRequest{
		Method: "POST", URL: "https://shop.example/a/b", Body: []byte("q"),
		Header: http.Header{"X-Key": {"k"}, "Content-Type": {"text/plain"}},
	}
	for redirect, want := range map[string]string{
		"303 c?k=1":                   "GET https://shop.example/a/c?k=1 map[X-Key:[k]] ",
		"308 /c":                      "POST https://shop.example/c map[Content-Type:[text/plain] X-Key:[k]] q",
		"302 //files.example/c":       "GET https://files.example/c map[] ",
		"301 http://shop.example/c":   "GET http://shop.example/c map[] ",
		"307 https://files.example/c": "",
		"303 file:///etc/passwd":      "",
		"201 /c":                      "",
		"302 ":                        "",
	} {
		status, location, _ := strings.Cut(redirect, " ")
		answer := &buyer.Response{Header: http.Header{"Location": {location}}}
		answer.Status, _ = strconv.Atoi(status)
		got := ""
		if next, follows := redirected(asked, answer); follows && next.Redirected {
			got = fmt.Sprintf("%s %s %v %s", next.Method, next.URL, next.Header, next.Body)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", redirect, got, want)
		}
	}
}
