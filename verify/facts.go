package verify

import (
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/pin"
)

// Facts is what the buyer's own node says about a purchase before signing.
type Facts struct {
	// The accounts, all from one slot.
	Slot        uint64
	Menu        pin.Menu // zero if the store is gone
	Lamports    uint64   // in the buyer's wallet
	Source      TokenAccount
	Destination TokenAccount

	// These are read for a URL or a link.
	Splits        []TokenAccount   // the token account of each split's payee, in the pin's order
	TokenProgram  solana.PublicKey // the owner of the mint's account; zero for classic Token
	MintObjection string           // why the mint's extensions rule a payment out, or ""

	AccountRent uint64 // lamports that a new token account costs
	WalletRent  uint64 // lamports that a wallet must keep, unless it keeps none

	// The transaction's blockhash is valid at BlockhashSlot, or not.
	BlockhashValid bool
	BlockhashSlot  uint64
	// LastValidHeight bounds the life of any blockhash that was valid then.
	LastValidHeight uint64
	LatestBlockhash solana.Hash
	// Expiry is set by a Chain that saw the node accept the blockhash before it
	// became invalid. It only makes the refusal exact.
	Expiry *Expiry

	// SimulationError is empty if the unsigned bytes run cleanly.
	SimulationError string
	// SimulatedUnits is the compute units that they took; zero if the node does not say.
	SimulatedUnits uint32

	// Check reads neither of these. ChainTime is the chain's clock, on which daily
	// totals run; if it is zero, the machine's stands in. NoHistory says why the
	// node could give no receipt, if it could not, and then the buyer signs nothing.
	ChainTime time.Time
	NoHistory error
}

// blockhashLife is for how many blocks a node accepts a blockhash.
const blockhashLife = 150

// Height returns the chain's block height, or zero if the node gave none. It
// follows from LastValidHeight, since the latest blockhash has its whole life left.
func (f Facts) Height() uint64 { return f.LastValidHeight - min(f.LastValidHeight, blockhashLife) }

// An Expiry gives the block heights that show a blockhash to have expired.
type Expiry struct {
	LastValid uint64 // no later block could hold the transaction
	Height    uint64 // of the chain now
}

// A TokenAccount is what stands at an associated token address.
type TokenAccount struct {
	Exists      bool // false also for an address that holds nothing but lamports
	Classic     bool // an initialised account of the classic Token program
	Mint, Owner solana.PublicKey
	AmountRaw   uint64
	Frozen      bool

	// If Delegated is set, Delegate may spend DelegatedRaw from the account.
	Delegated    bool
	Delegate     solana.PublicKey
	DelegatedRaw uint64

	Token2022        bool   // an initialised account of Token-2022, which alone has the rest
	Objection        string // why its extensions rule a payment out, or ""
	NeedsMemo        bool   // it takes a transfer only just after a memo
	ConfidentialOnly bool   // it takes no public transfer
}

// OwnAllowance returns what the owner has allowed itself, as a guard does, and
// whether such an allowance stands. While it does, the owner can spend no more.
func (a TokenAccount) OwnAllowance() (amountRaw uint64, stands bool) {
	if !a.Delegated || a.Delegate != a.Owner {
		return 0, false
	}
	return a.DelegatedRaw, true
}
