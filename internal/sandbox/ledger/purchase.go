package ledger

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"

	"github.com/gagliardetto/solana-go"

	"github.com/pinbuy/pinbuy/internal/program"
)

// purchase is make_purchase, with the gaps that the buyer exists to close: it
// pays whichever authority it is given, at whatever price is listed now, and
// from any token account that the signer can spend. (The published source ties
// that account to the signer; the deployed program is reported not to.)
func (c *call) purchase(store *program.Store, args program.StoreCall) error {
	buyer, payee, mint := c.accounts[program.AtBuyer], c.accounts[program.AtAuthority], c.accounts[program.AtMint]
	source, destination := c.accounts[program.AtSource], c.accounts[program.AtDestination]
	m, mintErr := asMint(mint)
	_, sourceErr := asToken(source)
	if err := cmp.Or(
		require(payee.Owner == solana.SystemProgramID, anchorNotSystemOwned),
		ownedBy(solana.TokenProgramID, mint, mintErr),
		ownedBy(solana.TokenProgramID, source, sourceErr),
		isProgram(c.accounts[program.AtTokenProgram], solana.TokenProgramID),
		isProgram(c.accounts[program.AtSystemProgram], solana.SystemProgramID),
		isProgram(c.accounts[program.AtATAProgram], solana.SPLAssociatedTokenAccountProgramID),
		require(destination.address == program.ATA(payee.address, mint.address), anchorNotAssociated),
		writable(payee, source, destination),
	); err != nil {
		return err
	}
	if destination.Owner == solana.SystemProgramID {
		// The buyer pays this rent and never gets it back.
		if err := c.invoke(program.CreateATA(buyer.address, payee.address, mint.address), nil); err != nil {
			return err
		}
	}
	to, destinationErr := asToken(destination)
	product, listed := store.Product(args.Text)
	if err := cmp.Or(
		ownedBy(solana.TokenProgramID, destination, destinationErr),
		require(to.Mint == mint.address, anchorTokenMint),
		require(to.Owner == payee.address, anchorTokenOwner),
		require(listed, program.ProductNotFound),
		require(product.Mint == mint.address, program.InvalidMint),
	); err != nil {
		return err
	}

	payment := program.TransferChecked(source.address, mint.address, destination.address, buyer.address, product.Price, m.Decimals)
	if mint.address == solana.SolMint {
		payment = program.SendLamports(buyer.address, payee.address, product.Price)
	}
	if err := c.invoke(payment, nil); err != nil {
		return err
	}
	sale := program.Sale{
		ID: store.TotalPurchases, Buyer: buyer.address, Price: product.Price,
		Timestamp: c.run.now.Unix(), Table: args.Table, Product: product.Name,
	}
	store.Sales = append(store.Sales[max(0, len(store.Sales)+1-program.MaxSales):], sale)
	store.TotalPurchases++
	c.run.logf("Program data: %s", base64.StdEncoding.EncodeToString(purchaseMade(sale, store, c.accounts[program.AtStore].address)))
	return nil
}

// purchaseMade encodes the program's event.
func purchaseMade(sale program.Sale, store *program.Store, address solana.PublicKey) []byte {
	text := func(data []byte, s string) []byte { return append(le.AppendUint32(data, uint32(len(s))), s...) }
	tag := sha256.Sum256([]byte("event:PurchaseMade"))
	data := text(append(tag[:8], sale.Buyer[:]...), sale.Product)
	data = le.AppendUint64(le.AppendUint64(data, sale.Price), uint64(sale.Timestamp))
	data = le.AppendUint64(append(data, sale.Table), sale.ID)
	return append(text(text(data, store.Channel), store.Name), address[:]...)
}
