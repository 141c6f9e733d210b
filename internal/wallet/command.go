package wallet

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
	"github.com/pinbuy/pinbuy/verify"
)

// A Command signs by running the operator's program, with no shell, and with
// "address" or "sign" as its last argument. docs/signers.md has the protocol.
type Command struct {
	Words []string // the program and its arguments
	Dir   string
}

// exitTryAgain is EX_TEMPFAIL: the program could not reach whatever holds the key.
const exitTryAgain = 75

// String leaves out the arguments, which may hold a token.
func (Command) String() string { return "signer_command" }

func (c Command) address(ctx context.Context) (solana.PublicKey, error) {
	printed, err := c.run(ctx, "address", nil)
	if err != nil {
		return solana.PublicKey{}, err
	}
	address, err := text.Address(printed)
	if err != nil || address.IsZero() {
		return address, misprinted("an address in base58", printed)
	}
	return address, nil
}

func (c Command) sign(ctx context.Context, address solana.PublicKey, message []byte, checked *verify.Checked) (solana.Signature, error) {
	var p *pin.Pin
	var purpose verify.Purpose
	if checked != nil {
		p, purpose = new(checked.Pin()), checked.Purpose()
	}
	pinned, err := json.Marshal(p)
	if err != nil {
		return solana.Signature{}, err
	}
	printed, err := c.run(ctx, "sign", message,
		"BUYER_ADDRESS="+address.String(), "BUYER_PIN="+string(pinned), "BUYER_PURPOSE="+string(purpose))
	if err != nil {
		return solana.Signature{}, err
	}
	// In base64, 64 bytes end with "=", which is no digit of base58.
	if raw, err := base64.StdEncoding.DecodeString(printed); err == nil && len(raw) == solana.SignatureLength {
		return solana.SignatureFromBytes(raw), nil
	}
	signature, err := text.Signature(printed)
	if err != nil {
		return signature, misprinted("a signature of 64 bytes in base58 or base64", printed)
	}
	return signature, nil
}

// misprinted never repeats the output, which may be the secret.
func misprinted(wanted, printed string) error {
	return refuse(wanted+" from signer_command", fmt.Sprintf("%d characters that are not one", len(printed)),
		"The program must print that and nothing else; `buyer help config` has the protocol.")
}

func (c Command) run(ctx context.Context, verb string, input []byte, variables ...string) (string, error) {
	var stdout, stderr tail
	cmd := exec.CommandContext(ctx, c.Words[0], append(slices.Clone(c.Words[1:]), verb)...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Dir, bytes.NewReader(input), &stdout, &stderr
	cmd.Env = append(cmd.Environ(), variables...)
	cmd.WaitDelay = time.Second // a child of the program may outlive it, with its output still open
	err := cmd.Run()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return strings.TrimSpace(string(stdout)), nil
	case !exited:
		return "", refuse("a signer_command that runs", err.Error(),
			"Check its path and permissions in config.toml; `buyer help config` shows the form.")
	case exit.ExitCode() == exitTryAgain || !exit.Exited():
		return "", fmt.Errorf("%w: signer_command ended with %w, saying %s", ErrNoAnswer, exit, stderr.reason())
	default:
		return "", refuse("signer_command's consent", fmt.Sprintf("%v, saying %s", exit, stderr.reason()),
			"The operator's signer declined; `buyer help config` says what it is asked.")
	}
}

// A tail keeps the end of a stream, where a program says why it failed.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(len(*t)-4096, 0):]
	return len(p), nil
}

// reason returns the last line, less anything that could be a key, a token or a
// URL with one: it goes to the journal, and to the agent that asked.
func (t tail) reason() string {
	said := strings.TrimSpace(string(t))
	said = said[strings.LastIndexByte(said, '\n')+1:]
	said = regexp.MustCompile(`\w+://\S+|[\w+/.=-]{24,}|(\d+[, ]+){8,}\d*`).ReplaceAllString(said, "…")
	return text.Quote(cmp.Or(said, "nothing"))
}
