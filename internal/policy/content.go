package policy

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/roles"
)

// Content is the query and the body of an HTTP request that is to be paid for.
// Approvers must see it, and it may be private. So it is kept apart from the
// journal, and only while a vote is missing. A request's headers are never kept.
type Content struct {
	Query string `json:"query"`
	Body  []byte `json:"body_base64,omitempty"`
	// Salt goes into the digest, which outlasts the content and must not give it away.
	Salt []byte `json:"salt_base64,omitempty"`
}

// digest binds the content to the subject that approvers sign. It is "" if there is none.
func (c Content) digest() roles.Digest {
	if c.Query == "" && len(c.Body) == 0 {
		return ""
	}
	return roles.Sum(fmt.Appendf(nil, "pinbuy content 1\n%x\n%d\n%s%s", c.Salt, len(c.Query), c.Query, c.Body))
}

const (
	contentVersion = 1
	// maxContentBytes bounds the files of one requester, so that calls for
	// approval, which cost nothing, cannot fill the disk.
	maxContentBytes = 32 << 20
)

type contentFile struct {
	Version int `json:"version"`
	Content
}

// contents is the folder that holds the content of each waiting request. A
// file's name begins with its expiry and its requester, so that neither the
// sweep nor the bound needs to read it.
type contents string

func contentsOf(home string) contents { return contents(filepath.Join(home, "waiting")) }

func requesterPart(key roles.Key) string { return fmt.Sprintf("-%.8x-", sha256.Sum256([]byte(key))) }

func (dir contents) path(c Case) string {
	subject := sha256.Sum256([]byte(c.Digest))
	name := fmt.Sprintf("%d%s%.16x.json", c.Subject.Expires.Unix(), requesterPart(c.Subject.Requester), subject)
	return filepath.Join(string(dir), name)
}

// checkRoom refuses content that would take a requester over its bound.
func (dir contents) checkRoom(requester roles.Key, content Content) error {
	const block = 4096 // the least that a file takes
	if content.digest() == "" {
		return nil
	}
	saved, err := json.Marshal(contentFile{contentVersion, content})
	if err != nil {
		return err
	}
	total := int64(len(saved))
	entries, _ := os.ReadDir(string(dir)) // a folder that cannot be listed fails in keep
	for _, entry := range entries {
		if !strings.Contains(entry.Name(), requesterPart(requester)) {
			continue
		}
		if info, err := entry.Info(); err == nil {
			total += max(info.Size(), block)
		}
	}
	if total > maxContentBytes {
		return refusal(fmt.Sprintf("at most %d MiB of queries and bodies that await approval", maxContentBytes>>20), "more",
			"ask again once some of your waiting requests have been decided or have expired")
	}
	return nil
}

// keep saves a case's content, unless it has none or that is saved already.
func (dir contents) keep(c Case, content Content) error {
	if c.Subject.ContentDigest == "" {
		return nil
	}
	if kept, _ := dir.read(c); kept != nil {
		return nil
	}
	saved, err := json.Marshal(contentFile{contentVersion, content})
	if err != nil {
		return err
	}
	return disk.Write(dir.path(c), saved, 0o600)
}

// read returns a case's content, or nil if it has none or that is no longer kept.
func (dir contents) read(c Case) (*Content, error) {
	if c.Subject.ContentDigest == "" {
		return nil, nil
	}
	saved, err := disk.Read(dir.path(c), maxContentBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	// A file that was altered counts as lost. The requester's next try writes it again.
	var file contentFile
	intact := json.Unmarshal(saved, &file) == nil && file.digest() == c.Subject.ContentDigest
	if !intact {
		return nil, nil
	}
	return &file.Content, nil
}

// forget removes a case's content. If that fails, ForgetExpired tries again later.
func (dir contents) forget(c Case) {
	if c.Subject.ContentDigest != "" {
		_ = os.Remove(dir.path(c))
	}
}

// ForgetExpired removes the content of requests whose call for approval has
// expired. What it cannot remove, the next call tries again.
func ForgetExpired(home string) {
	dir := string(contentsOf(home))
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !time.Now().Before(expiryOf(entry)) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// expiryOf reads a file's expiry from its name. Any other name is that of a
// write under way, or of one that a crash cut short.
func expiryOf(entry fs.DirEntry) time.Time {
	const longestWrite = time.Minute
	prefix, _, _ := strings.Cut(entry.Name(), "-")
	if seconds, err := strconv.ParseInt(prefix, 10, 64); err == nil {
		return time.Unix(seconds, 0)
	}
	info, err := entry.Info()
	if err != nil {
		return time.Time{}
	}
	return info.ModTime().Add(longestWrite)
}
