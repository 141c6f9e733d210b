package web

import (
	"bufio"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/payment"
)

// Version 1 kept only goods, with five of their headers, and had its own digest in
// its first line. Version 2 is written as it arrives, and only the journal has its digest.
const bodyFormat = 2

// maxHeadLine leaves room for all the headers that a seller may send, escaped.
const maxHeadLine = 4 << 20

// Why a stored answer cannot be had.
var (
	// ErrNoAnswer means that the payment never had one.
	ErrNoAnswer = errors.New("no answer from the seller is stored")
	// ErrRemoved means that it had one, which has been pruned or deleted.
	ErrRemoved  = errors.New("its stored body has been removed")
	errAltered  = errors.New("its stored body is not the one that the journal recorded")
	errPartKept = errors.New("the rest did not arrive")
)

// Bodies is the folder that keeps sellers' answers. Each file is a line of JSON and
// then the body. Deleting one loses only that answer.
type Bodies string

// BodiesOf returns a home's folder of bodies.
func BodiesOf(home string) Bodies { return Bodies(filepath.Join(home, "bodies")) }

// A slot is one of a payment's files, by the end of its name.
type slot string

const (
	goodsSlot    slot = ""       // the goods, whole
	otherSlot    slot = ".other" // the most useful answer that is not
	arrivingSlot slot = ".new"   // the answer that is being written
)

// fileName names a file by the buyer's signature, in digits that no file system folds.
func fileName(s payment.State, place slot) string {
	return fmt.Sprintf("%x%s", s.Signed.Signature[:16], place)
}

type headLine struct {
	Version int    `json:"version"`
	Payment string `json:"payment"` // the buyer's signature
	Head
	SHA256 string `json:"sha256,omitempty"` // version 1
}

// A digest is the journal's record of an answer. Its first line counts too, since
// the goods may be a header.
func digest(size int64, body hash.Hash, line []byte) string {
	record := fmt.Sprintf("%d bytes, sha256 %x", size, body.Sum(nil))
	if line == nil { // version 1
		return record
	}
	return fmt.Sprintf("%s, head %x", record, sha256.Sum256(line))
}

// inFolder works on the files through an os.Root, with which Windows too can rename
// and remove a file that is being read.
func (b Bodies) inFolder(work func(*os.Root) error) error {
	root, err := os.OpenRoot(string(b))
	if err != nil {
		return err
	}
	defer root.Close()
	return work(root)
}

func (b Bodies) create(name string) (file *os.File, err error) {
	if err := os.MkdirAll(string(b), 0o700); err != nil {
		return nil, err
	}
	err = b.inFolder(func(root *os.Root) (err error) {
		_ = root.Remove(name) // an earlier caller may still be reading it
		file, err = root.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
		return err
	})
	return file, err
}

func (b Bodies) remove(name string) {
	_ = b.inFolder(func(root *os.Root) error { return root.Remove(name) }) // else it is pruned in time
}

func (b Bodies) move(s payment.State, from, to slot) error {
	err := b.inFolder(func(root *os.Root) error { return root.Rename(fileName(s, from), fileName(s, to)) })
	if err != nil {
		return err
	}
	return disk.SyncDir(string(b))
}

func (b Bodies) hasGoods(s payment.State) bool {
	_, err := os.Stat(filepath.Join(string(b), fileName(s, goodsSlot)))
	return err == nil
}

// A download writes an answer's body to its file.
type download struct {
	*Answer
	line []byte
	sum  hash.Hash
}

func (d *download) Write(p []byte) (int, error) {
	d.sum.Write(p)
	d.write(p)
	return len(p), nil
}

func (d *download) digest() string { return digest(d.size(), d.sum, d.line) }

// begin starts to store the answer to a payment. If the file cannot be written, the
// caller still gets the answer, and keep reports the error.
func (b Bodies) begin(s payment.State, in *incoming) *download {
	d := &download{Answer: newAnswer(in.Head, in.length), sum: sha256.New()}
	head := headLine{Version: bodyFormat, Payment: s.Signed.Signature.String(), Head: in.Head}
	d.line, _ = json.Marshal(head) // it holds only text and a time
	d.line = append(d.line, '\n')
	d.start = int64(len(d.line))
	d.file, d.fileErr = b.create(fileName(s, arrivingSlot))
	if d.fileErr == nil {
		_, d.fileErr = d.file.Write(d.line)
	}
	return d
}

// beginFree starts an answer that is not kept. Its file has no name, and so ends with its reader.
func (b Bodies) beginFree(in *incoming) *download {
	d := &download{Answer: newAnswer(in.Head, in.length), sum: sha256.New()}
	name := "free-" + rand.Text()
	d.file, d.fileErr = b.create(name)
	b.remove(name)
	return d
}

// keep makes a finished download durable, in its slot.
func (b Bodies) keep(s payment.State, d *download, place slot) error {
	err := d.fileErr
	if err == nil {
		err = d.file.Sync()
	}
	if err == nil {
		err = b.move(s, arrivingSlot, place)
	}
	if err != nil {
		b.remove(fileName(s, arrivingSlot))
		return fmt.Errorf("the answer is not kept for a repeat of this id: %w", err)
	}
	return nil
}

// A stored is an answer on disk, and its digest.
type stored struct {
	*Answer
	digest string
}

// Open returns a payment's goods or, if it has had none, the most useful other answer.
func (b Bodies) Open(s payment.State) (*Answer, error) {
	if s.Signed == nil {
		return nil, ErrNoAnswer
	}
	found, err := b.open(s, goodsSlot, s.Reply.Goods)
	if errors.Is(err, ErrNoAnswer) {
		found, err = b.open(s, otherSlot, s.Reply.Other)
	}
	if errors.Is(err, ErrNoAnswer) { // it is still arriving, or its process was killed
		found, err = b.open(s, arrivingSlot, "")
	}
	return found.Answer, err
}

// open checks a file against the journal's digest of it. The journal has none if the
// process stopped between storing the answer and recording it; the file must then
// name this payment.
func (b Bodies) open(s payment.State, place slot, recorded string) (found stored, err error) {
	var file *os.File
	err = b.inFolder(func(root *os.Root) (err error) {
		info, err := root.Stat(fileName(s, place))
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() {
			return errAltered
		}
		file, err = root.Open(fileName(s, place))
		return err
	})
	if err == nil {
		found, err = readStored(file, s, recorded)
		if err != nil {
			_ = file.Close()
		}
	}
	missing := errors.Is(err, fs.ErrNotExist)
	switch {
	case recorded == "" && (missing || errors.Is(err, errAltered)):
		return stored{}, ErrNoAnswer
	case missing:
		return stored{}, ErrRemoved
	case err != nil:
		return stored{}, err
	case found.Kind == Goods && place != goodsSlot:
		found.end(errPartKept)
	case found.Kind != Goods && place == goodsSlot:
		_ = file.Close()
		return stored{}, errAltered
	default:
		found.end(nil)
	}
	return found, nil
}

// maxUnrecorded bounds the reading of a file whose size the journal cannot vouch for.
const maxUnrecorded = 2 << 30

// readStored reads a file once, in small pieces, and not at all if its size is wrong.
func readStored(file *os.File, s payment.State, recorded string) (stored, error) {
	info, err := file.Stat()
	if err != nil {
		return stored{}, err
	}
	var head headLine
	line, err := bufio.NewReader(io.LimitReader(file, maxHeadLine)).ReadBytes('\n')
	if err != nil || json.Unmarshal(line, &head) != nil {
		return stored{}, errAltered
	}
	if head.Version > bodyFormat {
		return stored{}, fmt.Errorf("its stored body has version %d, and this buyer reads up to %d", head.Version, bodyFormat)
	}
	start := int64(len(line))
	size := info.Size() - start
	rightSize := strings.HasPrefix(recorded, fmt.Sprint(size, " ")) || recorded == "" && size <= maxUnrecorded
	if !rightSize {
		return stored{}, errAltered
	}
	sum := sha256.New()
	if _, err := io.Copy(sum, io.NewSectionReader(file, start, size)); err != nil {
		return stored{}, err
	}

	ours := head.Payment == s.Signed.Signature.String()
	if head.Version == 1 {
		ours = head.SHA256 == fmt.Sprintf("%x", sum.Sum(nil)) && (recorded == "" || head.Status == s.Reply.Code)
		head.Kind, head.At, line = Goods, s.At, nil
	}
	found := stored{newAnswer(head.Head, size), digest(size, sum, line)}
	if !ours || recorded != "" && found.digest != recorded {
		return stored{}, errAltered
	}
	found.file, found.start, found.inFile = file, start, size
	return found, nil
}
