package buyer

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/home"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/pin"
)

// A Sandbox is a chain of its own for a test: the class's store, a funded
// buyer, a stand-in for Gecko and an x402 seller, on loopback.
type Sandbox struct {
	// Config buys there as Buyer, from a temporary home. Change a copy at will.
	Config Config
	Buyer  solana.PublicKey
	Seller string // the x402 seller's base URL; try Seller+"/v2"

	box  *sandbox.Sandbox
	home string // to remove; the caller may change Config.Home
}

// SandboxOptions configure a Sandbox. The zero value has no limit and no lag.
type SandboxOptions struct {
	// Like names a service whose limits to play, as for `buyer sandbox --like`.
	Like string
}

// StartSandbox starts a new Sandbox. Any number can run at once.
func StartSandbox(o SandboxOptions) (*Sandbox, error) {
	like, err := sandbox.Like(o.Like)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "pinbuy-sandbox-")
	if err != nil {
		return nil, err
	}
	box, err := sandbox.Open(sandbox.Options{Dir: home.SandboxDir(dir), Like: like})
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	urls, err := box.Serve("127.0.0.1:0")
	if err != nil {
		return nil, errors.Join(err, box.Close(), os.RemoveAll(dir))
	}
	return &Sandbox{box: box, home: dir, Buyer: box.BuyerKey().PublicKey(), Seller: urls.Seller, Config: Config{
		Home: dir, Out: filepath.Join(dir, "evidence"), Network: pin.Sandbox,
		RPC: urls.RPC, Gecko: urls.Gecko, Keypair: box.KeyPath(), Store: program.ClassStoreName, Mint: program.ClassMint,
	}}, nil
}

// Fund gives a wallet, such as that of your own Signer, one more SOL, and sets
// its balance of the store's token to raw.
func (s *Sandbox) Fund(wallet solana.PublicKey, raw uint64) error {
	return errors.Join(s.box.Fund(wallet, solana.LAMPORTS_PER_SOL), s.box.SetBalance(wallet, program.ClassMint, raw))
}

// Balance returns what a wallet holds of the store's token, in raw units.
func (s *Sandbox) Balance(wallet solana.PublicKey) (uint64, error) {
	return s.box.Balance(wallet, program.ClassMint)
}

// AdvanceTime moves the chain's time, on which budgets run, forward by d.
func (s *Sandbox) AdvanceTime(d time.Duration) error { return s.box.AdvanceTime(d) }

// Close stops the sandbox and removes its home. Close its Buyers first.
func (s *Sandbox) Close() error { return errors.Join(s.box.Close(), os.RemoveAll(s.home)) }
