// node merchant.js link FIELDS     prints the link that the official library writes
// node merchant.js check RPC LINK  finds and validates its payment, as a merchant does
import { createSolanaRpc } from "@solana/kit";
import { encodeURL, findReference, parseURL, validateTransfer } from "@solana/pay";

const [verb, ...args] = process.argv.slice(2);
if (verb === "link") {
  console.log(String(encodeURL(JSON.parse(args[0]))));
} else {
  const rpc = createSolanaRpc(args[0]);
  const request = parseURL(args[1]);
  const { signature } = await findReference(rpc, request.reference[0]);
  await validateTransfer(rpc, signature, request);
  console.log(signature);
}
