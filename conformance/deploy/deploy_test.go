//go:build conformance && linux

// Package deploy tests docs/buyer.service and the backup of docs/deploy.md. One
// test needs systemd-analyze. The other needs root, to be both the owner of the
// credential and an unprivileged user, and flock.
//
//	go test -tags conformance ./conformance/deploy
package deploy

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/pinbuy/pinbuy/internal/sandbox"
)

const (
	installed = "/usr/local/bin/buyer"
	nobody    = 65534
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func page(t *testing.T, name string) string {
	saved, err := os.ReadFile(filepath.Join("..", "..", "docs", name))
	check(t, err)
	return string(saved)
}

// values returns what the unit gives a setting, once for each line.
func values(unit, setting string) (all []string) {
	for _, match := range regexp.MustCompile(`(?m)^`+setting+`=(.*)$`).FindAllStringSubmatch(unit, -1) {
		all = append(all, match[1])
	}
	return all
}

func TestSystemdAcceptsTheUnit(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip("systemd-analyze is not installed")
	}
	program, err := os.Executable() // any will do: systemd checks only that it exists
	check(t, err)
	path := filepath.Join(t.TempDir(), "buyer.service")
	check(t, os.WriteFile(path, []byte(strings.Replace(page(t, "buyer.service"), installed, program, 1)), 0o644))
	// A misspelt setting is only a warning, which does not change the exit code.
	out, err := exec.Command("systemd-analyze", "verify", path).CombinedOutput()
	if err != nil || strings.Contains(string(out), "buyer.service") {
		t.Errorf("%v\n%s", err, out)
	}
}

// A machine is the folders that systemd would make for the unit.
type machine struct {
	*testing.T
	unit, binary, home, backups string
	env                         map[string]string
}

func newMachine(t *testing.T, key []byte) *machine {
	root, err := os.MkdirTemp("", "deploy") //nolint:usetesting // t.TempDir is closed to other users
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	check(t, os.Chmod(root, 0o755))
	m := &machine{T: t, unit: page(t, "buyer.service"), binary: filepath.Join(root, "buyer")}
	if out, err := exec.Command("go", "build", "-o", m.binary, "../../cmd/buyer").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	folder := func(name string, mode os.FileMode, owner int) string {
		path := filepath.Join(root, name)
		check(t, os.Mkdir(path, mode))
		check(t, os.Chown(path, owner, nobody))
		return path
	}
	m.home, m.backups = folder("state", 0o700, nobody), folder("backups", 0o700, nobody)
	// systemd grants a credential by an ACL, which stat shows as these modes.
	credentials := folder("credentials", 0o550, 0)
	name, _, _ := strings.Cut(values(m.unit, "LoadCredential")[0], ":")
	check(t, os.WriteFile(filepath.Join(credentials, name), key, 0o440))
	check(t, os.Chown(filepath.Join(credentials, name), 0, nobody))

	m.env = map[string]string{"STATE_DIRECTORY": m.home, "CREDENTIALS_DIRECTORY": credentials}
	for _, assignment := range values(m.unit, "Environment") {
		name, value, _ := strings.Cut(assignment, "=")
		m.env[name] = value
	}
	m.env["PORT"], m.env["BUYER_ORIGIN"] = "0", "https://buyer.example"
	return m
}

// command prepares a command line as systemd runs one: in /, as the service's user.
func (m *machine) command(line string) *exec.Cmd {
	words := strings.Fields(strings.Replace(line, installed, m.binary, 1))
	for i, word := range words {
		words[i] = os.Expand(word, func(name string) string { return m.env[name] })
	}
	cmd := exec.CommandContext(m.Context(), words[0], words[1:]...)
	cmd.Dir, cmd.Env = "/", []string{"PATH=" + os.Getenv("PATH")}
	for name, value := range m.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	cmd.Stderr = m.Output()
	return cmd
}

func (m *machine) run(line string) []byte {
	m.Helper()
	out, err := m.command(line).Output()
	if err != nil {
		m.Fatalf("%s: %v\n%s", line, err, out)
	}
	return out
}

// start runs the unit's ExecStart, and returns the URL that it serves.
func (m *machine) start() (url string, stop func()) {
	cmd := m.command(values(m.unit, "ExecStart")[0])
	out, err := cmd.StdoutPipe()
	check(m.T, err)
	check(m.T, cmd.Start())
	first, err := bufio.NewReader(out).ReadString('\n')
	check(m.T, err)
	return regexp.MustCompile(`http://\S+`).FindString(first), func() {
		check(m.T, cmd.Process.Signal(syscall.SIGTERM))
		check(m.T, cmd.Wait())
	}
}

type outcome struct {
	Kind   string
	Stored bool
}

func (m *machine) buy(url, token string) (o outcome) {
	order := strings.NewReader(`{"id": "first", "ask": "one espresso"}`)
	request, err := http.NewRequestWithContext(m.Context(), http.MethodPost, url+"/v1/purchases", order)
	check(m.T, err)
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	check(m.T, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || json.Unmarshal(body, &o) != nil || o.Kind != "landed" {
		m.Fatalf("%v: %s", err, body)
	}
	return o
}

func TestTheServiceBuysAndIsRestoredFromItsBackup(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can own a credential and become another user")
	}
	box, err := sandbox.Open(sandbox.Options{})
	check(t, err)
	defer box.Close()
	urls, err := box.Serve("127.0.0.1:0")
	check(t, err)
	m := newMachine(t, []byte(strings.ReplaceAll(fmt.Sprintf("%d", []byte(box.BuyerKey())), " ", ",")))
	config := filepath.Join(m.home, "config.toml")
	check(t, os.WriteFile(config, fmt.Appendf(nil, "rpc = %q\ngecko = %q\n", urls.RPC, urls.Gecko), 0o600))
	check(t, os.Chown(config, nobody, nobody))
	operator := installed + " --home " + m.home
	var agent struct{ Token string }
	check(t, json.Unmarshal(m.run(operator+" agent add assistant --daily 5 --json"), &agent))

	url, stop := m.start()
	m.buy(url, agent.Token)
	backup := regexp.MustCompile(`(?m)^flock .*$`).FindString(page(t, "deploy.md"))
	m.run(strings.NewReplacer("/var/lib/buyer", m.home, "/var/backups/buyer", m.backups).Replace(backup))
	stop()

	m.run("cp -p " + config + " " + m.backups)
	m.env["STATE_DIRECTORY"], operator = m.backups, installed+" --home "+m.backups
	url, stop = m.start()
	if again := m.buy(url, agent.Token); !again.Stored {
		t.Error("the restored home paid the id again")
	}
	for _, command := range []string{"resume", "audit", "log", "freeze"} {
		m.run(operator + " " + command)
	}
	stop()
}
