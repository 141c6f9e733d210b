//go:build unix

package cli

import (
	"bufio"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

func init() {
	scriptPrograms["kms"] = kms
	scriptCommands["sshagent"] = func(ts *testscript.TestScript, _ bool, _ []string) { inSSHAgent(ts, "honest") }
	scriptCommands["trust"] = func(ts *testscript.TestScript, _ bool, args []string) {
		configure(ts, ts.ReadFile("home/config.toml")+fmt.Sprintf("[[agent]]\nname = 'a'\nkeyid = '%s'", args[0]))
	}
	scriptCommands["sshadd"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		ts.Check(dialAgent(ts).Add(agent.AddedKey{PrivateKey: ed25519.PrivateKey(solana.NewWallet().PrivateKey)}))
	}
}

// TestEverySigner runs one transcript over every way to hold the key. In it,
// `signer HOW` hands the funded buyer's key to a signer that behaves so.
func TestEverySigner(t *testing.T) {
	t.Parallel()
	for name, install := range map[string]func(ts *testscript.TestScript, how string){"file": inFile, "ssh-agent": inSSHAgent, "command": inCommand} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			commands := map[string]scriptCommand{"signer": func(ts *testscript.TestScript, _ bool, args []string) { install(ts, args[0]) }}
			maps.Copy(commands, scriptCommands)
			testscript.Run(t, testscript.Params{
				Files: []string{"../../testdata/signers.txtar"}, Cmds: commands, Setup: isolate, RequireExplicitExec: true,
				Condition: func(condition string) (bool, error) { return condition == name, nil },
			})
		})
	}
}

func configure(ts *testscript.TestScript, line string) {
	ts.Check(os.MkdirAll(ts.Getenv("BUYER_HOME"), 0o700))
	ts.Check(os.WriteFile(filepath.Join(ts.Getenv("BUYER_HOME"), "config.toml"), []byte(line+"\n"), 0o600))
}

func inFile(ts *testscript.TestScript, _ string) {
	configure(ts, fmt.Sprintf("keypair = '%s'", ts.Getenv("KEYPAIR")))
}

func inCommand(ts *testscript.TestScript, how string) {
	configure(ts, fmt.Sprintf("signer_command = ['kms', '%s', '%s']", ts.Getenv("KEYPAIR"), how))
}

// kms KEYFILE HOW VERB is an operator's program. It notes the last pin, and every purpose, in the home folder.
func kms() {
	key, err := solana.PrivateKeyFromSolanaKeygenFile(os.Args[1])
	if err != nil {
		panic(err)
	}
	if os.Args[3] == "address" {
		fmt.Println(key.PublicKey())
		return
	}
	message, _ := io.ReadAll(os.Stdin)
	_ = os.WriteFile("pin.json", []byte(os.Getenv("BUYER_PIN")), 0o600)
	asked, _ := os.ReadFile("purposes.txt")
	_ = os.WriteFile("purposes.txt", fmt.Appendf(asked, "%s,", os.Getenv("BUYER_PURPOSE")), 0o600)
	switch os.Args[2] {
	case "hangs":
		time.Sleep(time.Hour)
	case "declines":
		fmt.Fprintln(os.Stderr, "starting\n\x1b[2Jnot on Sundays, with", key)
		os.Exit(1)
	case "freezes":
		_ = exec.Command("buyer", "freeze").Run()
	case "down":
		os.Exit(75)
	case "leaks":
		fmt.Println("key:", key)
		return
	case "lies":
		message[len(message)-1]++
	case "base64":
		fmt.Println(base64.StdEncoding.EncodeToString(ed25519.Sign(ed25519.PrivateKey(key), message)))
		return
	}
	fmt.Println(solana.SignatureFromBytes(ed25519.Sign(ed25519.PrivateKey(key), message)))
}

// inSSHAgent starts OpenSSH's own agent. It declines by asking a confirmation
// that is refused; it hangs or lies through a relay in front of it.
func inSSHAgent(ts *testscript.TestScript, how string) {
	if _, err := exec.LookPath("ssh-agent"); err != nil {
		if os.Getenv("PINBUY_REQUIRE_SHARED") == "" {
			ts.Value(testingT{}).(testscript.T).Skip("no ssh-agent is installed")
		}
		ts.Check(err)
	}
	dir, err := os.MkdirTemp("", "agent") // a socket's path must be short
	ts.Check(err)
	ts.Defer(func() { _ = os.RemoveAll(dir) })
	ts.Setenv("SSH_AUTH_SOCK", filepath.Join(dir, "real"))
	daemon := exec.Command("ssh-agent", "-D", "-s", "-a", ts.Getenv("SSH_AUTH_SOCK"))
	daemon.Env = []string{"SSH_ASKPASS=false", "SSH_ASKPASS_REQUIRE=force", "PATH=" + os.Getenv("PATH")}
	out, err := daemon.StdoutPipe()
	ts.Check(errors.Join(err, daemon.Start()))
	ts.Defer(func() { _, _ = daemon.Process.Kill(), daemon.Wait() })
	_, err = bufio.NewReader(out).ReadString('\n') // it prints its socket once it listens
	ts.Check(err)
	client := dialAgent(ts)
	ts.Check(client.Add(agent.AddedKey{PrivateKey: ed25519.PrivateKey(servedBy(ts).box.BuyerKey()), ConfirmBeforeUse: how == "declines"}))
	configure(ts, "signer = 'ssh-agent'")
	if how != "hangs" && how != "lies" {
		return
	}
	ts.Setenv("SSH_AUTH_SOCK", filepath.Join(dir, "relay"))
	listener, err := net.Listen("unix", ts.Getenv("SSH_AUTH_SOCK"))
	ts.Check(err)
	relay := faultyAgent{client, how, make(chan struct{})}
	ts.Defer(func() { close(relay.ended); _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() { _, _ = agent.ServeAgent(relay, conn), conn.Close() }()
		}
	}()
}

func dialAgent(ts *testscript.TestScript) agent.Agent {
	conn, err := net.Dial("unix", ts.Getenv("SSH_AUTH_SOCK"))
	ts.Check(err)
	ts.Defer(func() { _ = conn.Close() })
	return agent.NewClient(conn)
}

type faultyAgent struct {
	agent.Agent
	how   string
	ended chan struct{}
}

func (f faultyAgent) Sign(key ssh.PublicKey, message []byte) (*ssh.Signature, error) {
	if f.how == "hangs" {
		<-f.ended
		return &ssh.Signature{}, nil
	}
	return f.Agent.Sign(key, append(message, 0))
}
