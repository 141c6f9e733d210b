// node client.js RPC MINT KEYPAIR URL TIMES
//
// Asks for URL with the official client, TIMES in a row and under a cap of
// 1,000,000. It prints each status (0 for an error) and each time up to the body.
import { readFile } from "node:fs/promises";
import { createKeyPairSignerFromBytes } from "@solana/kit";
import { wrapFetchWithPayment, x402Client } from "@x402/fetch";
import { SOLANA_DEVNET_CAIP2 as network } from "@x402/svm";
import { ExactSvmScheme } from "@x402/svm/exact/client";

const [rpcUrl, asset, keypair, url, times] = process.argv.slice(2);
const key = await createKeyPairSignerFromBytes(new Uint8Array(JSON.parse(await readFile(keypair, "utf8"))));
const client = new x402Client().register(network, new ExactSvmScheme(key, { rpcUrl }));
client.setSpendControls({ allowedAssets: [{ network, asset, maxAmountPerPayment: "1000000" }] });
const fetchAndPay = wrapFetchWithPayment(fetch, client);

const statuses = [];
const milliseconds = [];
for (let i = 0; i < Number(times); i++) {
  const start = performance.now();
  statuses.push(await fetchAndPay(url).then((response) => response.arrayBuffer().then(() => response.status), () => 0));
  milliseconds.push(performance.now() - start);
}
console.log(JSON.stringify({ statuses, milliseconds }));
