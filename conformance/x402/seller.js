// node seller.js RPC MINT
//
// Sells one line of JSON through the official middleware and facilitator, which
// settles on the node at RPC. It prints its URL and two new addresses, and the
// caller funds those.
import { generateKeyPairSigner } from "@solana/kit";
import { x402Facilitator } from "@x402/core/facilitator";
import { paymentMiddleware, x402ResourceServer } from "@x402/express";
import { declarePaymentIdentifierExtension, extractPaymentIdentifier, PAYMENT_IDENTIFIER } from "@x402/extensions/payment-identifier";
import { SOLANA_DEVNET_CAIP2 as network, toFacilitatorSvmSigner } from "@x402/svm";
import { registerExactSvmScheme } from "@x402/svm/exact/facilitator";
import { ExactSvmScheme } from "@x402/svm/exact/server";
import express from "express";

const [rpc, asset] = process.argv.slice(2);
const payee = await generateKeyPairSigner();
const feePayer = await generateKeyPairSigner();

const facilitator = new x402Facilitator();
registerExactSvmScheme(facilitator, { networks: network, signer: toFacilitatorSvmSigner(feePayer, { defaultRpcUrl: rpc }) });
const inProcess = {
  getSupported: async () => facilitator.getSupported(),
  verify: (payment, offer) => facilitator.verify(payment, offer),
  settle: (payment, offer) => facilitator.settle(payment, offer),
};

// A test raises the price of one request with this header.
const priceOf = (header) => header("x-price") ?? "10000";
const route = (extra, extensions) => ({
  accepts: { scheme: "exact", network, payTo: payee.address, extra, price: ({ adapter }) => ({ asset, amount: priceOf((name) => adapter.getHeader(name)) }) },
  extensions,
});
const routes = {
  "/plain": route(),
  "/memo": route({ memo: "order 17 · ".repeat(21) }),
  "/upfront": route({ paymentFlow: "upfront" }),
  "/repeatable": route(undefined, { [PAYMENT_IDENTIFIER]: declarePaymentIdentifierExtension(true) }),
};

const fromHeader = (value) => JSON.parse(Buffer.from(value, "base64").toString());
const goods = (request, response) => response.json({ sold: request.method });
const app = express();

// The extension only carries an id. Answering it a second time is up to a seller.
const sold = new Map();
app.all("/repeatable", (request, response, next) => {
  const payment = request.get("payment-signature");
  const id = payment && extractPaymentIdentifier(fromHeader(payment));
  if (payment && !id) return response.sendStatus(400);
  if (sold.has(id)) return sold.get(id) === payment ? goods(request, response) : response.sendStatus(409);
  response.once("finish", () => response.statusCode === 200 && sold.set(id, payment));
  next();
});
app.use(paymentMiddleware(routes, new x402ResourceServer(inProcess).register(network, new ExactSvmScheme())));
app.all(Object.keys(routes), goods);

// The middleware has dropped version 1, but the facilitator still judges it.
app.all("/version1", async (request, response) => {
  const offer = {
    scheme: "exact", network: "solana-devnet", asset, payTo: payee.address, maxAmountRequired: priceOf((name) => request.get(name)),
    resource: request.originalUrl, description: "", mimeType: "application/json", maxTimeoutSeconds: 60, extra: { feePayer: feePayer.address },
  };
  const payment = request.get("x-payment");
  const reply = payment && (await facilitator.settle(fromHeader(payment), offer));
  if (!reply?.success) return response.status(402).json({ x402Version: 1, error: reply?.errorReason ?? "unpaid", accepts: [offer] });
  goods(request, response.set("x-payment-response", Buffer.from(JSON.stringify(reply)).toString("base64")));
});

const server = app.listen(0, "127.0.0.1", () =>
  console.log(JSON.stringify({ url: `http://127.0.0.1:${server.address().port}`, payee: payee.address, feePayer: feePayer.address })));
