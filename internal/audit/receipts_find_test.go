package audit

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"
)

var someSignature = solana.Signature{9}

func layOut(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for path, content := range files {
		must(0, os.MkdirAll(filepath.Dir(path), 0o700))
		if target, link := strings.CutPrefix(content, "->"); !link {
			must(0, os.WriteFile(path, []byte(strings.ReplaceAll(content, "RECEIPT", `{"store": "s", "signature": "`+someSignature.String()+`"}`)), 0o600))
		} else if os.Symlink(target, path) != nil {
			t.Skip("this system makes no links")
		}
	}
}

// finds demands a line for each submission: its folder, its path, and the start of why it is unusable.
func finds(t *testing.T, typed string, want ...string) {
	t.Helper()
	var got []string
	for _, c := range FindHandIns(t.Context(), strings.Fields(typed)).Submissions {
		got = append(got, filepath.ToSlash(fmt.Sprint(c.Folder, " ", c.Path, " ", c.Unusable)))
	}
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("%s:\ngot  %q\nwant %q", typed, got, want)
	}
}

func TestFindInAClass(t *testing.T) {
	layOut(t, map[string]string{
		"class/ana/receipts/a.json": "RECEIPT", "class/ana/receipts/a.md": "", "class/ana/package.json": "{}",
		"class/ana/.recorded/receipts/r.json": "RECEIPT", "class/ana/node_modules/receipts/n.json": "RECEIPT",
		"class/ana/fixtures/case.json": `{"calls": RECEIPT}`, "class/ana/CLAUDE.md": "->receipts/a.md",
		"class/bo/work/evidence/devnet/receipts/B.JSON": "\ufeffRECEIPT\r\n",
		"class/cy/README.md":                            "",
		"class/di/receipts/cut.json":                    `{"store"`, "class/di/receipts/list.json": "[]", "class/di/receipts/loop": "->..",
		"class/di/receipts/big.json":   strings.Repeat(" ", maxReceiptBytes) + "RECEIPT",
		"class/di/receipts/twice.json": `{"store": "a", "store": "b"}`, "class/di/receipts/z.json": "RECEIPT",
	})
	ana := "class/ana class/ana/receipts/a.json <nil>"
	finds(t, "class", ana,
		"class/bo class/bo/work/evidence/devnet/receipts/B.JSON <nil>",
		"class/cy class/cy it holds no receipts",
		"class/di class/di/receipts/loop it is a link",
		"class/di class/di/receipts/big.json it is no receipt",
		"class/di class/di/receipts/cut.json it is no receipt",
		"class/di class/di/receipts/list.json it is no receipt",
		`class/di class/di/receipts/twice.json it is no receipt: it gives "store" twice`,
		"class/di class/di/receipts/z.json <nil>")
	for _, typed := range []string{"class/ana", "class/ana/receipts/", "class/ana/receipts/a.json class/ana/receipts/a.md", "class/ana class/ana/receipts ./class/ana"} {
		finds(t, typed, ana)
	}
	finds(t, "class/cy nowhere class/ana/package.json", "class/cy class/cy it holds no", "nowhere nowhere there is no such", "class/ana class/ana/package.json it is no receipt")
	signature := someSignature.String()
	finds(t, signature+" https://explorer.solana.com/tx/"+signature+"?cluster=devnet", signature+"  <nil>", signature+"  <nil>")
}

func TestFindStopsAtAHugeFolder(t *testing.T) {
	layOut(t, map[string]string{"class/ana/data/0": "", "class/ana/receipts/a.json": "RECEIPT", "class/bo/" + strings.Repeat("d/", maxDepth) + "b.json": "RECEIPT"})
	for i := range maxInFolder {
		must(0, os.WriteFile(fmt.Sprint("class/ana/data/x", i), nil, 0o600))
	}
	finds(t, "class", "class/ana class/ana/receipts/a.json <nil>", "class/ana class/ana/data it holds more than", "class/bo class/bo/d/d")
}

func TestAMadeUpSignatureIsNotFound(t *testing.T) {
	for signature, want := range map[string]Verdict{`"` + strings.Repeat("z", 88) + `"`: NotFound, `"5xFAKE0"`: NotFound, `""`: Unknown, "null": Unknown} {
		layOut(t, map[string]string{"r.json": `{"store": "s", "signature": ` + signature + `}`})
		if r := (ReceiptChecker{}).Check(t.Context(), []Submission{readSubmission("r.json")})[0]; r.Verdict != want {
			t.Errorf("%s: got %s (%s), want %s", signature, r.Verdict, r.Reason, want)
		}
	}
}

func TestASecretKeyIsNoSignature(t *testing.T) {
	key := must(solana.NewRandomPrivateKey()).String()
	layOut(t, map[string]string{"r.json": `{"store": "s", "signature": "` + key + `"}`})
	finds(t, "r.json", ". r.json it is no receipt: its signature is a secret key")
}
