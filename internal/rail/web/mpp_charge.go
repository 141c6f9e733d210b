package web

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/rail"
	"github.com/pinbuy/pinbuy/internal/text"
	"github.com/pinbuy/pinbuy/pin"
)

const mppMaxMemo = 566 // bytes

// A charge is the request in an MPP challenge, as the seller wrote it. Its blockhash
// is not read, since that one's cluster and life are unknown.
type charge struct {
	Amount                           string // the total, splits included
	Currency, Recipient, Description string
	ExternalID                       string
	MethodDetails                    struct {
		Network, TokenProgram, FeePayerKey string
		Decimals                           *uint8
		FeePayer, Confidential             bool
		TransactionVersions                []json.RawMessage
		Splits                             []struct {
			Recipient, Amount, Memo string
			ATACreationRequired     bool
		}
	}
}

// mppNetworks holds the protocol's names. No name means mainnet. The name localnet
// says nothing of which chain, so only the sandbox takes it.
var mppNetworks = map[string]pin.Network{
	"": pin.Mainnet, "mainnet": pin.Mainnet, "mainnet-beta": pin.Mainnet, "devnet": pin.Devnet, "localnet": pin.Sandbox,
}

// mppSymbols holds the stablecoins that a seller may name without an address. A
// symbol only ever stands for the buyer's own mint, and never chooses one.
var mppSymbols = map[pin.Network]map[string]string{
	pin.Mainnet: {
		"USDC":  "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v",
		"USDT":  "Es9vMFrzaCERmJfrF4H2FYD4KCoNkY11McCe8BenwNYB",
		"PYUSD": "2b1kV6DkPAnxd5ixfnxCpjxmKwqjjaYmCZfHsFu24GXo",
		"USDG":  "2u1tszSeqZ3qBWF3uNGPFc8TzMk2tdiwknnRMWGWjGWH",
		"CASH":  "CASHx9KJUStyftLFWGvEVf59SGeG9sh5FfcnZMVPCASH",
	},
	pin.Devnet: {
		"USDC":  "4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU",
		"PYUSD": "CXk2AMBfi3TwaEL2468s6zP8xq9NxTXjp9gjMgzeUynM",
		"USDG":  "4F6PM96JJxngmHnZLBh9n58RH4aTVNWvDs2nuwrT5BP7",
	},
}

// fill puts into an offer whatever can be read of the charge, and says why it cannot be paid.
func (c charge) fill(o *offer, d demand) *pin.Refusal {
	details := c.MethodDetails
	network := mppNetworks[details.Network]
	mint, isSymbol := mppSymbols[network][strings.ToUpper(c.Currency)]
	if !isSymbol {
		mint = c.Currency
	}
	// What cannot be read stays zero, and is refused below.
	o.priceRaw = readAmount(c.Amount)
	o.mint, _ = text.Address(mint)
	o.payee, _ = text.Address(c.Recipient)
	o.invoice.Memo, o.stated = c.ExternalID, statedMint{details.Decimals, d.hide(details.TokenProgram)}
	if details.FeePayer {
		o.invoice.FeePayer, _ = text.Address(details.FeePayerKey)
	}
	badSplits := c.fillSplits(o, d)
	if network == d.network && o.mint == d.mint {
		o.fit = fitsThisBuyer
	}

	isVersion0 := func(version json.RawMessage) bool { return string(version) == "0" }
	switch {
	case details.Network == "" && network != d.network:
		return otherNetwork(d.network, pin.Text("mainnet, since the challenge names no network"))
	case network != d.network:
		return otherNetwork(d.network, pin.Name(d.hide(details.Network)))
	case details.Confidential:
		return unsupported("MPP with a confidential transfer")
	case details.TransactionVersions != nil && !slices.ContainsFunc(details.TransactionVersions, isVersion0):
		return unsupported("a list of transaction versions without version 0 (methodDetails.transactionVersions)")
	case o.priceRaw == 0:
		return brokenAmount(d, c.Amount)
	case o.payee.IsZero():
		return brokenRecipient(d, c.Recipient)
	case details.FeePayer && o.invoice.FeePayer.IsZero():
		return broken("feePayer with no wallet's address in feePayerKey")
	case len(c.ExternalID) > mppMaxMemo:
		return brokenMemo(c.ExternalID)
	case strings.EqualFold(c.Currency, "sol"):
		return &pin.Refusal{
			Field: pin.FieldMint, Asked: pin.Address(d.mint), Found: pin.Text("SOL"), Where: pin.InMenu,
			Note: "no budget here covers SOL; ask the seller for a price in a token",
		}
	case o.mint.IsZero():
		return otherMint(d.mint, pin.Name(d.hide(c.Currency)))
	case o.mint != d.mint:
		return otherMint(d.mint, pin.Address(o.mint))
	default:
		return badSplits
	}
}

// fillSplits keeps each split as a leg of its own, even if it goes to the payee
// itself: the seller looks for one transfer for each.
func (c charge) fillSplits(o *offer, d demand) *pin.Refusal {
	splits := c.MethodDetails.Splits
	if len(splits) == 0 {
		return nil
	}
	if len(splits) > pin.MaxSplits {
		return broken(fmt.Sprintf("%d splits, where the limit is %d", len(splits), pin.MaxSplits))
	}
	for i, written := range splits {
		split := pin.Split{AmountRaw: readAmount(written.Amount), Memo: written.Memo}
		split.Payee, _ = text.Address(written.Recipient)
		switch {
		case split.AmountRaw == 0:
			return brokenAmount(d, written.Amount)
		case split.Payee.IsZero():
			return brokenRecipient(d, written.Recipient)
		case len(split.Memo) > mppMaxMemo:
			return brokenMemo(split.Memo)
		case written.ATACreationRequired:
			return &pin.Refusal{
				Field: pin.FieldTokenAccount, Asked: pin.Text("a payment that opens no account"), Where: pin.InMenu,
				Found: pin.Text("a demand to open one for " + split.Payee.String()),
				Note:  "its owner could close it and keep the rent, at every call; the seller must open it, and drop ataCreationRequired",
			}
		}
		o.splits[i] = split
	}

	// Any buyer's payment has the same size, so a made-up one shows whether it fits.
	draft := pin.Pin{Rail: pin.RailMPP, Buyer: solana.PublicKey{1}, Mint: o.mint, Splits: o.splits}
	trial := rail.Paying(draft, "", o.payee, o.priceRaw, o.invoice)
	if trial.Legs()[0].AmountRaw == 0 {
		return broken(fmt.Sprintf("splits that leave nothing of the amount %d", o.priceRaw))
	}
	if unsigned, _ := program.BuildTransfer(trial, solana.Hash{}, "", 0); len(unsigned) > program.MaxTransaction {
		return broken(fmt.Sprintf("splits and memos that take %d bytes, where a transaction holds %d",
			len(unsigned), program.MaxTransaction))
	}
	return nil
}

// readAmount returns 0 unless the text is digits within 64 bits.
func readAmount(written string) uint64 {
	amount, err := strconv.ParseUint(written, 10, 64)
	if err != nil {
		return 0
	}
	return amount
}

func brokenAmount(d demand, written string) *pin.Refusal {
	return broken("the amount " + text.Quote(d.hide(written)) + ", which is not digits above 0 and within 64 bits")
}

func brokenRecipient(d demand, written string) *pin.Refusal {
	return broken("the recipient " + text.Quote(d.hide(written)) + ", which is not a wallet's address")
}

func brokenMemo(memo string) *pin.Refusal {
	return broken(fmt.Sprintf("a memo of %d bytes, where the limit is %d", len(memo), mppMaxMemo))
}

// A statedMint is what an offer says of its mint. Each part may be absent.
type statedMint struct {
	decimals *uint8
	program  string
}

// refuse compares it with a draft, which has the mint's own account. A seller that is
// wrong about either would price at another scale, or wait on another token account.
func (s statedMint) refuse(draft pin.Pin) *pin.Refusal {
	refusal := &pin.Refusal{
		Field: pin.FieldMint, Where: pin.InMenu,
		Note: "the seller describes the token otherwise than its mint does, and would not count the payment; tell the seller",
	}
	switch {
	case s.decimals != nil && *s.decimals != draft.Decimals:
		refusal.Asked = pin.Text(fmt.Sprintf("%d decimals", draft.Decimals))
		refusal.Found = pin.Text(fmt.Sprintf("%d decimals", *s.decimals))
	case s.program != "" && s.program != draft.MintProgram().String():
		refusal.Asked, refusal.Found = pin.Text("the program "+draft.MintProgram().String()), pin.Name(s.program)
	default:
		return nil
	}
	return refusal
}
