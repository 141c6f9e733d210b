package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/pin"
)

// classDir returns the folder in which the class's scripts keep their keys.
func classDir() string {
	if dir := env("DEV3PACK_HOME"); dir != "" {
		return Path(dir)
	}
	return Path("~/.config/dev3pack")
}

func env(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// classVariables reads the class's environment variables for a live network.
func classVariables(network pin.Network) (section, error) {
	prefix := "GECKO_" + strings.ToUpper(string(network))
	s := section{Options: Options{RPC: env(prefix + "_RPC"), Gecko: env("GECKO_MCP_URL"), Keypair: Path(env(prefix + "_KEYPAIR"))}}
	// The class sets this variable to a devnet token, which mainnet does not have.
	if mint := env("GECKO_PAY_MINT"); network == pin.Devnet && mint != "" {
		if err := s.Mint.UnmarshalText([]byte(mint)); err != nil {
			return s, fmt.Errorf("GECKO_PAY_MINT: %w", err)
		}
	}
	return s, nil
}

// classSetup reads what the class's own set-up left in dir.
func classSetup(network pin.Network, dir string) (section, error) {
	existing := func(name string) string {
		path := resolve(dir, name)
		if _, err := os.Lstat(path); err != nil {
			return ""
		}
		return path
	}
	if network == pin.Mainnet {
		return section{Options: Options{Keypair: existing("mainnet-wallet.json")}}, nil
	}
	s := section{Options: Options{Keypair: existing("devnet-buyer.json"), OwnerKeypair: existing("devnet-owner.json")}}
	path := filepath.Join(dir, "devnet.json")
	data, err := disk.ReadText(path, MaxFile)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err != nil {
		return s, err
	}
	var saved struct {
		RPC          Trimmed
		Owner, Buyer struct{ Keypair Trimmed }
		Mint         Address
	}
	if err := json.Unmarshal(data, &saved); err != nil {
		return s, fmt.Errorf("%s: %w; mend it, or move it away and run `buyer setup --devnet`", path, err)
	}
	return section{
		Options: Options{RPC: string(saved.RPC), Keypair: string(saved.Buyer.Keypair), OwnerKeypair: string(saved.Owner.Keypair)},
		OwnMint: saved.Mint,
	}.from(dir).over(s), nil
}
