package purchases

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pinbuy/pinbuy/internal/cli/app"
)

// A curlLine is a request as curl's flags give it. Nothing is read or checked
// while the flags are parsed, since the parser's errors would quote a secret.
type curlLine struct {
	urls   []string
	method string

	headers []string
	// Each of these sets one header, unless headers has it.
	userAgent, referer, user, bearer, byteRange string
	cookies                                     []string

	data, form, query []field
	upload            string

	get, head, compressed, silent, location, insecure bool

	// --json is curl's flag if JSON follows it, and otherwise chooses the output.
	jsonFlags  int
	json       []field
	printsJSON *bool
}

// A field is one use of a flag that adds to the body or the query.
type field struct{ flag, value string }

// addTo gives a command its URL argument and the flags. Only the commonest are
// listed in its help.
func (c *curlLine) addTo(cmd *cobra.Command, timeout *time.Duration, printsJSON *bool) {
	c.printsJSON = printsJSON
	cmd.Args = c.takeURL
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.SetFlagErrorFunc(explainCurlFlag)
	f := cmd.Flags()
	addField := func(to *[]field, flag, short, usage string) {
		f.FuncP(flag, short, usage, func(value string) error {
			*to = append(*to, field{flag, value})
			return nil
		})
	}
	f.StringVarP(&c.method, "method", "X", "", "the HTTP `method` (default GET, or POST with --data)")
	f.StringArrayVarP(&c.headers, "header", "H", nil, "a `header` as \"Name: value\", or @FILE with one on each line; may repeat")
	addField(&c.data, "data", "d", "the request's `body`, or @FILE for a file's exact bytes, or @- for standard input")
	addField(&c.form, "form", "F", "a form's `field` as name=text or name=@FILE; may repeat")
	f.BoolVarP(&c.silent, "silent", "s", false, "print no progress, and no verdict if all went well")
	f.BoolFunc("json", "print one JSON document; as --json DATA, send that JSON or @FILE, as curl does", c.takeJSONFlag)

	unlisted := pflag.NewFlagSet("curl", pflag.ContinueOnError)
	f = unlisted
	addField(&c.data, "data-raw", "", "")
	addField(&c.data, "data-urlencode", "", "")
	addField(&c.form, "form-string", "", "")
	addField(&c.query, "url-query", "", "")
	f.Func("url", "", func(address string) error {
		c.urls = append(c.urls, address)
		return nil
	})
	f.StringVarP(&c.upload, "upload-file", "T", "", "")
	app.MarkPath(f, "upload-file")
	f.StringVarP(&c.userAgent, "user-agent", "A", "", "")
	f.StringVarP(&c.referer, "referer", "e", "", "")
	f.StringVarP(&c.user, "user", "u", "", "")
	f.StringVar(&c.bearer, "oauth2-bearer", "", "")
	f.StringVarP(&c.byteRange, "range", "r", "", "")
	f.StringArrayVarP(&c.cookies, "cookie", "b", nil, "")
	f.BoolVarP(&c.get, "get", "G", false, "")
	f.BoolVarP(&c.head, "head", "I", false, "")
	f.BoolVarP(&c.location, "location", "L", false, "follow redirects, and pay nothing at their addresses")
	f.BoolVarP(&c.insecure, "insecure", "k", false, "") // a browser adds it to a line for plain http
	f.BoolVar(&c.compressed, "compressed", false, "")
	f.FuncP("max-time", "m", "", func(seconds string) (err error) {
		*timeout, err = time.ParseDuration(seconds + "s")
		return err
	})
	// These ask for what happens anyway.
	for flag, short := range map[string]string{
		"show-error": "S", "no-buffer": "N", "globoff": "g", "progress-bar": "#",
		"no-progress-meter": "", "basic": "", "path-as-is": "",
	} {
		f.BoolP(flag, short, false, "")
	}
	unlisted.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	cmd.Flags().AddFlagSet(unlisted)

	otherNames := map[string]string{
		"request": "method", "data-binary": "data", "data-ascii": "data", "body": "data", "show-headers": "include",
	}
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(otherNames[name], name))
	})
}

func (c *curlLine) takeJSONFlag(value string) (err error) {
	*c.printsJSON, err = strconv.ParseBool(value)
	if *c.printsJSON {
		c.jsonFlags++
	}
	return err
}

// takeURL takes the one argument, and the data of curl's --json, which no URL can be
// mistaken for. Its errors repeat none of them, since they may hold a secret.
func (c *curlLine) takeURL(_ *cobra.Command, args []string) error {
	if len(args) > 0 && args[0] == "curl" { // a whole line was pasted
		args = args[1:]
	}
	for _, arg := range args {
		isJSON := strings.IndexAny(strings.TrimSpace(arg), `{["@`) == 0
		if isJSON && len(c.json) < c.jsonFlags {
			c.json = append(c.json, field{"json", arg})
			*c.printsJSON = len(c.json) < c.jsonFlags
		} else {
			c.urls = append(c.urls, arg)
		}
	}
	if len(c.urls) != 1 {
		return fmt.Errorf("expected one argument, the URL in quotes; got %d", len(c.urls))
	}
	return nil
}

const certificateAdvice = "certificates are always checked; on Linux, name your own authority's file in SSL_CERT_FILE"

// curlAdvice says what to use for those of curl's flags that cannot work here.
var curlAdvice = []struct{ flags, advice string }{
	{"location-trusted max-redirs post301 post302 post303",
		"-L follows up to 10 redirects, and gives no header to another origin"},
	{"cacert capath", certificateAdvice},
	{"x proxy U proxy-user socks5 socks5-hostname noproxy", "name a proxy in HTTPS_PROXY, and its exceptions in NO_PROXY"},
	{"O remote-name J remote-header-name output-dir create-dirs", "name the file with -o FILE"},
	{"D dump-header c cookie-jar", "-i writes the answer's headers"},
	{"w write-out", "--json gives the status as response.status"},
	{"v trace trace-ascii", "--verbose logs each request, and -i writes the answer's headers"},
	{"retry retry-delay retry-max-time retry-all-errors retry-connrefused C continue-at",
		"give the request an --id and repeat the command, which cannot pay twice"},
	{"connect-timeout", "--timeout bounds the whole request"},
	{"n netrc netrc-file digest ntlm negotiate anyauth aws-sigv4", "give -u USER:PASSWORD, or the header itself with -H"},
	{"K config", "give its flags on the command line; -H @FILE reads headers from a file"},
	{"0 http1.0 http1.1 http2 http2-prior-knowledge http3 4 ipv4 6 ipv6",
		"leave it out; the HTTP version and the address are agreed with the seller"},
}

func explainCurlFlag(_ *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok && invalid.GetFlag().Name == "json" {
		return errors.New("to send JSON, write --json DATA with a space between them")
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	name, typed := unknown.GetSpecifiedName(), "--"
	if unknown.GetSpecifiedShortnames() != "" {
		typed = "-"
	}
	for _, row := range curlAdvice {
		if slices.Contains(strings.Fields(row.flags), name) {
			return fmt.Errorf("curl's %s%s does not work here: %s", typed, name, row.advice)
		}
	}
	return fmt.Errorf("unknown flag: %s%s; a header is given with -H, and a body with -d", typed, name)
}
