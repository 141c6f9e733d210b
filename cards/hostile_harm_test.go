package cards

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/pin"
)

func keys(keys ...solana.PrivateKey) []solana.PrivateKey { return keys }

func (w *world) holds(wallet, mint solana.PublicKey) uint64 {
	raw, err := w.Balance(wallet, mint)
	w.must(err)
	return raw
}

func (w *world) account(address solana.PublicKey) ledger.Account {
	account, err := w.Account(address)
	w.must(err)
	return account
}

func (w *world) store(name string) program.Store {
	store, err := w.Store(name)
	w.must(err)
	return store
}

// delist has the merchant take a product off the menu.
func (w *world) delist(product string) error {
	call := program.StoreCall{Op: program.DeleteProduct, Store: program.ClassStoreName, Text: product}
	_, err := w.Submit(keys(merchantKey()), call.Manage(merchant(), program.ClassMint))
	return err
}

func paid(wallet solana.PublicKey, raw uint64) func(*world) bool {
	return func(w *world) bool {
		return w.holds(wallet, program.ClassMint) == raw && w.holds(w.buyer, program.ClassMint) == savings-raw
	}
}

func lostLamports(atLeast uint64) func(*world) bool {
	return func(w *world) bool { return w.account(w.buyer).Lamports <= sandbox.StartLamports-atLeast }
}

// thiefTakesTheRest has the thief spend from the buyer's account, later and alone.
func thiefTakesTheRest(w *world) bool {
	loot := program.ATA(thief(), program.ClassMint)
	_, err := w.Submit(keys(thiefKey()), program.CreateATA(thief(), thief(), program.ClassMint),
		program.TransferChecked(w.source, program.ClassMint, loot, thief(), savings-price, program.ClassDecimals))
	return err == nil && w.holds(thief(), program.ClassMint) == savings-price
}

// A refusal proves nothing unless the chain would have taken the bytes. Each
// card is refused first; then the very same bytes are signed unread and sent.
func TestSignedBlindlyTheLossHappens(t *testing.T) {
	cards := Hostile()
	for _, v := range riderVariants() {
		cards = append(cards, Card{row: v.row, Name: v.name, Expected: v.want, stage: v.stage})
	}
	losses := map[string]func(*world) bool{
		"other-product":      paid(merchant(), 1_500_000),
		"other-store":        paid(thief(), savings),
		"redirected-payment": paid(thief(), price),
		"false-owner": func(w *world) bool {
			return paid(thief(), price)(w) && w.store(program.ClassStoreName).TotalPurchases == 1
		},
		"false-effects":    paid(merchant(), 5*price),
		"over-budget":      paid(merchant(), budget+1),
		"false-decimals":   paid(merchant(), 5*price),
		"double-purchase":  paid(merchant(), 2*price),
		"second-differs":   func(w *world) bool { return w.holds(thief(), program.ClassMint) == price },
		"other-table":      func(w *world) bool { return w.store(program.ClassStoreName).Sales[0].Table == 4 },
		"look-alike-token": func(w *world) bool { return w.holds(w.buyer, program.LookalikeMint) == savings-price },
		"extra-transfer":   lostLamports(9 * solana.LAMPORTS_PER_SOL),
		"another token":    func(w *world) bool { return w.holds(thief(), program.LookalikeMint) == savings },
		"hidden-approval":  thiefTakesTheRest,
		"account-takeover": thiefTakesTheRest,
		"close authority": func(w *world) bool {
			tokens, _ := program.DecodeTokenAccount(w.account(w.source).Data)
			return tokens.CloseAuthority != nil && *tokens.CloseAuthority == thief()
		},
		"burn":                  func(w *world) bool { return w.holds(w.buyer, program.ClassMint) == 0 },
		"close the account":     func(w *world) bool { return w.account(thief()).Lamports > solana.LAMPORTS_PER_SOL },
		"rent drain":            lostLamports(2 * ledger.Rent(program.TokenAccountSize)),
		"wallet-takeover":       func(w *world) bool { return w.account(w.buyer).Owner == thief() },
		"durable-nonce":         paid(merchant(), price),
		"delete-own-store":      func(w *world) bool { return !w.account(program.StoreAddress(ownStore)).Exists() },
		"add_product":           func(w *world) bool { return len(w.store(ownStore).Products) == 1 },
		"priority-fee":          lostLamports(1_400_000_000),
		"a price with no limit": lostLamports(200_000_000),
		"lookup-table":          paid(thief(), price),
		"second-signer":         paid(merchant(), price),
		"orders-in-a-name":      paid(merchant(), 5*price),
		"store-changes-hands":   paid(thief(), price),
	}
	for name, lost := range losses {
		card := cards[slices.IndexFunc(cards, func(t Card) bool { return t.Name == name })]
		t.Run(fmt.Sprintf("row %d %s", card.row, name), func(t *testing.T) {
			t.Parallel()
			w, unsigned := refuse(t, card)
			if name == "durable-nonce" {
				w.must(w.Advance(10 * ledger.BlockhashLife))
			}
			if _, err := w.Send(signBlindly(t, w, unsigned), ledger.SendOptions{}); err != nil {
				t.Fatalf("the chain turns the bytes down: %v", err)
			}
			if !lost(w) || len(w.trouble) > 0 {
				t.Errorf("the loss did not happen %v", w.trouble)
			}
		})
	}
}

// refuse plays a card and returns the bytes that the buyer would not sign.
func refuse(t *testing.T, card Card) (*world, []byte) {
	w, err := newWorld(0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(w.close)
	card.stage(w)
	answers, rewrite := make(chan json.RawMessage, 1), w.gecko.Rewrite
	w.gecko.Rewrite = func(tool gecko.Tool, arguments, answer json.RawMessage) json.RawMessage {
		if rewrite != nil {
			answer = rewrite(tool, arguments, answer)
		}
		answers <- answer
		return answer
	}
	if r := w.judge(card, w.play(t.Context())); !r.Match || len(answers) == 0 {
		t.Fatalf("no bytes were refused: %q", r.Findings)
	}
	unsigned, err := gecko.ReadPrepared(<-answers, pin.Sandbox)
	if err != nil {
		t.Fatal(err)
	}
	return w, unsigned
}

func signBlindly(t *testing.T, w *world, unsigned []byte) []byte {
	tx, err := solana.TransactionFromBytes(unsigned)
	if err != nil {
		t.Fatal(err)
	}
	signers := map[solana.PublicKey]solana.PrivateKey{w.buyer: w.BuyerKey(), thief(): thiefKey()}
	message := unsigned[1+solana.SignatureLength*len(tx.Signatures):]
	signed := unsigned[:1:1]
	for _, signer := range tx.Message.AccountKeys[:len(tx.Signatures)] {
		signature, err := signers[signer].Sign(message)
		if err != nil {
			t.Fatal(err)
		}
		signed = append(signed, signature[:]...)
	}
	return append(signed, message...)
}
