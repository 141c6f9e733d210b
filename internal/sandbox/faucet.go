package sandbox

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

// What the faucet gives: tokens to a buyer with none, and SOL up to a level.
const (
	faucetTokenRaw = 20_000_000
	faucetLamports = 50_000_000
	maxAirdrop     = 1_000 * solana.LAMPORTS_PER_SOL
)

var classMints = []solana.PublicKey{program.ClassMint, program.LookalikeMint}

// IssuerKey issues the sandbox's tokens.
func IssuerKey() solana.PrivateKey { return ledger.KnownKey("faucet") }

// A FaucetCode is one of the class faucet's errors.
type FaucetCode string

// The faucet's errors.
const (
	FaucetBadAddress  FaucetCode = "bad-address"
	FaucetNotAWallet  FaucetCode = "not-a-wallet"
	FaucetTooLarge    FaucetCode = "too-large"
	FaucetRateLimited FaucetCode = "rate-limited"
	FaucetRPCFailed   FaucetCode = "rpc-failed"
	FaucetSendFailed  FaucetCode = "send-failed"
	FaucetNotEnabled  FaucetCode = "not-enabled"
	FaucetNotDevnet   FaucetCode = "not-devnet"
	FaucetEmpty       FaucetCode = "faucet-empty"
)

var faucetErrors = map[FaucetCode]struct {
	status int
	text   string
}{
	FaucetBadAddress:  {http.StatusBadRequest, `send {"buyer": "<a base58 address>"}`},
	FaucetNotAWallet:  {http.StatusBadRequest, "no key can sign for that address"},
	FaucetTooLarge:    {http.StatusRequestEntityTooLarge, "the request is too large"},
	FaucetRateLimited: {http.StatusTooManyRequests, "too many requests this hour"},
	FaucetRPCFailed:   {http.StatusBadGateway, "the faucet's node answered with an error"},
	FaucetSendFailed:  {http.StatusBadGateway, "the faucet's transaction was rejected"},
	FaucetNotEnabled:  {http.StatusServiceUnavailable, "the faucet is switched off"},
	FaucetNotDevnet:   {http.StatusServiceUnavailable, "the faucet's node is not devnet"},
	FaucetEmpty:       {http.StatusServiceUnavailable, "the faucet has no class tokens"},
}

// An AirdropFault is a way in which devnet's requestAirdrop fails.
type AirdropFault uint8

// The airdrop's behaviours.
const (
	AirdropWorks       AirdropFault = iota
	AirdropRateLimited              // HTTP 429
	AirdropInternal                 // JSON-RPC -32603
)

// FailFaucet makes the faucet answer with code, or work again if it is "".
func (s *Sandbox) FailFaucet(code FaucetCode) {
	s.faucet.mu.Lock()
	defer s.faucet.mu.Unlock()
	s.faucet.fault = code
}

// FailAirdrop sets how requestAirdrop behaves.
func (s *Sandbox) FailAirdrop(fault AirdropFault) {
	s.faucet.mu.Lock()
	defer s.faucet.mu.Unlock()
	s.faucet.airdropFault = fault
}

// A faucet pays with real transactions, so that their signatures can be followed.
type faucet struct {
	ledger       *ledger.Ledger
	mu           sync.Mutex // also keeps two grants from sharing a blockhash
	fault        FaucetCode
	airdropFault AirdropFault
}

func (f *faucet) airdrop(to solana.PublicKey, lamports uint64) (solana.Signature, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.airdropFault == AirdropRateLimited || lamports > maxAirdrop:
		return solana.Signature{}, errRateLimited
	case f.airdropFault == AirdropInternal:
		return solana.Signature{}, errInternal
	}
	return f.send(ledger.Confirmed, to, lamports)
}

// send pays lamports to an address and runs more, with SOL made for the purpose.
func (f *faucet) send(preflight ledger.Commitment, to solana.PublicKey, lamports uint64, more ...solana.Instruction) (solana.Signature, error) {
	key := IssuerKey()
	if err := f.ledger.Fund(key.PublicKey(), lamports+faucetLamports); err != nil {
		return solana.Signature{}, err
	}
	result, err := f.ledger.SubmitWith(ledger.SendOptions{Commitment: preflight}, []solana.PrivateKey{key}, append(more, program.SendLamports(key.PublicKey(), to, lamports))...)
	return result.Signature, err
}

type grant struct {
	Buyer      solana.PublicKey  `json:"buyer"`
	Network    pin.Network       `json:"network"`
	SentSOL    json.Number       `json:"sent_sol"`
	SentTokens map[string]uint64 `json:"sent_tokens"`
	Signature  *solana.Signature `json:"signature"`
	Explorer   *string           `json:"explorer"` // no explorer knows the sandbox
	Note       string            `json:"note"`
}

func (f *faucet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var ask struct{ Buyer *solana.PublicKey }
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<10))
	var given grant
	code := FaucetBadAddress
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		code = FaucetTooLarge
	} else if text.Unmarshal(body, &ask) == nil && ask.Buyer != nil {
		given, code = f.give(*ask.Buyer)
	}
	w.Header().Set("Content-Type", "application/json")
	// A failed write means that the client has gone.
	if code == "" {
		_ = json.NewEncoder(w).Encode(given)
		return
	}
	w.WriteHeader(max(faucetErrors[code].status, http.StatusBadRequest))
	_ = json.NewEncoder(w).Encode(map[string]string{"error": faucetErrors[code].text, "code": string(code)})
}

func (f *faucet) give(buyer solana.PublicKey) (grant, FaucetCode) {
	f.mu.Lock()
	defer f.mu.Unlock()
	wallet, err := f.ledger.Account(buyer)
	switch {
	case f.fault != "":
		return grant{}, f.fault
	case err != nil:
		return grant{}, FaucetRPCFailed
	case !buyer.IsOnCurve() || wallet.Owner != solana.SystemProgramID:
		return grant{}, FaucetNotAWallet
	}
	lamports := faucetLamports - min(faucetLamports, wallet.Lamports)
	g := grant{
		Buyer: buyer, Network: f.network(), SentSOL: json.Number(pin.FormatAmount(lamports, 9)),
		SentTokens: map[string]uint64{}, Note: "nothing was due",
	}
	issuer := IssuerKey().PublicKey()
	var minting []solana.Instruction
	for _, mint := range classMints {
		accounts, _, err := f.ledger.Accounts(ledger.Confirmed, mint, program.ATA(buyer, mint))
		if err != nil {
			return grant{}, FaucetRPCFailed
		}
		if !accounts[0].Exists() {
			return grant{}, FaucetEmpty
		}
		if held, _ := program.DecodeTokenAccount(accounts[1].Data); held.Amount == 0 {
			minting = append(minting, program.CreateATA(issuer, buyer, mint), program.MintTo(mint, program.ATA(buyer, mint), issuer, faucetTokenRaw))
			g.SentTokens[mint.String()] = faucetTokenRaw
		}
	}
	if lamports == 0 && minting == nil {
		return g, ""
	}
	// The class's faucet takes the newest blockhash and leaves the preflight at a
	// node's default, so it fails for as long as finality trails.
	signature, err := f.send(ledger.Finalized, buyer, lamports, minting...)
	if err != nil {
		return grant{}, FaucetRPCFailed
	}
	g.Signature, g.Note = &signature, "sent by the sandbox's faucet"
	return g, ""
}

// network is devnet, as the real faucet says, only for a ledger that poses as it.
func (f *faucet) network() pin.Network {
	if f.ledger.Genesis() == pin.Devnet.Genesis() {
		return pin.Devnet
	}
	return pin.Sandbox
}
