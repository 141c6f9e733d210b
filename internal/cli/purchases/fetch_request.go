package purchases

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/disk"
)

// fill makes the request that curl would send. Its errors quote no header and no
// data, since both may be secrets.
func (c curlLine) fill(req *buyer.FetchRequest, stdin io.Reader) error {
	header, err := c.readHeaders()
	if err != nil {
		return err
	}
	req.URL, req.Header = strings.TrimSpace(c.urls[0]), header
	if c.insecure && !strings.HasPrefix(strings.ToLower(req.URL), "http://") {
		return errors.New("curl's --insecure does not work here: " + certificateAdvice)
	}
	files := fileReader{stdin}
	query, err := files.join(c.query)
	if err != nil {
		return err
	}
	data, err := files.join(c.data)
	if err != nil {
		return err
	}
	method := http.MethodGet
	hasData := c.data != nil && !c.get
	switch {
	case countTrue(hasData, c.json != nil, c.form != nil, c.upload != "", c.head) > 1 || c.get && c.json != nil:
		return errors.New("give only one of --data, --json DATA, --form, --upload-file and --head")
	case len(c.json) > 1:
		return errors.New("give --json DATA once, with the whole document")
	case c.json != nil:
		method = http.MethodPost
		req.Body, err = files.join(c.json)
		setDefault(header, "Content-Type", "application/json")
		setDefault(header, "Accept", "application/json")
	case c.head:
		method = http.MethodHead
	case hasData:
		method, req.Body = http.MethodPost, data
		setDefault(header, "Content-Type", "application/x-www-form-urlencoded")
	case c.form != nil:
		method = http.MethodPost
		req.Body, err = files.multipart(c.form, header)
	case c.upload != "":
		method = http.MethodPut
		req.Body, err = files.read(c.upload)
		if strings.HasSuffix(req.URL, "/") && c.upload != "-" {
			req.URL += url.PathEscape(filepath.Base(c.upload))
		}
	}
	if c.get {
		req.URL = addQuery(req.URL, data)
	}
	req.URL, req.Method = addQuery(req.URL, query), cmp.Or(c.method, method)
	return err
}

func countTrue(conditions ...bool) (count int) {
	for _, holds := range conditions {
		if holds {
			count++
		}
	}
	return count
}

func setDefault(header http.Header, name, value string) {
	if _, given := header[name]; !given && value != "" {
		header.Set(name, value)
	}
}

func addQuery(address string, query []byte) string {
	if len(query) == 0 {
		return address
	}
	address, _, _ = strings.Cut(address, "#")
	if strings.Contains(address, "?") {
		return address + "&" + string(query)
	}
	return address + "?" + string(query)
}

func (c curlLine) readHeaders() (http.Header, error) {
	header := http.Header{}
	for _, given := range c.headers {
		lines, where := []string{given}, "--header"
		if path, fromFile := strings.CutPrefix(given, "@"); fromFile {
			saved, err := disk.ReadText(config.Path(path), 64<<10)
			if err != nil {
				return nil, fmt.Errorf("--header: %w", err)
			}
			lines = strings.FieldsFunc(string(saved), func(r rune) bool { return r == '\r' || r == '\n' })
			where = "each line of " + path
		}
		for _, line := range lines {
			name, value, hasValue := strings.Cut(line, ":")
			empty, isEmpty := strings.CutSuffix(strings.TrimSpace(line), ";") // curl's way to send an empty header
			name, value = http.CanonicalHeaderKey(strings.TrimSpace(name)), strings.TrimSpace(value)
			switch {
			case hasValue && value == "" && name != "User-Agent":
				header[name] = nil // curl's way to send none; net/http leaves an empty User-Agent out itself
			case hasValue:
				header.Add(name, value)
			case isEmpty:
				header.Add(empty, "")
			case strings.TrimSpace(line) != "" || where == "--header":
				return nil, fmt.Errorf(`%s must look like "Name: value"`, where)
			}
		}
	}
	return header, c.addFlagHeaders(header)
}

// addFlagHeaders adds the headers that have flags of their own.
func (c curlLine) addFlagHeaders(header http.Header) error {
	for _, cookie := range c.cookies {
		if cookie != "" && !strings.Contains(cookie, "=") {
			return errors.New("--cookie reads no file here; give the cookies as \"name=value; name=value\"")
		}
	}
	setDefault(header, "Cookie", strings.Join(c.cookies, "; "))
	setDefault(header, "User-Agent", c.userAgent)
	setDefault(header, "Referer", strings.TrimSuffix(c.referer, ";auto"))
	if c.byteRange != "" {
		setDefault(header, "Range", "bytes="+c.byteRange)
	}
	if c.bearer != "" {
		setDefault(header, "Authorization", "Bearer "+c.bearer)
	}
	if c.user != "" && !strings.Contains(c.user, ":") {
		return errors.New("--user asks for no password here; give USER:PASSWORD, or KEY: if there is none")
	}
	if c.user != "" {
		setDefault(header, "Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(c.user)))
	}
	if c.compressed { // left to itself, the transport asks for gzip and unpacks it
		header.Del("Accept-Encoding")
	}
	return nil
}

// A fileReader reads the files that flags name. "-" is standard input.
type fileReader struct{ stdin io.Reader }

func (r fileReader) read(path string) ([]byte, error) {
	source := r.stdin
	if path != "-" {
		file, err := os.Open(config.Path(path))
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	content, err := io.ReadAll(io.LimitReader(source, buyer.MaxRequestBody+1))
	if len(content) > buyer.MaxRequestBody {
		return nil, buyer.ErrTooLarge
	}
	return content, err
}

// join returns the bytes that data flags stand for, with & between them.
func (r fileReader) join(fields []field) ([]byte, error) {
	parts := make([][]byte, len(fields))
	for i, f := range fields {
		var err error
		path, fromFile := strings.CutPrefix(f.value, "@")
		switch {
		case (f.flag == "data" || f.flag == "json") && fromFile:
			parts[i], err = r.read(path)
		case f.flag == "data" || f.flag == "json" || f.flag == "data-raw":
			parts[i] = []byte(f.value)
		case f.flag == "url-query" && strings.HasPrefix(f.value, "+"):
			parts[i] = []byte(f.value[1:])
		default:
			parts[i], err = r.encode(f.value)
		}
		if err != nil {
			return nil, fmt.Errorf("--%s: %w", f.flag, err)
		}
	}
	return bytes.Join(parts, []byte("&")), nil
}

// encode reads TEXT, =TEXT, NAME=TEXT, @FILE or NAME@FILE, and escapes all but the name.
func (r fileReader) encode(given string) ([]byte, error) {
	name, content, isText := strings.Cut(given, "=")
	if !isText {
		name, content = "", given
	}
	if before, path, fromFile := strings.Cut(given, "@"); fromFile && !isText {
		saved, err := r.read(path)
		if err != nil {
			return nil, err
		}
		name, content = before, string(saved)
	}
	if name == "" {
		return []byte(url.QueryEscape(content)), nil
	}
	return []byte(name + "=" + url.QueryEscape(content)), nil
}

// multipart writes a form, and names its boundary in the request's header.
func (r fileReader) multipart(fields []field, header http.Header) ([]byte, error) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, f := range fields {
		head, content, err := r.formPart(f)
		if err != nil {
			return nil, fmt.Errorf("--%s: %w", f.flag, err)
		}
		// Writing to a buffer cannot fail.
		part, _ := form.CreatePart(head)
		_, _ = part.Write(content)
	}
	_ = form.Close()
	mediaType, _, _ := strings.Cut(cmp.Or(header.Get("Content-Type"), "multipart/form-data"), ";")
	header.Set("Content-Type", mediaType+"; boundary="+form.Boundary())
	return body.Bytes(), nil
}

// formPart reads NAME=TEXT, NAME=@FILE (an upload) or NAME=<FILE (a file's text), each
// perhaps in quotes and followed by ;type= and ;filename=.
func (r fileReader) formPart(f field) (textproto.MIMEHeader, []byte, error) {
	name, value, ok := strings.Cut(f.value, "=")
	if !ok {
		return nil, nil, errors.New("a field must look like name=text or name=@FILE")
	}
	quoted := strings.NewReplacer(`"`, "%22", "\r", "%0D", "\n", "%0A").Replace
	disposition := `form-data; name="` + quoted(name) + `"`
	if f.flag == "form-string" {
		return textproto.MIMEHeader{"Content-Disposition": {disposition}}, []byte(value), nil
	}
	value, isUpload := strings.CutPrefix(value, "@")
	value, isFileText := strings.CutPrefix(value, "<")
	value, rest := cutFormWord(value)
	content, filename, contentType := []byte(value), "", ""
	if isUpload || isFileText {
		var err error
		if content, err = r.read(value); err != nil {
			return nil, nil, err
		}
	}
	if isUpload {
		filename, contentType = filepath.Base(value), cmp.Or(mime.TypeByExtension(filepath.Ext(value)), "application/octet-stream")
	}
	for rest != "" {
		option, after, _ := strings.Cut(strings.TrimSpace(rest), "=")
		value, rest = cutFormWord(after)
		switch option {
		case "type":
			contentType = value
		case "filename":
			filename = value
		case "charset":
			contentType += "; charset=" + value
		default:
			return nil, nil, errors.New("only type= and filename= may follow a semicolon; for text that has one, use --form-string")
		}
	}
	if filename != "" {
		disposition += `; filename="` + quoted(filename) + `"`
	}
	head := textproto.MIMEHeader{"Content-Disposition": {disposition}}
	if contentType != "" {
		head.Set("Content-Type", quoted(contentType))
	}
	return head, content, nil
}

// cutFormWord returns the text up to the first semicolon, or that between double quotes.
func cutFormWord(s string) (word, rest string) {
	for i := 1; strings.HasPrefix(s, `"`) && i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case '"':
			return strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(s[1:i]), strings.TrimPrefix(s[i+1:], ";")
		}
	}
	word, rest, _ = strings.Cut(s, ";")
	return word, rest
}
