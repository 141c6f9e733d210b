package merchant

import (
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
)

// An Action is a kind of change to a store.
type Action string

// The actions, in the order in which they are applied: removals make room
// under the program's limit of products.
const (
	actionOpen       Action = "open"
	actionSetChannel Action = "channel"
	actionRemove     Action = "remove"
	actionReprice    Action = "reprice"
	actionAdd        Action = "add"
)

// A Change is one difference between the store file and the chain.
type Change struct {
	Action Action `json:"action"`
	Name   string `json:"name"` // of the store, the channel or the product
	From   *Price `json:"from,omitempty"`
	To     *Price `json:"to,omitempty"`
}

// A Price is an amount of one token.
type Price struct {
	Raw  uint64           `json:"price_raw"`
	Mint solana.PublicKey `json:"mint"`
}

// A Plan is what would make the chain agree with the store file.
type Plan struct {
	Store        string           `json:"store"`
	Address      solana.PublicKey `json:"address"`
	Authority    solana.PublicKey `json:"authority"`
	Changes      []Change         `json:"changes"`
	Transactions int              `json:"transactions"`
	Lamports     uint64           `json:"cost_lamports"` // fees, and the rent that closing gives back

	Decimals map[solana.PublicKey]uint8 `json:"-"` // of the file's mints
	batches  [][]solana.Instruction
}

// Removed returns the names of the products that the plan takes off the menu.
func (p Plan) Removed() (names []string) {
	for _, c := range p.Changes {
		if c.Action == actionRemove {
			names = append(names, c.Name)
		}
	}
	return names
}

// diff takes nil for a store that does not exist. It ignores the products'
// order, which the program cannot change.
func diff(have *program.Store, want program.Store) []Change {
	changes := []Change{}
	if have == nil {
		have, changes = &program.Store{}, append(changes, Change{Action: actionOpen, Name: want.Name})
	}
	if have.Channel != want.Channel {
		changes = append(changes, Change{Action: actionSetChannel, Name: want.Channel})
	}
	for _, old := range have.Products {
		if _, kept := want.Product(old.Name); !kept {
			changes = append(changes, Change{Action: actionRemove, Name: old.Name, From: &Price{old.Price, old.Mint}})
		}
	}
	var added []Change
	for _, p := range want.Products {
		old, listed := have.Product(p.Name)
		if from, to := (Price{old.Price, old.Mint}), (Price{p.Price, p.Mint}); !listed {
			added = append(added, Change{Action: actionAdd, Name: p.Name, To: &to})
		} else if from != to {
			changes = append(changes, Change{Action: actionReprice, Name: p.Name, From: &from, To: &to})
		}
	}
	return append(changes, added...)
}

func (c Change) instructions(store string, authority solana.PublicKey) (list []solana.Instruction) {
	call := func(op program.StoreOp, p Price) {
		list = append(list, program.StoreCall{Op: op, Store: store, Text: c.Name, Number: p.Raw}.Manage(authority, p.Mint))
	}
	switch c.Action {
	case actionOpen:
		call(program.Initialize, Price{})
	case actionSetChannel:
		call(program.UpdateChannel, Price{})
	case actionRemove:
		call(program.DeleteProduct, Price{})
	case actionReprice: // the program has no edit
		call(program.DeleteProduct, Price{})
		fallthrough
	case actionAdd:
		call(program.AddProduct, *c.To)
	}
	return list
}

// pack fills each transaction before starting the next. It never splits a
// change, so a failure cannot leave a repriced product off the menu.
func pack(changes []Change, store string, authority solana.PublicKey) ([][]solana.Instruction, error) {
	var batches [][]solana.Instruction
	for _, c := range changes {
		next := c.instructions(store, authority)
		if last := len(batches) - 1; last >= 0 {
			joined := slices.Concat(batches[last], next)
			unsigned, err := program.Unsigned(authority, solana.Hash{}, joined...)
			if err != nil {
				return nil, err
			}
			if len(unsigned) <= program.MaxTransaction {
				batches[last] = joined
				continue
			}
		}
		batches = append(batches, next)
	}
	return batches, nil
}
