package ledger

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/letmebuy"
)

var storeCalls = map[letmebuy.Op]struct {
	name     string
	accounts int
	system   bool // the last account is the System program
}{
	letmebuy.Initialize:    {"Initialize", 3, true},
	letmebuy.AddProduct:    {"AddProduct", 4, true},
	letmebuy.DeleteProduct: {"DeleteProduct", 3, true},
	letmebuy.UpdateChannel: {"UpdateTelegramChannel", 2, false},
	letmebuy.UpdateDetails: {"UpdateDetails", 2, false},
	letmebuy.MarkDelivered: {"MarkAsDelivered", 2, false},
	letmebuy.DeleteStore:   {"DeleteStore", 2, false},
	letmebuy.MakePurchase:  {"MakePurchase", letmebuy.PurchaseAccounts, false},
}

// storefront is let_me_buy.
func storefront(c *call) error {
	err := c.dispatchStore()
	if number, ok := errors.AsType[code](err); ok {
		if name := cmp.Or(anchorNames[number], letmebuy.ErrorCode(number).Name()); name != "" {
			c.run.logf("Program log: AnchorError occurred. Error Code: %s. Error Number: %d. Error Message: %[1]s.", name, uint32(number))
		}
	}
	return err
}

func (c *call) dispatchStore() error {
	args, err := letmebuy.DecodeCall(c.data)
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
	store, unreadable := letmebuy.DecodeStore(account.Data)
	if args.Op != letmebuy.Initialize {
		err = ownedBy(letmebuy.ProgramID, account, unreadable)
	}
	if err = cmp.Or(err, require(signer.signer, anchorNotSigner)); err == nil && shape.system {
		err = isProgram(c.accounts[shape.accounts-1], solana.SystemProgramID)
	}
	if err := cmp.Or(err, atStoreAddress(account, args.Store), writable(account, signer)); err != nil {
		return err
	}

	switch args.Op {
	case letmebuy.Initialize:
		store = letmebuy.Store{Name: args.Store, Authority: signer.address}
		err = cmp.Or(c.createDerived(signer, account, letmebuy.StoreSize, letmebuy.ProgramID),
			require(letmebuy.ValidStoreName(args.Store), letmebuy.InvalidStoreName))
	case letmebuy.MakePurchase:
		err = c.purchase(&store, args)
	case letmebuy.MarkDelivered:
		// The real program lets any signer do this, and ignores an unknown id.
		if i := slices.IndexFunc(store.Sales, func(s letmebuy.Sale) bool { return s.ID == args.Number }); i >= 0 {
			store.Sales[i].Delivered = true
		}
	default:
		err = cmp.Or(require(signer.address == store.Authority, letmebuy.InvalidAuthority), c.manage(&store, args))
	}
	if err != nil {
		return err
	}
	if args.Op == letmebuy.DeleteStore {
		// Products and sales do not stop it, and the name is then anyone's.
		return account.closeInto(signer)
	}
	// Content that shrinks leaves its old tail behind, as on chain.
	account.Data = slices.Clone(account.Data)
	copy(account.Data, store.Encode())
	return nil
}

// manage makes the changes that only a store's authority may make.
func (c *call) manage(store *letmebuy.Store, args letmebuy.Call) error {
	listed := slices.IndexFunc(store.Products, func(p letmebuy.Product) bool { return p.Name == args.Text })
	switch args.Op {
	case letmebuy.AddProduct:
		mint := c.accounts[2]
		m, unreadable := asMint(mint)
		store.Products = append(store.Products, letmebuy.Product{Name: args.Text, Price: args.Number, Decimals: m.Decimals, Mint: mint.address})
		return cmp.Or(
			ownedBy(solana.TokenProgramID, mint, unreadable),
			require(strings.TrimSpace(args.Text) != "", letmebuy.ProductNameEmpty),
			require(len(args.Text) <= letmebuy.MaxName, letmebuy.StringTooLong),
			require(len(store.Products) <= letmebuy.MaxProducts, letmebuy.VectorLimitReached),
			require(listed < 0, letmebuy.ProductAlreadyExists),
		)
	case letmebuy.DeleteProduct:
		if listed >= 0 {
			store.Products = slices.Delete(store.Products, listed, listed+1)
		}
		return require(listed >= 0, letmebuy.ProductNotFound)
	case letmebuy.UpdateChannel:
		store.Channel = args.Text
		return require(len(args.Text) <= letmebuy.MaxName, letmebuy.StringTooLong)
	case letmebuy.UpdateDetails:
		store.Details = args.Text
		return require(len(args.Text) <= letmebuy.MaxDetails, letmebuy.StringTooLong)
	default:
		return nil
	}
}
