// node purchase.js URL SECRET: buys with @slicekit/erc8128, replays the
// request, reads the purchase back, and prints the three answers.
import { order, signerClient } from './signer.js'

const [url, secret] = process.argv.slice(2)
const client = signerClient(secret)
const signed = await client.signRequest(`${url}/v1/purchases`, order('order:1'))
const json = async (response) => (await response).json()

console.log(JSON.stringify({
  bought: await json(fetch(signed.clone())),
  replayed: await json(fetch(signed)),
  read: await json(client.fetch(`${url}/v1/purchases/order:1`)),
}))
