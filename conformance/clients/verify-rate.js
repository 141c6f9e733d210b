// node verify-rate.js [COUNT]: prints how many signed purchases a second
// @slicekit/erc8128 verifies on one thread, with viem's local key recovery and
// nonces in memory. Signing and a warm-up are not timed.
import { verifyRequest } from '@slicekit/erc8128'
import { verifyMessage } from 'viem'
import { generatePrivateKey } from 'viem/accounts'
import { order, signerClient } from './signer.js'

const count = Number(process.argv[2] ?? 1000)
if (!Number.isInteger(count) || count < 1) throw new Error('COUNT is a whole number above zero')

const client = signerClient(generatePrivateKey())
const spent = new Set()
const nonceStore = { consume: async (key) => !spent.has(key) && Boolean(spent.add(key)) }

async function secondsFor(n) {
  const requests = []
  for (let i = 0; i < n; i++) {
    requests.push(await client.signRequest('https://buyer.example/v1/purchases', order(`order-${i}`), { ttlSeconds: 300 }))
  }
  const began = performance.now()
  for (const request of requests) {
    const result = await verifyRequest({ request, verifyMessage, nonceStore })
    if (!result.ok) throw new Error(result.reason)
  }
  return (performance.now() - began) / 1000
}

await secondsFor(200)
const seconds = await secondsFor(count)
console.log(JSON.stringify({ library: '@slicekit/erc8128', node: process.version, verified: count, seconds, per_second: Math.round(count / seconds) }))
