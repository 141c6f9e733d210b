package ledger

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
)

var storeCalls = map[program.StoreOp]struct {
	name     string
	accounts int
	system   bool // the last account is the System program
}{
	program.Initialize:    {"Initialize", 3, true},
	program.AddProduct:    {"AddProduct", 4, true},
	program.DeleteProduct: {"DeleteProduct", 3, true},
	program.UpdateChannel: {"UpdateTelegramChannel", 2, false},
	program.UpdateDetails: {"UpdateDetails", 2, false},
	program.MarkDelivered: {"MarkAsDelivered", 2, false},
	program.DeleteStore:   {"DeleteStore", 2, false},
	program.MakePurchase:  {"MakePurchase", program.PurchaseAccounts, false},
}

// storefront is let_me_buy.
func storefront(c *call) error {
	err := c.dispatchStore()
	if number, ok := errors.AsType[code](err); ok {
		if name := cmp.Or(anchorNames[number], program.StoreError(number).Name()); name != "" {
			c.run.logf("Program log: AnchorError occurred. Error Code: %s. Error Number: %d. Error Message: %[1]s.", name, uint32(number))
		}
	}
	return err
}

func (c *call) dispatchStore() error {
	args, err := program.DecodeStoreCall(c.data)
	shape, known := storeCalls[args.Op]
	if !known {
		return anchorUnknownCall
	}
	c.run.logf("Program log: Instruction: %s", shape.name)
	if err != nil {
		return anchorBadArguments
	}
	if len(c.accounts) < shape.accounts {
		return anchorFewAccounts
	}
	account, signer := c.accounts[0], c.accounts[1]
	store, unreadable := program.DecodeStore(account.Data)
	if args.Op != program.Initialize {
		err = ownedBy(program.LetMeBuy, account, unreadable)
	}
	if err = cmp.Or(err, require(signer.signer, anchorNotSigner)); err == nil && shape.system {
		err = isProgram(c.accounts[shape.accounts-1], solana.SystemProgramID)
	}
	if err := cmp.Or(err, atStoreAddress(account, args.Store), writable(account, signer)); err != nil {
		return err
	}

	switch args.Op {
	case program.Initialize:
		store = program.Store{Name: args.Store, Authority: signer.address}
		err = cmp.Or(c.createDerived(signer, account, program.StoreSize, program.LetMeBuy),
			require(program.ValidStoreName(args.Store), program.InvalidStoreName))
	case program.MakePurchase:
		err = c.purchase(&store, args)
	case program.MarkDelivered:
		// The real program lets any signer do this, and ignores an unknown id.
		if i := slices.IndexFunc(store.Sales, func(s program.Sale) bool { return s.ID == args.Number }); i >= 0 {
			store.Sales[i].Delivered = true
		}
	default:
		err = cmp.Or(require(signer.address == store.Authority, program.InvalidAuthority), c.manage(&store, args))
	}
	if err != nil {
		return err
	}
	if args.Op == program.DeleteStore {
		// Products and sales do not stop it, and the name is then anyone's.
		return account.closeInto(signer)
	}
	// Content that shrinks leaves its old tail behind, as on chain.
	account.Data = slices.Clone(account.Data)
	copy(account.Data, store.Encode())
	return nil
}

// manage makes the changes that only a store's authority may make.
func (c *call) manage(store *program.Store, args program.StoreCall) error {
	listed := slices.IndexFunc(store.Products, func(p program.Product) bool { return p.Name == args.Text })
	switch args.Op {
	case program.AddProduct:
		mint := c.accounts[2]
		m, unreadable := asMint(mint)
		store.Products = append(store.Products, program.Product{Name: args.Text, Price: args.Number, Decimals: m.Decimals, Mint: mint.address})
		return cmp.Or(
			ownedBy(solana.TokenProgramID, mint, unreadable),
			require(strings.TrimSpace(args.Text) != "", program.ProductNameEmpty),
			require(len(args.Text) <= program.MaxName, program.StringTooLong),
			require(len(store.Products) <= program.MaxProducts, program.VectorLimitReached),
			require(listed < 0, program.ProductAlreadyExists),
		)
	case program.DeleteProduct:
		if listed >= 0 {
			store.Products = slices.Delete(store.Products, listed, listed+1)
		}
		return require(listed >= 0, program.ProductNotFound)
	case program.UpdateChannel:
		store.Channel = args.Text
		return require(len(args.Text) <= program.MaxName, program.StringTooLong)
	case program.UpdateDetails:
		store.Details = args.Text
		return require(len(args.Text) <= program.MaxDetails, program.StringTooLong)
	default:
		return nil
	}
}
