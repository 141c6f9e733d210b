package wallet

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

// An SSHAgent signs with an Ed25519 key that an ssh-agent holds. Such a key
// signs the bytes as they are, so its signature is also a Solana signature.
type SSHAgent struct {
	Socket  string           // SSH_AUTH_SOCK
	Address solana.PublicKey // zero if the agent holds only one such key
}

func (SSHAgent) String() string { return "ssh-agent" }

func (a SSHAgent) address(ctx context.Context) (solana.PublicKey, error) {
	keys, err := askAgent(ctx, a.Socket, agent.Agent.List)
	if err != nil {
		return solana.PublicKey{}, err
	}
	var held []solana.PublicKey
	for _, key := range keys {
		// A hardware key's type is another: it signs a wrapper around the bytes.
		parsed, _ := ssh.ParsePublicKey(key.Blob)
		if public, ok := parsed.(ssh.CryptoPublicKey); ok && parsed.Type() == ssh.KeyAlgoED25519 {
			raw, _ := public.CryptoPublicKey().(ed25519.PublicKey)
			held = append(held, solana.PublicKeyFromBytes(raw))
		}
	}
	switch {
	case len(held) == 0:
		err = refuse("an Ed25519 key in ssh-agent", "none", "Add one with `ssh-add FILE`, or unlock the agent with `ssh-add -X`.")
	case slices.Contains(held, a.Address):
		return a.Address, nil
	case !a.Address.IsZero():
		err = refuse(a.Address.String()+" in ssh-agent", fmt.Sprint(held),
			"Add that key with `ssh-add FILE`, or name one of those.")
	case len(held) > 1:
		err = refuse("one Ed25519 key in ssh-agent", fmt.Sprint(held),
			"Name the one that pays with `--signer ssh-agent:ADDRESS`.")
	default:
		return held[0], nil
	}
	return solana.PublicKey{}, err
}

func (a SSHAgent) sign(ctx context.Context, address solana.PublicKey, message []byte, _ *verify.Checked) (solana.Signature, error) {
	key, err := ssh.NewPublicKey(ed25519.PublicKey(address[:]))
	if err != nil {
		return solana.Signature{}, err
	}
	signature, err := askAgent(ctx, a.Socket, func(client agent.Agent) (*ssh.Signature, error) {
		return client.Sign(key, message)
	})
	if err != nil {
		return solana.Signature{}, err
	}
	return solana.SignatureFromBytes(signature.Blob), nil
}

// askAgent makes one call on a connection of its own, so that a call that
// hangs holds up no other, and an agent that was restarted is found again.
func askAgent[T any](ctx context.Context, socket string, call func(agent.Agent) (T, error)) (answer T, _ error) {
	conn, err := dialAgent(ctx, socket)
	if err != nil {
		return answer, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if answer, err = call(agent.NewClient(conn)); err != nil {
		return answer, refuse("ssh-agent's consent", "that it declined",
			"Check that it is unlocked and holds the key, with `ssh-add -l`, and confirm if it asks.")
	}
	return answer, nil
}

func dialAgent(ctx context.Context, socket string) (conn io.ReadWriteCloser, err error) {
	switch {
	case runtime.GOOS == "windows":
		const overlapped = 0x40000000 // or closing the pipe would not end a read
		pipe, refusal := agentPipe(socket)
		if refusal != nil {
			return nil, refusal
		}
		conn, err = os.OpenFile(pipe, os.O_RDWR|overlapped, 0)
	case socket == "":
		return nil, refuse("a running ssh-agent", "no SSH_AUTH_SOCK",
			"Start one with `eval $(ssh-agent)`. An MCP host or a service must pass that variable on.")
	default:
		conn, err = new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w; check that ssh-agent is running and that SSH_AUTH_SOCK names it", ErrNoAnswer, err)
	}
	return conn, nil
}

// agentPipe returns the named pipe of the agent on Windows. In Git Bash,
// SSH_AUTH_SOCK names an ordinary file, which a request would overwrite.
func agentPipe(socket string) (string, *pin.Refusal) {
	const pipes = `\\.\pipe\`
	if socket == "" {
		return pipes + "openssh-ssh-agent", nil
	}
	path := strings.ReplaceAll(socket, "/", `\`)
	if strings.HasPrefix(strings.ToLower(path), pipes) && !strings.Contains(path, `\..`) {
		return path, nil
	}
	return "", refuse("an ssh-agent on a named pipe", "SSH_AUTH_SOCK="+socket,
		"Git Bash's agent cannot be used. Unset SSH_AUTH_SOCK, and add the key to Windows' own OpenSSH Authentication Agent.")
}
