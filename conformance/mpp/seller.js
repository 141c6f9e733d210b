// node seller.js RPC MINT
//
// Sells for 10,000 with the official MPP server, on loopback. It prints one line of
// JSON once it listens. The request header X-Price sets another price for that request.
import { randomBytes } from "node:crypto";
import { createServer } from "node:http";
import { generateKeyPairSigner } from "@solana/kit";
import { solana } from "@solana/mpp/server";
import { Mppx, Store } from "mppx/server";

const [rpcUrl, currency] = process.argv.slice(2);
const signer = await generateKeyPairSigner();
const recipient = (await generateKeyPairSigner()).address;
const secretKey = randomBytes(32).toString("base64");

// Each path changes the payment method, the server, or the single charge.
const routes = {
  "/plain": {},
  "/memo": { charge: { externalId: "invoice-7" } },
  "/own-fee": { method: { signer: undefined } },
  "/other-header": { server: { requiresAuth: true } },
  "/split": { method: { splits: [{ recipient: signer.address, amount: "1000", memo: "commission" }] } },
  "/gateway": {
    method: {
      splits: [
        { recipient, amount: "250", memo: "Operator fee" },
        { recipient, amount: "1", memo: "Platform fee" },
      ],
    },
  },
  "/token-2022": { method: { tokenProgram: "TokenzQdBNbLqP5VEhdkAS6EPFLC1PHnBqCXEpPxuEb" } },
  "/rent": { method: { splits: [{ recipient: signer.address, amount: "1000", ataCreationRequired: true }] } },
  "/sol": { method: { currency: "sol" } },
  "/mainnet": { method: { network: "mainnet-beta" } },
};
for (const route of Object.values(routes)) {
  const method = solana.charge({ rpcUrl, network: "devnet", currency, decimals: 6, recipient, signer, store: Store.memory(), ...route.method });
  route.till = Mppx.create({ methods: [method], realm: "conformance", secretKey, ...route.server });
}

const server = createServer(async (request, response) => {
  const route = routes[new URL(request.url, "http://seller").pathname];
  if (!route) {
    return response.writeHead(404).end();
  }
  const { "x-price": amount = "10000", "x-expires": expires } = request.headers;
  const charge = route.till.charge({ amount, ...(expires && { expires }), ...route.charge });
  const { status } = await Mppx.toNodeListener(charge)(request, response);
  if (status !== 402) {
    response.end(JSON.stringify({ sold: request.method }));
  }
});
server.listen(0, "127.0.0.1", () => {
  console.log(JSON.stringify({ url: `http://127.0.0.1:${server.address().port}`, payee: recipient, feePayer: signer.address }));
});

// The server logs a stack for each payment that it turns down, which these tests provoke.
console.error = () => {};
