package purchases

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/rail/web"
)

// readRequest fills in the headers and the body. Its errors quote neither, since
// both may be secrets.
func (a group) readRequest(o *fetchOptions) (err error) {
	header := http.Header{}
	for _, given := range o.headers {
		lines, where := []string{given}, "--header"
		if path, fromFile := strings.CutPrefix(given, "@"); fromFile {
			saved, err := disk.ReadText(config.Path(path), 64<<10)
			if err != nil {
				return fmt.Errorf("--header: %w", err)
			}
			lines, where = strings.FieldsFunc(string(saved), func(r rune) bool { return r == '\r' || r == '\n' }), "each line of "+path
		}
		for _, line := range lines {
			if name, value, ok := strings.Cut(line, ":"); ok {
				header.Add(strings.TrimSpace(name), value)
			} else if strings.TrimSpace(line) != "" || where == "--header" {
				return fmt.Errorf(`%s must look like "Name: value"`, where)
			}
		}
	}
	if o.request.Header = header; o.data == nil {
		return nil
	}
	o.request.Method = cmp.Or(o.request.Method, http.MethodPost)
	if header["Content-Type"] == nil {
		header.Set("Content-Type", "application/x-www-form-urlencoded") // as curl does
	}
	parts := make([][]byte, len(o.data))
	for i, given := range o.data {
		if parts[i], err = a.readData(given); err != nil {
			return fmt.Errorf("--data: %w", err)
		}
	}
	o.request.Body = bytes.Join(parts, []byte("&")) // as curl joins them
	return nil
}

// readData returns the bytes that one --data stands for.
func (a group) readData(given string) (_ []byte, err error) {
	path, fromFile := strings.CutPrefix(given, "@")
	if !fromFile {
		return []byte(given), nil
	}
	file := a.In
	if path != "-" {
		if file, err = os.Open(config.Path(path)); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	return io.ReadAll(io.LimitReader(file, web.MaxRequestBody+1))
}

// bodyWriter returns what writes the body, or nil if it belongs in the JSON document.
func (a group) bodyWriter(output string) (func(body []byte) error, error) {
	var toStdout func([]byte) error
	if !a.Out.JSON {
		toStdout = a.Out.KeepOutForBody()
	}
	if output == "" || output == "-" {
		return toStdout, nil
	}
	if err := writable(output); err != nil {
		return nil, fmt.Errorf("--output: %w; nothing was asked or paid", err)
	}
	return func(body []byte) error { return os.WriteFile(output, body, 0o644) }, nil //nolint:gosec // the user's own file, as curl writes it
}

// writable finds out before any payment whether a file can be written, and leaves it as it is.
func writable(path string) error {
	info, err := os.Stat(path)
	missing, mode := errors.Is(err, fs.ErrNotExist), os.O_WRONLY
	if missing {
		mode |= os.O_CREATE | os.O_EXCL
	} else if err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return nil // opening and closing it would end its reader's input
	}
	file, err := os.OpenFile(path, mode, 0o600)
	if err != nil {
		return err
	}
	if err = file.Close(); missing {
		return errors.Join(err, os.Remove(path))
	}
	return err
}
