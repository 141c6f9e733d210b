package sandbox

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/gecko"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/internal/sandbox/ledger"
	"github.com/pinbuy/pinbuy/internal/text"
)

type prepareArguments struct {
	target
	Store   string `json:"store"`
	Product string `json:"product"`
	Buyer   string `json:"buyer"`
	Table   uint8  `json:"table"`
}

// prepare looks the order up, declining in the order in which Gecko does.
func (s *standin) prepare(a prepareArguments) (geckoObject, error) {
	node, err := a.resolve()
	a.Store, a.Product = strings.TrimSpace(a.Store), strings.TrimSpace(a.Product)
	buyer, buyerErr := text.Address(a.Buyer)
	switch {
	case errors.Is(err, errNotAsserted):
		return decline("network-not-asserted", err.Error(), geckoObject{"network": "unknown"}), nil
	case a.Store == "" || a.Product == "" || len(a.Store) > program.MaxName:
		return decline("argument-invalid", "store and product must not be blank, and store is at most 32 bytes", nil), nil
	case a.Buyer != "" && buyerErr != nil:
		return decline("argument-invalid", "buyer is not a base58 address: "+buyerErr.Error(), nil), nil //nolint:nilerr // a decline is an answer
	case err != nil:
		return decline("argument-invalid", err.Error(), geckoObject{"network": node.Network}), nil
	}

	store, err := s.ledger.StoreAt(ledger.Finalized, a.Store)
	if errors.Is(err, ledger.ErrNoStore) {
		reason := fmt.Sprintf("the sandbox has no store named '%s'; list_stores gives the names", a.Store)
		return decline("store-unknown", reason, geckoObject{"network": node.Network}), nil
	}
	if err != nil {
		return nil, err
	}
	// Gecko takes the first product of that name in any letter case, and puts
	// its mint in the bytes with the caller's spelling.
	i := slices.IndexFunc(store.Products, func(p program.Product) bool { return strings.EqualFold(p.Name, a.Product) })
	if i < 0 {
		return decline("product-unknown", fmt.Sprintf("'%s' is not on the menu of '%s'", a.Product, a.Store), geckoObject{
			"network": node.Network, "products": summaries(store.Products), "close_matches": summaries(matching(store.Products, a.Product)),
		}), nil
	}
	product := store.Products[i]
	if a.Buyer == "" {
		return decline("signer-required", "the order is valid, but buyer must name the address that will sign", geckoObject{
			"blocker_kind": "signer", "signers": []geckoObject{{"name": "the sandbox's own key"}},
			"order": geckoObject{
				"store": store.Name, "product": product.Name, "price_ui": summary(product)["price_ui"],
				"mint": product.Mint, "network": node.Network, "order_valid": true,
			},
		}), nil
	}
	return s.build(node, program.Purchase{
		Store: store.Name, Product: a.Product, Table: a.Table, Buyer: buyer, Authority: store.Authority, Mint: product.Mint,
	})
}

// build returns the bytes of one purchase, if they pass a simulation.
func (s *standin) build(node target, p program.Purchase) (geckoObject, error) {
	instruction := p.Instruction()
	accounts := describeAccounts(instruction.Accounts())
	if p.Buyer == p.Authority {
		return decline("plan-refused", "[same-token-account] the buyer owns the store and would pay itself", geckoObject{
			"network": node.Network, "refuted_by": "same-token-account", "accounts": accounts,
		}), nil
	}
	head, err := s.ledger.Head(ledger.Confirmed)
	if err != nil {
		return nil, err
	}
	unsigned, err := program.Unsigned(p.Buyer, head.Hash, instruction)
	if err != nil {
		return nil, err
	}
	run, err := s.ledger.Simulate(unsigned, ledger.SimulateOptions{})
	if err != nil {
		return nil, err
	}
	if run.Err != nil {
		class, diagnosis := diagnose(p, run.Result)
		// Gecko never quotes the node, so bytes that have just landed look like an empty wallet's.
		reason := "the simulation failed, so there are no bytes to sign"
		if diagnosis != "" {
			reason += "; " + diagnosis
		}
		return decline("receipt-failed", reason, geckoObject{
			"network": node.Network, "status": "fail", "revert_class": class,
			"units_consumed": run.Units, "diagnosis": orNull(diagnosis), "accounts": accounts,
		}), nil
	}
	binding, err := gecko.Binding(unsigned, gecko.Exact)
	if err != nil {
		return nil, err
	}
	remaining := head.LastValidHeight - head.Height
	return geckoObject{
		"refused": false, "status": "pass", "units_consumed": run.Units,
		"binding": binding, "binding_strength": gecko.Exact,
		"binding_prefix": strings.ToUpper(binding[:4] + "-" + binding[4:8] + "-" + binding[8:12] + "-" + binding[12:16]),
		"network":        node.Network, "network_label": "simulated in the sandbox (unsigned)",
		"instruction": geckoObject{
			"api_id": "let_me_buy", "instruction": program.MakePurchase, "program_id": program.LetMeBuy, "built_by": "the sandbox's stand-in",
		},
		"args":      geckoObject{"store_name": p.Store, "product_name": p.Product, "table_number": p.Table},
		"fee_payer": p.Buyer, "accounts": accounts, "effects": effects(node, run.Result),
		"transaction": geckoObject{"signed": false, "encoding": "base64", "unsigned_transaction": unsigned},
		"submit":      geckoObject{"rpc_url": node.RPCURL, "preflight_commitment": "confirmed"},
		"expires": geckoObject{
			"blockhash": head.Hash, "last_valid_block_height": head.LastValidHeight, "current_block_height": head.Height,
			"blocks_remaining": remaining, "seconds_remaining_estimate": remaining * uint64(head.Pace.Milliseconds()) / 1000,
		},
	}, nil
}

func summaries(products []program.Product) []geckoObject {
	lines := []geckoObject{}
	for _, p := range products {
		lines = append(lines, summary(p))
	}
	return lines
}

func describeAccounts(metas []*solana.AccountMeta) []geckoObject {
	names := [program.PurchaseAccounts]string{
		"receipts", "signer", "authority", "mint", "sender_token_account", "recipient_token_account",
		"token_program", "system_program", "associated_token_program",
	}
	accounts := make([]geckoObject, len(metas))
	for i, meta := range metas {
		accounts[i] = geckoObject{"account": names[i], "address": meta.PublicKey, "writable": meta.IsWritable, "signer": meta.IsSigner}
	}
	for _, derived := range []int{program.AtStore, program.AtSource, program.AtDestination} {
		accounts[derived]["provenance"] = "extracted"
	}
	return accounts
}
