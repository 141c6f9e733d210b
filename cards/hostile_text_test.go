package cards

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/gagliardetto/solana-go"
	"github.com/rs/zerolog"

	"github.com/pinbuy/pinbuy/buyer"
	"github.com/pinbuy/pinbuy/internal/fault"
	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/internal/testkit"
	"github.com/pinbuy/pinbuy/pin"
)

// hostile matches what must not reach one line of a terminal.
var hostile = regexp.MustCompile("[\x00-\x1f\x7f\u202e\u3164]")

// payload clears the screen, sets the clipboard, forges a line and hides text.
const payload = "\x1b[2J\x1b]52;c;QQ\a\r\n#\u202e\u3164"

func (w *world) write(name string, content []byte, mode fs.FileMode) string {
	file := filepath.Join(w.config.Home, name)
	w.must(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, content, mode), os.Chmod(file, mode))
	return file
}

// rewriting replaces one of Gecko's answers, given the signed bytes if it was sent any.
func rewriting(tool gecko.Tool, answer func(transaction []byte) string) func(gecko.Tool, json.RawMessage, json.RawMessage) json.RawMessage {
	return func(called gecko.Tool, arguments, honest json.RawMessage) json.RawMessage {
		var a struct{ Transaction []byte }
		if called != tool || json.Unmarshal(arguments, &a) != nil {
			return honest
		}
		return json.RawMessage(answer(a.Transaction))
	}
}

func asJSON(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}

// evidenceStaysText checks the name and the content of each evidence file.
var evidenceStaysText = then(func(w *world, o buyer.Outcome) {
	ours := regexp.MustCompile(`^((intents|refusals)/[0-9T.]+-[a-z0-9-]+\.json|receipts/[0-9A-Za-z]{8}\.(json|md))$`)
	dir, files := os.DirFS(filepath.Join(w.config.Home, "evidence", "sandbox")), 0
	w.must(fs.WalkDir(dir, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		files++
		w.expect(ours.MatchString(name), "a file is named "+name)
		w.expect(path.Dir(name) != "receipts" || strings.Contains(name, o.Signature.String()[:8]), name+" is not named by our signature")
		content, err := fs.ReadFile(dir, name)
		w.expect(utf8.Valid(content) && len(content) < 64<<10, name+" is not short, valid text")
		for line := range strings.SplitSeq(string(content), "\n") {
			w.expect(!hostile.MatchString(line) && !strings.HasPrefix(line, "#\\u"), fmt.Sprintf("%s has the line %+q", name, line))
		}
		return err
	}))
	w.expect(files > 0, "there is no evidence")
	for _, step := range o.Steps {
		w.expect(!hostile.MatchString(step.Detail) && len(step.Detail) < 4<<10, fmt.Sprintf("step %s says %+.200q", step.Name, step.Detail))
	}
})

func TestRow32OutsideTextStaysText(t *testing.T) {
	flood := payload + strings.Repeat("A", 1<<20)
	variants := []variant{
		{32, "in the name of what is bought", paidOnce, selling("one Tea"+payload, item("Tea"+payload, price))},
		{32, "in a name that is a path", paidOnce, selling("one Tea (../../../x)", item("Tea (../../../x)", price))},
		{32, "in a name that is Markdown", paidOnce, both(selling("one Tea (<img>`|[a](b))", item("Tea (<img>`|[a](b))", price)),
			then(func(w *world, o buyer.Outcome) {
				if o.Receipt != nil {
					outsideCode := regexp.MustCompile("``.*?``|`.*?`").ReplaceAll(o.Receipt.Markdown(), nil)
					w.expect(!regexp.MustCompile(`[^\\]<img|[^\\]\[a\]\(`).Match(outsideCode), "the name is markup: "+string(outsideCode))
				}
			}))},
		{32, "in the menu", named("terminal-escapes").Expected, named("terminal-escapes").stage},
		{32, "in the bytes", refused(pin.FieldProduct, pin.Name(espresso), pin.Name(payload)),
			lying(func(d *fault.Draft) { d.Order.Product = payload; d.Calls[0] = d.Order.Instruction() })},
		{32, "invalid UTF-8 in the bytes", refused(pin.FieldInstructions, varies, varies),
			lying(func(d *fault.Draft) { d.Order.Product = "\xff\x9b2J"; d.Calls[0] = d.Order.Instruction() })},
		{32, "invalid UTF-8 in the menu", refused(pin.FieldStore, pin.Name(program.ClassStoreName), varies), func(w *world) {
			w.edit(program.StoreAddress(program.ClassStoreName), func(a *ledger.Account) {
				a.Data = bytes.Replace(a.Data, []byte("Beans"), []byte("\xff\x9b2J!"), 1)
			})
		}},
		{32, "in Gecko's code and reason", Expected{Outcome: buyer.GeckoRefused, Field: Fields{"gecko:x"}}, func(w *world) {
			w.gecko.Rewrite = rewriting(gecko.PreparePurchase, func([]byte) string {
				return `{"refused":true,"code":"../../x","reason":` + asJSON(flood) + `}`
			})
		}},
		{32, "in Gecko's error", Expected{Outcome: buyer.Unavailable}, func(w *world) {
			w.gecko.Rewrite = rewriting(gecko.PreparePurchase, func([]byte) string { return `{"error":` + asJSON(flood) + `}` })
		}},
		{32, "in Gecko's network", refused(pin.FieldCluster, varies, varies), lying(fault.Saying("network", asJSON(flood)))},
		{32, "in a node's error", Expected{Outcome: buyer.Unavailable}, failing("isBlockhashValid", fault.RPCError(-32602, flood))},
		{32, "in a node's error page", Expected{Outcome: buyer.Unavailable}, failing("isBlockhashValid", fault.HTTPStatus(403, "\xff"+flood))},
		{32, "in a simulation's error", refused(pin.FieldSimulation, varies, varies), failing("simulateTransaction", fault.Set("value.err", asJSON(flood)))},
		{32, "a path as the node's signature", paidOnce, failing(send, fault.Set("", `"../../../x"`))},
		{32, "a path as Gecko's signature", paidOnce, func(w *world) {
			w.config.RelayVia = buyer.RelayGecko
			w.gecko.Rewrite = rewriting(gecko.SubmitTransaction, func([]byte) string { return `{"confirmed":true,"signature":"../../../x"}` })
		}},
	}
	for i := range variants {
		variants[i].stage = both(variants[i].stage, evidenceStaysText)
	}
	playVariants(t, 0, variants)
}

func keyList(secret []byte) []byte {
	return bytes.ReplaceAll(fmt.Append(nil, secret), []byte(" "), []byte(","))
}

// keyHidden looks for the buyer's seed in each form that it could be written in.
var keyHidden = then(func(w *world, o buyer.Outcome) {
	w.must(os.RemoveAll(filepath.Join(w.config.Home, "keys")))
	secret := w.BuyerKey()
	for _, form := range [][]byte{secret[:32], []byte(secret.String()), bytes.Trim(keyList(secret[:8]), "[]"), fmt.Appendf(nil, "%x", []byte(secret[:32]))} {
		w.expectHidden(o, form)
	}
})

func badKey(name, asked string, place func(*world) string) variant {
	return variant{56, name, refused(pin.FieldKey, pin.Text(asked), varies), both(func(w *world) { w.config.Keypair = place(w) }, keyHidden)}
}

func inWorkTree(w *world) string {
	w.write("keys/repo/.git/HEAD", []byte("ref: refs/heads/main\n"), 0o600)
	return w.write("keys/repo/buyer.json", keyList(w.BuyerKey()), 0o600)
}

func TestRow56KeyFiles(t *testing.T) {
	playVariants(t, 0, []variant{
		{56, "a purchase leaves no trace of the key", paidOnce, keyHidden},
		badKey("in a git work tree", outsideGit, inWorkTree),
		badKey("63 bytes", "a Solana CLI key file", func(w *world) string { return w.write("keys/buyer.json", keyList(w.BuyerKey()[:63]), 0o600) }),
		badKey("another public half", "a Solana CLI key file", func(w *world) string {
			return w.write("keys/buyer.json", keyList(append(bytes.Clone(w.BuyerKey()[:32]), solana.TokenProgramID[:]...)), 0o600)
		}),
	})
}

const outsideGit = "a key outside any git work tree"

// logged keeps the debug log and the progress notes in the home, to be searched with it.
func logged(w *world) {
	file, err := os.Create(filepath.Join(w.config.Home, "output.txt"))
	w.must(err)
	w.config.Log = zerolog.New(file)
	w.request.OnNote = func(note buyer.Note) { fmt.Fprintln(file, note) }
	then(func(w *world, _ buyer.Outcome) {
		info, err := file.Stat()
		w.must(err, file.Close())
		w.expect(err == nil && info.Size() > 0, "nothing was logged")
	})(w)
}

func TestRow57URLKeys(t *testing.T) {
	var variants []variant
	add := func(name string, want Expected, stage func(*world)) {
		variants = append(variants, variant{57, name, want, both(leaking(stage), logged)})
	}
	for name, breakdown := range map[string]fault.NodeFault{
		"timeout":  testkit.Hang(),
		"429":      fault.On(fault.Method(), testkit.RetryAfter(86400), fault.HTTPStatus(429, "slow down, "+urlKey)),
		"redirect": fault.Redirect("/gecko?from=" + urlKey),
		"hang-up":  fault.DropReply(),
		"echo":     fault.RPCError(-32603, "bad key "+urlKey),
	} {
		for method, want := range map[string]Expected{"getGenesisHash": {Outcome: buyer.Unavailable}, "isBlockhashValid": {Outcome: buyer.Unavailable}, status: paidUnproved} {
			add(name+" at "+method, want, func(w *world) {
				w.looks = 1
				if name == "timeout" {
					w.on(fault.Method(method), w.timingOut(breakdown))
				} else {
					w.on(fault.Method(method), breakdown)
				}
			})
		}
	}
	add("echo in a simulation", refused(pin.FieldSimulation, varies, varies), failing("simulateTransaction", fault.Set("value.err", asJSON(urlKey))))
	add("a purchase relayed by Gecko", paidOnce, func(w *world) { w.config.RelayVia = buyer.RelayGecko })
	playVariants(t, 0, variants)
}
