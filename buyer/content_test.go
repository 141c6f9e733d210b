package buyer_test

import (
	"bytes"
	"encoding/base64"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/roles"
)

// holders returns the folders of the home in which some file holds the text, plain or in base64.
func (w *world) holders(secret string) (folders []string) {
	w.must(filepath.WalkDir(w.home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		saved, err := os.ReadFile(path)
		if bytes.Contains(saved, []byte(secret)) || bytes.Contains(saved, []byte(base64.StdEncoding.EncodeToString([]byte(secret)))) {
			folders = append(folders, filepath.Base(filepath.Dir(path)))
		}
		return err
	}))
	return folders
}

func (m team) approveEverything() {
	m.configure("")
	m.must(os.WriteFile(filepath.Join(m.home, config.OneApproverBundle), []byte(roles.OneApprover), 0o600))
	m.must(config.SetOneApprover(m.home, 0, []roles.Key{roles.KeyAt(m.approver.Address())}))
}

func TestAnApprovalsDigestCannotBeGuessedAndOutlastsAFormsBoundary(t *testing.T) {
	m := newTeam(t)
	m.approveEverything()
	url := m.serve(m.Seller()) + "/v2?pin=123456"
	ask := func(boundary string, want buyer.Kind) {
		o, err := m.open(buyer.Config{}).Fetch(t.Context(), buyer.FetchRequest{
			ID: "form", Method: "POST", URL: url, Body: []byte("--" + boundary + "\r\n\r\ntext\r\n--" + boundary + "--"),
			Header: http.Header{"Content-Type": {"multipart/form-data; boundary=" + boundary}},
		})
		m.must(err)
		m.expect(o, want)
	}
	ask("first", buyer.AwaitingApproval)
	question, err := m.desk().Question("form", roles.KeyAt(m.approver.Address()))
	m.must(err)
	question.Content.Salt = nil
	if _, err := question.Ballot("form", true); err == nil {
		t.Error("the query and the body alone give the digest")
	}
	_, err = m.vote("form", m.approver, true)
	m.must(err)
	ask("second", buyer.Landed)
}

func TestAQueryAndBodyAreKeptOnlyWhileTheRequestWaits(t *testing.T) {
	m := newTeam(t)
	m.approveEverything()
	seller := m.serve(m.Seller())
	ask := func(id string) {
		o, err := m.open(buyer.Config{}).Fetch(t.Context(), buyer.FetchRequest{
			ID: id, Method: "POST", URL: seller + "/v2?q=private-query", Body: []byte("private-body"),
			Header: http.Header{"X-Key": {"private-header"}},
		})
		m.must(err)
		m.expect(o, buyer.AwaitingApproval)
	}
	kept := func(want string) {
		t.Helper()
		query, body := strings.Join(m.holders("private-query"), " "), strings.Join(m.holders("private-body"), " ")
		if query != want || body != want || m.holders("private-header") != nil {
			t.Fatalf("the query is in %q, the body in %q and the header in %q; want %q", query, body, m.holders("private-header"), want)
		}
	}
	for id, yes := range map[string]bool{"approved": true, "denied": false} {
		ask(id)
		ask(id)
		kept("waiting")
		_, err := m.vote(id, m.approver, yes)
		m.must(err)
		kept("")
	}

	// Nobody can approve what they were not shown.
	ask("a")
	question, err := m.desk().Question("a", roles.KeyAt(m.approver.Address()))
	m.must(err)
	question.Content.Body = []byte("harmless")
	if _, err := question.Ballot("a", true); err == nil {
		t.Error("another body passed for the request's")
	}
	question.Content = nil
	if _, err := question.Ballot("a", true); err == nil {
		t.Error("a request could be approved unseen")
	}
	_, err = question.Ballot("a", false)
	m.must(err)
}
