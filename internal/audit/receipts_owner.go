package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/chain"
	"github.com/pinbuy/pinbuy/internal/program"
	"github.com/pinbuy/pinbuy/receipt"
)

// An owner is who ran a store when a purchase was made. The program pays
// whomever it is told to, so only this says that a sale was paid for.
type owner struct {
	wallet solana.PublicKey
	err    error // why it is not known
}

// findOwners reads every store in one round. Only for a store that has since
// been closed does it look into the history.
func findOwners(ctx context.Context, node *chain.Client, purchases []*chainFinding) {
	var addresses []solana.PublicKey
	place := map[string]int{}
	for _, f := range purchases {
		if _, listed := place[f.payment.Store]; !listed {
			place[f.payment.Store], addresses = len(addresses), append(addresses, program.StoreAddress(f.payment.Store))
		}
	}
	accounts, err := node.Accounts(ctx, addresses...)
	past := history{node: node, mentions: map[string][]receipt.Mention{},
		managers: map[solana.Signature]map[string]solana.PublicKey{}}
	for _, f := range purchases {
		if err != nil {
			f.owner.err = err
			continue
		}
		p := f.payment
		store, gone := accounts[place[p.Store]].AsStore(p.Store)
		if gone == nil && (store.Authority == p.Payee || !reopened(store, p.tx.Sales)) {
			f.owner.wallet = store.Authority
			continue
		}
		f.owner.wallet, f.owner.err = past.owner(ctx, p.Store, f.signature)
		if f.owner.err != nil {
			f.owner.err = fmt.Errorf("the store has been closed since, and %w", f.owner.err)
		}
	}
}

// reopened reports whether the store of today lacks a sale that it should
// have. No instruction changes an owner: the name passes on only by closing.
func reopened(store program.Store, sales []program.Sale) bool {
	if len(sales) == 0 {
		return false
	}
	sale := sales[0]
	return sale.ID >= store.TotalPurchases || slices.ContainsFunc(store.Sales, func(listed program.Sale) bool {
		listed.Delivered = false
		return listed.ID == sale.ID && listed != sale
	})
}

// A history finds the past owners of stores, and keeps what it has read.
type history struct {
	node     *chain.Client
	mentions map[string][]receipt.Mention                     // by store, newest first
	managers map[solana.Signature]map[string]solana.PublicKey // by transaction, then store
}

var errUntraced = errors.New("the node's history does not show who owned it")

// owner returns the signer of the first instruction after a purchase that only
// the store's owner may give. The closing is one.
func (h history) owner(ctx context.Context, store string, purchase solana.Signature) (_ solana.PublicKey, err error) {
	const mostRead = 100
	if h.mentions[store] == nil {
		h.mentions[store], err = h.node.Signatures(ctx, program.StoreAddress(store), receipt.Page{Final: true})
	}
	mentions := h.mentions[store]
	at := slices.IndexFunc(mentions, func(m receipt.Mention) bool { return m.Signature == purchase })
	for i := at - 1; i >= max(0, at-mostRead); i-- {
		m := mentions[i]
		if h.managers[m.Signature] == nil && m.Error == "" {
			tx, err := fetch(ctx, h.node, m.Signature)
			if tx == nil {
				return solana.PublicKey{}, errors.Join(errUntraced, err)
			}
			h.managers[m.Signature] = managersIn(tx)
		}
		if wallet, managed := h.managers[m.Signature][store]; managed {
			return wallet, nil
		}
	}
	return solana.PublicKey{}, errors.Join(errUntraced, err)
}

// managersIn returns, by store, who first acted as its owner in this transaction.
func managersIn(tx *chain.Landed) map[string]solana.PublicKey {
	const atOwner = 1
	byOwner := []program.StoreOp{
		program.AddProduct, program.DeleteProduct, program.UpdateChannel, program.UpdateDetails, program.DeleteStore,
	}
	managers := map[string]solana.PublicKey{}
	for _, c := range slices.Backward(tx.Calls) {
		args, err := program.DecodeStoreCall(c.Data)
		if err == nil && c.Program == program.LetMeBuy && slices.Contains(byOwner, args.Op) && len(c.Accounts) > atOwner {
			managers[args.Store] = c.Accounts[atOwner]
		}
	}
	return managers
}
