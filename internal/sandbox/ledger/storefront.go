package ledger

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/rail/letmebuy/codec"
)

var storeCalls = map[codec.Op]struct {
	name     string
	accounts int
	system   bool // the last account is the System program
}{
	codec.Initialize:    {"Initialize", 3, true},
	codec.AddProduct:    {"AddProduct", 4, true},
	codec.DeleteProduct: {"DeleteProduct", 3, true},
	codec.UpdateChannel: {"UpdateTelegramChannel", 2, false},
	codec.UpdateDetails: {"UpdateDetails", 2, false},
	codec.MarkDelivered: {"MarkAsDelivered", 2, false},
	codec.DeleteStore:   {"DeleteStore", 2, false},
	codec.MakePurchase:  {"MakePurchase", codec.PurchaseAccounts, false},
}

// storefront is let_me_buy.
func storefront(c *call) error {
	err := c.dispatchStore()
	if number, ok := errors.AsType[code](err); ok {
		if name := cmp.Or(anchorNames[number], codec.ErrorCode(number).Name()); name != "" {
			c.run.logf("Program log: AnchorError occurred. Error Code: %s. Error Number: %d. Error Message: %[1]s.", name, uint32(number))
		}
	}
	return err
}

func (c *call) dispatchStore() error {
	args, err := codec.DecodeCall(c.data)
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
	store, unreadable := codec.DecodeStore(account.Data)
	if args.Op != codec.Initialize {
		err = ownedBy(codec.ProgramID, account, unreadable)
	}
	if err = cmp.Or(err, require(signer.signer, anchorNotSigner)); err == nil && shape.system {
		err = isProgram(c.accounts[shape.accounts-1], solana.SystemProgramID)
	}
	if err := cmp.Or(err, atStoreAddress(account, args.Store), writable(account, signer)); err != nil {
		return err
	}

	switch args.Op {
	case codec.Initialize:
		store = codec.Store{Name: args.Store, Authority: signer.address}
		err = cmp.Or(c.createDerived(signer, account, codec.StoreSize, codec.ProgramID),
			require(codec.ValidStoreName(args.Store), codec.InvalidStoreName))
	case codec.MakePurchase:
		err = c.purchase(&store, args)
	case codec.MarkDelivered:
		// The real program lets any signer do this, and ignores an unknown id.
		if i := slices.IndexFunc(store.Sales, func(s codec.Sale) bool { return s.ID == args.Number }); i >= 0 {
			store.Sales[i].Delivered = true
		}
	default:
		err = cmp.Or(require(signer.address == store.Authority, codec.InvalidAuthority), c.manage(&store, args))
	}
	if err != nil {
		return err
	}
	if args.Op == codec.DeleteStore {
		// Products and sales do not stop it, and the name is then anyone's.
		return account.closeInto(signer)
	}
	// Content that shrinks leaves its old tail behind, as on chain.
	account.Data = slices.Clone(account.Data)
	copy(account.Data, store.Encode())
	return nil
}

// manage makes the changes that only a store's authority may make.
func (c *call) manage(store *codec.Store, args codec.Call) error {
	listed := slices.IndexFunc(store.Products, func(p codec.Product) bool { return p.Name == args.Text })
	switch args.Op {
	case codec.AddProduct:
		mint := c.accounts[2]
		m, unreadable := asMint(mint)
		store.Products = append(store.Products, codec.Product{Name: args.Text, Price: args.Number, Decimals: m.Decimals, Mint: mint.address})
		return cmp.Or(
			ownedBy(solana.TokenProgramID, mint, unreadable),
			require(strings.TrimSpace(args.Text) != "", codec.ProductNameEmpty),
			require(len(args.Text) <= codec.MaxName, codec.StringTooLong),
			require(len(store.Products) <= codec.MaxProducts, codec.VectorLimitReached),
			require(listed < 0, codec.ProductAlreadyExists),
		)
	case codec.DeleteProduct:
		if listed >= 0 {
			store.Products = slices.Delete(store.Products, listed, listed+1)
		}
		return require(listed >= 0, codec.ProductNotFound)
	case codec.UpdateChannel:
		store.Channel = args.Text
		return require(len(args.Text) <= codec.MaxName, codec.StringTooLong)
	case codec.UpdateDetails:
		store.Details = args.Text
		return require(len(args.Text) <= codec.MaxDetails, codec.StringTooLong)
	default:
		return nil
	}
}
