// node client.js RPC MINT KEYPAIR URL TIMES
//
// Asks for URL with the official MPP client, TIMES in a row. It prints each status
// (0 for an error) and each time up to the body. The client takes no mint and no cap.
import { readFile } from "node:fs/promises";
import { createKeyPairSignerFromBytes } from "@solana/kit";
import { solana } from "@solana/mpp/client";
import { Mppx } from "mppx/client";

const [rpcUrl, , keypair, url, times] = process.argv.slice(2);
const signer = await createKeyPairSignerFromBytes(new Uint8Array(JSON.parse(await readFile(keypair, "utf8"))));
// Without rpcUrl it would call the public node of whichever network the seller names.
const client = Mppx.create({ methods: [solana.charge({ signer, rpcUrl })], polyfill: false });

const run = { statuses: [], milliseconds: [] };
while (run.statuses.length < Number(times)) {
  const start = performance.now();
  try {
    const response = await client.fetch(url);
    await response.arrayBuffer();
    run.statuses.push(response.status);
  } catch {
    run.statuses.push(0);
  }
  run.milliseconds.push(performance.now() - start);
}
console.log(JSON.stringify(run));
