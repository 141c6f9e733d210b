package wallet

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

var secret = solana.PrivateKey(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{201}, 32)))

func list(b []byte) string { return strings.ReplaceAll(fmt.Sprintf("%d", b), " ", ",") }

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func keyFile(t *testing.T, dir, content string) string {
	t.Helper()
	path := filepath.Join(dir, "key.json")
	must(t, os.MkdirAll(dir, 0o700), os.WriteFile(path, []byte(content), 0o600))
	return path
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	r, ok := errors.AsType[*pin.Refusal](err)
	if !ok || r.Field != pin.FieldKey || !strings.Contains(r.Error(), want) || r.Advice() == "" {
		t.Fatalf("got %v, want a refusal on key that says %q", err, want)
	}
	if all := r.Error() + r.Advice(); strings.Contains(all, "201,") || strings.Contains(all, secret.String()[:12]) {
		t.Fatalf("the refusal shows the secret: %s", all)
	}
}

func TestRow56Content(t *testing.T) {
	for content, want := range map[string]string{
		list(secret[:63]): "63 bytes instead of 64",
		list(slices.Concat(secret[:32], program.ClassMint[:])): "public half",
		strings.Replace(list(secret), "201", "256", 1):         "no JSON list",
		secret.String():                "no JSON list",
		"":                             "no JSON list",
		strings.Repeat(" ", MaxFile+1): "the limit is",
	} {
		_, err := Load(keyFile(t, t.TempDir(), content))
		refused(t, err, want)
	}
	key, err := Load(keyFile(t, t.TempDir(), "\ufeff "+strings.ReplaceAll(list(secret), ",", ",\r\n ")+"\r\n"))
	if err != nil || key.Address() != secret.PublicKey() {
		t.Errorf("a file from a Windows editor gave %v, %v", key, err)
	}
}

func TestRow56Place(t *testing.T) {
	root := t.TempDir()
	inside := keyFile(t, filepath.Join(root, "repo", "a", "b"), list(secret))
	must(t, os.WriteFile(filepath.Join(root, "repo", ".git"), []byte("gitdir: elsewhere"), 0o600))
	_, err := Load(inside)
	refused(t, err, "git work tree")
	_, err = Create(filepath.Join(root, "repo", "not", "yet", "key.json"))
	refused(t, err, "git work tree")
	_, err = Load(root)
	refused(t, err, "regular file")
	_, err = Load(filepath.Join(root, "none"))
	if refused(t, err, "nothing at"); !errors.Is(err, fs.ErrNotExist) {
		t.Error("a missing file is not fs.ErrNotExist")
	}
	if runtime.GOOS == "windows" {
		return
	}
	must(t, os.Symlink(inside, filepath.Join(root, "file")), os.Symlink(filepath.Dir(inside), filepath.Join(root, "folder")))
	_, err = Load(filepath.Join(root, "file"))
	refused(t, err, "git work tree")
	t.Chdir(filepath.Join(root, "folder"))
	_, err = Create("new.json")
	refused(t, err, "git work tree")
	must(t, os.Chmod(inside, 0o644))
	_, err = Load(inside)
	refused(t, err, "mode 0644")
}

func TestAKeyIsNeverOverwritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "keys", "key.json")
	first, err := Create(path)
	must(t, err)
	_, err = Import(path, []byte(secret.String()))
	refused(t, err, "a file at")
	kept, err := Load(path)
	if entries, _ := os.ReadDir(filepath.Dir(path)); err != nil || kept.Address() != first.Address() || len(entries) != 1 {
		t.Errorf("kept %v of %v, among %v: %v", kept, first, entries, err)
	}
}

func TestASecretInPlaceOfAPathIsNotRepeated(t *testing.T) {
	for _, typed := range []string{secret.String(), list(secret), strings.ReplaceAll(list(secret), ",", ",  ")} {
		path := filepath.Join(t.TempDir(), typed)
		_, err := Load(path)
		refused(t, err, "the secret itself")
		_, err = Create(path)
		refused(t, err, "the secret itself")
	}
}

func TestImport(t *testing.T) {
	for _, typed := range []string{secret.String(), ` "` + secret.String() + "\"\r\n", list(secret)} {
		key, err := Import(filepath.Join(t.TempDir(), "key.json"), []byte(typed))
		if err != nil || key.Address() != secret.PublicKey() {
			t.Errorf("got %v, %v", key, err)
		}
	}
	for typed, want := range map[string]string{program.ClassMint.String(): "address", secret.String() + "0": "base58", "": "base58"} {
		_, err := Import(filepath.Join(t.TempDir(), "key.json"), []byte(typed))
		refused(t, err, want)
	}
}

func TestAKeyDoesNotPrintItsSecret(t *testing.T) {
	key := FromPrivate(secret)
	shown := fmt.Sprintf("%v %+v %#v %v", key, key.Manager(), key, struct{ k Key }{key})
	for _, leak := range []string{"201 201", "0xc9, 0xc9", secret.String()} {
		if strings.Contains(shown, leak) {
			t.Fatal(shown)
		}
	}
}

func TestAManagerSignsOnlyUpkeep(t *testing.T) {
	m, other := FromPrivate(secret).Manager(), FromPrivate(solana.NewWallet().PrivateKey).Manager()
	me := m.Address()
	upkeep := []solana.Instruction{
		program.StoreCall{Op: program.Initialize, Store: "shop"}.Manage(me, solana.PublicKey{}),
		program.CreateAccount(me, other.Address(), solana.TokenProgramID, 1, program.MintSize),
		program.InitializeMint(other.Address(), me, 6), program.CreateATA(me, me, program.ClassMint),
		program.MintTo(program.ClassMint, me, me, 1), program.SendLamports(me, program.ClassAuthority, 1),
	}
	tx, err := m.Sign(solana.Hash{1}, upkeep, other)
	must(t, err)
	must(t, tx.VerifySignatures())
	if _, err := m.Sign(solana.Hash{1}, upkeep); err == nil {
		t.Error("signed without the new account's key")
	}
	for name, in := range map[string]solana.Instruction{
		"purchase": program.Purchase{Store: "shop", Product: "Tea", Buyer: me, Authority: program.ClassAuthority, Mint: program.ClassMint}.Instruction(),
		"transfer": program.TransferChecked(me, program.ClassMint, program.ClassAuthority, me, 1, 6),
		"approval": program.ApproveChecked(me, program.ClassMint, program.ClassAuthority, me, 1, 6),
		"unknown":  solana.NewInstruction(solana.MemoProgramID, nil, []byte("x")),
	} {
		if _, err := m.Sign(solana.Hash{1}, append(upkeep[:1:1], in)); err == nil || !strings.Contains(err.Error(), "not store or token upkeep") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestSignNeedsAPurchaseCheckedForThisKey(t *testing.T) {
	box, err := sandbox.Open(sandbox.Options{Manual: true})
	must(t, err)
	defer box.Close()
	urls, err := box.Serve("127.0.0.1:0")
	must(t, err)
	node, err := chain.New(urls.RPC, chain.Options{})
	must(t, err)
	key := FromPrivate(box.BuyerKey())
	menu, err := node.Menu(t.Context(), program.ClassStoreName, program.ClassMint)
	must(t, err)
	p, err := pin.New(pin.Request{Ask: "Espresso", Network: pin.Sandbox, Buyer: key.Address(), BudgetRaw: 1_000_000}, menu)
	must(t, err)
	blockhash, _, err := node.Blockhash(t.Context())
	must(t, err)
	unsigned, err := program.Unsigned(p.Buyer, blockhash, program.Purchase{Store: p.Store, Product: p.Product, Buyer: p.Buyer, Authority: p.Authority, Mint: p.Mint}.Instruction())
	must(t, err)
	facts, err := node.Facts(t.Context(), p, unsigned)
	must(t, err)
	checked, _ := verify.Check(p, unsigned, facts, verify.Terms{})

	signed, err := key.Sign(t.Context(), checked)
	must(t, err, node.Send(t.Context(), signed))
	_, err = FromPrivate(secret).Sign(t.Context(), checked)
	if r, ok := errors.AsType[*pin.Refusal](err); !ok || r.Field != pin.FieldBuyer {
		t.Errorf("another key gave %v", err)
	}
	if _, err := key.Sign(t.Context(), verify.Checked{}); err == nil {
		t.Error("signed the zero Checked")
	}
}

func TestSignRequestSignsOnlyHTTPText(t *testing.T) {
	key, base := FromPrivate(secret), []byte("\"@method\": GET\n\"@signature-params\": (\"@method\")")
	signature, err := key.SignRequest(base)
	if err != nil || !solana.SignatureFromBytes(signature).Verify(key.Address(), base) {
		t.Errorf("bad signature: %v", err)
	}
	for _, other := range [][]byte{nil, append([]byte{1, 0, 0}, base...), []byte(`"@method": GET`)} {
		if _, err := key.SignRequest(other); err == nil {
			t.Errorf("signed %q", other)
		}
	}
	if _, err := (Key{}).SignRequest(base); err == nil {
		t.Error("the zero Key signed")
	}
}
