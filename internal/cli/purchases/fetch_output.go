package purchases

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/rail/web"
	"github.com/pinbuy/pinbuy/internal/text"
)

const onlyAPart = "This is only a part of the body: the rest did not arrive."

// An answerWriter takes a seller's answer to where the user wants it.
type answerWriter struct {
	group
	fetchOptions
	asked  web.Request
	stdout io.WriteCloser // nil if that is kept for the JSON document

	inDocument []byte // the body, if it belongs there
	unwritten  error
	redirects  int    // how many have been followed
	missed     string // why the address that a paid redirect gave did not deliver
}

// newAnswerWriter finds out before any payment whether the answer can be written.
func (a group) newAnswerWriter(o fetchOptions) (*answerWriter, error) {
	asked, err := web.NewRequest(o.request.Method, o.request.URL, o.request.Header, nil)
	if err != nil {
		return nil, err
	}
	w := &answerWriter{group: a, fetchOptions: o, asked: asked}
	w.include = o.include || o.curl.head
	if !a.Out.JSON {
		w.stdout = a.Out.KeepOutForBody()
	}
	if w.output == "-" {
		w.output = ""
	}
	if w.output != "" {
		if err := writable(w.output); err != nil {
			return nil, fmt.Errorf("--output: %w; nothing was asked or paid", err)
		}
	}
	return w, nil
}

// follow runs a request, writes its answer as soon as that comes, and returns its outcome.
func (w *answerWriter) follow(ctx context.Context, b *buyer.Buyer, req buyer.FetchRequest) (buyer.Outcome, error) {
	call, err := b.Start(ctx, req)
	if err != nil {
		return buyer.Outcome{}, err
	}
	defer call.Close()
	begun, err := call.Answer()
	if err != nil {
		return buyer.Outcome{}, err
	}
	if !call.Answered() {
		if r := begun.Response; r != nil {
			w.quote(r, r.Body)
		}
		return begun, nil
	}
	next, follows := redirected(req, begun.Response)
	follows = follows && w.curl.location && w.redirects < maxRedirects
	if follows || !w.include {
		w.showAddress(begun, req.URL)
	}
	if follows {
		return w.followRedirect(ctx, b, call, next)
	}
	err = w.write(call, begun)
	if err != nil && !errors.Is(err, buyer.ErrPartial) {
		w.unwritten = err
		_ = call.Close()
	}
	outcome, err := call.Wait()
	if err != nil {
		return outcome, err
	}
	outcome.Response.Body = w.inDocument
	if outcome.Response.Partial {
		w.Out.Notef("%s", onlyAPart)
	}
	return outcome, nil
}

// write sends the goods, or a part of them, to their place. Any other answer is
// quoted, and is written too only if the user asked for whatever comes.
func (w *answerWriter) write(call *buyer.Call, begun buyer.Outcome) error {
	r, body := begun.Response, io.Reader(call)
	isError := r.Status >= http.StatusBadRequest
	wanted := r.Delivered || r.Partial
	if isError && w.fail {
		wanted = false
	}
	if !wanted || isError && w.output != "" {
		const enough = 4096
		start, _ := io.ReadAll(io.LimitReader(call, enough)) // the next read meets any error again
		w.quote(r, start)
		body = io.MultiReader(bytes.NewReader(start), call)
	}
	var err error
	switch {
	case w.output != "" && wanted:
		return w.writeFile(call, body)
	case w.output != "":
	case w.stdout == nil:
		w.inDocument, err = io.ReadAll(body)
	case wanted || w.include || w.failWithBody:
		err = writeAnswer(w.stdout, r, body, w.include)
	}
	return err
}

// writeFile waits until the body is stored, since only then is it known to be whole.
// No part, error or redirect replaces what a file already holds.
func (w *answerWriter) writeFile(call *buyer.Call, body io.Reader) error {
	stored, err := call.Stored()
	if err != nil {
		return err
	}
	r, path := stored.Response, w.output
	info, err := os.Stat(path)
	occupied := err == nil && info.Mode().IsRegular() && info.Size() > 0
	switch {
	case occupied && r.Status >= http.StatusBadRequest:
		w.Out.Notef("The answer is an error, so %s is left as it was.", path)
		return nil
	case occupied && r.Status >= http.StatusMultipleChoices:
		w.Out.Notef("The answer is a redirect, so %s is left as it was; -L follows one.", path)
		return nil
	case occupied && r.Partial:
		path += ".part"
		w.Out.Notef("What came is in %s, and %s is left as it was.", path, w.output)
	}
	//nolint:gosec // the user's own file, as curl writes it
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644)
	if err != nil {
		return err
	}
	return writeAnswer(file, r, body, w.include)
}

// writeAnswer writes a body, after its status and headers if they are wanted, and closes out.
func writeAnswer(out io.WriteCloser, r *buyer.Response, body io.Reader, withHead bool) (err error) {
	if withHead {
		var head strings.Builder
		fmt.Fprintf(&head, "HTTP/1.1 %d %s\r\n", r.Status, http.StatusText(r.Status))
		_ = r.Header.Write(&head) // a Builder cannot fail
		body = io.MultiReader(strings.NewReader(head.String()+"\r\n"), body)
	}
	_, err = io.Copy(out, body)
	if closeErr := out.Close(); closeErr != nil {
		return closeErr
	}
	return err
}

// quote shows the start of an answer that is not the goods. It often says what to change.
func (w *answerWriter) quote(r *buyer.Response, start []byte) {
	const most = 1000 // characters
	said := w.asked.HideKeys(string(web.Unzipped(r.Header, start)))
	said = strings.Join(strings.Fields(said), " ")
	if said != "" && said != "{}" {
		w.Out.Notef("The seller's %d says: %q", r.Status, text.Cut(said, most))
	}
}

// writable finds out whether a file can be written, and leaves it as it is.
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
	err = file.Close()
	if missing {
		return errors.Join(err, os.Remove(path))
	}
	return err
}
